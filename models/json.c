#include "models/json.h"

#include <langinfo.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "models/c_locale.h"

json_t *ct_json_append(json_t *array, json_t *item)
{
	if (!json_array_append_new(array, item))
		return array;
	json_decref(array);
	return NULL;
}

json_t *ct_json_save_numbers(const double *numbers, size_t count)
{
	json_t *json = json_array();

	for (size_t i = 0; i < count; i++)
		json = ct_json_append(json,
				      isnan(numbers[i]) ? json_null() : json_real(numbers[i]));
	return json;
}

bool ct_json_load_numbers(const json_t *json, double *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (json_unpack(json_array_get(json, i), "F", &numbers[i]))
			return false;
	return json_array_size(json) == count;
}

/* jansson copes with a decimal point of one byte, and aborts on a longer one. It asks localeconv(),
 * whose answer all threads share, so leaving the caller's locale without need would confuse the
 * caller's own use of jansson. */
static locale_t enter_for_json(void)
{
	return strlen(nl_langinfo(RADIXCHAR)) > 1 ? ct_locale_enter() : NULL;
}

/* Not json_dumps(): the caller may have given jansson an allocator that free() does not match. */
char *ct_json_write(const json_t *json)
{
	char *text = NULL;
	size_t size;
	FILE *const stream = open_memstream(&text, &size);
	locale_t previous;
	int err;

	if (!stream)
		return NULL;
	previous = enter_for_json();
	err = json_dumpf(json, stream, JSON_COMPACT);
	ct_locale_leave(previous);
	if (!fclose(stream) && !err)
		return text;
	free(text);
	return NULL;
}

json_t *ct_json_read(const char *text, size_t size, json_error_t *syntax)
{
	const locale_t previous = enter_for_json();
	json_t *const json = json_loadb(text, size, 0, syntax);

	ct_locale_leave(previous);
	return json;
}
