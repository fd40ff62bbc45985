/* profile --stale: from a trace's drifting tenants to new profiles. */
#include <stdlib.h>
#include <string.h>

#include "user/analysis/blame/drift.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/cli/baseline_options.h"
#include "user/cli/tenant_options.h"

struct job {
	const struct drifter *drifter;
	char *name; /* Of the new profile. */
	enum sharing sharing;
	unsigned width;
	const char *outcome;
};

struct renewal {
	const struct experiment_flags *experiment;
	struct trace_reader *reader;
	struct topology topology;
	struct store *store;
	struct tenant_map map;
	struct drifter *drifters;
	size_t drifter_count;
	struct job *jobs;
	size_t job_count;
};

static int find_drifters(struct renewal *renewal, const char *trace,
			 const struct reading_flags *reading, struct error *error)
{
	const struct baseline_sources baseline = { .store = renewal->experiment->lab.store };
	const char *here = renewal->topology.host_type;
	struct baselines *baselines = NULL;
	const struct trace_header *header;
	struct span span;
	int err = reading_open(reading, trace, &renewal->reader, &span, error);

	if (err)
		return err;
	header = trace_header(renewal->reader);
	if (!header->metric)
		return fail(error, -EINVAL,
			    "%s has no CPI, by which a change would show; profile tenants by name",
			    trace);
	if (!trace_header_fits_host_type(header, here))
		return fail(error, -EINVAL,
			    "%s is from \"%s\", not \"%s\"; run this where it was recorded", trace,
			    header->host_type, here);
	err = baseline_sources_load(&baseline, header, renewal->reader, &baselines, error);
	if (!err)
		err = drift_trace(renewal->reader, span, baselines, reading->tenant,
				  &renewal->drifters, &renewal->drifter_count, error);
	baselines_free(baselines);
	return err;
}

/* One tenant's change must not rewrite a profile that others go by: it gets its own. */
static const char *name_for(const struct tenant_map *map, const struct profile *profile,
			    const char *tenant)
{
	for (size_t i = 0; i < map->count; i++)
		if (!strcmp(map->rules[i].profile, profile->name) &&
		    strcmp(map->rules[i].pattern, tenant) != 0)
			return tenant;
	return profile->command ? tenant : profile->name;
}

static bool has_job(const struct renewal *renewal, const char *tenant, enum sharing sharing)
{
	for (size_t i = 0; i < renewal->job_count; i++)
		if (renewal->jobs[i].sharing == sharing &&
		    !strcmp(renewal->jobs[i].drifter->tenant->name, tenant))
			return true;
	return false;
}

/* One for each drifter that has a profile under these conditions. */
static int add_jobs(struct renewal *renewal, const struct conditions *conditions,
		    struct error *error)
{
	const enum sharing wanted = renewal->experiment->sharing;
	enum sharing sharing = SHARING_CPU;
	int err = 0;

	while (sharing < SHARING_DEFAULT &&
	       !(conditions->sharing && !strcmp(conditions->sharing, sharing_name(sharing))))
		sharing++;
	if (sharing == SHARING_DEFAULT)
		sharing = wanted;
	if ((wanted != SHARING_DEFAULT && sharing != wanted) ||
	    (conditions->host_type &&
	     strcasecmp(conditions->host_type, renewal->topology.host_type)))
		return 0;
	for (size_t i = 0; !err && i < renewal->drifter_count; i++) {
		const char *tenant = renewal->drifters[i].tenant->name;
		struct profile *profile = NULL;

		err = store_serving_profile(renewal->store, conditions, tenant, &profile, error);
		if (profile && !has_job(renewal, tenant, sharing))
			*APPEND(renewal->jobs, renewal->job_count) = (struct job){
				.drifter = &renewal->drifters[i],
				.name = xstrdup(name_for(&renewal->map, profile, tenant)),
				.sharing = sharing,
				.width = profile->width,
				.outcome = "not tried",
			};
		profile_free(profile);
	}
	return err;
}

static int list_jobs(struct renewal *renewal, struct error *error)
{
	struct conditions *all = NULL;
	size_t count = 0;
	int err = store_open(renewal->experiment->lab.store, DATABASE_READ, &renewal->store, error);

	if (!err)
		err = store_tenant_map(renewal->store, &renewal->map, error);
	if (!err)
		err = store_conditions(renewal->store, &all, &count, error);
	for (size_t i = 0; i < count; i++) {
		if (!err)
			err = add_jobs(renewal, &all[i], error);
		conditions_release(&all[i]);
	}
	free(all);
	return err;
}

static int run_job(const struct renewal *renewal, const struct visiting_flags *flags,
		   const struct job *job, struct error *error)
{
	struct experiment_flags experiment = *renewal->experiment;
	struct visiting_flags one = *flags;
	struct profile *profile = NULL;
	struct visit visit;
	int err;

	experiment.sharing = job->sharing;
	experiment.width = experiment.width ? experiment.width : job->width;
	one.tenants.items[0] = job->drifter->tenant->name;
	one.tenants.count = 1;
	note(error, "%s has changed by %+.0f%%", one.tenants.items[0], 100 * job->drifter->change);
	err = visiting_open(&experiment, &one, &visit, error);
	if (!err)
		err = measure_live_profile(&visit, job->name, &profile);
	if (profile)
		err = store_drop_pairs(visit.store, &visit.conditions, job->name, error);
	profile_free(profile);
	return visit_close(&visit, err);
}

/* One tenant's failure does not hold up the others, but an interrupt or a bystander does. */
static int run_jobs(const struct renewal *renewal, const struct visiting_flags *flags,
		    struct error *error)
{
	int last = 0;

	for (size_t i = 0; i < renewal->job_count && last != -EINTR && last != -ECANCELED; i++) {
		const int err = run_job(renewal, flags, &renewal->jobs[i], error);

		renewal->jobs[i].outcome = err ? "failed" : "profiled";
		last = err ? err : last;
	}
	return last;
}

static void print_jobs(const struct renewal *renewal)
{
	static const struct column columns[] = {
		{ "name", "TENANT", COLUMN_TEXT, 0 },
		{ "drift", "DRIFT", COLUMN_PERCENT, 0 },
		{ "profile", "PROFILE", COLUMN_TEXT, 0 },
		{ "outcome", "OUTCOME", COLUMN_TEXT, 0 },
	};
	const struct rows_layout layout = { columns, COUNT_OF(columns), "tenants", NULL };
	struct rows *rows = rows_begin(stdout, renewal->experiment->format, &layout);

	for (const struct job *job = renewal->jobs; job < renewal->jobs + renewal->job_count;
	     job++) {
		rows_text(rows, job->drifter->tenant->name);
		rows_real(rows, job->drifter->change);
		rows_text(rows, job->name);
		rows_text(rows, job->outcome);
	}
	rows_end(rows);
}

static int renew(const struct renewal *renewal, const struct visiting_flags *flags,
		 struct error *error)
{
	int err = visiting_check(flags, renewal->job_count > 1 ? 2 : 1, error);

	if (err)
		return err;
	if (!renewal->job_count)
		note(error, "no profile is stale");
	err = run_jobs(renewal, flags, error);
	if (renewal->job_count ? !flags->precautions.dry_run
			       : renewal->experiment->format != FORMAT_TEXT)
		print_jobs(renewal);
	return err;
}

int profile_stale(const struct experiment_flags *experiment, const struct visiting_flags *flags,
		  const char *trace, const struct reading_flags *span, struct error *error)
{
	const struct reading_flags reading = { .tenant = flags->tenants.items[0],
					       .from = span->from,
					       .to = span->to };
	struct renewal renewal = { .experiment = experiment };
	int err = precautions_permit(&flags->precautions, error);

	if (!err)
		err = topology_load(&renewal.topology, error);
	if (!err)
		err = find_drifters(&renewal, trace, &reading, error);
	if (!err && renewal.drifter_count)
		err = list_jobs(&renewal, error);
	if (!err)
		err = renew(&renewal, flags, error);
	for (size_t i = 0; i < renewal.job_count; i++)
		free(renewal.jobs[i].name);
	free(renewal.jobs);
	free(renewal.drifters);
	tenant_map_release(&renewal.map);
	store_close(renewal.store);
	trace_close(renewal.reader);
	topology_free(&renewal.topology);
	return err;
}
