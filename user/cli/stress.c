#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "user/base/clock.h"
#include "user/base/error.h"
#include "user/base/interrupt.h"
#include "user/base/memory.h"
#include "user/cli/commands.h"
#include "user/cli/options.h"
#include "user/contention/experiment/cpu_layout.h"
#include "user/contention/experiment/stressor.h"

struct stress_request {
	enum stressor stressor;
	int64_t duration_ns; /* 0: until Ctrl-C. */
	uint64_t threads;
	const char *cpus, *size;
	enum format format;
};

struct result {
	uint64_t working_set_bytes, operations;
	int64_t elapsed_ns, cpu_ns;
};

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

static int make_plan(const struct topology *topology, const struct stress_request *request,
		     struct stressor_group_plan *plan, struct error *error)
{
	unsigned threads = request->threads;
	int first_cpu = 0, err;

	plan->cpus = topology_allowed_cpus(topology);
	if (request->cpus && cpu_list_parse(topology, request->cpus, &plan->cpus, error))
		return -EINVAL;
	if (!threads)
		threads = request->cpus ? CPU_COUNT(&plan->cpus) : 1;
	err = cpu_layout_spread(topology, threads, &plan->cpus, &plan->node, error);
	if (err)
		return err;
	while (!CPU_ISSET(first_cpu, &plan->cpus))
		first_cpu++;
	err = request->size ? parse_size(request->size, &plan->sets.cache_bytes, error)
			    : working_sets_find(topology, first_cpu, &plan->sets, error);
	/* A cache stressor never runs here beside a memory one, so it needs no room for one. */
	if (request->size || stressor_fits_cache(request->stressor))
		plan->sets.memory_bytes = plan->sets.cache_bytes;
	return err;
}

static int measure(struct stressor_group *group, const struct stress_request *request,
		   struct result *result, struct error *error)
{
	const int64_t start_ns = monotonic_ns(), start_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	int err = stressor_group_switch(group, request->stressor, error);

	if (err)
		return err;
	if (!request->duration_ns)
		note(error, "Running %s until Ctrl-C.", stressor_name(request->stressor));
	err = interruptible_poll(
		NULL, 0, request->duration_ns ? start_ns + request->duration_ns : INT64_MAX, error);
	if (!err || err == -EINTR)
		err = stressor_group_switch(group, STRESSOR_IDLE, error);
	*result = (struct result){
		.working_set_bytes = stressor_group_working_set_bytes(group, request->stressor),
		.operations = stressor_group_operations(group),
		.elapsed_ns = monotonic_ns() - start_ns,
		.cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - start_cpu_ns,
	};
	return err;
}

static void print_result(const struct topology *topology, const struct stress_request *request,
			 const struct stressor_group_plan *plan, const struct result *result)
{
	static const struct column columns[] = {
		{ "stressor", "STRESSOR", COLUMN_TEXT, 0 },
		{ "cpus", "CPUS", COLUMN_TEXT, 0 },
		{ "threads", NULL, COLUMN_NUMBER, 0 },
		{ "working_set_bytes", "SIZE (KiB)", COLUMN_NUMBER, 0 },
		{ "seconds", "TIME (s)", COLUMN_NUMBER, 2 },
		{ "cpu_seconds", NULL, COLUMN_NUMBER, 2 },
		{ "operations", NULL, COLUMN_NUMBER, 0 },
		{ "operations_per_second", "LINES/s", COLUMN_NUMBER, 0 },
		{ "cpu_ns_per_operation", "CPU/LINE (ns)", COLUMN_NUMBER, 2 },
		{ "host_type", NULL, COLUMN_TEXT, 0 },
	};
	const struct rows_layout layout = { columns, COUNT_OF(columns), "results", NULL };
	struct rows *rows = rows_begin(stdout, request->format, &layout);
	char *cpus = cpu_list_text(&plan->cpus);

	rows_text(rows, stressor_name(request->stressor));
	rows_text(rows, cpus);
	rows_integer(rows, CPU_COUNT(&plan->cpus));
	rows_integer(rows, (int64_t)result->working_set_bytes /
				   (request->format == FORMAT_TEXT ? 1024 : 1));
	rows_real(rows, seconds_of(result->elapsed_ns));
	rows_real(rows, seconds_of(result->cpu_ns));
	rows_integer(rows, (int64_t)result->operations);
	rows_real(rows, (double)result->operations / seconds_of(result->elapsed_ns));
	rows_real(rows, (double)result->cpu_ns / (double)result->operations);
	rows_text(rows, topology->host_type);
	rows_end(rows);
	free(cpus);
}

static int stress(const struct stress_request *request, struct error *error)
{
	struct topology topology;
	struct stressor_group_plan plan = { 0 };
	struct stressor_group *group = NULL;
	struct result result;
	int err = topology_load(&topology, error);

	if (!err)
		err = make_plan(&topology, request, &plan, error);
	if (!err)
		err = stressor_group_create(&plan, &group, error);
	if (!err)
		err = stressor_group_start(group, error);
	if (!err)
		err = stressor_group_switch(group, STRESSOR_IDLE, error);
	if (!err) {
		interrupt_catch();
		err = measure(group, request, &result, error);
	}
	if (!err)
		print_result(&topology, request, &plan, &result);
	stressor_group_free(group);
	topology_free(&topology);
	return err;
}

int cmd_stress(int argc, char **argv, struct error *error)
{
	struct stress_request request = { .format = FORMAT_TEXT };
	const struct option_spec options[] = {
		{ "duration", 'd', "DURATION", "Stop after this long (default: at Ctrl-C)",
		  .duration_ns = &request.duration_ns },
		{ "threads", 0, "N", "Pinned threads (default: 1, or one for each of --cpus)",
		  .number = &request.threads, .min = 1, .max = CPU_SETSIZE },
		{ "cpus", 0, "LIST", "Where they may run, such as 0-3,8", .text = &request.cpus },
		{ "size", 0, "SIZE",
		  "Their whole working set, such as 8M (default: from the caches)",
		  .text = &request.size },
		OPTION_FORMAT("text|csv|json", &request.format),
		{ 0 },
	};
	const struct usage usage = {
		.synopsis = "STRESSOR [OPTION]...",
		.about = "Press on the cache or on memory, and report the rate in cache lines.\n"
			 "STRESSOR is csr, crr, csw, crw, msr, mrr, msw or mrw: its letters say\n"
			 "cache or memory, sequential or random, read or write.",
		.example = "cotenant stress mrw -d 10s\ncotenant stress csr --cpus 0-1 --size 4M",
		.options = options,
		.min_operands = 1,
		.max_operands = 1,
	};
	const struct arguments arguments = options_parse(&usage, argc, argv);
	const int err = stressor_parse(arguments.operands[0], &request.stressor, error);

	return err ? err : stress(&request, error);
}
