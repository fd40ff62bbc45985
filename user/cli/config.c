#include "user/cli/config.h"

#include "user/cli/commands.h"
#include "user/cli/menu.h"

int cmd_config(int argc, char **argv, struct error *error)
{
	static const struct command actions[] = {
		{ "count", "Count the valid configurations, and find features in all or none",
		  config_count },
		{ "sample", "Draw valid configurations to measure", config_sample },
		{ "tune", "Measure a command in a few dozen configurations, and find a fast one",
		  config_tune },
		{ "best", "List the configurations that a model predicts to be best", config_best },
		{ 0 },
	};
	static const struct menu menu = {
		.name = "config",
		.synopsis = "ACTION FEATURE_MODEL [OPTION]...",
		.about = "Find a fast configuration of a program, from a few measured ones.\n"
			 "A feature model lists its options, as UVL, DIMACS or SPL Conqueror XML.",
		.example = "cotenant config count server.uvl\ncotenant config tune --help",
		.commands = actions,
	};

	return menu_run(&menu, argc, argv, error);
}
