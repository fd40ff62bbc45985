#include "user/contention/experiment/phase.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/memory.h"
#include "user/base/text.h"

int phase_check_name(const char *name, struct error *error)
{
	char *printable = text_printable(name);
	const bool plain = strcmp(printable, name) == 0;

	free(printable);
	if (!plain || !*name || strlen(name) > PARTICIPANT_NAME_MAX || strchr(name, ','))
		return fail(error, -EINVAL,
			    "'%s' cannot name a workload; use 1 to %d bytes of plain text, with no "
			    "comma",
			    name, PARTICIPANT_NAME_MAX);
	return 0;
}

char *phase_label(const struct phase *phase)
{
	json_t *participants = json_array();
	json_t *object = json_pack("{s:i, s:b, s:o}", "phase", phase->number, "finished",
				   phase->finished, "parties", participants);
	char *label;

	for (size_t i = 0; i < phase->participant_count; i++)
		json_array_append_new(participants,
				      json_pack("{s:s, s:I}", "name", phase->participants[i].name,
						"tenant",
						(json_int_t)phase->participants[i].tenant_id));
	label = json_dumps(object, JSON_COMPACT);
	json_decref(object);
	return label;
}

char *phase_neighbours(const struct phase *phase)
{
	char *names = xstrdup(phase->participants[1].name);

	for (size_t i = 2; i < phase->participant_count; i++) {
		char *longer = xasprintf("%s,%s", names, phase->participants[i].name);

		free(names);
		names = longer;
	}
	return names;
}

static bool parse_participant(json_t *object, struct phase_participant *participant)
{
	const char *name;
	json_int_t id;
	size_t length;

	if (json_unpack(object, "{s:s%, s:I}", "name", &name, &length, "tenant", &id) ||
	    length > PARTICIPANT_NAME_MAX || id < 1 || id > UINT32_MAX)
		return false;
	memcpy(participant->name, name, length + 1);
	participant->tenant_id = (uint32_t)id;
	return true;
}

bool phase_parse(const char *label, struct phase *phase)
{
	json_t *object = json_loads(label, 0, NULL), *participants = NULL;
	int finished = 0;
	bool valid = json_unpack(object, "{s:i, s:b, s:o}", "phase", &phase->number, "finished",
				 &finished, "parties", &participants) == 0;

	phase->finished = finished;
	phase->participant_count = json_array_size(participants);
	valid = valid && phase->number > 0 && phase->participant_count >= 1 &&
		phase->participant_count <= PARTICIPANTS_MAX;
	for (size_t i = 0; valid && i < phase->participant_count; i++)
		valid = parse_participant(json_array_get(participants, i), &phase->participants[i]);
	json_decref(object);
	return valid;
}
