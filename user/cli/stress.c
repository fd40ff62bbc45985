#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "user/cli/commands.h"
#include "user/contention/experiment/stress.h"
#include "user/views/text/experiment_result.h"

static int parse_size(const char *text, uint64_t *bytes, struct error *error)
{
	static const char units[] = "KMG";
	char *end;
	double amount = strtod(text, &end);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;

	if (unit) {
		amount *= (double)(UINT64_C(1024) << 10 * (unit - units));
		end += strcasecmp(end + 1, "iB") ? 1 : 2;
	}
	if ((*end && strcasecmp(end, "B")) || !(amount >= 4096 && amount < 1e18))
		return fail(error, -EINVAL,
			    "--size takes 4K or more, such as 512K, 8M or 1G, not '%s'", text);
	*bytes = (uint64_t)amount;
	return 0;
}

int cmd_stress(int argc, char **argv, struct error *error)
{
	struct stress_request request = { 0 };
	enum format format = FORMAT_TEXT;
	const char *size = NULL;
	const struct option_spec options[OPTIONS_MAX] = {
		{ "duration", 'd', "DURATION", "Stop after this long (default: at Ctrl-C)",
		  .duration_ns = &request.duration_ns },
		{ "threads", 0, "N", "Pinned threads (default: 1, or one for each of --cpus)",
		  .number = &request.threads, .min = 1, .max = CPU_SETSIZE },
		{ "cpus", 0, "LIST", "Where they may run, such as 0-3,8", .text = &request.cpus },
		{ "size", 0, "SIZE",
		  "Their whole working set, such as 8M (default: from the caches)", .text = &size },
		OPTION_FORMAT("text|csv|json", &format),
	};
	const struct usage usage = {
		.synopsis = "STRESSOR [OPTION]...",
		.about = "Press on the cache or on memory, and report the rate in cache lines.\n"
			 "STRESSOR is csr, crr, csw, crw, msr, mrr, msw or mrw: its letters say\n"
			 "cache or memory, sequential or random, read or write.",
		.example = "cotenant stress mrw -d 10s\ncotenant stress csr --cpus 0-1 --size 4M",
		.operands = { .min = 1, .max = 1 },
	};
	const struct arguments arguments = options_parse(&usage, options, argc, argv);
	struct topology topology = { 0 };
	struct stress_result result;
	int err = stressor_parse(arguments.operands[0], &request.stressor, error);

	if (!err && size)
		err = parse_size(size, &request.size_bytes, error);
	if (!err)
		err = topology_load(&topology, error);
	if (!err)
		err = stress_run(&topology, &request, &result, error);
	if (!err)
		print_stress(&result, topology.host_type, format);
	topology_free(&topology);
	return err;
}
