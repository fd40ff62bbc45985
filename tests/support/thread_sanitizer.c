/* Criterion maps what it shares with a test at 0x200000000000 plus 16 MiB times rand_r(), and the
 * thread sanitizer forbids nearly all of those addresses. This steers it to some that are free. */
#include <stdlib.h>

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
int rand_r(unsigned *seed)
{
	static unsigned turn;

	(void)seed;
	return 0x350000 + (int)(turn++ % 0x1000); /* From 0x550000000000, below the program. */
}
#endif
#endif
