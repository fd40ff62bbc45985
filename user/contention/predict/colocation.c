#include "user/contention/predict/colocation.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "user/analysis/blame/cpu_load.h"
#include "user/analysis/blame/timeline.h"
#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/stats/batches.h"

#define RAN_CPUS_MIN 0.05 /* A tenant that uses less is idle. */
#define LOST_CPUS_MAX RAN_CPUS_MIN
#define SPELLS_MAX 250000

/* A profile saved this soon after a trace's end was measured while the trace was still growing. */
#define STILL_RECORDING_S 60

struct resident {
	const struct tenant *tenant;
	const struct profile *profile; /* Or NULL. */
	int64_t since_ns;              /* From when its profile describes it. */
	struct batches alone;
	size_t spoiled; /* Intervals of others that it made useless, having no profile. */
};

/* A victim's intervals beside one set of profiles. */
struct spell {
	struct resident *victim;
	char *aggressors;
	struct batches cost;
};

struct runner {
	struct resident *resident;
	const struct sample *sample;
	uint64_t places;
	double cpus;
};

struct survey {
	const struct colocation_source *source;
	const struct trace_header *header;
	struct conditions conditions;
	struct caches caches;
	bool by_cpu;                /* Whether neighbours share a CPU, or else a cache. */
	struct resident *residents; /* One for each of the trace's tenants. */
	size_t resident_count;
	struct spell **spells;
	size_t spell_count;
	void *spell_tree;
};

/* Of the profiles that suit the trace, the one of this name; rather of its host type than of none.
 */
static int find_profile(struct survey *survey, const struct profile_set *set,
			const struct features_options *options, const char *name,
			const struct profile **out, struct error *error)
{
	const struct namesakes named = profile_set_named(set, name);
	const struct conditions trace = { .metric = survey->conditions.metric,
					  .host_type = survey->conditions.host_type };

	for (size_t i = named.first; i < named.end; i++) {
		const struct conditions *const own = &set->profiles[i]->conditions;
		const char *const sharing = survey->conditions.sharing;

		if (!conditions_agree(&trace, own) || !conditions_admit(&options->only, own))
			continue;
		if (!conditions_agree(&survey->conditions, own))
			return fail(error, -EINVAL,
				    "%s: its tenants have profiles for the sharings '%s' and '%s'; "
				    "choose with %s",
				    survey->source->path, sharing, own->sharing,
				    setting_name(error, SETTING_SHARING));
		survey->conditions.sharing = sharing ? sharing : own->sharing;
		if (!*out || own->host_type)
			*out = set->profiles[i];
	}
	return 0;
}

static int find_residents(struct survey *survey, const struct profile_set *set,
			  const struct features_options *options, struct error *error)
{
	const struct trace_reader *const reader = survey->source->reader;
	const struct tenant *const tenants = trace_tenants(reader, &survey->resident_count);
	const int64_t end = trace_span(reader).to_ns / NS_PER_S;
	bool any = false;
	int err = 0;

	survey->residents = xcalloc(survey->resident_count, sizeof(*survey->residents));
	for (size_t i = 0; !err && i < survey->resident_count; i++) {
		const char *const mapped = tenant_map_find(&set->map, tenants[i].name);
		const struct profile *profile = NULL;

		err = find_profile(survey, set, options, tenants[i].name, &profile, error);
		if (!err && !profile && mapped)
			err = find_profile(survey, set, options, mapped, &profile, error);
		survey->residents[i] =
			(struct resident){ .tenant = &tenants[i], .profile = profile };
		if (profile && profile->saved_at > 0 && profile->saved_at < end + STILL_RECORDING_S)
			survey->residents[i].since_ns = profile->saved_at * NS_PER_S;
		any |= profile != NULL;
	}
	if (err || any)
		return err;
	return fail(
		error, -ENOENT,
		"%s: none of its tenants has a profile in %s for the metric %s on its host type; "
		"measure some, or give them one with `cotenant profiles map`",
		survey->source->path, set->profile_source, survey->conditions.metric);
}

static int choose_nearness(struct survey *survey, struct error *error)
{
	const char *const sharing = survey->conditions.sharing;

	survey->by_cpu = sharing && strcmp(sharing, "cache") != 0;
	if (survey->by_cpu && (strcmp(sharing, "cpu") != 0 || !survey->header->cpu_count))
		return fail(error, -ENOTSUP,
			    "%s: it does not show which tenants shared a %s; use profiles that "
			    "were measured with %s cache",
			    survey->source->path, sharing, setting_name(error, SETTING_SHARING));
	return 0;
}

static int compare_runners(const void *left, const void *right)
{
	const struct profile *const a = ((const struct runner *)left)->resident->profile;
	const struct profile *const b = ((const struct runner *)right)->resident->profile;

	return strcmp(a ? a->name : "", b ? b->name : "");
}

static int compare_spells(const void *left, const void *right)
{
	const struct spell *const a = left, *const b = right;

	if (a->victim != b->victim)
		return a->victim < b->victim ? -1 : 1;
	return strcmp(a->aggressors, b->aggressors);
}

/* Those that really ran, in the order of their profiles' names. Returns how many. */
static size_t find_runners(const struct survey *survey, const struct interval *interval,
			   struct runner *runners)
{
	size_t count = 0;

	for (size_t i = 0; i < interval->sample_count; i++) {
		const struct sample *const sample = &interval->samples[i];
		const double cpus = sample_activity(sample, interval->duration_ns);
		struct resident *const resident = &survey->residents[trace_tenant_index(
			survey->source->reader, sample->tenant)];

		if (cpus >= RAN_CPUS_MIN)
			runners[count++] =
				(struct runner){ resident, sample,
						 sample->places ? sample->places : 1, cpus };
	}
	qsort(runners, count, sizeof(*runners), compare_runners);
	return count;
}

/* The profiles of the victim's neighbours as "B,C", or NULL if a profile is wanting. */
static char *name_neighbours(const struct survey *survey, const struct runner *victim,
			     const struct runner *runners, size_t count, int64_t now_ns)
{
	const uint64_t near =
		survey->by_cpu ? victim->places : caches_reach(&survey->caches, victim->places);
	const char *separator = "";
	bool described = true;
	char *names = NULL;
	size_t size;
	FILE *const stream = xmemstream(&names, &size);

	for (const struct runner *other = runners; other < runners + count; other++) {
		struct resident *const resident = other->resident;

		if (other == victim ||
		    other->cpus * places_share(other->places, near) < RAN_CPUS_MIN)
			continue;
		resident->spoiled += !resident->profile;
		described &= resident->profile && now_ns >= resident->since_ns;
		if (resident->profile)
			fprintf(stream, "%s%s", separator, resident->profile->name);
		separator = ",";
	}
	fclose(stream);
	if (described)
		return names;
	free(names);
	return NULL;
}

/* NULL if there are too many. */
static struct batches *batches_of(struct survey *survey, struct resident *victim, char *aggressors)
{
	const struct spell key = { .victim = victim, .aggressors = aggressors };
	struct spell *const *const found = tfind(&key, &survey->spell_tree, compare_spells);
	struct spell *spell;

	if (!*aggressors)
		return &victim->alone;
	if (found)
		return &(*found)->cost;
	if (survey->spell_count == SPELLS_MAX)
		return NULL;
	spell = xcalloc(1, sizeof(*spell));
	*spell = (struct spell){ .victim = victim, .aggressors = xstrdup(aggressors) };
	*APPEND(survey->spells, survey->spell_count) = spell;
	xtsearch(spell, &survey->spell_tree, compare_spells);
	return &spell->cost;
}

static int add_victim(struct survey *survey, const struct runner *victim, char *aggressors,
		      struct error *error)
{
	const enum metric metric = survey->header->metric;
	const double units = (double)victim->sample->counts[metric_work(metric)];
	struct batches *const batches = batches_of(survey, victim->resident, aggressors);

	if (!batches)
		return fail(
			error, -E2BIG,
			"%s: more than %d different co-locations; choose fewer with %s, %s or %s",
			survey->source->path, SPELLS_MAX, setting_name(error, SETTING_FROM),
			setting_name(error, SETTING_TO), setting_name(error, SETTING_TENANT));
	batches_add(batches, sample_cost(victim->sample, metric) * units, units);
	return 0;
}

static int add_interval(struct survey *survey, const struct interval *interval, struct error *error)
{
	struct runner *const runners = xcalloc(interval->sample_count, sizeof(*runners));
	const size_t count = find_runners(survey, interval, runners);
	int err = 0;

	for (const struct runner *victim = runners; !err && victim < runners + count; victim++) {
		const struct resident *const resident = victim->resident;
		char *aggressors;

		if (!resident->profile || interval->start_ns < resident->since_ns ||
		    !tenant_matches(resident->tenant, survey->source->victims) ||
		    !(sample_cost(victim->sample, survey->header->metric) > 0))
			continue;
		aggressors = name_neighbours(survey, victim, runners, count, interval->start_ns);
		if (aggressors)
			err = add_victim(survey, victim, aggressors, error);
		free(aggressors);
	}
	free(runners);
	return err;
}

/* Against its own intervals alone, which hold for this very tenant, or else against its profile. */
static struct measurement degradation_of(const struct survey *survey, const struct spell *spell)
{
	const double profiled =
		spell->victim->profile->cost_alone * metric_unit(survey->header->metric);

	if (spell->victim->alone.terms >= BATCHES_TERMS_MIN)
		return batches_change(&spell->victim->alone, &spell->cost);
	return (struct measurement){ profiled > 0 ? batches_ratio(&spell->cost) / profiled - 1
						  : NAN,
				     NAN, NAN };
}

static void explain(const struct survey *survey, size_t rows, size_t brief, struct error *error)
{
	const struct resident *worst = survey->residents;
	const char *const path = survey->source->path;
	size_t predated = 0;

	note(error, "%s: co-locations observed: %zu", path, rows);
	if (brief)
		note(error, "%s: leaving out %zu that lasted under %d intervals", path, brief,
		     BATCHES_TERMS_MIN);
	if (rows + brief < survey->spell_count)
		note(error,
		     "%s: leaving out %zu whose victim has no cost alone, here or in its profile",
		     path, survey->spell_count - rows - brief);
	for (size_t i = 0; i < survey->resident_count; i++) {
		if (survey->residents[i].spoiled > worst->spoiled)
			worst = &survey->residents[i];
		predated +=
			survey->residents[i].since_ns > trace_span(survey->source->reader).from_ns;
	}
	if (worst->spoiled)
		note(error,
		     "%s: leaving out intervals beside tenants without a profile, most often '%s'",
		     path, worst->tenant->name);
	if (predated)
		note(error,
		     "%s: %zu of its tenants were profiled while it was recorded, and count from "
		     "then",
		     path, predated);
}

static void conclude(const struct survey *survey, struct profile_set *set, struct error *error)
{
	size_t rows = 0, brief = 0;

	for (size_t i = 0; i < survey->spell_count; i++) {
		const struct spell *const spell = survey->spells[i];
		const struct measurement pd = degradation_of(survey, spell);

		if (spell->cost.terms < BATCHES_TERMS_MIN) {
			brief++;
		} else if (isfinite(pd.value)) {
			*APPEND(set->observations, set->observation_count) = (struct observation){
				.pair = { xstrdup(spell->victim->profile->name),
					  xstrdup(spell->aggressors), pd },
				.conditions = conditions_copy(&survey->conditions),
			};
			rows++;
		}
	}
	if (!set->pair_source)
		set->pair_source = xstrdup(survey->source->path);
	explain(survey, rows, brief, error);
}

static void spell_free(void *item)
{
	struct spell *const spell = item;

	batches_release(&spell->cost);
	free(spell->aggressors);
	free(spell);
}

int colocation_observe(const struct colocation_source *source,
		       const struct features_options *options, struct profile_set *set,
		       struct error *error)
{
	const struct trace_header *const header = trace_header(source->reader);
	char *metric;
	struct survey survey = {
		.source = source,
		.header = header,
		.conditions = { .host_type = header->host_type },
		.caches = caches_of(header),
	};
	const struct interval *interval;
	int err;

	if (!header->metric)
		return fail(error, -ENODATA,
			    "%s: this trace holds no experiment, and no CPI to see degradation in; "
			    "measure pairs with `cotenant corun`",
			    source->path);
	survey.conditions.metric = metric = trace_header_metric_name(header);
	err = profile_set_sort(set, error);
	if (!err)
		err = find_residents(&survey, set, options, error);
	if (!err)
		err = choose_nearness(&survey, error);
	/* Lost time may hide a neighbour. */
	while (!err && (err = trace_next(source->reader, &interval, error)) > 0)
		err = (double)interval->lost_ns < LOST_CPUS_MAX * (double)interval->duration_ns
			      ? add_interval(&survey, interval, error)
			      : 0;
	if (!err)
		conclude(&survey, set, error);
	tdestroy(survey.spell_tree, spell_free);
	free(survey.spells);
	for (size_t i = 0; i < survey.resident_count; i++)
		batches_release(&survey.residents[i].alone);
	free(survey.residents);
	free(metric);
	return err;
}
