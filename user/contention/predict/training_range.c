#include "user/contention/predict/training_range.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/base/text.h"

#define LOWEST_LABEL "lowest_" /* These two come before an input's name. */
#define HIGHEST_LABEL "highest_"
#define LARGEST_MIX_LABEL "largest_mix"
#define EXPONENT_LABEL "mix_exponent"

static int save_number(struct ct_model *model, const char *prefix, const char *name, double value,
		       struct ct_error *error)
{
	char *const key = xasprintf("%s%s", prefix, name);
	char text[NUMBER_TEXT_SIZE];
	const int err = ct_model_set_label(model, key, number_text(value, text), error);

	free(key);
	return err;
}

static double saved_number(const struct ct_model *model, const char *prefix, const char *name)
{
	char *const key = xasprintf("%s%s", prefix, name), *end = NULL;
	const char *const text = ct_model_label(model, key);
	const double value = text ? strtod(text, &end) : NAN;

	free(key);
	return end != text && !*end && isfinite(value) ? value : NAN;
}

static int save_range(const struct ct_table *table, const char *input, const double *targets,
		      struct ct_model *model, struct ct_error *error)
{
	const double *const cells = ct_table_cells(table, ct_table_find(table, input));
	struct ct_range range = { NAN, NAN };
	int err;

	for (size_t row = 0; row < ct_table_rows(table); row++)
		if (!isnan(targets[row]))
			range = (struct ct_range){ fmin(range.low, cells[row]),
						   fmax(range.high, cells[row]) };
	err = save_number(model, LOWEST_LABEL, input, range.low, error);
	return err ? err : save_number(model, HIGHEST_LABEL, input, range.high, error);
}

int training_range_save(const struct dataset *dataset, struct ct_model *model,
			struct ct_error *error)
{
	const struct ct_table *const table = dataset->table;
	const struct ct_table *const inputs = ct_model_columns(model);
	const double *const targets =
		ct_table_cells(table, ct_table_find(table, ct_model_target(model)));
	struct mixing mixing;
	int err = mixing_fit(dataset, model, &mixing, error);

	if (!err)
		err = save_number(model, "", LARGEST_MIX_LABEL, (double)mixing.largest, error);
	if (!err)
		err = save_number(model, "", EXPONENT_LABEL, mixing.exponent, error);
	for (size_t i = 0; !err && i + 1 < ct_table_columns(inputs); i++)
		if (ct_table_kind(inputs, i) == CT_KIND_NUMERIC)
			err = save_range(table, ct_table_name(inputs, i), targets, model, error);
	return err;
}

struct ct_range training_range_of(const struct ct_model *model, const char *input)
{
	const struct ct_range range = { saved_number(model, LOWEST_LABEL, input),
					saved_number(model, HIGHEST_LABEL, input) };

	return range.low <= range.high ? range : (struct ct_range){ NAN, NAN };
}

struct mixing training_range_mixing(const struct ct_model *model)
{
	const double largest = saved_number(model, "", LARGEST_MIX_LABEL);
	const double exponent = saved_number(model, "", EXPONENT_LABEL);

	return (struct mixing){
		.largest = largest >= 1 && largest <= UINT32_MAX ? (size_t)largest : 1,
		.exponent =
			exponent >= MIX_EXPONENT_MIN && exponent <= MIX_EXPONENT_MAX ? exponent : 1,
	};
}
