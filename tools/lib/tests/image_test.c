// SPDX-License-Identifier: MIT
/* The image loader, which needs no GPU */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "image.h"
#include "unit.h"

static char *original, *file;
static size_t file_size;

static int read_sample(void **state)
{
	FILE *in = fopen(TEST_IMAGES "/sample.hmmgpu", "r");

	original = malloc(1 << 20);
	assert_non_null(in);
	file_size = fread(original, 1, 1 << 20, in);
	file = malloc(file_size);
	return fclose(in);
}

static Elf64_Ehdr *fresh_header(void)
{
	return memcpy(file, original, file_size);
}

static Elf64_Phdr *fresh_segment(size_t index)
{
	return (Elf64_Phdr *)(file + fresh_header()->e_phoff) + index;
}

static Elf64_Shdr *fresh_section(const char *name)
{
	const Elf64_Ehdr *header = fresh_header();
	Elf64_Shdr *sections = (Elf64_Shdr *)(file + header->e_shoff);
	const char *names = file + sections[header->e_shstrndx].sh_offset;
	size_t i = 0;

	while (strcmp(names + sections[i].sh_name, name) != 0)
		assert_true(++i < header->e_shnum);
	return &sections[i];
}

/* Both buffers are of exact size, so that a sanitizer sees any stray access. */
static int load(size_t size)
{
	char *copy = memcpy(malloc(size ?: 1), file, size);
	struct hg_image image;
	int err = hg_image_open(&image, copy, size);

	if (!err) {
		char *base = calloc(1, image.size);

		err = hg_image_place(&image, base);
		free(base);
		hg_image_close(&image);
	}
	free(copy);
	return err;
}

static struct hg_symbol find(const struct hg_image *image, const char *name)
{
	struct hg_symbol symbol;

	assert_true(hg_image_find(image, name, &symbol));
	return symbol;
}

static uint64_t word(const struct hg_image *image, const char *base, const char *name)
{
	return *(const uint64_t *)(base + find(image, name).offset);
}

static void pointers_are_relocated(void **state)
{
	struct hg_image image;
	char *base;

	assert_ok(hg_image_open(&image, original, file_size));
	base = calloc(1, image.size);
	assert_ok(hg_image_place(&image, base));

	assert_int_equal(word(&image, base, "total"), 40);
	assert_int_equal(word(&image, base, "constant"), 7);
	assert_int_equal(word(&image, base, "missing_pointer"), 0);
	assert_ptr_equal(word(&image, base, "total_pointer"), base + find(&image, "total").offset);
	assert_ptr_equal(word(&image, base, "function_pointer"),
			 base + find(&image, "twice").offset);
	free(base);
	hg_image_close(&image);
}

static void symbols_are_classified(void **state)
{
	struct hg_symbol symbol;
	struct hg_image image;

	assert_ok(hg_image_open(&image, original, file_size));
	assert_true(find(&image, "store").is_kernel);
	assert_false(find(&image, "twice").is_kernel);
	assert_int_equal(find(&image, "zeros").size, 8000);
	assert_true(find(&image, "constant").offset < image.constant_size);
	assert_true(find(&image, "total").offset >= image.constant_size);
	assert_false(hg_image_find(&image, "hidden", &symbol));
	assert_false(hg_image_find(&image, "missing", &symbol));
	assert_int_equal(image.shared_size, 32);
	hg_image_close(&image);
}

static void assert_store_described(const char *expected)
{
	struct hg_image image;
	char text[512] = "";
	FILE *out = fmemopen(text, sizeof(text), "w");

	assert_ok(hg_image_open(&image, file, file_size));
	hg_image_describe(&image, find(&image, "store").offset, out);
	fclose(out);
	assert_matches(text, expected);
	hg_image_forget_places(&image);
	hg_image_close(&image);
}

static void code_has_a_function_and_a_line(void **state)
{
	fresh_header();
	assert_store_described(", in store at *sample.gpu.c:1000");
}

static void code_without_debug_info_has_a_function(void **state)
{
	fresh_section(".debug_info")->sh_name = 0;
	assert_store_described(", in store");
}

static void truncated_images_are_refused(void **state)
{
	fresh_header();
	assert_ok(load(file_size));
	for (size_t size = 0; size < file_size; size += size < 256 ? 1 : 61)
		assert_int_equal(load(size), -ENOEXEC);
}

static void another_version_is_refused(void **state)
{
	file[fresh_section(".hmmgpu.version")->sh_offset]++;
	assert_int_equal(load(file_size), -EPROTO);
}

static void an_image_of_version_1_opens(void **state)
{
	static char old[1 << 16];
	FILE *in = fopen("tools/lib/tests/version1.hmmgpu", "r");
	struct hg_image image;
	char *base;

	assert_non_null(in);
	assert_ok(hg_image_open(&image, old, fread(old, 1, sizeof(old), in)));
	base = calloc(1, image.size);
	assert_ok(hg_image_place(&image, base));
	assert_int_equal(image.version, 1);
	assert_int_equal(image.shared_size, 8);
	assert_true(find(&image, "accumulate").is_kernel);
	assert_ptr_equal(word(&image, base, "total_pointer"), base + find(&image, "total").offset);
	free(base);
	hg_image_close(&image);
	fclose(in);
}

static void a_kernel_can_state_its_needs(void **state)
{
	struct hmmgpu_kernel_info info;
	struct hg_image image;
	char *base;

	assert_ok(hg_image_open(&image, original, file_size));
	base = calloc(1, image.size);
	assert_ok(hg_image_place(&image, base));
	assert_false(hg_image_kernel_info(&image, base,
					  (uintptr_t)base + find(&image, "store").offset, &info));
	assert_true(hg_image_kernel_info(&image, base,
					 (uintptr_t)base + find(&image, "stated").offset, &info));
	assert_int_equal(info.shared_size, 40000);
	assert_int_equal(info.max_threads, 64);
	assert_int_equal(info.parameter_count, 2);
	assert_int_equal(info.parameters[1].offset, 8);
	free(base);
	hg_image_close(&image);
}

#define assert_refused(damage) ((damage), assert_int_equal(load(file_size), -ENOEXEC))

static void bad_headers_are_refused(void **state)
{
	assert_refused(fresh_header()->e_ident[EI_MAG0] = '#');
	assert_refused(fresh_header()->e_ident[EI_CLASS] = ELFCLASS32);
	assert_refused(fresh_header()->e_machine = EM_X86_64);
	assert_refused(fresh_header()->e_type = ET_REL);
	assert_refused(fresh_header()->e_phnum = 0);
	assert_refused(fresh_header()->e_phoff = -8UL);
	assert_refused(fresh_header()->e_shoff = -8UL);
	assert_refused(fresh_section(".hmmgpu.version")->sh_name = 0);
	assert_refused(fresh_section(".hmmgpu.version")->sh_size = 1);
	assert_refused(fresh_section(".symtab")->sh_offset++);
	assert_refused(fresh_section(".symtab")->sh_size = -24UL);
}

static Elf64_Phdr *fresh_segment_of(uint32_t type, uint32_t flags)
{
	for (size_t i = 0; i < fresh_header()->e_phnum; i++)
		if (fresh_segment(i)->p_type == type && fresh_segment(i)->p_flags & flags)
			return fresh_segment(i);
	abort();
}

static void bad_segments_are_refused(void **state)
{
	assert_refused(fresh_segment_of(PT_LOAD, PF_X)->p_offset = file_size);
	assert_refused(fresh_segment_of(PT_LOAD, PF_X)->p_offset = -1UL);
	assert_refused(fresh_segment_of(PT_LOAD, PF_X)->p_memsz = 1);
	assert_refused(fresh_segment_of(PT_LOAD, PF_W)->p_memsz = 1UL << 40);
	assert_refused(fresh_segment_of(PT_LOAD, PF_W)->p_memsz = -1UL);
	assert_refused(fresh_segment_of(PT_LOAD, PF_W)->p_vaddr -= HG_PAGE_SIZE);
	assert_refused(fresh_segment_of(PT_LOAD, PF_W)->p_vaddr = 0);
	assert_refused(fresh_segment_of(PT_TLS, PF_R)->p_memsz = 1 << 20);
}

static Elf64_Rela *fresh_relocation(void)
{
	const Elf64_Shdr *section = fresh_section(".rela.rodata");

	return (Elf64_Rela *)(file + section->sh_offset);
}

static void bad_relocations_are_refused(void **state)
{
	uint32_t symbol = ELF64_R_SYM(fresh_relocation()->r_info);

	assert_refused(fresh_relocation()->r_offset = 0);
	assert_refused(fresh_relocation()->r_offset += 1 << 20);
	assert_refused(fresh_relocation()->r_info = ELF64_R_INFO(-1U, R_RISCV_64));
	assert_refused(fresh_relocation()->r_info = ELF64_R_INFO(symbol, R_RISCV_HI20));
	assert_refused(fresh_section(".rela.rodata")->sh_info = 1000);
}

static struct hmmgpu_kernel_info *fresh_info(void)
{
	return (void *)(file + fresh_section(".hmmgpu.info")->sh_offset);
}

static void bad_statements_are_refused(void **state)
{
	assert_refused(fresh_info()->args_size = 15);
	assert_refused(fresh_info()->parameter_count = 1 << 30);
	assert_refused(fresh_info()->parameters += 1 << 20);
	assert_refused(fresh_info()->reserved[2] = 1);
	assert_refused(fresh_section(".hmmgpu.info")->sh_addr += HG_PAGE_SIZE);
	assert_refused(fresh_section(".hmmgpu.info")->sh_addr += 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pointers_are_relocated),
		cmocka_unit_test(symbols_are_classified),
		cmocka_unit_test(code_has_a_function_and_a_line),
		cmocka_unit_test(code_without_debug_info_has_a_function),
		cmocka_unit_test(truncated_images_are_refused),
		cmocka_unit_test(another_version_is_refused),
		cmocka_unit_test(an_image_of_version_1_opens),
		cmocka_unit_test(a_kernel_can_state_its_needs),
		cmocka_unit_test(bad_statements_are_refused),
		cmocka_unit_test(bad_headers_are_refused),
		cmocka_unit_test(bad_segments_are_refused),
		cmocka_unit_test(bad_relocations_are_refused),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, read_sample, NULL);
}
