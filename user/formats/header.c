#include "user/formats/header.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/formats/records.h"
#include "user/formats/value_spelling.h"

static const char *skip_separators(const char *text)
{
	while (*text && (spelling_space_length(text) || strchr("_-.,/()[]\t\r\n", *text)))
		text += spelling_space_length(text) ? spelling_space_length(text) : 1;
	return text;
}

/* What follows the name at the start of text, or NULL. Case and separators do not count. */
static const char *after_name(const char *text, const char *name)
{
	for (name = skip_separators(name); *name; name = skip_separators(name + 1)) {
		text = skip_separators(text);
		if (tolower((unsigned char)*text++) != tolower((unsigned char)*name))
			return NULL;
	}
	return text;
}

static bool is_named(const char *text, const char *name)
{
	const char *const rest = after_name(text, name);

	return rest && !*skip_separators(rest);
}

/* Of such an end of a name as "_gib", " (%)" or " in MiB"; or NULL. */
static const struct table_unit *unit_named(const char *end, enum quantity quantity)
{
	const char *const after_in = after_name(end, "in");
	char *const name = xstrdup(skip_separators(after_in ? after_in : end));
	const struct table_unit *const unit = unit_find(text_trim(name, ")] "));

	free(name);
	return unit && unit->quantity == quantity ? unit : NULL;
}

static bool match_name(struct field *field, const char *name, enum quantity quantity)
{
	const char *const rest = after_name(field->name, name);

	field->unit = rest ? unit_named(rest, quantity) : NULL;
	return field->unit || is_named(field->name, name);
}

/* The rest of the name is the user's own and stays, less a unit in brackets or a % at its end. */
static char *match_prefix(struct field *field, const struct known_column *known)
{
	const char *const rest = after_name(field->name, known->name);
	char *name, *end;

	if (!rest || !*rest || !strchr("_- ", *rest))
		return NULL;
	name = xasprintf("%s%s", known->name, rest + 1);
	end = strpbrk(name, "([%");
	field->unit = end ? unit_named(end, known->quantity) : NULL;
	if (end && field->unit) {
		*end = '\0';
		text_trim(name, " ");
	}
	return name;
}

/* The field's usual name, which the caller frees, or NULL if it is another column. */
static char *match(struct field *field, const struct known_column *known)
{
	char *synonyms, *rest;
	bool found = false;

	if (known->name[strlen(known->name) - 1] == '_')
		return match_prefix(field, known);
	rest = synonyms = xstrdup(known->synonyms);
	while (!found && rest)
		found = match_name(field, strsep(&rest, "|"), known->quantity);
	free(synonyms);
	found = found || match_name(field, known->name, known->quantity);
	return found ? xstrdup(known->name) : NULL;
}

static bool is_ignored(const char *name, const struct header_rules *rules)
{
	bool found = false;

	for (const struct known_column *known = rules->columns; known->name; known++)
		if (is_named(name, known->name))
			return false;
	for (size_t i = 0; !found && i < rules->ignored_count; i++) {
		char *const copy = xstrdup(rules->ignored[i]), *rest = copy;

		found = is_named(name, copy);
		while (!found && rest)
			found = is_named(name, strsep(&rest, ","));
		free(copy);
	}
	return found;
}

static char *identify(struct field *field, const struct header_rules *rules)
{
	for (const struct known_column *known = rules->columns; known->name; known++) {
		char *const name = match(field, known);

		if (!name)
			continue;
		field->quantity = known->quantity;
		if (known->quantity == QUANTITY_TEXT)
			field->kind = FIELD_TEXT;
		else if (field->kind == FIELD_UNDECIDED)
			field->kind = FIELD_NUMBER;
		return name;
	}
	return NULL;
}

/* names has the usual name of each field, or NULL. */
static int check_others(const struct records *records, const struct header_rules *rules,
			char *const *names)
{
	char *text;
	size_t size, others = 0;
	FILE *const stream = xmemstream(&text, &size);
	int err = 0;

	for (size_t i = 0; i < records->field_count; i++)
		if (!names[i] && field_in_table(&records->fields[i]))
			fprintf(stream, "%s'%.80s'", others++ ? ", " : "", records->fields[i].name);
	fprintf(stream, "; rename %s to one of", others > 1 ? "each" : "it");
	for (const struct known_column *known = rules->columns; known->name; known++)
		fprintf(stream, " %s,", known->name);
	fclose(stream);
	if (others)
		err = fail_at(&records->lines, records->data.number,
			      "unknown column%s %s or name it with %s", others > 1 ? "s" : "", text,
			      setting_name(records->lines.error, SETTING_IGNORE));
	free(text);
	return err;
}

static int check_distinct(const struct records *records, char *const *names, size_t own)
{
	/* The names as written differ, so only one that changes can meet another. */
	if (!names[own] || !strcasecmp(names[own], records->fields[own].name))
		return 0;
	for (size_t i = 0; i < records->field_count; i++)
		if (i != own && names[i] && !strcasecmp(names[i], names[own]))
			return fail_at(&records->lines, records->data.number,
				       "the columns '%.80s' and '%.80s' both mean %.80s; keep one",
				       records->fields[own].name, records->fields[i].name,
				       names[i]);
	return 0;
}

int header_match(struct records *records, const struct header_rules *rules)
{
	char **const names = xcalloc(records->field_count, sizeof(*names));
	int err;

	for (size_t i = 0; i < records->field_count; i++) {
		struct field *const field = &records->fields[i];

		if (!*field->name)
			continue;
		if (is_ignored(field->name, rules)) {
			field->kind = FIELD_IGNORED;
			continue;
		}
		names[i] = identify(field, rules);
		if (!names[i])
			field->kind = FIELD_TEXT; /* It may hold anything. */
	}
	err = rules->refuses_others ? check_others(records, rules, names) : 0;
	for (size_t i = 0; !err && i < records->field_count; i++)
		err = check_distinct(records, names, i);
	for (size_t i = 0; i < records->field_count; i++) {
		if (names[i]) {
			free(records->fields[i].name);
			records->fields[i].name = names[i];
		}
	}
	free(names);
	return err;
}
