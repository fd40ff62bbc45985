#include <locale.h>
#include <stdio.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/cli/commands.h"

#define COMMAND_ROW(name, summary) { #name, summary, cmd_##name },

static const struct command {
	const char *name, *summary;
	int (*run)(int argc, char **argv);
} commands[] = { COMMANDS(COMMAND_ROW) };

static void print_help(FILE *stream)
{
	fputs("Usage: cotenant COMMAND [OPTION]...\n"
	      "Measure and predict how workloads that share a host slow each other down.\n\n",
	      stream);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
	fputs("\n`cotenant COMMAND --help` gives its options and an example.\n", stream);
}

static int dispatch(int argc, char **argv)
{
	if (argc == 0) {
		print_help(stderr);
		return -EINVAL;
	}
	if (!strcmp(argv[0], "--help") || !strcmp(argv[0], "-h")) {
		print_help(stdout);
		return 0;
	}
	if (!strcmp(argv[0], "--version")) {
		puts("cotenant " VERSION);
		return 0;
	}
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (!strcmp(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	return fail(-EINVAL, "no command '%s'; `cotenant --help` lists them", argv[0]);
}

int main(int argc, char **argv)
{
	int result;

	setlocale(LC_CTYPE, "C.UTF-8"); /* Numbers stay in the C locale. */
	result = dispatch(argc - 1, argv + 1);
	if (fflush(stdout) || ferror(stdout))
		result = fail(-EIO, "the output is incomplete: %m");
	return result < 0 ? 2 : result;
}
