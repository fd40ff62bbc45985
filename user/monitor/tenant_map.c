#include "user/monitor/tenant_map.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/clock.h"
#include "user/base/memory.h"
#include "user/host/identity.h"

#define ASKS_MAX 6 /* The pause between them doubles, from a second. */

/* A VM's process in a cgroup that is not the VM's own. */
struct stray_vm {
	uint32_t pid;
	uint64_t start_ns;
	int64_t seen_ns; /* When it last ran, or was the latest holder of a living pid. */
	bool replaced;
	struct account *account;
};

struct tenancy {
	bool leaves, watched_only;
	uint32_t last_id;
	struct stray_vm *vms; /* A host has hundreds at most. */
	size_t vm_count;
};

struct tenancy *tenancy_new(const struct monitor_options *options)
{
	struct tenancy *const tenancy = xcalloc(1, sizeof(*tenancy));

	tenancy->leaves = options->leaves;
	tenancy->watched_only = options->watched_only;
	return tenancy;
}

void tenancy_free(struct tenancy *tenancy)
{
	if (!tenancy)
		return;
	for (size_t i = 0; i < tenancy->vm_count; i++)
		account_free(tenancy->vms[i].account);
	free(tenancy->vms);
	free(tenancy);
}

static void replace(char **text, const char *with)
{
	char *const copy = xstrdup(with);

	free(*text);
	*text = copy;
}

static void christen(struct account *account, struct identity identity)
{
	struct tenant *const tenant = &account->tenant;
	const bool ask_again = identity.provisional && account->asks < ASKS_MAX;

	replace(&tenant->name, identity.name);
	replace(&tenant->kind, identity.kind);
	replace(&tenant->uuid, identity.uuid);
	replace(&tenant->namespace, identity.namespace);
	tenant->revision++;
	account->ask_ns = ask_again ? monotonic_ns() + (NS_PER_S << account->asks++) : 0;
	identity_release(&identity);
}

static void ask(struct account *account)
{
	christen(account, account->leaf_path ? identity_of_cgroup("", account->leaf_path)
					     : identity_of_vm_process("", account->vm_pid));
}

void tenancy_revise(struct account *account)
{
	if (account->ask_ns && monotonic_ns() >= account->ask_ns)
		ask(account);
}

static void keep_name(struct account *account, const char *name)
{
	replace(&account->tenant.name, name);
	account->ask_ns = 0;
}

static struct account *new_account(struct tenancy *tenancy, const struct cgroup *cgroup)
{
	struct account *const account = xcalloc(1, sizeof(*account));

	account->tenant.id = ++tenancy->last_id;
	account->tenant.cgroup = xstrdup(cgroup->path);
	return account;
}

static void open_home(struct tenancy *tenancy, struct cgroup *home, const char *leaf_path)
{
	home->account = new_account(tenancy, home);
	home->account->leaf_path = xstrdup(leaf_path);
	ask(home->account);
	if (home->parent &&
	    (tenancy->leaves || tenant_path_length(leaf_path) != strlen(home->path)))
		keep_name(home->account,
			  home->path); /* It is not the whole of what the name means. */
}

const struct tenant *tenancy_watch(struct tenancy *tenancy, struct cgroup *cgroup, const char *name)
{
	if (!cgroup->account)
		open_home(tenancy, cgroup, cgroup->path);
	if (name || !cgroup->parent)
		keep_name(cgroup->account, name ? name : "host");
	cgroup->watched = true;
	return &cgroup->account->tenant;
}

static bool is_kind(const struct account *account, const char *kind)
{
	return !strcmp(account->tenant.kind, kind);
}

/* Only a leaf shows that a service holds a container, or that a pod is a VM. */
static void refine(struct account *account, const char *leaf_path)
{
	struct identity identity;

	if (!is_kind(account, "service") && !is_kind(account, "pod"))
		return;
	identity = identity_of_cgroup("", leaf_path);
	if (is_kind(account, identity.kind)) {
		identity_release(&identity);
		return;
	}
	replace(&account->leaf_path, leaf_path);
	christen(account, identity);
}

static struct cgroup *home_of(struct tenancy *tenancy, struct cgroup *leaf)
{
	struct cgroup *home = leaf;
	size_t length;

	if (leaf->home)
		return leaf->home;
	length = tenancy->leaves ? SIZE_MAX : tenant_path_length(leaf->path);
	while (home->parent && strlen(home->path) > length)
		home = home->parent;
	if (home->account)
		refine(home->account, leaf->path);
	else
		open_home(tenancy, home, leaf->path);
	return leaf->home = home;
}

static struct account *stray_vm_account(struct tenancy *tenancy, const struct cgroup *cgroup,
					const struct owner *owner)
{
	struct stray_vm *vm;

	for (size_t i = 0; i < tenancy->vm_count; i++) {
		vm = &tenancy->vms[i];
		if (vm->pid == owner->vm_pid && vm->start_ns == owner->vm_start_ns)
			return vm->account;
		vm->replaced |= vm->pid == owner->vm_pid && vm->start_ns < owner->vm_start_ns;
	}
	vm = APPEND(tenancy->vms, tenancy->vm_count);
	*vm = (struct stray_vm){ .pid = owner->vm_pid,
				 .start_ns = owner->vm_start_ns,
				 .account = new_account(tenancy, cgroup) };
	vm->account->vm_pid = (int)vm->pid;
	ask(vm->account);
	return vm->account;
}

/* Any process can call itself QEMU, so one cannot leave a container, pod or job that way. */
static bool hosts_strangers(const struct account *account)
{
	return is_kind(account, "other") || is_kind(account, "service") || is_kind(account, "user");
}

struct account *tenancy_account(struct tenancy *tenancy, struct cgroup *cgroup,
				const struct owner *owner, struct cgroup **home)
{
	*home = cgroup;
	while (!(*home)->watched && (*home)->parent)
		*home = (*home)->parent;
	if ((*home)->watched && !tenancy->leaves)
		return (*home)->account;
	if (!(*home)->watched && tenancy->watched_only)
		return NULL;
	*home = home_of(tenancy, cgroup);
	if (!owner->vm_pid || tenancy->leaves || !hosts_strangers((*home)->account))
		return (*home)->account;
	*home = NULL;
	return stray_vm_account(tenancy, cgroup, owner);
}

void tenancy_sweep(struct tenancy *tenancy)
{
	const int64_t now_ns = monotonic_ns();
	size_t kept = 0;

	for (size_t i = 0; i < tenancy->vm_count; i++) {
		struct stray_vm *const vm = &tenancy->vms[i];

		if (vm->account->active ||
		    (!vm->replaced && (!kill((pid_t)vm->pid, 0) || errno != ESRCH)))
			vm->seen_ns = now_ns;
		if (now_ns - vm->seen_ns > LINGER_NS)
			account_free(vm->account);
		else
			tenancy->vms[kept++] = *vm;
	}
	tenancy->vm_count = kept;
}
