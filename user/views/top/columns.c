#include "user/views/top/columns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/views/top/text.h"

/* A sparkline's full height stands for at least this much. */
#define SPARKLINE_LEAST_TOP 0.25

/* A tenant that wants less of a CPU than this runs in mere wake-ups, whose waits and costs are
 * large beside its work and say little. */
#define SLIGHT_CPUS 0.01

bool top_is_slight(const struct reading *reading)
{
	return reading->cpus * (1 + fmax(reading->wait_slowdown, 0)) < SLIGHT_CPUS;
}

char *top_tenant_label(const struct tenant_state *state)
{
	const char *const name = state->tenant->name;
	const char *const remark = strstr(name, " (");

	if (!state->sample || !state->sample->process)
		return xstrdup(name);
	return xasprintf("%.*s (%s)", (int)(remark ? (size_t)(remark - name) : strlen(name)), name,
			 state->sample->process);
}

struct top_row top_row_of(const struct observer *observer, const struct tenant_state *state)
{
	return (struct top_row){ .observer = observer, .state = state, .reading = &state->now };
}

const struct blame *top_row_blame(struct top_row *row)
{
	return observer_blame(row->observer, row->state);
}

#define READ(field)                                                                                \
	static double field(const struct top_column *column, const struct top_row *row)            \
	{                                                                                          \
		(void)column;                                                                      \
		return row->reading->field;                                                        \
	}

READ(cpus)
READ(wait_slowdown)
READ(wait_p99)
READ(cost)
READ(degradation)
READ(predicted)
READ(error)
READ(drift)

static double share(const struct top_column *column, const struct top_row *row)
{
	return row->reading->shares[column->count];
}

static double wait_max(const struct top_column *column, const struct top_row *row)
{
	return share(column, row) / NS_PER_S;
}

static double io_rate(const struct top_column *column, const struct top_row *row)
{
	const double *const shares = row->reading->shares;

	(void)column;
	return (shares[COUNT_READ_BYTES] + shares[COUNT_WRITTEN_BYTES]) * NS_PER_S;
}

static const char *process(struct top_row *row)
{
	return row->state->sample ? row->state->sample->process : NULL;
}

static const char *limited(struct top_row *row)
{
	if (row->limited == LIMITED_UNKNOWN)
		return NULL;
	return row->limited == LIMITED_YES ? "yes" : "no";
}

static const char *name(struct top_row *row)
{
	return row->state->tenant->name;
}

static const char *kind(struct top_row *row)
{
	return row->state->tenant->kind;
}

const char *top_baseline_letter(enum baseline_kind baseline_kind)
{
	static const char *const letters[] = { [BASELINE_NONE] = "",
					       [BASELINE_LEARNED] = "L",
					       [BASELINE_TRACE] = "T",
					       [BASELINE_PROFILE] = "P" };

	return letters[baseline_kind];
}

static const char *baseline(struct top_row *row)
{
	return baseline_name(row->state->baseline.kind);
}

static const char *baseline_letter(struct top_row *row)
{
	return top_baseline_letter(row->state->baseline.kind);
}

static const char *status(struct top_row *row)
{
	return status_name(row->state->status);
}

static const char *verdict(struct top_row *row)
{
	return verdict_name(top_row_blame(row)->verdict);
}

static const char *culprit(struct top_row *row)
{
	const struct tenant *const first = blame_culprit(top_row_blame(row));

	return first ? first->name : NULL;
}

/* clang-format off */
static const struct top_column before_counts[] = {
	{ { "name", "TENANT", COLUMN_TEXT, 0 }, "A VM, container, pod, service or cgroup; ↓: protect limits it",
	  .text = name, .width = 13, .width_max = 60, .importance = 10, .sortable = true,
	  .names = true },
	{ { "kind", "KIND", COLUMN_TEXT, 0 }, "Which of those it is",
	  .text = kind, .width = 9, .importance = 1, .sortable = true },
	{ { "cpu_usage", "CPU", COLUMN_PERCENT, 1 }, "Time on CPUs; 100% is one whole CPU",
	  .number = cpus, .width = 5, .importance = 8, .sortable = true },
	{ { "wait_slowdown", "WAIT", COLUMN_PERCENT, 1 }, "Waiting for a CPU, less THROT, over its CPU time",
	  .number = wait_slowdown, .width = 5, .importance = 9, .warning = 0.1, .sortable = true,
	  .per_work = true },
	{ { "wait_p99_seconds", "P99ms", COLUMN_NUMBER, 2 },
	  "99% of its waits for a CPU took no more milliseconds", NEEDS_MONITOR,
	  .number = wait_p99, .width = 5, .importance = 7, .sortable = true, .in_ms = true,
	  .printed_last = true },
	{ { "wait_max_seconds", "MAXms", COLUMN_NUMBER, 2 },
	  "Its longest wait for a CPU, in milliseconds", NEEDS_MONITOR, COUNT_LONGEST_WAIT_NS,
	  .number = wait_max, .width = 5, .importance = 7, .sortable = true, .in_ms = true,
	  .printed_last = true },
};

static const struct top_column after_counts[] = {
	{ { "io_bytes_per_second", "DISK", COLUMN_NUMBER, 0 }, "Bytes read and written in a second",
	  NEEDS_MONITOR, .number = io_rate, .width = 5, .importance = 1, .sortable = true,
	  .printed_last = true },
	{ { "memory_bytes", "RAM", COLUMN_NUMBER, 0 }, "Bytes of memory in use, with the page cache",
	  NEEDS_MONITOR, COUNT_MEMORY_BYTES, .number = share, .width = 5, .importance = 1,
	  .sortable = true, .printed_last = true },
	{ { "cpi", "CPI", COLUMN_NUMBER, 2 }, "Cycles per instruction", NEEDS_CPI,
	  .number = cost, .width = 4, .importance = 3, .sortable = true },
	{ { "cpu_ns_per_work", "COST", COLUMN_NUMBER, 0 }, "CPU nanoseconds per unit of work",
	  NEEDS_WORK, .number = cost, .width = 5, .importance = 3, .sortable = true },
	{ { "degradation", "DEGR", COLUMN_PERCENT, 1 }, "What its neighbours add to its cost",
	  .number = degradation, .width = 5, .importance = 9, .warning = 0.1, .sortable = true,
	  .per_work = true },
	{ { NULL, "B", COLUMN_TEXT, 0 }, "The baseline: Learned, a Trace, or a Profile",
	  NEEDS_METRIC, .text = baseline_letter, .width = 1, .importance = 8 },
	{ { "baseline", "BASELINE", COLUMN_TEXT, 0 }, .text = baseline },
	{ { "predicted", "PRED", COLUMN_PERCENT, 1 }, "The DEGR that the model predicts",
	  NEEDS_MODEL, .number = predicted, .width = 5, .importance = 9, .warning = 0.1,
	  .sortable = true, .per_work = true },
	{ { "prediction_error", "ERROR", COLUMN_PERCENT, 1 },
	  "Its cost against the predicted, if that stays past --max-error", NEEDS_MODEL,
	  .number = error, .width = 5, .importance = 3, .sortable = true },
	{ { NULL, "STATUS", COLUMN_TEXT, 0 }, "How well its profile and the model describe it",
	  NEEDS_MODEL, .text = status, .width = 12, .importance = 8 },
	{ { NULL, "TREND", COLUMN_TEXT, 0 }, "Recent DEGR; without counters, WAIT",
	  .width = 8, .width_max = 60, .importance = 6 },
	{ { NULL, "CULPRIT", COLUMN_TEXT, 0 }, "Who slows it now; several have their shares",
	  .text = culprit, .width = 13, .width_max = 60, .importance = 7,
	  .names = true },
	{ { "verdict", "VERDICT", COLUMN_TEXT, 0 }, .text = verdict },
	{ { "culprit", "CULPRIT", COLUMN_TEXT, 0 }, .text = culprit },
	{ { "drift", "DRIFT", COLUMN_PERCENT, 1 }, "A lasting change of its own cost", NEEDS_METRIC,
	  .number = drift, .width = 5, .importance = 0, .sortable = true },
	{ { "status", "STATUS", COLUMN_TEXT, 0 }, .text = status },
	{ { "process", "PROCESS", COLUMN_TEXT, 0 }, .need = NEEDS_MONITOR, .text = process,
	  .printed_last = true },
	{ { "limited", "LIMITED", COLUMN_TEXT, 0 }, .need = NEEDS_LIVE, .text = limited,
	  .printed_last = true },
};
/* clang-format on */

struct top_column top_columns[COUNT_OF(before_counts) + COUNT_EVENT + COUNT_OF(after_counts)];
size_t top_column_count;

__attribute__((constructor)) static void list_columns(void)
{
	for (size_t i = 0; i < COUNT_OF(before_counts); i++)
		top_columns[top_column_count++] = before_counts[i];
	for (enum count kind = 0; kind < COUNT_EVENT; kind++) {
		const struct count_spec *const spec = &count_specs[kind];

		if (spec->top.heading)
			top_columns[top_column_count++] =
				(struct top_column){ { spec->name, spec->top.heading,
						       COLUMN_PERCENT, 1 },
						     spec->top.help,
						     .count = kind,
						     .number = share,
						     .width = 5,
						     .importance = spec->top.importance,
						     .warning = spec->top.warning,
						     .sortable = true };
	}
	for (size_t i = 0; i < COUNT_OF(after_counts); i++)
		top_columns[top_column_count++] = after_counts[i];
}

bool top_column_applies(const struct top_column *column, const struct playback *playback)
{
	const enum metric metric = playback->header->metric;

	if (column->need == NEEDS_MODEL)
		return baselines_predictor(playback->baselines);
	if (column->need == NEEDS_MONITOR)
		return playback->header->cpu_count;
	if (column->need == NEEDS_LIVE)
		return !playback->trace;
	if (column->need == NEEDS_METRIC)
		return metric != METRIC_NONE;
	return column->need == NEEDS_NOTHING ||
	       (column->need == NEEDS_WORK) == (metric == METRIC_CPU_TIME_PER_WORK);
}

unsigned top_column_importance(const struct top_column *column, enum metric metric)
{
	const bool counted = column->number == cost || column->number == degradation;

	return counted && metric == METRIC_NONE ? 0 : column->importance;
}

const struct top_column *top_column_named(const char *word)
{
	for (const struct top_column *c = top_columns; c < top_columns + top_column_count; c++)
		if (c->sortable &&
		    (!strcasecmp(word, c->plain.key) || !strcasecmp(word, c->plain.heading)))
			return c;
	return NULL;
}

const struct top_column *top_column_of_harm(enum metric metric)
{
	return top_column_named(metric == METRIC_NONE ? "wait_slowdown" : "degradation");
}

char *top_column_spell(const struct top_column *column, double value)
{
	if (column->plain.style == COLUMN_PERCENT)
		return fit_percent(value);
	return fit_number(column->in_ms ? 1e3 * value : value);
}

char *top_column_history(const struct top_column *column, const struct top_row *row, size_t width,
			 double *peak)
{
	struct reading history[HISTORY_WINDOW];
	struct top_row then = *row;
	double values[HISTORY_WINDOW], greatest = NAN;
	const size_t count = observer_history(row->observer, row->state, history);

	for (size_t i = 0; i < count; i++) {
		then.reading = &history[i];
		values[i] = column->number(column, &then);
		if (count - i <= width)
			greatest = fmax(greatest, values[i]);
	}
	if (peak)
		*peak = greatest;
	return fit_sparkline(values, count,
			     column->plain.style == COLUMN_PERCENT ? SPARKLINE_LEAST_TOP : 0,
			     width);
}

static int compare_numbers(double a, double b, bool reversed)
{
	if (isnan(a) || isnan(b))
		return !isnan(b) - !isnan(a);
	return reversed ? COMPARE(a, b) : COMPARE(b, a);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct top_order *const order = context;
	const struct top_column *const column = order->column;
	struct top_row *const a = (struct top_row *)left, *const b = (struct top_row *)right;
	const struct reading *const x = a->reading, *const y = b->reading;
	int result = column->number ? compare_numbers(column->number(column, a),
						      column->number(column, b), order->reversed)
				    : strverscmp(column->text(a), column->text(b)) *
					      (order->reversed ? -1 : 1);

	if (order->harmed_first && (top_row_blame(a)->verdict != VERDICT_UNHARMED ||
				    top_row_blame(b)->verdict != VERDICT_UNHARMED))
		return blame_compare(top_row_blame(a), top_row_blame(b));
	if (column->per_work && top_is_slight(x) != top_is_slight(y))
		return top_is_slight(x) ? 1 : -1;
	if (!result && column->number == degradation) /* Those with no baseline yet. */
		result = compare_numbers(x->wait_slowdown, y->wait_slowdown, false);
	if (!result)
		result = compare_numbers(x->cpus, y->cpus, false);
	return result ? result : compare_numbers(a->state->tenant->id, b->state->tenant->id, true);
}

void top_rows_sort(struct top_row *rows, size_t count, struct top_order order)
{
	if (count)
		qsort_r(rows, count, sizeof(*rows), compare_rows, &order);
}
