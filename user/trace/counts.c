#include "user/trace/counts.h"

/* clang-format off */
#define NUMBER(word) .name = (word), .column = (word), .key = (word), .series = word "_total"
#define TIME(word) .name = (word), .column = word "_ns", .key = word "_seconds", \
	.series = word "_seconds_total", .is_time = true

/* The first total in a pressure file is that of "some": at least one task was stalled. */
const struct count_spec count_specs[COUNT_EVENT] = {
	[COUNT_CPU_NS] = { TIME("cpu"), .heading = "CPU (s)", .help = "Time on a CPU." },
	[COUNT_WAIT_NS] = { TIME("wait"), .heading = "WAIT (s)",
		.help = "Time runnable but not running." },
	[COUNT_SWITCHES] = { NUMBER("switches"), .heading = "SWITCHES",
		.help = "Times that a task left a CPU." },
	[COUNT_PREEMPTIONS] = { NUMBER("preemptions"),
		.help = "Times that a task left a CPU unwillingly." },
	[COUNT_THROTTLED_NS] = { TIME("throttled"), .heading = "THROTTLED (s)",
		.help = "Time held back by a CPU quota.",
		.top = { "THROT", "Time held back by a CPU quota, its own or one above", 4, 0.05 } },
	[COUNT_IO_PRESSURE_NS] = { TIME("io_pressure"), .help = "Time stalled on I/O.",
		.cgroup = { .file = "io.pressure", .after = { " total=" }, .follows_host = true },
		.top = { "IO", "Time with a task stalled on I/O", 2, 0.1 } },
	[COUNT_MEMORY_PRESSURE_NS] = { TIME("memory_pressure"), .help = "Time stalled on memory.",
		.cgroup = { .file = "memory.pressure", .after = { " total=" }, .follows_host = true },
		.top = { "MEM", "Time with a task stalled on memory", 2, 0.05 } },
	[COUNT_WORK] = { NUMBER("work"), .help = "Units of work, as the tenant counts them." },
	[COUNT_CYCLES] = { NUMBER("cycles"), .help = "CPU cycles." },
	[COUNT_INSTRUCTIONS] = { NUMBER("instructions"), .help = "Instructions retired." },
	[COUNT_LONGEST_WAIT_NS] = { TIME("wait_max"), .heading = "MAX (ms)", .is_level = true },
	[COUNT_NEIGHBOUR_WAIT_NS] = { TIME("neighbour_wait"),
		.help = "Time waiting for a CPU that another tenant had." },
	[COUNT_QUOTA_WAIT_NS] = { TIME("quota_wait"),
		.help = "Time waiting because of a CPU quota." },
	[COUNT_READ_BYTES] = { NUMBER("read_bytes"), .help = "Bytes read from storage." },
	[COUNT_WRITTEN_BYTES] = { NUMBER("written_bytes"), .help = "Bytes written for storage." },
	[COUNT_IO_REQUESTS] = { NUMBER("io_requests"), .help = "Requests to block devices." },
	[COUNT_MEMORY_BYTES] = { .name = "memory_bytes", .column = "memory_bytes",
		.key = "memory_bytes", .series = "memory_bytes", .is_level = true,
		.help = "Memory in use, with the page cache.",
		.cgroup = { .file = "memory.current", .after = { "" },
			.v1_file = "memory.usage_in_bytes", .v1_after = { "" } } },
	[COUNT_REFAULTS] = { NUMBER("refaults"),
		.help = "Pages that were needed again after they had been reclaimed.",
		.cgroup = { "memory.stat",
			{ "\nworkingset_refault_anon ", "\nworkingset_refault_file " }, "memory.stat",
			{ "\ntotal_workingset_refault_anon ", "\ntotal_workingset_refault_file " },
			.follows_host = true } },
};
/* clang-format on */
