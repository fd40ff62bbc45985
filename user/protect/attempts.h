/* What has been tried of late, so that it is not tried again too soon. Times are ticks. */
#pragma once

#include "user/protect/restraint.h"

/* Tenants are known by the keys of their names, so a restart changes nothing. */
struct attempt_key {
	uint64_t victim, suspect;
	enum harm harm;
	const struct lever *lever;
};

/* Starts zeroed; free the items. */
struct attempts {
	struct attempt *items;
	size_t count;
};

void attempts_add(struct attempts *attempts, struct attempt_key key, uint32_t suspect_id,
		  enum ending ending, size_t tick);

bool attempts_allow(const struct attempts *attempts, struct attempt_key key, uint32_t suspect_id,
		    size_t tick);

/* For struct restraint. It doubles each time that the harm came back after a limit was lifted. */
unsigned attempts_patience(const struct attempts *attempts, struct attempt_key key);
