/* What the tests of feature-model files share. Counts are worked out by hand. */
#pragma once

#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/memory.h"
#include "user/variability/model/feature_model.h"

#define MOST_FEATURES 16

/* 2 (wal) * 3 (cache) * 2 (sync), less the 2 with wal and the smallest cache: 10. */
#define DATABASE_UVL                                                                               \
	"features\n\tdb {abstract}\n\t\toptional\n\t\t\twal\n\t\tmandatory\n"                      \
	"\t\t\tcache\n\t\t\t\talternative\n\t\t\t\t\t\"1\"\n\t\t\t\t\t\"8\"\n\t\t\t\t\t\"64\"\n"   \
	"\t\t\tsync {abstract}\n\t\t\t\talternative\n\t\t\t\t\tnever {abstract}\n"                 \
	"\t\t\t\t\tfull {value 'FULL'}\nconstraints\n\twal  =>  cache > 1\n"

/* A new file each time, because some file systems write one that was truncated to the disk. */
static inline const char *model_file(const char *text)
{
	remove(scratch_path("m"));
	return scratch_file("m", text);
}

static inline struct feature_model *model_of(const char *text)
{
	struct feature_model *model = NULL;

	cr_assert_eq(feature_model_read(model_file(text), &model, ERROR), 0, "%s", text);
	return model;
}

static inline void select_bits(unsigned bits, bool selected[MOST_FEATURES])
{
	for (size_t i = 0; i < MOST_FEATURES; i++)
		selected[i] = bits >> i & 1;
}

static inline void expect_count(const char *text, size_t expected)
{
	struct feature_model *const model = model_of(text);
	bool selected[MOST_FEATURES];
	size_t count = 0;

	cr_assert_leq(model->feature_count, MOST_FEATURES);
	for (unsigned bits = 0; bits < 1U << model->feature_count; bits++) {
		select_bits(bits, selected);
		count += !configuration_broken(model, selected);
	}
	cr_expect_eq(count, expected, "%zu, not %zu, in\n%s", count, expected, text);
	feature_model_free(model);
}

static inline void expect_refusal(const char *text, const char *part)
{
	const size_t said = strlen(messages());
	struct feature_model *model = NULL;

	cr_expect_lt(feature_model_read(model_file(text), &model, ERROR), 0, "%.300s", text);
	cr_expect(strstr(messages() + said, part), "expected '%s' in: %s", part, messages() + said);
	feature_model_free(model);
}
