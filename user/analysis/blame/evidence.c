#include "user/analysis/blame/evidence.h"

#include <float.h>
#include <math.h>

#include "user/analysis/blame/cpu_load.h"

/* What makes an interval bad; docs/reference/analysis.md has the rules. */
#define BAD_DEGRADATION 0.1
#define BAD_SLOWDOWN 0.2
#define BAD_WAITING 0.02 /* Of wall time, as are the next two. */
#define BAD_THROTTLED 0.05
#define BAD_QUEUEING 0.25

#define INTERVALS_MIN 3
#define BAD_SHARE 0.025 /* So many of the intervals must be bad, */
#define BAD_ENOUGH 30   /* or so many in all. */

/* What it takes to accuse a neighbour. */
#define SCORE_MIN 0.55
#define T_MIN 4.0 /* Student's t of its correlation. */
#define RISE_CPUS 0.15
#define STEADY_BAD_SHARE 0.7
#define STEADY_CPUS 0.25
#define STEADY_WAITING 0.15
#define HINT_T 2.0       /* Timing that backs presence up needs less, */
#define HINT_SWING 0.25  /* if the suspect's share of the CPUs swings by so much. */
#define STILL_ACTIVE 0.5 /* Of its activity when it was accused. */

static double loss_of(double lost, double kept)
{
	return lost > 0 ? lost / (lost + kept) : 0;
}

struct losses losses_of(const struct point *point, double scale)
{
	const double degradation = point->cost / (point->phase * scale) - 1;
	const double cpus = point->cpus, others = point->others[NEAR_CPU];
	/* Neighbours cannot have taken more time than they used. The rest of the wait was behind
	 * the tenant's own threads. */
	const double taken = point->waiting < others ? point->waiting : others;
	const double queued = point->waiting - taken;
	/* A tenant that uses up its quota would get no more on an empty host. */
	const bool limited = point->throttled >= BAD_THROTTLED && point->throttled >= taken / 4;
	const bool waits = !limited && !isnan(point->waiting + cpus);
	const bool queues = queued >= BAD_QUEUEING && queued >= BAD_SLOWDOWN * cpus;

	return (struct losses){
		.loss = {
			[HARM_WAIT] = waits ? loss_of(taken, cpus) : NAN,
			[HARM_COST] = isnan(degradation) ? NAN : loss_of(degradation, 1),
			[HARM_LIMIT] = loss_of(point->throttled, point->activity),
			[HARM_QUEUE] = waits ? loss_of(queued, cpus) : NAN,
		},
		.bad = {
			[HARM_WAIT] = waits && taken >= BAD_WAITING && taken >= BAD_SLOWDOWN * cpus,
			[HARM_COST] = degradation >= BAD_DEGRADATION,
			[HARM_LIMIT] = limited,
			[HARM_QUEUE] = waits && queues,
		},
		.degradation = degradation,
	};
}

static double cpus_used(const struct point *victim)
{
	return victim->activity + victim->others[NEAR_CPU];
}

/* Shares of little time are mostly chance, as in an interval that was all but stolen. */
static double weight_of(const struct point *victim, size_t harm)
{
	return harm == HARM_WAIT ? cpus_used(victim) : 1;
}

/* A hypervisor that steals time shrinks everybody's CPUs alike and at random. So what is correlated
 * with waiting is a share of the time that the victim's CPUs were in use. */
static void expose(struct exposure *exposure, double activity, const struct point *victim,
		   const struct losses *losses, size_t harm)
{
	const double used = cpus_used(victim), weight = weight_of(victim, harm);
	const double part = harm == HARM_WAIT && used > 0 ? activity / used : activity;

	exposure->total += activity;
	exposure->in_bad += losses->bad[harm] ? activity : 0;
	exposure->sum += weight * part;
	exposure->squares += weight * part * part;
	exposure->by_loss += weight * part * losses->loss[harm];
}

void victim_evidence_add(struct victim_evidence *suffered, const struct point *victim,
			 const struct losses *losses)
{
	suffered->intervals++;
	for (size_t harm = 0; harm < HARM_KINDS; harm++) {
		struct harm_sums *const sums = &suffered->harms[harm];
		const double loss = losses->loss[harm], weight = weight_of(victim, harm);

		if (isnan(loss))
			continue;
		sums->intervals++;
		sums->weight += weight;
		sums->weight_squares += weight * weight;
		sums->loss += weight * loss;
		sums->squares += weight * loss * loss;
		if (harm < NEAR_KINDS)
			expose(&suffered->others[harm], victim->others[harm], victim, losses, harm);
		if (!losses->bad[harm])
			continue;
		sums->bad++;
		sums->bad_loss += loss;
		sums->cpus += victim->cpus;
		sums->waiting += victim->waiting;
		/* A wait while its CPUs ran nobody at all was for the hypervisor, or for a limit.
		 */
		sums->crowded += victim->waiting * fmin(victim->cpus + victim->others[NEAR_CPU], 1);
		sums->throttled += victim->throttled;
		if (!isnan(losses->degradation)) {
			sums->degradation += losses->degradation;
			sums->degraded++;
		}
	}
}

void suspect_evidence_add(struct suspect_evidence *evidence, const struct point *suspect,
			  const struct point *victim, const struct losses *losses)
{
	const uint64_t places = suspect->near[NEAR_CPU];

	if (!places)
		return;
	evidence->shared_cpu |= (places & victim->near[NEAR_CPU]) != 0;
	for (size_t harm = 0; harm < NEAR_KINDS; harm++) {
		if (isnan(losses->loss[harm]))
			continue;
		expose(&evidence->near[harm],
		       suspect->activity * places_share(places, victim->near[harm]), victim, losses,
		       harm);
		evidence->cpus[harm][losses->bad[harm]] += suspect->cpus;
	}
}

bool victim_evidence_finds(const struct victim_evidence *suffered, enum harm harm)
{
	const size_t bad = suffered->harms[harm].bad;

	if (bad < INTERVALS_MIN)
		return bad && bad == suffered->intervals;
	return bad >= BAD_ENOUGH || bad >= BAD_SHARE * suffered->intervals;
}

static double mean(double sum, size_t count)
{
	return count ? sum / count : NAN;
}

static double covariance(const struct exposure *exposure, const struct harm_sums *sums)
{
	return (exposure->by_loss - exposure->sum * sums->loss / sums->weight) / sums->weight;
}

static double deviation(double sum, double squares, double weight)
{
	return sqrt(fmax(squares - sum * sum / weight, 0) / weight);
}

struct timing {
	double score;
	double t;     /* Student's, of the correlation. */
	double rise;  /* Of the suspect's activity in bad intervals. */
	double swing; /* Of its part in what went on: twice the standard deviation. */
};

/* As in CPI²: the correlation of the suspect's activity with the victim's loss. It is discounted
 * where the suspect is a small part of what came and went, or a tiny job that happens to keep time
 * with an aggressor would rank with it. */
static struct timing timing_of(const struct exposure *suspect, const struct exposure *others,
			       const struct harm_sums *sums)
{
	const size_t good = sums->intervals - sums->bad;
	const double effective = sums->weight * sums->weight / sums->weight_squares; /* Kish's n. */
	const double sigma = deviation(suspect->sum, suspect->squares, sums->weight);
	const double spread = sigma * deviation(sums->loss, sums->squares, sums->weight);
	const double joint = covariance(suspect, sums), all = covariance(others, sums);
	const double r = spread > 1e-6 ? fmax(-1, fmin(joint / spread, 1)) : 0;
	const double then = suspect->in_bad / sums->bad;

	return (struct timing){
		.score = r > 0 && all > joint ? r * sqrt(joint / all) : r,
		.t = r * sqrt(fdim(effective, 2) / fmax(1 - r * r, DBL_EPSILON)),
		.rise = good < INTERVALS_MIN ? fmin(2 * sigma, then)
					     : then - (suspect->total - suspect->in_bad) / good,
		.swing = 2 * sigma,
	};
}

/* A victim that is always harmed offers little contrast, so the suspect's share of all activity
 * near it has to do. That is weaker evidence, and so it takes more harm. Stolen time shrinks the
 * harm and blurs the timing, and then each makes up for the other. */
static bool presence_tells(double activity, const struct timing *timing,
			   const struct harm_sums *sums, enum harm harm)
{
	if (harm != HARM_WAIT)
		return activity >= STEADY_CPUS;
	if (timing->t >= HINT_T && timing->swing >= HINT_SWING)
		return activity >= RISE_CPUS / 2;
	return activity >= STEADY_CPUS && sums->crowded >= STEADY_WAITING * sums->bad;
}

/* A culprit stays one while the same harm lasts and it carries on. */
static bool recall(const struct past_culprit *past_culprit, enum harm harm, struct suspect *suspect)
{
	if (!past_culprit || past_culprit->harm != harm ||
	    suspect->activity_bad < STILL_ACTIVE * past_culprit->activity_bad)
		return false;
	suspect->score = past_culprit->score;
	suspect->cpus_good = past_culprit->cpus_good;
	suspect->remembered = true;
	return true;
}

/* Returns whether the evidence is enough to accuse it. */
static bool weigh(const struct victim_evidence *suffered, enum harm harm,
		  const struct suspect_evidence *evidence, struct suspect *out)
{
	const struct harm_sums *const sums = &suffered->harms[harm];
	const struct exposure *const near = &evidence->near[harm];
	const struct exposure *const others = &suffered->others[harm];
	const struct timing timing = timing_of(near, others, sums);

	*out = (struct suspect){
		.tenant = evidence->tenant,
		.score = timing.score,
		.cpus_bad = mean(evidence->cpus[harm][true], sums->bad),
		.cpus_good = mean(evidence->cpus[harm][false], sums->intervals - sums->bad),
		.activity_bad = near->in_bad / sums->bad,
		.shares_cpu = evidence->shared_cpu,
	};
	if (timing.t >= T_MIN && timing.rise >= RISE_CPUS && out->score >= SCORE_MIN)
		return true;
	if (sums->bad < STEADY_BAD_SHARE * sums->intervals)
		return false;
	if (recall(evidence->past_culprit, harm, out))
		return true;
	out->score = near->in_bad / fmax(others->in_bad, near->in_bad);
	out->steady = true;
	return out->score >= SCORE_MIN && presence_tells(out->activity_bad, &timing, sums, harm);
}

/* Timing is better evidence than presence, whatever the scores. */
static bool likelier(const struct suspect *a, const struct suspect *b)
{
	return a->steady == b->steady ? a->score > b->score : b->steady;
}

static void rank(struct blame *blame, const struct suspect *suspect)
{
	size_t at = blame->suspect_count;

	blame->suspect_count += at < SUSPECTS_MAX;
	for (; at && likelier(suspect, &blame->suspects[at - 1]); at--)
		if (at < SUSPECTS_MAX)
			blame->suspects[at] = blame->suspects[at - 1];
	if (at < SUSPECTS_MAX)
		blame->suspects[at] = *suspect;
}

static void name_suspects(struct blame *blame, const struct victim_evidence *suffered,
			  const struct suspect_evidence *evidence, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct suspect suspect;
		bool accused;

		if (evidence[i].near[blame->harm].in_bad <= 0)
			continue;
		accused = weigh(suffered, blame->harm, &evidence[i], &suspect) &&
			  blame->bad_intervals >= INTERVALS_MIN;
		rank(blame, &suspect);
		if (blame->suspects[0].tenant == suspect.tenant)
			blame->verdict = accused ? VERDICT_NEIGHBOUR : VERDICT_UNCLEAR;
	}
}

static struct blame judge(const struct victim_evidence *suffered, enum harm harm,
			  const struct suspect_evidence *evidence, size_t count)
{
	const struct harm_sums *const sums = &suffered->harms[harm];
	struct blame blame = {
		.verdict = harm == HARM_LIMIT ? VERDICT_OWN_LIMIT : VERDICT_UNCLEAR,
		.harm = harm,
		.bad_intervals = sums->bad,
		.degradation = mean(sums->degradation, sums->degraded),
		.wait_slowdown = sums->cpus > 0 ? sums->waiting / sums->cpus : NAN,
		.throttled = mean(sums->throttled, sums->bad),
		.lost = sums->bad_loss,
	};

	if ((size_t)harm < NEAR_KINDS)
		name_suspects(&blame, suffered, evidence, count);
	return blame;
}

/* A harm with a known cause is told before one without, and else the greater. */
static bool outweighs(const struct blame *a, const struct blame *b)
{
	const bool a_clear = a->verdict != VERDICT_UNCLEAR, b_clear = b->verdict != VERDICT_UNCLEAR;

	return !b->verdict || (a_clear == b_clear ? a->lost > b->lost : a_clear);
}

struct blame victim_evidence_verdict(const struct victim_evidence *suffered,
				     const struct tenant *victim,
				     const struct suspect_evidence *evidence, size_t count)
{
	struct blame worst = { .degradation = NAN, .wait_slowdown = NAN, .throttled = NAN };

	for (size_t harm = 0; harm < HARM_KINDS; harm++) {
		if (victim_evidence_finds(suffered, harm)) {
			const struct blame blame = judge(suffered, harm, evidence, count);

			if (outweighs(&blame, &worst))
				worst = blame;
		}
	}
	worst.victim = victim;
	worst.baseline = suffered->baseline;
	worst.intervals = suffered->intervals;
	return worst;
}
