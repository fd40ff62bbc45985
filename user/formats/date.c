#include "user/formats/date.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "user/base/memory.h"

/* strptime() knows no milliseconds, so a format is what comes before them and what comes after. */
struct date_format {
	char before[2 * MAX_PATTERN + 1], after[2 * MAX_PATTERN + 1];
	bool has_ms;
};

static const char *conversion(char letter, size_t repeats)
{
	static const char *const plain[] = {
		['d'] = "%d", ['D'] = "%j", ['E'] = "%a", ['H'] = "%H", ['h'] = "%I",
		['a'] = "%p", ['m'] = "%M", ['s'] = "%S", ['X'] = "%z", ['Z'] = "%z",
	};

	if (letter == 'y')
		return repeats == 2 ? "%y" : "%Y";
	if (letter == 'M')
		return repeats > 2 ? "%b" : "%m";
	return (size_t)letter < COUNT_OF(plain) ? plain[(size_t)letter] : NULL;
}

static bool translate(const char *pattern, struct date_format *format)
{
	char *out = format->before;
	bool quoted = false;

	for (size_t step; *pattern; pattern += step) {
		const char letter[] = { *pattern, '\0' };

		step = 1;
		if (*pattern == '\'' && pattern[1] == '\'') {
			*out++ = pattern[step++];
		} else if (*pattern == '\'') {
			quoted = !quoted;
		} else if (quoted || !isalpha((unsigned char)*pattern)) {
			out = stpcpy(out, *pattern == '%' ? "%%" : letter);
		} else if (*pattern == 'S' && !format->has_ms) {
			step = strspn(pattern, letter);
			format->has_ms = true;
			out = format->after;
		} else {
			const char *const known =
				conversion(*pattern, step = strspn(pattern, letter));

			if (!known)
				return false;
			out = stpcpy(out, known);
		}
	}
	return !quoted;
}

struct date_format *date_format_new(const char *pattern)
{
	struct date_format *const format = xcalloc(1, sizeof(*format));

	if (strlen(pattern) <= MAX_PATTERN && translate(pattern, format))
		return format;
	free(format);
	return NULL;
}

bool date_parse(const struct date_format *format, const char *text, double *ms)
{
	struct tm time = { .tm_year = 70, .tm_mday = 1 };
	long fraction = 0, offset;
	int day;

	text = strptime(text, format->before, &time);
	if (text && format->has_ms) {
		const size_t digits = strspn(text, "0123456789");

		if (digits < 1 || digits > 3)
			return false;
		fraction = strtol(text, NULL, 10);
		text = strptime(text + digits, format->after, &time);
	}
	if (!text || *text)
		return false;
	day = time.tm_mday;
	offset = time.tm_gmtoff;
	*ms = 1000 * (double)(timegm(&time) - offset) + (double)fraction;
	return time.tm_mday == day; /* timegm() turns 30 February into March. */
}

char *date_zero(const struct date_format *format)
{
	const struct tm zero = { .tm_year = 70, .tm_mday = 1, .tm_wday = 4 };
	char *const whole =
		xasprintf("%s%s%s", format->before, format->has_ms ? "000" : "", format->after);
	char text[8 * MAX_PATTERN] = "";

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* translate() wrote every conversion. */
	strftime(text, sizeof(text), whole, &zero);
#pragma GCC diagnostic pop
	free(whole);
	return xstrdup(text);
}
