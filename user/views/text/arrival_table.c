#include "user/views/text/arrival_table.h"

#include <math.h>

#include "user/base/memory.h"

static json_t *summary(const struct arrival *arrival)
{
	json_t *const about = conditions_json(&arrival->conditions), *const reasons = json_array();

	for (size_t i = 0; i < arrival->reason_count; i++)
		json_array_append_new(reasons, json_text(arrival->reasons[i]));
	json_object_set_new(about, "victim", json_text(arrival->workloads[0].name));
	json_object_set_new(about, "predicted", json_known(arrival->workloads[0].after));
	json_object_set_new(about, "extrapolated",
			    json_boolean(arrival->workloads[0].extrapolated));
	json_object_set_new(about, "reasons", reasons);
	if (!isnan(arrival->limit))
		json_object_set_new(about, "passed", json_boolean(arrival->passed));
	return about;
}

void arrival_table_print(const struct arrival *arrival, enum format format)
{
	static const struct column columns[] = {
		{ "workload", "WORKLOAD", COLUMN_TEXT, 0 },
		{ "profile", NULL, COLUMN_TEXT, 0 },
		{ "role", "ROLE", COLUMN_TEXT, 0 },
		{ "before", "BEFORE", COLUMN_PERCENT, 1 },
		{ "predicted", "PREDICTED", COLUMN_PERCENT, 1 },
		{ "adds", "ADDS TO VICTIM", COLUMN_PERCENT, 1 },
		{ "extrapolated", NULL, COLUMN_TEXT, 0 },
		{ "note", "NOTE", COLUMN_TEXT, 0 },
	};
	static const char *const notes[2][2] = {
		{ "", "extrapolated" },
		{ "over the limit", "over the limit, extrapolated" },
	};
	struct rows *const rows =
		ROWS_BEGIN(stdout, format, columns, "workloads", summary(arrival));

	for (size_t i = 0; i < arrival->count; i++) {
		const struct arrival_workload *const workload = &arrival->workloads[i];

		rows_text(rows, workload->name);
		rows_text(rows, workload->profile);
		rows_text(rows, i ? "aggressor" : "victim");
		rows_real(rows, workload->before);
		rows_real(rows, workload->after);
		rows_real(rows, workload->adds);
		rows_boolean(rows, workload->extrapolated);
		rows_text(rows, notes[workload->over_limit][workload->extrapolated]);
	}
	rows_end(rows);
}
