#include "user/contention/predict/catalogue.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp((*(struct profile *const *)a)->name, (*(struct profile *const *)b)->name);
}

int catalogue_load(struct catalogue *catalogue, const char *table, const char *store,
		   struct error *error)
{
	struct profile_set *const set = &catalogue->set;
	const int err = table ? profile_set_read_profiles(set, table, error)
			      : profile_set_read_store(set, store, error);

	if (!err && set->profile_count)
		qsort(set->profiles, set->profile_count, sizeof(struct profile *), compare_names);
	return err;
}

void catalogue_release(struct catalogue *catalogue)
{
	profile_set_release(&catalogue->set);

	conditions_release(&catalogue->conditions);
}

/* How well a profile suits the conditions, from worst to best. */
enum fit {
	FIT_ABSENT,
	FIT_OTHER_METRIC,
	FIT_OTHER_SHARING,
	FIT_OTHER_HOST,
	FIT_OTHER_HOST_ALLOWED, /* From here on, it can be used. */
	FIT_UNKNOWN_HOST,
	FIT_FULL,
};

static enum fit fit_of(const struct catalogue *catalogue, const struct conditions *offered)
{
	const struct conditions *const wanted = &catalogue->conditions;

	if (condition_differs(wanted->metric, offered->metric))
		return FIT_OTHER_METRIC;
	if (condition_differs(wanted->sharing, offered->sharing))
		return FIT_OTHER_SHARING;
	if (condition_differs(wanted->host_type, offered->host_type))
		return catalogue->mix_host_types ? FIT_OTHER_HOST_ALLOWED : FIT_OTHER_HOST;
	return wanted->host_type && !offered->host_type ? FIT_UNKNOWN_HOST : FIT_FULL;
}

struct match {
	enum fit fit;
	size_t id;
	bool tied;
};

static struct match best_match(const struct catalogue *catalogue, const char *name)
{
	const struct namesakes named = profile_set_named(&catalogue->set, name);
	struct match best = { .fit = FIT_ABSENT };

	for (size_t id = named.first; id < named.end; id++) {
		const enum fit fit = fit_of(catalogue, &catalogue->set.profiles[id]->conditions);

		if (fit > best.fit)
			best = (struct match){ .fit = fit, .id = id };
		else if (fit == best.fit)
			best.tied = true;
	}
	return best;
}

static struct match serving_match(const struct catalogue *catalogue, const char *name)
{
	const struct match own = best_match(catalogue, name);
	const char *const mapped = own.fit < FIT_OTHER_HOST_ALLOWED
					   ? tenant_map_find(&catalogue->set.map, name)
					   : NULL;
	const struct match lent = mapped ? best_match(catalogue, mapped) : own;

	return lent.fit > own.fit ? lent : own;
}

bool catalogue_has(const struct catalogue *catalogue, const char *name)
{
	const struct match match = serving_match(catalogue, name);

	return match.fit >= FIT_OTHER_HOST_ALLOWED && !match.tied;
}

static int refuse_condition(const struct catalogue *catalogue, const struct profile *profile,
			    const char *condition, const char *offered, const char *wanted,
			    struct error *error)
{
	return fail(error, -EINVAL,
		    "%s: '%s' was profiled with the %s '%s', but the prediction is for '%s'; "
		    "profile it that way, or use a model of its own %s",
		    catalogue->set.profile_source, profile->name, condition, offered, wanted,
		    condition);
}

static void adopt(const char **wanted, const char *offered)
{
	if (!*wanted)
		*wanted = xstrdup(offered);
}

int catalogue_find(struct catalogue *catalogue, const char *name, size_t *id, struct error *error)
{
	const struct match match = serving_match(catalogue, name);
	struct conditions *const wanted = &catalogue->conditions;
	const struct conditions *offered;
	const struct profile *profile;

	if (match.fit == FIT_ABSENT)
		return fail(error, -ENOENT,
			    "%s: '%s' has no profile; check its spelling, or measure one with "
			    "`cotenant profile`",
			    catalogue->set.profile_source, name);
	profile = catalogue->set.profiles[match.id];
	offered = &profile->conditions;
	if (match.fit == FIT_OTHER_METRIC)
		return refuse_condition(catalogue, profile, "metric", offered->metric,
					wanted->metric, error);
	if (match.fit == FIT_OTHER_SHARING)
		return refuse_condition(catalogue, profile, "sharing", offered->sharing,
					wanted->sharing, error);
	if (match.fit == FIT_OTHER_HOST)
		return refuse_condition(catalogue, profile, "host type", offered->host_type,
					wanted->host_type, error);
	if (match.tied)
		return fail(error, -EINVAL,
			    "%s: '%s' has several profiles that suit the model; keep one, or train "
			    "on a "
			    "table that names its metric, host type and sharing",
			    catalogue->set.profile_source, profile->name);
	adopt(&wanted->metric, offered->metric);
	adopt(&wanted->host_type, offered->host_type);
	adopt(&wanted->sharing, offered->sharing);
	*id = match.id;
	return 0;
}
