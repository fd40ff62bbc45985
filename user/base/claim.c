#include "user/base/claim.h"

#include <fcntl.h>
#include <sys/stat.h>

/* A lock on the first byte, which SQLite never locks. On NFS, flock() would cover those it does. */
static struct flock first_byte(enum claim claim)
{
	return (struct flock){ .l_type = claim == CLAIM_SOLE ? F_WRLCK : F_RDLCK, .l_len = 1 };
}

bool claim_take(int fd, enum claim claim)
{
	struct flock lock = first_byte(claim);
	struct stat status;

	if (fcntl(fd, F_OFD_SETLK, &lock) && errno == EAGAIN)
		return false;
	return !fstat(fd, &status) && status.st_nlink;
}

bool claim_exists(int fd)
{
	struct flock lock = first_byte(CLAIM_SOLE);

	return !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

int claim_fail(const char *path, struct error *error)
{
	return fail(error, -EBUSY,
		    "%s: another cotenant is writing it; stop that, or choose another name", path);
}
