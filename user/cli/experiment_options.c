#include "user/cli/experiment_options.h"

#include "user/stats/trials.h"

struct lab_options experiment_options(const struct experiment_flags *flags)
{
	struct lab_options options = flags->lab;

	options.seating = (struct seating_request){
		.sharing = flags->sharing,
		.victim_cpu = flags->cpu == UINT64_MAX ? SEATING_ANY_CPU : (int)flags->cpu,
		.width = (unsigned)flags->width,
	};
	return options;
}

int experiment_open(const struct experiment_flags *flags, struct lab *lab, struct error *error)
{
	const struct lab_options options = experiment_options(flags);

	return lab_open(&options, lab, error);
}

void rows_measurement(struct rows *rows, struct measurement measurement)
{
	rows_real(rows, measurement.value);
	rows_real(rows, measurement.low);
	rows_real(rows, measurement.high);
	rows_text(rows, differs_from_zero(measurement) ? "" : "cannot be told from zero");
}
