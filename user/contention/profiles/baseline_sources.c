#include "user/contention/profiles/baseline_sources.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/analysis/check/totals.h"
#include "user/contention/profiles/profile_set.h"
#include "user/contention/profiles/store_file.h"

/* Namesakes, such as a container before and after a restart, count as one. */
static void add_totals(struct baselines *baselines, const struct check_totals *totals)
{
	for (size_t i = 0; i < totals->count;) {
		const char *const name = totals->tenants[i].tenant->name;
		struct batch sum = { 0 };
		double costly_phase = 0;

		for (; i < totals->count && !strcmp(totals->tenants[i].tenant->name, name); i++) {
			const struct batch total = batches_total(&totals->tenants[i].cost);

			sum.cost += total.cost;
			sum.units += total.units;
			costly_phase =
				fmax(costly_phase, batches_high_ratio(&totals->tenants[i].cost));
		}
		if (sum.cost > 0 && sum.units > 0)
			baselines_add(baselines, name,
				      (struct baseline){ BASELINE_TRACE, sum.cost / sum.units,
							 costly_phase });
	}
}

static int require_namesake(const char *path, const struct baselines *baselines,
			    const struct trace_reader *subject, struct error *error)
{
	size_t count;
	const struct tenant *const tenants = trace_tenants(subject, &count);

	for (size_t i = 0; i < count; i++)
		if (baselines_find(baselines, &tenants[i]).kind)
			return 0;
	return fail(error, -ENOENT,
		    "%s: it has the cost of none of these tenants, which are matched by name; "
		    "`cotenant export --summary` lists them",
		    path);
}

static int load_trace(const struct baseline_sources *sources, const struct trace_header *header,
		      struct baselines *baselines, struct error *error)
{
	struct trace_reader *reader = NULL;
	struct check_totals totals = { 0 };
	int err = trace_open(sources->trace, &reader, error);

	if (!err)
		err = trace_header_require_comparable(header, trace_header(reader),
						      sources->mix_host_types, error);
	if (!err)
		err = check_totals_read(reader, NULL, &totals, error);
	if (!err)
		add_totals(baselines, &totals);
	check_totals_release(&totals);
	trace_close(reader);
	return err;
}

static int load_store(const char *path, const struct trace_header *header,
		      struct baselines *baselines, struct error *error)
{
	char *const metric = trace_header_metric_name(header);
	struct profile_set set = { 0 };
	const int err = profile_set_read_store(&set, path, error);

	for (size_t i = 0; !err && i < set.profile_count; i++) {
		const struct profile *const profile = set.profiles[i];
		const struct conditions *const own = &profile->conditions;
		const double cost = profile->cost_alone * metric_unit(header->metric);

		if (cost > 0 && own->metric && !condition_differs(own->metric, metric) &&
		    trace_header_fits_host_type(header, own->host_type))
			baselines_add(baselines, profile->name,
				      (struct baseline){ BASELINE_PROFILE, cost, 0 });
	}
	baselines_set_map(baselines, set.map);
	set.map = (struct tenant_map){ 0 };
	profile_set_release(&set);
	free(metric);
	return err;
}

int baseline_sources_load(const struct baseline_sources *sources, const struct trace_header *header,
			  const struct trace_reader *subject, struct baselines **out,
			  struct error *error)
{
	int err = 0;

	*out = baselines_new();
	if (sources->trace)
		err = load_trace(sources, header, *out, error);
	if (!err && sources->trace && subject)
		err = require_namesake(sources->trace, *out, subject, error);
	if (!err && header->metric && (sources->store || store_default_exists()))
		err = load_store(sources->store, header, *out, error);
	return err;
}
