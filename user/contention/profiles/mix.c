#include "user/contention/profiles/mix.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"

char *mix_next_name(char **members)
{
	return text_trim(strsep(members, ","), " ");
}

char *mix_spelling(const char *typed)
{
	char *const copy = xstrdup(typed), *const mix = xstrdup(typed), *end = mix;

	for (char *rest = copy; rest;) {
		end = stpcpy(end, mix_next_name(&rest));
		if (rest)
			*end++ = ',';
	}
	free(copy);
	return mix;
}
