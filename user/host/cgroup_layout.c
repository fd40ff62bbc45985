#include "user/host/cgroup_layout.h"

#include <limits.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"

#define SHORT_ID .shorten_to = 12
#define POD_NAME .before = "pod ", .shorten_to = 8, .look_up = name_from_kubelet

/* A pattern matches whole folders, at any depth unless it starts with a slash. The tenant's path
 * ends where the pattern does, or at its "|". Of two that start at one folder, the first wins. */
static const struct shape shapes[] = {
	/* libvirt, with and without systemd. A name with no ASCII in it leaves only the id. */
	{ "machine-qemu\\x2d{number}\\x2d{name}.scope", .kind = "vm",
	  .look_up = name_from_libvirt },
	{ "machine-qemu\\x2d{number}.scope", .kind = "vm", .look_up = name_from_libvirt },
	{ "qemu-{number}-{name}.libvirt-qemu", .kind = "vm", .look_up = name_from_libvirt },
	{ "qemu-{number}.libvirt-qemu", .kind = "vm", .look_up = name_from_libvirt },
	{ "machine-lxc\\x2d{number}\\x2d{name}.scope", .kind = "container" },
	{ "lxc-{number}-{name}.libvirt-lxc", .kind = "container" },

	/* Proxmox, LXC and Incus */
	{ "qemu.slice/{number}.scope", .kind = "vm", .look_up = name_from_proxmox },
	{ "/lxc/{name}", .kind = "container" },
	{ "/lxc.monitor/{name}", .kind = "other", .after = " (monitor)" },
	{ "lxc.payload.{name}", .kind = "container" },
	{ "lxc.monitor.{name}", .kind = "other", .after = " (monitor)" },

	/* Docker */
	{ "docker-{hash}.scope", .kind = "container", SHORT_ID, .look_up = name_from_docker },
	{ "docker/{hash}", .kind = "container", SHORT_ID, .look_up = name_from_docker },

	/* Podman */
	{ "libpod-{hash}.scope", .kind = "container", SHORT_ID, .look_up = name_from_podman },
	{ "libpod-{hash}", .kind = "container", SHORT_ID, .look_up = name_from_podman },
	{ "libpod-conmon-{hash}.scope", .kind = "other", SHORT_ID, .after = " (conmon)" },
	{ "*-libpod_pod_{hash}.slice", .kind = "pod", SHORT_ID },
	{ "{name}.service|/libpod-payload-{hash}", .kind = "container" },

	/* Kubernetes, with the systemd and the cgroupfs driver; Kata runs a pod as a VM. */
	{ "*kubepods*-pod{uid}.slice|/kata_*", .kind = "vm", POD_NAME },
	{ "*kubepods*-pod{uid}.slice", .kind = "pod", POD_NAME },
	/* containerd's name for systemd's driver, taken as a folder by a runc without it. */
	{ "*kubepods*-pod{uid}.slice|:cri-containerd:{hash}", .kind = "pod", POD_NAME },
	{ "pod{uid}|/kata_*", .kind = "vm", POD_NAME },
	{ "pod{uid}", .kind = "pod", POD_NAME },
	{ "/kata_overhead/{hash}", .kind = "vm", SHORT_ID, .after = " (kata overhead)" },

	/* Firecracker's jailer */
	{ "/firecracker/{name}", .kind = "vm" },

	/* Slurm */
	{ "*slurmstepd.scope/job_{number}", .kind = "job", .before = "job " },
	{ "*slurmstepd.scope/{sluid}", .kind = "job", .before = "job " },

	/* systemd */
	{ "systemd-nspawn@{name}.service", .kind = "container" },
	{ "machine-{name}.scope", .kind = "container" },
	{ "user-{number}.slice", .kind = "user", .before = "user " },
	{ "{name}.service", .kind = "service" },
};

/* No wildcard matches a slash. */
static const struct wildcard {
	const char *spelling;
	enum {
		KEEP_NOTHING,
		KEEP_NAME,
		KEEP_ID
	} keep;
	int shortest;
	const char *alphabet; /* With one, the whole run of its letters is taken. */
} wildcards[] = {
	{ "*", KEEP_NOTHING, 0, NULL },
	{ "{name}", KEEP_NAME, 1, NULL },
	{ "{number}", KEEP_ID, 1, "0123456789" },
	{ "{hash}", KEEP_ID, 64, "0123456789abcdef" },
	{ "{uid}", KEEP_ID, 32, "0123456789abcdef-_" }, /* A static pod's has no dashes. */
	{ "{sluid}", KEEP_ID, 14, "s0123456789ABCDEFGHJKMNPQRSTVWXYZ" },
};

static const struct wildcard *wildcard_at(const char *pattern)
{
	const struct wildcard *wildcard = wildcards;

	while (!text_starts(pattern, wildcard->spelling))
		wildcard++;
	return wildcard;
}

/* Whether pattern matches at path + at. It recurses once for each wildcard of the pattern. */
static bool matches(const char *pattern, const char *path, size_t at, struct shape_match *match)
{
	for (; *pattern && *pattern != '*' && *pattern != '{'; pattern++) {
		if (*pattern == '|')
			match->length = at;
		else if (*pattern != path[at++])
			return false;
	}
	if (!*pattern) {
		if (!strchr(match->shape->pattern, '|'))
			match->length = at;
		return !path[at] || path[at] == '/';
	}

	const struct wildcard *wildcard = wildcard_at(pattern);
	struct path_part slice = { .start = path + at };

	slice.length = (int)(wildcard->alphabet ? strspn(slice.start, wildcard->alphabet)
						: strcspn(slice.start, "/"));
	for (; slice.length >= wildcard->shortest; slice.length--) {
		if (matches(pattern + strlen(wildcard->spelling), path, at + slice.length, match)) {
			if (wildcard->keep != KEEP_NOTHING)
				*(wildcard->keep == KEEP_NAME ? &match->name : &match->id) = slice;
			return true;
		}
		if (wildcard->alphabet)
			break;
	}
	return false;
}

static struct shape_match match_folder(const char *path, size_t slash)
{
	/* No runtime makes such a name, and two wildcards in it would take quadratic time. */
	if (strcspn(path + slash + 1, "/") > NAME_MAX)
		return (struct shape_match){ 0 };
	for (const struct shape *shape = shapes; shape < shapes + COUNT_OF(shapes); shape++) {
		struct shape_match match = { .shape = shape, .name.start = "", .id.start = "" };
		const bool anchored = *shape->pattern == '/';

		if ((!anchored || !slash) &&
		    matches(shape->pattern + anchored, path, slash + 1, &match))
			return match;
	}
	return (struct shape_match){ 0 };
}

static bool is_kind(const struct shape_match *match, const char *kind)
{
	return match->shape && !strcmp(match->shape->kind, kind);
}

struct shape_match shape_match(const char *path)
{
	struct shape_match outer = { .length = strlen(path) };

	for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
		struct shape_match match = match_folder(path, (size_t)(slash - path));

		if (!match.shape)
			continue;
		if (!is_kind(&match, "user") && !is_kind(&match, "service")) {
			match.within_user = is_kind(&outer, "user");
			return match;
		}
		if (!outer.shape)
			outer = match;
	}
	return outer;
}
