# SPDX-License-Identifier: MIT
"""nvcc's options, each with its long and its short name"""

import os
import re
import shlex
from typing import Callable

from .options import Failure, Kind, Options

# A handler acts on the options, or returns what the option is in GCC's terms.
Handler = Callable[[Options, str], list[str] | None]


def _ignore(options: Options, value: str) -> None:
    pass


def _set(attribute: str, fixed: object = None) -> Handler:
    return lambda options, value: setattr(options, attribute, value if fixed is None else fixed)


def _same_as(*words: str) -> Handler:
    return lambda options, value: [word.format(value) for word in words]


def _choose(value: str, *choices: str) -> str:
    if value not in choices:
        raise Failure(f"'{value}' is not one of {', '.join(choices)}")
    return value


def _is_true(value: str) -> bool:
    return _choose(value, "true", "false", "1", "0") in ("true", "1")


def _device_flag(when: bool, *flags: str) -> Handler:
    return lambda options, value: options.device_flags.extend(
        flags if _is_true(value or "true") == when else ())


def _list_of(flag: str) -> Handler:
    return lambda options, value: [
        word for item in ([value] if os.path.exists(value) else value.split(",")) if item
        for word in (flag, item)]


def _macros(flag: str) -> Handler:
    """A comma parts macros for CUDA files, but GCC's users expect it to stay in a value."""
    def handle(options: Options, value: str) -> list[str]:
        items = value.split(",")
        is_list = all(re.fullmatch(r"[A-Za-z_]\w*(=[^\"'(){}<>\\]*)?", item) for item in items) \
            and ("=" not in items[0] or all("=" in item for item in items))
        return [flag + item for item in (items if is_list else [value.replace("\\,", ",")])]
    return handle


def _compiler_options(options: Options, value: str) -> list[str]:
    lexer = shlex.shlex(value, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if not re.search(r"-W[lap],", value):
        lexer.whitespace += ","
    try:
        # The quotes that protect a list from nvcc do not make one word of it.
        return ["--host-flag=" + word for item in lexer
                for word in (item.split() if " -" in item else [item])]
    except ValueError as error:
        raise Failure(f"{value}: {error}") from None


def _linker_options(options: Options, value: str) -> list[str]:
    is_list = re.fullmatch(r"-[\w-]+ .*", value)
    return ["-Wl," + (",".join(value.split()) if is_list else value)]


def _options_files(options: Options, value: str) -> list[str]:
    words = []
    for name in value.split(","):
        with open(name, errors="surrogateescape") as file:
            words += shlex.split(file.read())
    return words


def _architecture(options: Options, value: str) -> None:
    if not re.search(r"(sm|compute|lto)_\d+|^(native|all|all-major)$", value):
        raise Failure(f"'{value}' names no GPU architecture")


def _language(options: Options, value: str) -> None:
    kinds = {"cu": Kind.CUDA, "cuda": Kind.CUDA, "c++": Kind.HOST_CXX, "c": Kind.HOST_C}
    options.language = kinds[_choose(value, *kinds)]


def _device_compile(relocatable: bool) -> Handler:
    def handle(options: Options, value: str) -> None:
        options.action, options.relocatable = "-c", relocatable
    return handle


def _keep(options: Options, value: str) -> None:
    options.keep_directory = value or options.keep_directory or "."


def _unsupported(options: Options, value: str) -> None:
    raise Failure("this option of nvcc is not supported")


def _by_name(table: dict[str, Handler]) -> dict[str, Handler]:
    return {name: handler for names, handler in table.items() for name in names.split()}


WITH_VALUE = _by_name({
    "--output-file -o": _set("output"),
    "--output-directory -odir": _set("output_directory"),
    "--keep-dir -keep-dir": _keep,
    "--options-file -optf": _options_files,
    "--x -x": _language,
    "--std -std": _same_as("-std={}"),
    "--optimize": _same_as("-O{}"),
    "--machine -m": _same_as("-m{}"),
    "--include-path -I": _list_of("-I"),
    "--system-include -isystem": _list_of("-isystem"),
    "--pre-include -include": _list_of("-include"),
    "--library-path -L": _list_of("-L"),
    "--library -l": _list_of("-l"),
    "--define-macro -D": _macros("-D"),
    "--undefine-macro -U": _macros("-U"),
    "--dependency-output -MF": _same_as("-MF", "{}"),
    "--dependency-target-name -MT": _same_as("-MT", "{}"),
    "--compiler-bindir -ccbin": _set("host_compiler"),
    "--compiler-options -Xcompiler": _compiler_options,
    "--linker-options -Xlinker": _linker_options,
    "--gpu-architecture -arch --gpu-code -code --generate-code -gencode": _architecture,
    "--relocatable-device-code -rdc":
        lambda options, value: setattr(options, "relocatable", _is_true(value)),
    "--cudart -cudart": lambda options, value: setattr(
        options, "cudart", _choose(value, "static", "shared", "none")),
    "--default-stream -default-stream": lambda options, value: setattr(
        options, "per_thread_stream", _choose(value, "legacy", "null", "per-thread")[0] == "p"),
    "--fmad -fmad": _device_flag(False, "-ffp-contract=off"),
    "--ftz -ftz": _device_flag(True, "-fgpu-flush-denormals-to-zero"),
    # These tune NVIDIA's own tools, or permit a loss of precision.
    """--ptxas-options -Xptxas --nvlink-options -Xnvlink --archive-options -Xarchive -Xcudafe
    -Xfatbin -Xcicc --maxrregcount -maxrregcount --threads -t --split-compile -split-compile
    --prec-div -prec-div --prec-sqrt -prec-sqrt --cudadevrt -cudadevrt --dopt -dopt --Werror
    --diag-suppress -diag-suppress --diag-warn -diag-warn --diag-error -diag-error
    --target-directory -target-dir --libdevice-directory -ldir --compress-mode -compress-mode
    --static-global-template-stub -static-global-template-stub --Ofast-compile -Ofc
    --device-entity-has-hidden-visibility -device-entity-has-hidden-visibility""": _ignore,
    "--entries -e --run-args -run-args": _unsupported,
})

WITHOUT_VALUE = _by_name({
    "--compile": _same_as("-c"),
    "--preprocess": _same_as("-E"),
    "--generate-dependencies": _same_as("-M"),
    "--generate-nonsystem-dependencies": _same_as("-MM"),
    "--generate-dependencies-with-compile": _same_as("-MD"),
    "--generate-nonsystem-dependencies-with-compile": _same_as("-MMD"),
    "--generate-dependency-targets": _same_as("-MP"),
    "--debug": _same_as("-g"),
    "--profile": _same_as("-pg"),
    "--shared": _same_as("-shared"),
    "--m64": _same_as("-m64"),
    "--disable-warnings": _same_as("-w"),
    "--verbose -v": _set("verbose", True),
    "--keep -keep --save-temps": _keep,
    "--device-c -dc": _device_compile(True),
    "--device-w -dw": _device_compile(False),
    "--device-link -dlink": _set("action", "-dlink"),
    "--lib -lib": _set("action", "-lib"),
    "--ptx -ptx": _set("action", "-ptx"),
    "--cuda -cuda": _set("action", "-cuda"),
    "--link -link": _set("action", ""),
    "--device-debug -G": _device_flag(True, "-O1", "-D__CUDACC_DEBUG__"),
    # What these ask for is always so, or concerns NVIDIA's own tools.
    """--generate-line-info -lineinfo --use_fast_math -use_fast_math --use-fast-math -use-fast-math
    --extended-lambda -extended-lambda --expt-extended-lambda -expt-extended-lambda
    --expt-relaxed-constexpr -expt-relaxed-constexpr --restrict -restrict --dlink-time-opt -dlto
    --forward-unknown-to-host-compiler -forward-unknown-to-host-compiler
    --forward-unknown-to-host-linker -forward-unknown-to-host-linker --resource-usage -res-usage
    --forward-unknown-opts -forward-unknown-opts --source-in-ptx -src-in-ptx
    --allow-unsupported-compiler -allow-unsupported-compiler --no-compress -no-compress
    --Wno-deprecated-gpu-targets -Wno-deprecated-gpu-targets --Wno-deprecated-declarations
    --extra-device-vectorization -extra-device-vectorization --display-error-number -err-no
    --Wreorder --Wext-lambda-captures-this -Wext-lambda-captures-this
    --Wdefault-stream-launch -Wdefault-stream-launch --use-local-env""": _ignore,
    "--cubin -cubin --fatbin -fatbin --run -run --dryrun -dryrun --optix-ir -optix-ir":
        _unsupported,
})

# Of those that have a value, the ones that it can follow directly
JOINED = ("-isystem", "-I", "-L", "-l", "-D", "-U", "-o", "-x", "-MF", "-MT")

# What can follow -Werror. These are warnings of nvcc's own front end.
WARNING_KINDS = re.compile(r"((all-warnings|cross-execution-space-call|reorder|"
                           r"default-stream-launch|ext-lambda-captures-this|missing-launch-bounds|"
                           r"deprecated-declarations),?)+")
