#include "user/formats/csv_cell.h"

#include <csv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"

/* Looking past leading apostrophes makes the guard reversible. */
static bool needs_guard(const char *text)
{
	const char first = text[strspn(text, "'")];

	return first && strchr("=+-@\t\r\n", first);
}

void csv_cell_write(FILE *stream, const char *text)
{
	char *const cell = xasprintf("%s%s", needs_guard(text) ? "'" : "", text);
	const size_t length = strlen(cell);

	if (length && (strpbrk(cell, ",;|\t\"\r\n") || cell[0] == ' ' || cell[length - 1] == ' '))
		csv_fwrite(stream, cell, length);
	else
		fputs(cell, stream);
	free(cell);
}

const char *csv_cell_text(const char *cell)
{
	return cell[0] == '\'' && needs_guard(cell) ? cell + 1 : cell;
}
