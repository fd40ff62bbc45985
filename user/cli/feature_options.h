/* The options that name features: to force them on or off, or to select a configuration. */
#pragma once

#include "user/base/error.h"
#include "user/cli/options.h"
#include "user/variability/model/space.h"

struct forcing {
	struct option_list on, off;
	struct feature_model *model; /* These two are set by forcing_open(). */
	struct space *space;
};

/* clang-format off */
#define FORCING_OPTIONS(forcing) \
	{ "on", 0, "FEATURE,...", "Only configurations with these, such as wal,cache=64", \
	  .list = &(forcing).on }, \
	{ "off", 0, "FEATURE,...", "Only configurations without these", .list = &(forcing).off }
/* clang-format on */

/* Reads and compiles a model. Close it after a failure too. */
int forcing_open(struct forcing *forcing, const char *path, struct error *error);
void forcing_close(struct forcing *forcing);

/* Reads the value of an option that names one whole configuration, which must be valid. */
int forcing_select(const struct feature_model *model, const char *option, const char *list,
		   bool *selected, struct error *error);
