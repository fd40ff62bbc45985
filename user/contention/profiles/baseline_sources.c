#include "user/cli/baselining.h"

#include <stdlib.h>
#include <string.h>

#include "user/analysis/check/totals.h"
#include "user/base/error.h"
#include "user/contention/profiles/store_file.h"

/* Namesakes, such as a container before and after a restart, count as one. */
static void add_totals(struct baselines *baselines, const struct check_totals *totals)
{
	for (size_t i = 0; i < totals->count;) {
		const char *const name = totals->tenants[i].tenant->name;
		struct batch sum = { 0 };

		for (; i < totals->count && !strcmp(totals->tenants[i].tenant->name, name); i++) {
			const struct batch total = batches_total(&totals->tenants[i].cost);

			sum.cost += total.cost;
			sum.units += total.units;
		}
		if (sum.cost > 0 && sum.units > 0)
			baselines_add(baselines, name,
				      (struct baseline){ BASELINE_TRACE, sum.cost / sum.units });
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

static int load_trace(const struct baselining_flags *flags, const struct trace_header *header,
		      struct baselines *baselines, struct error *error)
{
	struct trace_reader *reader = NULL;
	struct check_totals totals = { 0 };
	int err = trace_open(flags->trace, &reader, error);

	if (!err)
		err = trace_header_require_comparable(header, trace_header(reader),
						      flags->mix_host_types, error);
	if (!err)
		err = check_totals_read(reader, NULL, &totals, error);
	if (!err)
		add_totals(baselines, &totals);
	check_totals_release(&totals);
	trace_close(reader);
	return err;
}

static int add_profiles(struct store *store, const struct conditions *conditions,
			enum metric metric, struct baselines *baselines, struct error *error)
{
	const double unit = metric_unit(metric);
	struct profile **profiles;
	size_t count;
	const int err = store_profiles(store, conditions, &profiles, &count, error);

	if (err)
		return err;
	for (size_t i = 0; i < count; i++)
		if (profiles[i]->cost_alone > 0)
			baselines_add(baselines, profiles[i]->name,
				      (struct baseline){ BASELINE_PROFILE,
							 profiles[i]->cost_alone * unit });
	profiles_free(profiles, count);
	return 0;
}

static int load_store(const char *path, const struct trace_header *header,
		      struct baselines *baselines, struct error *error)
{
	struct store *store = NULL;
	struct conditions *all = NULL;
	struct tenant_map map = { 0 };
	char *const metric = trace_header_metric_name(header);
	size_t count = 0;
	int err = store_open(path, DATABASE_READ, &store, error);

	if (!err)
		err = store_tenant_map(store, &map, error);
	baselines_set_map(baselines, map);
	if (!err)
		err = store_conditions(store, &all, &count, error);
	for (size_t i = 0; i < count; i++) {
		if (!err && all[i].metric && !condition_differs(all[i].metric, metric) &&
		    trace_header_fits_host_type(header, all[i].host_type))
			err = add_profiles(store, &all[i], header->metric, baselines, error);
		conditions_release(&all[i]);
	}
	free(all);
	free(metric);
	store_close(store);
	return err;
}

int baselining_load(const struct baselining_flags *flags, const struct trace_header *header,
		    const struct trace_reader *subject, struct baselines **out, struct error *error)
{
	int err = 0;

	*out = baselines_new();
	if (flags->trace)
		err = load_trace(flags, header, *out, error);
	if (!err && flags->trace && subject)
		err = require_namesake(flags->trace, *out, subject, error);
	if (!err && header->metric && (flags->store || store_default_exists(error)))
		err = load_store(flags->store, header, *out, error);
	return err;
}
