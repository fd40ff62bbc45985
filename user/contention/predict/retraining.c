#include "user/contention/predict/retraining.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "models/error.h"
#include "models/fitted.h"
#include "models/random.h"
#include "models/stats.h"
#include "models/table.h"
#include "user/base/compare.h"
#include "user/base/memory.h"

#define SEEN_LABEL "row_fingerprints" /* Sorted, in hexadecimal. */
#define DIGITS 8
#define REMEMBERED_MAX 100000
#define FOLDS 5
#define CONFIDENCE 0.95

struct print {
	uint32_t value;
	size_t row;
};

static uint64_t stir(uint64_t hash, uint64_t value)
{
	return ct_random_next(&(struct ct_random){ hash ^ value });
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
	while (*text)
		hash = stir(hash, (unsigned char)*text++);
	return hash;
}

/* Single precision, so that a table keeps its fingerprints when a program drops its last digits. */
static uint64_t hash_cell(uint64_t hash, const struct ct_table *table, size_t column, size_t row)
{
	const double cell = ct_table_cells(table, column)[row];
	const float rounded = (float)cell + 0.0F; /* The sum turns -0 into 0. */
	uint32_t bits;

	if (isnan(cell))
		return stir(hash, UINT64_MAX);
	if (ct_table_kind(table, column) == CT_KIND_NOMINAL)
		return hash_text(hash, ct_table_level(table, column, (size_t)cell));
	memcpy(&bits, &rounded, sizeof(bits));
	return stir(hash, bits);
}

static int compare_prints(const void *left, const void *right)
{
	const struct print *const a = left, *const b = right;

	if (a->value != b->value)
		return a->value < b->value ? -1 : 1;
	return COMPARE(a->row, b->row);
}

/* Of each row with a target, over the model's inputs and target; sorted. prints has room for all.
 */
static int fingerprint(const struct ct_model *model, const struct ct_table *table,
		       struct print *prints, size_t *count, struct ct_error *error)
{
	const struct ct_table *const known = ct_model_columns(model);
	const size_t width = ct_table_columns(known);
	size_t *const columns = xcalloc(width, sizeof(*columns));
	int err = 0;

	for (size_t i = 0; !err && i < width; i++)
		err = ct_table_match(table, ct_table_name(known, i), &columns[i], error);
	for (size_t row = 0; !err && row < ct_table_rows(table); row++) {
		uint64_t hash = 0;

		if (isnan(ct_table_cells(table, columns[width - 1])[row]))
			continue;
		for (size_t i = 0; i < width; i++)
			hash = hash_cell(hash, table, columns[i], row);
		prints[(*count)++] = (struct print){ (uint32_t)hash, row };
	}
	qsort(prints, *count, sizeof(*prints), compare_prints);
	free(columns);
	return err;
}

int contest_remember(const struct ct_table *table, struct ct_model *model, struct ct_error *error)
{
	const size_t rows = ct_table_rows(table);
	struct print *prints;
	size_t count = 0;
	char *text;
	int err;

	if (rows > REMEMBERED_MAX)
		return 0;
	prints = xcalloc(rows, sizeof(*prints));
	text = xcalloc(rows * DIGITS + 1, 1);
	err = fingerprint(model, table, prints, &count, error);
	for (size_t i = 0; i < count; i++)
		snprintf(&text[i * DIGITS], DIGITS + 1, "%0*" PRIx32, DIGITS, prints[i].value);
	if (!err)
		err = ct_model_set_label(model, SEEN_LABEL, text, error);
	free(text);
	free(prints);
	return err;
}

static int compare_digits(const void *a, const void *b)
{
	return memcmp(a, b, DIGITS);
}

struct bout {
	const struct ct_table *table;
	const double *actual;
	struct print *prints; /* Of all rows with a target. */
	size_t print_count;
	size_t *rounds; /* By print: 0 if the old model has seen it, else its fold, from 1. */
	size_t fresh;   /* The different prints that are in a fold. */
	double *old_predicted, *new_predicted; /* By row. */
};

static bool repeats(const struct bout *bout, size_t i)
{
	return i && bout->prints[i].value == bout->prints[i - 1].value;
}

/* Copies of a row share a fold, or one would give the other away. */
static void deal(struct bout *bout, const char *seen)
{
	const size_t seen_count = strlen(seen) / DIGITS;

	for (size_t i = 0; i < bout->print_count; i++) {
		char digits[DIGITS + 1];

		snprintf(digits, sizeof(digits), "%0*" PRIx32, DIGITS, bout->prints[i].value);
		if (repeats(bout, i))
			bout->rounds[i] = bout->rounds[i - 1];
		else if (!bsearch(digits, seen, seen_count, DIGITS, compare_digits))
			bout->rounds[i] = 1 + bout->fresh++ % FOLDS;
	}
}

static int play_round(struct bout *bout, size_t round, const struct ct_fit_options *options,
		      struct ct_error *error)
{
	const size_t rows = ct_table_rows(bout->table);
	bool *const held = xcalloc(rows, sizeof(*held));
	double *const predicted = xcalloc(rows, sizeof(*predicted));
	struct ct_table *rest = NULL;
	struct ct_model *model = NULL;
	int err;

	for (size_t i = 0; i < bout->print_count; i++)
		held[bout->prints[i].row] = bout->rounds[i] == round;
	err = ct_table_subset(bout->table, held, false, &rest, error);
	if (!err)
		err = ct_model_fit(rest, options, &model, error);
	if (!err)
		err = ct_model_apply(model, bout->table, predicted, &(struct ct_unseen){ 0 },
				     error);
	for (size_t row = 0; row < rows; row++)
		if (held[row])
			bout->new_predicted[row] = predicted[row];
	ct_model_free(model);
	ct_table_free(rest);
	free(predicted);
	free(held);
	return err;
}

/* A paired, one-sided t test of the absolute errors. A gain within rounding is none. */
static void judge(const struct bout *bout, struct contest *contest)
{
	double *const gains = xcalloc(bout->fresh, sizeof(*gains));
	const double n = (double)bout->fresh;
	double scale = 0, chance;
	size_t count = 0;

	contest->old_error = contest->new_error = 0;
	for (size_t i = 0; i < bout->print_count; i++) {
		const size_t row = bout->prints[i].row;
		const double before = fabs(bout->old_predicted[row] - bout->actual[row]);
		const double after = fabs(bout->new_predicted[row] - bout->actual[row]);

		if (!bout->rounds[i] || repeats(bout, i))
			continue;
		contest->old_error += before / n;
		contest->new_error += after / n;
		scale += fabs(bout->actual[row]) / n;
		gains[count++] = before - after;
	}
	chance = ct_student_quantile(CONFIDENCE, count - 1) * sqrt(ct_variance(gains, count) / n);
	contest->won = ct_mean(gains, count) > chance + 1e-6 * scale;
	free(gains);
}

static int play(struct bout *bout, const struct ct_model *old, const struct ct_fit_options *options,
		struct contest *contest, struct ct_error *error)
{
	int err = ct_model_apply(old, bout->table, bout->old_predicted, &(struct ct_unseen){ 0 },
				 error);

	for (size_t round = 1; !err && round <= FOLDS; round++)
		err = play_round(bout, round, options, error);
	if (!err)
		judge(bout, contest);
	return err;
}

int contest_hold(const struct ct_model *old, const struct ct_table *table,
		 const struct ct_fit_options *options, struct contest *contest,
		 struct ct_error *error)
{
	const char *const seen = ct_model_label(old, SEEN_LABEL);
	const size_t rows = ct_table_rows(table);
	struct bout bout = { .table = table };
	int err;

	if (strcasecmp(ct_model_target(old), options->target) != 0)
		return ct_fail(error, -EINVAL, "it predicts '%s', not '%s'", ct_model_target(old),
			       options->target);
	if (!seen)
		return ct_fail(error, -ENODATA,
			       "it does not record its training rows, as a model of up to %d does",
			       REMEMBERED_MAX);
	bout.actual = ct_table_cells(table, ct_table_find(table, options->target));
	bout.prints = xcalloc(rows, sizeof(*bout.prints));
	bout.rounds = xcalloc(rows, sizeof(*bout.rounds));
	bout.old_predicted = xcalloc(rows, sizeof(*bout.old_predicted));
	bout.new_predicted = xcalloc(rows, sizeof(*bout.new_predicted));
	err = fingerprint(old, table, bout.prints, &bout.print_count, error);
	deal(&bout, seen);
	*contest = (struct contest){ .rows = bout.fresh, .old_error = NAN, .new_error = NAN };
	if (!err && bout.fresh >= CONTEST_ROWS_MIN)
		err = play(&bout, old, options, contest, error);
	free(bout.new_predicted);
	free(bout.old_predicted);
	free(bout.rounds);
	free(bout.prints);
	return err;
}
