/* Rows as a learner sees them, apart from any table. The caller frees each result with free(), and
 * NULL means that memory ran out. */
#pragma once

#include "models/learner.h"

/* Copies these rows, in this order, into one block. The names stay borrowed. */
struct ct_data *ct_data_select(const struct ct_data *data, const uint32_t *rows, size_t count);

/* 0, 1, 2 and so on. */
uint32_t *ct_rows_in_order(size_t count);
