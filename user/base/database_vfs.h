/* SQLite opens and removes journals by their paths, long after the database. This keeps it to the
 * rule of user/base/path.h. */
#pragma once

/* The name of the VFS to open databases with. */
const char *database_vfs(void);
