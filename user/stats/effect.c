/* A cost moves with the victim's own phases far more than with its neighbours, so its level proves
 * nothing. But each change of a neighbour's load is an experiment.
 *
 * The jump of a series at an interval is the mean from there on less the mean before, with weights
 * 6, 5, ... 1 by distance. The load's jump x and the jump y of the cost's logarithm come from one
 * linear filter, so y = slope * x even if a change falls inside an interval or a burst is short.
 *
 * Whether there is an effect: each y is ranked among the victim's jumps at all times, and replaced
 * by the score s that has this rank in a normal distribution. If the neighbour does nothing, its
 * changes draw such scores at random, and
 *
 *	certainty = sum(x s) / sqrt(sum(x x))
 *
 * is standard normal, whatever the victim's noise and phases. No single coincidence can give more
 * than about 3. (Changes close together draw related scores, which the divisor allows for.)
 *
 * How large it is: slope = sum(w x y) / sum(w x x), once each y that met a change of phase has been
 * pulled in towards the median slope. w is the victim's work then, since a cost is one of all work.
 * Here x and y lean on the intervals that are wholly at the old load or the new one. In one that is
 * half of each, most of the work is done in the cheap half, so its cost understates the effect.
 *
 * For example, a neighbour starts, stops, starts and stops 2 CPUs, and the cost jumps by 0.21,
 * -0.19, 0.22 and -0.18. The slope is 2 * 0.80 / 16 = 0.1, so those CPUs cost exp(0.2) - 1 = 22%.
 * If the jumps are the victim's four largest of 200, they score 3.0, 2.7, 2.5 and 2.4, and the
 * certainty is 2 * 10.6 / 4 = 5.3. */
#include "user/stats/effect.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "models/stats.h"

#define FULL_WEIGHT (JUMP_REACH * (JUMP_REACH + 1) / 2.0F)

/* A jump needs about two intervals on each side, or every other one. */
#define WEIGHT_MIN (0.4F * FULL_WEIGHT)

#define CHANGE_MIN_CPUS 0.02F /* Less is the jitter of a tenant that idles. */
#define DEMAND_JUMP 0.7F      /* Twice the work: more than a count's noise. */
#define WAY_WEIGHT_MIN 0.001  /* So that a side always has a mean. */
#define RANK_BINS 512
#define MEDIAN_TO_DEVIATION 1.4826 /* Of the absolute values of a normal distribution. */
#define OUTLIER_DEVIATIONS 2.5     /* Noise alone goes further once in 80 times. */

/* The next of a program's jumps sets a record by chance; it seldom does so by a quarter. */
#define SOLE_MARGIN 1.25F
#define SOLE_JUMP_MIN 0.095F /* 10%: less is no harm, and so not worth the risk. */
#define SOLE_LOOKS_BACK 100

/* A step spans three boundaries, as a change may fall inside an interval and a count may lag. */
#define STEP_WIDTH 3
#define STEP_MARGIN 3

static void find_jumps(const float series[EFFECT_SPAN], float jumps[EFFECT_SPAN])
{
	float values[EFFECT_SPAN + 2 * JUMP_REACH] = { 0 },
				       known[EFFECT_SPAN + 2 * JUMP_REACH] = { 0 };
	float after[EFFECT_SPAN] = { 0 }, after_weight[EFFECT_SPAN] = { 0 };
	float before[EFFECT_SPAN] = { 0 }, before_weight[EFFECT_SPAN] = { 0 };

	for (size_t at = 0; at < EFFECT_SPAN; at++) {
		known[at + JUMP_REACH] = isnan(series[at]) ? 0 : 1;
		values[at + JUMP_REACH] = isnan(series[at]) ? 0 : series[at];
	}
	for (size_t distance = 0; distance < JUMP_REACH; distance++) {
		const float weight = (float)(JUMP_REACH - distance);

		for (size_t at = 0; at < EFFECT_SPAN; at++) {
			after[at] += weight * values[at + JUMP_REACH + distance];
			after_weight[at] += weight * known[at + JUMP_REACH + distance];
			before[at] += weight * values[at + JUMP_REACH - 1 - distance];
			before_weight[at] += weight * known[at + JUMP_REACH - 1 - distance];
		}
	}
	for (size_t at = 0; at < EFFECT_SPAN; at++)
		jumps[at] = after_weight[at] < WEIGHT_MIN || before_weight[at] < WEIGHT_MIN
				    ? NAN
				    : after[at] / after_weight[at] - before[at] / before_weight[at];
}

/* A change is the steepest step of a rise or a fall. Those under half the usual size are left out:
 * the load's jitter need not be what harms, and would dilute the slope. */
void load_changes_find(struct load_changes *changes)
{
	const float *const load = changes->load;
	float jumps[EFFECT_SPAN], steepest = 0;
	double squares = 0, fourths = 0;
	size_t found = 0;

	find_jumps(load, jumps);
	for (size_t at = 1; at < EFFECT_SPAN; at++) {
		const float step = load[at] - load[at - 1];

		if (!(step * jumps[at] > 0) || fabsf(jumps[at]) < CHANGE_MIN_CPUS) {
			steepest = 0;
			continue;
		}
		if (step * steepest <= 0)
			found++;
		else if (fabsf(step) <= fabsf(steepest))
			continue;
		steepest = step;
		changes->items[found - 1] = (struct load_change){ at, jumps[at] };
	}
	for (size_t i = 0; i < found; i++) {
		const double square = changes->items[i].size * changes->items[i].size;

		squares += square;
		fourths += square * square;
	}
	changes->count = 0;
	for (size_t i = 0; i < found; i++) {
		const struct load_change change = changes->items[i];
		const float step = load[change.at] - load[change.at - 1];

		/* Jitter next to a real change has a large jump too, but a small step. */
		if (4 * change.size * change.size * squares >= fourths &&
		    fabsf(step) >= fabsf(change.size) / 4)
			changes->items[changes->count++] = change;
	}
}

/* The size that this share of a standard normal's values stay under. This is Tukey's lambda
 * distribution, which is within 0.03 of it for the shares that a span can give. */
static float normal_size(float share)
{
	return 4.91F * (powf((1 + share) / 2, 0.14F) - powf((1 - share) / 2, 0.14F));
}

/* Ranking by bins is much faster than sorting. They widen with the size, in units of the mean. */
static size_t bin_of(float jump, float mean)
{
	return (size_t)((RANK_BINS - 1) * fabsf(jump) / (fabsf(jump) + mean));
}

/* Harm gives nobody more to do. So if the work done rose with the cost, that came of demand, which
 * may well have reached the neighbours too. */
static void leave_out_demand(struct cost_jumps *cost)
{
	float of_cpus[EFFECT_SPAN];

	find_jumps(cost->log_cpus, of_cpus);
	for (size_t at = 0; at < EFFECT_SPAN; at++) {
		const float of_work = of_cpus[at] - cost->jumps[at];

		if (of_work * cost->jumps[at] > 0 && fabsf(of_work) > DEMAND_JUMP)
			cost->jumps[at] = NAN;
	}
}

static void sum_products(struct cost_jumps *cost)
{
	float padded[EFFECT_SPAN + 2 * JUMP_REACH] = { 0 }, products[2 * JUMP_REACH] = { 0 };

	memcpy(padded, cost->scores, sizeof(cost->scores));
	for (size_t at = 0; at < EFFECT_SPAN; at++)
		for (size_t lag = 0; lag < 2 * JUMP_REACH; lag++)
			products[lag] += padded[at] * padded[at + lag];
	memcpy(cost->products, products, sizeof(products));
}

void cost_jumps_find(struct cost_jumps *cost)
{
	float in_bin[RANK_BINS] = { 0 }, score_of_bin[RANK_BINS];
	float mean = 1e-9F, count = 0, below = 0;

	find_jumps(cost->log_costs, cost->jumps);
	leave_out_demand(cost);
	for (size_t at = 0; at < EFFECT_SPAN; at++)
		if (!isnan(cost->jumps[at])) {
			mean += fabsf(cost->jumps[at]);
			count++;
		}
	mean /= fmaxf(count, 1);
	for (size_t at = 0; at < EFFECT_SPAN; at++)
		if (!isnan(cost->jumps[at]))
			in_bin[bin_of(cost->jumps[at], mean)]++;
	cost->usual = NAN;
	for (size_t bin = 0; bin < RANK_BINS; below += in_bin[bin++]) {
		score_of_bin[bin] =
			in_bin[bin] ? normal_size((below + in_bin[bin] / 2) / count) : 0;
		if (below < count / 2)
			cost->usual = MEDIAN_TO_DEVIATION * mean * ((double)bin + 0.5) /
				      (RANK_BINS - (double)bin - 0.5);
	}
	for (size_t at = 0; at < EFFECT_SPAN; at++) {
		const float jump = cost->jumps[at];

		cost->scores[at] =
			fabsf(jump) > 0 ? copysignf(score_of_bin[bin_of(jump, mean)], jump) : 0;
	}
	sum_products(cost);
}

static bool is_seen(const struct cost_jumps *cost, struct load_change change)
{
	return !isnan(cost->jumps[change.at]);
}

/* Jumps that share intervals are correlated. This is the factor by which that raises the variance
 * of a sum over the changes, with Bartlett's taper, which keeps it above zero. */
static double overlap_factor(const struct cost_jumps *cost, const struct load_changes *changes)
{
	double load_products[2 * JUMP_REACH] = { 0 }, together = 0;

	for (size_t i = 0; i < changes->count; i++) {
		const struct load_change *const first = &changes->items[i];

		for (const struct load_change *second = first;
		     second < changes->items + changes->count &&
		     second->at - first->at < 2 * JUMP_REACH;
		     second++)
			if (is_seen(cost, *first) && is_seen(cost, *second))
				load_products[second->at - first->at] += first->size * second->size;
	}
	for (size_t lag = 1; lag < 2 * JUMP_REACH; lag++)
		together += 2 * load_products[lag] * cost->products[lag] *
			    (1 - (double)lag / (2 * JUMP_REACH));
	return cost->products[0] ? 1 + together / load_products[0] / cost->products[0] : 1;
}

double effect_certainty(const struct cost_jumps *cost, const struct load_changes *changes)
{
	float sum = 0, squares = 0;

	for (size_t i = 0; i < changes->count; i++) {
		const struct load_change change = changes->items[i];

		sum += change.size * cost->scores[change.at];
		squares += is_seen(cost, change) ? change.size * change.size : 0;
	}
	if (!squares)
		return 0;
	/* Most pairs are far from certain, and not worth the finer sum. */
	if (sum < 1.5F * sqrtf(squares))
		return sum / sqrtf(squares);
	return sum / sqrt(squares * overlap_factor(cost, changes));
}

/* The work that the victim did around a change that it saw, at its mean cost on both sides. */
static double work_around(const struct cost_jumps *cost, size_t change)
{
	double cpus = 0, log_costs = 0, count = 0;

	for (size_t at = change > JUMP_REACH ? change - JUMP_REACH : 0;
	     at < change + JUMP_REACH && at < EFFECT_SPAN; at++)
		if (!isnan(cost->log_costs[at])) {
			cpus += expf(cost->log_cpus[at]);
			log_costs += cost->log_costs[at];
			count++;
		}
	return cpus / exp(log_costs / count);
}

/* The jumps of load and cost at a change, as sums of the intervals from `first` on, by weights. */
struct whole_jump {
	size_t first, count;
	double weights[2 * JUMP_REACH];
	double load, log_cost;
};

/* Beside its distance, an interval is weighed by how near its load is to the extreme on its side of
 * the change: at 90% of the way by 0.66, and halfway by 0.06. */
static struct whole_jump whole_jump_at(const struct cost_jumps *cost, const float *load,
				       struct load_change change)
{
	struct whole_jump jump = { .first = change.at > JUMP_REACH ? change.at - JUMP_REACH : 0 };
	double least = INFINITY, most = 0, sums[2] = { 0 };

	jump.count = MIN(change.at + JUMP_REACH, EFFECT_SPAN) - jump.first;
	for (size_t i = 0; i < jump.count; i++) {
		least = fmin(least, load[jump.first + i]);
		most = fmax(most, load[jump.first + i]);
	}
	for (size_t i = 0, at = jump.first; i < jump.count; i++, at++) {
		const bool after = at >= change.at;
		const size_t distance = after ? at - change.at : change.at - 1 - at;
		const double way =
			(after == (change.size > 0) ? load[at] - least : most - load[at]) /
			(most - least);

		if (!isnan(cost->log_costs[at] + way))
			jump.weights[i] = (double)(JUMP_REACH - distance) *
					  (way * way * way * way + WAY_WEIGHT_MIN);
		sums[after] += jump.weights[i];
	}
	for (size_t i = 0, at = jump.first; i < jump.count; i++, at++)
		if (jump.weights[i]) {
			jump.weights[i] /= at >= change.at ? sums[1] : -sums[0];
			jump.load += jump.weights[i] * load[at];
			jump.log_cost += jump.weights[i] * cost->log_costs[at];
		}
	return jump;
}

/* A short burst is the far side of both its start and its stop, so its noise counts twice. */
struct shared_noise {
	double weights[EFFECT_SPAN]; /* Of each interval, in all jumps together. */
	double together, apart;      /* The sums of the squares of those, and of their parts. */
};

static void share_noise(struct shared_noise *noise, const struct whole_jump *jump)
{
	for (size_t i = 0; i < jump->count; i++) {
		const double part = jump->load * jump->weights[i];
		double *const weight = &noise->weights[jump->first + i];

		noise->apart += part * part;
		noise->together += part * (part + 2 * *weight);
		*weight += part;
	}
}

/* The interval is Student's, from the changes' own scatter, since an effect differs from phase to
 * phase. The victim's usual jump counts as two more of them, so that one change has an interval. */
struct load_effect effect_estimate(const struct cost_jumps *cost,
				   const struct load_changes *changes)
{
	double x[EFFECT_SPAN], y[EFFECT_SPAN], work[EFFECT_SPAN], sorted[EFFECT_SPAN];
	double median, limit, slope = 0, weights = 0, squared_weights = 0, scatter = 0, inside = 0,
			      reach;
	struct shared_noise noise = { 0 };
	struct load_effect effect = { .slope = { NAN, NAN, NAN } };
	size_t count = 0;

	for (size_t i = 0; i < changes->count; i++) {
		const struct whole_jump jump =
			whole_jump_at(cost, changes->load, changes->items[i]);

		if (is_seen(cost, changes->items[i]) && jump.load * changes->items[i].size > 0) {
			share_noise(&noise, &jump);
			x[count] = jump.load;
			y[count] = jump.log_cost;
			work[count] = work_around(cost, changes->items[i].at);
			weights += work[count] * x[count] * x[count];
			squared_weights += work[count] * work[count] * x[count] * x[count];
			sorted[count] = y[count] / x[count];
			effect.weight += x[count] * x[count];
			count++;
		}
	}
	if (!count)
		return effect;
	median = ct_median(sorted, count);
	for (size_t i = 0; i < count; i++)
		sorted[i] = fabs(y[i] - median * x[i]);
	limit = OUTLIER_DEVIATIONS *
		fmax(cost->usual, MEDIAN_TO_DEVIATION * ct_median(sorted, count));
	for (size_t i = 0; i < count; i++) {
		inside += fabs(y[i] - median * x[i]) <= limit;
		y[i] = fmax(median * x[i] - limit, fmin(y[i], median * x[i] + limit));
		slope += work[i] * x[i] * y[i] / weights;
	}
	for (size_t i = 0; i < count; i++)
		scatter += (y[i] - slope * x[i]) * (y[i] - slope * x[i]);
	scatter = (scatter + 2 * cost->usual * cost->usual) / (double)(count + 1);
	/* Those pulled in scatter too little, which Yuen's factor makes up for. */
	reach = ct_student_quantile(0.975, count + 1) * (double)count / inside *
		sqrt(scatter * fmax(noise.together / noise.apart, 1) * squared_weights) / weights;
	effect.slope = (struct measurement){ slope, slope - reach, slope + reach };
	effect.changes = count;
	return effect;
}

/* A victim's k large steps lie on the k changes, among n places and in the right directions, with a
 * chance of (width / 2)^k / C(n, k). Even if sizes have a tail as heavy as 1 / x, the least of two
 * or more passes all the others by the margin with a chance of at most 1 / margin^2. */
double chance_of_only_steps(const struct cost_jumps *cost, const struct load_changes *changes)
{
	const struct load_change *const end = changes->items + changes->count;
	const struct load_change *next = changes->items;
	double least = INFINITY, elsewhere = 0, chance = 1.0 / (STEP_MARGIN * STEP_MARGIN);
	size_t places = 0, others = 0, seen = 0;

	for (size_t at = STEP_WIDTH - 1; at + 1 < EFFECT_SPAN; at++) {
		const double step = cost->log_costs[at + 1] - cost->log_costs[at + 1 - STEP_WIDTH];

		while (next < end && next->at + STEP_WIDTH <= at)
			next++;
		if (isnan(step))
			continue;
		places++;
		if (next == end || at + STEP_WIDTH <= next->at) {
			elsewhere = fmax(elsewhere, fabs(step));
			others++;
		} else if (at == next->at && is_seen(cost, *next)) {
			least = fmin(least, next->size > 0 ? step : -step);
			seen++;
		}
	}
	if (seen < changes->count || others < seen ||
	    least < fmax(SOLE_JUMP_MIN, STEP_MARGIN * elsewhere))
		return 1;
	for (size_t i = 0; i < seen; i++)
		chance *= STEP_WIDTH / 2.0 * (double)(i + 1) / (double)(places - i);
	return chance;
}

/* The cost's jump at the first change, in the direction of that change. */
static float first_jump(const struct cost_jumps *cost, const struct load_changes *changes)
{
	return copysignf(1, changes->items->size) * cost->jumps[changes->items->at];
}

bool sole_change_stands_out(const struct cost_jumps *cost, const struct load_changes *changes,
			    size_t intervals_min)
{
	const size_t change = changes->items->at;
	const float jump = first_jump(cost, changes);
	size_t intervals = 0;

	if (!(jump >= SOLE_JUMP_MIN) || change + JUMP_REACH > EFFECT_SPAN)
		return false;
	for (size_t ago = JUMP_REACH + 1; ago <= change && intervals < SOLE_LOOKS_BACK; ago++) {
		if (SOLE_MARGIN * fabsf(cost->jumps[change - ago]) > jump)
			return false;
		intervals += !isnan(cost->jumps[change - ago]);
	}
	return intervals >= intervals_min;
}

/* Most costs since then are nearer to the level that it jumped to than to the one before. */
bool sole_change_lasts(const struct cost_jumps *cost, const struct load_changes *changes)
{
	const size_t change = changes->items->at;
	const double jump = cost->jumps[change];
	double before[JUMP_REACH], halfway;
	size_t count = 0, beyond = 0, back = 0;

	if (!(first_jump(cost, changes) > 0))
		return false;
	for (size_t ago = 1; ago <= JUMP_REACH && ago <= change; ago++)
		if (!isnan(cost->log_costs[change - ago]))
			before[count++] = cost->log_costs[change - ago];
	halfway = ct_median(before, count) + jump / 2;
	for (size_t at = change; at < EFFECT_SPAN; at++) {
		beyond += (cost->log_costs[at] - halfway) * jump > 0;
		back += (cost->log_costs[at] - halfway) * jump <= 0;
	}
	return beyond > back;
}
