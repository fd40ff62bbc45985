/* The exported, seen through its page. Expected values are worked by hand. */
#include <locale.h>

#include "tests/user/service/exporter.h"

static struct cpu_place one_cpu;
static const struct trace_header header = { .metric = METRIC_CPI,
					    .cpus = &one_cpu,
					    .cpu_count = 1 };
static const struct tenant db = { .id = 1, .name = "db" }, etl = { .id = 2, .name = "etl" };
static struct baselines *baselines;
static struct exported_tenants *exported;
static struct prometheus_view view;
static char *text;

static void set_up(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	baselines = baselines_new();
	view.exported = exported = exported_tenants_new(&header, baselines, EXPIRE_S * NS_PER_S);
}

static void tear_down(void)
{
	exported_tenants_free(exported);
	baselines_free(baselines);
	free(text);
}

TestSuite(prometheus, .init = set_up, .fini = tear_down);

static const char *page(void)
{
	size_t size;
	FILE *stream;

	free(text);
	stream = xmemstream(&text, &size);
	prometheus_print(&view, stream);
	fclose(stream);
	return text;
}

#define expect_line(line) cr_expect(strstr(page(), "\n" line "\n"), "no %s in:\n%s", line, text)
#define expect_none(part) cr_expect(!strstr(page(), part), "%s in:\n%s", part, text)

static void run(const struct tenant *tenant, double cpi, int seconds)
{
	for (int i = 0; i < seconds; i++)
		add_second(exported, (struct sample[]){ busy(tenant, cpi) }, 1);
}

Test(prometheus, counters_add_up_across_gaps_and_what_is_unknown_has_no_series)
{
	struct sample sample = busy(&db, 0);

	sample.counts[COUNT_WAIT_NS] = 5;
	add_second(exported, &sample, 1);
	run(&db, 0, 1);
	exported_tenants_add(exported,
			     &(struct interval){ .duration_ns = NS_PER_S, .lost_ns = NS_PER_MS });
	expect_line("# TYPE cotenant_cpu_seconds_total counter");
	expect_line("cotenant_cpu_seconds_total{tenant=\"db\"} 2.000000000");
	expect_line("cotenant_wait_seconds_total{tenant=\"db\"} 0.000000005");
	expect_line("cotenant_monitor_intervals_total 3");
	expect_line("cotenant_monitor_lost_seconds_total 0.001000000");
	expect_none("cotenant_cycles");
	expect_none("degradation");
	expect_none("baseline");
}

/* The trace's buckets 0, 4, 5 and 15 end at 50 us, 1 ms, 2 ms and never. */
Test(prometheus, waits_are_a_cumulative_histogram)
{
	struct sample sample = busy(&db, 0);

	run(&db, 0, 1);
	expect_none("wait_duration");
	sample.counts[COUNT_WAIT_NS] = 3010 * NS_PER_MS;
	sample.counts[COUNT_LONGEST_WAIT_NS] = 3 * NS_PER_S;
	sample.waits[0] = 10;
	sample.waits[4] = 5;
	sample.waits[5] = 3;
	sample.waits[15] = 1;
	add_second(exported, &sample, 1);
	add_second(exported, &sample, 1);
	expect_line("# TYPE cotenant_wait_duration_seconds histogram");
	expect_line("cotenant_wait_duration_seconds_bucket{tenant=\"db\",le=\"0.0001\"} 20");
	expect_line("cotenant_wait_duration_seconds_bucket{tenant=\"db\",le=\"0.001\"} 30");
	expect_line("cotenant_wait_duration_seconds_bucket{tenant=\"db\",le=\"0.5\"} 36");
	expect_line("cotenant_wait_duration_seconds_bucket{tenant=\"db\",le=\"+Inf\"} 38");
	expect_line("cotenant_wait_duration_seconds_sum{tenant=\"db\"} 6.020000000");
	expect_line("cotenant_wait_duration_seconds_count{tenant=\"db\"} 38");
}

Test(prometheus, memory_is_the_latest_and_devices_add_up_over_namesakes)
{
	const struct tenant twin = { .id = 2, .name = "db" };
	struct device_io devices[] = { { "sda", 1, 20, 3 }, { "sdb", 4, 50, UNKNOWN } };
	struct sample samples[] = { busy(&db, 0), busy(&twin, 0) };

	for (size_t i = 0; i < 2; i++) {
		samples[i].counts[COUNT_MEMORY_BYTES] = i ? 200 : 100;
		samples[i].devices = &devices[1 - i];
		samples[i].device_count = 1 + i;
	}
	add_second(exported, samples, 2);
	add_second(exported, samples, 2);
	expect_line("# TYPE cotenant_memory_bytes gauge");
	expect_line("cotenant_memory_bytes{tenant=\"db\"} 300");
	expect_line("cotenant_device_written_bytes_total{tenant=\"db\",device=\"sda\"} 40");
	expect_line("cotenant_device_written_bytes_total{tenant=\"db\",device=\"sdb\"} 200");
	expect_none("requests_total{tenant=\"db\",device=\"sdb\"}");
}

Test(prometheus, a_lasting_change_makes_a_profile_stale)
{
	baselines_add(baselines, "db", (struct baseline){ BASELINE_PROFILE, 2, 0 });
	run(&db, 2, 1);
	expect_none("drift");
	run(&db, 2, 30);
	expect_line("cotenant_drift_ratio{tenant=\"db\"} 0");
	expect_line("cotenant_profile_info{tenant=\"db\",status=\"ok\"} 1");
	run(&db, 3, 30);
	expect_line("cotenant_drift_ratio{tenant=\"db\"} 0.5");
	expect_line("cotenant_profile_info{tenant=\"db\",status=\"stale\"} 1");
	expect_none("predict");
}

Test(prometheus, namesakes_are_told_apart_by_any_label_or_else_summed)
{
	const struct tenant tenants[] = {
		{ .id = 1, .name = "a", .uuid = "u" },
		{ .id = 2, .name = "a", .namespace = "n" },
		{ .id = 3, .name = "a" },
		{ .id = 4, .name = "a", .uuid = "" },
		{ .id = 5, .name = "\xff" },
		{ .id = 6, .name = "\\xff" },
	};
	struct sample samples[COUNT_OF(tenants)];

	for (size_t i = 0; i < COUNT_OF(tenants); i++)
		samples[i] = busy(&tenants[i], 0);
	add_second(exported, samples, COUNT_OF(samples));
	expect_line("cotenant_cpu_seconds_total{tenant=\"a\",uuid=\"u\"} 1.000000000");
	expect_line("cotenant_cpu_seconds_total{tenant=\"a\",namespace=\"n\"} 1.000000000");
	expect_line("cotenant_cpu_seconds_total{tenant=\"a\"} 2.000000000");
	expect_line("cotenant_cpu_seconds_total{tenant=\"\\\\xff\"} 2.000000000");
	expect_line("cotenant_monitor_tenants 4");
}

Test(prometheus, random_names_give_distinct_valid_series_that_lose_no_time)
{
	static const char *const pieces[] = { "", "\"", "\\", "\n", "\\n", "\xff", "\\xff", "é" };
	enum {
		TENANTS = 300
	};
	const char *series[TENANTS];
	size_t count = 0;
	uint64_t seed = 1;
	double seconds = 0;

	exported->expire_ns = INT64_MAX;
	for (uint32_t id = 1; id <= TENANTS; id++) {
		const char *const first = pieces[draw(&seed, COUNT_OF(pieces))];
		struct tenant tenant = { .id = id,
					 .name = xasprintf("%s%s", first,
							   pieces[draw(&seed, COUNT_OF(pieces))]) };

		add_second(exported, (struct sample[]){ busy(&tenant, 0) }, 1);
		tenant_release(&tenant);
	}
	cr_assert_neq(mbstowcs(NULL, page(), 0), (size_t)-1);
	for (char *rest = text, *line; (line = strtok_r(rest, "\n", &rest));) {
		cr_assert(*line == '#' || strstr(line, "cotenant_") == line, "%s", line);
		if (strstr(line, "cotenant_cpu_seconds_total") != line)
			continue;
		seconds += strtod(strrchr(line, ' '), NULL);
		*strrchr(line, ' ') = '\0';
		for (size_t i = 0; i < count; i++)
			cr_assert_str_neq(series[i], line);
		series[count++] = line;
	}
	cr_expect_eq(seconds, TENANTS);
}

Test(prometheus, vcpus_are_opt_in)
{
	struct vcpu vcpus[] = { { 0, 1, 2, UNKNOWN, UNKNOWN }, { 3, 10, 20, UNKNOWN, UNKNOWN } };
	struct sample sample = busy(&db, 0);

	sample.vcpus = &vcpus[1];
	sample.vcpu_count = 1;
	add_second(exported, &sample, 1);
	sample.vcpus = vcpus;
	sample.vcpu_count = 2;
	add_second(exported, &sample, 1);
	expect_none("vcpu");
	view.vcpus = true;
	expect_line("cotenant_vcpu_cpu_seconds_total{tenant=\"db\",vcpu=\"0\"} 0.000000001");
	expect_line("cotenant_vcpu_wait_seconds_total{tenant=\"db\",vcpu=\"3\"} 0.000000040");
	expect_none("vcpu_cycles");
}

/* A second at CPI 1 and one at CPI 2 do the work of a second and a half at the baseline. */
Test(prometheus, degradation_is_a_gauge_and_a_pair_of_counters)
{
	baselines_add(baselines, "db", (struct baseline){ BASELINE_PROFILE, 1, 0 });
	run(&db, 1, 1);
	run(&db, 2, 1);
	expect_line("cotenant_degradation_ratio{tenant=\"db\"} 1");
	expect_line("cotenant_baseline_cpi{tenant=\"db\",baseline=\"profile\"} 1");
	expect_line("cotenant_compared_cpu_seconds_total{tenant=\"db\"} 2.000000000");
	expect_line("cotenant_baseline_cpu_seconds_total{tenant=\"db\"} 1.500000000");
}

Test(prometheus, the_culprit_is_named)
{
	baselines_add(baselines, "db", (struct baseline){ BASELINE_PROFILE, 1, 0 });
	run(&db, 1, 30);
	expect_none("blame");
	for (int i = 0; i < 60; i++) {
		const bool on = i / 10 % 2;

		add_second(exported, (struct sample[]){ busy(&db, 1 + on), busy(&etl, 1) }, 1 + on);
	}
	expect_line("cotenant_blame_info{tenant=\"db\",verdict=\"neighbour\",culprit=\"etl\"} 1");
}

/* db restarts in every interval. Its first life waits 0.1 s for etl, and its second 0.2 s for etl
 * and 0.1 s for zip. */
Test(prometheus, a_current_harm_has_its_size_start_and_culprits_over_all_namesakes)
{
	const struct tenant zip = { .id = 3, .name = "zip" }, twin = { .id = 4, .name = "db" };
	struct sample samples[] = { busy(&db, 0), busy(&etl, 0), busy(&zip, 0), busy(&twin, 0) };

	samples[0].counts[COUNT_WAIT_NS] = samples[0].counts[COUNT_NEIGHBOUR_WAIT_NS] =
		100 * NS_PER_MS;
	samples[0].holders[samples[0].holder_count++] = (struct holder){ etl.id, 100 * NS_PER_MS };
	samples[3].counts[COUNT_WAIT_NS] = samples[3].counts[COUNT_NEIGHBOUR_WAIT_NS] =
		300 * NS_PER_MS;
	samples[3].holders[samples[3].holder_count++] = (struct holder){ etl.id, 200 * NS_PER_MS };
	samples[3].holders[samples[3].holder_count++] = (struct holder){ zip.id, 100 * NS_PER_MS };
	run(&db, 0, 7);
	for (int i = 0; i < 5; i++)
		add_second(exported, samples, COUNT_OF(samples));
	expect_line("cotenant_harm_ratio{tenant=\"db\",harm=\"wait\",verdict=\"neighbour\"} 0.4");
	expect_line("cotenant_harm_start_time_seconds{tenant=\"db\",harm=\"wait\"} 7.000");
	expect_line(
		"cotenant_culprit_share_ratio{tenant=\"db\",harm=\"wait\",culprit=\"etl\"} 0.75");
	expect_line(
		"cotenant_culprit_share_ratio{tenant=\"db\",harm=\"wait\",culprit=\"zip\"} 0.25");

	exported->latest.start_ns += 3600 * NS_PER_S; /* As after a restart of the exporter. */
	run(&db, 0, 1);
	expect_none("harm");
	expect_none("blame");
}

Test(prometheus, a_cost_per_work_is_in_seconds_and_not_called_cpi)
{
	static struct trace_header of_work;
	struct sample sample = busy(&db, 0);

	of_work = header;
	of_work.metric = METRIC_CPU_TIME_PER_WORK;
	exported_tenants_free(exported);
	view.exported = exported = exported_tenants_new(&of_work, baselines, EXPIRE_S * NS_PER_S);
	baselines_add(baselines, "db", (struct baseline){ BASELINE_TRACE, .cost = 2 * NS_PER_MS });
	sample.counts[COUNT_WORK] = 500;
	add_second(exported, &sample, 1);
	expect_line("cotenant_work_total{tenant=\"db\"} 500");
	expect_line("cotenant_baseline_work_cpu_seconds{tenant=\"db\",baseline=\"trace\"} 0.002");
	expect_none("baseline_cpi");
	expect_none("CPI");
}

Test(prometheus, an_effect_is_recalled_from_the_trace_under_another_id)
{
	const struct tenant before = { .id = 1, .name = "db", .kind = "vm" };
	const struct tenant after = { .id = 7, .name = "db", .kind = "vm" };
	const struct tenant rival = { .id = 8, .name = "etl", .kind = "vm" };
	struct trace_writer *writer;
	struct trace_reader *reader;

	cr_assert_eq(trace_continue(scratch_path("t"), &header, 3600 * NS_PER_S, &writer, ERROR),
		     0);
	for (int i = 0; i < 100; i++) {
		const bool on = i / 10 % 2;
		struct sample samples[] = { busy(&before, on ? 1.5 : 1), busy(&rival, 1) };

		cr_assert_eq(trace_append(writer,
					  &(struct interval){ .start_ns = i * NS_PER_S,
							      .duration_ns = NS_PER_S,
							      .samples = samples,
							      .sample_count = 1 + on },
					  ERROR),
			     0);
	}
	cr_assert_eq(trace_finish(writer, ERROR), 0);
	cr_assert_eq(trace_open(scratch_path("t"), &reader, ERROR), 0);
	cr_assert_eq(exported_tenants_recall(exported, reader, 3600 * NS_PER_S, ERROR), 0);
	trace_close(reader);
	expect_line("cotenant_monitor_tenants 0");

	add_second(exported, (struct sample[]){ busy(&after, 1.5), busy(&rival, 1) }, 2);
	expect_line("cotenant_cpu_seconds_total{tenant=\"db\",kind=\"vm\"} 1.000000000");
	expect_line("cotenant_degradation_ratio{tenant=\"db\",kind=\"vm\"} 0.5");
}

Test(prometheus, series_expire_and_churn_leaves_nothing_behind)
{
	run(&db, 0, 1);
	run(&etl, 0, EXPIRE_S - 1);
	expect_line("cotenant_monitor_tenants 2");
	run(&etl, 0, 1);
	expect_none("\"db\"");
	for (uint32_t i = 0; i < 3 * HISTORY_WINDOW; i++)
		add_load(exported, 10 + 5 * i, 5);
	cr_expect_leq(exported->member_count, 5UL * (HISTORY_WINDOW + 1));
	expect_line("cotenant_monitor_tenants 50");
}

Test(prometheus, tenants_past_the_limit_are_summed)
{
	add_load(exported, 1, EXPORTED_TENANTS_MAX + 3);
	cr_expect_eq(exported->member_count, EXPORTED_TENANTS_MAX + 1);
	expect_line("cotenant_cpu_seconds_total{tenant=\"(others)\",kind=\"other\"} 3.000000000");
}
