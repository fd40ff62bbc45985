#include "user/analysis/blame/learned_baseline.h"

#include <math.h>

#define QUIET_NEEDED 3
#define SHIFT_CPUS 0.15
#define JUMP 0.095 /* The logarithm of the least change in cost that is a new phase: 10%. */
#define JUMP_NOISES                                                                                \
	4              /* Beside busy neighbours, it must also be so many times the usual change.  \
			*/
#define SMOOTHING 0.25 /* The weight of the latest interval. */

static double distance(double from, double to)
{
	return fabs(log(to / from));
}

static double smooth(double level, double latest)
{
	return level + SMOOTHING * (latest - level);
}

/* A jump while the neighbours hold still is the tenant's own, and leaves its degradation as it was.
 */
static void follow_level(struct learning *learning, double cost, bool quiet)
{
	const double change = distance(learning->level, cost);
	const double jump = fmax(JUMP, JUMP_NOISES * learning->noise);

	if (change > jump && !quiet)
		learning->phase *= cost / learning->level;
	learning->level = change > jump ? cost : smooth(learning->level, cost);
	learning->noise += SMOOTHING / 4 * (fmin(change, jump) - learning->noise);
}

void learning_add(struct learning *learning, double cost, double neighbours, double shift)
{
	bool quiet;
	double phase;

	if (!learning->quiet_seen) {
		*learning = (struct learning){
			.phase = cost, .scale = 1, .level = cost, .quietest = neighbours
		};
	} else if (neighbours < learning->quietest - QUIET_CPUS) {
		/* Or noise would pile up in the scale, as a busy host breaks record after record.
		 */
		if (log(learning->phase * learning->scale / cost) > JUMP)
			learning->scale = cost / learning->phase;
		learning->quietest = neighbours;
		learning->contrast = true;
	}
	quiet = neighbours <= learning->quietest + QUIET_CPUS;
	learning->quiet_seen += quiet && learning->quiet_seen < QUIET_NEEDED;
	learning->contrast |= !quiet || neighbours < QUIET_CPUS;

	/* A neighbour that starts late in one interval has its full effect in the next. */
	if (shift < SHIFT_CPUS && !learning->shifted)
		follow_level(learning, cost, quiet);
	else
		learning->level = cost;
	learning->shifted = shift >= SHIFT_CPUS;

	/* Neighbours never help, so a cost well below the baseline is a new phase at any time. */
	phase = cost / learning->scale;
	if (distance(learning->phase, phase) > JUMP && (quiet || phase < learning->phase))
		learning->phase = phase;
	else if (quiet)
		learning->phase = smooth(learning->phase, phase);
}

double learning_scale(const struct learning *learning)
{
	return learning->contrast && learning->quiet_seen == QUIET_NEEDED ? learning->scale : NAN;
}
