// SPDX-License-Identifier: MIT
/* Checking and relocating a GPU image, which may be anything at all */
#include <errno.h>
#include <gelf.h>
#include <pthread.h>
#include <string.h>

#include <hmmgpu_launch.h>

#include "image.h"

/* The reach of the code model, and the logs that can extend beyond it */
#define MAX_IMAGE_SIZE	((2UL << 30) + 2 * HMMGPU_LOG_SIZE)

/* The second source register of an instruction, and the number of gp */
#define RS2_SHIFT	20
#define RS2_MASK	(31U << RS2_SHIFT)
#define REGISTER_GP	3

static bool fits(uint64_t start, uint64_t size, uint64_t limit)
{
	return start <= limit && size <= limit - start;
}

static bool is_gpu_executable(Elf *elf)
{
	GElf_Ehdr header;

	return gelf_getehdr(elf, &header) && header.e_ident[EI_CLASS] == ELFCLASS64 &&
	       header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_machine == EM_RISCV &&
	       header.e_type == ET_EXEC;
}

/* Segments come in order of address, and the read-only ones first. */
static int add_segment(struct hg_image *image, const GElf_Phdr *segment)
{
	uint64_t offset;

	if (!image->size)
		image->link_address = segment->p_vaddr & ~(HG_PAGE_SIZE - 1);
	offset = segment->p_vaddr - image->link_address;

	if (segment->p_filesz > segment->p_memsz || offset < image->size ||
	    !fits(segment->p_offset, segment->p_filesz, image->file_size) ||
	    !fits(offset, segment->p_memsz, MAX_IMAGE_SIZE))
		return -ENOEXEC;

	if (!(segment->p_flags & PF_W)) {
		if (image->constant_size != image->size)
			return -ENOEXEC;
		image->constant_size = hg_page_align(offset + segment->p_memsz);
	}
	image->size = hg_page_align(offset + segment->p_memsz);
	return 0;
}

static int read_segments(struct hg_image *image)
{
	size_t count;

	if (elf_getphdrnum(image->elf, &count))
		return -ENOEXEC;

	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(image->elf, (int)i, &segment))
			return -ENOEXEC;
		if (segment.p_type == PT_LOAD && segment.p_memsz && add_segment(image, &segment))
			return -ENOEXEC;
		if (segment.p_type == PT_TLS) {
			if ((segment.p_filesz && !image->private_section) ||
			    segment.p_memsz > HMMGPU_MAX_SHARED_SIZE)
				return -ENOEXEC;
			if (segment.p_memsz > segment.p_filesz)
				image->shared_size = segment.p_memsz;
		}
	}
	return image->size ? 0 : -ENOEXEC;
}

/* libelf hands out tables where they lie in the file, so they must be aligned there. */
static Elf_Data *read_table(Elf_Scn *section, const GElf_Shdr *header)
{
	if (header->sh_offset % sizeof(uint64_t) || header->sh_flags & SHF_COMPRESSED)
		return NULL;
	return elf_getdata(section, NULL);
}

static int read_version(struct hg_image *image, Elf_Scn *section)
{
	Elf_Data *data = elf_rawdata(section, NULL);

	if (!data || !data->d_buf || data->d_size < sizeof(image->version))
		return -ENOEXEC;
	memcpy(&image->version, data->d_buf, sizeof(image->version));
	return image->version >= 1 && image->version <= HMMGPU_IMAGE_VERSION ? 0 : -EPROTO;
}

static int read_sections(struct hg_image *image)
{
	int version_err = -ENOEXEC;
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(image->elf, &names))
		return -ENOEXEC;

	while ((section = elf_nextscn(image->elf, section))) {
		const char *name;
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header))
			return -ENOEXEC;
		name = elf_strptr(image->elf, names, header.sh_name);
		if (!name)
			return -ENOEXEC;

		if (header.sh_type == SHT_SYMTAB) {
			image->symbols = read_table(section, &header);
			image->symbol_names = header.sh_link;
		} else if (!strcmp(name, ".hmmgpu.kernels")) {
			image->kernel_section = elf_ndxscn(section);
		} else if (!strcmp(name, ".hmmgpu.version")) {
			version_err = read_version(image, section);
		} else if (!strcmp(name, ".hmmgpu.info")) {
			image->info_address = header.sh_addr;
			image->info_count = header.sh_size / sizeof(struct hmmgpu_kernel_info);
		} else if (!strcmp(name, ".tdata") && header.sh_size) {
			image->private_section = elf_ndxscn(section);
		}
	}
	if (version_err)
		return version_err;
	if (!image->symbols)
		return -ENOEXEC;
	image->symbol_count = image->symbols->d_size / sizeof(Elf64_Sym);
	return 0;
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

int hg_image_open(struct hg_image *image, const void *file, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int err = -ENOEXEC;

	pthread_once(&once, start_libelf);
	*image = (struct hg_image) { .file = file, .file_size = size };
	if (size < sizeof(Elf64_Ehdr) || memcmp(file, ELFMAG, SELFMAG) != 0)
		return -ENOEXEC;

	image->elf = elf_memory((char *)file, size);
	if (image->elf && is_gpu_executable(image->elf))
		err = read_sections(image) ?: read_segments(image);
	if (err)
		hg_image_close(image);
	return err;
}

void hg_image_close(struct hg_image *image)
{
	elf_end(image->elf);
	image->elf = NULL;
}

static int make_private(const struct hg_image *image, char *base, uint64_t offset)
{
	uint32_t add;

	if (!fits(offset, sizeof(add), image->size))
		return -ENOEXEC;
	memcpy(&add, base + offset, sizeof(add));
	add = (add & ~RS2_MASK) | REGISTER_GP << RS2_SHIFT;
	memcpy(base + offset, &add, sizeof(add));
	return 0;
}

static int relocate(const struct hg_image *image, char *base, const GElf_Rela *rela)
{
	uint64_t offset = rela->r_offset - image->link_address, value;
	uint32_t type = GELF_R_TYPE(rela->r_info);
	GElf_Sym symbol;

	if (type != R_RISCV_64 && type != R_RISCV_32 && type != R_RISCV_HI20 &&
	    type != R_RISCV_GOT_HI20 && type != R_RISCV_TPREL_ADD)
		return 0;
	if (!gelf_getsym(image->symbols, (int)GELF_R_SYM(rela->r_info), &symbol))
		return -ENOEXEC;
	/* A missing weak symbol stays NULL, and a constant stays what it is. */
	if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx == SHN_ABS)
		return 0;
	if (type == R_RISCV_TPREL_ADD)
		return symbol.st_shndx == image->private_section ?
		       make_private(image, base, offset) : 0;
	if (type != R_RISCV_64 || !fits(offset, sizeof(value), image->size))
		return -ENOEXEC;

	memcpy(&value, base + offset, sizeof(value));
	value += (uintptr_t)base - image->link_address;
	memcpy(base + offset, &value, sizeof(value));
	return 0;
}

static int relocate_section(const struct hg_image *image, char *base, Elf_Scn *section)
{
	GElf_Shdr header, target;
	GElf_Rela rela;
	Elf_Data *data;

	if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
		return 0;
	if (!gelf_getshdr(elf_getscn(image->elf, header.sh_info), &target))
		return -ENOEXEC;
	if (!(target.sh_flags & SHF_ALLOC))
		return 0;

	data = read_table(section, &header);
	if (!data)
		return -ENOEXEC;
	for (int i = 0; gelf_getrela(data, i, &rela); i++)
		if (relocate(image, base, &rela))
			return -ENOEXEC;
	return 0;
}

/* Tables must be constant, so that no kernel can change them after they are checked. */
static bool is_constant_table(const struct hg_image *image, uint64_t offset, uint64_t size,
			      size_t alignment)
{
	return fits(offset, size, image->constant_size) && offset % alignment == 0;
}

static bool is_valid_info(const struct hg_image *image, const char *base,
			  const struct hmmgpu_kernel_info *info)
{
	if (info->parameter_count &&
	    !is_constant_table(image, (uintptr_t)info->parameters - (uintptr_t)base,
			       info->parameter_count * sizeof(*info->parameters),
			       _Alignof(struct hmmgpu_parameter)))
		return false;
	for (uint32_t i = 0; i < info->parameter_count; i++)
		if (!fits(info->parameters[i].offset, info->parameters[i].size, info->args_size))
			return false;
	return !(info->reserved[0] | info->reserved[1] | info->reserved[2]);
}

static const struct hmmgpu_kernel_info *info_at(const struct hg_image *image, const char *base,
						size_t index)
{
	const void *table = base + (image->info_address - image->link_address);

	return (const struct hmmgpu_kernel_info *)table + index;
}

static int check_infos(const struct hg_image *image, const char *base)
{
	if (image->info_count &&
	    !is_constant_table(image, image->info_address - image->link_address,
			       image->info_count * sizeof(struct hmmgpu_kernel_info),
			       _Alignof(struct hmmgpu_kernel_info)))
		return -ENOEXEC;
	for (size_t i = 0; i < image->info_count; i++)
		if (!is_valid_info(image, base, info_at(image, base, i)))
			return -ENOEXEC;
	return 0;
}

/* Loads the image into @base, which is image->size bytes of zeros. */
int hg_image_place(const struct hg_image *image, char *base)
{
	Elf_Scn *section = NULL;
	GElf_Phdr segment;
	size_t count;

	if (elf_getphdrnum(image->elf, &count))
		return -ENOEXEC;
	for (size_t i = 0; i < count && gelf_getphdr(image->elf, (int)i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_memsz)
			memcpy(base + (segment.p_vaddr - image->link_address),
			       image->file + segment.p_offset, segment.p_filesz);

	while ((section = elf_nextscn(image->elf, section)))
		if (relocate_section(image, base, section))
			return -ENOEXEC;
	return check_infos(image, base);
}

/* Finds what the image at @base states about the kernel at @entry, if it states anything. */
bool hg_image_kernel_info(const struct hg_image *image, const char *base, uintptr_t entry,
			  struct hmmgpu_kernel_info *info)
{
	for (size_t i = 0; i < image->info_count; i++) {
		if ((uintptr_t)info_at(image, base, i)->entry == entry) {
			*info = *info_at(image, base, i);
			return true;
		}
	}
	return false;
}

/* Returns false unless symbol @index is a function or a variable of the loaded image. */
bool hg_image_symbol(const struct hg_image *image, size_t index, struct hg_symbol *symbol)
{
	GElf_Sym raw;
	int type;

	if (!gelf_getsym(image->symbols, (int)index, &raw) || raw.st_shndx == SHN_UNDEF)
		return false;
	type = GELF_ST_TYPE(raw.st_info);
	if (type != STT_FUNC && type != STT_OBJECT)
		return false;

	*symbol = (struct hg_symbol) {
		.name = elf_strptr(image->elf, image->symbol_names, raw.st_name),
		.offset = raw.st_value - image->link_address,
		.size = raw.st_size,
		.is_global = GELF_ST_BIND(raw.st_info) != STB_LOCAL,
		.is_function = type == STT_FUNC,
	};
	symbol->is_kernel = symbol->is_global && symbol->is_function &&
			    raw.st_shndx == image->kernel_section;
	return symbol->name && fits(symbol->offset, symbol->size, image->size);
}

bool hg_image_find(const struct hg_image *image, const char *name, struct hg_symbol *symbol)
{
	/* Global symbols come last. */
	for (size_t i = image->symbol_count; i--;)
		if (hg_image_symbol(image, i, symbol) && symbol->is_global &&
		    !strcmp(symbol->name, name))
			return true;
	return false;
}
