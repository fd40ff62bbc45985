/* A UTF-8 text file, line by line and as often as needed, in the memory of one line. */
#pragma once

#include <stdio.h>
#include <sys/types.h>

#include "user/base/error.h"

#define MAX_LINE_MIB 16
#define MAX_FILE_MIB 4096 /* Of a file whose format has no lower limit. */

struct line_mark {
	off_t offset;
	size_t number;
};

struct lines {
	char *name;          /* For messages. */
	struct error *error; /* Where the faults of the file go, for as long as it is read. */
	FILE *stream;
	char *text; /* The current line, without its LF, CRLF or CR, or a byte-order mark. */
	size_t length, capacity, number;
};

/* "-" is stdin. Call lines_close() after a failure too. */
int lines_open(const char *path, int limit_mib, struct lines *lines, struct error *error);
void lines_close(struct lines *lines);

/* Returns 1 for a line, 0 at the end, or an error. */
int lines_next(struct lines *lines);

/* Turns the no-break and thin spaces of web pages and spreadsheets into plain ones, in the current
 * line. */
void lines_plain_spaces(struct lines *lines);

/* The place after the current line, and going back to it. */
struct line_mark lines_mark(const struct lines *lines);
void lines_return(struct lines *lines, struct line_mark mark);

/* fail() for a fault of the file's content. */
#define fail_at(lines, line, format, ...)                                                          \
	fail((lines)->error, -EBADMSG, "%s:%zu: " format, (lines)->name, (size_t)(line),           \
	     ##__VA_ARGS__)
/* The same, of the current line and of the whole file. */
#define fail_here(lines, ...) fail_at(lines, (lines)->number, __VA_ARGS__)
#define fail_file(lines, err, format, ...)                                                         \
	fail((lines)->error, err, "%s: " format, (lines)->name, ##__VA_ARGS__)
