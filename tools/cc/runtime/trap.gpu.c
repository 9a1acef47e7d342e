// SPDX-License-Identifier: MIT
/* What ends a program elsewhere fails the launch here. */
#include <stdlib.h>

#define SAME_AS_ABORT(name) __asm__(".weak " name "\n.set " name ", abort")

void abort(void)
{
	__builtin_trap();
}

/* C++ refers to these from virtual tables. There is no heap, so nothing can be deleted. */
SAME_AS_ABORT("__cxa_pure_virtual");
SAME_AS_ABORT("_ZdlPv");	/* operator delete(void *) */
SAME_AS_ABORT("_ZdlPvm");	/* operator delete(void *, size_t) */
