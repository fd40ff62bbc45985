/* Measures one run of a command at a time. */
#pragma once

#include "user/base/error.h"
#include "user/run/child.h"

enum measure {
	MEASURE_WALL,
	MEASURE_CPU, /* This and the next need root. */
	MEASURE_CYCLES,
	MEASURE_PRINTED,
};

#define MEASURE_NAMES "wall|cpu|cycles|printed"

/* Borrowed for as long as the measurer lives. */
struct measurer_options {
	enum measure measure;
	const char *tenant;  /* A glob or a cgroup to count instead of the command; or NULL. */
	const char *pattern; /* As printed_number() takes it, or NULL. */
	bool force_counters; /* As in struct counter_options. */
};

struct measurer;

const char *measure_column(enum measure measure); /* With its unit: "cpu_seconds". */

int measurer_open(const struct measurer_options *options, struct measurer **out,
		  struct error *error);
void measurer_close(struct measurer *measurer); /* Accepts NULL. */

/* Meanwhile it reads the stderr of a child that lingers, which may be NULL. Errors are those of
 * child_start() and child_wait(), or -EBADMSG if the run succeeded but gave no number. */
int measurer_run(struct measurer *measurer, struct child_spec spec, struct child *lingering,
		 double *out, struct error *error);
