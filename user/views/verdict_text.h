/* Verdicts in words, for every view. Names are not yet escaped. The caller frees each text. */
#pragma once

#include "user/analysis/blame/blame.h"

/* "batch", or "batch 48%, backup 48%"; or else "(own limit)" or "(unclear)". */
char *episode_cause_text(const struct episode *episode);

/* "web is slowed by batch". */
char *blame_headline(const struct blame *blame);

/* One line on the harm, its size, and the evidence or what is missing. */
char *blame_text(const struct blame *blame);
