// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fail the first allocation of a call, then the second, until the call makes no more. Each time it
 * must succeed, or give -ENOMEM and succeed when repeated. Leaks show when the module is unloaded.
 */
#include <hmmgpu_drm.h>
#include <hmmgpu_launch.h>
#include <sys/ioctl.h>

#include "inject.h"
#include "lib/selftest.h"
#include "support.h"

#define SIZE		(6 * PAGE)

/* A new file for each attempt. The middle third of the memory is in VRAM. */
struct scene {
	char node[64];
	int fd;
	size_t vram;
	char *memory;
	uint32_t stream, event, pin;
	/* What the call has added to each word */
	uint64_t added;
};

#define ADDRESS(pointer)	((uintptr_t)(pointer))
#define CALL(s, name, type, ...) \
	ioctl((s)->fd, DRM_IOCTL_HMMGPU_##name, &(struct drm_hmmgpu_##type){ __VA_ARGS__ })

static uint32_t create(struct scene *s, unsigned long request)
{
	struct drm_hmmgpu_handle object = {};

	SYS(ioctl(s->fd, request, &object));
	return object.handle;
}

static enum drm_hmmgpu_failure finish(struct scene *s)
{
	struct drm_hmmgpu_stream_wait wait = {
		.stream = s->stream,
		.flags = DRM_HMMGPU_WAIT_TAKE_ERROR,
		.deadline = now() + PATIENCE,
	};

	SYS(ioctl(s->fd, DRM_IOCTL_HMMGPU_STREAM_WAIT, &wait));
	return wait.error.reason;
}

static int submit(struct scene *s, const struct drm_hmmgpu_op *ops, size_t count)
{
	return CALL(s, SUBMIT, submit, s->stream, count, ADDRESS(ops));
}

static int call_open(struct scene *s)
{
	s->fd = open(s->node, O_RDWR);
	return s->fd < 0 ? -1 : 0;
}

static int call_attach(struct scene *s)
{
	return CALL(s, ATTACH, attach);
}

static void furnish(struct scene *s)
{
	const struct drm_hmmgpu_op prefetch = {
		.type = DRM_HMMGPU_OP_PREFETCH, .dst = ADDRESS(s->memory + SIZE / 3), .size = SIZE / 3,
	};
	struct drm_hmmgpu_register pin = { ADDRESS(s->memory), PAGE };

	s->stream = create(s, DRM_IOCTL_HMMGPU_STREAM_CREATE);
	s->event = create(s, DRM_IOCTL_HMMGPU_EVENT_CREATE);
	SYS(ioctl(s->fd, DRM_IOCTL_HMMGPU_REGISTER, &pin));
	s->pin = pin.handle;
	SYS(CALL(s, ADVISE, advise, ADDRESS(s->memory), SIZE, DRM_HMMGPU_ADVISE_SET_MANAGED));
	SYS(submit(s, &prefetch, 1));
	CHECK(!finish(s));
}

#define SIMPLE_CALL(name, ...) \
	static int call_##name(struct scene *s) { return CALL(s, __VA_ARGS__); }

static uint64_t output[PAGE / 8];

SIMPLE_CALL(get_attribute, GET_ATTRIBUTE, get_attribute, DRM_HMMGPU_ATTR_VRAM_FREE)
SIMPLE_CALL(get_counters, GET_COUNTERS, get_counters, ADDRESS(output), DRM_HMMGPU_COUNTERS)
SIMPLE_CALL(stream_create, STREAM_CREATE, handle, 0)
SIMPLE_CALL(stream_destroy, STREAM_DESTROY, handle, s->stream)
SIMPLE_CALL(stream_cancel, STREAM_CANCEL, handle, s->stream)
SIMPLE_CALL(stream_wait, STREAM_WAIT, stream_wait, s->stream)
SIMPLE_CALL(event_create, EVENT_CREATE, handle, 0)
SIMPLE_CALL(event_destroy, EVENT_DESTROY, handle, s->event)
SIMPLE_CALL(event_wait, EVENT_WAIT, event_wait, s->event)
SIMPLE_CALL(query_range, QUERY_RANGE, query_range, ADDRESS(s->memory), SIZE)
SIMPLE_CALL(query_pages, QUERY_PAGES, query_pages, ADDRESS(s->memory), SIZE, ADDRESS(output))
SIMPLE_CALL(query_pointer, QUERY_POINTER, query_pointer, ADDRESS(s->memory))
SIMPLE_CALL(buffer_create, BUFFER_CREATE, buffer_create, s->vram)
SIMPLE_CALL(map, MAP, map, ADDRESS(s->memory), SIZE)
SIMPLE_CALL(register, REGISTER, register, ADDRESS(s->memory), SIZE)
SIMPLE_CALL(unregister, UNREGISTER, handle, s->pin)
SIMPLE_CALL(advise, ADVISE, advise, ADDRESS(s->memory + PAGE), SIZE / 2,
	    DRM_HMMGPU_ADVISE_SET_ACCESSED_BY)

static int call_submit(struct scene *s)
{
	const struct drm_hmmgpu_op ops[] = {
		{ DRM_HMMGPU_OP_ATOMIC_ADD, .dst = ADDRESS(s->memory), .size = SIZE, .value = 1 },
		{ DRM_HMMGPU_OP_RECORD, .value = s->event },
		{ DRM_HMMGPU_OP_WAIT, .value = s->event },
		{ DRM_HMMGPU_OP_PREFETCH, .dst = ADDRESS(s->memory), .size = SIZE },
	};
	enum drm_hmmgpu_failure failure;

	if (submit(s, ops, COUNT_OF(ops)))
		return -1;
	/* The first operation may start in the call, and find no memory there. */
	failure = finish(s);
	CHECK(!failure || failure == DRM_HMMGPU_FAIL_NO_MEMORY);
	s->added = !failure;
	return 0;
}

static int call_launch(struct scene *s)
{
	/* The driver passes it on unread. */
	const struct hmmgpu_launch_desc invalid = {};
	const struct drm_hmmgpu_op op = { .src = ADDRESS(&invalid), .size = sizeof(invalid) };
	enum drm_hmmgpu_failure failure;

	if (submit(s, &op, 1))
		return -1;
	failure = finish(s);
	CHECK(failure == DRM_HMMGPU_FAIL_BAD_LAUNCH || failure == DRM_HMMGPU_FAIL_NO_MEMORY);
	return 0;
}

static int call_close(struct scene *s)
{
	int result = close(s->fd);

	s->fd = -1;
	return result;
}

static int call_cpu_fault(struct scene *s)
{
	return cpu_reads(s->memory, SIZE, PATTERN(1)) ? 0 : -1;
}

/* The notifier splits the advice, and cannot fail. */
static int call_munmap(struct scene *s)
{
	char *page = s->memory + SIZE / 2;

	if (mmap(page, PAGE, PROT_RW, PRIVATE_ANON | MAP_FIXED, -1, 0) == MAP_FAILED)
		return -1;
	cpu_write(page, PAGE, pattern_from(PATTERN(1), SIZE / 2));
	return 0;
}

FIXTURE(sweep) {
	int fail_nth;
};

FIXTURE_VARIANT(sweep) {
	int (*call)(struct scene *s);
	/* Whether the call is known to allocate, so that the sweep must find something to fail */
	bool allocates;
};

#define SWEEP(name, allocates) FIXTURE_VARIANT_ADD(sweep, name) { call_##name, allocates }

SWEEP(open, true);
SWEEP(get_attribute, false);
SWEEP(attach, true);
SWEEP(get_counters, false);
SWEEP(stream_create, true);
SWEEP(stream_destroy, false);
SWEEP(stream_cancel, false);
SWEEP(submit, true);
SWEEP(launch, true);
SWEEP(stream_wait, false);
SWEEP(event_create, true);
SWEEP(event_destroy, false);
SWEEP(event_wait, false);
SWEEP(advise, true);
SWEEP(query_range, false);
SWEEP(query_pages, true);
SWEEP(query_pointer, false);
SWEEP(buffer_create, true);
SWEEP(map, true);
SWEEP(register, true);
SWEEP(unregister, false);
SWEEP(close, true);
SWEEP(cpu_fault, true);
SWEEP(munmap, true);

FIXTURE_SETUP(sweep)
{
	self->fail_nth = open("/proc/thread-self/fail-nth", O_RDWR);
}

FIXTURE_TEARDOWN(sweep)
{
	await_empty_vram();
}

static void set_fail_nth(int fail_nth, unsigned int nth)
{
	char text[16];

	SYS(pwrite(fail_nth, text, snprintf(text, sizeof(text), "%u", nth), 0));
}

/* Returns whether there was an @nth allocation. With 0, nothing fails. */
static bool attempt(struct scene s, int (*call)(struct scene *s), int fail_nth, unsigned int nth)
{
	char left[16] = "";
	int err;

	s.memory = map_pattern(SIZE, PATTERN(1));
	if (call != call_open)
		SYS(call_open(&s));
	if (call != call_open && call != call_attach) {
		SYS(call_attach(&s));
		furnish(&s);
	}

	set_fail_nth(fail_nth, nth);
	err = call(&s) ? errno : 0;
	SYS(pread(fail_nth, left, sizeof(left) - 1, 0));
	set_fail_nth(fail_nth, 0);

	if (err && (err != ENOMEM || left[0] != '0'))
		die("failing allocation %u gave: %s", nth, strerror(err));
	if (err)
		SYS(call(&s));
	if (!cpu_reads_plus(s.memory, SIZE, PATTERN(1), s.added))
		die("after failing allocation %u", nth);
	close(s.fd);
	SYS(munmap(s.memory, SIZE));
	return left[0] == '0';
}

TEST_F_TIMEOUT(sweep, each_allocation, 600)
{
	struct scene scene = {};
	unsigned int failed = 0;
	struct hmmgpu *gpu;
	char link[64];

	REQUIRE_INJECTION();
	/* Close it again, so that each attempt has to make the process's context. */
	gpu = gpu_open(0);
	if (variant->call == call_launch)
		REQUIRE_LAUNCH(gpu);
	scene.vram = vram_size(gpu);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", hmmgpu_fd(gpu));
	SYS(readlink(link, scene.node, sizeof(scene.node) - 1));
	hmmgpu_close(gpu);

	/* The first run pages the test's own code in. */
	attempt(scene, variant->call, self->fail_nth, 0);
	while (attempt(scene, variant->call, self->fail_nth, failed + 1))
		failed++;
	note("%u allocations failed in turn", failed);
	EXPECT_TRUE(failed || !variant->allocates);
}

TEST_HARNESS_MAIN
