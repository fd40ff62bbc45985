#include "user/contention/model_mixing.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/contention/profile.h"

#define MIXES_MIN 10
#define STEPS_PER_DOUBLING 8

struct measured_mix {
	size_t first, count; /* Its rows among the pairs. */
	double degradation;
};

struct aggressor {
	const char *name;
	size_t row;
};

/* The training mixes, taken apart into pairs for the model to predict. */
struct study {
	const struct ct_table *table, *inputs;
	struct aggressor *aggressors; /* Of every row, sorted by name. */
	size_t aggressor_count;
	const double **columns; /* By input. */
	struct ct_table *pairs;
	struct measured_mix *mixes;
	size_t mix_count;
};

static size_t mix_size(const char *members)
{
	size_t size = 1;

	for (; *members; members++)
		size += *members == ',';
	return size;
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

double mixing_pressure(double exponent, double pair_degradation)
{
	return pow(fmax(pair_degradation, 0), exponent);
}

double mixing_degradation(double exponent, double pressure)
{
	if (pressure <= 0) /* A running sum may be rounded to below zero. */
		return 0;
	return exponent == 1 ? pressure : pow(pressure, 1 / exponent);
}

static size_t input_count(const struct study *study)
{
	return ct_table_columns(study->inputs) - 1;
}

static int compare_aggressors(const void *a, const void *b)
{
	return strcmp(((const struct aggressor *)a)->name, ((const struct aggressor *)b)->name);
}

static void list_aggressors(struct study *study, size_t column, const double *targets)
{
	const double *const cells = ct_table_cells(study->table, column);

	study->aggressors = xcalloc(ct_table_rows(study->table), sizeof(*study->aggressors));
	for (size_t row = 0; row < ct_table_rows(study->table); row++)
		if (!isnan(cells[row]) && !isnan(targets[row]))
			study->aggressors[study->aggressor_count++] = (struct aggressor){
				ct_table_level(study->table, column, (size_t)cells[row]), row
			};
	qsort(study->aggressors, study->aggressor_count, sizeof(*study->aggressors),
	      compare_aggressors);
}

static int declare_pairs(struct study *study, struct ct_error *error)
{
	int err = 0;

	study->columns = xcalloc(input_count(study), sizeof(*study->columns));
	study->pairs = ct_table_new();
	if (!study->pairs) {
		*error = (struct ct_error){ "out of memory" };
		return -ENOMEM;
	}
	for (size_t i = 0; !err && i < input_count(study); i++) {
		const char *const name = ct_table_name(study->inputs, i);

		study->columns[i] = ct_table_cells(study->table, ct_table_find(study->table, name));
		err = ct_table_add_column(study->pairs, name, CT_KIND_NUMERIC, error);
	}
	return err;
}

static int add_pair(struct study *study, size_t victim_row, size_t aggressor_row,
		    struct ct_error *error)
{
	double *const cells = xcalloc(input_count(study), sizeof(*cells));
	int err;

	for (size_t i = 0; i < input_count(study); i++) {
		const bool of_aggressor =
			text_starts_any_case(ct_table_name(study->inputs, i), INTENSITY_PREFIX);

		cells[i] = study->columns[i][of_aggressor ? aggressor_row : victim_row];
	}
	err = ct_table_add_row(study->pairs, cells, error);
	free(cells);
	return err;
}

/* A mix is of use only if each of its members is also the sole aggressor of some row, which gives
 * that member's own intensity. */
static int add_mix(struct study *study, size_t row, const char *members, double degradation,
		   struct ct_error *error)
{
	struct measured_mix mix = { ct_table_rows(study->pairs), 0, degradation };
	char *const names = xstrdup(members), *rest = names;
	bool known = true;
	int err = 0;

	for (; !err && known && rest; mix.count++) {
		const struct aggressor member = { .name = mix_next_name(&rest) };
		const struct aggressor *const alone =
			bsearch(&member, study->aggressors, study->aggressor_count, sizeof(member),
				compare_aggressors);

		known = alone != NULL;
		if (known)
			err = add_pair(study, row, alone->row, error);
	}
	if (known)
		*APPEND(study->mixes, study->mix_count) = mix;
	free(names);
	return err;
}

static double total_error(const struct study *study, const double *predicted, double exponent)
{
	double total = 0;

	for (const struct measured_mix *mix = study->mixes; mix < study->mixes + study->mix_count;
	     mix++) {
		double pressure = 0;

		for (size_t i = mix->first; i < mix->first + mix->count; i++)
			pressure += mixing_pressure(exponent, predicted[i]);
		total += fabs(mixing_degradation(exponent, pressure) - mix->degradation);
	}
	return total;
}

/* *exponent stays unless another has a smaller absolute error. */
static int choose_exponent(const struct study *study, const struct ct_model *model,
			   double *exponent, struct ct_error *error)
{
	const int steps = STEPS_PER_DOUBLING * (int)log2(MIX_EXPONENT_MAX / MIX_EXPONENT_MIN);
	double *const predicted = xcalloc(ct_table_rows(study->pairs), sizeof(*predicted));
	const int err = ct_model_predict(model, study->pairs, predicted, error);
	double least = total_error(study, predicted, *exponent);

	for (int step = 0; !err && step <= steps; step++) {
		const double tried = MIX_EXPONENT_MIN * exp2((double)step / STEPS_PER_DOUBLING);
		const double missed = total_error(study, predicted, tried);

		if (missed < least * (1 - 1e-9)) {
			least = missed;
			*exponent = tried;
		}
	}
	free(predicted);
	return err;
}

static bool is_numeric(const struct ct_table *table)
{
	for (size_t i = 0; i < ct_table_columns(table); i++)
		if (ct_table_kind(table, i) != CT_KIND_NUMERIC)
			return false;
	return true;
}

int mixing_fit(const struct dataset *dataset, const struct ct_model *model, struct mixing *mixing,
	       struct ct_error *error)
{
	const struct ct_table *const table = dataset->table;
	const ssize_t aggressor = table_file_find(dataset->file, "aggressor");
	const double *const targets =
		ct_table_cells(table, ct_table_find(table, ct_model_target(model)));
	struct study study = { .table = table, .inputs = ct_model_columns(model) };
	int err;

	*mixing = (struct mixing){ .largest = 1, .exponent = 1 };
	if (aggressor < 0 || !ct_table_levels(table, (size_t)aggressor) ||
	    !is_numeric(study.inputs))
		return 0;
	list_aggressors(&study, (size_t)aggressor, targets);
	err = declare_pairs(&study, error);
	for (size_t i = 0; !err && i < study.aggressor_count; i++) {
		const struct aggressor *const mix = &study.aggressors[i];
		const size_t size = mix_size(mix->name);

		if (size > mixing->largest)
			mixing->largest = size;
		if (size > 1)
			err = add_mix(&study, mix->row, mix->name, targets[mix->row], error);
	}
	if (!err && study.mix_count >= MIXES_MIN)
		err = choose_exponent(&study, model, &mixing->exponent, error);
	ct_table_free(study.pairs);
	free(study.aggressors);
	free(study.columns);
	free(study.mixes);
	return err;
}
