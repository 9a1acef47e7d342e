// SPDX-License-Identifier: MIT
/* What ends a program elsewhere fails the launch here. */
#include <stdlib.h>

void abort(void)
{
	__builtin_trap();
}

/* C++ refers to this from virtual tables. */
void __cxa_pure_virtual(void) __attribute__((weak, noreturn, cold, alias("abort")));
