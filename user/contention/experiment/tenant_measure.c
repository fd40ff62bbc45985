#include "user/contention/experiment/tenant_measure.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

/* A name that would be taken for a pattern is left to the user. */
static int let_serve(const struct tenant_experiment *experiment, const char *tenant,
		     const char *name)
{
	struct profile *serving = NULL;
	int err = store_serving_profile(experiment->base.store, &experiment->base.conditions,
					tenant, &serving, experiment->base.error);

	if (!err && (!serving || strcmp(serving->name, name) != 0) && !strpbrk(tenant, "*?["))
		err = store_map(experiment->base.store, tenant, name, experiment->base.error);
	profile_free(serving);
	return err;
}

int tenant_measure_profile(struct tenant_experiment *experiment, const char *name,
			   struct profile **out)
{
	struct experiment *const base = &experiment->base;
	const struct participant subject = { name, STRESSOR_IDLE,
					     .running = &experiment->tenants[0] };
	const char *tenant = subject.running->tenant.name;
	int err = phase_check_name(name, base->error);

	if (!err)
		err = tenant_layout_choose(&base->topology, &base->options.layout, subject.running,
					   experiment->options.allow_pause, &experiment->layout,
					   base->error);
	if (!err)
		err = tenant_experiment_plan_profile(experiment, name);
	if (err || experiment->options.precautions.dry_run)
		return err;
	err = tenant_experiment_begin(experiment);
	if (err)
		return err;
	note(base->error, "profiling %s as %s beside %d stressors, by %s", tenant, name,
	     STRESSOR_COUNT, base->conditions.metric);
	err = experiment_run_profile(base, subject, (struct participant){ 0 });
	if (!err)
		err = let_serve(experiment, tenant, name);
	return err ? err : store_profile(base->store, &base->conditions, name, out, base->error);
}

struct tenant_pairs {
	struct tenant_experiment *experiment;
	struct profile **profiles; /* By tenant. */
	size_t profile_count;
	struct participant (*pairs)[2]; /* One for each pair of profiles, saved or not. */
	size_t count;
};

static int add_profile(struct tenant_pairs *list, const char *tenant)
{
	const struct experiment *const base = &list->experiment->base;
	struct profile **profile = APPEND(list->profiles, list->profile_count);
	const int err =
		store_serving_profile(base->store, &base->conditions, tenant, profile, base->error);

	if (!err && !*profile)
		return fail(base->error, -ENOENT,
			    "%s has no profile for %s on this host with sharing %s; make one with "
			    "cotenant profile --tenant",
			    store_path(base->store), tenant, base->conditions.sharing);
	return err;
}

static bool is_listed(const struct tenant_pairs *list, const char *a, const char *b)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct participant *pair = list->pairs[i];

		if ((!strcmp(pair[0].name, a) && !strcmp(pair[1].name, b)) ||
		    (!strcmp(pair[0].name, b) && !strcmp(pair[1].name, a)))
			return true;
	}
	return false;
}

static int add_pair(struct tenant_pairs *list, enum sharing sharing, size_t a, size_t b)
{
	struct tenant_experiment *const experiment = list->experiment;
	const struct participant pair[] = {
		{ list->profiles[a]->name, STRESSOR_IDLE, .running = &experiment->tenants[a] },
		{ list->profiles[b]->name, STRESSOR_IDLE, .running = &experiment->tenants[b] },
	};
	int missing;

	if (is_listed(list, pair[0].name, pair[1].name))
		return 0;
	memcpy(APPEND(list->pairs, list->count), pair, sizeof(pair));
	missing = experiment_want_pair(&experiment->base, pair);
	if (missing <= 0)
		return missing;
	return tenant_layout_check_pair(&experiment->base.topology, sharing, pair[0].running,
					pair[1].running, experiment->base.error);
}

static int measure_missing(struct tenant_experiment *experiment)
{
	int err;

	if (!experiment->base.pair_count) {
		note(experiment->base.error,
		     "every pair is already measured; %s measures them again",
		     setting_name(experiment->base.error, SETTING_FORCE));
		return 0;
	}
	err = tenant_experiment_plan(experiment, experiment->base.pair_count, 1);
	if (err || experiment->options.precautions.dry_run)
		return err;
	err = tenant_experiment_begin(experiment);
	return err ? err : experiment_run_pairs(&experiment->base);
}

int tenant_measure_pairs(struct tenant_experiment *experiment, struct pair **out, size_t *count)
{
	struct tenant_pairs list = { .experiment = experiment };
	struct cpu_layout layout = { .sharing = experiment->base.options.layout.sharing };
	int err = 0;

	if (layout.sharing == SHARING_DEFAULT)
		err = cpu_layout_choose(&experiment->base.topology,
					&experiment->base.options.layout, &layout,
					experiment->base.error);
	experiment->base.conditions.sharing = sharing_name(layout.sharing);
	for (size_t i = 0; !err && i < experiment->tenant_count; i++)
		err = add_profile(&list, experiment->tenants[i].tenant.name);
	for (size_t a = 0; a < list.profile_count; a++)
		for (size_t b = a + 1; !err && b < list.profile_count; b++)
			err = add_pair(&list, layout.sharing, a, b);
	if (!err)
		err = measure_missing(experiment);
	for (size_t i = 0; !err && !experiment->options.precautions.dry_run && i < list.count;
	     i++) {
		const char *a = list.pairs[i][0].name, *b = list.pairs[i][1].name;

		err = experiment_collect_pair(&experiment->base, a, b, out, count);
		if (!err && strcmp(a, b) != 0)
			err = experiment_collect_pair(&experiment->base, b, a, out, count);
	}
	free(list.pairs);
	profiles_free(list.profiles, list.profile_count);
	return err;
}
