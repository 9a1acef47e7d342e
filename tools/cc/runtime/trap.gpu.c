// SPDX-License-Identifier: MIT
/* What ends a program elsewhere fails the launch here. */
#include <stdlib.h>

void abort(void)
{
	__builtin_trap();
}

/* C++ refers to these from virtual tables. There is no heap, so nothing can be deleted. */
void __cxa_pure_virtual(void) __attribute__((weak, noreturn, cold, alias("abort")));
void delete_object(void) __asm__("_ZdlPv") __attribute__((weak, noreturn, cold, alias("abort")));
void delete_sized(void) __asm__("_ZdlPvm") __attribute__((weak, noreturn, cold, alias("abort")));
