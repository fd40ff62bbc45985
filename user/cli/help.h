/* The layout of every --help. The man pages and the completion are derived from it. */
#pragma once

#include <stdio.h>

/* A line of the synopsis is one way to call the command, whose name may be empty. */
void help_begin(FILE *stream, const char *command, const char *synopsis, const char *about);

/* letter may be 0, and value NULL. */
void help_option(FILE *stream, char letter, const char *name, const char *value, const char *help);

/* Ends the options with --help itself. */
void help_end(FILE *stream, const char *example);
