// SPDX-License-Identifier: MIT
/* The integer, conversion, rounding and mathematical functions, on ordinary and extreme values */
#include <cfloat>
#include <climits>
#include <cmath>

#include "table.cuh"

constexpr int CASES = 12;

__device__ long long integers[2][CASES] = {
	{ 0, 1, -1, 7, 0x80, -0x12345678, 0x7fffffff, 0x80000000, 0xffffff81, 0x0123456789abcdef,
	  LLONG_MAX, LLONG_MIN + 1 },
	{ 3, -1, -1, 32, 33, 0x01ff7f80, 0x7fffffff, 5, 0x80017f02, -0x0fedcba987654321, 63, 64 },
};

__device__ double edges[2][CASES] = {
	{ 0.0, -0.0, 0.5, -2.5, 3.5, 0.1, -1e-40, 3e9, -1e19, 1e300, -INFINITY, NAN },
	{ -0.0, 3, 1e-30, 0.7, -3.5, 0.3, 0.5, 7, 1e19, 1e300, 1, 2 },
};

__device__ double samples[2][6] = {
	{ 0.15625, -0.71875, 0.90625, 2.28125, -7.40625, 30.65625 },
	{ 1.75, 3, -0.40625, 0.5625, 2, -1.3125 },
};

static void print_cell(const Row *row, int column)
{
	long long integer = row->cell[column].integer;
	double real = row->cell[column].real;

	if (row->format == SIGNED)
		printf(" %lld", integer);
	else if (row->format == UNSIGNED)
		printf(integer >> 8 ? " %#llx" : " %lld", integer);
	else if (std::isnan(real))
		printf(" nan");
	else if (row->format == EXACT)
		printf(real == (int)real ? " %.0f" : " %a", real);
	else
		printf(" %.*g", row->format == FLOAT_DIGITS ? 4 : 11, real);
}

void print_table(const Row *rows, int columns)
{
	for (const Row *row = rows; row->name[0]; row++) {
		printf("%s:", row->name);
		for (int i = 0, next = 0; i < columns; i = next) {
			while (next < columns && row->cell[next].integer == row->cell[i].integer)
				next++;
			if (next - i < 4 || row->format > UNSIGNED)
				next = i + 1;
			print_cell(row, i);
			if (next - i > 1)
				printf("*%d", next - i);
		}
		putchar('\n');
	}
}

static __global__ void integer_functions(Row *rows)
{
	long long l = integers[0][threadIdx.x], m = integers[1][threadIdx.x];
	unsigned long long ul = l, um = m;
	unsigned int u = l, v = m;
	int i = l, j = m;

	ROW(i / j); ROW(i % j); ROW(u / v); ROW(l / m); ROW(ul % um);
	ROW((signed char)i >> 1); ROW((unsigned short)(u * v)); ROW((long long)i * j);
	ROW((long long)((__int128)l * m >> 70));
	ROW(__popc(u)); ROW(__popcll(ul)); ROW(__clz(i)); ROW(__clzll(l));
	ROW(__ffs(i)); ROW(__ffsll(l)); ROW(__brev(u)); ROW(__brevll(ul));
	ROW(__fns(u, v % 32, 2)); ROW(__fns(u, v % 32, -1));
	ROW(__mul24(i, j)); ROW(__umul24(u, v)); ROW(__mulhi(i, j)); ROW(__umulhi(u, v));
	ROW(__mul64hi(l, m)); ROW(__umul64hi(ul, um));
	ROW(__sad(i, j, 5)); ROW(__usad(u, v, 5));
	ROW(__hadd(i, j)); ROW(__rhadd(i, j)); ROW(__uhadd(u, v)); ROW(__urhadd(u, v));
	ROW(__byte_perm(u, v, 0x7150)); ROW(__byte_perm(0x83828180, 0x07060504, v));
	ROW(__funnelshift_l(u, ~u, v)); ROW(__funnelshift_lc(u, ~u, v));
	ROW(__funnelshift_r(u, ~u, v)); ROW(__funnelshift_rc(u, ~u, v));
	ROW(__dp4a(i, j, 1)); ROW(__dp4a(u, v, 1U)); ROW(__dp2a_lo(i, j, 1));
	ROW(min(i, j)); ROW(max(u, v)); ROW(min(i, v)); ROW(max(l, m)); ROW(min(ul, um));
	ROW(abs(j)); ROW(llabs(l));
	ROW(__vadd2(u, v)); ROW(__vaddss4(u, v)); ROW(__vsubus2(u, v)); ROW(__vabsdiffu4(u, v));
	ROW(__vavgs4(u, v)); ROW(__vcmpgts2(u, v)); ROW(__vmaxs4(u, v)); ROW(__vminu2(u, v));
	ROW(__vsadu4(u, v)); ROW(__vsetltu4(u, v)); ROW(__vabsss4(u)); ROW(__vneg2(u));
}

PROBE(integers)
{
	tabulate(integer_functions, CASES);
}

#define MODES(name, ...) \
	ROW(name##_rn(__VA_ARGS__)); ROW(name##_rz(__VA_ARGS__)); \
	ROW(name##_ru(__VA_ARGS__)); ROW(name##_rd(__VA_ARGS__))

static __global__ void conversions(Row *rows)
{
	long long l = integers[0][threadIdx.x];
	double d = edges[0][threadIdx.x];
	float f = d;

	MODES(__float2int, f); MODES(__float2uint, f); MODES(__float2ll, f); MODES(__float2ull, f);
	MODES(__double2int, d); MODES(__double2uint, d); MODES(__double2ll, d);
	MODES(__double2ull, d); MODES(__double2float, d);
	MODES(__int2float, (int)l); MODES(__uint2float, (unsigned int)l);
	MODES(__ll2float, l); MODES(__ull2float, l); MODES(__ll2double, l); MODES(__ull2double, l);
	ROW((int)f); ROW((unsigned int)f); ROW((long long)d); ROW((float)l); ROW((double)(int)l);
	ROW(__int_as_float((int)l)); ROW(__float_as_uint((float)l));
	ROW(__double2hiint((double)l)); ROW(__double2loint((double)l));
	ROW(__hiloint2double(0x40000000, (int)l));
}

PROBE(conversions)
{
	tabulate(conversions, CASES);
}

static __global__ void rounding(Row *rows)
{
	double d = edges[0][threadIdx.x], e = edges[1][threadIdx.x], whole;
	float f = d, g = e;
	int exponent;

	MODES(__fadd, f, g); MODES(__fsub, f, g); MODES(__fmul, f, g); MODES(__fdiv, f, g);
	MODES(__fmaf, f, g, g); MODES(__frcp, g); MODES(__fsqrt, g);
	MODES(__dadd, d, e); MODES(__dsub, d, e); MODES(__dmul, d, e); MODES(__ddiv, d, e);
	MODES(__fma, d, e, e); MODES(__drcp, e); MODES(__dsqrt, e);
	ROW(f / g); ROW(f * g + g); ROW(__fadd_rn(__fmul_rn(f, g), g)); ROW(sqrtf(f)); ROW(d * e + e);
	ROW(f < g); ROW(!(f >= g)); ROW(f != f); ROW(__saturatef(f));
	ROW(floorf(f)); ROW(ceilf(f)); ROW(truncf(f)); ROW(rintf(f)); ROW(roundf(f));
	ROW(floor(d)); ROW(ceil(d)); ROW(trunc(d)); ROW(nearbyint(d)); ROW(round(d));
	ROW(llrintf(f)); ROW(lround(fmin(fmax(d, -1e9), 1e9)));
	ROW(fminf(f, g)); ROW(fmaxf(f, g)); ROW(fmin(d, e)); ROW(fabsf(f)); ROW(copysign(e, -e));
	ROW(fdimf(f, g)); ROW(fmodf(f, g)); ROW(fmod(d, e)); ROW(remainder(d, e));
	ROW(nextafterf(f, g)); ROW(ldexpf(f, -3)); ROW(scalbn(d, 40)); ROW(logbf(f)); ROW(ilogb(e));
	ROW(frexp(e, &exponent)); ROW(exponent); ROW(modf(d, &whole)); ROW(whole);
	ROW(!!isnan(f)); ROW(!!isinf(f)); ROW(!!isfinite(d)); ROW(!!signbit(e));
}

PROBE(rounding)
{
	tabulate(rounding, CASES);
}

#define BOTH(name)	ABOUT(name##f(f)); ABOUT(name(d))
#define BOTH_2(name)	ABOUT(name##f(f, g)); ABOUT(name(d, e))

static __global__ void maths(Row *rows)
{
	double d = samples[0][threadIdx.x], e = samples[1][threadIdx.x], sine, cosine;
	float f = d, g = e, sinef, cosinef;

	BOTH(sin); BOTH(cos); BOTH(tan); BOTH(asin); BOTH(acos); BOTH(atan);
	BOTH(sinh); BOTH(cosh); BOTH(tanh); BOTH(asinh); BOTH(acosh); BOTH(atanh);
	BOTH(exp); BOTH(exp2); BOTH(exp10); BOTH(expm1);
	BOTH(log); BOTH(log2); BOTH(log10); BOTH(log1p);
	BOTH(rsqrt); BOTH(cbrt); BOTH(rcbrt); BOTH(sinpi); BOTH(cospi);
	BOTH(erf); BOTH(erfc); BOTH(erfinv); BOTH(erfcinv); BOTH(erfcx);
	BOTH(normcdf); BOTH(normcdfinv); BOTH(tgamma); BOTH(lgamma); BOTH(cyl_bessel_i0);
	BOTH_2(pow); BOTH_2(atan2); BOTH_2(hypot); BOTH_2(rhypot);
	ABOUT(j0f(f)); ABOUT(y1f(fabsf(f))); ABOUT(norm3df(f, g, 1)); ABOUT(rnorm4d(d, e, 1, 2));
	ABOUT(pow(d, 3)); ABOUT(std::exp(f)); ABOUT(std::abs(f)); ABOUT(sqrt(d));
	sincos(d, &sine, &cosine);
	ABOUT(sine); ABOUT(cosine);

	ABOUT(__sinf(g)); ABOUT(__cosf(g)); ABOUT(__tanf(g)); ABOUT(__expf(g)); ABOUT(__exp10f(g));
	ABOUT(__logf(f)); ABOUT(__log2f(f)); ABOUT(__log10f(f)); ABOUT(__powf(fabsf(f), g));
	ABOUT(__fdividef(f, g)); ABOUT(__frsqrt_rn(f));
	__sincosf(g, &sinef, &cosinef);
	ABOUT(sinef); ABOUT(cosinef);
}

PROBE(maths)
{
	tabulate(maths, 6);
}

#define PTX_32(text, ...) ({ \
	unsigned int result_; \
	asm(text : "=r"(result_) : __VA_ARGS__); \
	put(rows++, text, result_, true); \
})

static __global__ void assembly(Row *rows)
{
	unsigned int u = integers[0][threadIdx.x], v = integers[1][threadIdx.x], low, high;
	float f = edges[0][threadIdx.x];
	__shared__ unsigned int words[CASES];
	unsigned long long joined;

	PTX_32("shl.b32 %0, %1, %2;", "r"(u), "r"(v));
	PTX_32("shr.s32 %0, %1, %2;", "r"(u), "r"(v));
	PTX_32("bfe.u32 %0, %1, 4, %2;", "r"(u), "r"(v % 64));
	PTX_32("bfe.s32 %0, %1, %2, 8;", "r"(u), "r"(v % 64));
	PTX_32("bfi.b32 %0, %1, %2, 28, 8;", "r"(u), "r"(v));
	PTX_32("bfind.s32 %0, %1;", "r"(u));
	PTX_32("lop3.b32 %0, %1, %2, 0xff00ff, 0xe8;", "r"(u), "r"(v));
	PTX_32("prmt.b32 %0, %1, %2, 0x9b40;", "r"(u), "r"(v));
	PTX_32("add.sat.s32 %0, %1, %2;", "r"(u), "r"(v));
	PTX_32("mad.hi.u32 %0, %1, %2, 9;", "r"(u), "r"(v));
	PTX_32("cvt.sat.u8.s32 %0, %1;", "r"(u));
	PTX_32("cvt.rni.s16.f32 %0, %1;", "f"(f));
	PTX_32("{ .reg .pred p; setp.lt.s32 p, %1, %2; mov.u32 %0, 1; @!p mov.u32 %0, 2; }",
	       "r"(u), "r"(v));
	PTX_32("{ .reg .b16 h; cvt.rn.f16.f32 h, %1; cvt.u32.u16 %0, h; }", "f"((float)(int)v));
	asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_lt;" : "=r"(low), "=r"(high));
	ROW(low); ROW(high);
	asm("add.cc.u32 %0, %2, %3; addc.u32 %1, 0, 0;" : "=&r"(low), "=r"(high) : "r"(u), "r"(v));
	asm("mov.b64 %0, {%1, %2};" : "=l"(joined) : "r"(low), "r"(high));
	ROW(joined);

	asm volatile("st.shared.u32 [%0], %1;" :
		     : "r"((unsigned int)__cvta_generic_to_shared(&words[threadIdx.x])), "r"(u)
		     : "memory");
	__syncthreads();
	ROW(words[CASES - 1 - threadIdx.x]);
}

PROBE(inline_ptx)
{
	tabulate(assembly, CASES);
}
