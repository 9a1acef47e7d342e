# SPDX-License-Identifier: MIT
"""
random_program.py SEED COUNT prints a CUDA program of COUNT random functions. It runs each on the
GPU and on the host, and fails if they differ. Compile it with -fmad=false.
"""

import random
import sys

INTEGERS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TYPES = [*INTEGERS, "bool", "float", "float", "double", "double"]
VARIABLES = 8

START = """\
#include <stdint.h>
#define BOTH __host__ __device__ inline
struct record { char small; float real; short parts[3]; double wide; };
struct __attribute__((packed)) packed { char small; uint32_t word; double wide; };
template <class T> BOTH T tidy(T x) { return x == x ? x : 0; }
template <class T> BOTH uint64_t bits(T x) { uint64_t y = 0; memcpy(&y, &x, sizeof(x)); return y; }
template <class T> BOTH T from(uint64_t x) { T y; memcpy(&y, &x, sizeof(y)); return y; }
template <class T> BOTH T to(double x) { return x >= 0 && x < 127 ? (T)x : 1; }
template <class T> BOTH T over(T x, T y) { return y > 0 ? x / y + x % y : x; }
template <class T> __noinline__ BOTH T call(char c, T x, short s) { return c > s ? x : x + x; }
__noinline__ BOTH record turn(record r, bool b) { r.parts[b] ^= r.small; return r; }
__noinline__ BOTH packed turn(packed p, bool b) { p.word += p.small + b; return p; }
template <uint64_t (*f)(uint64_t)> __global__ void run(uint64_t *x) {
  x[threadIdx.x] = f(x[threadIdx.x]);
}
template <uint64_t (*f)(uint64_t)> bool differs(int number) {
  uint64_t x[64], y[64];
  for (int i = 0; i < 64; i++) y[i] = f(x[i] = i < 8 ? i - 4 : i * 0x9e3779b97f4a7c15 >> i % 50);
  run<f><<<1, 64>>>(x);
  return memcmp(x, y, sizeof(x)) && printf("f%d differs\\n", number);
}"""


class Function:
    """Integers are computed as unsigned and NaNs become 0, so that every result is defined."""

    def __init__(self) -> None:
        self.types = random.choices(TYPES, k=VARIABLES)

    def leaf(self, type_: str) -> str:
        if random.random() < 0.3:
            if type_ in ("float", "double"):
                return f"({type_}){random.choice([0.1, -2.5, 1e-40, 1e30, -0.0, 3.0])}"
            return f"({type_}){random.getrandbits(random.choice([2, 5, 8, 31, 32, 64]))}UL"
        index = random.randrange(VARIABLES)
        if self.types[index] in ("float", "double") and type_ in INTEGERS:
            return random.choice([f"to<{type_}>(v{index})", f"({type_})bits(v{index})"])
        return f"({type_})v{index}"

    def expression(self, type_: str, depth: int = 2) -> str:
        if not depth:
            return self.leaf(type_)
        a, b = (self.expression(type_, random.randrange(depth)) for _ in range(2))
        other = random.choice(TYPES)
        test = f"({self.leaf(other)} {random.choice(['<', '==', '>='])} {self.leaf(other)})"
        word = self.leaf("uint64_t")
        choices = [f"{test} ? {a} : {b}", f"call({self.leaf('int8_t')}, {a}, 3)"]
        if type_ == "bool":
            choices += [test, f"{a} && !{b}", f"{a} != {b}"]
        elif type_ in INTEGERS:
            wide = random.choice(["uint32_t", "uint64_t", "unsigned __int128"])
            choices += [f"({wide}){a} {sign} ({wide}){b}" for sign in "+-*&|^"]
            choices += [f"({wide}){a} << ({b} & 31)", f"{a} >> ({b} & 7)", f"over({a}, {b})",
                        f"({wide}){a} * ({wide}){b} >> (sizeof({wide}) * 4)", f"-{test}",
                        f"__builtin_bswap64({a}) >> 24", f"__builtin_rotateleft32({a}, {b})",
                        f"__builtin_popcountll({a}) + __builtin_clzll({b} | 1)", f"min({a}, {b})",
                        f"table[{word} % 5]"]
        else:
            choices += [f"tidy({a} {sign} {b})" for sign in "+-*/"]
            choices += [f"-{a}", f"tidy(from<{type_}>({word}))", f"copysign({a}, {b})",
                        f"floor({a})", f"tidy(sqrt(fabs({a})))", f"tidy(fma({a}, {b}, {a}))"]
        return f"({type_})({random.choice(choices)})"

    def block(self, depth: int) -> str:
        return "{ " + " ".join(self.statement(depth) for _ in range(random.randint(1, 3))) + " }"

    def statement(self, depth: int) -> str:
        index = random.randrange(VARIABLES)
        word, test = self.leaf("uint32_t"), self.expression("bool", 1)
        kind = random.randrange(10 if depth else 6)
        if kind < 3:
            return f"v{index} = {self.expression(self.types[index])};"
        if kind == 3:
            return f"table[{word} % 5] = {self.expression('int16_t')};"
        if kind == 4:
            return f"r.real = {self.leaf('float')}; r.small = {word}; r = turn(r, {test});"
        if kind == 5:
            return f"p.wide = {self.leaf('double')}; p.small = {word}; p = turn(p, {test});"
        if kind == 6:
            return f"if ({test}) {self.block(depth - 1)} else {self.block(depth - 1)}"
        if kind == 7:
            cases = " ".join(f"case {case}: {self.block(0)} {random.choice(['break;', ''])}"
                             for case in range(5))
            return f"switch ({word} % 7) {{ {cases} }}"
        leave = random.choice(["break", "continue", "goto end"])
        return f"for (int i = {word} % 5; i > 0; i--) {{ {self.block(depth - 1)} " \
            f"if ({test}) {leave}; {self.block(0)} }}"

    def text(self, name: str) -> str:
        return "\n".join([
            f"BOTH uint64_t {name}(uint64_t x) {{",
            "int16_t table[5] = { 1, -2 }; record r = {}; packed p = {};",
            *(f"{type_} v{index} = (int64_t)(x * {random.getrandbits(20)}) >> {5 * index};"
              for index, type_ in enumerate(self.types)),
            *(self.statement(2) for _ in range(8)), "end:",
            *(f"x = x * 1000003 + bits({value});"
              for value in (*(f"v{index}" for index in range(VARIABLES)), "r.real", "r.parts[0]",
                            "r.parts[1]", "+p.word", "+p.wide", "table[x % 5]")),
            "return x; }"])


def main() -> None:
    random.seed(int(sys.argv[1]))
    numbers = range(int(sys.argv[2]))
    print(START)
    for number in numbers:
        print(Function().text(f"f{number}"))
    print(f"int main() {{ return {' | '.join(f'differs<f{n}>({n})' for n in numbers)}; }}")


if __name__ == "__main__":
    main()
