/* A value with its confidence interval. */
#pragma once

#include <stdbool.h>

/* What is unknown is NAN. */
struct measurement {
	double value, low, high;
};

/* False also where the interval is unknown. */
static inline bool differs_from_zero(struct measurement measurement)
{
	return measurement.low > 0 || measurement.high < 0;
}
