/* The result of a check, for people, scripts and CI servers. */
#pragma once

#include "user/analysis/check/check.h"
#include "user/base/error.h"
#include "user/base/output.h"
#include "user/formats/rows.h"

/* A row a tenant on stdout, and why anything did not pass on stderr. */
void check_result_print(const struct check *check, enum format format, struct error *error);

/* A test case for each limit and tenant. A NULL check could not be made, which is an error. */
int check_result_save_junit(const struct check *check, const struct destination *destination,
			    struct error *error);
