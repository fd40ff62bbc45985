/* The prediction for a newcomer and those already there, on stdout. */
#pragma once

#include "user/contention/predict/arrival.h"
#include "user/formats/rows.h"

void arrival_table_print(const struct arrival *arrival, enum format format);
