#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "user/cli/commands.h"
#include "user/cli/menu.h"
#include "user/cli/messages.h"

#define COMMAND_ROW(name, summary) { #name, summary, cmd_##name },

static const struct command commands[] = { COMMANDS(COMMAND_ROW){ 0 } };

static const struct menu menu = {
	.name = "",
	.synopsis = "COMMAND [OPTION]...",
	.about = "Measure and predict how workloads that share a host slow each other down.\n"
		 "`cotenant COMMAND --help` gives a command's options and an example.\n\n"
		 "A DURATION is written as 500ms, 10s, 5m or 48h, and a SHARE as 10% or 0.1.\n"
		 "The exit status is 0 for success, 1 for a failed check and 2 for an error.",
	.example = "sudo cotenant doctor\nsudo cotenant top",
	.commands = commands,
};

/* Or the first files to be opened would take their numbers, and receive what is printed. Using
 * such a stream still fails. */
static void reserve_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc, char **argv)
{
	struct error error = error_for_stderr();

	reserve_closed_streams();
	setlocale(LC_CTYPE, "C.UTF-8"); /* Numbers stay in the C locale. */
	if (argc > 1 && !strcmp(argv[1], "--version")) {
		puts("cotenant " VERSION);
		return exit_status(0, &error);
	}
	return exit_status(menu_run(&menu, argc, argv, &error), &error);
}
