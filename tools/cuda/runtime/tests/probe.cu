// SPDX-License-Identifier: MIT
/* Runs the probe that its argument names, or lists them all. */
#include "probe.cuh"

static Probe *probes;

Probe::Probe(const char *name, void (*run)()) : name(name), run(run), next(probes)
{
	probes = this;
}

const char *running_probe()
{
	static char line[4096];
	FILE *file = fopen("/proc/self/cmdline", "r");

	if (!file || !fread(line, 1, sizeof(line) - 2, file))
		abort();
	fclose(file);
	return line + strlen(line) + 1;
}

void show(const char *text, cudaError_t result)
{
	cudaError_t last = cudaGetLastError();

	printf("%s: %s", text, cudaGetErrorName(result));
	if (last != result)
		printf(" (last error %s)", cudaGetErrorName(last));
	putchar('\n');
}

static __global__ void spin(volatile int *flag)
{
	while (!*flag)
		__nanosleep(100000);
}

void Gate::close(cudaStream_t stream)
{
	*flag = 0;
	spin<<<1, 1, 0, stream>>>(flag);
	MUST(cudaGetLastError());
}

static __global__ void append_digit(int *number, int digit)
{
	*number = *number * 10 + digit;
}

void append(int *number, int digit, cudaStream_t stream)
{
	append_digit<<<1, 1, 0, stream>>>(number, digit);
}

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (Probe *probe = probes; probe; probe = probe->next) {
		if (argc < 2) {
			puts(probe->name);
		} else if (!strcmp(argv[1], probe->name)) {
			probe->run();
			return 0;
		}
	}
	return argc >= 2;
}
