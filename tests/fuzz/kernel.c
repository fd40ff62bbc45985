/* The text files of /proc and /sys. The parts are /proc/PID/cgroup, and then these files. */
#include "tests/fuzz/harness.h"
#include "user/host/cgroup.h"
#include "user/monitor/cgroup_statistics.h"
#include "user/monitor/doctor.h"

static const char *const files[] = {
	"proc/self/mountinfo", "proc/self/status",          "proc/self/limits",
	"proc/self/schedstat", "cgroup/cgroup.controllers", "cgroup/cpu.stat",
	"cgroup/io.pressure",
};

static void read_statistic(const char *root, enum count kind)
{
	const struct cgroup_mounts mounts = { .v2 = (char *)root };
	struct cgroup_statistic statistic = { 0 };
	const int64_t first_ns =
		cgroup_statistic_read(&statistic, &count_specs[kind], &mounts, "cgroup");

	require(first_ns >= UNKNOWN);
	require(first_ns == UNKNOWN ||
		cgroup_statistic_read(&statistic, &count_specs[kind], &mounts, "cgroup") == 0);
	cgroup_statistic_close(&statistic);
}

void fuzz(void)
{
	const char *const cgroups = next_part();
	char *const path = cgroup_path_in(cgroups);
	const char *const root = fuzz_path("");
	struct doctor_finding set[DOCTOR_CHECKS];

	require(!path || (*path == '/' && !strchr(path, '\n')));
	free(path);
	free(cgroup_v1_path_in(cgroups, "cpu"));
	for (size_t i = 0; i < COUNT_OF(files); i++) {
		const char *const text = next_part();

		if (*text && !strstr(text, ".."))
			fuzz_text_file(files[i], text);
	}
	doctor_examine(root, &(struct probes){ 0 }, set);
	for (size_t i = 0; i < DOCTOR_CHECKS; i++)
		require(*set[i].detail);
	read_statistic(root, COUNT_IO_PRESSURE_NS);
}
