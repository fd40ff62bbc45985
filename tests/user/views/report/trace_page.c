#include "user/views/report/trace_page.h"

#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/clock.h"
#include "user/base/memory.h"

#define MS NS_PER_MS

static struct cpu_place cpus[] = { { 0, .cache = 0 }, { 1, .cache = 1 } };
static struct trace_header header = { .metric = METRIC_CPI, .cpus = cpus, .cpu_count = 2 };

static struct sample sample_of(const struct tenant *tenant, uint64_t places, int64_t cpu_ms,
			       int64_t wait_ms, int cpi)
{
	const bool counted = header.metric == METRIC_CPI;

	return (struct sample){ .tenant = tenant,
				.places = places,
				.counted = counted,
				.waits = { [9] = wait_ms / 40 },
				.counts = { [COUNT_LONGEST_WAIT_NS] = wait_ms ? 40 * MS : 0,
					    [COUNT_CPU_NS] = cpu_ms * MS,
					    [COUNT_WAIT_NS] = wait_ms * MS,
					    [COUNT_SWITCHES] = 100,
					    [COUNT_WORK] = UNKNOWN,
					    [COUNT_CYCLES] = counted ? cpu_ms * MS : UNKNOWN,
					    [COUNT_INSTRUCTIONS] =
						    counted ? cpu_ms * MS / cpi : UNKNOWN } };
}

/* For ten seconds in twenty, <hog> doubles web's CPI of 1, and makes it wait as long as it runs.
 * The others have a CPU and a cache to themselves. */
static void write_scene(const char *path, int seconds, size_t count)
{
	struct tenant *const tenants = xcalloc(count, sizeof(*tenants));
	struct sample *const samples = xcalloc(count, sizeof(*samples));
	struct trace_writer *writer;

	for (size_t i = 0; i < count; i++)
		tenants[i] = (struct tenant){ .id = i + 1, .name = "calm", .kind = "vm" };
	tenants[0].name = "web";
	tenants[count - 1].name = "<hog>";
	cr_assert_eq(trace_create(path, &header, false, &writer, ERROR), 0);
	for (int second = 0; second < seconds; second++) {
		const bool on = second / 10 % 2;
		const struct interval interval = { .start_ns = second * NS_PER_S,
						   .duration_ns = NS_PER_S,
						   .samples = samples,
						   .sample_count = count - !on };

		for (size_t i = 1; i < count; i++)
			samples[i] = sample_of(&tenants[i], 2, 2, 0, 1);
		samples[0] = sample_of(&tenants[0], 1, 400, on ? 400 : 0, 1 + on);
		samples[0].counts[COUNT_NEIGHBOUR_WAIT_NS] = samples[0].counts[COUNT_WAIT_NS];
		samples[0].holders[0] = (struct holder){ count, 400 * MS };
		samples[0].holder_count = on;
		samples[count - 1] = sample_of(&tenants[count - 1], 1, 600, 0, 1);
		cr_assert_eq(trace_append(writer, &interval, ERROR), 0);
	}
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	free(samples);
	free(tenants);
}

static const char *page_on_scene(int seconds, size_t count, const char *glob)
{
	static char text[1 << 20];
	const char *const path = scratch_path("scene.trace");
	FILE *const page = fmemopen(text, sizeof(text), "w");
	struct baselines *const baselines = baselines_new();
	struct report_data *data;
	struct trace_reader *reader;

	write_scene(path, seconds, count);
	if (header.metric == METRIC_CPI)
		baselines_add(baselines, "web", (struct baseline){ BASELINE_TRACE, 1, 0 });
	cr_assert_eq(trace_open(path, &reader, ERROR), 0);
	cr_assert_eq(report_data_read(reader, trace_span(reader), baselines, glob, &data, ERROR),
		     0);
	report_trace(page, "scene", glob, trace_header(reader), data);
	fclose(page);
	report_data_free(data);
	baselines_free(baselines);
	trace_close(reader);
	return text;
}

#define expect_part(page, part) cr_expect(strstr(page, part), "the page lacks %s", part)

/* By hand: 800 ms of cycles buy 600 ms of instructions, a third too few, and wait 400 ms. The
 * p99 lies 99% of the way from its bucket's 20 ms to the longest wait. */
Test(trace_page, totals_are_ratios_of_sums_and_the_culprit_is_linked)
{
	const char *const page = page_on_scene(80, 3, NULL);

	expect_part(page, "web</a></td><td>vm</td><td class='n'>40.0%</td><td class='n'>50.0%</td>"
			  "<td class='n'>39.8 ms</td><td class='n'>40 ms</td>"
			  "<td class='n'>0.0%</td><td class='n'>33.3%</td><td>trace</td>"
			  "<td><a href='#tenant-3'>&#60;hog&#62;</a>");
	expect_part(page, "&#62;</a></td><td>vm</td><td class='n'>30.0%</td>");
	expect_part(page, "<section id='tenant-3'>");
	cr_expect_null(strstr(page, "<hog>"));
	cr_expect_null(strstr(page, "no hardware counters"));
}

Test(trace_page, without_counters_degradation_is_unknown_and_wait_still_blames)
{
	const char *page;

	header.metric = METRIC_NONE;
	page = page_on_scene(80, 3, "web");
	expect_part(page, "no hardware counters");
	expect_part(page, "<td class='n'>-</td><td>-</td><td>&#60;hog&#62;</td>");
	expect_part(page, "</header>\n<section id='verdicts'><p class='verdict neighbour'><b>web "
			  "is slowed by &#60;hog&#62;: waiting for a CPU 40% of the time</b>");
	expect_part(page, "<tr><td>30.000</td><td>40.000</td><td><a "
			  "href='#tenant-1'>web</a></td><td>wait</td><td "
			  "class='n'>40%</td><td>&#60;hog&#62;</td></tr>");
	expect_part(page, "s CPU</b> <small>&#60;hog&#62; · peak 60.0%");
	cr_expect_null(strstr(page, "<b>Degradation</b>"));
	cr_expect_null(strstr(page, "calm"));
}

Test(trace_page, a_load_is_cut_and_the_page_says_so)
{
	const char *const page = page_on_scene(40, 250, NULL);

	expect_part(page, "<section id='tenant-250'>"); /* The busiest. */
	expect_part(page, "238 more, without plots");
	expect_part(page, "The last 50 are left out");
	cr_expect_lt(strlen(page), 200000);
}
