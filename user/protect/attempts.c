#include "user/protect/attempts.h"

#include "user/base/memory.h"

#define PATIENCE_TICKS 50
#define PAUSE_TICKS 10     /* After a limit that ended for no fault of its own. */
#define CLEARED_TICKS 1500 /* After one that was of no use. */
#define DOUBLINGS_MAX 5
#define FORGOTTEN_TICKS 9000 /* So long after it could have been tried again. */

struct attempt {
	struct attempt_key key;
	uint32_t suspect_id;
	enum ending ending;
	unsigned repeats; /* Of that ending. */
	size_t until;
};

static struct attempt *find(const struct attempts *attempts, struct attempt_key key)
{
	for (size_t i = 0; i < attempts->count; i++) {
		const struct attempt_key other = attempts->items[i].key;

		if (other.victim == key.victim && other.suspect == key.suspect &&
		    other.harm == key.harm && other.lever == key.lever)
			return &attempts->items[i];
	}
	return NULL;
}

void attempts_add(struct attempts *attempts, struct attempt_key key, uint32_t suspect_id,
		  enum ending ending, size_t tick)
{
	struct attempt *attempt;
	unsigned repeats = 0;

	for (size_t i = attempts->count; i--;)
		if (attempts->items[i].ending != ENDING_OVERRULED &&
		    attempts->items[i].until + FORGOTTEN_TICKS < tick)
			attempts->items[i] = attempts->items[--attempts->count];
	attempt = find(attempts, key);
	if (!attempt)
		attempt = APPEND(attempts->items, attempts->count);
	else if (attempt->ending == ending)
		repeats = attempt->repeats + (attempt->repeats < DOUBLINGS_MAX);
	*attempt = (struct attempt){ key, suspect_id, ending, repeats,
				     tick + (ending == ENDING_NO_USE ? CLEARED_TICKS << repeats
								     : PAUSE_TICKS) };
}

/* Whoever overruled a limit has the last word on that tenant, for as long as it runs. A pause
 * holds for every lever, or a harsher one would jump in. */
bool attempts_allow(const struct attempts *attempts, struct attempt_key key, uint32_t suspect_id,
		    size_t tick)
{
	const struct attempt *const attempt = find(attempts, key);

	for (size_t i = 0; i < attempts->count; i++) {
		const struct attempt *const other = &attempts->items[i];

		if (other->ending == ENDING_OVERRULED
			    ? other->suspect_id == suspect_id
			    : other->ending != ENDING_NO_USE && other->key.suspect == key.suspect &&
				      tick < other->until)
			return false;
	}
	return !attempt || tick >= attempt->until;
}

unsigned attempts_patience(const struct attempts *attempts, struct attempt_key key)
{
	const struct attempt *const attempt = find(attempts, key);

	return PATIENCE_TICKS << (attempt && attempt->ending == ENDING_HARM_OVER
					  ? attempt->repeats + 1
					  : 0);
}
