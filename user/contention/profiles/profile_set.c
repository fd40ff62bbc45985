#include "user/contention/profiles/profile_set.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/compare.h"
#include "user/base/error.h"
#include "user/contention/profiles/profile_set.h"

static int compare_profiles(const void *left, const void *right)
{
	const struct profile *const a = *(struct profile *const *)left;
	const struct profile *const b = *(struct profile *const *)right;
	const int order = strcmp(a->name, b->name);

	return order ? order : conditions_compare(&a->conditions, &b->conditions);
}

int findings_sort(struct findings *findings)
{
	struct profile **const profiles = findings->profiles;

	if (!findings->profile_count)
		return fail(-ENOENT, "%s: there are no profiles; `cotenant profile` measures one",
			    findings->profile_source);
	qsort(profiles, findings->profile_count, sizeof(struct profile *), compare_profiles);
	for (size_t i = 1; i < findings->profile_count; i++)
		if (!compare_profiles(&profiles[i - 1], &profiles[i]))
			return fail(-EEXIST,
				    "%s: workload '%s' has two rows; keep one, or rename it",
				    findings->profile_source, profiles[i]->name);
	return 0;
}

static int compare_name(const void *name, const void *profile)
{
	return strcmp(name, (*(struct profile *const *)profile)->name);
}

struct namesakes findings_named(const struct findings *findings, const char *name)
{
	const size_t first = lower_bound(name, findings->profiles, findings->profile_count,
					 sizeof(struct profile *), compare_name);
	size_t end = first;

	while (end < findings->profile_count && !compare_name(name, &findings->profiles[end]))
		end++;
	return (struct namesakes){ first, end };
}

bool findings_have(const struct findings *findings, const char *name)
{
	const struct namesakes named = findings_named(findings, name);

	return named.first < named.end;
}

static bool has_member(const char *mix, const char *name)
{
	const size_t length = strlen(name);

	for (const char *at = mix; length && (at = strstr(at, name)); at++)
		if ((at == mix || at[-1] == ',') && (!at[length] || at[length] == ','))
			return true;
	return false;
}

bool observation_involves(const struct observation *seen, const struct profile *profile)
{
	return (!strcmp(seen->pair.victim, profile->name) ||
		has_member(seen->pair.aggressor, profile->name)) &&
	       conditions_agree(&seen->conditions, &profile->conditions);
}

void observation_release(struct observation *seen)
{
	free(seen->pair.victim);
	free(seen->pair.aggressor);
	conditions_release(&seen->conditions);
}

void findings_drop_pairs(struct findings *findings)
{
	while (findings->observation_count)
		observation_release(&findings->observations[--findings->observation_count]);
}

void findings_release(struct findings *findings)
{
	findings_drop_pairs(findings);
	free(findings->observations);
	for (size_t i = 0; i < findings->sizing_count; i++)
		free(findings->sizings[i].host_type);
	free(findings->sizings);
	tenant_map_release(&findings->map);
	profiles_free(findings->profiles, findings->profile_count);
	free(findings->profile_source);
	free(findings->pair_source);
}
