#include "user/protect/action.h"

const char *action_name(enum action_kind kind)
{
	static const char *const names[ACTION_KINDS] = { "would-try", "try",  "keep", "clear",
							 "adjust",    "lift", "skip", "unmet" };

	return names[kind];
}
