#include "user/host/cpu_set.h"

#include <stdio.h>

#include "user/base/memory.h"

cpu_set_t cpu_set_of(int cpu)
{
	cpu_set_t cpus = { 0 };

	CPU_SET(cpu, &cpus);
	return cpus;
}

int cpu_set_first(const cpu_set_t *cpus)
{
	int cpu = 0;

	while (!CPU_ISSET(cpu, cpus))
		cpu++;
	return cpu;
}

char *cpu_list_text(const cpu_set_t *cpus)
{
	char *text = xcalloc(CPU_COUNT(cpus) + 1, sizeof(",1023")), *end = text;

	for (int id = 0, left = CPU_COUNT(cpus); left; id++) {
		if (!CPU_ISSET(id, cpus))
			continue;
		left--;
		if (id == 0 || !CPU_ISSET(id - 1, cpus))
			end += sprintf(end, "%s%d", end == text ? "" : ",", id);
		else if (id + 1 == CPU_SETSIZE || !CPU_ISSET(id + 1, cpus))
			end += sprintf(end, "-%d", id);
	}
	return text;
}

void cpu_set_avoid(const cpu_set_t *cpus)
{
	cpu_set_t allowed, taken, spare;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return;
	CPU_AND(&taken, &allowed, cpus);
	CPU_XOR(&spare, &allowed, &taken);
	if (CPU_COUNT(&spare))
		sched_setaffinity(0, sizeof(spare), &spare);
}
