/* SPDX-License-Identifier: MIT */
#include <stddef.h>

struct low_pass_args {
	double (*bins)[2];	/* real and imaginary parts, as in fftw_complex */
	size_t count;
	size_t cutoff;
	double gain;
};
