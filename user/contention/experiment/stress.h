/* One stressor on its own, in this process, and its rate. */
#pragma once

#include "user/contention/experiment/stressor.h"

struct stress_request {
	enum stressor stressor;
	int64_t duration_ns; /* 0: until Ctrl-C. */
	uint64_t threads;    /* 0: one, or one for each of the CPUs that are listed. */
	const char *cpus;    /* A list, or NULL for any. */
	uint64_t size_bytes; /* Of the whole working set; 0: from the caches. */
};

struct stress_result {
	enum stressor stressor;
	cpu_set_t cpus;
	uint64_t working_set_bytes, operations;
	int64_t elapsed_ns, cpu_ns;
};

int stress_run(const struct topology *topology, const struct stress_request *request,
	       struct stress_result *result, struct error *error);
