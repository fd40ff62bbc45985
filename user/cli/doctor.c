#include "user/monitor/doctor.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/cli/commands.h"
#include "user/cli/messages.h"

#include <stdlib.h>

static const char *const verdicts[] = { [DOCTOR_OK] = "ok",
					[DOCTOR_WARNING] = "warning",
					[DOCTOR_FAILED] = "failed",
					[DOCTOR_UNKNOWN] = "unknown" };

/* A remedy gets a line of its own, where a fourth column would run off the screen. */
static void print_text(const struct doctor_finding *findings, bool can_watch)
{
	for (const struct doctor_finding *it = findings; it < findings + DOCTOR_CHECKS; it++) {
		char *const detail = text_printable(it->detail);

		printf("%-7s  %-13s  %s\n", verdicts[it->verdict], it->check, detail);
		if (it->remedy)
			printf("%24sfix: %s%s\n", "", it->remedy, setting_flags[it->setting]);
		free(detail);
	}
	puts(can_watch ? "\ncotenant can watch this host."
		       : "\ncotenant cannot watch this host until what failed is fixed.");
}

static void print_json(const struct doctor_finding *findings, bool can_watch)
{
	static const struct column columns[] = {
		{ .key = "check" }, { .key = "status" }, { .key = "detail" }, { .key = "remedy" }
	};
	const struct rows_layout layout = { columns, COUNT_OF(columns), "checks",
					    json_pack("{sb}", "can_watch", can_watch) };
	struct rows *const rows = rows_begin(stdout, FORMAT_JSON, &layout);

	for (const struct doctor_finding *it = findings; it < findings + DOCTOR_CHECKS; it++) {
		char *const remedy =
			it->remedy ? xasprintf("%s%s", it->remedy, setting_flags[it->setting])
				   : NULL;

		rows_text(rows, it->check);
		rows_text(rows, verdicts[it->verdict]);
		rows_text(rows, it->detail);
		rows_text(rows, remedy);
		free(remedy);
	}
	rows_end(rows);
}

int cmd_doctor(int argc, char **argv, struct error *error)
{
	enum format format = FORMAT_TEXT;
	bool undo = false;
	const struct option_spec options[OPTIONS_MAX] = {
		{ "undo", 0, NULL, "First undo what a killed experiment or protect has left",
		  .flag = &undo },
		OPTION_FORMAT("text|json", &format),
	};
	const struct usage usage = {
		.synopsis = "[OPTION]...",
		.about = "Say what this host can measure, and how to fix what it cannot.\n"
			 "The exit status is 0 if it can be watched, and 1 if not.",
		.example = "sudo cotenant doctor",
	};
	struct doctor_finding findings[DOCTOR_CHECKS];
	struct probes probes;
	bool can_watch;
	int err;

	options_parse(&usage, options, argc, argv);
	err = undo ? leftovers_undo(error) : 0;
	if (err)
		return err;
	probes = doctor_probe();
	can_watch = doctor_examine("", &probes, findings);
	(format == FORMAT_JSON ? print_json : print_text)(findings, can_watch);
	return !can_watch;
}
