/* SPDX-License-Identifier: MIT */
/* The part of the C library that device code can call */
#ifndef HMMGPU_LIBC_H
#define HMMGPU_LIBC_H

extern "C" {

/* clang packs the arguments of printf(), and calls vprintf(). */
__device__ int printf(const char *, ...);
__device__ int vprintf(const char *, const char *);
__device__ void *malloc(size_t) __attribute__((nothrow, malloc));
__device__ void free(void *) __attribute__((nothrow));
__device__ void __assertfail(const char *__message, const char *__file, unsigned int __line,
			     const char *__function, size_t __char_size) __attribute__((noreturn));

/* What glibc's assert() expands to */
__HMMGPU_DEVICE void __assert_fail(const char *__message, const char *__file, unsigned int __line,
				   const char *__function)
{
	__assertfail(__message, __file, __line, __function, 1);
}

}

namespace std {
using ::free;
using ::malloc;
using ::printf;
}

#endif
