#include "user/monitor/tenant_mapper.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/host/identity.h"

#define ASKS_MAX 6 /* The pause between them doubles, from a second. */
#define RENAME_CHECK_NS (2 * NS_PER_S)

/* A VM's process in a cgroup that is not the VM's own. */
struct stray_vm {
	uint32_t pid;
	uint32_t start_ms; /* It wraps. 0 while it is known only as a waiter or a holder. */
	int64_t seen_ns;   /* When it last ran, or was the latest holder of a living pid. */
	bool replaced;
	struct accumulator *accumulator;
};

struct tenant_mapper {
	bool leaves, watched_only;
	uint32_t last_id;
	struct stray_vm *vms; /* A host has hundreds at most. */
	size_t vm_count;
};

struct tenant_mapper *tenant_mapper_new(const struct monitor_options *options)
{
	struct tenant_mapper *const mapper = xcalloc(1, sizeof(*mapper));

	mapper->leaves = options->leaves;
	mapper->watched_only = options->watched_only;
	return mapper;
}

void tenant_mapper_free(struct tenant_mapper *mapper)
{
	if (!mapper)
		return;
	for (size_t i = 0; i < mapper->vm_count; i++)
		accumulator_free(mapper->vms[i].accumulator);
	free(mapper->vms);
	free(mapper);
}

static void replace(char **text, const char *with)
{
	char *const copy = xstrdup(with);

	free(*text);
	*text = copy;
}

static void set_identity(struct accumulator *accumulator, struct identity identity)
{
	struct tenant *const tenant = &accumulator->tenant;
	const bool ask_again = identity.provisional && accumulator->asks < ASKS_MAX;

	replace(&tenant->name, identity.name);
	replace(&tenant->kind, identity.kind);
	replace(&tenant->uuid, identity.uuid);
	replace(&tenant->namespace, identity.namespace);
	tenant->revision++;
	replace(&accumulator->name_file.path, identity.file.path);
	accumulator->name_file.stamp = identity.file.stamp;
	accumulator->ask_ns = ask_again ? monotonic_ns() + (NS_PER_S << accumulator->asks++) : 0;
	if (identity.file.path)
		accumulator->ask_ns = monotonic_ns() + RENAME_CHECK_NS;
	identity_release(&identity);
}

static void ask(struct accumulator *accumulator)
{
	set_identity(accumulator, accumulator->leaf_path
					  ? identity_of_cgroup("", accumulator->leaf_path)
					  : identity_of_vm_process("", accumulator->vm_pid));
}

static void follow_rename(struct accumulator *accumulator)
{
	const uint64_t stamp = name_file_stamp(accumulator->name_file.path);
	struct identity identity;

	accumulator->ask_ns = monotonic_ns() + RENAME_CHECK_NS;
	if (stamp == accumulator->name_file.stamp)
		return;
	accumulator->name_file.stamp = stamp;
	identity = identity_of_cgroup("", accumulator->leaf_path);
	/* A container that has been removed keeps its last name. */
	if (identity.file.path && strcmp(identity.name, accumulator->tenant.name) != 0)
		set_identity(accumulator, identity);
	else
		identity_release(&identity);
}

void tenant_mapper_revise(struct accumulator *accumulator)
{
	if (!accumulator->ask_ns || monotonic_ns() < accumulator->ask_ns)
		return;
	if (accumulator->name_file.path)
		follow_rename(accumulator);
	else
		ask(accumulator);
}

static void keep_name(struct accumulator *accumulator, const char *name)
{
	replace(&accumulator->tenant.name, name);
	accumulator->ask_ns = 0;
}

static struct accumulator *new_accumulator(struct tenant_mapper *mapper,
					   const struct cgroup *cgroup)
{
	struct accumulator *const accumulator = xcalloc(1, sizeof(*accumulator));

	accumulator->tenant.id = ++mapper->last_id;
	accumulator->tenant.cgroup = xstrdup(cgroup->path);
	return accumulator;
}

static void open_home(struct tenant_mapper *mapper, struct cgroup *home, const char *leaf_path)
{
	home->accumulator = new_accumulator(mapper, home);
	home->accumulator->leaf_path = xstrdup(leaf_path);
	ask(home->accumulator);
	if (home->parent && (mapper->leaves || tenant_path_length(leaf_path) != strlen(home->path)))
		keep_name(home->accumulator,
			  home->path); /* It is not the whole of what the name means. */
}

const struct tenant *tenant_mapper_watch(struct tenant_mapper *mapper, struct cgroup *cgroup,
					 const char *name)
{
	if (!cgroup->accumulator)
		open_home(mapper, cgroup, cgroup->path);
	if (name || !cgroup->parent)
		keep_name(cgroup->accumulator, name ? name : "host");
	cgroup->watched = true;
	return &cgroup->accumulator->tenant;
}

static bool is_kind(const struct accumulator *accumulator, const char *kind)
{
	return !strcmp(accumulator->tenant.kind, kind);
}

/* Only a leaf shows that a service holds a container, or that a pod is a VM. */
static void refine(struct accumulator *accumulator, const char *leaf_path)
{
	struct identity identity;

	if (!is_kind(accumulator, "service") && !is_kind(accumulator, "pod"))
		return;
	identity = identity_of_cgroup("", leaf_path);
	if (is_kind(accumulator, identity.kind)) {
		identity_release(&identity);
		return;
	}
	replace(&accumulator->leaf_path, leaf_path);
	set_identity(accumulator, identity);
}

static struct cgroup *home_of(struct tenant_mapper *mapper, struct cgroup *leaf)
{
	struct cgroup *home = leaf;
	size_t length;

	if (leaf->home)
		return leaf->home;
	length = mapper->leaves ? SIZE_MAX : tenant_path_length(leaf->path);
	while (home->parent && strlen(home->path) > length)
		home = home->parent;
	if (home->accumulator)
		refine(home->accumulator, leaf->path);
	else
		open_home(mapper, home, leaf->path);
	return leaf->home = home;
}

/* NULL if the process only has a hypervisor's name. */
static struct accumulator *stray_vm_accumulator(struct tenant_mapper *mapper,
						const struct cgroup *cgroup,
						const struct owner *owner)
{
	const uint32_t pid = KEY_VM_PID(owner->key), start_ms = owner->vm_start_ms;
	struct stray_vm *vm;

	for (size_t i = 0; i < mapper->vm_count; i++) {
		vm = &mapper->vms[i];
		if (vm->pid != pid)
			continue;
		if (!vm->start_ms)
			vm->start_ms = start_ms;
		if (start_ms ? vm->start_ms == start_ms : !vm->replaced)
			return vm->accumulator;
		vm->replaced |= start_ms && (int32_t)(start_ms - vm->start_ms) > 0;
	}
	if (!owner->vcpu && !process_is_vm("", (int)pid))
		return NULL;
	vm = APPEND(mapper->vms, mapper->vm_count);
	*vm = (struct stray_vm){ pid, start_ms, .accumulator = new_accumulator(mapper, cgroup) };
	vm->accumulator->vm_pid = (int)vm->pid;
	ask(vm->accumulator);
	return vm->accumulator;
}

/* Any process can call itself QEMU, so one cannot leave a container, pod or job that way. */
static bool may_hold_vm_processes(const struct accumulator *accumulator)
{
	return is_kind(accumulator, "other") || is_kind(accumulator, "service") ||
	       is_kind(accumulator, "user");
}

struct accumulator *tenant_mapper_accumulator(struct tenant_mapper *mapper, struct cgroup *cgroup,
					      const struct owner *owner, struct cgroup **home)
{
	struct accumulator *vm;

	*home = cgroup;
	while (!(*home)->watched && (*home)->parent)
		*home = (*home)->parent;
	if ((*home)->watched && !mapper->leaves)
		return (*home)->accumulator;
	if (!(*home)->watched && mapper->watched_only)
		return NULL;
	*home = home_of(mapper, cgroup);
	if (!KEY_VM_PID(owner->key) || mapper->leaves ||
	    !may_hold_vm_processes((*home)->accumulator))
		return (*home)->accumulator;
	vm = stray_vm_accumulator(mapper, cgroup, owner);
	if (!vm)
		return (*home)->accumulator;
	*home = NULL;
	return vm;
}

void tenant_mapper_sweep(struct tenant_mapper *mapper)
{
	const int64_t now_ns = monotonic_ns();
	size_t kept = 0;

	for (size_t i = 0; i < mapper->vm_count; i++) {
		struct stray_vm *const vm = &mapper->vms[i];

		if (vm->accumulator->active ||
		    (!vm->replaced && (!kill((pid_t)vm->pid, 0) || errno != ESRCH)))
			vm->seen_ns = now_ns;
		if (now_ns - vm->seen_ns > LINGER_NS)
			accumulator_free(vm->accumulator);
		else
			mapper->vms[kept++] = *vm;
	}
	mapper->vm_count = kept;
}
