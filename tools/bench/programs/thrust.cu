// SPDX-License-Identifier: MIT
/* pairs.cu, with a sort, a scan and a reduction from Thrust. It is only compiled. */
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/transform.h>

#include "pairs.cu"

float area_under_the_distribution(const std::vector<float> &samples)
{
	thrust::device_vector<float> values(samples.begin(), samples.end());

	thrust::transform(values.begin(), values.end(), values.begin(), thrust::negate<float>());
	thrust::sort(values.begin(), values.end());
	thrust::inclusive_scan(values.begin(), values.end(), values.begin());
	return thrust::reduce(values.begin(), values.end());
}
