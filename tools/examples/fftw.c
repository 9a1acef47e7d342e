// SPDX-License-Identifier: MIT
/*
 * fftw: the GPU filters a spectrum that FFTW allocated and computed, and FFTW
 * transforms it back. FFTW knows nothing of the GPU.
 */
#include <fftw3.h>
#include <math.h>

#include "example.h"
#include "fftw.h"

#define SAMPLES 32768

static double tone(size_t cycles, size_t sample)
{
	return sin(2 * M_PI * (double)(cycles * sample % SAMPLES) / SAMPLES);
}

int main(void)
{
	double *signal = need(fftw_alloc_real(SAMPLES)), worst = 0;
	fftw_complex *spectrum = need(fftw_alloc_complex(SAMPLES / 2 + 1));
	fftw_plan forward = fftw_plan_dft_r2c_1d(SAMPLES, signal, spectrum, FFTW_ESTIMATE);
	fftw_plan backward = fftw_plan_dft_c2r_1d(SAMPLES, spectrum, signal, FFTW_ESTIMATE);
	struct low_pass_args args = { spectrum, SAMPLES / 2 + 1, 1000, 1.0 / SAMPLES };
	struct hmmgpu *gpu;

	CHECK(hmmgpu_open(0, 0, &gpu));
	for (size_t i = 0; i < SAMPLES; i++)
		signal[i] = tone(440, i) + tone(9000, i) / 2;

	fftw_execute(forward);
	CHECK(HMMGPU_LAUNCH(gpu, low_pass, 16, 256, &args));
	CHECK(hmmgpu_sync(gpu));
	fftw_execute(backward);

	for (size_t i = 0; i < SAMPLES; i++) {
		double error = fabs(signal[i] - tone(440, i));

		if (!(error < 1e-9))
			errx(1, "sample %zu is off by %g", i, error);
		worst = fmax(worst, error);
	}
	printf("The high tone is gone, and the low one is intact to within %.1g.\n", worst);
	print_counters(gpu, stdout);

	hmmgpu_close(gpu);
	fftw_destroy_plan(backward);
	fftw_destroy_plan(forward);
	fftw_free(spectrum);
	fftw_free(signal);
	return 0;
}
