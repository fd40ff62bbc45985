#include "user/analysis/check/check.h"

#include <math.h>
#include <stdlib.h>

#include "models/parallel.h"
#include "user/analysis/check/totals.h"
#include "user/base/memory.h"

#define FINDING(outcome, ...) ((struct finding){ OUTCOME_##outcome, xasprintf(__VA_ARGS__) })

/* Why a tenant cannot be compared on one side; unasked if it can. */
static struct finding find_obstacle(const struct check_totals *totals, const char *side,
				    const char *name, enum metric metric, const struct error *error)
{
	const char *const choosing = setting_name(error, SETTING_TENANT);
	const struct tenant_totals *const found = check_totals_find(totals, name);

	if (!found)
		return FINDING(
			ERROR,
			"missing from the %s; give it one %s in both, or choose others with %s",
			side, setting_name(error, SETTING_NAME), choosing);
	if (check_totals_ambiguous(totals, name))
		return FINDING(ERROR,
			       "ambiguous, as several tenants of the %s have this name; give %s "
			       "the cgroup of one, or choose a shorter time",
			       side, choosing);
	if (isnan(batches_ratio(&found->cost)))
		return FINDING(ERROR, "its %s is absent from the %s; choose others with %s",
			       metric_name(metric), side, choosing);
	if (found->cost.terms < BATCHES_TERMS_MIN)
		return FINDING(
			ERROR,
			"too little data to decide: the %s has %zu of the %d intervals that it "
			"takes; record for longer, or more runs",
			side, found->cost.terms, BATCHES_TERMS_MIN);
	return (struct finding){ 0 };
}

/* No amount of data decides a degradation that sits on the limit. So an interval around the limit
 * passes, but only if it is narrow enough to rule out twice the limit. */
static struct finding judge_degradation(struct measurement change, double limit)
{
	char *const figure = xasprintf("degradation %.1f%% (%.1f%% to %.1f%%)", 100 * change.value,
				       100 * change.low, 100 * change.high);
	struct finding finding;

	if (change.low > limit)
		finding = FINDING(FAILED, "%s is past the limit of %g%%", figure, 100 * limit);
	else if (change.high <= limit)
		finding = FINDING(PASSED, "%s is within the limit of %g%%", figure, 100 * limit);
	else if (change.high <= 2 * limit)
		finding = FINDING(PASSED, "%s cannot be told from the limit of %g%%", figure,
				  100 * limit);
	else
		finding = FINDING(ERROR,
				  "too little data to decide: %s is too uncertain for a limit of "
				  "%g%%; record for longer, or more runs",
				  figure, 100 * limit);
	free(figure);
	return finding;
}

static struct finding compare(const struct check *check, struct tenant_check *row,
			      const struct check_totals *trace, const struct check_totals *baseline,
			      const struct error *error)
{
	const char *const name = row->tenant->name;
	struct finding obstacle = find_obstacle(trace, "trace", name, check->metric, error);
	const struct batches *before;

	if (!obstacle.outcome)
		obstacle = find_obstacle(baseline, "baseline", name, check->metric, error);
	if (obstacle.outcome)
		return obstacle;
	before = &check_totals_find(baseline, name)->cost;
	row->baseline_cost = batches_ratio(before);
	row->degradation = batches_change(before, &check_totals_find(trace, name)->cost);
	return judge_degradation(row->degradation, check->limits.degradation);
}

/* Wait and loss are counted exactly, so they have no interval. */
static struct finding judge_share(const char *what, double share, double limit, const char *setting)
{
	if (isnan(limit))
		return (struct finding){ 0 };
	if (isnan(share))
		return FINDING(
			ERROR,
			"%s was not measured; use a trace from `cotenant record`, or drop %s", what,
			setting);
	if (share > limit)
		return FINDING(FAILED, "%s, at %.2f%% of CPU time, is past the limit of %g%%", what,
			       100 * share, 100 * limit);
	return FINDING(PASSED, "%s, at %.2f%% of CPU time, is within the limit of %g%%", what,
		       100 * share, 100 * limit);
}

static struct tenant_check *add_row(struct check *check, const struct tenant *tenant)
{
	struct tenant_check *const row = APPEND(check->tenants, check->tenant_count);

	*row = (struct tenant_check){ .tenant = tenant,
				      .cost = NAN,
				      .baseline_cost = NAN,
				      .degradation = { NAN, NAN, NAN },
				      .wait = NAN };
	return row;
}

/* A glob may match a cgroup that only the baseline has. */
static bool is_wanted(const struct tenant_totals *one, const struct check_totals *trace,
		      const struct check_totals *baseline)
{
	const struct tenant_totals *const before = check_totals_find(baseline, one->tenant->name);

	return one->chosen ||
	       (before && before->chosen && !check_totals_find(trace, one->tenant->name)->chosen);
}

static void add_rows(struct check *check, const struct check_totals *trace,
		     const struct check_totals *baseline, const struct error *error)
{
	for (size_t i = 0; i < trace->count; i++) {
		const struct tenant_totals *const one = &trace->tenants[i];
		struct tenant_check *row;

		if (!is_wanted(one, trace, baseline))
			continue;
		row = add_row(check, one->tenant);
		row->cost = batches_ratio(&one->cost);
		if (one->cpu_ns > 0 && one->wait_ns != UNKNOWN)
			row->wait = (double)one->wait_ns / (double)one->cpu_ns;
		row->on_wait = judge_share("wait", row->wait, check->limits.wait,
					   setting_name(error, SETTING_MAX_WAIT));
	}
	for (size_t i = 0; i < baseline->count; i++) {
		const struct tenant_totals *const one = &baseline->tenants[i];

		if (one->chosen && !check_totals_find(trace, one->tenant->name))
			add_row(check, one->tenant);
	}
}

static enum outcome worse(enum outcome a, enum outcome b)
{
	return a > b ? a : b;
}

static int judge(struct check *check, const struct check_totals *trace,
		 const struct check_totals *baseline, struct error *error)
{
	add_rows(check, trace, baseline, error);
	if (!check->tenant_count)
		return fail(error, -ENODATA,
			    "no tenant matches in that time; `cotenant export --summary` "
			    "lists those that ran");
	check->lost = trace->lost;
	check->on_lost = judge_share("lost data", check->lost, check->limits.lost,
				     setting_name(error, SETTING_MAX_LOST));
	check->outcome = check->on_lost.outcome;
	for (size_t i = 0; i < check->tenant_count; i++) {
		struct tenant_check *const row = &check->tenants[i];

		if (!isnan(check->limits.degradation))
			row->on_degradation = compare(check, row, trace, baseline, error);
		row->outcome = worse(row->on_degradation.outcome, row->on_wait.outcome);
		check->outcome = worse(check->outcome, row->outcome);
	}
	return 0;
}

struct totals_task {
	struct trace_reader *reader;
	const char *glob;
	struct check_totals *totals;
	struct error *error;
};

static int read_side(void *sides, size_t index)
{
	const struct totals_task *const side = (struct totals_task *)sides + index;

	return check_totals_read(side->reader, side->glob, side->totals, side->error);
}

int check_run(const struct check_request *request, struct check *check, struct error *error)
{
	struct check_totals trace = { 0 }, baseline = { 0 };
	struct error other = *error; /* For the second thread. */
	struct totals_task sides[] = { { request->trace, request->glob, &trace, error },
				       { request->baseline, request->glob, &baseline, &other } };
	const unsigned side_count = request->baseline ? 2 : 1;
	int err = request->baseline
			  ? trace_header_require_comparable(trace_header(request->trace),
							    trace_header(request->baseline),
							    request->mix_host_types, error)
			  : 0;

	*check = (struct check){ .metric = trace_header(request->trace)->metric,
				 .limits = request->limits };
	if (!err)
		err = ct_parallel(side_count, side_count, read_side, sides);
	if (*other.message && !*error->message)
		*error = other;
	if (!err)
		err = judge(check, &trace, &baseline, error);
	check_totals_release(&trace);
	check_totals_release(&baseline);
	return err;
}

void check_release(struct check *check)
{
	for (size_t i = 0; i < check->tenant_count; i++) {
		free(check->tenants[i].on_degradation.reason);
		free(check->tenants[i].on_wait.reason);
	}
	free(check->tenants);
	free(check->on_lost.reason);
}
