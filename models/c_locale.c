#include "models/c_locale.h"

#include <strings.h>

locale_t ct_locale_enter(void)
{
	const locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);

	return plain ? uselocale(plain) : NULL;
}

void ct_locale_leave(locale_t previous)
{
	if (previous)
		freelocale(uselocale(previous));
}

/* In Turkish, the small I is not i. */
bool ct_same_letters(const char *a, const char *b, size_t most)
{
	const locale_t previous = ct_locale_enter();
	const bool same = !strncasecmp(a, b, most);

	ct_locale_leave(previous);
	return same;
}
