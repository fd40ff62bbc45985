#include "user/views/top/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/trace/trace.h"
#include "user/views/verdict_text.h"

/* The bytes of the longest start of printable text that is no wider than this. */
static size_t bytes_within(const char *printable, size_t width)
{
	size_t bytes = 0, used = 0;
	wchar_t c;

	for (int length; (length = mbtowc(&c, printable + bytes, MB_CUR_MAX)) > 0;
	     bytes += length) {
		used += wcwidth(c);
		if (used > width)
			break;
	}
	return bytes;
}

static char *fit(const char *text, size_t width, size_t tail_width)
{
	char *whole = text_printable(text), *padded;
	const size_t whole_width = text_width(whole);

	if (whole_width > width) {
		const char *tail = whole + bytes_within(whole, whole_width - tail_width);
		char *cut;

		if (text_width(tail) > tail_width) /* A wide character lay across the cut. */
			tail += bytes_within(tail, 2);
		cut = width ? xasprintf("%.*s…%s",
					(int)bytes_within(whole, width - 1 - text_width(tail)),
					whole, tail)
			    : xstrdup("");
		free(whole);
		whole = cut;
	}
	padded = xasprintf("%s%*s", whole, (int)(width - text_width(whole)), "");
	free(whole);
	return padded;
}

char *fit_text(const char *text, size_t width)
{
	return fit(text, width, 0);
}

char *fit_name(const char *name, size_t width)
{
	if (*name == '/' && width)
		return fit(name, width, width - 1);
	return fit(name, width, strstr(name, " (") ? 0 : width / 3);
}

char *fit_cause(const struct episode *episode, size_t width)
{
	const size_t culprits = episode_culprits(episode), count_width = strlen(" +2");
	char *const cause = episode_cause_text(episode), *const printable = text_printable(cause);
	char *cell;

	if (culprits > 1 && width > count_width && text_width(printable) > width) {
		char *const first = fit_name(episode->suspects->tenant.name, width - count_width);
		char *const brief = xasprintf("%s +%zu", text_trim(first, " "), culprits - 1);

		cell = fit_text(brief, width);
		free(brief);
		free(first);
	} else {
		cell = fit_name(cause, width);
	}
	free(printable);
	free(cause);
	return cell;
}

size_t fit_line(const char *printable, size_t width)
{
	const size_t bytes = bytes_within(printable, width);
	const char *const blank = printable[bytes] ? memrchr(printable, ' ', bytes + 1) : NULL;

	return blank && blank > printable ? (size_t)(blank - printable) : bytes;
}

char *fit_percent(double fraction)
{
	const double percent = round(1000 * fraction) / 10;

	if (!isfinite(fraction))
		return xstrdup("-");
	if (percent >= 9999.5)
		return fraction < 9999.5 ? xasprintf("%.0fx", fraction) : xstrdup(">10kx");
	/* Adding zero turns -0.0 into 0.0. */
	return xasprintf("%.*f%%", percent > -10 && percent < 100, percent + 0.0);
}

char *fit_number(double value)
{
	static const char prefixes[] = " kMGTPE";
	size_t prefix = 0;

	if (!isfinite(value))
		return xstrdup("-");
	for (; value >= 999.5 && prefixes[prefix + 1]; prefix++)
		value /= 1000;
	return xasprintf("%.*f%.*s", (value < 9.995) + (value < 99.95), value, prefix > 0,
			 &prefixes[prefix]);
}

char *fit_sparkline(const double *values, size_t count, double least_top, size_t width)
{
	static const char *const bars[] = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" };
	const size_t highest = COUNT_OF(bars) - 1;
	const size_t first = count > width ? count - width : 0;
	char *const line = xcalloc(width + 1, strlen(bars[0]));
	char *end = line;
	double top = least_top;

	for (size_t i = first; i < count; i++)
		top = fmax(top, values[i]);
	for (size_t i = count - first; i < width; i++)
		*end++ = ' ';
	for (size_t i = first; i < count; i++) {
		const double share = fmax(values[i] / top, 0);

		end = stpcpy(end, isnan(values[i]) ? " " : bars[lround(share * highest)]);
	}
	return line;
}

char *fit_time(int64_t time_ns, int64_t interval_ns)
{
	const time_t seconds = time_ns / NS_PER_S;
	char text[sizeof("YYYY-MM-DD hh:mm:ss")];
	struct tm local;

	if (seconds < SECONDS_DATED)
		return xasprintf("%.3fs", seconds_of(time_ns));
	strftime(text, sizeof(text), "%F %T", localtime_r(&seconds, &local));
	if (interval_ns > 900 * NS_PER_MS) /* A second's interval may end a little early. */
		return xstrdup(text);
	return xasprintf("%s.%03d", text, (int)(time_ns % NS_PER_S / NS_PER_MS));
}

char *fit_duration(int64_t ns)
{
	const long long seconds = llround(fmax(seconds_of(ns), 0));

	if (seconds < 3600)
		return xasprintf("%lld:%02lld", seconds / 60, seconds % 60);
	return xasprintf("%lld:%02lld:%02lld", seconds / 3600, seconds / 60 % 60, seconds % 60);
}
