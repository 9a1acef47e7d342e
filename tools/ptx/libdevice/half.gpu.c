// SPDX-License-Identifier: MIT
#include "ptx/float.h"

u16 ptx_narrow(f64 x, int fraction_bits, enum ptx_rounding rounding)
{
	const int bias = (1 << (14 - fraction_bits)) - 1;
	const s64 infinity = (2 * bias + 1) << fraction_bits;
	u16 sign = bits_f64(x) >> 48 & 0x8000;
	int exponent = (bits_f64(x) >> 52 & 0x7ff) - 1023;
	bool away = rounding == (sign ? PTX_rm : PTX_rp);
	s64 magnitude;
	f64 units;

	if (exponent == 1024)
		return x != x ? 0x7fff : sign | infinity;

	/* Count in units of the last place. A carry out of the fraction raises the exponent. */
	if (exponent < 1 - bias)
		exponent = 1 - bias;
	if (exponent > bias)
		return sign | (infinity - (rounding != PTX_rn && !away));
	units = __builtin_fabs(x) * as_f64((u64)(1023 + fraction_bits - exponent) << 52);
	if (rounding == PTX_rn)
		magnitude = ptx_f64_to_s64(rn, units, 0);
	else
		magnitude = away ? ptx_f64_to_s64(rp, units, 0) : (s64)units;
	return sign | (((s64)(exponent + bias - 1) << fraction_bits) + magnitude);
}
