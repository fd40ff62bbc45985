/* What train and eval share: their options, and the table that those select from. */
#pragma once

#include "models/learner.h"
#include "models/options.h"
#include "user/base/error.h"
#include "user/cli/options.h"
#include "user/contention/predict/dataset.h"
#include "user/variability/model/audit.h"

struct training {
	struct option_list settings, ignored;
	const char *target, *feature_model;
	uint64_t seed, threads;
	struct dataset_rules rules;

	/* Filled by training_load(). */
	struct dataset data;
	const char **inputs;      /* Ends with NULL. */
	size_t input_count, rows; /* Rows that have a target. */

	/* The same, with a feature model. */
	struct feature_model *features;
	bool *relevant; /* For each feature, whether it may be an input. */
	struct audit audit;
};

#define TRAINING_DEFAULTS                                                                          \
	{                                                                                          \
		.seed = 1                                                                          \
	}

#define LEARNER_WORD(name) " " #name
#define LEARNERS_ABOUT "The learners are:" CT_LEARNERS(LEARNER_WORD)

/* clang-format off */
#define OPTION_FEATURE_MODEL(path) \
	{ "feature-model", 0, "FEATURE_MODEL", "Rows are configurations of this feature model", \
	  .text = (path) }

#define TRAINING_OPTIONS(training) \
	{ "set", 0, "KEY=VALUE", "A learner's own setting, such as trees=100; may be repeated", \
	  .list = &(training).settings }, \
	{ "target", 0, "COLUMN", "What to predict (default: the last column)", \
	  .text = &(training).target }, \
	{ "ignore", 0, "COLUMN,...", "Columns that are not inputs; may be repeated", \
	  .list = &(training).ignored }, \
	OPTION_FEATURE_MODEL(&(training).feature_model), \
	OPTION_SEED(&(training).seed), \
	{ "threads", 0, "N", "Threads, which change no result (default: one a CPU)", \
	  .number = &(training).threads, .min = 1, .max = 1024 }, \
	OPTION_MIX_HOST_TYPES(&(training).rules.mix_host_types)
/* clang-format on */

/* Reads a table to score or to predict, and reports the rows that break the feature model, which
 * may be NULL. Release the data even after an error. */
int training_read_other(const char *path, const struct feature_model *features,
			const struct dataset_rules *rules, struct dataset *data,
			struct error *error);

/* Reads the table and picks its target and inputs. Release the training even after an error. */
int training_load(struct training *training, const char *path, struct error *error);
void training_release(struct training *training);

/* Checks a learner's name and settings, which end with NULL, before any table is read. */
int training_check(const char *learner, const char *const *settings, struct error *error);

/* The result borrows from the arguments. */
struct ct_fit_options training_fit_options(const struct training *training, const char *learner,
					   const char *const *settings);
