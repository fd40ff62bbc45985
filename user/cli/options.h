/* A command describes its options in one table, which drives both parsing and --help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/base/output.h"
#include "user/formats/rows.h"

#define OPTIONS_MAX 64 /* The size of every table. The rows that are left empty end it. */
#define OPTION_REPEATS_MAX 1024

struct option_list {
	const char *items[OPTION_REPEATS_MAX];
	size_t count;
};

struct option_spec {
	const char *name;
	char letter;       /* Or 0. */
	const char *value; /* As --help shows it: "FILE", or the choices "a|b". NULL for a flag. */
	const char *help;
	bool required, may_be_empty;
	bool is_output;       /* It names a file to write, so "-" is no name. */
	bool replaces_stdout; /* Of an output: "-" is stdout, and the extension sets the format. */
	bool *given;          /* Set if the option is given; may be NULL, or shared by several. */

	/* Exactly one of these is set. It holds the default, and receives the value. */
	bool *flag;
	const char **text;
	struct option_list *list; /* The option may be repeated. */
	uint64_t *number;         /* A whole number from min to max; a max of 0 is no limit. */
	int64_t *duration_ns;     /* Above zero, and at least min: 500ms, 10s, 5m, 48h. */
	double *fraction;         /* Not negative: 90% or 0.9. Beyond 1, only with the sign. */
	unsigned *choice;         /* The position among the choices. */
	enum format *format;      /* Among the choices. */

	uint64_t min, max;
};

/* Any option named "format" that offers json also brings --json. */
/* clang-format off */
#define OPTION_FORMAT(choices, target) \
	{ "format", 0, choices, "How to print the result (default: the first)", .format = (target) }
#define OPTION_SEED(target) \
	{ "seed", 0, "N", "The seed of all random choices (default: 1)", .number = (target) }
#define OPTION_OUTPUT(target) \
	{ "output", 'o', "FILE", "Write here, not to stdout; the extension sets the default format", \
	  .replaces_stdout = true, .is_output = true, .text = &(target)->path }, \
	OPTION_FORCE_OUTPUT(target)
#define OPTION_FORCE_OUTPUT(target) \
	{ "force", 0, NULL, "Write even over a trace, a store or a tuning journal", \
	  .flag = &(target)->force }
#define OPTION_STORE(target) \
	{ "store", 0, "FILE", "The profile store (default: $COTENANT_STORE, or the user's)", \
	  .text = (target) }
#define OPTION_MIX_HOST_TYPES(target) \
	{ "mix-host-types", 0, NULL, "Accept what was measured on another host type", \
	  .flag = (target) }
#define OPTION_FORCE_COUNTERS(target, noticed) \
	{ "force-counters", 0, NULL, "Count even where that stops VMs from starting", \
	  .given = (noticed), .flag = (target) }
#define CONDITION_OPTIONS(only) \
	{ "metric", 0, "GLOB", "Only what has this metric", .text = &(only).metric }, \
	{ "host-type", 0, "GLOB", "Only what is from this host type", .text = &(only).host_type }, \
	{ "sharing", 0, "GLOB", "Only what has this sharing", .text = &(only).sharing }
/* clang-format on */

struct usage {
	const char *synopsis; /* What follows the command's name; a line for each form. */
	const char *about;
	const char *example; /* Whole command lines. */
	struct {
		size_t min, max;
	} operands;
	bool takes_command; /* What follows "--" is a command to run, not operands. */
};

struct arguments {
	char **operands;
	size_t operand_count;
	char **command; /* NULL-terminated, or NULL if none was given. */
};

/* Exits after --help, and with status 2 after a mistake: call it before acquiring anything. */
struct arguments options_parse(const struct usage *usage,
			       const struct option_spec options[OPTIONS_MAX], int argc,
			       char **argv);

/* Refuses an output that is one of the inputs, or may not be replaced. Inputs may be NULL. */
int output_check(struct error *error, const struct destination *output, const char *const *inputs,
		 size_t count);
#define OUTPUT_CHECK(error, output, ...)                                                           \
	output_check(error, output, (const char *[]){ __VA_ARGS__ },                               \
		     COUNT_OF(((const char *[]){ __VA_ARGS__ })))

/* Reads 500ms, 10s, 5m, 48h or 7d, and also 0s. */
bool duration_parse(const char *text, int64_t *out_ns);
