#include "user/variability/tune/printed_number.h"

#include <math.h>
#include <string.h>

#include "user/base/text.h"
#include "user/formats/spelling.h"

#define BLANKS " \t"

static double value_with(const char *text, char decimal_mark)
{
	char plain[PLAIN_NUMBER_SIZE];

	return spelling_number(text, decimal_mark, plain) ? spelling_value(plain) : NAN;
}

static int read_number(const char *name, char *text, double *out, struct error *error)
{
	double by_point, by_comma, value;

	text = text_trim(text, BLANKS);
	by_point = value_with(text, '.');
	by_comma = value_with(text, ',');
	value = isnan(by_point) ? by_comma : by_point;
	if (!isfinite(value) || strpbrk(text, BLANKS))
		return fail(error, -EBADMSG,
			    "%s printed \"%.80s\", which is not one number; say where the number "
			    "is, as in %s 'took ([0-9.]+) ms'",
			    name, text, setting_name(error, SETTING_PATTERN));
	if (strchr(text, ',') && !isnan(by_point) && !isnan(by_comma))
		return fail(error, -EBADMSG, "%s printed %s, which is %g or %g; try %s LC_ALL=C",
			    name, text, by_point, by_comma, setting_name(error, SETTING_ENV));
	*out = value;
	return 0;
}

/* NULL if the line has nothing to offer. */
static char *candidate_in(char *line, const regex_t *pattern)
{
	regmatch_t groups[2];
	const regmatch_t *group;

	if (!pattern)
		return line[strspn(line, BLANKS)] ? line : NULL;
	group = &groups[pattern->re_nsub ? 1 : 0];
	if (regexec(pattern, line, 2, groups, 0) || group->rm_so < 0)
		return NULL;
	line[group->rm_eo] = '\0';
	return line + group->rm_so;
}

int printed_number(const char *name, char *output, const regex_t *pattern, double *out,
		   struct error *error)
{
	char *last = NULL;

	while (output) {
		char *const candidate = candidate_in(strsep(&output, "\r\n"), pattern);

		if (candidate)
			last = candidate;
	}
	if (!last)
		return fail(error, -EBADMSG,
			    "%s printed nothing%s%s; the number must go to its standard output",
			    name, pattern ? " that matches " : "",
			    pattern ? setting_name(error, SETTING_PATTERN) : "");
	return read_number(name, last, out, error);
}
