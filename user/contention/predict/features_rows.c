#include "user/contention/predict/features_rows.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/contention/predict/mixing.h"

/* where starts the message. */
static int check_mix(const char *where, const struct conditions *a, const struct conditions *b,
		     bool mix_host_types, struct error *error)
{
	if (condition_differs(a->metric, b->metric))
		return fail(error, -EINVAL,
			    "%s: the metrics '%s' and '%s' do not mix; choose with %s", where,
			    a->metric, b->metric, setting_name(error, SETTING_METRIC));
	if (condition_differs(a->sharing, b->sharing))
		return fail(error, -EINVAL,
			    "%s: the sharings '%s' and '%s' do not mix; choose with %s", where,
			    a->sharing, b->sharing, setting_name(error, SETTING_SHARING));
	if (!mix_host_types && condition_differs(a->host_type, b->host_type))
		return fail(
			error, -EINVAL,
			"%s: the host types '%s' and '%s' do not mix; choose with %s, or pass %s",
			where, a->host_type, b->host_type, setting_name(error, SETTING_HOST_TYPE),
			setting_name(error, SETTING_MIX_HOST_TYPES));
	return 0;
}

/* The search for the profiles of one pair. */
struct profile_join {
	const struct profile_set *set;
	const struct features_options *options;
	const char *where;
	struct conditions conditions; /* Grows with each profile found. */
};

/* 0: the profile is of no use. Otherwise, the higher the better. */
static int fitness(const struct profile_join *join, const struct conditions *offered)
{
	struct conditions on_any_host = *offered;

	on_any_host.host_type = NULL;
	if (!conditions_admit(&join->options->only, offered))
		return 0;
	if (conditions_agree(&join->conditions, offered))
		return conditions_compare(&join->conditions, offered) ? 2 : 3;
	return join->options->mix_host_types && conditions_agree(&join->conditions, &on_any_host);
}

static int refuse_profile(const struct profile_join *join, const struct profile *profile,
			  struct error *error)
{
	char *const wanted = conditions_text(&join->conditions);
	char *const offered = conditions_text(&profile->conditions);

	error_add(error,
		  "%s: the pair was measured with %s, but '%s' with %s; these do not mix, so "
		  "give its profile for the pair's",
		  join->where, wanted, profile->name, offered);
	free(offered);
	free(wanted);
	return -EINVAL;
}

static int find_profile(struct profile_join *join, const char *name, const struct profile **out,
			struct error *error)
{
	const struct profile_set *const set = join->set;
	const struct profile_range named = profile_set_named(set, name);
	const struct profile *best = NULL;
	int best_fitness = -1;
	bool tied = false;

	for (size_t i = named.first; i < named.end; i++) {
		const int fit = fitness(join, &set->profiles[i]->conditions);

		tied = fit == best_fitness || (tied && fit < best_fitness);
		if (fit > best_fitness) {
			best = set->profiles[i];
			best_fitness = fit;
		}
	}
	if (!best)
		return fail(error, -ENOENT,
			    "%s: '%s' has no profile in %s; check its spelling, or add one",
			    join->where, name, set->profile_source);
	if (!best_fitness)
		return refuse_profile(join, best, error);
	if (tied)
		return fail(error, -EINVAL,
			    "%s: '%s' has several profiles; choose with %s, %s or %s", join->where,
			    name, setting_name(error, SETTING_METRIC),
			    setting_name(error, SETTING_HOST_TYPE),
			    setting_name(error, SETTING_SHARING));
	conditions_complete(&join->conditions, &best->conditions);
	*out = best;
	return 0;
}

/* A workload in a user's table may have the separator in its own name. */
static bool is_mix(const struct profile_set *set, const char *aggressor)
{
	return strchr(aggressor, ',') && !profile_set_has(set, aggressor);
}

/* Intensities add up, as pressures do in a mix_model. What one member lacks is unknown. */
static void add_member(struct profile *mix, const struct profile *member, bool first)
{
	for (size_t i = 0; first && i < member->probe_count; i++)
		profile_add_probe(mix, "", member->probes[i].name,
				  (struct measurement){ 0, NAN, NAN });
	for (size_t i = 0; i < mix->probe_count; i++) {
		const struct measurement *const own = profile_probe(member, mix->probes[i].name);

		mix->probes[i].degradation.value += own ? own->value : NAN;
	}
}

static int join_mix(struct profile_join *join, const char *names, struct features_row *row,
		    struct error *error)
{
	char *const copy = xstrdup(names), *rest = copy;
	int err = 0;

	row->aggressor = row->mix = profile_new(names, &join->conditions);
	while (!err && rest) {
		const bool first = rest == copy;
		const char *const name = mix_next_name(&rest);
		const struct profile *member;

		err = find_profile(join, name, &member, error);
		if (!err)
			add_member(row->mix, member, first);
	}
	free(copy);
	return err;
}

static int join_pair(const struct profile_set *set, const struct features_options *options,
		     const struct measured_pair *seen, struct features_row *row,
		     struct error *error)
{
	char *const where = seen->line ? xasprintf("%s:%zu", set->pair_source, seen->line)
				       : xstrdup(set->pair_source);
	struct profile_join join = { set, options, where, seen->conditions };
	int err = find_profile(&join, seen->pair.victim, &row->victim, error);

	if (!err && is_mix(set, seen->pair.aggressor))
		err = join_mix(&join, seen->pair.aggressor, row, error);
	else if (!err)
		err = find_profile(&join, seen->pair.aggressor, &row->aggressor, error);
	row->pair = &seen->pair;
	row->conditions = join.conditions;
	free(where);
	return err;
}

static int refuse_no_rows(const char *source, const struct conditions *example, struct error *error)
{
	char *text;

	if (!example)
		return fail(error, -ENOENT,
			    "%s: there are no pairs; `cotenant corun` measures them, and %s "
			    "profiles prints the profiles",
			    source, setting_name(error, SETTING_TABLE));
	text = conditions_text(example);
	error_add(error, "%s: no row has the chosen conditions; there are some with %s", source,
		  text);
	free(text);
	return -ENOENT;
}

int features_rows(struct profile_set *set, const struct features_options *options,
		  struct features_row **rows, size_t *count, struct error *error)
{
	const bool of_profiles = options->table == TABLE_PROFILES;
	const size_t total = of_profiles ? set->profile_count : set->pair_count;
	const char *const source = of_profiles ? set->profile_source : set->pair_source;
	const struct conditions *own = NULL;
	struct conditions common = { 0 };
	int err = profile_set_sort(set, error);

	for (size_t i = 0; i < total && !err; i++) {
		struct features_row *row;

		own = of_profiles ? &set->profiles[i]->conditions : &set->pairs[i].conditions;
		if (!conditions_admit(&options->only, own))
			continue;
		row = APPEND(*rows, *count);
		if (of_profiles)
			*row = (struct features_row){ .victim = set->profiles[i],
						      .conditions = *own };
		else
			err = join_pair(set, options, &set->pairs[i], row, error);
		if (!err)
			err = check_mix(source, &common, &row->conditions, options->mix_host_types,
					error);
		conditions_complete(&common, &row->conditions);
	}
	return err || *count ? err : refuse_no_rows(source, own, error);
}

void features_rows_free(struct features_row *rows, size_t count)
{
	for (size_t i = 0; i < count; i++)
		profile_free(rows[i].mix);
	free(rows);
}
