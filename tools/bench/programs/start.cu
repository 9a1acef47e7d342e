// SPDX-License-Identifier: MIT
/* The least that a CUDA program can do: one thread stores one word. */

static __global__ void store(int *word)
{
	*word = 1;
}

int main()
{
	int word = 0;

	store<<<1, 1>>>(&word);
	return cudaDeviceSynchronize() || word != 1;
}
