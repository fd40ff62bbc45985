#include "user/analysis/blame/loss.h"

void loss_add_part(struct loss *loss, const struct neighbour *neighbour, double signal)
{
	size_t at = 0;

	if (!(signal > 0))
		return;
	loss->signal += signal;
	while (at < loss->part_count && loss->parts[at].neighbour != neighbour)
		at++;
	if (at < loss->part_count)
		signal += loss->parts[at].signal;
	else if (at < SUSPECTS_MAX)
		loss->part_count++;
	else if (loss->parts[--at].signal >= signal)
		return;
	for (; at && loss->parts[at - 1].signal < signal; at--)
		loss->parts[at] = loss->parts[at - 1];
	loss->parts[at] = (struct loss_part){ neighbour, signal };
}
