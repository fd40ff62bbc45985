#include "user/variability/model/conqueror_measurements.h"

#include "tests/user/variability/model/model_text.h"

#define DATA(column, text) "<data column='" column "'>" text "</data>"
#define ROW(switches, numbers, time)                                                               \
	"<row>" DATA("Configuration", switches) DATA("Variable Features", numbers)                 \
		DATA("time", time) "</row>\n"
#define TWO_ROWS                                                                                   \
	"<results>\n\n" ROW("root,\n wal, full,", "cache;8", "1.5,2.5")                            \
		ROW("root", "cache 64,", "7") "</results>"

static void expect_csv(const char *text, const struct feature_model *model, const char *expected,
		       size_t last_line)
{
	struct table_file *file = NULL;
	char *csv;
	size_t size;
	FILE *const stream = xmemstream(&csv, &size);

	cr_assert_eq(measurements_read(scratch_file("r", text), NULL, model, &file, ERROR), 0);
	table_write(stream, FORMAT_CSV, "r", table_file_table(file));
	fclose(stream);
	cr_expect_str_eq(csv, expected);
	cr_expect_eq(table_file_line(file, ct_table_rows(table_file_table(file)) - 1), last_line);
	table_file_free(file);
	free(csv);
}

Test(measurements, rows_become_a_table)
{
	struct feature_model *const model = model_of(DATABASE_UVL);

	expect_csv(TWO_ROWS, model, "wal,cache,full,time\n1,8,1,2\n0,64,0,7\n", 5);
	expect_csv(TWO_ROWS, NULL, "root,wal,full,cache,time\n1,1,1,8,2\n1,0,0,64,7\n", 5);
	expect_csv("<results decimalDelimiter=','>" ROW("a", "", "1,5") "</results>", NULL,
		   "a,time\n1,1.5\n", 1);
	expect_csv("<results separator=','>" ROW("a", "", "1,5") "</results>", NULL,
		   "a,time\n1,3\n", 1);
	expect_csv("wal;time\nY;3\n", model, "wal,time\n1,3\n", 2);
	feature_model_free(model);
}

Test(measurements, faults_name_their_line)
{
	static const char *const cases[][2] = {
		{ ROW("wal", "", "1,5"), "r:2: '1,5' may be one number or two" },
		{ ROW("wal", "", "slow"), "r:2: 'slow' is not a number" },
		{ ROW("zip", "", "1"), "r:2: no feature is named 'zip'" },
		{ ROW("", "cache", "1"), "r:2: cache has no value" },
		{ ROW("", "cache;1,5", "1"), "r:2: no feature is named '5'" },
		{ "<row>" DATA("time", "1") "</row>", "r:2: the row has no options" },
		{ "", "r:1: <results> holds no measurements" },
	};
	struct feature_model *const model = model_of(DATABASE_UVL);

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		char *const text = xasprintf("<results>\n%s</results>", cases[i][0]);
		struct table_file *file = NULL;

		cr_expect_lt(measurements_read(scratch_file("r", text), NULL, model, &file, ERROR),
			     0);
		expect_message(cases[i][1]);
		free(text);
	}
	feature_model_free(model);
}
