/* Finding the profile that suits the conditions of a prediction. */
#include "user/contention/profiles/profile_set.h"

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

static enum fit fit_of(const struct conditions *wanted, bool mix_host_types,
		       const struct conditions *offered)
{
	if (condition_differs(wanted->metric, offered->metric))
		return FIT_OTHER_METRIC;
	if (condition_differs(wanted->sharing, offered->sharing))
		return FIT_OTHER_SHARING;
	if (condition_differs(wanted->host_type, offered->host_type))
		return mix_host_types ? FIT_OTHER_HOST_ALLOWED : FIT_OTHER_HOST;
	return wanted->host_type && !offered->host_type ? FIT_UNKNOWN_HOST : FIT_FULL;
}

struct profile_match {
	enum fit fit;
	size_t id;
	bool tied;
};

static struct profile_match best_named(const struct profile_set *set, const char *name,
				       const struct conditions *wanted, bool mix_host_types)
{
	const struct profile_range named = profile_set_named(set, name);
	struct profile_match best = { .fit = FIT_ABSENT };

	for (size_t id = named.first; id < named.end; id++) {
		const enum fit fit = fit_of(wanted, mix_host_types, &set->profiles[id]->conditions);

		if (fit > best.fit)
			best = (struct profile_match){ .fit = fit, .id = id };
		else if (fit == best.fit)
			best.tied = true;
	}
	return best;
}

static int refuse_condition(const struct profile_set *set, const struct profile *profile,
			    const char *condition, const char *offered, const char *wanted,
			    struct error *error)
{
	return fail(error, -EINVAL,
		    "%s: '%s' was profiled with the %s '%s', but the prediction is for '%s'; "
		    "profile it that way, or use a model of its own %s",
		    set->profile_source, profile->name, condition, offered, wanted, condition);
}

int profile_set_match(const struct profile_set *set, const char *name, struct conditions *wanted,
		      bool mix_host_types, size_t *id, struct error *error)
{
	const struct profile_match own = best_named(set, name, wanted, mix_host_types);
	const char *const serving =
		tenant_map_serving(&set->map, name, own.fit >= FIT_OTHER_HOST_ALLOWED);
	const struct profile_match lent = best_named(set, serving, wanted, mix_host_types);
	const struct profile_match match = lent.fit > own.fit ? lent : own;
	const struct conditions *offered;
	const struct profile *profile;

	if (match.fit == FIT_ABSENT)
		return fail(error, -ENOENT,
			    "%s: '%s' has no profile; check its spelling, or measure one with "
			    "`cotenant profile`",
			    set->profile_source, name);
	profile = set->profiles[match.id];
	offered = &profile->conditions;
	if (match.fit == FIT_OTHER_METRIC)
		return refuse_condition(set, profile, "metric", offered->metric, wanted->metric,
					error);
	if (match.fit == FIT_OTHER_SHARING)
		return refuse_condition(set, profile, "sharing", offered->sharing, wanted->sharing,
					error);
	if (match.fit == FIT_OTHER_HOST)
		return refuse_condition(set, profile, "host type", offered->host_type,
					wanted->host_type, error);
	if (match.tied)
		return fail(error, -EINVAL,
			    "%s: '%s' has several profiles that suit the model; keep one, or train "
			    "on a table that names its metric, host type and sharing",
			    set->profile_source, profile->name);
	conditions_complete(wanted, offered);
	*id = match.id;
	return 0;
}
