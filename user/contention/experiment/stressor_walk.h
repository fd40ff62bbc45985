/* The memory of a stressor, and the four ways to walk it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "user/base/error.h"

struct line {
	uint64_t zero; /* Read, and added to the next random address. */
	uint64_t stamp;
	uint64_t padding[6];
};

struct stressor_walk {
	volatile struct line *lines; /* Volatile, so the compiler must make every access. */
	uint64_t line_count;         /* From 1 to WALK_MAX_BYTES' worth. */
	bool random, writes;
	uint64_t position; /* Starts at 0. */
};

#define WALK_MAX_BYTES (sizeof(struct line) << 32)

/* Goes on from where it stopped, and visits that many lines. */
void walk_on(struct stressor_walk *walk, uint64_t visits);

/* Maps lines that are bound to a NUMA node, unless it is -1. They need lines_fill() before use. */
int lines_map(uint64_t count, int node, struct line **out, struct error *error);
void lines_fill(struct line *lines, uint64_t count);
void lines_unmap(struct line *lines, uint64_t count);
