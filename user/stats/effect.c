#include "user/stats/effect.h"

#include <math.h>

#define SCALE_MIN 0.01
#define CLIP 3
#define T_MIN 4

static double clipped(const struct noise *noise, double rise)
{
	return fmax(-CLIP, fmin(rise / fmax(noise->scale, SCALE_MIN), CLIP));
}

void noise_add(struct noise *noise, double rise)
{
	const double size = clipped(noise, rise);

	noise->count++;
	noise->squares += size * size;
	noise->scale += (fabs(size) * fmax(noise->scale, SCALE_MIN) - noise->scale) /
			fmin(noise->count, 50);
}

void effect_add(struct effect_sums *effect, const struct noise *noise, double step, double rise)
{
	effect->score += clipped(noise, rise) * step;
	effect->squares += step * step;
	effect->products += step * rise;
}

/* A change shows in two differences, which doubles the variance. */
static double score_variance(const struct effect_sums *effect, const struct noise *noise)
{
	return 2 * effect->squares * noise->squares / noise->count;
}

bool effect_is_proven(const struct effect_sums *effect, const struct noise *noise)
{
	return effect->score > 0 && effect->products > 0 &&
	       effect->score * effect->score > T_MIN * T_MIN * score_variance(effect, noise);
}

struct measurement effect_slope(const struct effect_sums *effect, const struct noise *noise)
{
	const double slope = effect->products / effect->squares;
	const double reach = 2 * slope * sqrt(score_variance(effect, noise)) / effect->score;

	return (struct measurement){ slope, slope - reach, slope + reach };
}
