#include "user/trace/packed.h"

#include "user/base/memory.h"
#include "user/trace/interval.h"

#define DIGITS_MAX 16

static unsigned digit_at(const unsigned char *bytes, size_t at)
{
	return bytes[at / 2] >> (at % 2 ? 0 : 4) & 15;
}

static void put_digits(unsigned char *bytes, size_t *at, uint64_t value, unsigned width)
{
	for (; width--; ++*at)
		bytes[*at / 2] |= (value >> 4 * width & 15) << (*at % 2 ? 0 : 4);
}

unsigned char *packed_encode(const int64_t *values, size_t entries, size_t fields, size_t *size)
{
	unsigned widths[PACKED_FIELDS_MAX] = { 1, 1, 1, 1 };
	unsigned char *bytes;
	size_t at = 0;

	*size = 0;
	if (!entries)
		return NULL;
	bytes = xcalloc((entries + 1) * fields, sizeof(*values));
	for (size_t field = 0; field < fields; field++) {
		for (size_t i = field; i < entries * fields; i += fields)
			while (widths[field] < DIGITS_MAX &&
			       ((uint64_t)values[i] + 1) >> 4 * widths[field])
				widths[field]++;
		put_digits(bytes, &at, widths[field] - 1, 1);
	}
	for (size_t i = 0; i < entries * fields; i++)
		put_digits(bytes, &at, (uint64_t)values[i] + 1, widths[i % fields]);
	*size = (at + 1) / 2;
	return bytes;
}

struct packed_cursor packed_open(const void *bytes, size_t size, size_t fields)
{
	struct packed_cursor cursor = { bytes, fields, .at = fields, .digits = 2 * size };

	for (size_t field = 0; field < fields && field < cursor.digits; field++)
		cursor.entry_digits += digit_at(bytes, field) + 1;
	return cursor;
}

bool packed_next(struct packed_cursor *cursor, int64_t *entry)
{
	size_t at = cursor->at;

	if (at + cursor->entry_digits > cursor->digits)
		return false;
	for (size_t field = 0; field < cursor->fields; field++) {
		const size_t end = at + digit_at(cursor->bytes, field) + 1;
		uint64_t value = at % 2 ? digit_at(cursor->bytes, at) : 0;

		for (size_t byte = (at + 1) / 2; byte < end / 2; byte++)
			value = value << 8 | cursor->bytes[byte];
		if (end % 2)
			value = value << 4 | digit_at(cursor->bytes, end - 1);
		at = end;
		entry[field] = value - 1 > INT64_MAX ? UNKNOWN : (int64_t)(value - 1);
	}
	cursor->at = at;
	return true;
}

/* end1 is the width of the first field, end2 that of the first two, and so on: json_each() of a
 * number is one row, which saves working it out for every digit. That of an array of zeros numbers
 * the entries. abs() is for INT64_MAX, which wraps when it is raised. */
char *packed_query(const char *source, const char *column, size_t fields)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	fputs("SELECT packed.*", stream);
	for (size_t end = 1; end <= fields; end++) {
		fprintf(stream,
			", abs(nullif((SELECT sum(instr('123456789ABCDEF', substr(hex(%s),"
			" %zu + entry.key * end%zu.atom + end%zu.atom - place, 1)) << 4 * place)"
			" FROM digit WHERE place < end%zu.atom",
			column, fields, fields, end, end);
		if (end > 1)
			fprintf(stream, " - end%zu.atom", end - 1);
		fprintf(stream, "), 0) - 1) AS field%zu", end - 1);
	}
	fprintf(stream, " FROM %s AS packed", source);
	for (size_t end = 1; end <= fields; end++) {
		fprintf(stream, ", json_each(instr('0123456789ABCDEF', substr(hex(%s), %zu, 1))",
			column, end);
		if (end > 1)
			fprintf(stream, " + end%zu.atom", end - 1);
		fprintf(stream, ") AS end%zu", end);
	}
	fprintf(stream,
		", json_each('[0' || replace(hex(zeroblob((2 * length(%s) - %zu) / end%zu.atom - "
		"1)),"
		" '00', ',0') || ']') AS entry WHERE %s NOT NULL",
		column, fields, fields, column);
	fclose(stream);
	return text;
}
