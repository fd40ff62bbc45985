/* Verdicts in words, for every view. Names are not yet escaped. The caller frees each text. */
#pragma once

#include "user/analysis/blame/blame.h"

/* "batch", or "batch 48%, backup 48%"; or else "(own limit)" or "(unclear)". */
char *episode_cause_text(const struct episode *episode);

/* "web is slowed by batch: waiting for a CPU 45% of the time". */
char *blame_headline(const struct blame *blame);

/* A few sentences: what was measured, and the evidence for the cause or what is missing. */
char *blame_text(const struct blame *blame);
