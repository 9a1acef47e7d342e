/* SPDX-License-Identifier: MIT */
/* A kernel's results as a table, with a row for each expression and a column for each thread */
#ifndef TABLE_CUH
#define TABLE_CUH

#include <type_traits>

#include "../runtime/tests/probe.cuh"

constexpr unsigned int ALL = 0xffffffff;
constexpr int TABLE_ROWS = 256, TABLE_COLUMNS = 256;

enum Format { SIGNED, UNSIGNED, EXACT, FLOAT_DIGITS, DOUBLE_DIGITS };

struct Row {
	char name[124];
	Format format;
	union {
		long long integer;
		double real;
	} cell[TABLE_COLUMNS];
};

static __device__ __noinline__ void put_bits(Row *row, const char *name, Format format,
					     long long bits)
{
	unsigned int column = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;

	row->cell[column].integer = bits;
	row->format = format;
	for (unsigned int i = 0; !column && name[i] && i < sizeof(row->name) - 1; i++)
		row->name[i] = name[i];
}

template <class T> __device__ void put(Row *row, const char *name, T value, bool exact)
{
	if constexpr (std::is_floating_point<T>::value)
		put_bits(row, name, exact ? EXACT : sizeof(T) == 4 ? FLOAT_DIGITS : DOUBLE_DIGITS,
			 __double_as_longlong(value));
	else
		put_bits(row, name, std::is_signed<T>::value ? SIGNED : UNSIGNED, (long long)value);
}

/* All threads of one block run these, in a kernel that has the parameter `Row *rows`. */
#define ROW(...)	put(rows++, #__VA_ARGS__, (__VA_ARGS__), true)
/* For a result whose last digits CUDA leaves open */
#define ABOUT(...)	put(rows++, #__VA_ARGS__, (__VA_ARGS__), false)

/* Prints the rows. VALUE*N stands for N columns that are alike. */
void print_table(const Row *rows, int columns);

template <class... Parameters, class... Arguments>
void tabulate(void (*kernel)(Row *, Parameters...), dim3 block, Arguments... arguments)
{
	Row *rows = pinned_array<Row>(TABLE_ROWS);

	kernel<<<1, block>>>(rows, arguments...);
	MUST(cudaGetLastError());
	MUST(cudaDeviceSynchronize());
	print_table(rows, block.x * block.y * block.z);
	MUST(cudaFreeHost(rows));
}

#endif
