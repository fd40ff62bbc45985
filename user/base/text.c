#include "user/base/text.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

#include "user/base/memory.h"

static bool is_unicode(wchar_t c)
{
	return c <= 0x10ffff;
}

static bool is_harmless(wchar_t c)
{
	const bool reorders = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);

	return iswprint(c) && !reorders;
}

static char *escape_unless(bool (*keep)(wchar_t), const char *text)
{
	size_t left = strlen(text);
	char *const copy = xcalloc(left + 1, sizeof("\\xNN") - 1);

	for (char *out = copy; left;) {
		mbstate_t state = { 0 };
		wchar_t c;
		size_t length = mbrtowc(&c, text, left, &state);

		if (length <= left && keep(c)) {
			out = mempcpy(out, text, length);
		} else {
			out += sprintf(out, "\\x%02x", (unsigned char)*text);
			length = 1;
		}
		text += length;
		left -= length;
	}
	return copy;
}

char *text_printable(const char *text)
{
	return escape_unless(is_harmless, text);
}

char *text_valid(const char *text)
{
	return escape_unless(is_unicode, text);
}

size_t text_width(const char *printable)
{
	size_t width = 0;
	wchar_t c;

	for (int length; (length = mbtowc(&c, printable, MB_CUR_MAX)) > 0; printable += length)
		width += wcwidth(c);
	return width;
}

const char *number_text(double value, char buffer[NUMBER_TEXT_SIZE])
{
	/* %g would write 1e-05, which `sort -n` and many a program's options misread. */
	const bool small = fabs(value) >= 1e-9 && fabs(value) < 1e-4;

	for (int digits = small ? 5 : 15; digits <= (small ? 25 : 17); digits++) {
		snprintf(buffer, NUMBER_TEXT_SIZE, small ? "%.*f" : "%.*g", digits, value);
		if (strtod(buffer, NULL) == value)
			break;
	}
	return buffer;
}
