/* Narrowing findings down to some of their workloads. */
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/contention/profiles/profile_set.h"
#include "user/contention/predict/mixing.h"

/* A profile's own name is never taken for a glob. */
static bool mark(const struct findings *findings, const char *name, const struct conditions *only,
		 bool *chosen)
{
	const bool literal = findings_have(findings, name);
	bool found = false;

	for (size_t i = 0; i < findings->profile_count; i++) {
		const struct profile *const profile = findings->profiles[i];

		if (conditions_admit(only, &profile->conditions) &&
		    !(literal ? strcmp(name, profile->name) : fnmatch(name, profile->name, 0)))
			chosen[i] = found = true;
	}
	return found;
}

int findings_choose(struct findings *findings, char *const *names, size_t count,
		    const struct conditions *only)
{
	bool *const chosen = xcalloc(findings->profile_count, sizeof(*chosen));
	size_t kept = 0;
	int err = findings->profile_count ? findings_sort(findings) : 0;

	for (size_t i = 0; !err && i < count; i++)
		if (!mark(findings, names[i], only, chosen))
			err = fail(-ENOENT,
				   "%s: no profile matches '%s'%s; `cotenant profiles list` shows "
				   "them",
				   findings->profile_source, names[i],
				   only->metric || only->host_type || only->sharing
					   ? " under the chosen conditions"
					   : "");
	for (size_t i = 0; i < findings->profile_count; i++) {
		struct profile *const profile = findings->profiles[i];

		if (count ? chosen[i] : conditions_admit(only, &profile->conditions))
			findings->profiles[kept++] = profile;
		else
			profile_free(profile);
	}
	findings->profile_count = kept;
	free(chosen);
	return err;
}

static bool has_profile(const struct findings *findings, const char *name,
			const struct conditions *conditions)
{
	const struct namesakes named = findings_named(findings, name);

	for (size_t i = named.first; i < named.end; i++)
		if (conditions_agree(conditions, &findings->profiles[i]->conditions))
			return true;
	return false;
}

static bool has_all_profiles(const struct findings *findings, const struct observation *seen)
{
	char *const copy = xstrdup(seen->pair.aggressor), *rest = copy;
	bool all = has_profile(findings, seen->pair.victim, &seen->conditions);

	if (!has_profile(findings, copy, &seen->conditions))
		while (all && rest)
			all = has_profile(findings, mix_next_name(&rest), &seen->conditions);
	free(copy);
	return all;
}

static bool has_host_type(const struct findings *findings, const char *host_type)
{
	for (size_t i = 0; i < findings->profile_count; i++) {
		const char *const own = findings->profiles[i]->conditions.host_type;

		if (own && !strcasecmp(own, host_type))
			return true;
	}
	return false;
}

void findings_prune(struct findings *findings)
{
	struct tenant_map map = { 0 };
	size_t pairs = 0, sizings = 0;

	for (size_t i = 0; i < findings->observation_count; i++)
		if (has_all_profiles(findings, &findings->observations[i]))
			findings->observations[pairs++] = findings->observations[i];
		else
			observation_release(&findings->observations[i]);
	findings->observation_count = pairs;
	for (size_t i = 0; i < findings->sizing_count; i++)
		if (has_host_type(findings, findings->sizings[i].host_type))
			findings->sizings[sizings++] = findings->sizings[i];
		else
			free(findings->sizings[i].host_type);
	findings->sizing_count = sizings;
	for (size_t i = 0; i < findings->map.count; i++) {
		const struct tenant_rule *const rule = &findings->map.rules[i];

		if (findings_have(findings, rule->profile))
			tenant_map_add(&map, rule->pattern, rule->profile);
	}
	tenant_map_release(&findings->map);
	findings->map = map;
}
