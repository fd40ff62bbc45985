#include "user/contention/experiment/tenant_measure.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"

/* A name that would be taken for a pattern is left to the user. */
static int let_serve(const struct visit *visit, const char *tenant, const char *name)
{
	struct profile *serving = NULL;
	int err = store_serving_profile(visit->store, &visit->conditions, tenant, &serving,
					visit->error);

	if (!err && (!serving || strcmp(serving->name, name) != 0) && !strpbrk(tenant, "*?["))
		err = store_map(visit->store, tenant, name, visit->error);
	profile_free(serving);
	return err;
}

int measure_live_profile(struct visit *visit, const char *name, struct profile **out)
{
	const struct actor subject = { .name = name, .resident = &visit->residents[0] };
	const char *tenant = subject.resident->tenant.name;
	struct actor stressors[STRESSOR_COUNT];
	int err = party_check_name(name, visit->error);

	if (!err)
		err = posting_choose(&visit->topology, &visit->options.lab.seating,
				     subject.resident, visit->options.allow_pause, &visit->posting,
				     visit->error);
	if (err)
		return err;
	err = visit_plan_profile(visit, name);
	if (err || visit->options.precautions.dry_run)
		return err;
	for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
		stressors[i] = (struct actor){ .name = stressor_name(i), .stressor = i };
	err = visit_begin(visit);
	if (err)
		return err;
	note(visit->error, "profiling %s as %s beside %d stressors, by %s", tenant, name,
	     STRESSOR_COUNT, visit->conditions.metric);
	err = visit_run(visit, &subject, stressors, STRESSOR_COUNT);
	if (!err)
		err = let_serve(visit, tenant, name);
	return err ? err : store_profile(visit->store, &visit->conditions, name, out, visit->error);
}

struct couple {
	struct actor actors[2];
	bool saved;
};

struct corun {
	struct visit *visit;
	struct profile **profiles; /* By resident. */
	size_t profile_count;
	struct couple *couples; /* One for each pair of profiles. */
	size_t couple_count, missing;
};

static int choose_sharing(struct visit *visit, enum sharing *sharing)
{
	struct seating seating = { .sharing = visit->options.lab.seating.sharing };
	const int err = seating.sharing == SHARING_DEFAULT
				? seating_choose(&visit->topology, &visit->options.lab.seating,
						 &seating, visit->error)
				: 0;

	*sharing = seating.sharing;
	visit->conditions.sharing = sharing_name(seating.sharing);
	return err;
}

static int add_profile(struct corun *corun, const char *tenant, struct error *error)
{
	const struct visit *visit = corun->visit;
	struct profile **profile = APPEND(corun->profiles, corun->profile_count);
	const int err =
		store_serving_profile(visit->store, &visit->conditions, tenant, profile, error);

	if (!err && !*profile)
		return fail(error, -ENOENT,
			    "%s has no profile for %s on this host with sharing %s; make one with "
			    "cotenant profile --tenant",
			    store_path(visit->store), tenant, visit->conditions.sharing);
	return err;
}

static bool is_listed(const struct corun *corun, const char *a, const char *b)
{
	for (size_t i = 0; i < corun->couple_count; i++) {
		const struct actor *actors = corun->couples[i].actors;

		if ((!strcmp(actors[0].name, a) && !strcmp(actors[1].name, b)) ||
		    (!strcmp(actors[0].name, b) && !strcmp(actors[1].name, a)))
			return true;
	}
	return false;
}

static int add_couple(struct corun *corun, enum sharing sharing, size_t a, size_t b,
		      struct error *error)
{
	const struct visit *visit = corun->visit;
	struct couple couple = { .actors = {
					 { corun->profiles[a]->name, &visit->residents[a], 0 },
					 { corun->profiles[b]->name, &visit->residents[b], 0 },
				 } };
	struct measurement pd;
	int found = !visit->options.lab.force;

	if (is_listed(corun, couple.actors[0].name, couple.actors[1].name))
		return 0;
	for (size_t i = 0; found > 0 && i < 2; i++)
		found = store_pair(visit->store, &visit->conditions, couple.actors[i].name,
				   couple.actors[1 - i].name, &pd, error);
	if (found < 0)
		return found;
	couple.saved = found;
	corun->missing += !found;
	*APPEND(corun->couples, corun->couple_count) = couple;
	return found ? 0
		     : posting_check_pair(&visit->topology, sharing, &visit->residents[a],
					  &visit->residents[b], error);
}

static int list_couples(struct corun *corun, struct error *error)
{
	const struct visit *visit = corun->visit;
	enum sharing sharing;
	int err = choose_sharing(corun->visit, &sharing);

	for (size_t i = 0; !err && i < visit->resident_count; i++)
		err = add_profile(corun, visit->residents[i].tenant.name, error);
	for (size_t a = 0; a < corun->profile_count; a++)
		for (size_t b = a + 1; !err && b < corun->profile_count; b++)
			err = add_couple(corun, sharing, a, b, error);
	return err;
}

static int measure(const struct corun *corun, struct error *error)
{
	struct visit *visit = corun->visit;
	size_t done = 0;
	int err;

	if (!corun->missing) {
		note(error, "every pair is already measured; %s measures them again",
		     setting_name(error, SETTING_FORCE));
		return 0;
	}
	err = visit_plan(visit, corun->missing, 1);
	if (err || visit->options.precautions.dry_run)
		return err;
	err = visit_begin(visit);
	for (size_t i = 0; !err && i < corun->couple_count; i++) {
		const struct actor *actors = corun->couples[i].actors;

		if (corun->couples[i].saved)
			continue;
		note(error, "pair %zu of %zu, by %s: %s and %s", ++done, corun->missing,
		     visit->conditions.metric, actors[0].resident->tenant.name,
		     actors[1].resident->tenant.name);
		err = visit_run(visit, &actors[0], &actors[1], 1);
	}
	return err;
}

static int collect(const struct visit *visit, const struct actor actors[2], struct pair **out,
		   size_t *count)
{
	const size_t directions = strcmp(actors[0].name, actors[1].name) != 0 ? 2 : 1;

	for (size_t i = 0; i < directions; i++) {
		const char *victim = actors[i].name, *aggressor = actors[1 - i].name;
		struct measurement pd;
		const int found = store_pair(visit->store, &visit->conditions, victim, aggressor,
					     &pd, visit->error);

		if (found <= 0)
			return found;
		*APPEND(*out, *count) = (struct pair){ xstrdup(victim), xstrdup(aggressor), pd };
	}
	return 0;
}

int measure_live_pairs(struct visit *visit, struct pair **out, size_t *count)
{
	const bool dry_run = visit->options.precautions.dry_run;
	struct corun corun = { .visit = visit };
	int err = list_couples(&corun, visit->error);

	if (!err)
		err = measure(&corun, visit->error);
	for (size_t i = 0; !err && !dry_run && i < corun.couple_count; i++)
		err = collect(visit, corun.couples[i].actors, out, count);
	free(corun.couples);
	profiles_free(corun.profiles, corun.profile_count);
	return err;
}
