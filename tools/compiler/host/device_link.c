// SPDX-License-Identifier: MIT
/*
 * The host object that a device link makes. It holds the fat binary at FATBIN_PATH.
 * Each object of -rdc=true calls a function of its own name to register its kernels
 * and variables, and REGISTRATIONS lists those names.
 */
#include <stdint.h>

void **__cudaRegisterFatBinary(const void *wrapper);
void __cudaRegisterFatBinaryEnd(void **handle);

__asm__(".pushsection .rodata\n"
	".balign 16\n"
	"hmmgpu_linked_fatbin: .incbin \"" FATBIN_PATH "\"\n"
	".popsection");
extern const char hmmgpu_linked_fatbin[] __attribute__((visibility("hidden")));

/* As clang makes one for a file that is compiled whole */
static const struct {
	uint32_t magic;
	uint32_t version;
	const void *fatbin;
	const void *unused;
} wrapper = { .magic = 0x466243b1, .version = 1, .fatbin = hmmgpu_linked_fatbin };

/* Only constructors call this, so one at a time. */
__attribute__((used)) static void register_object(void (*register_names)(void **handle))
{
	static void **handle;

	if (!handle)
		handle = __cudaRegisterFatBinary(&wrapper);
	register_names(handle);
	__cudaRegisterFatBinaryEnd(handle);
}

#define ALIAS(name) \
	__attribute__((alias("register_object"), visibility("hidden"))) void name(void (*)(void **));

REGISTRATIONS
