#include "user/stats/batches.h"

#include <math.h>
#include <stdlib.h>

#include "models/stats.h"
#include "user/base/memory.h"

#define CORRELATION_MAX 0.9
#define DEGREES_MIN 2

static struct batch sum_of(struct batch a, struct batch b)
{
	return (struct batch){ a.cost + b.cost, a.units + b.units };
}

void batches_add(struct batches *batches, double cost, double units)
{
	struct batch *last;

	if (batches->terms >> batches->doublings == BATCHES_MAX) {
		batches->count /= 2;
		batches->doublings++;
		for (size_t i = 0; i < batches->count; i++)
			batches->items[i] =
				sum_of(batches->items[2 * i], batches->items[2 * i + 1]);
	}
	if (batches->terms++ >> batches->doublings == batches->count)
		last = APPEND(batches->items, batches->count);
	else
		last = &batches->items[batches->count - 1];
	*last = sum_of(*last, (struct batch){ cost, units });
}

void batches_release(struct batches *batches)
{
	free(batches->items);
}

struct batch batches_total(const struct batches *batches)
{
	struct batch total = { 0 };

	for (size_t i = 0; i < batches->count; i++)
		total = sum_of(total, batches->items[i]);
	return total;
}

double batches_ratio(const struct batches *batches)
{
	const struct batch total = batches_total(batches);

	return total.cost > 0 && total.units > 0 ? total.cost / total.units : NAN;
}

/* Of the logarithm of a ratio. */
struct spread {
	double variance, degrees;
};

/* To first order, a batch moves the logarithm by its share of the cost less its share of the units.
 * Long batches are nearly independent. What is left of their correlation r, corrected for its bias
 * in n batches, widens the variance by (1 + r) / (1 - r), as in a first-order autoregression, and
 * takes as many degrees of freedom. */
static struct spread spread_of(const struct batches *batches)
{
	const struct batch total = batches_total(batches);
	const double n = (double)batches->count;
	double squares = 0, products = 0, previous = 0, r, widening;

	for (size_t i = 0; i < batches->count; i++) {
		const struct batch *const batch = &batches->items[i];
		const double pull = batch->cost / total.cost - batch->units / total.units;

		squares += pull * pull;
		products += pull * previous;
		previous = pull;
	}
	r = squares ? products / squares : 0;
	r = fmax(0, fmin(r + (1 + 3 * r) / n, CORRELATION_MAX));
	widening = (1 + r) / (1 - r);
	return (struct spread){ widening * squares * n / (n - 1),
				fmax(DEGREES_MIN, (n - 1) / widening) };
}

/* Half the interval of a difference, with Welch's degrees of freedom. */
static double reach_of(struct spread a, struct spread b)
{
	const double variance = a.variance + b.variance;
	const double share = variance ? a.variance / variance : 0;
	const double degrees =
		1 / (share * share / a.degrees + (1 - share) * (1 - share) / b.degrees);

	return ct_student_quantile(0.975, (size_t)lround(degrees)) * sqrt(variance);
}

struct measurement batches_change(const struct batches *before, const struct batches *after)
{
	const double factor = batches_ratio(after) / batches_ratio(before);
	double reach = NAN;

	if (!isnan(factor) && before->terms >= BATCHES_TERMS_MIN &&
	    after->terms >= BATCHES_TERMS_MIN)
		reach = reach_of(spread_of(before), spread_of(after));
	return (struct measurement){ factor - 1, factor * exp(-reach) - 1,
				     factor * exp(reach) - 1 };
}

double batches_high_ratio(const struct batches *batches)
{
	double ratios[BATCHES_MAX];
	size_t count = 0;

	for (size_t i = 0; i < batches->count; i++)
		if (batches->items[i].units > 0)
			ratios[count++] = batches->items[i].cost / batches->items[i].units;
	if (!count)
		return NAN;
	ct_sort_doubles(ratios, count);
	return ratios[count * 9 / 10];
}
