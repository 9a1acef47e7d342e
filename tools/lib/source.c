// SPDX-License-Identifier: MIT
/*
 * From a program counter to a function and a source line. libdw brings several
 * libraries with it and is needed only after a failure, so it is loaded then.
 */
#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <pthread.h>
#include <stdlib.h>

#include "image.h"

static struct {
	typeof(dwarf_begin_elf) *begin_elf;
	typeof(dwarf_end) *end;
	typeof(dwarf_addrdie) *addrdie;
	typeof(dwarf_getscopes) *getscopes;
	typeof(dwarf_tag) *tag;
	typeof(dwarf_diename) *diename;
	typeof(dwarf_getsrc_die) *getsrc_die;
	typeof(dwarf_linesrc) *linesrc;
	typeof(dwarf_lineno) *lineno;
	bool loaded;
} dw;

#define LOAD(library, name) (dw.name = dlsym(library, "dwarf_" #name))

static void load_libdw(void)
{
	void *library = dlopen("libdw.so.1", RTLD_LAZY);

	dw.loaded = library && LOAD(library, begin_elf) && LOAD(library, end) &&
		    LOAD(library, addrdie) && LOAD(library, getscopes) && LOAD(library, tag) &&
		    LOAD(library, diename) && LOAD(library, getsrc_die) &&
		    LOAD(library, linesrc) && LOAD(library, lineno);
}

static void find_place(Dwarf *dwarf, uint64_t address, struct hmmgpu_place *place)
{
	Dwarf_Die unit, *scopes;
	Dwarf_Line *line;
	int count;

	if (!dw.addrdie(dwarf, address, &unit))
		return;
	line = dw.getsrc_die(&unit, address);
	if (line && !dw.lineno(line, &place->line))
		place->file = dw.linesrc(line, NULL, NULL);

	count = dw.getscopes(&unit, address, &scopes);
	for (int i = 0; i < count && !place->function; i++) {
		int tag = dw.tag(&scopes[i]);

		place->inlined = tag == DW_TAG_inlined_subroutine;
		if (place->inlined || tag == DW_TAG_subprogram)
			place->function = dw.diename(&scopes[i]);
	}
	if (count > 0)
		free(scopes);
}

static const char *symbol_at(const struct hg_image *image, size_t offset)
{
	struct hg_symbol symbol;

	for (size_t i = 0; i < image->symbol_count; i++)
		if (hg_image_symbol(image, i, &symbol) && symbol.is_function &&
		    offset - symbol.offset < symbol.size)
			return symbol.name;
	return NULL;
}

void hg_image_locate(struct hg_image *image, size_t offset, struct hmmgpu_place *place)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	*place = (struct hmmgpu_place) { .symbol = symbol_at(image, offset) };
	pthread_once(&once, load_libdw);
	if (!image->dwarf && dw.loaded)
		image->dwarf = dw.begin_elf(image->elf, DWARF_C_READ, NULL);
	if (image->dwarf)
		find_place(image->dwarf, image->link_address + offset, place);
	if (!place->function) {
		place->function = place->symbol;
		place->inlined = 0;
	}
}

void hg_image_forget_places(struct hg_image *image)
{
	if (image->dwarf)
		dw.end(image->dwarf);
	image->dwarf = NULL;
}

/* Writes as much as is known of ", in FUNCTION at FILE:LINE, inlined into SYMBOL". */
void hg_image_describe(struct hg_image *image, size_t offset, FILE *out)
{
	struct hmmgpu_place place;

	hg_image_locate(image, offset, &place);
	if (place.function)
		fprintf(out, ", in %s", place.function);
	if (place.file)
		fprintf(out, " at %s:%d", place.file, place.line);
	if (place.inlined && place.symbol)
		fprintf(out, ", inlined into %s", place.symbol);
}
