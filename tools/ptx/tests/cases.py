# SPDX-License-Identifier: MIT
"""
Prints the kernels of instructions.cu: one for each PTX instruction and each exact intrinsic.

A case has a signature and a text. Braces in them list alternatives, and $1 repeats the first
choice. A signature has the result's type and then the inputs'. instructions.cu has the types.
"""

import itertools
import re
from typing import Iterator

INTEGER = "{s16,u16,s32,u32,s64,u64}"
LONG = "{s32,u32,s64,u64}"
WORD = "{s32,u32}"
BITS = "{b16,b32,b64}"
FLOAT = "{f32,f64}"
HALF = "{f16,bf16,f16x2,bf16x2}"
ROUND = "{rn,rz,rm,rp}"
INTEGRAL = "{rni,rzi,rmi,rpi}"
MODE = "{rn,rz,rd,ru}"

# In the text, an opcode alone takes the operands in order. The predicate p starts
# as the low bit of the last input. "at" is an address of the thread's own, and <> make a vector.
PTX = [
    ("$2 $2 $2", f"{{add,sub,mul.lo,mul.hi,min,max}}.{INTEGER}"),
    ("$2 $2 $2 $2", f"{{mad.lo,mad.hi,sad}}.{INTEGER}"),
    ("s32 s32 s32", "{add,sub}.sat.s32"),
    ("b32 $1 $1", "mul.wide.{s16,u16}"), ("b64 $1 $1", f"mul.wide.{WORD}"),
    ("b32 $1 $1 b32", "mad.wide.{s16,u16}"), ("b64 $1 $1 b64", f"mad.wide.{WORD}"),
    ("$2 $2 $2", f"mul24.{{lo,hi}}.{WORD}"), ("$2 $2 $2 $2", f"mad24.{{lo,hi}}.{WORD}"),
    ("$2 $2 divisor_$2", f"{{div,rem}}.{INTEGER}"),
    ("$2 $2", "{abs,neg}.{s16,s32,s64}"),
    ("b32 b32 b32 b32", f"{{dp4a,dp2a.lo,dp2a.hi}}.{WORD}.{WORD}"),
    ("$2 $2 $2 $2 $2", f"{{add,sub}}.cc.{LONG} %0, %3, %4; $1c.$2 %0, %1, %2;"),
    ("$2 $2 $2 $2 $2", f"{{add,sub}}.cc.{LONG} %0, %3, %4; $1c.cc.$2 %0, %1, %2; "
     "$1c.$2 %0, %0, %3;"),
    ("$2 $2 $2 $2 $2", f"mad.{{lo,hi}}.cc.{LONG} %0, %1, %2, %3; madc.hi.cc.$2 %0, %0, %4, %1; "
     "madc.lo.$2 %0, %0, %2, %3;"),
    ("$2 $2 $2", f"{{and,or,xor}}.{BITS}"), ("$2 $2", f"{{not,cnot}}.{BITS}"),
    ("b32 b32 b32 b32", "lop3.b32 %0, %1, %2, %3, {0x80,0x96,0xca,0x1e};"),
    ("$1 $1 count", f"shl.{BITS}"), ("$1 $1 count", f"shr.{INTEGER}"),
    ("b32 b32 b32 count", "shf.{l,r}.{wrap,clamp}.b32"),
    ("b32 $2", "{popc,clz}.{b32,b64}"), ("$1 $1", "brev.{b32,b64}"),
    ("b32 $2", f"{{bfind,bfind.shiftamt}}.{LONG}"),
    ("$1 $1 byte byte", f"bfe.{LONG}"), ("$1 $1 $1 byte byte", "bfi.{b32,b64}"),
    ("b32 count count", "bmsk.{clamp,wrap}.b32"), ("b32 b32 lane step", "fns.b32"),
    ("b32 b32 b32 b32", "prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16}"),

    ("$3 $3 $3", f"{{add,sub,mul,div}}.{ROUND}.{FLOAT}"),
    ("$3 $3", f"{{rcp,sqrt}}.{ROUND}.{FLOAT}"), ("$2 $2 $2 $2", f"fma.{ROUND}.{FLOAT}"),
    ("f32 f32 f32", "{add,mul}.rn.{ftz,sat}.f32"), ("f32 f32 f32 f32", "fma.rn.{ftz,sat}.f32"),
    ("$2 $2", f"{{abs,neg}}.{FLOAT}"), ("$2 $2 $2", f"{{min,max}}.{FLOAT}"),
    ("$1 number_$1 $1", f"copysign.{FLOAT}"), ("f32 f32 f32", "{min,max}.{NaN,ftz}.f32"),
    ("$2 $2 $2", f"{{add.rn,sub.rn,mul.rn,min,max}}.{HALF}"), ("$2 $2", f"{{abs,neg}}.{HALF}"),
    ("$1 $1 $1 $1", f"fma.rn.{HALF}"), ("f16 f16 f16", "{add,mul}.rn.sat.f16"),
    ("b32 $2", f"testp.{{finite,infinite,number,notanumber,normal,subnormal}}.{FLOAT} p, %1; "
     "selp.b32 %0, 1, 0, p;"),

    ("b32 $2 $2", f"setp.{{eq,ne,lt,le,gt,ge}}.{INTEGER} p, %1, %2; selp.b32 %0, 1, 0, p;"),
    ("b32 $2 $2", "set.{lo,ls,hi,hs}.u32.{u32,u64}"),
    ("b32 $2 $2", "setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{f32,f64,f16} "
     "p, %1, %2; selp.b32 %0, 1, 0, p;"),
    ("b32 s32 s32 b32", "setp.lt.{and,or,xor}.s32 p|q, %1, %2, {p,!p}; selp.b32 %0, 1, 0, p; "
     "@q add.u32 %0, %0, 2;"),
    ("$2 f32 f32", "set.{lt,geu}.{u32,f32}.f32"),
    ("$1 $1 $1 $2", "slct.{b32,f64}.{s32,f32}"),

    ("$1 $2", f"cvt.{INTEGER}.{INTEGER}"),
    ("b32 $2", f"cvt.{{s8,u8}}.{LONG}"), ("$1 b32", f"cvt.{LONG}.{{s8,u8}}"),
    ("b32 $2", f"cvt.sat.{{s8,u8,s16,u16}}.{LONG}"), ("$1 $2", f"cvt.sat.{WORD}.{{s64,u64}}"),
    ("u32 s32", "cvt.sat.u32.s32"), ("s64 u64", "cvt.sat.s64.u64"),
    ("$2 $3", f"cvt.{INTEGRAL}.{INTEGER}.{{f32,f64,f16}}"),
    ("b32 $2", f"cvt.rzi.{{s8,u8}}.{FLOAT}"),
    ("$2 $3", f"cvt.{ROUND}.{{f32,f64,f16}}.{LONG}"),
    ("$2 $2", f"cvt.{INTEGRAL}.{{f32,f64,f16}}.$2"),
    ("$2 $3", f"cvt.{ROUND}.{{f16,bf16}}.{FLOAT}"), ("f32 f64", f"cvt.{ROUND}.f32.f64"),
    ("$1 $2", f"cvt.{FLOAT}.{{f16,bf16}}"), ("f64 f32", "cvt{,.ftz}.f64.f32"),
    ("$1 $1", f"cvt.sat.{FLOAT}.$1"), ("$2 f32 f32", "cvt.{rn,rz}.{f16x2,bf16x2}.f32"),
    ("b64 b32 b32", "mov.b64 %0, <%1, %2>;"), ("b32 b16 b16", "mov.b32 %0, <%1, %2>;"),
    ("b32 b64", "mov.b64 <_, %0>, %1;"),

    ("b32 b32 b32 b32", f"v{{add,sub,absdiff,min,max,avrg}}{{2,4}}.{WORD}.$3.$3{{,.sat,.add}}"),
    ("b32 b32 b32 b32", f"vset{{2,4}}.{WORD}.$2.{{eq,lt,ge}}{{,.add}}"),
    ("b32 b32 b32", f"v{{add,sub,absdiff,min,max}}.{WORD}.$2.$2"),
    ("b32 b32 count", f"v{{shl,shr}}.{WORD}.$2.u32.{{clamp,wrap}}"),
    ("b32 b32 lane b32", "v{shl,shr}.u32.u32.u32.clamp.add"),

    ("$1 b64", f"st.b64 [at], %1; ld.{LONG} %0, [at];"),
    ("b32 b64", "st.b64 [at], %1; ld.{s8,u8,s16,u16} %0, [at+2];"),
    ("b64 b64 b32", "st.b64 [at], %1; st.{b8,b16,b32} [at+4], %2; ld.b64 %0, [at];"),
    ("b64 b64 b64", "st{,.volatile}.v2.b64 [at], <%1, %2>; ld$1.v2.b64 <%0, _>, [at];"),
    ("b64 b32 b32", "st{,.volatile}.v2.b32 [at], <%1, %2>; ld.b64 %0, [at];"),
    *((f"{type_} {type_} {type_}",
       f"st.b{bits} [at], %1; atom.{{{names}}}.{type_} %0, [at], %2; ld.b{bits} %0, [at];")
      for bits, type_, names in (
          (32, "b32", "and,or,xor,exch"), (64, "b64", "and,or,xor,exch"),
          (32, "u32", "add,inc,dec,min,max"), (32, "s32", "add,min,max"),
          (64, "u64", "add,min,max"), (64, "s64", "min,max"), (64, "f64", "add"),
          (16, "f16", "add.noftz"), (32, "f16x2", "add.noftz"), (16, "bf16", "add.noftz"))),
    ("$1 $1 $1 $1", f"st.{BITS} [at], %1; atom.cas.$1 %0, [at], %2, %3; ld.$1 %0, [at];"),

    ("b32 b32 count control", "shfl.sync.{up,down,bfly,idx}.b32 %0|p, %1, %2, %3, -1; "
     "@p not.b32 %0, %0;"),
    ("b32 b32", "vote.sync.ballot.b32 %0, {p,!p}, -1;"),
    ("b32 b32 b32", "vote.sync.{any,all,uni}.pred p, p, -1; selp.b32 %0, 1, 0, p;"),
    ("b32 $2 $2", "match.{any,all}.sync.{b32,b64} %0, %2, -1;"),
    ("$2 $2", f"redux.sync.{{add,min,max}}.{WORD} %0, %1, -1;"),
    ("b32 b32", "redux.sync.{and,or,xor}.b32 %0, %1, -1;"),
    ("b32 b32", "bar.red.popc.u32 %0, {0,3}, p;"),
    ("b32 b32 b32", "bar.red.{and,or}.pred p, 1, p; selp.b32 %0, 1, 0, p;"),
    ("b32 b32", "mov.u32 %0, %%{laneid,lanemask_eq,lanemask_lt,lanemask_le,lanemask_ge,"
     "lanemask_gt};"),
]

# The text is a function's name, or an expression in a, b, c and d.
CUDA = [
    ("s32 s32", "__{popc,clz,ffs,brev}"), ("s64 s64", "__{popc,clz,ffs,brev}ll"),
    ("s32 s32 s32", "__{hadd,rhadd,mul24,mulhi}"), ("u32 u32 u32", "__u{hadd,rhadd,mul24,mulhi}"),
    ("s64 s64 s64", "{__mul64hi,llmin,llmax}"), ("u64 u64 u64", "{__umul64hi,ullmin,ullmax}"),
    ("u32 s32 s32 u32", "__sad"), ("u32 u32 u32 u32", "__{usad,byte_perm}"),
    ("u32 u32 u32 count", "__funnelshift_{l,lc,r,rc}"), ("u64 s64 u64", "{min,max}"),
    ("u32 u32", "__v{abs,absss,neg,negss}{2,4}"),
    ("u32 u32 u32", "__v{absdiffs,absdiffu,add,addss,addus,avgs,avgu,haddu,maxs,maxu,mins,minu,"
     "sads,sadu,sub,subss,subus}{2,4}"),
    ("u32 u32 u32", "__v{cmp,set}{eq,ne,ges,gtu,les,ltu}{2,4}"),
    ("f32 f32 f32", f"__f{{add,sub,mul,div}}_{MODE}"), ("f32 f32", f"__f{{rcp,sqrt}}_{MODE}"),
    ("f64 f64 f64", f"__d{{add,sub,mul,div}}_{MODE}"), ("f64 f64", f"__d{{rcp,sqrt}}_{MODE}"),
    ("f32 f32 f32 f32", f"__fmaf_{MODE}"), ("f64 f64 f64 f64", f"__fma_{MODE}"),
    ("f32 f32", "__{saturatef,frsqrt_rn}"), ("f32 f64", f"__double2float_{MODE}"),
    *(case for name, type_ in (("int", "s32"), ("uint", "u32"), ("ll", "s64"), ("ull", "u64"))
      for case in (
          (f"{type_} f32", f"__float2{name}_{MODE}"), (f"{type_} f64", f"__double2{name}_{MODE}"),
          (f"f32 {type_}", f"__{name}2float_{MODE}"), (f"f64 {type_}", f"__{name}2double_rn"),
          (f"half {type_}", f"__{name}2half_{MODE}"), (f"{type_} half", f"__half2{name}_{MODE}"),
          (f"bfloat {type_}", f"__{name}2bfloat16_{MODE}"))),
    *((signature.replace("T", type_), names.replace("*", suffix))
      for type_, suffix in (("f32", "f"), ("f64", ""))
      for signature, names in (
          ("T T", "{floor,ceil,trunc,round,rint,nearbyint,fabs,sqrt,logb}*"),
          ("T T T", "{fmin,fmax,fdim,fmod,remainder,nextafter}*"), ("T T step", "{ldexp,scalbn}*"),
          ("s32 T", "ilogb*"), ("s64 number_T", "{llrint,llround}*"),
          ("s32 T", "!!{isnan,isinf,isfinite}(a + 0.0*)"))),
    ("half f32", f"__float2half_{MODE}"), ("bfloat f32", f"__float2bfloat16_{MODE}"),
    ("half f64", "__double2half"), ("f32 half", "__half2float"), ("f32 bfloat", "__bfloat162float"),
    *((signature.replace("T", type_), names) for type_ in ("half", "bfloat")
      for signature, names in (
          ("T T T", "__h{add,sub,mul,add_sat,min,max,min_nan}"), ("T T", "{__hneg,hfloor,hrint}"),
          ("T T T T", "__hfma{,_sat}"), ("s32 T T", "__h{eq,ne,lt,ge,neu,ltu}"),
          ("s32 T", "__his{nan,inf}"))),
]


def _expand(signature: str, text: str) -> Iterator[tuple[list[str], str]]:
    pieces = re.split(r"\{(.*?)\}", text)
    for chosen in itertools.product(*(piece.split(",") for piece in pieces[1::2])):
        pieces[1::2] = chosen
        filled = re.sub(r"\$(\d)", lambda match: str(chosen[int(match[1]) - 1]),
                        f"{signature}\n{''.join(pieces)}")
        types, _, body = filled.partition("\n")
        yield types.split(), body


def _constraint(type_: str) -> str:
    name = type_.rpartition("_")[2]
    return {"f32": "f", "f64": "d"}.get(name) or \
        ("h" if name.endswith("16") else "l" if name.endswith("64") else "r")


def _assembly(types: list[str], text: str) -> str:
    if ";" not in text:
        text += " " + ", ".join(f"%{index}" for index in range(len(types))) + ";"
    start = "" if "at" not in re.findall(r"\w+", text) else \
        f".reg .b64 at; mov.b64 at, %{len(types)}; "
    if "p" in re.findall(r"\w+", text):
        start += f".reg .pred p, q; setp.ne.u32 p, %{len(types) + 1}, 0; "
    inputs = ", ".join(f'"{_constraint(type_)}"({name})' for type_, name in zip(types[1:], "abcd"))
    return f'asm volatile("{{ {start}{text.replace("<", "{").replace(">", "}")} }}" : ' \
        f'"=&{_constraint(types[0])}"(r) : {inputs}, "l"(at), "r"(odd) : "memory")'


def _call(types: list[str], text: str) -> str:
    return f"r = {text}" + ("" if "(" in text else f"({', '.join('abcd'[:len(types) - 1])})")


def main() -> None:
    for cases, statement in ((PTX, _assembly), (CUDA, _call)):
        for types, text in itertools.chain.from_iterable(_expand(*case) for case in cases):
            name = text if cases is PTX else f"{text} of {' '.join(types[1:])}"
            listed = ", ".join("t_" + type_ for type_ in (types + ["b32"] * 3)[:5])
            print(f'CASE("{name}", {len(types) - 1}, {listed}, {statement(types, text)})')


if __name__ == "__main__":
    main()
