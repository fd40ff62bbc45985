#include "user/contention/predict/predictor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/contention/profiles/store.h"

/* A profile that the model can use. */
struct usable {
	const char *name;
	size_t id; /* The forecast's. */
	bool outside_as_victim, outside_as_aggressor;
	double *pressures; /* On it, from each profile: NULL, or NAN, until first needed. */
};

struct forecast_predictor {
	struct predictor predictor;
	struct forecast *forecast;
	struct usable *profiles; /* By name. */
};

static const struct forecast_predictor *model_of(const struct predictor *predictor)
{
	_Static_assert(offsetof(struct forecast_predictor, predictor) == 0, "it comes first");
	return (const struct forecast_predictor *)predictor;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct usable *)a)->name, ((const struct usable *)b)->name);
}

static size_t profile_named(const struct forecast_predictor *model, const char *name)
{
	const struct usable *const found =
		name ? bsearch(&(struct usable){ .name = name }, model->profiles,
			       model->predictor.profile_count, sizeof(*found), compare_names)
		     : NULL;

	return found ? (size_t)(found - model->profiles) : NO_PROFILE;
}

static size_t profile_of(const struct predictor *predictor, const char *tenant)
{
	const struct forecast_predictor *const model = model_of(predictor);
	const size_t own = profile_named(model, tenant);

	return own == NO_PROFILE
		       ? profile_named(model,
				       tenant_map_find(forecast_map(model->forecast), tenant))
		       : own;
}

static double pressure_of(const struct forecast_predictor *model, struct usable *victim,
			  size_t aggressor)
{
	const struct forecast_pair pair = { victim->id, model->profiles[aggressor].id };
	const size_t count = model->predictor.profile_count;

	if (!victim->pressures) {
		victim->pressures = xcalloc(count, sizeof(*victim->pressures));
		for (size_t i = 0; i < count; i++)
			victim->pressures[i] = NAN;
	}
	if (isnan(victim->pressures[aggressor]) &&
	    forecast_pressures(model->forecast, &pair, 1, &victim->pressures[aggressor]))
		return NAN;
	return victim->pressures[aggressor];
}

static struct prediction predict(const struct predictor *predictor, size_t profile,
				 const struct presence *mix, size_t count)
{
	const struct forecast_predictor *const model = model_of(predictor);
	struct usable *const victim = &model->profiles[profile];
	bool outside = count && victim->outside_as_victim;
	double pressure = 0, tenants = 0;

	for (size_t i = 0; i < count; i++) {
		pressure += mix[i].tenants * pressure_of(model, victim, mix[i].profile);
		tenants += mix[i].tenants;
		outside |= model->profiles[mix[i].profile].outside_as_aggressor;
	}
	return (struct prediction){
		.degradation = forecast_degradation(model->forecast, pressure),
		.extrapolated =
			outside || round(tenants) > (double)forecast_largest_mix(model->forecast),
	};
}

static void destroy(struct predictor *predictor)
{
	struct forecast_predictor *const model = (struct forecast_predictor *)predictor;

	for (size_t i = 0; i < predictor->profile_count; i++)
		free(model->profiles[i].pressures);
	free(model->profiles);

	forecast_close(model->forecast);
	free(model);
}

/* The forecast's profiles are sorted by name, and so then are these. */
static void find_usable(struct forecast_predictor *model, const char *metric)
{
	struct forecast *const forecast = model->forecast;

	for (size_t id = 0; id < forecast_profile_count(forecast); id++) {
		const struct profile *const profile = forecast_profile(forecast, id);
		size_t best;
		double pressure;

		if (condition_differs(profile->conditions.metric, metric) ||
		    !forecast_has(forecast, profile->name) ||
		    forecast_find(forecast, profile->name, &best) || best != id ||
		    forecast_pressures(forecast, &(struct forecast_pair){ id, id }, 1, &pressure))
			continue;
		*APPEND(model->profiles, model->predictor.profile_count) = (struct usable){
			.name = profile->name,
			.id = id,
			.outside_as_victim = forecast_outside(forecast, id, ROLE_VICTIM, NULL),
			.outside_as_aggressor =
				forecast_outside(forecast, id, ROLE_AGGRESSOR, NULL),
		};
	}
}

static int prepare(struct forecast_predictor *model, const char *path, const char *metric)
{
	const struct conditions *const conditions = forecast_conditions(model->forecast);

	if (condition_differs(conditions->metric, metric))
		return fail(-EINVAL,
			    "%s predicts %s, but the tenants are measured in %s; train it on "
			    "profiles of that metric",
			    path, conditions->metric, metric);
	find_usable(model, metric);
	if (!model->predictor.profile_count)
		return fail(-ENOENT,
			    "%s: no profile in the store suits its metric, host type and sharing; "
			    "`cotenant profiles list` shows theirs",
			    path);
	if (conditions->sharing && !condition_differs(conditions->sharing, "core"))
		return fail(-EINVAL,
			    "%s is for workloads that share a core, which is not measured of "
			    "running tenants; use a model for a shared cache or CPU",
			    path);
	model->predictor.by_cpu =
		conditions->sharing && !condition_differs(conditions->sharing, "cpu");
	return 0;
}

int forecast_predictor_open(const struct forecast_source *source, const char *metric,
			    double error_max, struct predictor **out)
{
	struct forecast_predictor *const model = xcalloc(1, sizeof(*model));
	int err = forecast_open(source, &model->forecast);

	model->predictor = (struct predictor){ .error_max = error_max,
					       .profile_of = profile_of,
					       .predict = predict,
					       .destroy = destroy };
	if (!err)
		err = prepare(model, source->model, metric);

	if (err)
		destroy(&model->predictor);
	else
		*out = &model->predictor;
	return err;
}
