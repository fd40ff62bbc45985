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

/* Borrowed for as long as the meter lives. */
struct meter_options {
	enum measure measure;
	const char *tenant;  /* A glob or a cgroup to count instead of the command; or NULL. */
	const char *pattern; /* As printed_number() takes it, or NULL. */
	bool force_counters; /* As in struct counter_options. */
};

struct meter;

const char *measure_column(enum measure measure); /* With its unit: "cpu_seconds". */

int meter_open(const struct meter_options *options, struct meter **out, struct error *error);
void meter_close(struct meter *meter); /* Accepts NULL. */

/* Meanwhile it reads the stderr of a child that lingers, which may be NULL. Errors are those of
 * child_start() and child_wait(), or -EBADMSG if the run succeeded but gave no number. */
int meter_run(struct meter *meter, struct child_spec spec, struct child *lingering, double *out,
	      struct error *error);
