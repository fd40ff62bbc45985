#include "user/contention/experiment/phase.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/base/text.h"

int party_check_name(const char *name, struct error *error)
{
	char *printable = text_printable(name);
	const bool plain = strcmp(printable, name) == 0;

	free(printable);
	if (!plain || !*name || strlen(name) > PARTY_NAME_MAX || strchr(name, ','))
		return fail(error, -EINVAL,
			    "'%s' cannot name a workload; use 1 to %d bytes of plain text, with no "
			    "comma",
			    name, PARTY_NAME_MAX);
	return 0;
}

char *phase_label(const struct phase *phase)
{
	json_t *parties = json_array();
	json_t *object = json_pack("{s:i, s:b, s:o}", "phase", phase->number, "finished",
				   phase->finished, "parties", parties);
	char *label;

	for (size_t i = 0; i < phase->party_count; i++)
		json_array_append_new(parties,
				      json_pack("{s:s, s:I}", "name", phase->parties[i].name,
						"tenant", (json_int_t)phase->parties[i].tenant_id));
	label = json_dumps(object, JSON_COMPACT);
	json_decref(object);
	return label;
}

char *phase_neighbours(const struct phase *phase)
{
	char *names = xstrdup(phase->parties[1].name);

	for (size_t i = 2; i < phase->party_count; i++) {
		char *longer = xasprintf("%s,%s", names, phase->parties[i].name);

		free(names);
		names = longer;
	}
	return names;
}

static bool parse_party(json_t *object, struct party *party)
{
	const char *name;
	json_int_t id;
	size_t length;

	if (json_unpack(object, "{s:s%, s:I}", "name", &name, &length, "tenant", &id) ||
	    length > PARTY_NAME_MAX || id < 1 || id > UINT32_MAX)
		return false;
	memcpy(party->name, name, length + 1);
	party->tenant_id = (uint32_t)id;
	return true;
}

bool phase_parse(const char *label, struct phase *phase)
{
	json_t *object = json_loads(label, 0, NULL), *parties = NULL;
	int finished = 0;
	bool valid = json_unpack(object, "{s:i, s:b, s:o}", "phase", &phase->number, "finished",
				 &finished, "parties", &parties) == 0;

	phase->finished = finished;
	phase->party_count = json_array_size(parties);
	valid = valid && phase->number > 0 && phase->party_count >= 1 &&
		phase->party_count <= PARTIES_MAX;
	for (size_t i = 0; valid && i < phase->party_count; i++)
		valid = parse_party(json_array_get(parties, i), &phase->parties[i]);
	json_decref(object);
	return valid;
}
