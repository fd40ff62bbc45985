/* What `profiles merge` and `features` read: an export, or tables of profiles and of pairs. What is
 * read can be exported, and the export reads back as itself. */
#include "models/model.h"
#include "tests/fuzz/harness.h"
#include "user/contention/predict/features.h"
#include "user/contention/profiles/exchange.h"

static char *exported(const struct profile_set *set)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	require(!exchange_write(set, stream, ERROR));
	fclose(stream);
	return text;
}

static void require_round_trip(const struct profile_set *set)
{
	char *const first = exported(set), *second;
	struct profile_set copy = { 0 };

	require(!exchange_read(fuzz_text_file("export", first), &copy, ERROR));
	second = exported(&copy);
	require(!strcmp(first, second));
	profile_set_release(&copy);
	free(first);
	free(second);
}

static void tabulate(struct profile_set *set, enum features_table kind)
{
	struct ct_table *table;

	if (!accepted(features_tabulate(set, &(struct features_options){ .table = kind }, &table,
					ERROR)))
		return;
	require(ct_table_rows(table) > 0);
	ct_table_free(table);
}

void fuzz(void)
{
	const char *const first = next_part(), *const pairs = next_part();
	struct profile_set set = { 0 };

	if (!*pairs) {
		if (accepted(exchange_read(input_file(), &set, ERROR)))
			require_round_trip(&set);
	} else if (accepted(profile_set_read_profiles(&set, fuzz_text_file("profiles", first),
						      ERROR)) &&
		   accepted(profile_set_read_pairs(&set, fuzz_text_file("pairs", pairs), ERROR))) {
		tabulate(&set, TABLE_FEATURES);
		tabulate(&set, TABLE_PROFILES);
		tabulate(&set, TABLE_PAIRS);
	}
	profile_set_release(&set);
}
