#include "user/contention/experiment/host_trial_results.h"

#include <errno.h>
#include <math.h>

#include "tests/support/support.h"

#define MEMBERS 3

static struct sample with_cycles(int64_t cycles)
{
	return (struct sample){
		.counts = { [COUNT_CYCLES] = cycles, [COUNT_INSTRUCTIONS] = cycles ? 100 : 0 }
	};
}

/* Everybody takes 100 cycles alone. The last of the cycles are the stressor's; 0 is asleep. */
static void add(struct host_trial_results *results, enum stressor stressor,
		const int64_t cycles[MEMBERS + 1])
{
	struct sample alone[MEMBERS + 1], together[MEMBERS + 1];

	for (size_t i = 0; i <= MEMBERS; i++) {
		alone[i] = with_cycles(100);
		together[i] = with_cycles(cycles[i]);
	}
	host_trial_results_add(results, stressor, alone, together);
}

/* The first member suffers 90% under one stressor, a mean of 11.25%; the second 20% under all. The
 * third would be the worst, but slept through one stressor. */
Test(host_trial_results, takes_the_most_sensitive_member_whole_and_the_stressors_own_slowdown)
{
	struct trials slowdowns[MEMBERS + 1][STRESSOR_COUNT] = { 0 };
	struct host_trial_results *const results =
		&(struct host_trial_results){ METRIC_CPI, MEMBERS, slowdowns };
	struct profile *const profile = profile_new("host", &(struct conditions){ 0 });
	size_t member;

	for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
		add(results, i, (int64_t[]){ i ? 100 : 190, 120, i ? 300 : 0, 130 + i });
	cr_assert_eq(host_trial_results_conclude(results, profile, &member, ERROR), 0);
	cr_expect_eq(member, 1);
	cr_expect_float_eq(host_trial_results_sensitivity(results, 0), 0.1125, 1e-9);
	cr_expect(isnan(host_trial_results_sensitivity(results, 2)));
	cr_expect_float_eq(profile_probe(profile, "vcs_csr")->value, 0.2, 1e-9);
	cr_expect_float_eq(profile_probe(profile, "vci_csr")->value, 0.3, 1e-9);
	cr_expect_float_eq(profile_probe(profile, "vci_mrw")->value, 0.37, 1e-9);
	profile_free(profile);
}

Test(host_trial_results, gives_no_profile_if_all_members_or_a_stressor_went_uncounted)
{
	static const int64_t cycles[][MEMBERS + 1] = { { 0, 0, 0, 110 }, { 110, 110, 110, 0 } };

	for (size_t row = 0; row < 2; row++) {
		struct trials slowdowns[MEMBERS + 1][STRESSOR_COUNT] = { 0 };
		struct host_trial_results *const results =
			&(struct host_trial_results){ METRIC_CPI, MEMBERS, slowdowns };
		struct profile profile = { 0 };
		size_t member;

		for (enum stressor i = 0; i < STRESSOR_COUNT; i++)
			add(results, i, cycles[row]);
		cr_expect_eq(host_trial_results_conclude(results, &profile, &member, ERROR),
			     -ENODATA);
	}
	expect_message("measure while they are busy");
}
