#include "user/contention/predict/arrival.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/contention/profiles/profile.h"

#define AGGRESSORS_MAX 512 /* Each meets every other, so the work grows with the square. */

static int add_workload(const struct mix_model *model, struct arrival *arrival, const char *name,
			struct error *error)
{
	size_t id;
	int err;

	if (arrival->count > AGGRESSORS_MAX)
		return fail(error, -E2BIG,
			    "a mix has at most %d aggressors; name only those that share a cache "
			    "with the victim",
			    AGGRESSORS_MAX);
	if (!*name)
		return fail(error, -EINVAL, "a name is empty; write %s A %s B,C,D",
			    setting_name(error, SETTING_VICTIM),
			    setting_name(error, SETTING_AGGRESSOR));
	err = mix_model_find(model, name, &arrival->conditions, &id, error);
	if (!err)
		*APPEND(arrival->workloads, arrival->count) =
			(struct arrival_workload){ xstrdup(name), id, model->set.profiles[id]->name,
						   .before = NAN, .adds = NAN };
	return err;
}

static int add_mix(const struct mix_model *model, struct arrival *arrival, const char *members,
		   struct error *error)
{
	char *const names = xstrdup(members), *rest = names;
	int err = 0;

	while (!err && rest)
		err = add_workload(model, arrival, mix_next_name(&rest), error);
	free(names);
	return err;
}

static int predict_workload(const struct mix_model *model, struct arrival *arrival, size_t index,
			    struct error *error)
{
	struct arrival_workload *const victim = &arrival->workloads[index];
	const size_t others = arrival->count - 1;
	struct mix_model_pair pairs[AGGRESSORS_MAX] = { 0 };
	double pressures[AGGRESSORS_MAX], rest = 0;
	int err;

	for (size_t i = 0; i < others; i++)
		pairs[i] = (struct mix_model_pair){ victim->id,
						    arrival->workloads[i + (i >= index)].id };
	err = mix_model_pressures(model, pairs, others, pressures, error);
	if (err)
		return err;
	for (size_t i = 1; i < others; i++)
		rest += pressures[i];
	victim->after = mix_model_degradation(model, pressures[0] + rest);
	victim->over_limit = victim->after > arrival->limit;
	arrival->passed &= !victim->over_limit;
	if (index) /* Its first aggressor is the newcomer. */
		victim->before = mix_model_degradation(model, rest);
	for (size_t i = 0; !index && i < others; i++)
		arrival->workloads[i + 1].adds =
			pressures[i] ? victim->after * (pressures[i] / (pressures[0] + rest)) : 0;
	return 0;
}

/* Takes over the reason, and keeps it unless it has been given. */
static void add_reason(struct arrival *arrival, char *reason)
{
	for (size_t i = 0; i < arrival->reason_count; i++) {
		if (!strcmp(arrival->reasons[i], reason)) {
			free(reason);
			return;
		}
	}
	*APPEND(arrival->reasons, arrival->reason_count) = reason;
}

static bool lies_outside(const struct mix_model *model, struct arrival *arrival, size_t id,
			 enum mix_model_role role)
{
	const char *const name = model->set.profiles[id]->name;
	struct mix_model_outlier outlier;

	if (!mix_model_outside(model, id, role, &outlier))
		return false;
	if (isnan(outlier.value))
		add_reason(arrival, xasprintf("'%s' has no %s", name, outlier.probe));
	else
		add_reason(arrival, xasprintf("'%s' has a %s of %.1f%%, and the training rows had "
					      "%.1f%% to %.1f%%",
					      name, outlier.probe, 100 * outlier.value,
					      100 * outlier.low, 100 * outlier.high));
	return true;
}

static void mark_extrapolated(const struct mix_model *model, struct arrival *arrival)
{
	const size_t largest = model->mixing.largest;
	const bool too_many = arrival->count - 1 > largest;

	if (too_many)
		add_reason(arrival,
			   xasprintf("the mix has %zu aggressors, and no training row had over %zu",
				     arrival->count - 1, largest));
	for (size_t i = 0; i < arrival->count; i++) {
		const size_t id = arrival->workloads[i].id;
		const bool as_victim = lies_outside(model, arrival, id, ROLE_VICTIM);
		const bool as_aggressor = lies_outside(model, arrival, id, ROLE_AGGRESSOR);

		for (size_t j = 0; j < arrival->count; j++)
			arrival->workloads[j].extrapolated |=
				too_many || (j == i ? as_victim : as_aggressor);
	}
}

int arrival_predict(const struct mix_model *model, const struct arrival_request *request,
		    struct arrival *out, struct error *error)
{
	int err;

	*out = (struct arrival){ .conditions = model->conditions,
				 .limit = request->limit,
				 .passed = true };
	err = add_workload(model, out, request->victim, error);
	for (size_t i = 0; !err && i < request->aggressor_count; i++)
		err = add_mix(model, out, request->aggressors[i], error);
	for (size_t i = 0; !err && i < out->count; i++)
		err = predict_workload(model, out, i, error);
	if (!err)
		mark_extrapolated(model, out);
	return err;
}

void arrival_release(struct arrival *arrival)
{
	for (size_t i = 0; i < arrival->count; i++)
		free(arrival->workloads[i].name);
	for (size_t i = 0; i < arrival->reason_count; i++)
		free(arrival->reasons[i]);
	free(arrival->workloads);
	free(arrival->reasons);
}
