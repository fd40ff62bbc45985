#include "user/formats/model_file.h"

#include <stdlib.h>
#include <string.h>

#include "user/base/error.h"
#include "user/base/file.h"
#include "user/base/output.h"
#include "user/base/text.h"

int model_file_read(const char *path, struct ct_model **out)
{
	char *const json = file_text("%s", path);
	struct ct_error error;
	int err;

	if (!json)
		return fail(last_error(), "%s: %m; expected a model from `cotenant train`", path);
	err = ct_model_from_json(json, strlen(json), out, &error);
	free(json);
	return err ? fail(err, "%s: %s", path, error.message) : 0;
}

int model_file_write(const char *path, const struct ct_model *model)
{
	struct ct_error error;
	struct output output;
	char *json;
	int err = ct_model_to_json(model, &json, &error);

	if (err)
		return fail(err, "%s: %s", path, error.message);
	err = output_open(path, &output);
	if (!err) {
		char *const inert = text_inert_json(json);

		fprintf(output.stream, "%s\n", inert);
		free(inert);
		err = output_close(&output, 0);
	}
	free(json);
	return err;
}
