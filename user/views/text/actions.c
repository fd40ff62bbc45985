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
	fprintf(stream, "without it %s's %s %+.0f%% (%+.0f to %+.0f), in %zu pairs",
		action->victim->name,
		action->harm == HARM_WAIT ? "time for its work is"
		: action->harm == HARM_IO ? "stall for a request is"
					  : "cost is",
		100 * action->gain.value, 100 * action->gain.low, 100 * action->gain.high,
		action->pairs);
}

static void put_sentence(FILE *stream, const struct action *action)
{
	const enum action_kind kind = action->kind;
	const bool starts = kind == ACTION_TRY || kind == ACTION_WOULD_TRY;

	if (action->suspect)
		fprintf(stream, "%s", action->suspect->name);
	if (action->path && action->value)
		fprintf(stream, " %s=%s", basename(action->path), action->value);
	else if (action->lever)
		fprintf(stream, ", by %s", action->lever);
	if (action->suspect)
		fputs(": ", stream);
	if (kind == ACTION_KEEP || kind == ACTION_CLEAR)
		put_gain(stream, action);
	else if (kind != ACTION_LIFT && kind != ACTION_SKIP)
		put_level(stream, action);
	if (starts && !action->reason && !isnan(action->share))
		fprintf(stream, ", %.0f%% of that due to it", 100 * action->share);
	if (kind == ACTION_CLEAR)
		fputs("; no gain, so it is lifted", stream);
	if (action->reason)
		fprintf(stream, "%s%s", kind == ACTION_LIFT || kind == ACTION_SKIP ? "" : "; ",
			action->reason);
	if (kind == ACTION_UNMET)
		fputs(", so the target cannot be met", stream);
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
