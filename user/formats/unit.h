/* The units that a header or a cell may name. */
#pragma once

#include <stdbool.h>

enum quantity {
	QUANTITY_TEXT,
	QUANTITY_NUMBER,
	QUANTITY_SHARE, /* A fraction. */
	QUANTITY_SIZE,  /* In GiB. */
};

struct table_unit {
	const char *const *names; /* They end with NULL, and messages use the first. */
	double divisor;           /* How many make one of the quantity's own. */
	enum quantity quantity;
	bool doubtful; /* A GB is 2^30 bytes to some and 10^9 to others; here, the first. */
};

/* In any letter case, or NULL. */
const struct table_unit *unit_find(const char *name);

/* The unit that follows the number in a cell, or NULL. One of size is cut off the cell, if that is
 * the quantity; a % stays, as part of the number. */
const struct table_unit *unit_take(char *cell, enum quantity quantity);
