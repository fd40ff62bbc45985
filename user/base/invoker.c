#include "user/base/invoker.h"

#include <stdlib.h>
#include <unistd.h>

struct invoker invoker(void)
{
	const char *const uid = getenv("SUDO_UID"), *const gid = getenv("SUDO_GID");

	if (getuid() == 0 && uid && gid)
		return (struct invoker){ strtoul(uid, NULL, 10), strtoul(gid, NULL, 10) };
	return (struct invoker){ getuid(), getgid() };
}

void invoker_give(int fd, struct error *error)
{
	const struct invoker person = invoker();

	if (person.uid != getuid() && fchown(fd, person.uid, person.gid))
		note_warning(error, "a new file stays root's: %m");
}
