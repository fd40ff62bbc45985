#include "user/cli/experiment_options.h"

#include <string.h>
#include <sys/param.h>

#include "user/views/text/experiment_result.h"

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

int tenant_options_check(const struct experiment_flags *flags, size_t tenant_count,
			 struct error *error)
{
	const size_t counts = flags->work_files.count + flags->work_commands.count;

	if (!tenant_count && (counts || flags->allow_pause || flags->precautions.allow_stress ||
			      flags->precautions.dry_run))
		return fail(error, -EINVAL,
			    "--dry-run, --allow-* and --work-* are for running tenants; "
			    "add --tenant, or leave them out");
	if (tenant_count > TENANT_TARGETS_MAX)
		return fail(error, -EINVAL, "give at most %d tenants at a time",
			    TENANT_TARGETS_MAX);
	if ((flags->work_files.count && flags->work_commands.count) ||
	    (counts > 1 && counts != tenant_count))
		return fail(error, -EINVAL,
			    "give either --work-file or --work-command: once for all "
			    "tenants, or once for each in their order");
	if (tenant_count > 1 && counts == 1 &&
	    !(flags->work_files.count ? strstr(flags->work_files.items[0], "{}")
				      : strchr(flags->work_commands.items[0], '$')))
		return fail(error, -EINVAL,
			    "each tenant needs its own count of work; put {} in the "
			    "file's path or $1 in the command, or give one for each");
	return 0;
}

static const char *item_for(const struct option_list *list, size_t tenant)
{
	return list->count ? list->items[list->count == 1 ? 0 : tenant] : NULL;
}

struct tenant_experiment_options tenant_options(const struct experiment_flags *flags)
{
	struct tenant_experiment_options options = {
		.common = experiment_options(flags),
		.precautions = flags->precautions,
		.allow_pause = flags->allow_pause,
		.target_count = flags->tenants.count,
	};

	options.precautions.preview = print_disturbance;
	options.precautions.context = &flags->format;
	/* Stale profiles name their tenants later, and take the first count of work. */
	for (size_t i = 0; i < MAX(options.target_count, 1); i++)
		options.targets[i] = (struct tenant_target){
			.tenant = flags->tenants.items[i],
			.work_file = item_for(&flags->work_files, i),
			.work_command = item_for(&flags->work_commands, i),
		};
	return options;
}
