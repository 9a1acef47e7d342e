# SPDX-License-Identifier: MIT
"""Compiles a CUDA file: clang's device pass makes PTX, and its host pass embeds what comes of it"""

import hashlib
import os
import re
from pathlib import Path

from . import fatbin, llvm_ir, relocatable
from .toolchain import Toolchain

ARCHITECTURE = "sm_70"
PTX_FEATURE = "+ptx78"

# nvcc accepts what these warnings are about, and clang would make errors of most.
_QUIET = ("unknown-cuda-version", "unknown-warning-option", "ignored-optimization-argument",
          "c++11-narrowing", "register", "reserved-user-defined-literal", "vla-cxx-extension",
          "missing-template-arg-list-after-template-kw", "invalid-constexpr", "cuda-compat",
          "unknown-pragmas")


def _clang(tools: Toolchain, source: str) -> list[str]:
    """What the two passes have in common"""
    options = tools.options
    command = [*tools.clang, "--driver-mode=g++", "-x", "cuda", "-nocudainc", "-nocudalib",
               f"--cuda-path={tools.cudadir}", f"--cuda-gpu-arch={ARCHITECTURE}",
               "--no-offload-new-driver", "-Xclang", "-target-sdk-version=12.2",
               "-Qunused-arguments", "-fno-strict-return", "-std=gnu++17", "-D__CUDACC__",
               "-D__CUDACC_VER_MAJOR__=12", "-D__CUDACC_VER_MINOR__=2", "-D__CUDACC_VER_BUILD__=0",
               "-D__CUDACC_EXTENDED_LAMBDA__", "-D__CUDACC_RELAXED_CONSTEXPR__", "-D__HMMGPU_CC__",
               "-isystem", f"{tools.cudadir}/include", "-include", "hmmgpu/prelude.h",
               *options.host_flags, "-I", tools.includedir, *(f"-Wno-{name}" for name in _QUIET),
               *(re.sub(r"\+\+(98|03)", "++11", flag) for flag in options.cxx_flags)]
    if options.per_thread_stream:
        command.append("-DCUDA_API_PER_THREAD_DEFAULT_STREAM")
    # LLVM would drop a malloc() with which a program only tries the limit of the GPU's heap.
    command.append("-fno-builtin-malloc")
    if options.relocatable:
        # This tells a file's static names from those of any other compilation.
        identity = repr((os.path.abspath(source), options.host_flags))
        command += ["-fgpu-rdc", "-D__CUDACC_RDC__",
                    "-cuid=" + hashlib.sha1(identity.encode()).hexdigest()]
    if "-fopenmp" in options.host_flags:
        headers = tools.run(*tools.host_cc, "-print-file-name=include", capture=True)
        command += ["-idirafter", headers.strip()]
    return command


def device_pass(tools: Toolchain, source: str) -> str:
    """Returns the PTX. As with nvcc, -O and -g are for the host alone."""
    ir_file = Path(tools.temporary(source, ".ll"))
    tools.run(*_clang(tools, source), "--cuda-device-only", f"--cuda-feature={PTX_FEATURE}",
              "-O3", "-g0", "-gline-directives-only", "-w", "-fno-sanitize=all", "-fno-lto",
              *tools.options.device_flags, "-S", "-emit-llvm", "-o", str(ir_file), source)
    ir = ir_file.read_text()
    libraries = (f"{tools.cudadir}/", "/usr/include/", "/usr/lib/")
    ir_file.write_text(llvm_ir.attribute_to_callers(llvm_ir.call_libdevice(ir), libraries))
    contract = [flag for flag in tools.options.device_flags if flag.startswith("-ffp-contract")]
    ptx = tools.run(*tools.clang, "-cc1", "-triple", "nvptx64-nvidia-cuda", "-target-cpu",
                    ARCHITECTURE, "-target-feature", PTX_FEATURE, "-O3", "-disable-llvm-passes",
                    "-ffp-contract=fast", *contract, "-fno-verbose-asm", "-w", "-S", "-o", "-",
                    str(ir_file), capture=True)
    for name in llvm_ir.managed_variables(ir):
        ptx = re.sub(rf"\.global (?=\.align \d+ \.\w+ {re.escape(name)}[ \[;])",
                     ".global .attribute(.managed) ", ptx)
    return ptx


def host_pass(tools: Toolchain, source: str, *arguments: str) -> None:
    tools.run(*_clang(tools, source), "--cuda-host-only", *tools.options.dependency_flags,
              *arguments, source)


def compile_cuda(tools: Toolchain, source: str, action: str, output: str) -> None:
    """The action is -c or -S."""
    ptx = device_pass(tools, source)
    if tools.options.keep_directory:
        Path(tools.temporary(source, ".ptx")).write_bytes(os.fsencode(ptx))
    embedded = Path(tools.temporary(source, ".fatbin"))
    embedded.write_bytes(relocatable.wrap(ptx) if tools.options.relocatable else
                         fatbin.build(tools, [(ptx, f"{source} (PTX)")], source))
    host_pass(tools, source, "-Xclang", "-fcuda-include-gpubinary", "-Xclang", str(embedded),
              action, "-o", output)
