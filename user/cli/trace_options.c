#include "user/cli/trace_options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"

#define DIGITS "0123456789"
#define SECONDS_MAX 9e9 /* More would not fit in nanoseconds. */
#define TIME_TEXT_SIZE 32

static bool parse_offset(const char *text, struct span whole, int64_t *out_ns)
{
	const bool from_end = *text == '-';
	int64_t offset_ns;

	if (!duration_parse(text + from_end, &offset_ns))
		return false;
	if (from_end)
		*out_ns = whole.to_ns - offset_ns;
	else if (__builtin_add_overflow(whole.from_ns, offset_ns, out_ns))
		*out_ns = INT64_MAX;
	return true;
}

/* A time that was printed is rounded, on screen to three decimals. It still names its interval. */
static bool parse_seconds(const char *text, struct span whole, int64_t *out_ns)
{
	const char *const point = strchr(text, '.');
	char *end;
	const double seconds = strtod(text, &end);

	if (!isdigit((unsigned char)*text) || *end || seconds > SECONDS_MAX)
		return false;
	if (seconds < SECONDS_DATED && seconds_of(whole.from_ns) >= SECONDS_DATED)
		return false; /* Most likely an offset that lacks its unit. */
	*out_ns = (int64_t)(seconds * NS_PER_S) -
		  (point && strlen(point + 1) == 3 ? NS_PER_MS / 2 : NS_PER_US);
	return true;
}

/* Returns what follows the date and the time of day, or NULL. */
static const char *parse_calendar(const char *text, struct tm *time, double *fraction)
{
	char *end;

	text = strptime(text, "%Y-%m-%d", time);
	if (!text || !*text)
		return text;
	text = strchr("Tt ", *text) ? strptime(text + 1, "%H:%M", time) : NULL;
	if (!text || *text != ':')
		return text;
	text = strptime(text, ":%S", time);
	if (!text || *text != '.')
		return text;
	*fraction = strtod(text, &end);
	return end == text + 1 + strspn(text + 1, DIGITS) ? end : NULL;
}

static bool parse_date(const char *text, int64_t *out_ns)
{
	struct tm time = { .tm_isdst = -1 };
	double fraction = 0;
	const char *const zone = parse_calendar(text, &time, &fraction);
	const char *const end = zone && *zone ? strptime(zone, "%z", &time) : zone;
	const struct tm written = time;
	int64_t seconds;

	if (!end || *end)
		return false;
	seconds = *zone ? timegm(&time) - written.tm_gmtoff : mktime(&time);
	if (time.tm_mday != written.tm_mday || llabs(seconds) > (int64_t)SECONDS_MAX)
		return false; /* 30 February was turned into March. */
	*out_ns = seconds * NS_PER_S + (int64_t)(fraction * NS_PER_S);
	return true;
}

bool trace_options_time(const char *text, struct span whole, int64_t *out_ns)
{
	return parse_offset(text, whole, out_ns) || parse_seconds(text, whole, out_ns) ||
	       parse_date(text, out_ns);
}

static int parse_time(const char *prefix, const char *option, const char *text, struct span whole,
		      int64_t *out_ns, struct error *error)
{
	if (!text || trace_options_time(text, whole, out_ns))
		return 0;
	return fail(error, -EINVAL,
		    "--%s%s takes a time such as 5m, -5m, 2025-03-01T14:30 or seconds since 1970, "
		    "not '%s'",
		    prefix, option, text);
}

static const char *time_text(int64_t ns, char buffer[TIME_TEXT_SIZE])
{
	const time_t seconds = ns / NS_PER_S;
	struct tm time;

	strftime(buffer, TIME_TEXT_SIZE, "%FT%T%z", localtime_r(&seconds, &time));
	return buffer;
}

static int seek(struct trace_reader *reader, const char *path, const char *prefix, struct span span,
		struct error *error)
{
	const struct span whole = trace_span(reader);
	const struct interval *first;
	char start[TIME_TEXT_SIZE];
	int result = trace_seek(reader, span, error);

	if (!result)
		result = trace_next(reader, &first, error);
	if (result)
		return result < 0 ? result : trace_seek(reader, span, error);
	if (whole.from_ns == whole.to_ns)
		return fail(error, -ENODATA, "%s: the trace has no intervals; record for longer",
			    path);
	return fail(error, -ENODATA,
		    "%s: no interval starts between --%sfrom and --%sto; the trace covers %.1fs "
		    "from %s",
		    path, prefix, prefix, seconds_of(whole.to_ns - whole.from_ns),
		    time_text(whole.from_ns, start));
}

static int require_tenant(const struct trace_reader *reader, const char *path, const char *glob,
			  struct error *error)
{
	size_t count;
	const struct tenant *const tenants = trace_tenants(reader, &count);

	for (size_t i = 0; i < count; i++)
		if (tenant_matches(&tenants[i], glob))
			return 0;
	return fail(error, -ENOENT,
		    "%s: no tenant matches '%s'; `cotenant export --summary` lists them", path,
		    glob);
}

int trace_options_open(const struct trace_options *flags, const char *path,
		       struct trace_reader **out, struct span *span, struct error *error)
{
	const char *const prefix = flags->prefix ? flags->prefix : "";
	struct span whole;
	int err;

	*out = NULL;
	err = trace_open(path, out, error);
	if (err)
		return err;
	*span = whole = trace_span(*out);
	err = parse_time(prefix, "from", flags->from, whole, &span->from_ns, error);
	if (!err)
		err = parse_time(prefix, "to", flags->to, whole, &span->to_ns, error);
	if (span->from_ns < whole.from_ns)
		span->from_ns = whole.from_ns;
	if (span->to_ns > whole.to_ns)
		span->to_ns = whole.to_ns;
	if (!err)
		err = seek(*out, path, prefix, *span, error);
	return !err && flags->tenant ? require_tenant(*out, path, flags->tenant, error) : err;
}
