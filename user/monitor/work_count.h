/* A running tenant's own count of the work that it has done, which stands in for instructions on a
 * host without a PMU: a whole number that only rises, on the last line of a file or of a command's
 * output. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "user/base/error.h"
#include "user/run/sandbox.h"

/* One of the two texts is set. In a file's path, {} stands for the tenant's name; a command is a
 * line of shell, and gets the name as $1. */
struct work_source {
	const char *file, *command;
	struct subgroup *subgroup; /* Where the command runs, or NULL. */
	int64_t limit_ns;          /* For one run of it; 0 is the longest, 5 s. */
};

struct work_reading {
	int64_t total;
	int64_t read_ns, written_ns; /* Monotonic. The same, unless a file tells its age. */
};

/* One reading, which is compared with no other. Threads may call it. -ENODATA: it is empty. */
int work_count_once(const struct work_source *source, const char *tenant, struct work_reading *out,
		    struct error *error);

struct work_count;

/* Watches the count rise, to prove that it does. Close *out even after an error. */
int work_count_open(const struct work_source *source, const char *tenant, struct work_count **out,
		    struct error *error);
void work_count_close(struct work_count *count); /* Accepts NULL. */

/* How long it took to rise when it was opened. */
int64_t work_count_period_ns(const struct work_count *count);

/* How long to leave between reads, so that they disturb little. */
int64_t work_count_rest_ns(const struct work_count *count);

/* Sets *total, to what it was before if the file is being rewritten just now. */
int work_count_read(struct work_count *count, int64_t *total, struct error *error);
