#include "user/import/perf_row.h"

#include <ctype.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/trace/interval.h"

#define SECONDS_MAX 1e9

static bool has_decimals(struct perf_field field)
{
	return field.length && strspn(field.text, "0123456789") < field.length;
}

/* A long double holds every 64-bit count. */
static long double value_of(struct perf_field field)
{
	long double value = 0, scale = 1;
	bool decimals = false;

	while (has_decimals(field) && field.text[field.length - 1] == '0')
		field.length--;
	for (size_t i = 0; i < field.length; i++) {
		if (!isdigit((unsigned char)field.text[i])) {
			decimals = true;
			continue;
		}
		value = 10 * value + (field.text[i] - '0');
		scale *= decimals ? 10 : 1;
	}
	return value / scale;
}

static char *cut_out(char *line, struct perf_field field)
{
	char *text;

	if (!field.text)
		return NULL;
	text = line + (field.text - line);
	text[field.length] = '\0';
	return text;
}

static void read_count(const struct perf_fields *fields, bool json, struct perf_row *row)
{
	const struct perf_field unit = fields->unit, value = fields->count;
	/* Until 2018 the clocks had no unit, and only their decimals showed milliseconds. */
	const bool ms = unit.length
				? !strncasecmp(unit.text, "msec", 4)
				: !json && has_decimals(value) && strcasestr(row->event, "-clock");

	if (*value.text == '<')
		row->state = strncasecmp(value.text, "<not c", 6) ? PERF_NOT_SUPPORTED
								  : PERF_NOT_COUNTED;
	else
		row->count = value_of(value) * (ms ? NS_PER_MS : 1);
	row->whole = ms || !unit.length || !strncasecmp(unit.text, "ns", 2);
}

enum perf_line perf_row_parse(char *line, const char *separator, struct perf_row *row)
{
	struct perf_fields fields = { 0 };
	const enum perf_line kind = perf_line_match(line, separator, &fields);
	long double seconds, run_ns;

	if (kind != PERF_LINE_ROW)
		return kind;
	seconds = value_of(fields.time);
	run_ns = value_of(fields.run);
	if (!(seconds < SECONDS_MAX))
		return PERF_LINE_DAMAGED;
	*row = (struct perf_row){
		.time_ns = fields.time.text ? (int64_t)(seconds * NS_PER_S + 0.5) : UNKNOWN,
		.run_ns = fields.run.text ? (run_ns < INT64_MAX ? (int64_t)run_ns : 0) : UNKNOWN,
		.share = fields.share.text ? (double)value_of(fields.share) / 100 : 1,
		.cpus = (double)value_of(fields.metric),
		.place = fields.place.text ? cut_out(line, fields.place) : "",
		.event = cut_out(line, fields.event),
		.cgroup = cut_out(line, fields.cgroup),
	};
	read_count(&fields, !*separator, row);
	return PERF_LINE_ROW;
}
