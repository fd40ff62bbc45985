#include "user/service/exposition.h"

#include <string.h>

static const char *type_of(const char *name)
{
	if (strstr(name, "_duration_seconds"))
		return "histogram";
	return strstr(name, "_total") ? "counter" : "gauge";
}

void print_family(FILE *stream, struct metric_family family)
{
	fprintf(stream, "# HELP cotenant_%s %s\n# TYPE cotenant_%s %s\n", family.name, family.help,
		family.name, type_of(family.name));
}

void print_label_value(FILE *stream, const char *text)
{
	putc('"', stream);
	while (*text) {
		text += fwrite(text, 1, strcspn(text, "\\\"\n"), stream);
		if (*text) {
			fprintf(stream, "\\%c", *text == '\n' ? 'n' : *text);
			text++;
		}
	}
	putc('"', stream);
}

void print_label(FILE *stream, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	putc(',', stream);
	fputs(name, stream);
	putc('=', stream);
	print_label_value(stream, value);
}
