#include "user/contention/experiment/schedule.h"

#include <math.h>

#include "user/stats/trials.h"

static bool is_time_to_deal(const struct schedule *schedule)
{
	const size_t rounds = schedule->done / schedule->count;

	if (schedule->accounts[0].quota || schedule->done % schedule->count)
		return false;
	return rounds >= TRIALS_MAX / 2 ||
	       (rounds >= TRIALS_MIN - 1 && schedule->spent_ns >= schedule->budget_ns / 2);
}

static double expected_width(const struct neighbour_account *account)
{
	return account->spread / sqrt((double)account->quota);
}

/* NULL if none can take another trial. */
static struct neighbour_account *widest(struct schedule *schedule)
{
	struct neighbour_account *found = NULL;

	for (size_t i = 0; i < schedule->count; i++) {
		struct neighbour_account *account = &schedule->accounts[i];

		if (account->quota < TRIALS_MAX &&
		    (!found || expected_width(account) > expected_width(found)))
			found = account;
	}
	return found;
}

static void deal(struct schedule *schedule)
{
	int64_t left_ns = schedule->budget_ns - schedule->spent_ns;
	struct neighbour_account *account;

	for (size_t i = 0; i < schedule->count; i++) {
		account = &schedule->accounts[i];
		account->quota = account->done + 1;
		left_ns -= account->spent_ns / (int64_t)account->done;
	}
	while ((account = widest(schedule))) {
		left_ns -= account->spent_ns / (int64_t)account->done;
		if (left_ns < 0)
			break;
		account->quota++;
	}
}

bool schedule_next(struct schedule *schedule, struct trial *trial)
{
	const struct trial *latest = &schedule->latest;
	const size_t start = schedule->done ? latest->neighbour + 1 : 0;

	if (is_time_to_deal(schedule))
		deal(schedule);
	for (size_t step = 0; step < schedule->count; step++) {
		const size_t i = (start + step) % schedule->count;
		const struct neighbour_account *account = &schedule->accounts[i];

		if (account->quota && account->done == account->quota)
			continue;
		trial->neighbour = i;
		trial->subject_first = (account->done + i) % 2;
		/* Trials of one neighbour share nothing: the interval needs them independent. */
		trial->shares_first =
			trial->subject_first && !latest->subject_first && latest->neighbour != i;
		trial->last = account->done + 1 == account->quota;
		schedule->latest = *trial;
		return true;
	}
	return false;
}

void schedule_report(struct schedule *schedule, int64_t took_ns, double spread)
{
	struct neighbour_account *account = &schedule->accounts[schedule->latest.neighbour];

	account->done++;
	account->spent_ns += took_ns;
	account->spread = spread;
	schedule->done++;
	schedule->spent_ns += took_ns;
}

double schedule_progress(const struct schedule *schedule)
{
	const double done = (double)schedule->done;
	size_t planned = 0;

	for (size_t i = 0; i < schedule->count; i++)
		planned += schedule->accounts[i].quota;
	if (planned)
		return done / (double)planned;
	return fmin((double)schedule->spent_ns / (double)schedule->budget_ns,
		    done / (double)(TRIALS_MIN * schedule->count));
}
