#include "user/variability/recipe.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "user/base/error.h"
#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/output.h"
#include "user/base/text.h"
#include "user/run/words.h"
#include "user/variability/placeholder.h"

#define TEMPLATE_MAX_MIB 16
#define ASIDE_SUFFIX ".before-tune"

static bool any_placeholder(char *const *words)
{
	for (; words && *words; words++)
		if (has_placeholder(*words))
			return true;
	return false;
}

static int read_template(const struct recipe_options *options, char **out)
{
	const char *const path = options->template;
	struct stat file;

	if (output_would_replace(options->rendered, path))
		return fail(-EINVAL, "%s is the template itself; render it to another file", path);
	if (!stat(path, &file) && (!S_ISREG(file.st_mode) || file.st_size > TEMPLATE_MAX_MIB << 20))
		return fail(-EINVAL, "%s: a template is a plain file of at most %d MiB", path,
			    TEMPLATE_MAX_MIB);
	*out = file_text("%s", path);
	if (!*out)
		return fail(last_error(), "%s: %m; check the path of --template", path);
	if (strlen(*out) != (size_t)file.st_size)
		return fail(-EINVAL, "%s holds zero bytes among its text; save it as UTF-8", path);
	return 0;
}

int recipe_read(const struct recipe_options *options, struct recipe *out)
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
			return fail(-EINVAL, "--env %s: expected NAME=TEXT", variable);
		out->variables[i] = xstrdup(variable);
	}
	if (!options->template != !options->rendered)
		return fail(-EINVAL, "--template and --render go together; give both");
	if (options->before)
		err = words_split("--before", options->before, &out->before);
	if (!err && options->after)
		err = words_split("--after", options->after, &out->after);
	if (!err && options->template)
		err = read_template(options, &out->file);
	if (!err && !any_placeholder(out->command) && !any_placeholder(out->before) &&
	    !any_placeholder(out->variables) && !has_placeholder(out->file))
		err = fail(-EINVAL, "nothing passes the configuration to the command; write {{*}} "
				    "or {{FEATURE}} in its arguments, in --env or in a --template");
	return err;
}

int recipe_fill(const struct recipe *recipe, const struct feature_model *model,
		const bool *selected, struct recipe *out)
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
					      parts[i].filled);
		if (err)
			return err;
		if (parts[i].is_command && !**parts[i].filled)
			return fail(-EINVAL,
				    "%s is empty once it is filled in; start it with a program",
				    parts[i].where);
	}
	return recipe->file ? placeholders_fill(model, selected, recipe->options->template,
						recipe->file, &out->file)
			    : 0;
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

/* Acts on the file that rendering replaces, if there is one, and on its name when set aside. */
static int with_rendered(const struct recipe *recipe,
			 int (*act)(const struct location *at, const char *aside))
{
	const char *const path = recipe->options->rendered;
	struct location at;
	char *aside;
	int err;

	if (!path)
		return 0;
	if (location_find(path, 0, &at))
		return path_fail(path, "render to a file in a folder that you can write");
	aside = xasprintf("%s" ASIDE_SUFFIX, at.name);
	err = S_ISREG(at.status.st_mode) && !at.in_proc ? act(&at, aside) : 0;
	free(aside);
	location_release(&at);
	return err;
}

/* One that waits already is the original, left by a session that was killed. */
static int set_aside(const struct location *at, const char *aside)
{
	if (!linkat(at->folder, at->name, at->folder, aside, 0))
		return 0;
	if (errno != EEXIST)
		return fail(last_error(),
			    "cannot keep %s as %s" ASIDE_SUFFIX
			    ": %m; move it away, or render elsewhere",
			    at->path, at->path);
	say("%s" ASIDE_SUFFIX " is left from an earlier session, and will be put back at the end",
	    at->path);
	return 0;
}

int recipe_set_aside(const struct recipe *recipe)
{
	return with_rendered(recipe, set_aside);
}

int recipe_render(const struct recipe *filled)
{
	struct output output;
	int err;

	if (!filled->file)
		return 0;
	err = output_open(&(struct destination){ .path = filled->options->rendered }, &output);
	if (err)
		return err;
	fputs(filled->file, output.stream);
	return output_close(&output, 0);
}

static int put_back(const struct location *at, const char *aside)
{
	/* Renaming does nothing if the two are still one file. */
	if (!renameat(at->folder, aside, at->folder, at->name))
		unlinkat(at->folder, aside, 0);
	else if (errno != ENOENT || unlinkat(at->folder, at->name, 0))
		return fail(last_error(),
			    "cannot restore %s: %m; the original, if any, is %s" ASIDE_SUFFIX,
			    at->path, at->path);
	return 0;
}

int recipe_put_back(const struct recipe *recipe)
{
	return with_rendered(recipe, put_back);
}
