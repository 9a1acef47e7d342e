// SPDX-License-Identifier: MIT
#include <math.h>

#include "ptx/special.h"

/* For @x from 0 to 1/2. The smaller angle loses less to the rounding of pi. */
static double quadrant_sinpi(double x)
{
	return x <= 0.25 ? sin(M_PI * x) : cos(M_PI * (0.5 - x));
}

double ptx_sinpi(double x)
{
	double turn = remainder(x, 2), size = fabs(turn);

	if (size == 0 || size == 1)
		return copysign(0, x);
	return copysign(quadrant_sinpi(fmin(size, 1 - size)), turn);
}

double ptx_cospi(double x)
{
	double size = fabs(remainder(x, 2));

	if (size <= 0.25)
		return cos(M_PI * size);
	return copysign(quadrant_sinpi(fabs(0.5 - size)), 0.5 - size);
}

double ptx_erfcx(double x)
{
	double square = x * x, sum = 1, term = 1;

	if (x < -27)
		return INFINITY;
	/* exp() would magnify the rounding error of the square. */
	if (!(x > 25))
		return exp(square) * (1 + fma(x, x, -square)) * erfc(x);

	for (int k = 1; k < 10; k++) {
		term *= (0.5 - k) / square;
		sum += term;
	}
	return sum * (M_2_SQRTPI / 2) / x;
}

double ptx_normcdf(double x)
{
	const double sqrt_half_error = -4.8336466567264567e-17;
	double z = -x * M_SQRT1_2;

	if (!(z > 1 && z < 30))
		return erfc(z) / 2;
	/* Far out, erfc() magnifies the error of z by 2z. */
	return erfc(z) / 2 * (1 - 2 * z * (fma(-x, M_SQRT1_2, -z) - x * sqrt_half_error));
}

/* Newton's method, for @y from -1/2 to 1/2 */
static double central_erfinv(double y)
{
	double x = y / M_2_SQRTPI;

	for (int step = 0; y != 0 && step < 4; step++)
		x -= (erf(x) - y) * exp(x * x) / M_2_SQRTPI;
	return x;
}

/* Newton's method on the logarithm, which cannot underflow, for @y up to 1/2 */
static double tail_erfcinv(double y)
{
	double target = log(y), x = sqrt(-target);

	if (y == 0)
		return INFINITY;
	for (int step = 0; step < 6; step++) {
		double scaled = ptx_erfcx(x);

		x += (log(scaled) - fma(x, x, target)) * scaled / M_2_SQRTPI;
	}
	return x;
}

double ptx_erfinv(double y)
{
	return fabs(y) <= 0.5 ? central_erfinv(y) : copysign(tail_erfcinv(1 - fabs(y)), y);
}

double ptx_erfcinv(double y)
{
	if (y < 0.5)
		return tail_erfcinv(y);
	return y > 1.5 ? -tail_erfcinv(2 - y) : central_erfinv(1 - y);
}

/* The modified Bessel function of the first kind, of order 0 or 1 */
double ptx_bessel_i(int order, double x)
{
	double size = fabs(x), sum = 1, term = 1;

	if (isinf(x))
		return order ? x : size;
	if (size < 25) {
		for (int k = 1; term > sum * 0x1p-56; k++) {
			term *= x * x / (4 * k * (k + order));
			sum += term;
		}
		return order ? sum * x / 2 : sum;
	}

	for (int k = 1; k < 25; k++) {
		term *= ((2 * k - 1) * (2 * k - 1) - 4 * order) / (8 * k * size);
		sum += term;
	}
	sum *= exp(size / 2) / sqrt(2 * M_PI * size);
	return copysign(sum * exp(size / 2), order ? x : 1);
}

double ptx_norm(int count, const double *x)
{
	double norm = 0;

	for (int i = 0; i < count; i++)
		norm = hypot(norm, x[i]);
	return norm;
}

double ptx_normf(int count, const float *x)
{
	double norm = 0;

	for (int i = 0; i < count; i++)
		norm = hypot(norm, x[i]);
	return norm;
}
