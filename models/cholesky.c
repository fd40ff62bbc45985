#include "models/cholesky.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* The work goes in tiles that stay in registers. Spare rows and columns of zeros let the last
 * tiles overhang. */
#define LANES 4
#define TILE_ROWS 4
#define TILE_COLUMNS 8

typedef double lanes __attribute__((vector_size(LANES * sizeof(double)), aligned(8), may_alias));

/* The thread sanitizer cannot run the code that chooses a clone. */
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#define ONE_VERSION
#endif
#endif
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__) && !defined(ONE_VERSION)
#define WIDEST_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST_VECTORS
#endif

int ct_system_init(struct ct_system *system, size_t size, size_t further)
{
	const size_t width = size + further;
	const size_t stride = (width / TILE_COLUMNS + 2) * TILE_COLUMNS;
	const size_t count = (size + TILE_ROWS) * stride;

	*system = (struct ct_system){ size, width, stride,
				      aligned_alloc(sizeof(lanes), count * sizeof(double)) };
	if (!system->cells)
		return -ENOMEM;
	for (size_t i = 0; i < count; i++)
		system->cells[i] = 0;
	return 0;
}

/* Subtracts from the rows of one band what all the finished rows above it account for. */
WIDEST_VECTORS static void reduce_band(const struct ct_system *system, size_t top)
{
	for (size_t left = top; left < system->width; left += TILE_COLUMNS) {
		lanes sums[TILE_ROWS][2] = { 0 };

		for (size_t k = 0; k < top; k++) {
			const double *const above = ct_system_row(system, k);
			const lanes *const part = (const lanes *)(above + left);

#pragma GCC unroll 4
			for (size_t i = 0; i < TILE_ROWS; i++) {
				sums[i][0] += above[top + i] * part[0];
				sums[i][1] += above[top + i] * part[1];
			}
		}
#pragma GCC unroll 4
		for (size_t i = 0; i < TILE_ROWS; i++) {
			lanes *const part = (lanes *)(ct_system_row(system, top + i) + left);

			part[0] -= sums[i][0];
			part[1] -= sums[i][1];
		}
	}
}

/* Does the same for the rows above it within its band, and divides by the pivot. */
WIDEST_VECTORS static bool finish_row(const struct ct_system *system, size_t top, size_t index)
{
	double *const row = ct_system_row(system, index);
	double scale;

	for (size_t k = top; k < index; k++) {
		const double *const above = ct_system_row(system, k);
		const double share = above[index];

		for (size_t j = top; j < system->width; j += LANES)
			*(lanes *)(row + j) -= share * *(const lanes *)(above + j);
	}
	if (!(row[index] > 0))
		return false;
	scale = 1 / sqrt(row[index]);
	for (size_t j = top; j < system->width; j += LANES)
		*(lanes *)(row + j) *= scale;
	for (size_t j = top; j < index; j++)
		row[j] = 0;
	return true;
}

bool ct_system_factor(const struct ct_system *system)
{
	for (size_t i = 0; i < system->size; i++) {
		if (i % TILE_ROWS == 0)
			reduce_band(system, i);
		if (!finish_row(system, i - i % TILE_ROWS, i))
			return false;
	}
	return true;
}
