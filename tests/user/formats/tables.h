/* What the tests of table files share. Expected values are the inputs, retyped by hand. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/memory.h"
#include "user/formats/table_file.h"

static inline struct table_file *read_text(const char *text)
{
	static const char *const text_columns[] = { "workload", NULL };
	struct table_file *file = NULL;

	cr_assert_eq(table_file_read(scratch_file("t", text), text_columns, &file, ERROR), 0, "%s",
		     text);
	return file;
}

static inline char *written(const struct ct_table *table, enum format format)
{
	char *text;
	size_t size;
	FILE *const stream = open_memstream(&text, &size);

	table_write(stream, format, "t", table);
	fclose(stream);
	return text;
}

/* The table in the text, as clean CSV. */
static inline void expect_table(const char *text, const char *clean)
{
	struct table_file *const file = read_text(text);
	char *const csv = written(table_file_table(file), FORMAT_CSV);

	cr_expect_str_eq(csv, clean, "%s\nwas read as\n%s", text, csv);
	free(csv);
	table_file_free(file);
}

static inline void expect_refusal(const char *text, const char *part)
{
	const size_t said = strlen(messages());
	struct table_file *file = NULL;

	cr_expect_lt(table_file_read(scratch_file("t", text), NULL, &file, ERROR), 0, "%.200s",
		     text);
	cr_expect(strstr(messages() + said, part), "expected '%s' in: %s", part, messages() + said);
	table_file_free(file);
}
