#include "user/variability/tune/placeholder.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/run/words.h"

bool has_placeholder(const char *text)
{
	return text && strstr(text, "{{");
}

/* Each group has its own "off", which the model must tell apart as journal_off and sync_off. */
static const char *choice_text(const struct feature *parent, const struct feature *child)
{
	const size_t length = strlen(parent->name);

	if (child->text)
		return child->text;
	if (!strncmp(child->name, parent->name, length) && child->name[length] == '_')
		return child->name + length + 1;
	return child->name;
}

static void write_value(FILE *stream, const struct feature_model *model, const bool *selected,
			size_t index)
{
	const struct feature *const feature = &model->features[index];
	char number[NUMBER_TEXT_SIZE];
	bool has_choices = false;

	if (feature->kind == FEATURE_NUMERIC) {
		fputs(number_text(configuration_cell(model, selected, index), number), stream);
		return;
	}
	for (size_t i = 0; i < model->feature_count; i++) {
		if (model->features[i].parent != index || !model->features[i].alternative)
			continue;
		has_choices = true;
		if (selected[i]) {
			fputs(choice_text(feature, &model->features[i]), stream);
			return;
		}
	}
	if (!has_choices)
		fputc(selected[index] ? '1' : '0', stream);
}

/* The word for a feature in {{*}}, or NULL. */
static char *word_of(const struct feature_model *model, const bool *selected, size_t index)
{
	const struct feature *const feature = &model->features[index];
	char number[NUMBER_TEXT_SIZE];

	if (!selected[index] || !feature_has_column(feature))
		return NULL;
	if (feature->kind == FEATURE_NUMERIC)
		return xasprintf("%s=%s", feature->name,
				 number_text(configuration_cell(model, selected, index), number));
	if (feature->text)
		return *feature->text ? xstrdup(feature->text) : NULL;
	return xstrdup(feature->name);
}

static void write_all(FILE *stream, const struct feature_model *model, const bool *selected)
{
	const char *separator = "";

	for (size_t i = 0; i < model->feature_count; i++) {
		char *const word = word_of(model, selected, i);

		if (word) {
			fprintf(stream, "%s%s", separator, word);
			separator = ",";
		}
		free(word);
	}
}

/* inside is what stands between the braces, and is cut up. */
static int write_placeholder(FILE *stream, const struct feature_model *model, const bool *selected,
			     const char *where, char *inside, struct error *error)
{
	const char *const name = text_trim(strsep(&inside, "?"), " ");
	const char *const on = strsep(&inside, ":"), *const off = inside ? inside : "";
	size_t feature;
	int err;

	if (!on && !strcmp(name, "*")) {
		write_all(stream, model, selected);
		return 0;
	}
	if (!on && !strcmp(name, "{")) {
		fputs("{{", stream);
		return 0;
	}
	err = feature_model_require(model, where, name, &feature, error);
	if (err)
		return err;
	if (on)
		fputs(selected[feature] ? on : off, stream);
	else
		write_value(stream, model, selected, feature);
	return 0;
}

int placeholders_fill(const struct feature_model *model, const bool *selected, const char *where,
		      const char *text, char **out, struct error *error)
{
	const bool has_lines = strchr(text, '\n');
	size_t size, line = 1;
	char *filled;
	FILE *const stream = xmemstream(&filled, &size);
	int err = 0;

	while (*text && !err) {
		char *place, *inside;
		const char *end;

		/* In {{{a}}}, as JSON may have it, the first brace is text. */
		if (strncmp(text, "{{", 2) != 0 || (text[2] == '{' && text[3] != '}')) {
			line += *text == '\n';
			fputc(*text++, stream);
			continue;
		}
		place = has_lines ? xasprintf("%s:%zu", where, line) : xstrdup(where);
		end = strstr(text, "}}");
		inside = end ? xasprintf("%.*s", (int)(end - text - 2), text + 2) : NULL;
		if (!inside || strchr(inside, '\n') || has_placeholder(inside)) {
			err = fail(error, -EINVAL,
				   "%s: {{ is not closed; for the braces themselves, write {{{}}",
				   place);
		} else {
			err = write_placeholder(stream, model, selected, place, inside, error);
			text = end + 2;
		}
		free(inside);
		free(place);
	}
	fclose(stream);
	if (err)
		free(filled);
	else
		*out = filled;
	return err;
}

int placeholders_fill_words(const struct feature_model *model, const bool *selected,
			    const char *where, char *const *words, char ***out, struct error *error)
{
	char **filled = NULL, *word = NULL;
	size_t count = 0;
	int err = 0;

	for (; *words; words++) {
		if (!strcmp(*words, "{{*}}")) {
			for (size_t i = 0; i < model->feature_count; i++)
				if ((word = word_of(model, selected, i)))
					*APPEND(filled, count) = word;
			continue;
		}
		err = placeholders_fill(model, selected, where, *words, &word, error);
		if (err)
			break;
		if (*word || !**words)
			*APPEND(filled, count) = word;
		else
			free(word);
	}
	*APPEND(filled, count) = NULL;
	if (err)
		words_free(filled);
	else
		*out = filled;
	return err;
}
