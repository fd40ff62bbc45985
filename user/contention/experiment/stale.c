#include "user/contention/experiment/stale.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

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

static bool is_listed(const struct stale_list *list, const char *tenant, enum sharing sharing)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->profiles[i].sharing == sharing &&
		    !strcmp(list->profiles[i].drifter->tenant->name, tenant))
			return true;
	return false;
}

/* One for each drifter that has a profile under these conditions. */
static int add_profiles(struct stale_list *list, struct store *store, const struct tenant_map *map,
			const struct conditions *conditions, struct error *error)
{
	const enum sharing wanted = list->sharing;
	enum sharing sharing = SHARING_CPU;
	int err = 0;

	while (sharing < SHARING_DEFAULT &&
	       !(conditions->sharing && !strcmp(conditions->sharing, sharing_name(sharing))))
		sharing++;
	if (sharing == SHARING_DEFAULT)
		sharing = wanted;
	if ((wanted != SHARING_DEFAULT && sharing != wanted) ||
	    (conditions->host_type && strcasecmp(conditions->host_type, list->host_type)))
		return 0;
	for (size_t i = 0; !err && i < list->drifter_count; i++) {
		const char *tenant = list->drifters[i].tenant->name;
		struct profile *profile = NULL;

		err = store_serving_profile(store, conditions, tenant, &profile, error);
		if (profile && !is_listed(list, tenant, sharing))
			*APPEND(list->profiles, list->count) = (struct stale_profile){
				.drifter = &list->drifters[i],
				.name = xstrdup(name_for(map, profile, tenant)),
				.sharing = sharing,
				.width = profile->width,
				.outcome = "not tried",
			};
		profile_free(profile);
	}
	return err;
}

int stale_find(struct stale_list *list, struct store *store, struct error *error)
{
	struct tenant_map map = { 0 };
	struct profile **all = NULL;
	size_t count = 0;
	int err = store_tenant_map(store, &map, error);

	if (!err)
		err = store_profiles(store, NULL, &all, &count, error);
	for (size_t i = 0; !err && i < count; i++)
		if (!i || conditions_compare(&all[i - 1]->conditions, &all[i]->conditions))
			err = add_profiles(list, store, &map, &all[i]->conditions, error);
	profiles_free(all, count);
	tenant_map_release(&map);
	return err;
}

void stale_release(struct stale_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->profiles[i].name);
	free(list->profiles);
}

static int renew(const struct stale_profile *stale, struct tenant_experiment_options options,
		 struct error *error)
{
	const char *const tenant = stale->drifter->tenant->name;
	struct profile *profile = NULL;
	struct tenant_experiment experiment;
	int err;

	options.common.layout.sharing = stale->sharing;
	if (!options.common.layout.width)
		options.common.layout.width = stale->width;
	options.targets[0].tenant = tenant;
	options.target_count = 1;
	note(error, "%s has changed by %+.0f%%", tenant, 100 * stale->drifter->change);
	err = tenant_experiment_open(&options, &experiment, error);
	if (!err)
		err = tenant_measure_profile(&experiment, stale->name, &profile);
	if (profile)
		err = store_drop_pairs(experiment.base.store, &experiment.base.conditions,
				       stale->name, error);
	profile_free(profile);
	return tenant_experiment_close(&experiment, err);
}

int stale_renew(const struct stale_list *list, const struct tenant_experiment_options *options,
		struct error *error)
{
	int last = 0;

	for (size_t i = 0; i < list->count && last != -EINTR && last != -ECANCELED; i++) {
		const int err = renew(&list->profiles[i], *options, error);

		list->profiles[i].outcome = err ? "failed" : "profiled";
		last = err ? err : last;
	}
	return last;
}
