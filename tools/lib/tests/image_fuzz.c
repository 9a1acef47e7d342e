// SPDX-License-Identifier: MIT
/* A libFuzzer target: everything that the library does with the bytes of an image */
#include <stdlib.h>

#include "image.h"

/* A larger image is legal, but only slows the fuzzer down. */
#define MAX_PLACED (4UL << 20)

static void use_symbols(struct hg_image *image, char *base)
{
	static FILE *sink;
	struct hmmgpu_kernel_info info;
	struct hg_symbol symbol;

	if (!sink)
		sink = fopen("/dev/null", "w");
	if (hg_image_find(image, "stated", &symbol) &&
	    hg_image_kernel_info(image, base, (uintptr_t)base + symbol.offset, &info))
		for (uint32_t i = 0; i < info.parameter_count; i++)
			fprintf(sink, "%u", info.parameters[i].size);
	for (size_t i = 0; i < image->symbol_count; i++)
		if (hg_image_symbol(image, i, &symbol) && symbol.size)
			base[symbol.offset + symbol.size - 1] = symbol.name[0];
	if (hg_image_find(image, "store", &symbol))
		hg_image_describe(image, symbol.offset, sink);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct hg_image image;

	if (hg_image_open(&image, data, size))
		return 0;
	if (image.size <= MAX_PLACED) {
		char *base = calloc(1, image.size);

		if (!hg_image_place(&image, base))
			use_symbols(&image, base);
		free(base);
	}
	hg_image_forget_places(&image);
	hg_image_close(&image);
	return 0;
}
