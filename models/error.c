#include "models/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "models/c_locale.h"

void ct_error_set(struct ct_error *error, const char *format, ...)
{
	va_list arguments;
	locale_t previous;
	char *cut;
	int length;

	if (!error)
		return;
	previous = ct_locale_enter();
	va_start(arguments, format);
	length = vsnprintf(error->message, sizeof(error->message), format, arguments);
	va_end(arguments);
	ct_locale_leave(previous);
	if (length < (int)sizeof(error->message))
		return;
	/* What does not fit is cut between two characters of UTF-8. */
	cut = error->message + sizeof(error->message) - sizeof("...");
	while (cut > error->message && (*cut & 0xc0) == 0x80)
		cut--;
	memset(cut, '.', error->message + sizeof(error->message) - 1 - cut);
}

void ct_error_list(struct ct_error *error, size_t position, const char *item)
{
	struct ct_error start;

	if (!error || strlen(error->message) + 1 == sizeof(error->message))
		return;
	start = *error;
	ct_error_set(error, "%s%s %s", start.message, position ? "," : "", item);
}
