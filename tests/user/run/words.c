#include "user/run/words.h"

#include <stdlib.h>

#include "tests/support/support.h"
#include "user/base/memory.h"

/* Expected words are those that sh gives. */
Test(words, quotes_group_and_vanish)
{
	const char *const expected[] = { "a", "b c", "", "d'$|e", "{{*}}" };
	char **words;

	cr_assert_eq(words_split("--before", " a\t'b c' \"\" d\"'$|\"e {{*}} ", &words, ERROR), 0);
	for (size_t i = 0; i < COUNT_OF(expected); i++)
		cr_assert_str_eq(words[i], expected[i]);
	cr_expect_null(words[COUNT_OF(expected)]);
	words_free(words);
}

Test(words, what_needs_a_shell_is_refused)
{
	const char *const lines[] = { "",     " ",       "a 'b", "a|b", "a; b",
				      "a >b", "rm *.db", "a $B", "a &" };
	char **words;

	for (size_t i = 0; i < COUNT_OF(lines); i++)
		cr_expect_neq(words_split("--before", lines[i], &words, ERROR), 0, "%s", lines[i]);
	expect_message("use sh -c");
}

Test(words, a_line_splits_into_the_words_that_made_it)
{
	static const char alphabet[] = "a -\"$|*\\\n";
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		char texts[3][6] = { 0 }, *made[] = { texts[0], texts[1], texts[2], NULL };
		char *line, **words;

		for (size_t i = 0; i < COUNT_OF(texts); i++)
			for (size_t at = draw(&seed, sizeof(texts[i])); at-- > 0;)
				texts[i][at] = alphabet[draw(&seed, sizeof(alphabet) - 1)];
		line = words_line(made);
		cr_assert_eq(words_split("", line, &words, ERROR), 0);
		for (size_t i = 0; i < COUNT_OF(texts); i++)
			cr_assert_str_eq(words[i], texts[i]);
		words_free(words);
		free(line);
	}
}
