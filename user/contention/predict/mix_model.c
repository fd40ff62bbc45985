#include "user/contention/predict/mix_model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/contention/predict/catalogue.h"
#include "user/contention/predict/training_range.h"
#include "user/formats/matrix.h"
#include "user/formats/model_file.h"

#define BATCH_ROWS 4096

/* Two measurements of one workload differ, so a profile is outside the training data only when it
 * is past an input's range by this share of that range. */
#define RANGE_MARGIN 0.05

static const char *const role_prefixes[] = {
	[ROLE_VICTIM] = SENSITIVITY_PREFIX,
	[ROLE_AGGRESSOR] = INTENSITY_PREFIX,
};

struct input {
	const char *name;
	enum forecast_role role;
	struct ct_range range;
};

struct forecast {
	struct ct_model *model;
	char *model_path;
	struct input *inputs;
	size_t input_count;
	struct mixing mixing;
	struct catalogue catalogue;
	double *values; /* input_count of them for each profile. */
};

static bool has_role(const char *name, enum forecast_role role)
{
	return text_starts_any_case(name, role_prefixes[role]);
}

static int read_inputs(struct forecast *forecast)
{
	const struct ct_table *const columns = ct_model_columns(forecast->model);

	for (size_t i = 0; i + 1 < ct_table_columns(columns); i++) {
		const char *const name = ct_table_name(columns, i);
		const enum forecast_role role =
			has_role(name, ROLE_VICTIM) ? ROLE_VICTIM : ROLE_AGGRESSOR;

		if (!has_role(name, role) || ct_table_kind(columns, i) != CT_KIND_NUMERIC)
			return fail(-EINVAL,
				    "%s: its input '%s' is no sensitivity or intensity; train a "
				    "model on the table that `cotenant features` prints",
				    forecast->model_path, name);
		*APPEND(forecast->inputs, forecast->input_count) =
			(struct input){ name, role, extent_range(forecast->model, name) };
	}
	return 0;
}

static int open_catalogue(struct forecast *forecast, const struct forecast_source *source)
{
	struct conditions wanted = {
		.metric = ct_model_label(forecast->model, "metric"),
		.host_type = ct_model_label(forecast->model, "host_type"),
		.sharing = ct_model_label(forecast->model, "sharing"),
	};

	if (!source->mix_host_types && condition_differs(wanted.host_type, source->host_type))
		return fail(-EINVAL,
			    "%s: the model is for the host type '%s', not '%s'; train one for each "
			    "host type",
			    source->model, wanted.host_type, source->host_type);
	if (source->host_type)
		wanted.host_type = source->host_type;
	forecast->catalogue.conditions = conditions_copy(&wanted);
	forecast->catalogue.mix_host_types = source->mix_host_types;
	return catalogue_load(&forecast->catalogue, source->profiles, source->store);
}

static double probe_value(const struct profile *profile, const char *name)
{
	for (size_t i = 0; i < profile->probe_count; i++)
		if (!strcasecmp(profile->probes[i].name, name))
			return profile->probes[i].degradation.value;
	return NAN;
}

static void gather_values(struct forecast *forecast)
{
	const size_t count = forecast_profile_count(forecast), width = forecast->input_count;

	forecast->values = xcalloc(count * width, sizeof(*forecast->values));
	for (size_t id = 0; id < count; id++)
		for (size_t i = 0; i < width; i++)
			forecast->values[id * width + i] = probe_value(
				forecast_profile(forecast, id), forecast->inputs[i].name);
}

int forecast_open(const struct forecast_source *source, struct forecast **out)
{
	struct forecast *const forecast = xcalloc(1, sizeof(*forecast));
	int err = model_file_read(source->model, &forecast->model);

	forecast->model_path = xstrdup(source->model);
	if (!err)
		err = read_inputs(forecast);
	if (!err)
		err = open_catalogue(forecast, source);
	if (err) {
		forecast_close(forecast);
		return err;
	}
	forecast->mixing = extent_mixing(forecast->model);
	gather_values(forecast);
	*out = forecast;
	return 0;
}

void forecast_close(struct forecast *forecast)
{
	if (!forecast)
		return;
	catalogue_release(&forecast->catalogue);
	ct_model_free(forecast->model);
	free(forecast->model_path);
	free(forecast->inputs);
	free(forecast->values);
	free(forecast);
}

const struct conditions *forecast_conditions(const struct forecast *forecast)
{
	return &forecast->catalogue.conditions;
}

const struct tenant_map *forecast_map(const struct forecast *forecast)
{
	return &forecast->catalogue.findings.map;
}

size_t forecast_profile_count(const struct forecast *forecast)
{
	return forecast->catalogue.findings.profile_count;
}

const struct profile *forecast_profile(const struct forecast *forecast, size_t id)
{
	return forecast->catalogue.findings.profiles[id];
}

bool forecast_has(const struct forecast *forecast, const char *name)
{
	return catalogue_has(&forecast->catalogue, name);
}

int forecast_find(struct forecast *forecast, const char *name, size_t *id)
{
	return catalogue_find(&forecast->catalogue, name, id);
}

static const double *values_of(const struct forecast *forecast, size_t id)
{
	return &forecast->values[id * forecast->input_count];
}

/* The model fills in a few missing inputs, but with none it would only repeat its average. */
static int check_role(const struct forecast *forecast, size_t id, enum forecast_role role)
{
	const char *missing = NULL;

	for (size_t i = 0; i < forecast->input_count; i++) {
		if (forecast->inputs[i].role != role)
			continue;
		if (!isnan(values_of(forecast, id)[i]))
			return 0;
		missing = missing ? missing : forecast->inputs[i].name;
	}
	if (!missing)
		return 0;
	return fail(-ENOENT,
		    "%s: '%s' has none of the %s* values that %s needs, such as '%s'; profile it "
		    "with the stressors that the model was trained on",
		    forecast->catalogue.findings.profile_source,
		    forecast_profile(forecast, id)->name, role_prefixes[role], forecast->model_path,
		    missing);
}

static int predict_batch(const struct forecast *forecast, const struct forecast_pair *pairs,
			 size_t count, double *predicted)
{
	const size_t width = forecast->input_count;
	double *const cells = xcalloc(count * width, sizeof(*cells));
	struct ct_error error;
	int err;

	for (size_t row = 0; row < count; row++) {
		const double *const by_role[] = {
			[ROLE_VICTIM] = values_of(forecast, pairs[row].victim),
			[ROLE_AGGRESSOR] = values_of(forecast, pairs[row].aggressor),
		};

		for (size_t i = 0; i < width; i++)
			cells[row * width + i] = by_role[forecast->inputs[i].role][i];
	}
	err = matrix_predict(forecast->model, cells, count, predicted, &error);
	free(cells);
	return err ? fail(err, "%s: %s", forecast->model_path, error.message) : 0;
}

int forecast_pressures(const struct forecast *forecast, const struct forecast_pair *pairs,
		       size_t count, double *pressures)
{
	int err = 0;

	for (size_t i = 0; !err && i < count; i++) {
		err = check_role(forecast, pairs[i].victim, ROLE_VICTIM);
		if (!err)
			err = check_role(forecast, pairs[i].aggressor, ROLE_AGGRESSOR);
	}
	for (size_t i = 0; !err && i < count; i += BATCH_ROWS)
		err = predict_batch(forecast, &pairs[i],
				    count - i < BATCH_ROWS ? count - i : BATCH_ROWS, &pressures[i]);
	for (size_t i = 0; !err && i < count; i++)
		pressures[i] = mixing_pressure(forecast->mixing.exponent, pressures[i]);
	return err;
}

double forecast_degradation(const struct forecast *forecast, double pressure)
{
	return mixing_degradation(forecast->mixing.exponent, pressure);
}

int forecast_mix(const struct forecast *forecast, size_t victim, const size_t *aggressors,
		 size_t count, double *degradation)
{
	struct forecast_pair *const pairs = xcalloc(count, sizeof(*pairs));
	double *const pressures = xcalloc(count, sizeof(*pressures));
	double sum = 0;
	int err;

	for (size_t i = 0; i < count; i++)
		pairs[i] = (struct forecast_pair){ victim, aggressors[i] };
	err = forecast_pressures(forecast, pairs, count, pressures);
	for (size_t i = 0; i < count; i++)
		sum += pressures[i];
	if (!err)
		*degradation = forecast_degradation(forecast, sum);
	free(pressures);
	free(pairs);
	return err;
}

bool forecast_outside(const struct forecast *forecast, size_t id, enum forecast_role role,
		      struct forecast_outlier *outlier)
{
	double furthest = RANGE_MARGIN;

	for (size_t i = 0; i < forecast->input_count; i++) {
		const struct input *const input = &forecast->inputs[i];
		const double value = values_of(forecast, id)[i];
		const double low = input->range.low, high = input->range.high;
		const double past =
			isnan(value) ? INFINITY : fmax(low - value, value - high) / (high - low);

		if (input->role != role || !(past > furthest))
			continue;
		furthest = past;
		if (outlier)
			*outlier = (struct forecast_outlier){ input->name, value, low, high };
	}
	return furthest > RANGE_MARGIN;
}

size_t forecast_largest_mix(const struct forecast *forecast)
{
	return forecast->mixing.largest;
}
