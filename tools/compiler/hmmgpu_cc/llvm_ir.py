# SPDX-License-Identifier: MIT
"""What has to be read from a device pass's LLVM IR, or changed in it, before it becomes PTX"""

import re

_MANAGED = re.compile(r'^@"?([^\s"]+)"? = .*, section "\.bss\.hmmgpu\.managed"', re.M)

# The C++ library reaches these through built-ins, which the PTX back end cannot compile.
_MATHS = """acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp10 exp2 expm1 fdim
    fmod hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb nextafter pow powi
    remainder remquo scalbn sin sinh tan tanh tgamma""".split()
_DECLARATION = re.compile(rf"^declare .*?@((?:llvm\.)?({'|'.join(_MATHS)})"
                          r"(f|(?:\.i64)?\.f32(?:\.i32)?|(?:\.i64)?\.f64(?:\.i32)?|))\(.*\n", re.M)


def managed_variables(ir: str) -> set[str]:
    return set(_MANAGED.findall(ir))


def call_libdevice(ir: str) -> str:
    for match in list(_DECLARATION.finditer(ir)):
        old, suffix = match[1], match[3]
        new = f"@__nv_{match[2]}{'f' if suffix == 'f' or 'f32' in suffix else ''}("
        if new in ir:
            ir = ir.replace(match[0], "")
        ir = ir.replace(f"@{old}(", new)
    return ir
