#include "models/stats.h"

#include <math.h>
#include <stdlib.h>

double ct_mean(const double *values, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++)
		sum += values[i];
	return count ? sum / (double)count : NAN;
}

double ct_variance(const double *values, size_t count)
{
	const double mean = ct_mean(values, count);
	double squares = 0;

	for (size_t i = 0; i < count; i++)
		squares += (values[i] - mean) * (values[i] - mean);
	return count > 1 ? squares / (double)(count - 1) : NAN;
}

static int compare_doubles(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

void ct_sort_doubles(double *values, size_t count)
{
	if (count)
		qsort(values, count, sizeof(*values), compare_doubles);
}

double ct_median(double *values, size_t count)
{
	const size_t below = (count - 1) / 2;

	if (!count)
		return NAN;
	ct_sort_doubles(values, count);
	return count % 2 ? values[below] : values[below] + (values[below + 1] - values[below]) / 2;
}

double ct_between(double low, double high)
{
	const double middle = low / 2 + high / 2;

	return middle > low ? middle : high;
}

/* P(|T| < sqrt(degrees) tan(angle)), a finite series in cos(angle): Abramowitz and Stegun, 26.7.3
 * for odd degrees and 26.7.4 for even ones. */
static double student_central(double angle, size_t degrees)
{
	const double cosine = cos(angle);
	double term = degrees % 2 ? cosine : 1, sum = 0;

	for (size_t power = degrees % 2; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cosine * cosine * (double)(power + 1) / (double)(power + 2);
	}
	return degrees % 2 ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double ct_student_quantile(double probability, size_t degrees)
{
	const double central = fabs(2 * probability - 1);
	double low = 0, high = M_PI_2;

	if (!degrees || !(central < 1))
		return NAN;
	for (int bit = 0; bit < 52; bit++) {
		const double middle = (low + high) / 2;

		if (student_central(middle, degrees) < central)
			low = middle;
		else
			high = middle;
	}
	return copysign(sqrt((double)degrees) * tan(low), probability - 0.5);
}
