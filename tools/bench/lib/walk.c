/* walk KILOBYTES FILE: follows a random cycle through so much memory until it is killed. The file
 * always has its CPU time in nanoseconds and, on the last line, the thousands of steps so far. */
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "models/random.h"
#include "user/base/clock.h"

#define STEPS_PER_UNIT 1000
#define UNITS_PER_WRITE 100

struct line {
	_Alignas(64) struct line *volatile next;
};

/* Sattolo's shuffle. */
static struct line *make_cycle(size_t count)
{
	struct line *const lines = aligned_alloc(sizeof(*lines), count * sizeof(*lines));
	struct ct_random random = { 1 };

	if (!lines || !count)
		errx(2, "cannot walk through %zu cache lines", count);
	lines->next = lines;
	for (size_t i = 1; i < count; i++) {
		struct line *const before = &lines[(size_t)(ct_random_unit(&random) * (double)i)];

		lines[i].next = before->next;
		before->next = &lines[i];
	}
	return lines;
}

int main(int argc, char **argv)
{
	const struct line *line;
	int fd;

	if (argc != 3)
		errx(2, "usage: walk KILOBYTES FILE");
	line = make_cycle(strtoull(argv[1], NULL, 10) * 1024 / sizeof(*line));
	fd = open(argv[2], O_WRONLY | O_CREAT | O_TRUNC, 0644);
	for (int64_t units = 0;; units += UNITS_PER_WRITE) {
		if (lseek(fd, 0, SEEK_SET) || dprintf(fd, "%" PRId64 "\n%" PRId64 "\n",
						      clock_ns(CLOCK_THREAD_CPUTIME_ID), units) < 0)
			err(2, "%s", argv[2]);
		for (int step = 0; step < UNITS_PER_WRITE * STEPS_PER_UNIT; step++)
			line = line->next;
	}
}
