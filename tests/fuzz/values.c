/* What is typed on a command line, and other short texts. Each reader gets the same text. */
#include <math.h>
#include <netdb.h>
#include <setjmp.h>

#include "tests/fuzz/harness.h"
#include "user/base/clock.h"
#include "user/cli/trace_options.h"
#include "user/contention/experiment/phase.h"
#include "user/formats/date.h"
#include "user/monitor/events.h"
#include "user/run/words.h"
#include "user/service/endpoint.h"

/* The linker sends calls of exit() here. */
_Noreturn void __real_exit(int status);
_Noreturn void __wrap_exit(int status);

static jmp_buf *on_exit_jump;

void __wrap_exit(int status)
{
	if (on_exit_jump)
		longjmp(*on_exit_jump, status ? -status : 1);
	__real_exit(status);
}

/* This takes the place of libc's, so that no name is looked up and no socket opened. */
int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
		struct addrinfo **pai)
{
	(void)req;
	(void)pai;
	require(*name && strtoul(service, NULL, 10) <= UINT16_MAX);
	return EAI_NONAME;
}

static void read_options(char **words)
{
	static struct option_list list;
	uint64_t number = 1;
	int64_t duration_ns = 1;
	double share = 0;
	enum format format = FORMAT_TEXT;
	const char *text;
	bool flag;
	const struct option_spec options[OPTIONS_MAX] = {
		{ "flag", 'f', NULL, "", .flag = &flag },
		{ "text", 't', "TEXT", "", .text = &text },
		{ "list", 0, "TEXT", "", .list = &list },
		{ "number", 'n', "N", "", .number = &number, .min = 1, .max = 1000 },
		{ "duration", 'd', "DURATION", "", .duration_ns = &duration_ns },
		{ "share", 0, "SHARE", "", .fraction = &share },
		OPTION_FORMAT("text|json", &format),
	};
	const struct usage usage = { "", "", "", { 0, 2 }, .takes_command = true };
	int count = 0;

	while (words[count])
		count++;
	list.count = 0;
	require(options_parse(&usage, options, count, words).operand_count <= usage.operands.max);
	require(number >= 1 && number <= 1000 && duration_ns > 0 && isfinite(share) && share >= 0);
	require(format == FORMAT_TEXT || format == FORMAT_JSON);
}

static void read_command(const char *text)
{
	char **words, **shuffled;
	size_t count = 1;
	jmp_buf exited;

	if (!accepted(words_split("command", text, &words, ERROR)))
		return;
	free(words_line(words));
	while (words[count - 1])
		count++;
	shuffled = memcpy(xcalloc(count, sizeof(*words)), words, count * sizeof(*words));
	stderr_bytes = 0;
	on_exit_jump = &exited;
	switch (setjmp(exited)) {
	case 0:
		read_options(shuffled);
		break;
	case -2:
		require(stderr_bytes);
	}
	on_exit_jump = NULL;
	free(shuffled);
	words_free(words);
}

static void read_times(const char *text, const char *pattern)
{
	const struct span whole = { SECONDS_DATED * NS_PER_S, (SECONDS_DATED + 60) * NS_PER_S };
	struct date_format *const format = date_format_new(pattern);
	int64_t ns;
	double ms;

	require(!duration_parse(text, &ns) || ns >= 0);
	trace_options_time(text, whole, &ns);
	if (format) {
		require(!date_parse(format, text, &ms) || isfinite(ms));
		free(date_zero(format));
	}
	free(format);
}

static void read_event(const char *text)
{
	struct event event, again;

	if (!accepted(event_parse(text, &event, ERROR)))
		return;
	require(!event_parse(event.name, &again, ERROR));
	require(again.type == event.type && again.config == event.config);
}

static void read_cpus(const char *text)
{
	struct topology_cpu cpus[] = { { .id = 0, .allowed = true },
				       { .id = 1, .allowed = true },
				       { .id = 2 },
				       { .id = 8, .allowed = true } };
	const struct topology topology = { .cpus = cpus, .cpu_count = COUNT_OF(cpus) };
	cpu_set_t set, again;
	char *list;

	if (!accepted(cpu_list_parse(&topology, text, &set, ERROR)))
		return;
	list = cpu_list_text(&set);
	require(!cpu_list_parse(&topology, list, &again, ERROR) && CPU_EQUAL(&set, &again));
	free(list);
}

static void read_phase(const char *text)
{
	struct phase phase = { 0 }, again = { 0 };
	char *label;

	if (!phase_parse(text, &phase))
		return;
	label = phase_label(&phase);
	require(phase_parse(label, &again) && again.number == phase.number);
	require(!memcmp(phase.participants, again.participants, sizeof(phase.participants)));
	free(label);
}

void fuzz(void)
{
	const char *const text = next_part();
	struct endpoint *endpoint;

	read_command(text);
	read_times(text, next_part());
	read_event(text);
	read_cpus(text);
	read_phase(text);
	require(!accepted(endpoint_open(text, &endpoint, ERROR)));
}
