// SPDX-License-Identifier: MIT
/*
 * stencil: two GPUs each diffuse heat over half of one plate in malloc() memory.
 * There is no halo buffer and no copy: each just reads the other's nearest row.
 */
#include <string.h>

#include "example.h"
#include "stencil.h"

#define STEPS	6
#define SIZE	(HEIGHT * sizeof(row))

struct half {
	struct hmmgpu *gpu;
	struct hmmgpu_stream *stream;
	struct hmmgpu_event *done;
	size_t first;
	size_t end;
};

static row *new_plate(void)
{
	row *plate = need(aligned_alloc(4096, SIZE));
	uint64_t state = 1;

	for (size_t y = 0; y < HEIGHT; y++)
		for (size_t x = 0; x < WIDTH; x++)
			plate[y][x] = next_random(&state) >> 40;
	return plate;
}

/* Each half stays with its GPU, and the other reads that one row where it lies. */
static void place(struct half halves[2], row *plate)
{
	for (int i = 0; i < 2; i++)
		CHECK(hmmgpu_advise(halves[i].gpu, plate + i * HEIGHT / 2, SIZE / 2,
				    HMMGPU_ADVISE_SET_PREFERRED_LOCATION, i));
}

static void diffuse_on_gpus(struct half halves[2], row *plates[2])
{
	for (int n = 0; n < STEPS; n++) {
		row *from = plates[n % 2], *to = plates[!(n % 2)];

		for (struct half *h = halves; h < halves + 2; h++) {
			struct step_args args = { from, to, h->first, h->end };

			CHECK(HMMGPU_LAUNCH(h->gpu, step, WIDTH / 256, 256, &args));
			CHECK(hmmgpu_event_record(h->done, h->stream));
		}
		/* Neither starts the next step before the other has finished this one. */
		CHECK(hmmgpu_stream_wait_event(halves[0].stream, halves[1].done));
		CHECK(hmmgpu_stream_wait_event(halves[1].stream, halves[0].done));
	}
	CHECK(hmmgpu_sync(halves[0].gpu));
	CHECK(hmmgpu_sync(halves[1].gpu));
}

static void diffuse_on_cpu(row *plates[2])
{
	for (int n = 0; n < STEPS; n++) {
		struct step_args args = { .from = plates[n % 2], .to = plates[!(n % 2)] };

		for (size_t y = 1; y < HEIGHT - 1; y++)
			for (size_t x = 1; x < WIDTH - 1; x++)
				diffuse(&args, y, x);
	}
}

int main(void)
{
	struct half halves[2] = {
		{ .first = 1, .end = HEIGHT / 2 },
		{ .first = HEIGHT / 2, .end = HEIGHT - 1 },
	};
	row *plates[2], *expected[2];

	if (hmmgpu_device_count() < 2)
		errx(1, "this needs two GPUs: try hmmgpu-vm --gpus 2");
	for (int i = 0; i < 2; i++) {
		CHECK(hmmgpu_open(i, 0, &halves[i].gpu));
		CHECK(hmmgpu_event_create(halves[i].gpu, &halves[i].done));
		halves[i].stream = hmmgpu_default_stream(halves[i].gpu);
		plates[i] = new_plate();
		expected[i] = new_plate();
	}

	place(halves, plates[0]);
	place(halves, plates[1]);
	diffuse_on_gpus(halves, plates);
	diffuse_on_cpu(expected);
	if (memcmp(plates[STEPS % 2], expected[STEPS % 2], SIZE) != 0)
		errx(1, "the GPUs and the CPU disagree");

	printf("Two GPUs took %d steps over a %lu by %lu plate; the CPU agrees.\n", STEPS, WIDTH,
	       HEIGHT);
	for (int i = 0; i < 2; i++) {
		printf("GPU %d:\n", i);
		print_counters(halves[i].gpu, stdout);
		hmmgpu_close(halves[i].gpu);
		free(plates[i]);
		free(expected[i]);
	}
	return 0;
}
