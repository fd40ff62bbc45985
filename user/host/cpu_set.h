/* Sets of CPUs, by the kernel's numbers. */
#pragma once

#include <sched.h>

cpu_set_t cpu_set_of(int cpu);
int cpu_set_first(const cpu_set_t *cpus); /* It is not empty. */

/* CPUs in the kernel's notation, "0-3,8". The caller frees it. */
char *cpu_list_text(const cpu_set_t *cpus);

/* Moves this thread off these CPUs, if it is allowed any other. */
void cpu_set_avoid(const cpu_set_t *cpus);
