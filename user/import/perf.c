/* The second pass over perf's rows, which gathers them into intervals. */
#include "user/import/perf.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/base/clock.h"
#include "user/base/database.h"
#include "user/base/memory.h"
#include "user/base/output.h"
#include "user/import/perf_file.h"
#include "user/import/perf_hybrid.h"
#include "user/import/perf_index.h"
#include "user/trace/interval.h"
#include "user/trace/trace.h"

/* Some versions of perf cut a share to a whole percentage, which may be 0. */
#define SHARE_MIN 0.001
#define RUN_MAX_NS 1e17
#define END_MAX_NS (INT64_C(8000000000) * NS_PER_S)

/* No CPU that runs is this slow, and an idle host's interrupts alone take more. */
#define ALIVE_PER_NS_MIN 1e-4

/* One count of one tenant in one interval, from its rows for CPUs, threads or kinds of core. */
struct perf_sum {
	bool counted; /* Some row has a count. */
	bool starved; /* Some row ran and never had a counter. */
	long double total;
	double missed; /* The largest part of the time that a row had no counter. */
	double run_ns; /* Of all rows that tell theirs. */
};

static void perf_sum_add(struct perf_sum *sum, const struct perf_row *row, bool hybrid)
{
	/* A row that was not counted for 100% of its time had none: the tenant did not run there.
	 * Nor need it have run on each kind of core. */
	if (row->state == PERF_NOT_COUNTED && row->share < 1 && !hybrid)
		sum->starved = true;
	if (row->state != PERF_COUNTED)
		return;
	sum->counted = true;
	sum->total += row->count;
	sum->missed = fmax(sum->missed, 1 - row->share);
	sum->run_ns += fmax((double)row->run_ns, 0);
}

/* UNKNOWN, with *share untouched, unless the count is whole. */
static int64_t perf_sum_count(const struct perf_sum *sum, double *share)
{
	if (!sum->counted || sum->starved || !(roundl(sum->total) < INT64_MAX))
		return UNKNOWN;
	*share = fmax(1 - sum->missed, SHARE_MIN);
	return llroundl(sum->total);
}

struct tenant_sums {
	size_t interval; /* The latest that the tenant had a row in. */
	struct perf_sum sums[COUNT_KINDS];
	bool must_count; /* Its cycles and instructions are of modes that any work runs in. */
};

/* The interval that is being gathered. */
struct gathering {
	int64_t time_ns;
	size_t rows, headers;
	int64_t started_ns;

	/* How long a run without -I took, by ever weaker evidence; 0 for none. */
	double elapsed_ns, implied_ns, running_ns;
	double cpus; /* What implied_ns rests on. The largest has the most digits. */
};

struct import {
	struct perf_file file;
	struct perf_index index;
	struct trace_writer *trace;
	struct error *error;

	size_t number; /* Of the interval, from 1. */
	struct gathering now, last;
	int64_t end_ns;              /* Of the last interval. */
	struct tenant_sums *tallies; /* By tenant. */
	struct sample *samples;
	size_t sample_count;
	struct perf_part *parts; /* Rows that wait for those of the other kinds of core. */
	size_t part_count;

	size_t first_repeat; /* A line. */
	size_t gaps;         /* Samples in which a counter was starved. */
	size_t dead;         /* Samples in which one stood still. */
	const char *guess;   /* What a run's length was taken from, for want of the time itself. */
};

static void add_count(struct import *import, size_t tenant, const struct perf_event *event,
		      const struct perf_row *row)
{
	const enum count count = event->counts[import->index.runs_guest[tenant]];
	struct tenant_sums *const tally = &import->tallies[tenant];

	if (count == COUNT_KINDS)
		return;
	if (tally->interval != import->number)
		import->samples[import->sample_count++] =
			(struct sample){ .tenant = &import->index.tenants[tenant] };
	tally->interval = import->number;
	tally->must_count |=
		(count == COUNT_CYCLES || count == COUNT_INSTRUCTIONS) && !event->may_idle;
	perf_sum_add(&tally->sums[count], row, event->core_kind);
}

static void add_parts(struct import *import)
{
	perf_hybrid_unscale(import->parts, import->part_count);
	for (size_t i = 0; i < import->part_count; i++)
		add_count(import, import->parts[i].tenant, import->parts[i].event,
			  &import->parts[i].row);
	free(import->parts);
	import->parts = NULL;
	import->part_count = 0;
}

/* Some hypervisors offer counters that hardly move. Returns whether this is one. A task's counter
 * runs while the task does, so its time can stand in for the CPU time; a cgroup's may run on. */
static bool drop_if_dead(const struct import *import, struct sample *sample, enum count count)
{
	const struct tenant_sums *const tally = &import->tallies[sample->tenant->id - 1];
	const int64_t cpu_ns = sample->counts[COUNT_CPU_NS];
	const double run_ns = import->file.has_cgroups ? 0 : tally->sums[count].run_ns;
	const double ns = cpu_ns == UNKNOWN ? run_ns : (double)cpu_ns;

	if (!tally->must_count || sample->counts[count] == UNKNOWN ||
	    (double)sample->counts[count] >= floor(ALIVE_PER_NS_MIN * ns))
		return false;
	sample->counts[count] = UNKNOWN;
	return true;
}

/* Returns false if the tenant counted nothing. */
static bool fill_sample(struct import *import, struct sample *sample)
{
	struct tenant_sums *const tally = &import->tallies[sample->tenant->id - 1];
	bool counted = false, starved = false, dead;
	double least = INFINITY;

	for (size_t i = 0; i < COUNT_KINDS; i++) {
		double share = INFINITY;

		sample->counts[i] = perf_sum_count(&tally->sums[i], &share);
		least = fmin(least, share);
		counted |= tally->sums[i].counted;
		starved |= tally->sums[i].starved;
	}
	if (import->file.has_run_time && isfinite(least))
		sample->counted = least;
	dead = drop_if_dead(import, sample, COUNT_CYCLES);
	dead |= drop_if_dead(import, sample, COUNT_INSTRUCTIONS);
	import->dead += dead;
	import->gaps += starved;
	*tally = (struct tenant_sums){ 0 };
	return counted;
}

static bool starts_run(const struct import *import)
{
	return import->number == 1 || import->now.headers != import->last.headers ||
	       import->now.time_ns <= import->last.time_ns;
}

static int64_t duration_ns(struct import *import)
{
	const struct gathering *const now = &import->now;
	double ns;

	if (import->file.timed) {
		ns = (double)(now->time_ns - (starts_run(import) ? 0 : import->last.time_ns));
	} else {
		ns = now->elapsed_ns ?: now->implied_ns ?: now->running_ns ?: NS_PER_S;
		if (!now->elapsed_ns)
			import->guess = now->implied_ns   ? "from CPUs utilized"
					: now->running_ns ? "from the counters' run time"
							  : "of 1 s";
	}
	return llround(fmin(fmax(ns, 1), RUN_MAX_NS));
}

static int close_interval(struct import *import)
{
	struct interval interval = {
		.start_ns = import->end_ns,
		.duration_ns = duration_ns(import),
		.lost_ns = UNKNOWN,
		.stolen_ns = UNKNOWN,
		.samples = import->samples,
	};

	if (import->now.started_ns > interval.start_ns)
		interval.start_ns = import->now.started_ns;
	import->end_ns = interval.start_ns + interval.duration_ns;
	if (import->end_ns > END_MAX_NS)
		return fail_here(&import->file.lines,
				 "the runs add up to centuries; check their times");
	add_parts(import);
	samples_sort(import->samples, import->sample_count);
	for (size_t i = 0; i < import->sample_count; i++)
		if (fill_sample(import, &import->samples[i]))
			interval.samples[interval.sample_count++] = import->samples[i];
	import->sample_count = 0;
	import->last = import->now;
	import->now = (struct gathering){ 0 };
	import->number++;
	return trace_append(import->trace, &interval, import->error);
}

static bool ends_interval(const struct import *import, const struct perf_row *row,
			  const struct perf_series *series)
{
	const struct perf_index *const index = &import->index;

	if (!import->now.rows)
		return false;
	if (row->time_ns != import->now.time_ns || import->file.headers != import->now.headers)
		return true;
	/* Runs that were appended from stderr have no header. Unlike groups, they repeat all. */
	return !import->file.timed && !import->file.headers && series &&
	       series->interval == import->number &&
	       index->rows == index->most_rows * index->series_count;
}

static void add_row(struct import *import, const struct perf_row *row, struct perf_series *series)
{
	const struct perf_event *const event = &import->index.events[series->event];
	struct gathering *const now = &import->now;

	now->time_ns = row->time_ns;
	now->headers = import->file.headers;
	now->started_ns = import->file.started_ns;
	now->rows++;
	now->running_ns = fmax(now->running_ns, (double)row->run_ns);
	if (row->cpus > now->cpus && perf_event_count(event->name) == COUNT_CPU_NS) {
		now->cpus = row->cpus;
		now->implied_ns = (double)row->count / row->cpus;
	}
	if (series->interval == import->number) {
		import->first_repeat = import->first_repeat ?: import->file.lines.number;
		return;
	}
	series->interval = import->number;
	if (event->core_kind && series->task && row->state == PERF_COUNTED)
		*APPEND(import->parts, import->part_count) =
			(struct perf_part){ series->task, series->tenant, event, *row };
	else
		add_count(import, series->tenant, event, row);
}

/* A killed perf leaves a part of its last interval. That shows only if all the others were full:
 * the rows of threads come and go. */
static bool is_cut_short(const struct import *import)
{
	const struct perf_index *const index = &import->index;

	return import->file.timed && !starts_run(import) && import->now.rows < import->last.rows &&
	       index->rows - import->now.rows >= (import->number - 1) * index->series_count;
}

static void say_doubts(const struct import *import)
{
	const struct perf_file *const file = &import->file;
	const char *const name = file->lines.name;

	if (file->foreign_count)
		note_warning(import->error,
			     "%s:%zu: skipped a line that is not perf's (%zu in all)", name,
			     file->first_foreign, file->foreign_count);
	if (import->first_repeat)
		note_warning(import->error,
			     "%s:%zu: an event is counted twice; only its first count is kept",
			     name, import->first_repeat);
	if (import->gaps)
		note_warning(import->error,
			     "%s: an event had no counter in %zu of the samples, and is unknown "
			     "there; count fewer events at once",
			     name, import->gaps);
	if (import->dead)
		note_warning(
			import->error,
			"%s: cycles or instructions stood still in %zu of the samples, at under "
			"%.0f in a CPU second, so those have no CPI; in a VM, enable its PMU",
			name, import->dead, ALIVE_PER_NS_MIN * NS_PER_S);
	if (import->guess)
		note_warning(import->error,
			     "%s: the run's length is a guess %s; perf writes it with -I or -e "
			     "duration_time",
			     name, import->guess);
}

static int add_intervals(struct import *import)
{
	struct perf_row row;
	int result;

	perf_file_rewind(&import->file);
	while ((result = perf_file_next(&import->file, &row)) == 1) {
		struct perf_series *const series = perf_index_series(&import->index, &row);

		if (ends_interval(import, &row, series) && (result = close_interval(import)))
			break;
		if (series)
			add_row(import, &row, series);
		else if (perf_event_is_duration(row.event))
			import->now.elapsed_ns = fmax(import->now.elapsed_ns, (double)row.count);
	}
	if (result)
		return result;
	if (is_cut_short(import) || import->file.cut_short)
		note_warning(import->error, "%s: it ends within an interval, which is left out",
			     import->file.lines.name);
	return import->now.rows && !is_cut_short(import) ? close_interval(import) : 0;
}

static int write_trace(struct import *import, const char *path)
{
	struct trace_header header;
	int err, finish_err;

	import->tallies = xcalloc(import->index.tenant_count, sizeof(*import->tallies));
	import->samples = xcalloc(import->index.tenant_count, sizeof(*import->samples));
	perf_events_assign(import->index.events, import->index.event_count,
			   import->index.guest_count, import->index.tenant_count, &header,
			   import->error);
	err = trace_create(path, &header, true, &import->trace, import->error);
	if (!err)
		err = add_intervals(import);
	if (!err)
		say_doubts(import);
	finish_err = trace_finish(import->trace, import->error);
	trace_header_release(&header);
	free(import->tallies);
	free(import->samples);
	free(import->parts);
	return err ?: finish_err;
}

static int rename_tenant(struct perf_index *index, const char *name, struct error *error)
{
	for (size_t i = 0; i < index->tenant_count; i++) {
		struct tenant *const tenant = &index->tenants[i];

		if (index->tenant_count == 1 || !tenant->cgroup) {
			free(tenant->name);
			tenant->name = xstrdup(name);
			return 0;
		}
	}
	return fail(error, -EINVAL,
		    "%s is for one tenant, and perf counted %zu cgroups; leave it out",
		    setting_name(error, SETTING_NAME), index->tenant_count);
}

static int check_output(const struct lines *input, const char *path, bool replace)
{
	struct stat from, to;

	if (stat(path, &to))
		return 0;
	if (!S_ISREG(to.st_mode))
		return fail(input->error, -EINVAL, "%s: not a plain file; choose another name",
			    path);
	if (!fstat(fileno(input->stream), &from) && from.st_dev == to.st_dev &&
	    from.st_ino == to.st_ino)
		return fail(input->error, -EINVAL, "%s: this is the input; choose another name",
			    path);
	if (!replace)
		return fail(input->error, -EEXIST,
			    "%s: the file exists; choose another name, or add %s", path,
			    setting_name(input->error, SETTING_FORCE));
	return 0;
}

int perf_import(const char *input, const char *name, const char *output, bool replace,
		struct error *error)
{
	struct import import = { .error = error, .number = 1 };
	struct output file;
	int err = perf_file_open(input, &import.file, error);

	if (!err)
		err = check_output(&import.file.lines, output, replace);
	if (!err)
		err = perf_index_build(&import.file, &import.index);
	if (!err && !import.index.counted)
		err = fail_file(&import.file.lines, -ENODATA,
				"every event is <not counted> or <not supported>; on a host "
				"without hardware counters, count task-clock");
	if (!err && name)
		err = rename_tenant(&import.index, name, error);
	if (!err)
		err = output_open(&(struct destination){ output, replace, .owner_only = true },
				  &file, error);
	if (!err)
		err = output_close(&file,
				   write_trace(&import, file.temporary)
					   ?: database_remove_journals(file.target.path, error),
				   error);
	perf_index_release(&import.index);
	lines_close(&import.file.lines);
	return err;
}
