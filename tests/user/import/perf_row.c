#include "user/import/perf_file.h"

#include <stdio.h>

#include "tests/support/support.h"
#include "user/base/memory.h"
#include "user/trace/interval.h"

#define PICK(seed, array) (array)[draw(seed, COUNT_OF(array))]

/* The parts of a row, which print_row() joins as perf's stat-display.c does. */
struct layout {
	const char *separator, *place, *event, *cgroup;
	char mark;
	bool timed, repeated, has_run_time, ms;
	unsigned long count;
};

static struct layout draw_layout(uint64_t *seed)
{
	static const char *const separators[] = { ",", ";",  "\t", " ",   "|",  ":",
						  "#", "::", ", ", " | ", "SEP" };
	static const char *const places[] = {
		"",   "CPU12",        "S0-D0-C3",       "S1-C0",         "S0",
		"N1", "S0-D0-L3-ID2", "kworker/0:1-77", "CPU 0/KVM-4242"
	};
	static const char *const events[] = { "cycles", "cycles:u", "cpu_core/instructions/k",
					      "instructions:ppp" };
	static const char *const cgroups[] = { NULL, "web", "7", "/", "a.slice/b\\x2dc.scope", "" };
	struct layout layout = { .separator = PICK(seed, separators) };

	layout.place = PICK(seed, places);
	layout.cgroup = PICK(seed, cgroups);
	layout.mark = ".,"[draw(seed, 2)];
	layout.timed = draw(seed, 2);
	layout.repeated = draw(seed, 2);
	layout.has_run_time = draw(seed, 2);
	layout.ms = !draw(seed, 3);
	layout.event = layout.ms ? "task-clock" : PICK(seed, events);
	layout.count = draw(seed, 1ul << draw(seed, 40));
	return layout;
}

static void print_prefix(FILE *out, const struct layout *layout)
{
	const char *const s = layout->separator;

	if (layout->timed)
		fprintf(out, "    12.000000345%s", s);
	if (*layout->place)
		fprintf(out, "%s%s", layout->place, s);
	if (*layout->place == 'S' || *layout->place == 'N')
		fprintf(out, "2%s", s);
}

static void print_row(FILE *out, const struct layout *layout)
{
	const char *const s = layout->separator;

	print_prefix(out, layout);
	fprintf(out, "%lu", layout->count);
	if (layout->ms)
		fprintf(out, "%c25%s%s", layout->mark, s, layout->has_run_time ? "msec" : "");
	fprintf(out, "%s%s%s", layout->ms ? "" : s, s, layout->event);
	if (layout->cgroup)
		fprintf(out, "%s%s", s, layout->cgroup);
	if (layout->repeated)
		fprintf(out, "%s15%c50%%", s, layout->mark);
	if (layout->has_run_time)
		fprintf(out, "%s4500%s62%c50%s%s", s, s, layout->mark, s, s);
}

static void write_line(char *line, size_t size, const struct layout *layout)
{
	FILE *const out = fmemopen(line, size, "w");

	print_row(out, layout);
	fclose(out);
}

Test(perf_row, any_layout_with_any_separator_reads_back)
{
	uint64_t seed = 1;

	for (int i = 0; i < 5000; i++) {
		const struct layout layout = draw_layout(&seed);
		char line[256], shown[256], separator[PERF_SEPARATOR_SIZE];
		struct perf_row row;

		write_line(line, sizeof(line), &layout);
		memcpy(shown, line, sizeof(line));
		cr_assert(perf_line_separator(line, separator) &&
				  !strcmp(separator, layout.separator) &&
				  perf_row_parse(line, separator, &row) == PERF_LINE_ROW,
			  "'%s' in: %s", separator, shown);
		cr_assert(row.time_ns == (layout.timed ? 12000000345 : UNKNOWN) &&
				  !strcmp(row.place, layout.place) &&
				  !strcmp(row.event, layout.event) &&
				  !strcmp(row.cgroup ?: "none", layout.cgroup ?: "none") &&
				  row.count == (layout.ms ? layout.count * 1000000 + 250000
							  : layout.count) &&
				  row.run_ns == (layout.has_run_time ? 4500 : UNKNOWN) &&
				  row.share == (layout.has_run_time ? 0.625 : 1),
			  "%s", shown);
	}
}

Test(perf_row, a_damaged_line_gives_no_row_or_a_sane_one)
{
	static const char bytes[] = ",;:.-/ 09<>%\"{}Sx";
	uint64_t seed = 2;

	for (int i = 0; i < 20000; i++) {
		const struct layout layout = draw_layout(&seed);
		char line[256];
		struct perf_row row;

		write_line(line, sizeof(line), &layout);
		for (int changes = 0; changes < 3 && *line; changes++)
			line[draw(&seed, strlen(line))] = PICK(&seed, bytes);
		if (perf_row_parse(line, layout.separator, &row) == PERF_LINE_ROW)
			cr_assert(*row.event && row.count >= 0 && row.time_ns >= UNKNOWN);
	}
}

/* As printout() writes them for the default groups, such as TopdownL1. '_' is the separator. */
Test(perf_row, a_metric_without_a_count_is_passed_over_in_any_layout)
{
	static const char *const tails[] = { "_4500_62.50____TopdownL1 (big)", "_____4.5_% bound",
					     "_4500_62.50___4.5_% bound",
					     "_1.50%_4500_62.50____TopdownL2", "__" };
	uint64_t seed = 3;

	for (int i = 0; i < 2000; i++) {
		const struct layout layout = draw_layout(&seed);
		const char *const s = layout.separator;
		char line[256];
		FILE *const out = fmemopen(line, sizeof(line), "w");
		struct perf_row row;

		print_prefix(out, &layout);
		for (const char *at = PICK(&seed, tails); *at; at++)
			fputs(*at == '_' ? s : (char[]){ *at == '.' ? layout.mark : *at, '\0' },
			      out);
		fclose(out);
		cr_assert_eq(perf_row_parse(line, s, &row), PERF_LINE_DERIVED, "%s", line);
	}
}

Test(perf_row, json_without_an_event_is_passed_over_only_if_it_is_whole)
{
	char group[] =
		"{\"event-runtime\" : 7, \"pcnt-running\" : 50.00, \"metricgroup\" : \"L1\"}";
	char half[] = "{\"interval\" : 1.000000002, \"counter-";
	char uncounted[] = "{\"event\" : \"cycles\", \"metric-value\" : \"1.0\"}";
	struct perf_row row;

	cr_expect_eq(perf_row_parse(group, "", &row), PERF_LINE_DERIVED);
	cr_expect_eq(perf_row_parse(half, "", &row), PERF_LINE_DAMAGED);
	cr_expect_eq(perf_row_parse(uncounted, "", &row), PERF_LINE_DAMAGED);
}

Test(perf_row, commas_within_an_event_do_not_end_it)
{
	char line[] = "5,,cpu/event=0x3c,umask=0/u,web,10,100.00,,";
	struct perf_row row;

	cr_assert_eq(perf_row_parse(line, ",", &row), PERF_LINE_ROW);
	cr_expect_str_eq(row.event, "cpu/event=0x3c,umask=0/u");
	cr_expect_str_eq(row.cgroup, "web");
}

Test(perf_row, json_may_have_decimal_commas_backslashes_and_no_end)
{
	char line[] = "{\"interval\" : 1.000000002, \"cpu\" : \"3\", \"counter-value\" : "
		      "\"9007199254740993,000000\", \"unit\" : \"\", \"event\" : \"cycles\", "
		      "\"cgroup\" : \"a\\x2db\", \"event-runtime\" : 7, \"pcnt-running\" : 50,00, ";
	struct perf_row row;

	cr_assert_eq(perf_row_parse(line, "", &row), PERF_LINE_ROW);
	cr_expect_eq(row.time_ns, 1000000002);
	cr_expect_eq((int64_t)row.count, 9007199254740993);
	cr_expect_str_eq(row.place, "3");
	cr_expect_str_eq(row.cgroup, "a\\x2db");
	cr_expect_eq(row.share, 0.5);
}
