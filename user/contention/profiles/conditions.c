#include "user/contention/profiles/conditions.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "user/base/compare.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/formats/rows.h"

struct conditions conditions_copy(const struct conditions *conditions)
{
	return (struct conditions){ text_lower(conditions->metric), xstrdup(conditions->host_type),
				    text_lower(conditions->sharing) };
}

void conditions_release(struct conditions *copy)
{
	free((char *)copy->metric);
	free((char *)copy->host_type);
	free((char *)copy->sharing);
	*copy = (struct conditions){ 0 };
}

static bool admits_text(const char *pattern, const char *text)
{
	return !pattern || !text || !strcmp(pattern, text) || !fnmatch(pattern, text, 0);
}

bool conditions_admit(const struct conditions *only, const struct conditions *conditions)
{
	return admits_text(only->metric, conditions->metric) &&
	       admits_text(only->host_type, conditions->host_type) &&
	       admits_text(only->sharing, conditions->sharing);
}

static const char *shown(const char *text)
{
	return text ? text : "unknown";
}

char *conditions_text(const struct conditions *conditions)
{
	return xasprintf("metric %s, host type %s and sharing %s", shown(conditions->metric),
			 shown(conditions->host_type), shown(conditions->sharing));
}

bool condition_differs(const char *a, const char *b)
{
	return a && b && strcasecmp(a, b) != 0;
}

bool conditions_agree(const struct conditions *a, const struct conditions *b)
{
	return !condition_differs(a->metric, b->metric) &&
	       !condition_differs(a->host_type, b->host_type) &&
	       !condition_differs(a->sharing, b->sharing);
}

int conditions_compare(const struct conditions *a, const struct conditions *b)
{
	int order = compare_texts(a->metric, b->metric);

	if (!order)
		order = compare_texts(a->host_type, b->host_type);
	return order ? order : compare_texts(a->sharing, b->sharing);
}

void conditions_complete(struct conditions *known, const struct conditions *more)
{
	known->metric = known->metric ? known->metric : more->metric;
	known->host_type = known->host_type ? known->host_type : more->host_type;
	known->sharing = known->sharing ? known->sharing : more->sharing;
}

json_t *conditions_json(const struct conditions *conditions)
{
	return json_pack("{s:o, s:o, s:o}", "metric", json_text(conditions->metric), "host_type",
			 json_text(conditions->host_type), "sharing",
			 json_text(conditions->sharing));
}
