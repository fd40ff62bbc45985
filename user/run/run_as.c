#include "user/run/run_as.h"

#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdbool.h>
#include <unistd.h>

#include "user/base/invoker.h"
#include "user/base/memory.h"
#include "user/base/text.h"

static struct {
	struct invoker person;
	gid_t *groups;
	int group_count;
	char **environment; /* NULL: the account is already ours. */
} login;

/* The SUDO_ variables go too: a command that saw them would take itself for root's. */
static bool describes_root(const char *variable)
{
	static const char *const prefixes[] = { "HOME=", "USER=", "LOGNAME=", "SUDO_" };

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (text_starts(variable, prefixes[i]))
			return true;
	return false;
}

static void look_up(void)
{
	const struct passwd *const entry = getpwuid(login.person.uid);
	size_t count = 0;

	for (char **variable = environ; *variable; variable++)
		if (!describes_root(*variable))
			*APPEND(login.environment, count) = xstrdup(*variable);
	if (entry) {
		*APPEND(login.environment, count) = xasprintf("HOME=%s", entry->pw_dir);
		*APPEND(login.environment, count) = xasprintf("USER=%s", entry->pw_name);
		*APPEND(login.environment, count) = xasprintf("LOGNAME=%s", entry->pw_name);
		login.group_count = NGROUPS_MAX;
		login.groups = xcalloc(NGROUPS_MAX, sizeof(gid_t));
		getgrouplist(entry->pw_name, login.person.gid, login.groups, &login.group_count);
	}
	*APPEND(login.environment, count) = NULL;
}

char *const *login_environment(void)
{
	login.person = invoker();
	if (login.person.uid != getuid() && !login.environment)
		look_up();
	return login.environment ? login.environment : environ;
}

int login_enter(void)
{
	if (!login.environment)
		return 0;
	if (setgroups(login.group_count, login.groups) || setgid(login.person.gid))
		return -1;
	return setuid(login.person.uid);
}
