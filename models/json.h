/* What the library adds to jansson. A NULL result means that memory ran out. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* Takes both, of which either may be NULL, and gives the longer array. So a loop needs no check. */
json_t *ct_json_append(json_t *array, json_t *item);

/* An array of numbers, with null for NAN. */
json_t *ct_json_save_numbers(const double *numbers, size_t count);

/* False unless json holds just this many numbers. */
bool ct_json_load_numbers(const json_t *json, double *numbers, size_t count);

/* Compact text, the same in every locale. The caller frees it with free(). */
char *ct_json_write(const json_t *json);

/* As json_loadb(), in every locale. */
json_t *ct_json_read(const char *text, size_t size, json_error_t *syntax);
