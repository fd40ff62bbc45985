/* Numbers and JSON as text, the same in every locale of the calling program. */
#pragma once

#include <jansson.h>
#include <locale.h>

/* Gives this thread the C locale, and returns the one that ct_locale_leave() puts back. */
locale_t ct_locale_enter(void);
void ct_locale_leave(locale_t previous);

/* Compact text, which the caller frees with free(). NULL if memory ran out. */
char *ct_json_write(const json_t *json);

/* As json_loadb(). */
json_t *ct_json_read(const char *text, size_t size, json_error_t *syntax);
