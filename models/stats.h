/* Statistics of samples. No value may be NAN, and a sample too small for an answer gives NAN. */
#pragma once

#include <stddef.h>

double ct_mean(const double *values, size_t count);
double ct_variance(const double *values, size_t count); /* Divides by count - 1. */

void ct_sort_doubles(double *values, size_t count); /* Lowest first. */
double ct_median(double *values, size_t count);     /* Sorts them. */

/* Halfway, but above low even if the two are neighbouring doubles. */
double ct_between(double low, double high);

/* Student's t, for a probability in (0, 1) and at least one degree of freedom. A 95% interval
 * reaches ct_student_quantile(0.975, count - 1) standard errors to each side. */
double ct_student_quantile(double probability, size_t degrees);
