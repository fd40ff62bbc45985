#include "user/protect/trial.h"

#include <math.h>

#include "models/stats.h"

#define PAIRS_MIN 6

static void begin_phase(struct limit_trial *trial, struct ct_random *random)
{
	const unsigned settling = trial->harm->settling;

	trial->phase_ticks = 0;
	trial->phase_length = settling + 1 + settling / 2 + (unsigned)ct_random_below(random, 2);
}

static void begin_pair(struct limit_trial *trial, struct ct_random *random)
{
	trial->pair[0] = trial->pair[1] = (struct trial_sums){ 0 };
	trial->is_second = false;
	trial->is_on = ct_random_below(random, 2);
	begin_phase(trial, random);
}

struct limit_trial trial_start(const struct relievable_harm *harm, double target,
			       struct ct_random *random)
{
	struct limit_trial trial = { .harm = harm, .target = target };

	begin_pair(&trial, random);
	return trial;
}

static void add_sums(struct trial_sums *sums, struct trial_sums more)
{
	sums->log_cost += more.log_cost;
	sums->level += more.level;
	sums->cpus += more.cpus;
	sums->count += more.count;
}

/* Each end is passed with that chance. */
static struct measurement gain_at(const struct limit_trial *trial, double chance)
{
	const size_t n = trial->pairs;
	const double mean = ct_mean(trial->differences, n);
	const double reach = n < 2 ? NAN
				   : ct_student_quantile(1 - chance, n - 1) *
					     sqrt(ct_variance(trial->differences, n) / (double)n);

	return (struct measurement){ expm1(mean), expm1(mean - reach), expm1(mean + reach) };
}

struct measurement trial_gain(const struct limit_trial *trial)
{
	return gain_at(trial, 0.025);
}

static double mean_cpus(const struct limit_trial *trial, bool is_on)
{
	return trial->total[is_on].cpus / trial->total[is_on].count;
}

double trial_degradation(const struct limit_trial *trial, double gain, double cpus)
{
	const double taken = mean_cpus(trial, false) - mean_cpus(trial, true);

	return taken > 0 ? expm1(log1p(gain) * cpus / taken) : 0;
}

/* A gain is worth a limit if it is half of the target. But where only the trial tells the level,
 * the suspect's whole effect must pass the target. */
static bool is_worthwhile(const struct limit_trial *trial, double gain)
{
	if (trial->harm->is_inferred)
		return trial_degradation(trial, gain, mean_cpus(trial, false)) > trial->target;
	return gain > trial->target / 2;
}

static enum trial_result decide(const struct limit_trial *trial)
{
	const bool is_over = trial->ticks >= TRIAL_TICKS_MAX;
	const struct trial_sums off = trial->total[false];
	const bool saw_harm = trial->harm->is_inferred || off.level > trial->target * off.count;
	struct measurement gain;

	if (trial->pairs < PAIRS_MIN)
		return is_over ? TRIAL_SAW_NO_HARM : TRIAL_GOES_ON;
	gain = gain_at(trial, trial->harm->false_chance);
	if (saw_harm && gain.low > 0 && is_worthwhile(trial, gain.value))
		return TRIAL_HELPS;
	if (saw_harm && is_over && trial_gain(trial).low > 0 && is_worthwhile(trial, gain.value))
		return TRIAL_MAY_HELP;
	if (saw_harm && (is_over || !is_worthwhile(trial, trial_gain(trial).high)))
		return TRIAL_DOES_NOT_HELP;
	return is_over ? TRIAL_SAW_NO_HARM : TRIAL_GOES_ON;
}

static void end_pair(struct limit_trial *trial)
{
	const struct trial_sums off = trial->pair[false], on = trial->pair[true];

	if (!off.count || !on.count)
		return;
	trial->differences[trial->pairs++] = off.log_cost / off.count - on.log_cost / on.count;
	add_sums(&trial->total[false], off);
	add_sums(&trial->total[true], on);
}

enum trial_result trial_add(struct limit_trial *trial, const struct symptom *symptom, double cpus,
			    struct ct_random *random)
{
	trial->ticks++;
	if (++trial->phase_ticks > trial->harm->settling && isfinite(symptom->log_cost))
		add_sums(
			&trial->pair[trial->is_on],
			(struct trial_sums){ symptom->log_cost, fmax(symptom->level, 0), cpus, 1 });
	if (trial->phase_ticks == trial->phase_length && trial->is_second) {
		end_pair(trial);
		begin_pair(trial, random);
	} else if (trial->phase_ticks == trial->phase_length) {
		trial->is_second = true;
		trial->is_on = !trial->is_on;
		begin_phase(trial, random);
	}
	return decide(trial);
}
