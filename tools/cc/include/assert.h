/* SPDX-License-Identifier: MIT */
/*
 * assert() for GPU code. Unlike the C library's, it traps where it stands, so
 * that the failed launch names that function and line. As the standard asks, it
 * can be included again with another NDEBUG.
 */
#undef assert

#ifdef NDEBUG
#define assert(condition) ((void)0)
#else
#define assert(condition) \
	((condition) ? (void)0 : \
	 (hmmgpu_assert_message(__FILE__, __LINE__, __func__, #condition), __builtin_trap()))
#endif

#ifdef __cplusplus
extern "C"
#endif
void hmmgpu_assert_message(const char *file, int line, const char *function, const char *text);

#if !defined(__cplusplus) && !defined(static_assert)
#define static_assert _Static_assert
#endif
