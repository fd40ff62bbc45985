#include "user/cli/help.h"

#include <string.h>

#define HELP_COLUMN 30

/* Prints the first line of a text, and returns the others. */
static const char *put_line(FILE *stream, const char *text)
{
	const int length = (int)strcspn(text, "\n");

	fprintf(stream, "%.*s\n", length, text);
	return text + length + (text[length] == '\n');
}

void help_begin(FILE *stream, const char *command, const char *synopsis, const char *about)
{
	for (const char *label = "Usage"; *synopsis; label = "or") {
		fprintf(stream, "%5s: cotenant %s%s", label, command, *command ? " " : "");
		synopsis = put_line(stream, synopsis);
	}
	fprintf(stream, "%s\n", about);
}

void help_option(FILE *stream, char letter, const char *name, const char *value, const char *help)
{
	int width = letter ? fprintf(stream, "  -%c, ", letter) : fprintf(stream, "      ");

	width += fprintf(stream, "--%s%s%s", name, value ? " " : "", value ? value : "");
	if (width >= HELP_COLUMN - 1) {
		fputc('\n', stream);
		width = 0;
	}
	fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", help);
}

void help_end(FILE *stream, const char *example)
{
	help_option(stream, 'h', "help", NULL, "Show this help");
	fputs("\nExample:\n", stream);
	while (*example) {
		fputs("  ", stream);
		example = put_line(stream, example);
	}
}
