#include "user/analysis/blame/lasting.h"

#include <math.h>

#include "models/stats.h"

#define RAISED (LASTING_WINDOW * 4 / 5)
#define CLEARED (LASTING_WINDOW / 2)

static size_t count_past(const struct lasting *lasting, int side, double tolerance)
{
	size_t past = 0;

	for (size_t i = 0; i < LASTING_WINDOW; i++)
		past += side * (double)lasting->recent[i] > tolerance;
	return past;
}

void lasting_add(struct lasting *lasting, double deviation, double tolerance)
{
	const int side = deviation > 0 ? 1 : -1;

	lasting->recent[lasting->count++ % LASTING_WINDOW] = (float)deviation;
	if (lasting->side && count_past(lasting, lasting->side, tolerance) <= CLEARED)
		lasting->side = 0;
	if (fabs(deviation) > tolerance && count_past(lasting, side, tolerance) >= RAISED)
		lasting->side = side;
}

double lasting_deviation(const struct lasting *lasting)
{
	double values[LASTING_WINDOW];
	size_t known = 0;

	for (size_t i = 0; i < LASTING_WINDOW && i < lasting->count; i++)
		if (!isnan(lasting->recent[i]))
			values[known++] = lasting->recent[i];
	if (!lasting->side)
		return known < RAISED ? NAN : 0;
	return ct_median(values, known);
}
