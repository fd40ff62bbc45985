#include "user/variability/tune/invocation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/error.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/output.h"
#include "user/base/text.h"
#include "user/run/words.h"
#include "user/variability/tune/placeholder.h"

#define TEMPLATE_MAX_MIB 16

static bool any_placeholder(char *const *words)
{
	for (; words && *words; words++)
		if (has_placeholder(*words))
			return true;
	return false;
}

static int read_template(const struct recipe_options *options, char **out, struct error *error)
{
	const char *const path = options->template;
	struct stat file;

	if (output_would_replace(options->rendered, path))
		return fail(error, -EINVAL, "%s is the template itself; render it to another file",
			    path);
	if (!stat(path, &file) && (!S_ISREG(file.st_mode) || file.st_size > TEMPLATE_MAX_MIB << 20))
		return fail(error, -EINVAL, "%s: a template is a plain file of at most %d MiB",
			    path, TEMPLATE_MAX_MIB);
	*out = file_text("%s", path);
	if (!*out)
		return fail(error, last_error(), "%s: %m; check the path of %s", path,
			    setting_name(error, SETTING_TEMPLATE));
	if (strlen(*out) != (size_t)file.st_size)
		return fail(error, -EINVAL, "%s holds zero bytes among its text; save it as UTF-8",
			    path);
	return 0;
}

int recipe_read(const struct recipe_options *options, struct recipe *out, struct error *error)
{
	int err = 0;

	*out = (struct recipe){
		.options = options,
		.command = words_copy(options->command),
		.variables = xcalloc(options->variable_count + 1, sizeof(char *)),
	};
	for (size_t i = 0; i < options->variable_count; i++) {
		const char *const variable = options->variables[i];

		if (!strchr(variable, '=') || *variable == '=')
			return fail(error, -EINVAL, "%s %s: expected NAME=TEXT",
				    setting_name(error, SETTING_ENV), variable);
		out->variables[i] = xstrdup(variable);
	}
	if (!options->template != !options->rendered)
		return fail(error, -EINVAL, "%s and %s go together; give both",
			    setting_name(error, SETTING_TEMPLATE),
			    setting_name(error, SETTING_RENDER));
	if (options->before)
		err = words_split("--before", options->before, &out->before, error);
	if (!err && options->after)
		err = words_split("--after", options->after, &out->after, error);
	if (!err && options->template)
		err = read_template(options, &out->file, error);
	if (!err && !any_placeholder(out->command) && !any_placeholder(out->before) &&
	    !any_placeholder(out->variables) && !has_placeholder(out->file))
		err = fail(error, -EINVAL,
			   "nothing passes the configuration to the command; write {{*}} or "
			   "{{FEATURE}} in its arguments, in %s or in a %s",
			   setting_name(error, SETTING_ENV), setting_name(error, SETTING_TEMPLATE));
	return err;
}

int recipe_fill(const struct recipe *recipe, const struct feature_model *model,
		const bool *selected, struct recipe *out, struct error *error)
{
	const struct {
		const char *where;
		char *const *words;
		char ***filled;
		bool is_command;
	} parts[] = {
		{ "--before", recipe->before, &out->before, true },
		{ "the command", recipe->command, &out->command, true },
		{ "--after", recipe->after, &out->after, true },
		{ "--env", recipe->variables, &out->variables, false },
	};

	*out = (struct recipe){ .options = recipe->options };
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		int err;

		if (!parts[i].words)
			continue;
		err = placeholders_fill_words(model, selected, parts[i].where, parts[i].words,
					      parts[i].filled, error);
		if (err)
			return err;
		if (parts[i].is_command && !**parts[i].filled)
			return fail(error, -EINVAL,
				    "%s is empty once it is filled in; start it with a program",
				    parts[i].where);
	}
	return recipe->file ? placeholders_fill(model, selected, recipe->options->template,
						recipe->file, &out->file, error)
			    : 0;
}

void recipe_fingerprint(const struct recipe *filled, struct fingerprint *fingerprint)
{
	fingerprint_add(fingerprint, filled->command);
	fingerprint_add(fingerprint, filled->before);
	fingerprint_add(fingerprint, filled->after);
	fingerprint_add(fingerprint, filled->variables);
}

void recipe_release(struct recipe *recipe)
{
	words_free(recipe->before);
	words_free(recipe->command);
	words_free(recipe->after);
	words_free(recipe->variables);
	free(recipe->file);
}

static void print_line(FILE *stream, const char *label, const char *text)
{
	char *const printable = text_printable(text);

	fprintf(stream, "  %-8s %s\n", label, printable);
	free(printable);
}

static void print_words(FILE *stream, const char *label, char *const *words)
{
	char *const line = words && *words ? words_line(words) : NULL;

	if (line)
		print_line(stream, label, line);
	free(line);
}

void recipe_print(const struct recipe *recipe, FILE *stream)
{
	char *const file = xstrdup(recipe->file);

	if (file)
		print_line(stream, "render", recipe->options->rendered);
	for (char *rest = file; rest && *rest;)
		print_line(stream, "       |", strsep(&rest, "\n"));
	free(file);
	print_words(stream, "env", recipe->variables);
	print_words(stream, "before", recipe->before);
	print_words(stream, "command", recipe->command);
	print_words(stream, "after", recipe->after);
}
