#include "user/contention/experiment/trial_results.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/contention/experiment/phase.h"
#include "user/contention/experiment/stressor.h"
#include "user/stats/trials.h"

enum side {
	SUBJECT,
	NEIGHBOUR
};

struct pairing {
	struct party parties[2];
	struct trials slowdowns[2]; /* Of each side, by the other. */
};

struct reading {
	struct phase phase;               /* Its number is 0 if there is none. */
	struct sample total[PARTIES_MAX]; /* By party. */
	struct sample whole[PARTIES_MAX]; /* Up to the last unit of work that it completed. */
	bool lossy;
};

struct tally {
	struct tally_setup setup;
	enum metric metric;
	struct reading first, middle, open; /* The latest three phases, which may be a trial. */
	struct pairing *pairings;           /* The unfinished ones. */
	size_t pairing_count;
	struct sample subject_alone; /* Since the last result. */
	struct trials mix;           /* Likewise: the subject's, beside several neighbours. */
	size_t saved;
};

struct tally *tally_new(const struct tally_setup *setup)
{
	struct tally *tally = xcalloc(1, sizeof(*tally));

	tally->setup = *setup;
	tally->metric = metric_named(setup->conditions.metric);
	return tally;
}

void tally_free(struct tally *tally)
{
	if (!tally)
		return;
	free(tally->pairings);
	free(tally);
}

static struct pairing *find_pairing(const struct tally *tally, const char *subject,
				    const char *neighbour)
{
	for (size_t i = 0; i < tally->pairing_count; i++) {
		struct pairing *pairing = &tally->pairings[i];

		if (strcmp(pairing->parties[SUBJECT].name, subject) == 0 &&
		    strcmp(pairing->parties[NEIGHBOUR].name, neighbour) == 0)
			return pairing;
	}
	return NULL;
}

static bool had_to_itself(const struct reading *reading, const struct party *party)
{
	const struct phase *phase = &reading->phase;

	return phase->party_count == 1 && !reading->lossy &&
	       phase->parties[0].tenant_id == party->tenant_id &&
	       strcmp(phase->parties[0].name, party->name) == 0;
}

static int too_many_trials(const struct tally *tally, struct error *error)
{
	return fail(error, -EINVAL, "%s: more trials than an experiment makes; record it again",
		    tally->setup.source);
}

/* The party's counts in whichever phase beside the middle one it had to itself, or NULL. */
static const struct sample *counts_alone(const struct tally *tally, const struct party *party)
{
	if (had_to_itself(&tally->first, party))
		return &tally->first.whole[0];
	return had_to_itself(&tally->open, party) ? &tally->open.whole[0] : NULL;
}

/* A trial counts only if both parties did work in each of their phases, and all of it was seen. */
static int add_trial(struct tally *tally, struct error *error)
{
	const struct party *parties = tally->middle.phase.parties;
	struct pairing *pairing;
	double log_ratios[2];

	for (int side = SUBJECT; side <= NEIGHBOUR; side++) {
		const struct sample *alone = counts_alone(tally, &parties[side]);

		if (!alone || tally->middle.lossy)
			return 0;
		log_ratios[side] = log(sample_cost(&tally->middle.whole[side], tally->metric) /
				       sample_cost(alone, tally->metric));
		if (!isfinite(log_ratios[side]))
			return 0;
	}
	pairing = find_pairing(tally, parties[SUBJECT].name, parties[NEIGHBOUR].name);
	if (pairing ? pairing->slowdowns[SUBJECT].count == TRIALS_MAX
		    : tally->pairing_count == STRESSOR_COUNT)
		return too_many_trials(tally, error);
	if (!pairing) {
		pairing = APPEND(tally->pairings, tally->pairing_count);
		memcpy(pairing->parties, parties, sizeof(pairing->parties));
	}
	for (int side = SUBJECT; side <= NEIGHBOUR; side++) {
		struct trials *trials = &pairing->slowdowns[side];

		trials->log_ratios[trials->count++] = log_ratios[side];
	}
	sample_add(&tally->subject_alone, counts_alone(tally, &parties[SUBJECT]));
	return 0;
}

/* The subject runs alone both before and after a mix, so that a steady drift cancels. */
static int add_mix_trial(struct tally *tally, struct error *error)
{
	const struct party *subject = &tally->middle.phase.parties[SUBJECT];
	const double before = sample_cost(&tally->first.whole[SUBJECT], tally->metric);
	const double together = sample_cost(&tally->middle.whole[SUBJECT], tally->metric);
	const double after = sample_cost(&tally->open.whole[SUBJECT], tally->metric);
	const double log_ratio = log(together / sqrt(before * after));

	if (!had_to_itself(&tally->first, subject) || !had_to_itself(&tally->open, subject) ||
	    tally->middle.lossy || !isfinite(log_ratio))
		return 0;
	if (tally->mix.count == TRIALS_MAX)
		return too_many_trials(tally, error);
	tally->mix.log_ratios[tally->mix.count++] = log_ratio;
	return 0;
}

static int close_phase(struct tally *tally, struct error *error)
{
	int err = 0;

	if (!tally->open.phase.number)
		return 0;
	if (tally->middle.phase.party_count == 2)
		err = add_trial(tally, error);
	else if (tally->middle.phase.party_count > 2)
		err = add_mix_trial(tally, error);
	tally->first = tally->middle;
	tally->middle = tally->open;
	tally->open = (struct reading){ 0 };
	return err;
}

/* A run that the end of the phase cut short stays in the total, and never reaches the whole. */
static void add_counts(struct reading *reading, const struct interval *interval)
{
	reading->lossy |= interval->lost_ns > 0;
	for (size_t i = 0; i < reading->phase.party_count; i++) {
		const struct sample *sample =
			interval_sample(interval, reading->phase.parties[i].tenant_id);

		if (!sample)
			continue;
		sample_add(&reading->total[i], sample);
		if (sample->counts[COUNT_WORK]) /* Also if UNKNOWN: then no unit is cut short. */
			reading->whole[i] = reading->total[i];
	}
}

static int no_trial(const struct tally *tally, const char *subject, const char *neighbour,
		    struct error *error)
{
	return fail(error, -ENODATA,
		    "%s: no trial of %s beside %s was counted in full; measure on a quieter CPU",
		    tally->setup.source, subject, neighbour);
}

/* Estimates both sides, and forgets the pairing. */
static int conclude(struct tally *tally, const char *subject, const char *neighbour,
		    struct measurement slowdowns[2], struct error *error)
{
	struct pairing *pairing = find_pairing(tally, subject, neighbour);

	if (!pairing)
		return no_trial(tally, subject, neighbour, error);
	for (int side = SUBJECT; side <= NEIGHBOUR; side++)
		slowdowns[side] = trials_estimate(&pairing->slowdowns[side]);
	*pairing = tally->pairings[--tally->pairing_count];
	return 0;
}

static int save_profile(struct tally *tally, const char *name, struct error *error)
{
	const struct tally_setup *setup = &tally->setup;
	struct measurement slowdowns[STRESSOR_COUNT][2];
	struct profile *profile;
	int err = 0;

	for (enum stressor i = 0; !err && i < STRESSOR_COUNT; i++)
		err = conclude(tally, name, stressor_name(i), slowdowns[i], error);
	if (err)
		return err;
	profile = profile_new(name, &setup->conditions);
	profile->width = setup->width;
	profile->cost_alone =
		sample_cost(&tally->subject_alone, tally->metric) / metric_unit(tally->metric);
	if (setup->command) {
		profile_set_command(profile, setup->command, setup->directory);
		profile->fingerprint = fingerprint_text(setup->fingerprint);
	}
	for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
		profile_add_probe(profile, SENSITIVITY_PREFIX, stressor_name(i),
				  slowdowns[i][SUBJECT]);
	for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
		profile_add_probe(profile, INTENSITY_PREFIX, stressor_name(i),
				  slowdowns[i][NEIGHBOUR]);
	err = store_save_profile(setup->store, profile, setup->force, error);
	profile_free(profile);
	return err;
}

/* Another command may have replaced a party's profile, and dropped its pairs, in the meantime. */
static int save_if_current(const struct tally_setup *setup, const struct phase *mark,
			   const struct pair *pairs, size_t count, struct error *error)
{
	int err = store_begin(setup->store, DATABASE_WRITE, error);

	for (size_t i = 0; i < setup->profile_count; i++)
		for (size_t j = 0; !err && j < mark->party_count; j++)
			if (!strcmp(setup->profiles[i]->name, mark->parties[j].name))
				err = store_check_unchanged(setup->store, setup->profiles[i],
							    error);
	if (!err)
		err = store_save_pairs(setup->store, &setup->conditions, pairs, count, setup->force,
				       error);
	return store_end(setup->store, err, error);
}

static int save_pair(struct tally *tally, struct phase *mark, struct error *error)
{
	char *const subject = mark->parties[SUBJECT].name;
	char *const neighbour = mark->parties[NEIGHBOUR].name;
	struct measurement slowdowns[2];
	const int err = conclude(tally, subject, neighbour, slowdowns, error);

	if (err)
		return err;
	const struct pair pairs[] = {
		{ subject, neighbour, slowdowns[SUBJECT] },
		{ neighbour, subject, slowdowns[NEIGHBOUR] },
	};
	return save_if_current(&tally->setup, mark, pairs, COUNT_OF(pairs), error);
}

static int save_mix(struct tally *tally, struct phase *mark, struct error *error)
{
	struct pair pair = { mark->parties[SUBJECT].name, phase_neighbours(mark),
			     trials_estimate(&tally->mix) };
	const int err = tally->mix.count ? save_if_current(&tally->setup, mark, &pair, 1, error)
					 : no_trial(tally, pair.victim, pair.aggressor, error);

	free(pair.aggressor);
	tally->mix.count = 0;
	return err;
}

static int save(struct tally *tally, struct phase *mark, struct error *error)
{
	char *subject = mark->parties[SUBJECT].name;
	int err;

	if (mark->party_count == 1)
		err = save_profile(tally, subject, error);
	else if (mark->party_count == 2)
		err = save_pair(tally, mark, error);
	else
		err = save_mix(tally, mark, error);
	tally->subject_alone = (struct sample){ 0 };
	tally->saved += !err;
	return err;
}

int tally_add(struct tally *tally, const struct interval *interval, struct error *error)
{
	struct phase phase = { 0 };
	int err = 0;

	if (interval->phase && !phase_parse(interval->phase, &phase))
		return fail(error, -EINVAL,
			    "%s: '%.80s' is not the label of a phase; record it again",
			    tally->setup.source, interval->phase);
	if (phase.number != tally->open.phase.number)
		err = close_phase(tally, error);
	if (err || !phase.number)
		return err;
	if (phase.finished)
		return save(tally, &phase, error);
	tally->open.phase = phase;
	add_counts(&tally->open, interval);
	return 0;
}

double tally_spread(const struct tally *tally, const char *subject, const char *neighbour)
{
	const struct pairing *pairing = find_pairing(tally, subject, neighbour);

	if (!pairing)
		return 0;
	return hypot(trials_spread(&pairing->slowdowns[SUBJECT]),
		     trials_spread(&pairing->slowdowns[NEIGHBOUR]));
}

size_t tally_saved(const struct tally *tally)
{
	return tally->saved;
}
