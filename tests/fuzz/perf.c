/* The output of perf stat. What is imported is a trace that reads to its end. */
#include "user/import/perf.h"

#include "tests/fuzz/harness.h"
#include "user/trace/trace.h"

static void require_sound(const struct interval *interval)
{
	require(interval->duration_ns > 0);
	for (size_t i = 0; i < interval->sample_count; i++) {
		const struct sample *const sample = &interval->samples[i];

		require(*sample->tenant->name && sample->counted >= 0 && sample->counted <= 1);
	}
}

void fuzz(void)
{
	const char *const path = fuzz_path("trace");
	const struct interval *interval;
	struct trace_reader *reader;
	int64_t end_ns = 0;
	int result;

	if (!accepted(perf_import(input_file(), NULL, path, true, ERROR)))
		return;
	require(!trace_open(path, &reader, ERROR));
	while ((result = trace_next(reader, &interval, ERROR)) == 1) {
		require(interval->start_ns >= end_ns);
		require_sound(interval);
		end_ns = interval->start_ns + interval->duration_ns;
	}
	require(!result);
	trace_close(reader);
}
