#include "user/host/cgroup.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/file.h"
#include "user/base/memory.h"

/* The kernel writes blanks and backslashes in mountinfo as \ooo. */
static char *unescape_octal(char *path)
{
	char *out = path;

	for (const char *in = path; *in; out++) {
		if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
			in += 4;
		} else {
			*out = *in++;
		}
	}
	*out = '\0';
	return path;
}

char *cgroup_mount_in(const char *mountinfo)
{
	char *const copy = xstrdup(mountinfo);
	char *rest = copy, *found = NULL;

	for (char *line; !found && (line = strsep(&rest, "\n"));) {
		int point = 0; /* Only a mount of the root, "/", shows the whole hierarchy. */

		sscanf(line, "%*s %*s %*s /%*[ ]%n", &point);
		if (point && strstr(line, " - cgroup2 ")) {
			line += point;
			found = xstrdup(unescape_octal(strsep(&line, " ")));
		}
	}
	free(copy);
	return found;
}

int cgroup_mount(char **out, struct error *error)
{
	char *const mountinfo = file_text("/proc/self/mountinfo");

	*out = mountinfo ? cgroup_mount_in(mountinfo) : NULL;
	free(mountinfo);
	if (!*out)
		return fail(error, -ENOENT,
			    "cgroup v2 is not mounted; boot with "
			    "systemd.unified_cgroup_hierarchy=1, or mount -t cgroup2 none DIR");
	return 0;
}

char *cgroup_path_in(const char *cgroups)
{
	/* Only at the start of a line: "10::/" and a v1 path may both hold the same text. */
	const char *line = strncmp(cgroups, "0::/", 4) ? strstr(cgroups, "\n0::/") : cgroups;
	const char *path = line ? strchr(line, '/') : NULL;

	return path ? xasprintf("%.*s", (int)strcspn(path, "\n"), path) : NULL;
}
