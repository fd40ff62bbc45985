/* One count of one tenant in one interval, from its rows for CPUs, threads or kinds of core. */
#pragma once

#include "user/import/perf_row.h"

/* It starts as zeroes. */
struct perf_sum {
	bool counted; /* Some row has a count. */
	bool starved; /* Some row ran and never had a counter. */
	long double total;
	double missed; /* The largest part of the time that a row had no counter. */
	double run_ns; /* Of all rows that tell theirs. */
};

void perf_sum_add(struct perf_sum *sum, const struct perf_row *row, bool hybrid);

/* UNKNOWN, with *share untouched, unless the count is whole. */
int64_t perf_sum_count(const struct perf_sum *sum, double *share);
