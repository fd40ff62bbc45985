/* The C locale for a few calls, whatever the calling program has chosen. */
#pragma once

#include <locale.h>
#include <stdbool.h>
#include <stddef.h>

/* Gives this thread the C locale, and returns the one that ct_locale_leave() puts back. */
locale_t ct_locale_enter(void);
void ct_locale_leave(locale_t previous);

/* Whether up to this many bytes agree, but for the case of ASCII letters. */
bool ct_same_letters(const char *a, const char *b, size_t most);
