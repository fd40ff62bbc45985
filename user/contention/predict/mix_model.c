#include "user/contention/predict/mix_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/formats/model_file.h"
#include "user/formats/predict_rows.h"

#define BATCH_ROWS 4096

/* Two measurements of one workload differ, so a profile is outside the training data only when it
 * is past an input's range by this share of that range. */
#define RANGE_MARGIN 0.05

static const char *const role_prefixes[] = {
	[ROLE_VICTIM] = SENSITIVITY_PREFIX,
	[ROLE_AGGRESSOR] = INTENSITY_PREFIX,
};

struct mix_input {
	const char *name;
	enum mix_model_role role;
	struct ct_range range;
};

static int read_inputs(struct mix_model *mix_model, struct error *error)
{
	const struct ct_table *const columns = ct_model_columns(mix_model->model);

	for (size_t i = 0; i + 1 < ct_table_columns(columns); i++) {
		const char *const name = ct_table_name(columns, i);
		const enum mix_model_role role = text_starts_any_case(name, SENSITIVITY_PREFIX)
							 ? ROLE_VICTIM
							 : ROLE_AGGRESSOR;

		if (!text_starts_any_case(name, role_prefixes[role]) ||
		    ct_table_kind(columns, i) != CT_KIND_NUMERIC)
			return fail(error, -EINVAL,
				    "%s: its input '%s' is no sensitivity or intensity; train a "
				    "model on the table that `cotenant features` prints",
				    mix_model->model_path, name);
		*APPEND(mix_model->inputs, mix_model->input_count) =
			(struct mix_input){ name, role, training_range_of(mix_model->model, name) };
	}
	return 0;
}

static int read_profiles(struct mix_model *mix_model, const struct mix_model_source *source,
			 struct error *error)
{
	struct conditions wanted = {
		.metric = ct_model_label(mix_model->model, "metric"),
		.host_type = ct_model_label(mix_model->model, "host_type"),
		.sharing = ct_model_label(mix_model->model, "sharing"),
	};

	if (!source->mix_host_types && condition_differs(wanted.host_type, source->host_type))
		return fail(error, -EINVAL,
			    "%s: the model is for the host type '%s', not '%s'; train one for each "
			    "host type",
			    source->model, wanted.host_type, source->host_type);
	if (source->host_type)
		wanted.host_type = source->host_type;
	mix_model->conditions = conditions_copy(&wanted);
	mix_model->mix_host_types = source->mix_host_types;
	return source->profiles
		       ? profile_set_read_profiles(&mix_model->set, source->profiles, error)
		       : profile_set_read_store(&mix_model->set, source->store, error);
}

static double probe_value(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->probe_count; i++)
		if (!strcasecmp(profile->probes[i].name, name))
			return profile->probes[i].degradation.value;
	return NAN;
}

static void gather_values(struct mix_model *mix_model)
{
	const size_t count = mix_model->set.profile_count, width = mix_model->input_count;

	mix_model->values = xcalloc(count * width, sizeof(*mix_model->values));
	for (size_t id = 0; id < count; id++)
		for (size_t i = 0; i < width; i++)
			mix_model->values[id * width + i] =
				probe_value(mix_model->set.profiles[id], mix_model->inputs[i].name);
}

int mix_model_open(const struct mix_model_source *source, struct mix_model **out,
		   struct error *error)
{
	struct mix_model *const mix_model = xcalloc(1, sizeof(*mix_model));
	int err = model_file_read(source->model, &mix_model->model, error);

	mix_model->model_path = xstrdup(source->model);
	if (!err)
		err = read_inputs(mix_model, error);
	if (!err)
		err = read_profiles(mix_model, source, error);
	if (err) {
		mix_model_close(mix_model);
		return err;
	}
	mix_model->mixing = training_range_mixing(mix_model->model);
	profile_set_sort_by_name(&mix_model->set);
	gather_values(mix_model);
	*out = mix_model;
	return 0;
}

void mix_model_close(struct mix_model *mix_model)
{
	if (!mix_model)
		return;
	profile_set_release(&mix_model->set);
	conditions_release(&mix_model->conditions);
	ct_model_free(mix_model->model);
	free(mix_model->model_path);
	free(mix_model->inputs);
	free(mix_model->values);
	free(mix_model);
}

int mix_model_find(const struct mix_model *mix_model, const char *name,
		   struct conditions *conditions, size_t *id, struct error *error)
{
	return profile_set_match(&mix_model->set, name, conditions, mix_model->mix_host_types, id,
				 error);
}

static const double *values_of(const struct mix_model *mix_model, size_t id)
{
	return &mix_model->values[id * mix_model->input_count];
}

/* The model fills in a few missing inputs, but with none it would only repeat its average. */
static int check_role(const struct mix_model *mix_model, size_t id, enum mix_model_role role,
		      struct error *error)
{
	const char *missing = NULL;

	for (size_t i = 0; i < mix_model->input_count; i++) {
		if (mix_model->inputs[i].role != role)
			continue;
		if (!isnan(values_of(mix_model, id)[i]))
			return 0;
		missing = missing ? missing : mix_model->inputs[i].name;
	}
	if (!missing)
		return 0;
	return fail(error, -ENOENT,
		    "%s: '%s' has none of the %s* values that %s needs, such as '%s'; profile it "
		    "with the stressors that the model was trained on",
		    mix_model->set.profile_source, mix_model->set.profiles[id]->name,
		    role_prefixes[role], mix_model->model_path, missing);
}

static int predict_batch(const struct mix_model *mix_model, const struct mix_model_pair *pairs,
			 size_t count, double *predicted, struct error *error)
{
	const size_t width = mix_model->input_count;
	double *const cells = xcalloc(count * width, sizeof(*cells));
	struct ct_error cause;
	int err;

	for (size_t row = 0; row < count; row++) {
		const double *const by_role[] = {
			[ROLE_VICTIM] = values_of(mix_model, pairs[row].victim),
			[ROLE_AGGRESSOR] = values_of(mix_model, pairs[row].aggressor),
		};

		for (size_t i = 0; i < width; i++)
			cells[row * width + i] = by_role[mix_model->inputs[i].role][i];
	}
	err = matrix_predict(mix_model->model, cells, count, predicted, &cause);
	free(cells);
	return err ? fail(error, err, "%s: %s", mix_model->model_path, cause.message) : 0;
}

int mix_model_pressures(const struct mix_model *mix_model, const struct mix_model_pair *pairs,
			size_t count, double *pressures, struct error *error)
{
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		err = check_role(mix_model, pairs[i].victim, ROLE_VICTIM, error);
		if (!err)
			err = check_role(mix_model, pairs[i].aggressor, ROLE_AGGRESSOR, error);
	}
	for (size_t i = 0; !err && i < count; i += BATCH_ROWS)
		err = predict_batch(mix_model, &pairs[i],
				    count - i < BATCH_ROWS ? count - i : BATCH_ROWS, &pressures[i],
				    error);
	for (size_t i = 0; !err && i < count; i++)
		pressures[i] = mixing_pressure(mix_model->mixing.exponent, pressures[i]);
	return err;
}

double mix_model_degradation(const struct mix_model *mix_model, double pressure)
{
	return mixing_degradation(mix_model->mixing.exponent, pressure);
}

int mix_model_mix(const struct mix_model *mix_model, size_t victim, const size_t *aggressors,
		  size_t count, double *degradation, struct error *error)
{
	struct mix_model_pair *const pairs = xcalloc(count, sizeof(*pairs));
	double *const pressures = xcalloc(count, sizeof(*pressures));
	double sum = 0;
	int err;

	for (size_t i = 0; i < count; i++)
		pairs[i] = (struct mix_model_pair){ victim, aggressors[i] };
	err = mix_model_pressures(mix_model, pairs, count, pressures, error);
	for (size_t i = 0; i < count; i++)
		sum += pressures[i];
	if (!err)
		*degradation = mix_model_degradation(mix_model, sum);
	free(pressures);
	free(pairs);
	return err;
}

bool mix_model_outside(const struct mix_model *mix_model, size_t id, enum mix_model_role role,
		       struct mix_model_outlier *outlier)
{
	double furthest = RANGE_MARGIN;

	for (size_t i = 0; i < mix_model->input_count; i++) {
		const struct mix_input *const input = &mix_model->inputs[i];
		const double value = values_of(mix_model, id)[i];
		const double low = input->range.low, high = input->range.high;
		const double past =
			isnan(value) ? INFINITY : fmax(low - value, value - high) / (high - low);

		if (input->role != role || !(past > furthest))
			continue;
		furthest = past;
		if (outlier)
			*outlier = (struct mix_model_outlier){ input->name, value, low, high };
	}
	return furthest > RANGE_MARGIN;
}
