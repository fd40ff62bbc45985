#include "user/cli/commands.h"
#include "user/import/perf.h"

int cmd_import(int argc, char **argv, struct error *error)
{
	const char *path = NULL, *name = NULL;
	bool force = false;
	const struct option_spec options[OPTIONS_MAX] = {
		{ "output", 'o', "TRACE", "The file to write", .required = true, .is_output = true,
		  .text = &path },
		{ "force", 0, NULL, "Replace TRACE if it exists", .flag = &force },
		{ "name", 0, "NAME",
		  "The tenant's name (default: its cgroup's, or " PERF_DEFAULT_TENANT ")",
		  .text = &name },
	};
	const struct usage usage = {
		.synopsis = "PERF_OUTPUT -o TRACE [OPTION]...",
		.about = "Make a trace from what perf stat wrote with -x or -j.\n"
			 "A PERF_OUTPUT of - is standard input.",
		.example =
			"perf stat -x, -I 1000 -e cycles,instructions -o web.csv -p 1234 sleep 60\n"
			"cotenant import web.csv -o web.trace --name web",
		.operands = { .min = 1, .max = 1 },
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);

	return perf_import(arguments.operands[0], name, path, force, error);
}
