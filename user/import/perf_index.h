/* What a first pass over perf's rows learns: their events and tenants. */
#pragma once

#include "user/import/perf_events.h"
#include "user/import/perf_file.h"

/* The rows of one event in one place and cgroup. */
struct perf_series {
	size_t event, tenant; /* Positions in the index. */
	size_t task;          /* From 1, if they may be of one task and not of CPUs. */
	size_t rows;
	size_t interval; /* For the second pass: the latest that it had a row in, from 1. */
};

struct perf_index {
	struct perf_event *events;
	size_t event_count;
	struct tenant *tenants;
	bool *runs_guest; /* By tenant. */
	size_t tenant_count, guest_count, task_count;
	size_t series_count;
	size_t rows, most_rows; /* Of all series, and of the longest. */
	bool counted;           /* Any event at all. */
	void *series_tree, *event_tree, *tenant_tree, *task_tree;
};

/* Reads the file to its end. Call perf_index_release() after a failure too. */
int perf_index_build(struct perf_file *file, struct perf_index *index);
void perf_index_release(struct perf_index *index);

/* NULL if the index saw no such row. */
struct perf_series *perf_index_series(const struct perf_index *index, const struct perf_row *row);
