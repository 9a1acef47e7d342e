/* SPDX-License-Identifier: MIT */
/* Programs include this for inclusive_scan() and exclusive_scan(). */
#if defined(__cplusplus) && defined(__CUDACC__)
#include <cooperative_groups/collectives.hpp>
#endif
