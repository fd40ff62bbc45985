#include "user/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/text.h"

#define LINE_SIZE 2048

/* The caller frees it. */
static __attribute__((format(printf, 1, 0))) char *safe_line(const char *format, va_list arguments)
{
	char line[LINE_SIZE];

	vsnprintf(line, sizeof(line), format, arguments);
	return text_printable(line);
}

void error_add(struct error *error, const char *format, ...)
{
	const size_t used = strlen(error->message);
	va_list arguments;
	char *line;

	va_start(arguments, format);
	line = safe_line(format, arguments);
	va_end(arguments);
	snprintf(error->message + used, ERROR_SIZE - used, "%s%s", used ? "\n" : "", line);
	free(line);
}

void error_to_warning(struct error *error)
{
	if (*error->message && error->on_note)
		error->on_note(NOTE_WARNING, error->message);
	*error->message = '\0';
}

void error_note(const struct error *error, enum note_kind kind, const char *format, ...)
{
	va_list arguments;
	char *line;

	va_start(arguments, format);
	line = safe_line(format, arguments);
	va_end(arguments);
	if (error->on_note)
		error->on_note(kind, line);
	free(line);
}

const char *setting_name(const struct error *error, enum setting setting)
{
	return error->setting_names ? error->setting_names[setting] : "the setting for that";
}
