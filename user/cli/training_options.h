/* The options that train and eval share. */
#pragma once

#include "user/cli/options.h"
#include "user/variability/model/training.h"

#define LEARNER_WORD(name) " " #name
#define LEARNERS_ABOUT "The learners are:" CT_LEARNERS(LEARNER_WORD)

/* clang-format off */
#define OPTION_FEATURE_MODEL(path) \
	{ "feature-model", 0, "FEATURE_MODEL", "Rows are configurations of this feature model", \
	  .text = (path) }

#define TRAINING_OPTIONS(training, settings, ignored) \
	{ "set", 0, "KEY=VALUE", "A learner's own setting, such as trees=100; may be repeated", \
	  .list = &(settings) }, \
	{ "target", 0, "COLUMN", "What to predict (default: the last column)", \
	  .text = &(training).target }, \
	{ "ignore", 0, "COLUMN,...", "Columns that are not inputs; may be repeated", \
	  .list = &(ignored) }, \
	OPTION_FEATURE_MODEL(&(training).feature_model), \
	OPTION_SEED(&(training).seed), \
	{ "threads", 0, "N", "Threads, which change no result (default: one a CPU)", \
	  .number = &(training).threads, .min = 1, .max = 1024 }, \
	OPTION_MIX_HOST_TYPES(&(training).rules.mix_host_types)
/* clang-format on */
