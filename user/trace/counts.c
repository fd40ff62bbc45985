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
		.cgroup = { "cpu.stat", "\nthrottled_usec ", .excludes_children = true },
		.top = { "THROT", "Time held back by its own CPU limit", 4, 0.05 } },
	[COUNT_IO_PRESSURE_NS] = { TIME("io_pressure"), .help = "Time stalled on I/O.",
		.cgroup = { "io.pressure", " total=", .follows_host = true },
		.top = { "IO", "Time with a task stalled on I/O", 2, 0.1 } },
	[COUNT_MEMORY_PRESSURE_NS] = { TIME("memory_pressure"), .help = "Time stalled on memory.",
		.cgroup = { "memory.pressure", " total=", .follows_host = true },
		.top = { "MEM", "Time with a task stalled on memory", 2, 0.05 } },
	[COUNT_WORK] = { NUMBER("work") },
	[COUNT_CYCLES] = { NUMBER("cycles"), .help = "CPU cycles." },
	[COUNT_INSTRUCTIONS] = { NUMBER("instructions"), .help = "Instructions retired." },
};
/* clang-format on */
