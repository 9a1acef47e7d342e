// SPDX-License-Identifier: GPL-2.0-only
/* fdinfo and hmmgpu-smi report what a process holds in VRAM. */
#include "lib/selftest.h"

#define MIGRATED	(2 * BLOCK)
#define COPIED		MIB
#define ALLOCATED	(3 * BLOCK)

FIXTURE(usage) {
	struct hmmgpu *gpu;
	size_t migrated, copied;
};

FIXTURE_SETUP(usage)
{
	char *constant = map_pattern(COPIED, PATTERN(1));

	self->gpu = gpu_open(0);
	gpu_alloc(self->gpu, HMMGPU_MEMORY_DEVICE, ALLOCATED);
	gpu_prefetch(self->gpu, map_anon(MIGRATED), MIGRATED, 0);
	if (gpu_migrates(self->gpu))
		self->migrated = MIGRATED;
	if (gpu_attribute(self->gpu, HMMGPU_ATTR_DUPLICATION)) {
		gpu_advise(self->gpu, constant, COPIED, HMMGPU_ADVISE_SET_READ_MOSTLY, 0);
		gpu_prefetch(self->gpu, constant, COPIED, 0);
		self->copied = COPIED;
	}
}

FIXTURE_TEARDOWN(usage)
{
	hmmgpu_close(self->gpu);
}

/* Everything that @file holds, without blanks, so that no test depends on the layout */
static const char *squeezed(FILE *file)
{
	static char text[16 * KIB];
	size_t length = 0;
	int c;

	CHECK(file);
	while ((c = getc(file)) != EOF && length < sizeof(text) - 1)
		if (c != ' ' && c != '\t' && c != '\n')
			text[length++] = c;
	text[length] = '\0';
	return text;
}

static const char *output_of(const char *command)
{
	FILE *output = popen(command, "re");
	const char *text = squeezed(output);

	CHECK(!pclose(output));
	return text;
}

#define EXPECT_IN(text, ...) do {					\
	char part[256];							\
									\
	snprintf(part, sizeof(part), __VA_ARGS__);			\
	EXPECT_NE(NULL, strstr(text, part))				\
		TH_LOG("no \"%s\" in \"%s\"", part, text);		\
} while (0)

TEST_F(usage, fdinfo)
{
	size_t total = self->migrated + self->copied + ALLOCATED;
	const char *text;
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", hmmgpu_fd(self->gpu));
	text = squeezed(fopen(path, "re"));
	EXPECT_IN(text, "drm-driver:hmmgpu");
	EXPECT_IN(text, "drm-client-id:");
	EXPECT_IN(text, "drm-resident-vram:%zuKiB", total / KIB);
}

TEST_F(usage, smi_json)
{
	const char *text = output_of("hmmgpu-smi --json");

	EXPECT_IN(text,
		  "\"pid\":%d,\"name\":\"usage\",\"migrated\":%zu,\"copies\":%zu,\"buffers\":%lu",
		  getpid(), self->migrated, self->copied, ALLOCATED);
	EXPECT_IN(text, "\"vram_total\":%lu,", gpu_attribute(self->gpu, HMMGPU_ATTR_VRAM_TOTAL));
}

TEST_F(usage, smi_text)
{
	const char *text = output_of("hmmgpu-smi -q");

	EXPECT_IN(text, "AttachedGPUs:%d", hmmgpu_device_count());
	EXPECT_IN(text, "AddressingMode:HMM");
	EXPECT_IN(text, "Migration:%s", gpu_migrates(self->gpu) ? "Yes" : "No");
	text = output_of("hmmgpu-smi");
	EXPECT_IN(text, "%dusage%zu.0%zu.0%lu.0", getpid(), self->migrated / MIB,
		  self->copied / MIB, ALLOCATED / MIB);
}

TEST_HARNESS_MAIN
