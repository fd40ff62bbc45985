/* Models to and from files. */
#pragma once

#include "models/model.h"
#include "user/base/error.h"
#include "user/base/output.h"

/* Free *out with ct_model_free(). */
int model_file_read(const char *path, struct ct_model **out, struct error *error);
int model_file_write(const struct destination *destination, const struct ct_model *model,
		     struct error *error);
