/* Whether a deviation lasts. It counts intervals and does not sum them, so no outlier, however
 * large, raises or ends an alarm, and it assumes no distribution. */
#pragma once

#include <stddef.h>

#define LASTING_WINDOW 30

/* Starts zeroed. */
struct lasting {
	float recent[LASTING_WINDOW];
	size_t count;
	int side; /* 1 or -1 while the deviation lasts, above or below zero; else 0. */
};

/* A deviation lasts once four fifths of the window are past the tolerance on one side, and until
 * no more than half are. It may be NAN, which is not past. */
void lasting_add(struct lasting *lasting, double deviation, double tolerance);

/* The median of the window while the deviation lasts. Else 0, or NAN while too little of it is
 * known for one to last. */
double lasting_deviation(const struct lasting *lasting);
