/* Measures one run of a command at a time. */
#pragma once

#include <regex.h>

#include "user/base/error.h"
#include "user/run/child.h"

/* The last line that is not empty must be the number. With a pattern, it is the first group of the
 * last line that matches, or the whole match. Cuts output up. name starts a message. */
int printed_number(const char *name, char *output, const regex_t *pattern, double *out,
		   struct error *error);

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

struct measurer {
	struct measurer_options options;
	regex_t compiled, *pattern;
	struct monitor *monitor;
	struct sandbox *sandbox;
	struct subgroup *subgroup; /* Only if the monitor counts the command itself. */
	struct error *error;       /* That of measurer_open() serves all calls. */
};

const char *measure_column(enum measure measure); /* With its unit: "cpu_seconds". */

int measurer_open(const struct measurer_options *options, struct measurer *measurer,
		  struct error *error);
void measurer_close(struct measurer *measurer); /* After an error too, or if it is zeroed. */

/* Meanwhile it reads the stderr of a child that lingers, which may be NULL. Errors are those of
 * child_start() and child_wait(), or -EBADMSG if the run succeeded but gave no number. */
int measurer_run(const struct measurer *measurer, struct child_spec spec, struct child *lingering,
		 double *out);
