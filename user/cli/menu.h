/* A choice of what to run: the commands of the program, or the actions of a command. */
#pragma once

#include "user/base/error.h"

struct command {
	const char *name, *summary;
	/* argv[0] is its full name, such as "top" or "config count". Returns 0, 1 for a failed
	 * check, or a negative errno, which becomes exit status 2. */
	int (*run)(int argc, char **argv, struct error *error);
};

struct menu {
	const char *name; /* Of the command whose actions these are; "" for the program. */
	const char *synopsis, *about, *example; /* As in struct usage. */
	const struct command *commands;         /* Ends with { 0 }. */
};

/* Runs what argv[1] names, or answers --help and `help NAME`. */
int menu_run(const struct menu *menu, int argc, char **argv, struct error *error);
