#include "user/formats/unit.h"

#include <ctype.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/formats/value_spelling.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const struct table_unit units[] = {
	{ NAMES("%", "percent", "pct"), 100, QUANTITY_SHARE, false },
	{ NAMES("fraction"), 1, QUANTITY_SHARE, false },
	{ NAMES("bytes", "B"), 0x1p30, QUANTITY_SIZE, false },
	{ NAMES("KiB", "Ki"), 0x1p20, QUANTITY_SIZE, false },
	{ NAMES("MiB", "Mi"), 0x1p10, QUANTITY_SIZE, false },
	{ NAMES("GiB", "Gi"), 1, QUANTITY_SIZE, false },
	{ NAMES("TiB", "Ti"), 0x1p-10, QUANTITY_SIZE, false },
	{ NAMES("KB", "K"), 0x1p20, QUANTITY_SIZE, true },
	{ NAMES("MB", "M"), 0x1p10, QUANTITY_SIZE, true },
	{ NAMES("GB", "G"), 1, QUANTITY_SIZE, true },
	{ NAMES("TB", "T"), 0x1p-10, QUANTITY_SIZE, true },
};

const struct table_unit *unit_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(units); i++)
		if (spelling_among(name, units[i].names))
			return &units[i];
	return NULL;
}

const struct table_unit *unit_take(char *cell, enum quantity quantity)
{
	char *end = cell + strlen(cell);
	const struct table_unit *unit;

	while (end > cell && !isdigit((unsigned char)end[-1]))
		end--;
	if (end == cell)
		return NULL;
	if (strchr(end, '%'))
		return unit_find("%");
	unit = unit_find(end + spelling_space_length(end));
	if (!unit || unit->quantity != QUANTITY_SIZE || quantity != QUANTITY_SIZE)
		return NULL;
	*end = '\0';
	return unit;
}
