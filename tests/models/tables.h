/* Small tables and models for the library's tests. */
#pragma once

#include <math.h>

#include "models/options.h"
#include "tests/support/support.h"

#define STRINGS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Columns x and y. x is nominal if levels, which ends with NULL, is given. */
struct ct_table *xy_table(const char *const *levels, const double *x, const double *y, size_t rows);

/* Numeric, nominal and missing inputs, and a last column that follows them, plus shift. */
struct ct_table *mixed_table(uint64_t seed, size_t rows, double shift);

struct ct_model *fitted(const struct ct_table *table, struct ct_fit_options options);

/* The caller frees the result. */
double *predictions(const struct ct_model *model, const struct ct_table *table);
