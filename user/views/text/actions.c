#include "user/views/text/actions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/memory.h"

static void put_level(FILE *stream, const struct action *action)
{
	const char *const victim = action->victim->name;

	if (isnan(action->level)) {
		fprintf(stream, "it never rests, so only a trial shows whether it degrades %s",
			victim);
		return;
	}
	fprintf(stream,
		action->harm == HARM_WAIT ? "%s waits for %.0f%% of its CPU time"
		: action->harm == HARM_IO ? "%s loses %.0f%% of its time to others' I/O"
					  : "%s is degraded by %.0f%%",
		victim, 100 * action->level);
	fprintf(stream, " (target %g%%)", 100 * action->target);
}

static void put_gain(FILE *stream, const struct action *action)
{
	const struct measurement gain = action->gain;

	fprintf(stream, "without the limit, %s's %s %+.0f%% (%+.0f to %+.0f, %zu pairs)",
		action->victim->name,
		action->harm == HARM_WAIT ? "work takes"
		: action->harm == HARM_IO ? "I/O stalls take"
					  : "work costs",
		100 * gain.value, 100 * gain.low, 100 * gain.high, action->pairs);
}

/* The file's folder is named if it is not the suspect's own, but one above it. */
static void put_setting(FILE *stream, const struct action *action)
{
	const char *const file = basename(action->path);
	char *const folder = xasprintf("%.*s", (int)(file - action->path - 1), action->path);

	fprintf(stream, " [%s=%s", file, action->value);
	if (strcmp(basename(folder), basename(action->suspect->cgroup)) != 0)
		fprintf(stream, " on %s", basename(folder));
	fputc(']', stream);
	free(folder);
}

/* Who and by which lever, then why, and last the setting. */
static void put_sentence(FILE *stream, const struct action *action)
{
	const enum action_kind kind = action->kind;
	const bool starts = kind == ACTION_TRY || kind == ACTION_WOULD_TRY;

	if (!action->suspect) {
		put_level(stream, action);
		fprintf(stream, "; %s", action->reason);
		return;
	}
	fputs(action->suspect->name, stream);
	if (action->lever)
		fprintf(stream, ", by %s", action->lever);
	fputs(": ", stream);
	if (kind == ACTION_LIFT || kind == ACTION_SKIP) {
		fputs(action->reason, stream);
		return;
	}
	if (kind == ACTION_CLEAR)
		fputs("lifted, as it gains too little; ", stream);
	(kind == ACTION_KEEP || kind == ACTION_CLEAR ? put_gain : put_level)(stream, action);
	if (action->reason)
		fprintf(stream, "; %s", action->reason);
	else if (starts && !isnan(action->share))
		fprintf(stream, ", %.0f%% of that due to %s", 100 * action->share,
			action->suspect->name);
	if (kind != ACTION_CLEAR && action->path && action->value)
		put_setting(stream, action);
}

static void print_text(const struct action *action)
{
	const time_t seconds = action->time_ns / NS_PER_S;
	char clock[sizeof("23:59:59")], *sentence;
	struct tm local;
	size_t size;
	FILE *const stream = xmemstream(&sentence, &size);

	put_sentence(stream, action);
	fclose(stream);
	strftime(clock, sizeof(clock), "%T", localtime_r(&seconds, &local));
	line_print(stdout, "%s %-6s %s", clock, action_name(action->kind), sentence);
	free(sentence);
}

static void print_json(const struct action *action)
{
	const struct {
		const char *key;
		json_t *value;
	} members[] = {
		{ "time", json_real(seconds_of(action->time_ns)) },
		{ "action", json_text(action_name(action->kind)) },
		{ "victim", json_text(action->victim->name) },
		{ "suspect", json_text(action->suspect ? action->suspect->name : NULL) },
		{ "harm", json_text(harm_specs[action->harm].name) },
		{ "level", json_known(action->level) },
		{ "target", json_known(action->target) },
		{ "share", json_known(action->share) },
		{ "lever", json_text(action->lever) },
		{ "file", json_text(action->path) },
		{ "old", json_text(action->old) },
		{ "value", json_text(action->value) },
		{ "gain", json_known(action->gain.value) },
		{ "low", json_known(action->gain.low) },
		{ "high", json_known(action->gain.high) },
		{ "pairs", json_integer((json_int_t)action->pairs) },
		{ "reason", json_text(action->reason) },
	};
	json_t *const object = json_object();
	char *line;

	for (size_t i = 0; i < COUNT_OF(members); i++)
		json_object_set_new(object, members[i].key, members[i].value);
	line = json_spell(object, JSON_REAL_PRECISION(13));
	if (line)
		puts(line);
	free(line);
	json_decref(object);
}

void action_print(const struct action *action, enum format format)
{
	(format == FORMAT_JSON ? print_json : print_text)(action);
	fflush(stdout);
}
