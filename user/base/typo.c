#include "user/base/typo.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#define LENGTH_MAX 32

/* How many letters must be added, dropped, changed or swapped to turn a into b. */
static size_t edits_between(const char *a, const char *b)
{
	const size_t a_length = strlen(a), b_length = strlen(b);
	size_t edits[LENGTH_MAX + 1][LENGTH_MAX + 1]; /* Between their beginnings, by length. */

	if (a_length > LENGTH_MAX || b_length > LENGTH_MAX)
		return SIZE_MAX;
	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			size_t least = i + j;

			if (i && j)
				least = MIN(MIN(edits[i - 1][j], edits[i][j - 1]) + 1,
					    edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				least = MIN(least, edits[i - 2][j - 2] + 1);
			edits[i][j] = least;
		}
	}
	return edits[a_length][b_length];
}

void typo_consider(struct typo *typo, const char *name)
{
	const size_t length = strlen(typo->word), edits = edits_between(typo->word, name);

	if (edits > (length + 2) / 4 && (length < 3 || strncmp(typo->word, name, length) != 0))
		return;
	if (!typo->meant || edits < typo->edits)
		*typo = (struct typo){ typo->word, name, edits };
}
