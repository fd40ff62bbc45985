#include "user/views/text/samples.h"

#include <criterion/redirect.h>

#include "tests/support/support.h"
#include "user/base/clock.h"

#define WHO "id,name,kind,cgroup,uuid,namespace,"

Test(samples, each_kind_of_row_has_its_columns, .init = cr_redirect_stdout)
{
	const struct trace_header header = { 0 };
	const struct tenant web = { .id = 1, .name = "web" }, etl = { .id = 2, .name = "etl" };
	struct sample samples[] = {
		{ &web,
		  { [COUNT_WAIT_NS] = NS_PER_S, [COUNT_QUOTA_WAIT_NS] = 300 * NS_PER_MS },
		  .holders = { { 2, 500 * NS_PER_MS } },
		  .holder_count = 1,
		  .caches = &(struct cache_time){ 4, 250 * NS_PER_MS },
		  .cache_count = 1,
		  .devices = &(struct device_io){ "sda", 10, 20, UNKNOWN },
		  .device_count = 1,
		  .limits = &(struct limit){ "/a.slice", "cpu.max", "20000 100000" },
		  .limit_count = 1 },
		{ &etl, .counts[COUNT_WAIT_NS] = NS_PER_S },
	};
	const struct interval total = { .samples = samples, .sample_count = 2 };

	for (enum row_kind kind = ROWS_OF_WAITS; kind <= ROWS_OF_LIMITS; kind++) {
		const struct samples_view view = { FORMAT_CSV, "web", &total, kind };
		struct samples_printer *const printer = samples_begin(&view, &header);

		samples_print(printer, &total);
		samples_end(printer);
	}
	fflush(stdout);
	/* clang-format off */
	cr_expect_stdout_eq_str(
		WHO "holder_id,holder,holder_kind,wait_seconds\n"
		"1,web,,,,,2,etl,neighbour,0.5\n"
		"1,web,,,,,,,quota,0.3\n"
		"1,web,,,,,,,other,0.2\n"
		WHO "device,read_bytes,written_bytes,io_requests\n"
		"1,web,,,,,sda,10,20,\n"
		WHO "cache,cpu_seconds\n"
		"1,web,,,,,4,0.25\n"
		WHO "limit_cgroup,file,value\n"
		"1,web,,,,,/a.slice,cpu.max,20000 100000\n");
	/* clang-format on */
}
