// SPDX-License-Identifier: MIT
/* start GPU: as start.cu, with libhmmgpu, on the GPU of that index */
#include <hmmgpu.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	int word = 0, *pointer = &word;
	struct hmmgpu *gpu;

	return argc != 2 || hmmgpu_open((int)strtol(argv[1], NULL, 10), 0, &gpu) ||
	       HMMGPU_LAUNCH(gpu, store, 1, 1, &pointer) || hmmgpu_sync(gpu) || word != 1;
}
