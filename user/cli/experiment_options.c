#include "user/cli/experiment_options.h"

struct experiment_options experiment_options(const struct experiment_flags *flags)
{
	struct experiment_options options = flags->common;

	options.layout = (struct cpu_layout_request){
		.sharing = flags->sharing,
		.victim_cpu = flags->cpu == UINT64_MAX ? CPU_LAYOUT_ANY_CPU : (int)flags->cpu,
		.width = (unsigned)flags->width,
	};
	return options;
}
