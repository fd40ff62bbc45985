#include "user/views/text/verdicts.h"

#include <math.h>
#include <stdlib.h>

#include "user/base/memory.h"
#include "user/formats/rows.h"
#include "user/views/episode_list.h"
#include "user/views/next_step.h"
#include "user/views/verdict_text.h"

#define EPISODES_SHOWN 20
#define SHARE_SHOWN 0.01

static void print_suspect(const struct episode *sum, const struct suspect *suspect)
{
	char use[128] = "";

	if (!isnan(suspect->cpus_before))
		snprintf(use, sizeof(use), ", on %.2f CPUs (%.2f before)",
			 suspect->cpu_seconds / sum->seconds, suspect->cpus_before);
	else if (!isnan(suspect->cpu_seconds))
		snprintf(use, sizeof(use), ", on %.2f CPUs", suspect->cpu_seconds / sum->seconds);
	line_print(stdout, "  %5.0f%% %s%s", 100 * episode_share(sum, suspect),
		   suspect->tenant.name, use);
}

static void print_verdict(const struct blame *blame)
{
	const struct episode *const sum = &blame->sum;
	char *const headline = blame_headline(blame), *const text = blame_text(blame);
	const struct next_step step = blame_next_step(blame);

	line_print(stdout, "%s", headline);
	line_print(stdout, "  %s", text);
	for (size_t i = 0;
	     i < sum->suspect_count && episode_share(sum, &sum->suspects[i]) >= SHARE_SHOWN; i++) {
		if (!i)
			puts("  Suspects, by their share of the harm:");
		print_suspect(sum, &sum->suspects[i]);
	}
	if (step.command) {
		printf("  Next, %s:\n", step.purpose);
		line_print(stdout, "    %s", step.command);
	}
	putchar('\n');
	free(step.command);
	free(text);
	free(headline);
}

static void print_episodes(const struct episode_list *list)
{
	static const struct column columns[] = {
		{ "from", "FROM", COLUMN_TEXT, 0 },     { "to", "TO", COLUMN_TEXT, 0 },
		{ "victim", "VICTIM", COLUMN_TEXT, 0 }, { "harm", "HARM", COLUMN_TEXT, 0 },
		{ "size", "SIZE", COLUMN_PERCENT, 0 },  { "culprit", "CULPRIT", COLUMN_TEXT, 0 },
	};
	struct rows *const rows = ROWS_BEGIN(stdout, FORMAT_TEXT, columns, NULL, NULL);

	for (size_t i = 0; i < list->count; i++) {
		const struct episode *const episode = list->items[i].episode;
		const struct episode_texts texts = episode_texts(episode);
		char *const cause = episode_cause_text(episode);

		rows_text(rows, texts.from);
		rows_text(rows, texts.to);
		rows_text(rows, list->items[i].victim->name);
		rows_text(rows, harm_specs[episode->harm].name);
		rows_real(rows, episode_size(episode).value);
		rows_text(rows, cause);
		free(cause);
	}
	rows_end(rows);
	if (list->omitted)
		printf("Smaller episodes left out: %zu. --tenant, --from, --to and --json show "
		       "more.\n",
		       list->omitted);
	putchar('\n');
}

void verdicts_print(enum metric metric, const struct blame *blames, size_t count, bool all)
{
	const struct episode_list episodes = episode_list_of(blames, count, EPISODES_SHOWN);
	size_t harmed = 0, without_baseline = 0;

	for (size_t i = 0; i < count; i++) {
		harmed += blames[i].verdict != VERDICT_UNHARMED;
		without_baseline += blames[i].baseline < BASELINE_TRACE;
		if (all || blames[i].verdict != VERDICT_UNHARMED)
			print_verdict(&blames[i]);
	}
	if (episodes.count)
		print_episodes(&episodes);
	free(episodes.items);
	printf("Tenants seen to be slowed: %zu of %zu.\n", harmed, count);
	if (!metric)
		puts("Contention for caches was not judged: it needs CPI, or --work-file when "
		     "measuring.");
	else if (without_baseline)
		puts("Degradation by a neighbour that never rests is seen only with --baseline.");
	puts("Contention for the network is not attributed.");
}
