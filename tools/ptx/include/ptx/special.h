/* SPDX-License-Identifier: MIT */
/* CUDA's mathematical functions that the C library lacks */
#ifndef HMMGPU_PTX_SPECIAL_H
#define HMMGPU_PTX_SPECIAL_H

double ptx_sinpi(double x);
double ptx_cospi(double x);
double ptx_erfinv(double y);
double ptx_erfcinv(double y);
double ptx_erfcx(double x);
double ptx_normcdf(double x);
double ptx_bessel_i(int order, double x);
double ptx_norm(int count, const double *x);
double ptx_normf(int count, const float *x);

#endif
