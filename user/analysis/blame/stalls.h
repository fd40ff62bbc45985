/* The signals of the harms `io` and `memory`, for their rows in harms.c. */
#pragma once

#include "user/analysis/blame/harms.h"

/* The stall on I/O for each request, in seconds. */
double io_stall_cost(const struct victim *victim);

void io_stall_measure(const struct victim *victim, struct loss *loss);
void io_stall_attribute(const struct victim *victim, struct loss *loss);

void memory_stall_measure(const struct victim *victim, struct loss *loss);
void memory_stall_attribute(const struct victim *victim, struct loss *loss);
