#include "user/formats/model_file.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "user/base/error.h"
#include "user/base/memory.h"
#include "user/base/text.h"
#include "user/formats/lines.h"

static int read_model(const struct lines *file, struct ct_model **out)
{
	struct ct_error error;
	struct stat status;
	size_t size;
	char *json;
	int err;

	if (fstat(fileno(file->stream), &status))
		return fail(last_error(), "%s: %m; name a readable file", file->name);
	json = xcalloc(status.st_size, 1);
	size = fread(json, 1, status.st_size, file->stream);
	if (ferror(file->stream))
		err = fail(last_error(), "%s: %m; expected a model from `cotenant train`",
			   file->name);
	else if ((err = ct_model_from_json(json, size, out, &error)))
		fail(err, "%s: %s", file->name, error.message);
	free(json);
	return err;
}

int model_file_read(const char *path, struct ct_model **out)
{
	struct lines file;
	int err = lines_open(path, MAX_FILE_MIB, &file);

	if (!err)
		err = read_model(&file, out);
	lines_close(&file);
	return err;
}

int model_file_write(const struct destination *destination, const struct ct_model *model)
{
	struct ct_error error;
	struct output output;
	char *json;
	int err = ct_model_to_json(model, &json, &error);

	if (err)
		return fail(err, "%s: %s", destination->path, error.message);
	err = output_open(destination, &output);
	if (!err) {
		char *const inert = text_inert_json(json);

		fprintf(output.stream, "%s\n", inert);
		free(inert);
		err = output_close(&output, 0);
	}
	free(json);
	return err;
}
