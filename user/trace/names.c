#include "user/trace/names.h"

#include <stdlib.h>

#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/trace/schema.h"

int names_prepare(sqlite3 *db, struct names_writer *writer, struct error *error)
{
	int err = database_prepare(db, "SELECT id FROM name_list WHERE names = ?1 AND until >= ?2",
				   &writer->find, error);

	if (!err)
		err = database_prepare(db,
				       "INSERT INTO name_list VALUES (NULL, ?1, ?2, NULL)"
				       " ON CONFLICT (names) DO UPDATE SET until = ?2",
				       &writer->keep, error);
	if (!err)
		err = database_prepare(db, "UPDATE name_list SET checksum = ?2 WHERE id = ?1",
				       &writer->seal, error);
	return err;
}

/* Not by jansson, which refuses a name that is not UTF-8. SQLite's JSON keeps any bytes. */
static void put_name(FILE *stream, char before, const char *name)
{
	fprintf(stream, name ? "%c\"" : "%cnull", before);
	if (!name)
		return;
	for (const unsigned char *c = (const unsigned char *)name; *c; c++)
		if (*c < ' ' || *c == '"' || *c == '\\')
			fprintf(stream, "\\u%04x", *c);
		else
			fputc(*c, stream);
	fputc('"', stream);
}

static char *list_text(const struct name_list *list, size_t *size)
{
	char *text;
	FILE *const stream = xmemstream(&text, size);

	put_name(stream, '[', list->name);
	for (size_t i = 0; i < list->limit_count; i++) {
		put_name(stream, ',', list->limits[i].cgroup);
		put_name(stream, ',', list->limits[i].file);
		put_name(stream, ',', list->limits[i].value);
	}
	fputc(']', stream);
	fclose(stream);
	return text;
}

static int run(sqlite3_stmt *statement, const char *text, int64_t until, int64_t *id,
	       struct error *error)
{
	sqlite3_bind_text(statement, 1, text, -1, SQLITE_STATIC);
	sqlite3_bind_int64(statement, 2, until);
	return schema_select_id(statement, id, error);
}

int names_store(const struct names_writer *writer, int64_t interval_id, struct name_list *list,
		struct error *error)
{
	size_t size;
	char *const text = list_text(list, &size);
	int result = run(writer->find, text, interval_id, &list->id, error);

	if (!result) {
		result = run(writer->keep, text, interval_id + RESERVATION_INTERVALS, &list->id,
			     error);
		if (!result)
			result = run(writer->find, text, interval_id, &list->id, error);
		sqlite3_bind_int64(writer->seal, 1, list->id);
		sqlite3_bind_int64(writer->seal, 2, (int64_t)checksum_bytes(list->id, text, size));
		if (result >= 0)
			result = database_step(writer->seal, error);
	}
	free(text);
	return result < 0 ? result : 0;
}

/* parts gives the list's name, and then a row for each limit. */
static int read_list(sqlite3_stmt *parts, struct name_list *list, struct error *error)
{
	int result = database_step(parts, error);

	if (result == 1)
		list->name = xstrdup(database_text(parts, 2));
	while (result == 1 && (result = database_step(parts, error)) == 1)
		*APPEND(list->limits, list->limit_count) =
			(struct limit){ xstrdup(database_text(parts, 0) ?: ""),
					xstrdup(database_text(parts, 1) ?: ""),
					xstrdup(database_text(parts, 2) ?: "") };
	return result;
}

int names_read(sqlite3 *db, struct names *names, struct error *error)
{
	sqlite3_stmt *rows = NULL, *parts = NULL;
	int err;

	if (!schema_has(db, "name_list", NULL))
		return 0;
	err = database_prepare(db, "SELECT id, names, checksum FROM name_list ORDER BY id", &rows,
			       error);
	if (!err)
		err = database_prepare(db,
				       "SELECT ?1 ->> max(key - 2, 0), ?1 ->> max(key - 1, 0), atom"
				       " FROM json_each(?1) WHERE key % 3 = 0",
				       &parts, error);
	while (!err && (err = database_step(rows, error)) == 1) {
		const int64_t id = sqlite3_column_int64(rows, 0);
		const char *const text = database_text(rows, 1);
		struct name_list *list;

		err = 0;
		if (checksum_bytes(id, text, sqlite3_column_bytes(rows, 1)) !=
		    (uint64_t)sqlite3_column_int64(rows, 2))
			continue;
		list = APPEND(names->lists, names->count);
		list->id = id;
		sqlite3_bind_text(parts, 1, text, -1, SQLITE_STATIC);
		err = read_list(parts, list, error);
	}
	sqlite3_finalize(parts);
	sqlite3_finalize(rows);
	return err;
}

static int compare_id(const void *key, const void *element)
{
	const int64_t id = *(const int64_t *)key, other = ((const struct name_list *)element)->id;

	return COMPARE(id, other);
}

const struct name_list *names_find(const struct names *names, int64_t id)
{
	if (!names->count)
		return NULL;
	return bsearch(&id, names->lists, names->count, sizeof(*names->lists), compare_id);
}

void names_release(struct names *names)
{
	for (size_t i = 0; i < names->count; i++) {
		const struct name_list *const list = &names->lists[i];

		for (size_t j = 0; j < list->limit_count; j++) {
			free(list->limits[j].cgroup);
			free(list->limits[j].file);
			free(list->limits[j].value);
		}
		free(list->limits);
		free(list->name);
	}
	free(names->lists);
}
