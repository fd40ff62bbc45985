#include "user/contention/profiles/profile.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/run/fingerprint.h"
#include "user/run/words.h"

struct profile *profile_new(const char *name, const struct conditions *conditions)
{
	struct profile *const profile = xcalloc(1, sizeof(*profile));

	profile->name = xstrdup(name);
	profile->conditions = conditions_copy(conditions);
	profile->cost_alone = NAN;
	return profile;
}

void profile_set_command(struct profile *profile, char *const *command, const char *directory)
{
	char **const words = command ? words_copy(command) : NULL;
	char *const folder = xstrdup(directory);

	words_free(profile->command);
	free(profile->directory);
	profile->command = words;
	profile->directory = folder;
}

void profile_add_probe(struct profile *profile, const char *prefix, const char *probe,
		       struct measurement degradation)
{
	*APPEND(profile->probes, profile->probe_count) =
		(struct probe){ xasprintf("%s%s", prefix, probe), degradation };
}

const struct measurement *profile_probe(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->probe_count; i++)
		if (!strcmp(profile->probes[i].name, name))
			return &profile->probes[i].degradation;
	return NULL;
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

bool profile_runs(const struct profile *profile, char *const *command, const char *directory)
{
	if (!same_text(profile->directory, directory))
		return false;
	if (!profile->command || !command)
		return !profile->command && !command;
	for (size_t i = 0; same_text(profile->command[i], command[i]); i++)
		if (!command[i])
			return true;
	return false;
}

bool profile_same_program(const struct profile *profile, const struct profile *later)
{
	return profile_runs(profile, later->command, later->directory) &&
	       fingerprint_agrees(profile->fingerprint, later->fingerprint);
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	for (size_t i = 0; i < profile->probe_count; i++)
		free(profile->probes[i].name);
	free(profile->probes);
	words_free(profile->command);
	free(profile->directory);
	free(profile->fingerprint);
	conditions_release(&profile->conditions);
	free(profile->name);
	free(profile);
}

void profiles_free(struct profile **profiles, size_t count)
{
	for (size_t i = 0; i < count; i++)
		profile_free(profiles[i]);
	free(profiles);
}

void pairs_free(struct pair *pairs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(pairs[i].victim);
		free(pairs[i].aggressor);
	}
	free(pairs);
}

char *mix_next_name(char **members)
{
	return text_trim(strsep(members, ","), " ");
}

char *mix_spelling(const char *typed)
{
	char *const copy = xstrdup(typed), *const mix = xstrdup(typed), *end = mix;

	for (char *rest = copy; rest;) {
		end = stpcpy(end, mix_next_name(&rest));
		if (rest)
			*end++ = ',';
	}
	free(copy);
	return mix;
}
