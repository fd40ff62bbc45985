/* The scores of learners, on stdout. */
#pragma once

#include "user/formats/rows.h"
#include "user/variability/model/learner_scoring.h"

/* baseline is the error of always guessing the median. */
void evaluation_scores_print(const struct evaluation *eval, double baseline, enum format format);
