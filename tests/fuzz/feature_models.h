/* For the targets that read feature models, or need one. */
#pragma once

#include "user/variability/model/feature_model.h"

#define DATABASE_FEATURES 9

/* Reads a model in any format, and checks its count against one by brute force. */
void fuzz_feature_model(void);

/* Has the options log, mmap, journal (journal_off or wal) and cache (2 or 16). */
const struct feature_model *database_model(void);
