#include "user/cli/arrival.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/cli/experiment_options.h"
#include "user/contention/predict/mixing.h"

#define AGGRESSORS_MAX 512 /* Each meets every other, so the work grows with the square. */

struct occupant {
	char *name;
	size_t id;
	double before, after; /* Without the newcomer, and with it. */
	double adds;          /* Its share of the newcomer's degradation. */
	bool outside[2];      /* By role. */
};

struct arrival {
	const struct arrival_request *request;
	struct mix_model *mix_model;
	struct occupant occupants[1 + AGGRESSORS_MAX]; /* The newcomer is the first. */
	size_t count;
	json_t *reasons; /* Why any of it is extrapolated. */
};

static int add_occupant(struct arrival *arrival, const char *name, struct error *error)
{
	struct occupant *occupant;

	if (arrival->count > AGGRESSORS_MAX)
		return fail(error, -E2BIG,
			    "a mix has at most %d aggressors; name only those that share a cache "
			    "with the victim",
			    AGGRESSORS_MAX);
	if (!*name)
		return fail(error, -EINVAL, "a name is empty; write --victim A --aggressor B,C,D");
	occupant = &arrival->occupants[arrival->count++];
	*occupant = (struct occupant){ .name = xstrdup(name), .before = NAN, .adds = NAN };
	return mix_model_find(arrival->mix_model, name, &occupant->id, error);
}

static int add_mix(struct arrival *arrival, const char *members, struct error *error)
{
	char *const names = xstrdup(members), *rest = names;
	int err = 0;

	while (!err && rest)
		err = add_occupant(arrival, mix_next_name(&rest), error);
	free(names);
	return err;
}

static int predict_occupant(struct arrival *arrival, size_t index, struct error *error)
{
	struct occupant *const victim = &arrival->occupants[index];
	const size_t others = arrival->count - 1;
	struct mix_model_pair pairs[AGGRESSORS_MAX];
	double pressures[AGGRESSORS_MAX], rest = 0;
	int err;

	for (size_t i = 0; i < others; i++)
		pairs[i] = (struct mix_model_pair){ victim->id,
						    arrival->occupants[i + (i >= index)].id };
	err = mix_model_pressures(arrival->mix_model, pairs, others, pressures, error);
	if (err)
		return err;
	for (size_t i = 1; i < others; i++)
		rest += pressures[i];
	victim->after = mix_model_degradation(arrival->mix_model, pressures[0] + rest);
	if (index) /* Its first aggressor is the newcomer. */
		victim->before = mix_model_degradation(arrival->mix_model, rest);
	for (size_t i = 0; !index && i < others; i++)
		arrival->occupants[i + 1].adds =
			pressures[i] ? victim->after * (pressures[i] / (pressures[0] + rest)) : 0;
	return 0;
}

/* Takes over the reason, and keeps it unless it has been given. */
static void add_reason(struct arrival *arrival, char *reason)
{
	json_t *const text = json_text(reason);
	bool given = false;

	for (size_t i = 0; i < json_array_size(arrival->reasons); i++)
		given |= json_equal(json_array_get(arrival->reasons, i), text);
	if (!given)
		json_array_append(arrival->reasons, text);
	json_decref(text);
	free(reason);
}

static bool lies_outside(struct arrival *arrival, size_t id, enum mix_model_role role)
{
	const char *const name = mix_model_profile(arrival->mix_model, id)->name;
	struct mix_model_outlier outlier;

	if (!mix_model_outside(arrival->mix_model, id, role, &outlier))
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

static bool is_larger_than_measured(const struct arrival *arrival)
{
	return arrival->count - 1 > mix_model_largest_mix(arrival->mix_model);
}

static void find_reasons(struct arrival *arrival)
{
	if (is_larger_than_measured(arrival))
		add_reason(arrival,
			   xasprintf("the mix has %zu aggressors, and no training row had over %zu",
				     arrival->count - 1,
				     mix_model_largest_mix(arrival->mix_model)));
	for (size_t i = 0; i < arrival->count; i++) {
		struct occupant *const occupant = &arrival->occupants[i];

		for (enum mix_model_role role = ROLE_VICTIM; role <= ROLE_AGGRESSOR; role++)
			occupant->outside[role] = lies_outside(arrival, occupant->id, role);
	}
}

static bool is_extrapolated(const struct arrival *arrival, size_t victim)
{
	for (size_t i = 0; i < arrival->count; i++)
		if (arrival->occupants[i].outside[i == victim ? ROLE_VICTIM : ROLE_AGGRESSOR])
			return true;
	return is_larger_than_measured(arrival);
}

static bool is_over(const struct arrival *arrival, size_t index)
{
	return arrival->occupants[index].after > arrival->request->limit;
}

static json_t *summary(const struct arrival *arrival, bool passed)
{
	json_t *const about = conditions_json(mix_model_conditions(arrival->mix_model));

	json_object_set_new(about, "victim", json_text(arrival->occupants[0].name));
	json_object_set_new(about, "predicted", json_known(arrival->occupants[0].after));
	json_object_set_new(about, "extrapolated", json_boolean(is_extrapolated(arrival, 0)));
	json_object_set(about, "reasons", arrival->reasons);
	if (!isnan(arrival->request->limit))
		json_object_set_new(about, "passed", json_boolean(passed));
	return about;
}

static void print(const struct arrival *arrival, bool passed, enum format format,
		  struct error *error)
{
	static const struct column columns[] = {
		{ "workload", "WORKLOAD", COLUMN_TEXT, 0 },
		{ "profile", NULL, COLUMN_TEXT, 0 },
		{ "role", "ROLE", COLUMN_TEXT, 0 },
		{ "before", "BEFORE", COLUMN_PERCENT, 1 },
		{ "predicted", "PREDICTED", COLUMN_PERCENT, 1 },
		{ "adds", "ADDS TO VICTIM", COLUMN_PERCENT, 1 },
		{ "extrapolated", NULL, COLUMN_TEXT, 0 },
		{ "note", "NOTE", COLUMN_TEXT, 0 },
	};
	static const char *const notes[2][2] = {
		{ "", "extrapolated" },
		{ "over the limit", "over the limit, extrapolated" },
	};
	const struct rows_layout layout = { columns, COUNT_OF(columns), "workloads",
					    summary(arrival, passed) };
	struct rows *const rows = rows_begin(stdout, format, &layout);

	for (size_t i = 0; i < arrival->count; i++) {
		const struct occupant *const occupant = &arrival->occupants[i];
		const bool extrapolated = is_extrapolated(arrival, i);

		rows_text(rows, occupant->name);
		rows_text(rows, mix_model_profile(arrival->mix_model, occupant->id)->name);
		rows_text(rows, i ? "aggressor" : "victim");
		rows_real(rows, occupant->before);
		rows_real(rows, occupant->after);
		rows_real(rows, occupant->adds);
		rows_boolean(rows, extrapolated);
		rows_text(rows, notes[is_over(arrival, i)][extrapolated]);
	}
	rows_end(rows);
	fflush(stdout);
	for (size_t i = 0; i < json_array_size(arrival->reasons); i++)
		note(error, "extrapolated: %s",
		     json_string_value(json_array_get(arrival->reasons, i)));
}

static int predict(struct arrival *arrival, enum format format, struct error *error)
{
	const struct option_list *const aggressors = &arrival->request->aggressors;
	int err = add_occupant(arrival, arrival->request->victim, error);
	bool passed = true;

	for (size_t i = 0; !err && i < aggressors->count; i++)
		err = add_mix(arrival, aggressors->items[i], error);
	for (size_t i = 0; !err && i < arrival->count; i++) {
		err = predict_occupant(arrival, i, error);
		passed &= !is_over(arrival, i);
	}
	if (err)
		return err;
	find_reasons(arrival);
	print(arrival, passed, format, error);
	return !passed;
}

int arrival_predict(const struct arrival_request *request, enum format format, struct error *error)
{
	struct arrival arrival = { .request = request };
	int err = mix_model_open(&request->source, &arrival.mix_model, error);

	if (err)
		return err;
	arrival.reasons = json_array();
	err = predict(&arrival, format, error);
	json_decref(arrival.reasons);
	for (size_t i = 0; i < arrival.count; i++)
		free(arrival.occupants[i].name);
	mix_model_close(arrival.mix_model);
	return err;
}
