/* What `profiles merge` and `features` read: an export, or tables of profiles and of pairs. What is
 * read can be exported, and the export reads back as itself. */
#include "models/model.h"
#include "tests/fuzz/harness.h"
#include "user/contention/predict/features.h"
#include "user/contention/profiles/exchange.h"

static char *exported(const struct findings *findings)
{
	char *text;
	size_t size;
	FILE *const stream = xmemstream(&text, &size);

	require(!exchange_write(findings, stream));
	fclose(stream);
	return text;
}

static void require_round_trip(const struct findings *findings)
{
	char *const first = exported(findings), *second;
	struct findings copy = { 0 };

	require(!exchange_read(fuzz_text_file("export", first), &copy));
	second = exported(&copy);
	require(!strcmp(first, second));
	findings_release(&copy);
	free(first);
	free(second);
}

static void tabulate(struct findings *findings, enum features_table kind)
{
	struct ct_table *table;

	if (!accepted(features_tabulate(findings, &(struct features_options){ .table = kind },
					&table)))
		return;
	require(ct_table_rows(table) > 0);
	ct_table_free(table);
}

void fuzz(void)
{
	const char *const first = next_part(), *const pairs = next_part();
	struct findings findings = { 0 };

	if (!*pairs) {
		if (accepted(exchange_read(input_file(), &findings)))
			require_round_trip(&findings);
	} else if (accepted(findings_read_profiles(&findings, fuzz_text_file("profiles", first))) &&
		   accepted(findings_read_pairs(&findings, fuzz_text_file("pairs", pairs)))) {
		tabulate(&findings, TABLE_FEATURES);
		tabulate(&findings, TABLE_PROFILES);
		tabulate(&findings, TABLE_PAIRS);
	}
	findings_release(&findings);
}
