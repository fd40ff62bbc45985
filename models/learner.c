#include "models/learner.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "models/c_locale.h"
#include "models/error.h"

#define LEARNER_ROW(name) &ct_##name,

static const struct ct_learner *const learners[] = { CT_LEARNERS(LEARNER_ROW) };

#define LEARNER_COUNT (sizeof(learners) / sizeof(learners[0]))

const char *ct_learner_name(size_t index)
{
	return index < LEARNER_COUNT ? learners[index]->name : NULL;
}

int ct_learner_find(const char *name, const struct ct_learner **out, struct ct_error *error)
{
	for (size_t i = 0; i < LEARNER_COUNT; i++) {
		if (!name || !strcmp(name, learners[i]->name)) {
			*out = learners[i];
			return 0;
		}
	}
	ct_error_set(error, "no learner '%s'; choose from", name);
	for (size_t i = 0; i < LEARNER_COUNT; i++)
		ct_error_list(error, i, learners[i]->name);
	return -EINVAL;
}

static size_t setting_count(const struct ct_learner *learner)
{
	size_t count = 0;

	while (count < CT_SETTINGS_MAX && learner->settings[count].name)
		count++;
	return count;
}

size_t ct_learner_setting(const struct ct_learner *learner, const char *assignment)
{
	const size_t length = strcspn(assignment, "=");

	for (size_t i = 0; i < setting_count(learner); i++) {
		const char *const name = learner->settings[i].name;

		if (strlen(name) == length && !strncmp(name, assignment, length))
			return i;
	}
	return CT_NOT_FOUND;
}

static int assign(const struct ct_setting *setting, const char *assignment, double *value,
		  struct ct_error *error)
{
	const char *const equals = strchr(assignment, '=');
	const char *const text = equals ? equals + 1 : "";
	const locale_t previous = ct_locale_enter();
	char *end;

	*value = strtod(text, &end);
	ct_locale_leave(previous);
	if (end == text || *end || !(*value >= setting->min && *value <= setting->max) ||
	    (!setting->fractional && *value != floor(*value)))
		return ct_fail(error, -EINVAL,
			       "bad setting '%s'; write %s=N, with a %snumber from %.10g to %.10g",
			       assignment, setting->name, setting->fractional ? "" : "whole ",
			       setting->min, setting->max);
	return 0;
}

int ct_learner_configure(const struct ct_learner *learner, const char *const *assignments,
			 double values[CT_SETTINGS_MAX], struct ct_error *error)
{
	int err = 0;

	for (size_t i = 0; i < CT_SETTINGS_MAX; i++)
		values[i] = learner->settings[i].fallback;
	for (; !err && assignments && *assignments; assignments++) {
		const size_t index = ct_learner_setting(learner, *assignments);

		if (!setting_count(learner))
			return ct_fail(error, -EINVAL,
				       "%s has no settings; name the learner that '%s' is for",
				       learner->name, *assignments);
		if (index == CT_NOT_FOUND) {
			ct_error_set(error, "%s cannot take '%s'; its settings are", learner->name,
				     *assignments);
			for (size_t i = 0; i < setting_count(learner); i++)
				ct_error_list(error, i, learner->settings[i].name);
			return -EINVAL;
		}
		err = assign(&learner->settings[index], *assignments, &values[index], error);
	}
	return err;
}
