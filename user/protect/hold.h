/* A limit that has been proved: the search for its loosest position, and for the end of the harm.
 */
#pragma once

#include "user/protect/restraint.h"

/* Takes the latest interval, and may give the restraint a new value, which the caller writes. */
enum ending hold_step(struct restraint *restraint, const struct protection *protection,
		      const struct symptom *symptom, const struct point *victim,
		      const struct point *suspect, bool any_on_trial);
