#include "user/base/file.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "user/base/memory.h"

#define FILE_TEXT_MAX_MIB 64

char *file_text(const char *format, ...)
{
	char path[PATH_MAX + 1], *text = NULL; /* A path that was cut is still too long to open. */
	size_t capacity = 0;
	struct stat status;
	va_list args;
	FILE *file;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	file = fopen(path, "re");
	if (!file)
		return NULL;
	if (!fstat(fileno(file), &status) && status.st_size > FILE_TEXT_MAX_MIB << 20) {
		errno = EFBIG;
	} else if (getdelim(&text, &capacity, '\0', file) < 0) {
		free(text);
		text = ferror(file) ? NULL : xstrdup("");
	}
	fclose(file);
	return text;
}
