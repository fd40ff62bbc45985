#include "user/variability/tune/invocation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "user/base/file.h"
#include "user/base/memory.h"
#include "user/base/output.h"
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

static int read_template(const struct invocation_options *options, char **out, struct error *error)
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

int invocation_read(const struct invocation_options *options, struct invocation *out,
		    struct error *error)
{
	int err = 0;

	*out = (struct invocation){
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
		err = words_split(setting_name(error, SETTING_BEFORE), options->before,
				  &out->before, error);
	if (!err && options->after)
		err = words_split(setting_name(error, SETTING_AFTER), options->after, &out->after,
				  error);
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

int invocation_fill(const struct invocation *invocation, const struct feature_model *model,
		    const bool *selected, struct invocation *out, struct error *error)
{
	const struct {
		const char *where;
		char *const *words;
		char ***filled;
		bool is_command;
	} parts[] = {
		{ setting_name(error, SETTING_BEFORE), invocation->before, &out->before, true },
		{ "the command", invocation->command, &out->command, true },
		{ setting_name(error, SETTING_AFTER), invocation->after, &out->after, true },
		{ setting_name(error, SETTING_ENV), invocation->variables, &out->variables, false },
	};

	*out = (struct invocation){ .options = invocation->options };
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
	return invocation->file ? placeholders_fill(model, selected, invocation->options->template,
						    invocation->file, &out->file, error)
				: 0;
}

void invocation_fingerprint(const struct invocation *filled, struct fingerprint *fingerprint)
{
	fingerprint_add(fingerprint, filled->command);
	fingerprint_add(fingerprint, filled->before);
	fingerprint_add(fingerprint, filled->after);
	fingerprint_add(fingerprint, filled->variables);
}

void invocation_release(struct invocation *invocation)
{
	words_free(invocation->before);
	words_free(invocation->command);
	words_free(invocation->after);
	words_free(invocation->variables);
	free(invocation->file);
}
