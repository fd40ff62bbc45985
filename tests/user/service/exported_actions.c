/* The series are written by hand, from docs/reference/protect.md. */
#include "user/service/exported_actions.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/base/memory.h"

#define LIMIT "{victim=\"web\",suspect=\"a\\\"b\",harm=\"wait\",lever=\"idle\",cgroup=\"/b\"}"

static struct exported_actions exported;
static char *page;

static void act(enum action_kind kind, const char *victim, int64_t second)
{
	size_t size;
	FILE *stream;

	exported_actions_add(
		&exported,
		&(struct action){ .kind = kind,
				  .time_ns = second * NS_PER_S,
				  .victim = &(struct tenant){ .name = (char *)victim },
				  .suspect = &(struct tenant){ .name = "a\"b", .cgroup = "/b" },
				  .harm = HARM_WAIT,
				  .lever = "idle",
				  .gain = { 0.5, 0.25, 0.75 } });
	free(page);
	stream = xmemstream(&page, &size);
	exported_actions_print(&exported, stream);
	fclose(stream);
}

static void tear_down(void)
{
	exported_actions_release(&exported);
	free(page);
}

TestSuite(exported_actions, .fini = tear_down);

Test(exported_actions, a_limit_has_series_from_its_trial_until_it_is_lifted)
{
	act(ACTION_TRY, "web", 1);
	cr_expect(strstr(page, "\ncotenant_protect_limit_on_trial" LIMIT " 1\n"), "%s", page);
	cr_expect_null(strstr(page, "\ncotenant_protect_gain"));
	act(ACTION_KEEP, "web", 2);
	cr_expect(strstr(page, "_on_trial" LIMIT " 0\n"));
	act(ACTION_TRY, "web", 3);
	cr_expect(strstr(page, "_gain_ratio" LIMIT " 0.5\n"));
	cr_expect(strstr(page, "_gain_low_ratio" LIMIT " 0.25\n"));
	cr_expect(strstr(page, "_gain_high_ratio" LIMIT " 0.75\n"));
	act(ACTION_LIFT, "web", 4);
	cr_expect_null(strstr(page, "victim="));
	cr_expect(strstr(page, "\ncotenant_protect_actions_total{action=\"try\"} 2\n"));
	cr_expect(strstr(page, "{action=\"clear\"} 0\n"));
}

Test(exported_actions, the_latest_50_unmet_targets_have_their_latest_time)
{
	act(ACTION_UNMET, "web", 1);
	act(ACTION_UNMET, "web", 2);
	cr_expect_null(strstr(page, "} 1.000\n"));
	for (int i = 0; i < 50; i++) {
		cr_expect(
			strstr(page, "_unmet_time_seconds{victim=\"web\",harm=\"wait\"} 2.000\n"));
		act(ACTION_UNMET, (char[]){ (char)('0' + i), 0 }, 3);
	}
	cr_expect_null(strstr(page, "web"));
}
