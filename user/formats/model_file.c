#include "user/formats/model_file.h"

#include <stdlib.h>

#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/formats/lines.h"

static int read_model(const struct lines *file, struct ct_model **out)
{
	struct ct_error cause;
	struct stat status;
	size_t size;
	char *json;
	int err;

	if (fstat(fileno(file->stream), &status))
		return fail_file(file, last_error(), "%m; name a readable file");
	json = xcalloc(status.st_size, 1);
	size = fread(json, 1, status.st_size, file->stream);
	if (ferror(file->stream))
		err = fail_file(file, last_error(), "%m; expected a model from `cotenant train`");
	else if ((err = ct_model_from_json(json, size, out, &cause)))
		fail_file(file, err, "%s", cause.message);
	free(json);
	return err;
}

int model_file_read(const char *path, struct ct_model **out, struct error *error)
{
	struct lines file;
	int err = lines_open(path, MAX_FILE_MIB, &file, error);

	if (!err)
		err = read_model(&file, out);
	lines_close(&file);
	return err;
}

int model_file_write(const struct destination *destination, const struct ct_model *model,
		     struct error *error)
{
	struct ct_error cause;
	struct output output;
	char *json;
	int err = ct_model_to_json(model, &json, &cause);

	if (err)
		return fail(error, err, "%s: %s", destination->path, cause.message);
	err = output_open(destination, &output, error);
	if (!err) {
		char *const inert = text_inert_json(json);

		fprintf(output.stream, "%s\n", inert);
		free(inert);
		err = output_close(&output, 0, error);
	}
	free(json);
	return err;
}
