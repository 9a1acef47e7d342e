/* SPDX-License-Identifier: MIT */
/* Programs include this for reduce(). */
#if defined(__cplusplus) && defined(__CUDACC__)
#include <cooperative_groups/collectives.hpp>
#endif
