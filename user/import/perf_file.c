#include "user/import/perf_file.h"

#include <ctype.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/text.h"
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

#define RECIPE "perf stat -x, -I 1000 -e cycles,instructions -o FILE"
#define HEADER "started on "
#define YEAR_MAX 2200

static bool is_for_people(const char *line)
{
	return strstr(line, "Performance counter stats for") ||
	       (*line == '#' && strstr(line, "  time ") && strstr(line, " counts "));
}

/* The length of a terminal's code for a colour, or the one that grep adds to it; 0 for none. */
static size_t code_length(const char *text)
{
	size_t length = strlen("\033[");

	if (!text_starts(text, "\033["))
		return 0;
	length += strspn(text + length, "0123456789;:");
	return text[length] == 'm' || text[length] == 'K' ? length + 1 : 0;
}

/* Quotes around the fields of -x are a spreadsheet's. Commas between its thousands must not come
 * out as separators, so they become apostrophes, which no row matches. */
static int next_line(struct lines *lines)
{
	const int result = lines_next(lines);
	char *kept = lines->text;
	bool quoted = false, json;

	if (result != 1)
		return result;
	lines_plain_spaces(lines);
	json = strstr(lines->text, "-value\"") || strstr(lines->text, "{\"");
	for (const char *at = lines->text; *at; at++) {
		if (*at == '\033' && code_length(at))
			at += code_length(at) - 1;
		else if (*at == '"' && !json)
			quoted = !quoted;
		else if (quoted && *at == ',' && strspn(at + 1, "0123456789") == strlen("000"))
			*kept++ = '\'';
		else
			*kept++ = *at;
	}
	*kept = '\0';
	return 1;
}

static int find_layout(struct perf_file *file)
{
	struct lines *const lines = &file->lines;
	struct perf_row row;
	int result;

	while ((result = next_line(lines)) == 1) {
		if (is_for_people(lines->text))
			return fail_here(lines,
					 "this is perf's table for people; run it with -x, or -j");
		if (*lines->text == '#' || !perf_line_separator(lines->text, file->separator) ||
		    perf_row_parse(lines->text, file->separator, &row) != PERF_LINE_ROW)
			continue;
		file->timed = row.time_ns != UNKNOWN;
		file->has_cgroups = row.cgroup;
		file->has_run_time = row.run_ns != UNKNOWN;
		return 0;
	}
	return result
		       ?: fail_file(lines, -EBADMSG,
				    "no line holds a count as perf stat writes it; use the "
				    "unedited file of: %s",
				    RECIPE);
}

int perf_file_open(const char *path, struct perf_file *file, struct error *error)
{
	int err;

	*file = (struct perf_file){ 0 };
	err = lines_open(path, MAX_FILE_MIB, &file->lines, error);
	if (err)
		return err;
	file->start = lines_mark(&file->lines);
	err = find_layout(file);
	perf_file_rewind(file);
	return err;
}

void perf_file_rewind(struct perf_file *file)
{
	lines_return(&file->lines, file->start);
	file->headers = file->rows_in_run = file->foreign_count = 0;
	file->started_ns = 0;
	file->cut_short = false;
}

/* perf writes its local time, and no zone. */
static int read_header(struct perf_file *file, const char *date)
{
	struct tm time = { .tm_isdst = -1 };

	file->headers++;
	file->rows_in_run = 0;
	if (!strptime(date, " %a %b %d %T %Y", &time) || time.tm_year < 70 ||
	    time.tm_year + 1900 >= YEAR_MAX)
		return fail_here(&file->lines, "expected a date such as 'Mon Jan  5 13:00:00 "
					       "2026'; correct it, or remove the line");
	file->started_ns = mktime(&time) * NS_PER_S;
	return 0;
}

static enum perf_line parse(struct perf_file *file, struct perf_row *row)
{
	const enum perf_line kind = perf_row_parse(file->lines.text, file->separator, row);

	if (kind != PERF_LINE_ROW)
		return kind;
	if ((row->cgroup != NULL) != file->has_cgroups ||
	    (row->run_ns != UNKNOWN) != file->has_run_time)
		return PERF_LINE_DAMAGED;
	if ((row->time_ns != UNKNOWN) == file->timed)
		return PERF_LINE_ROW;
	/* With -j or --no-csv-summary, only the missing time marks a row of --summary. */
	return file->timed && file->rows_in_run ? PERF_LINE_DERIVED : PERF_LINE_DAMAGED;
}

int perf_file_next(struct perf_file *file, struct perf_row *row)
{
	struct lines *const lines = &file->lines;
	int result;

	while ((result = next_line(lines)) == 1) {
		const char *const text = lines->text + strspn(lines->text, " \t");
		const char *const header = *text == '#' ? text + strspn(text, "# \t") : "";
		enum perf_line kind;

		if (text_starts_any_case(header, HEADER) && !feof(lines->stream) &&
		    (result = read_header(file, header + strlen(HEADER))))
			break;
		if (*text == '#' || !text[strspn(text, file->separator)])
			continue;
		if (strlen(lines->text) > PERF_LINE_MAX)
			return fail_here(lines,
					 "the line is past the limit of %d bytes; use the file as "
					 "perf stat -o FILE wrote it",
					 PERF_LINE_MAX);
		kind = parse(file, row);
		if (kind == PERF_LINE_ROW && !(row->count < INT64_MAX))
			return fail_here(
				lines, "the count is past the limit of 2^63; remove its interval");
		if (kind == PERF_LINE_ROW) {
			file->rows_in_run++;
			return 1;
		}
		if (kind != PERF_LINE_DERIVED && feof(lines->stream) && file->timed)
			file->cut_short = true;
		else if (kind == PERF_LINE_DAMAGED)
			return fail_here(
				lines,
				"expected a plain count, a unit and an event, laid out as in the "
				"first row; use the file as perf stat -o FILE wrote it");
		else if (kind == PERF_LINE_FOREIGN && !file->foreign_count++)
			file->first_foreign = lines->number;
	}
	return result;
}
