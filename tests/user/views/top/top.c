/* top without a terminal: keys go in, and rows and pages come out. */
#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/views/top/pages.h"

#define SECONDS 400

static struct trace_reader *reader;
static struct playback playback;
static struct top_state state;

/* Three tenants share a CPU. In the second half of every 40 s, batch is busy and web's CPI rises
 * from 1 to 1.5. */
static void append(struct trace_writer *writer, int64_t second, int64_t start_ns)
{
	static const struct tenant tenants[] = { { .id = 1, .name = "batch", .kind = "pod" },
						 { .id = 2, .name = "web", .kind = "vm" },
						 { .id = 3, .name = "数据库", .kind = "pod" } };
	const bool contended = second % 40 >= 20;
	const int64_t cpu_ms[] = { contended ? 600 : 0, 300, 50 };
	const int64_t cycles[] = { 2000000000, contended ? 1500000000 : 1000000000, 1000000000 };
	struct vcpu vcpu = { 7, 300 * NS_PER_MS, 30 * NS_PER_MS, 1250, 1000 };
	struct sample samples[3];

	for (int i = 0; i < 3; i++)
		samples[i] = (struct sample){ &tenants[i],
					      { [COUNT_CPU_NS] = cpu_ms[i] * NS_PER_MS,
						[COUNT_CYCLES] = cycles[i],
						[COUNT_INSTRUCTIONS] = 1000000000 },
					      .counted = 1,
					      .places = 1,
					      .vcpus = &vcpu,
					      .vcpu_count = i == 1 };
	cr_assert_eq(trace_append(writer,
				  &(struct interval){ start_ns, NS_PER_S, .samples = samples,
						      .sample_count = 3 },
				  ERROR),
		     0);
}

/* From the middle on, the host's clock is off by so much. */
static void open_scene(int64_t clock_step_s)
{
	struct cpu_place cpu = { 0 };
	const struct trace_header header = { METRIC_CPI, .cpus = &cpu, .cpu_count = 1 };
	struct trace_writer *writer;

	cr_assert_eq(trace_create(scratch_path("trace"), &header, true, &writer, ERROR), 0);
	for (int64_t second = 0; second < SECONDS; second++)
		append(writer, second,
		       (1000 + second + (second >= SECONDS / 2) * clock_step_s) * NS_PER_S);
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	cr_assert_eq(trace_open(scratch_path("trace"), &reader, ERROR), 0);
	cr_assert_eq(playback_replay(&playback, reader, trace_span(reader), NULL, ERROR), 0);
	state = (struct top_state){ &playback,
				    .view.order.column = top_column_of_harm(METRIC_CPI) };
}

static void close_scene(void)
{
	top_state_release(&state);
	playback_release(&playback);
	trace_close(reader);
}

TestSuite(top, .fini = close_scene);

static void press(const char *keys)
{
	for (; *keys; keys++)
		cr_assert_eq(top_state_press(&state, *keys, ERROR), 0);
	cr_assert_eq(top_state_update(&state, ERROR), 0);
}

static const char *at_cursor(void)
{
	return state.rows[state.cursor].state->tenant->name;
}

static void expect_line(const struct top_page_text *page, const char *part)
{
	for (size_t i = 0; i < page->count; i++)
		if (strstr(page->lines[i].text, part))
			return;
	cr_expect_fail("no line holds '%s'", part);
}

Test(top, the_victim_comes_first_with_its_culprit)
{
	open_scene(0);
	state.view.order = (struct top_order){ top_column_named("tenant"), .harmed_first = true };
	press("0");
	cr_expect_str_eq(at_cursor(), "batch");
	press("$");
	cr_expect_str_eq(at_cursor(), "web");
	cr_expect_float_eq(state.rows[0].reading->degradation, 0.5, 1e-6);
	cr_assert_eq(top_row_blame(&state.rows[0])->verdict, VERDICT_NEIGHBOUR);
	cr_expect_str_eq(blame_culprit(top_row_blame(&state.rows[0]))->name, "batch");
}

/* One in each 40 s. The third ends with second 119. */
Test(top, the_episodes_are_those_of_the_whole_trace_and_enter_goes_to_one)
{
	open_scene(0);
	press("0e");
	while (state.episodes.unfinished)
		press("");
	cr_assert_eq(state.episodes.list.count, SECONDS / 40);
	press("jj\n");
	cr_expect_eq(playback.position, 119);
	cr_expect_eq(state.page, PAGE_TENANT);
	cr_expect_str_eq(top_state_opened(&state)->tenant->name, "web");
}

Test(top, a_tenants_page_has_its_baseline_history_vcpus_and_neighbours)
{
	struct top_page_text page;

	open_scene(0);
	press("$\n");
	page = top_page_of_tenant(&state, 80, 20);
	expect_line(&page, "1.00, learned");
	expect_line(&page, "DEGR    50.0% 50.0%");
	expect_line(&page, "   7  30.0%  10.0%   1.25");
	expect_line(&page, "CPU  60.0%");
	top_page_release(&page);
}

Test(top, a_tenant_that_hardly_ran_does_not_lead_by_its_wait)
{
	const struct tenant tenants[] = { { .id = 1 }, { .id = 2 }, { .id = 3 } };
	const struct tenant_state states[] = {
		{ &tenants[0], .now = { .cpus = 0.00001, .wait_slowdown = 50 } },
		{ &tenants[1], .now = { .cpus = 0.5, .wait_slowdown = 0.2 } },
		{ &tenants[2], .now = { .cpus = 0.005, .wait_slowdown = 30 } }, /* Starved. */
	};
	struct top_row rows[3];

	for (int i = 0; i < 3; i++)
		rows[i] = top_row_of(NULL, &states[i]);
	top_rows_sort(rows, 3, (struct top_order){ .column = top_column_named("wait") });
	for (int i = 0; i < 3; i++)
		cr_expect_eq(rows[i].state, &states[2 - i]);
}

Test(top, keys_sort_and_filter)
{
	open_scene(0);
	press("$r");
	cr_expect_float_eq(state.rows[0].reading->degradation, 0, 1e-6);
	press("<");
	cr_expect_str_eq(at_cursor(), "batch"); /* By CPI. */
	press("/POD\nG");
	cr_expect_eq(state.row_count, 2);
	cr_expect_str_eq(at_cursor(), "数据库");
	press("\033/q\n\n");
	cr_expect(!state.done && !state.row_count && state.page == PAGE_LIST);
}

Test(top, keys_move_in_time_and_stop_at_the_ends)
{
	const struct {
		const char *keys;
		int64_t second;
	} moves[] = { { "h", 0 },   { "lll", 3 },  { "]", 63 }, { "[[", 0 },
		      { "5", 200 }, { "}l", 399 }, { " ", 0 } };

	open_scene(0);
	for (size_t i = 0; i < COUNT_OF(moves); i++) {
		press(moves[i].keys);
		cr_expect_eq(playback.shown.start_ns, (1000 + moves[i].second) * NS_PER_S,
			     "after '%s'", moves[i].keys);
	}
}

Test(top, steps_reach_every_interval_though_the_clock_was_set_back)
{
	open_scene(-100);
	press("5h");
	cr_expect_eq(playback.shown.start_ns, 1199 * NS_PER_S);
	press("l");
	cr_expect_eq(playback.shown.start_ns, 1100 * NS_PER_S);
	press("$");
	cr_expect_eq(playback.position, SECONDS - 1);
}

Test(top, whatever_keys_led_there_the_rows_are_those_of_the_interval)
{
	const char keys[] = "hhllll[]{}0123456789$ jkgG<>re?\n\033";
	uint64_t seed = 1;

	open_scene(0);
	for (int round = 0; round < 300; round++) {
		size_t count;

		press((char[]){ keys[draw(&seed, strlen(keys))], '\0' });
		cr_assert(state.row_count == 3 && state.cursor < 3);
		cr_assert_float_eq(observer_states(playback.observer, &count)[1].now.cost,
				   playback.position % 40 >= 20 ? 1.5 : 1, 1e-6);
	}
}
