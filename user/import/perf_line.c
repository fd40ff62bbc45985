/* perf quotes nothing, so with -x the separator may also stand in an event, a cgroup or, as a
 * decimal comma, a number. A line is therefore matched against its grammar and not split:
 *
 *   [time] [place [cpus]] count unit event [cgroup] [variance%] [run share [metric unit]]
 *
 * Nor is -j always JSON: it has decimal commas, unescaped backslashes and unclosed braces. */
#include "user/import/perf_line.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/import/perf_events.h"
#include "user/trace/interval.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define BLANKS " \t"
#define PLACE_LENGTH_MAX 64
#define NS_DIGITS 9

/* Each matcher gives the end of what it matches at text, or NULL, which it also accepts. */

static const char *literal(const char *text, const char *word)
{
	const size_t length = strlen(word);

	return text && !strncasecmp(text, word, length) ? text + length : NULL;
}

static const char *blanks(const char *text)
{
	return text ? text + strspn(text, " ") : NULL;
}

static const char *digits(const char *text)
{
	return text && isdigit((unsigned char)*text) ? text + strspn(text, DIGITS) : NULL;
}

static const char *fraction(const char *text)
{
	text = digits(text);
	return text && (*text == '.' || *text == ',') ? digits(text + 1) : NULL;
}

static const char *number(const char *text)
{
	return fraction(text) ?: digits(text);
}

static const char *field_end(const char *text, const char *separator)
{
	return text && !*text ? text : literal(text, separator);
}

/* Keeps the text from start to end if a separator follows it, and matches that too. */
static const char *take(const char *start, const char *end, const char *separator,
			struct perf_field *field)
{
	const char *const next = field_end(end, separator);

	if (next)
		*field = (struct perf_field){ start, end - start };
	return next;
}

/* perf never writes three decimals: those are a spreadsheet's thousands. */
static const char *count(const char *text)
{
	if (fraction(text) && fraction(text) - digits(text) == strlen(".000"))
		return digits(text);
	return literal(text, "<not counted>") ?: literal(text, "<not supported>") ?: number(text);
}

/* With commas between fields, "1,42" is a count with a decimal comma, or two fields: no time. */
static const char *timestamp(const char *text, const char *separator, struct perf_field *field)
{
	const char *const start = text + strspn(text, BLANKS), *const end = fraction(start);

	if (!end ||
	    (*separator == ',' && *digits(start) == ',' && end - digits(start) <= NS_DIGITS))
		return NULL;
	return take(start, end, separator, field);
}

/* "CPUs utilized", which later versions spell "CPUs  CPUs_utilized". */
static bool is_cpus_utilized(const char *unit)
{
	const char *const rest = blanks(literal(blanks(unit), "CPUs"));

	return literal(rest, "utilized") || literal(rest, "CPUs_utilized");
}

/* The metric is optional, so one that a stray blank hid would go unnoticed. */
static void match_metric(const char *text, const char *separator, struct perf_fields *fields)
{
	const char *const end = number(text);
	const char *const unit = literal(end, separator) ?: literal(blanks(end), separator);

	if (is_cpus_utilized(unit))
		fields->metric = (struct perf_field){ text, end - text };
}

/* perf writes two decimals. Only if they are nowhere is a spreadsheet's "100" a share. */
static bool match_tail(const char *text, const char *separator, bool strict,
		       struct perf_fields *fields)
{
	const char *const variance = field_end(literal(number(text), "%"), separator);
	struct perf_field run, share;
	const char *end;

	if (variance && !digits(variance))
		return true;
	text = variance ?: text;
	text = take(text, digits(text), separator, &run);
	end = strict || *separator != ',' || literal(digits(text), ".") ? number(text)
									: digits(text);
	if (!end || strspn(text, DIGITS) > strlen("100") ||
	    (strict && end - digits(text) != strlen(".00")))
		return false;
	text = take(text, end, separator, &share);
	if (!text)
		return false;
	fields->run = run;
	fields->share = share;
	match_metric(blanks(text), separator, fields);
	return true;
}

/* Where the event and its cgroup end. */
static const char *find_tail(const char *text, const char *separator, struct perf_fields *fields)
{
	for (int strict = 1; strict >= 0; strict--)
		for (const char *at = strstr(text, separator); at; at = strstr(at + 1, separator))
			if (match_tail(at + strlen(separator), separator, strict, fields))
				return at;
	return text + strlen(text);
}

/* At the first separator that cannot be a part of the event, as in cpu/event=1,umask=2/ it is. */
static const char *event_end(const char *text, const char *end, const char *separator)
{
	bool in_terms = false;

	if (!separator[1] && strchr("-_./=" LETTERS, *separator))
		return end;
	for (; text < end; text++) {
		const char *const next = literal(text, separator);

		in_terms ^= *text == '/';
		if (next && !in_terms &&
		    !(*text == ':' && strspn(next, PERF_MODIFIERS) &&
		      field_end(next + strspn(next, PERF_MODIFIERS), separator)))
			break;
	}
	return text;
}

static bool match_from_unit(const char *text, const char *separator, struct perf_fields *fields)
{
	const char *unit_end, *end, *cut;

	unit_end = text ? strstr(text, separator) : NULL;
	if (!unit_end || unit_end > text + strspn(text, LETTERS "%/"))
		return false;
	text = take(text, unit_end, separator, &fields->unit);
	if (!isalpha((unsigned char)text[strspn(text, DIGITS)]) || literal(text, separator))
		return false;
	end = find_tail(text, separator, fields);
	cut = event_end(text, end, separator);
	fields->event = (struct perf_field){ text, cut - text };
	while (isblank((unsigned char)text[fields->event.length - 1]))
		fields->event.length--;
	if (cut < end) {
		cut += strlen(separator);
		fields->cgroup = (struct perf_field){ cut, cut < end ? end - cut : 0 };
	}
	/* Without a run time to end it, more fields are not a cgroup but an unknown layout. */
	return fields->run.text ||
	       !memmem(cut, fields->cgroup.length, separator, strlen(separator));
}

static bool match_from_count(const char *text, const char *separator, struct perf_fields *fields)
{
	return match_from_unit(take(text, count(text), separator, &fields->count), separator,
			       fields);
}

/* Skipping such a line as another program's would lose a count. */
static bool ends_like_row(const char *line, const char *separator)
{
	for (const char *at = strstr(line, separator); at; at = strstr(at + 1, separator)) {
		struct perf_fields fields = { 0 };

		if (match_from_unit(at + strlen(separator), separator, &fields) &&
		    fraction(fields.share.text))
			return true;
	}
	return false;
}

/* CPU3, or S0-D0-C1 and its kin, or a thread's name-1234. */
static const char *place(const char *text, const char *separator)
{
	const char *end = digits(literal(text, "CPU") ?: literal(text, "S") ?: literal(text, "N"));

	while (end && *end == '-' && isupper((unsigned char)end[1]))
		end = digits(end + 1 + strspn(end + 1, LETTERS));
	if (literal(end, separator))
		return end;
	for (size_t i = 1; *text && text[i] && i < PLACE_LENGTH_MAX; i++)
		if (literal(digits(literal(text + i, "-")), separator))
			return digits(text + i + 1);
	return NULL;
}

/* A further metric has no count, unit or event. Those of a group such as TopdownL1 lack even their
 * fields, and start with the run time; if that is 0, they are empty. */
static bool is_metric(const char *text, const char *separator)
{
	const char *const second = literal(text, separator);
	struct perf_fields ignored;

	return second && (field_end(literal(second, separator), separator) ||
			  match_tail(second, separator, false, &ignored) ||
			  match_tail(second, separator, true, &ignored));
}

static enum perf_line match_from_place(const char *text, const char *separator,
				       struct perf_fields *fields)
{
	const char *after_cpus = NULL;

	if (match_from_count(text, separator, fields))
		return PERF_LINE_ROW;
	*fields = (struct perf_fields){ .time = fields->time };
	if (!literal(text, separator)) {
		text = take(text, place(text, separator), separator, &fields->place);
		if (!text)
			return PERF_LINE_FOREIGN;
		if (strchr("SN", *fields->place.text) && digits(fields->place.text + 1))
			after_cpus = literal(digits(text), separator);
		if ((after_cpus && match_from_count(after_cpus, separator, fields)) ||
		    match_from_count(text, separator, fields))
			return PERF_LINE_ROW;
	}
	return is_metric(after_cpus ?: text, separator) ? PERF_LINE_DERIVED : PERF_LINE_DAMAGED;
}

static enum perf_line match_separated(const char *line, const char *separator,
				      struct perf_fields *fields)
{
	const char *const start = line + strspn(line, BLANKS);
	const char *const after_time = timestamp(line, separator, &fields->time);
	enum perf_line kind = PERF_LINE_FOREIGN;

	if (literal(literal(start, "summary"), separator))
		return PERF_LINE_DERIVED;
	if (after_time)
		kind = match_from_place(after_time, separator, fields);
	if (kind == PERF_LINE_ROW ||
	    (kind == PERF_LINE_DERIVED && after_time - digits(start) > NS_DIGITS))
		return kind;
	*fields = (struct perf_fields){ 0 };
	kind = match_from_place(
		literal(literal(line, separator), separator) || is_metric(line, separator) ? line
											   : start,
		separator, fields);
	if (kind == PERF_LINE_FOREIGN && count(start) && strstr(start, separator))
		return PERF_LINE_DAMAGED;
	return kind;
}

static struct perf_field json_value(const char *line, const char *quoted_key)
{
	const char *text = strstr(line, quoted_key), *end;

	if (!text)
		return (struct perf_field){ 0 };
	text += strlen(quoted_key);
	text += strspn(text, BLANKS ":");
	if (*text != '"') {
		end = number(text);
	} else {
		end = strchr(++text, '"');
		while (end && !strchr(",}", end[1]))
			end = strchr(end + 1, '"');
	}
	return end ? (struct perf_field){ text, end - text } : (struct perf_field){ 0 };
}

static enum perf_line match_json(const char *line, struct perf_fields *fields)
{
	static const char *const places[] = { "\"cpu\"",     "\"core\"",   "\"cache\"",
					      "\"cluster\"", "\"socket\"", "\"die\"",
					      "\"thread\"",  "\"node\"",   NULL };

	if (!strstr(line, "\"counter-value\"")) {
		if (!strstr(line, "\"event\"") &&
		    (strstr(line, "\"metric-value\"") || (*line == '{' && strchr(line, '}'))))
			return PERF_LINE_DERIVED;
		return *line == '{' ? PERF_LINE_DAMAGED : PERF_LINE_FOREIGN;
	}
	*fields = (struct perf_fields){
		.time = json_value(line, "\"interval\""),
		.count = json_value(line, "\"counter-value\""),
		.unit = json_value(line, "\"unit\""),
		.event = json_value(line, "\"event\""),
		.cgroup = json_value(line, "\"cgroup\""),
		.run = json_value(line, "\"event-runtime\""),
		.share = json_value(line, "\"pcnt-running\""),
	};
	for (size_t i = 0; places[i] && !fields->place.text; i++)
		fields->place = json_value(line, places[i]);
	if (is_cpus_utilized(json_value(line, "\"metric-unit\"").text))
		fields->metric = json_value(line, "\"metric-value\"");
	if (!fields->event.length || !fields->count.length ||
	    count(fields->count.text) != fields->count.text + fields->count.length)
		return PERF_LINE_DAMAGED;
	return PERF_LINE_ROW;
}

enum perf_line perf_line_match(const char *line, const char *separator, struct perf_fields *fields)
{
	enum perf_line kind;

	if (!*separator)
		return match_json(line, fields);
	kind = match_separated(line, separator, fields);
	return kind == PERF_LINE_FOREIGN && ends_like_row(line, separator) ? PERF_LINE_DAMAGED
									   : kind;
}

static bool is_surely_row(const char *line, const char *separator)
{
	struct perf_fields fields = { 0 };
	char event[64];

	if (match_separated(line, separator, &fields) != PERF_LINE_ROW)
		return false;
	snprintf(event, sizeof(event), "%.*s", (int)fields.event.length, fields.event.text);
	return fields.run.text || fields.time.length > NS_DIGITS ||
	       perf_event_count(event) != COUNT_EVENT;
}

/* The first field ends in a digit or '>'. What follows is tried longest first, as "::" is no ":".
 */
bool perf_line_separator(const char *line, char separator[PERF_SEPARATOR_SIZE])
{
	*separator = '\0';
	if (strlen(line) > PERF_LINE_MAX)
		return false;
	if (strstr(line, "\"counter-value\""))
		return true;
	for (size_t at = 1; *line && line[at] && at < PLACE_LENGTH_MAX; at++) {
		if (!strchr(DIGITS ">", line[at - 1]))
			continue;
		for (size_t length = strnlen(line + at, PERF_SEPARATOR_SIZE - 1); length;
		     length--) {
			memcpy(separator, line + at, length);
			separator[length] = '\0';
			if (!strpbrk(separator, DIGITS) && is_surely_row(line, separator))
				return true;
		}
	}
	return false;
}
