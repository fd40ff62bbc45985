/* The actions of `config`, each in a file of its name. menu.h says how they are called. */
#pragma once

#include "user/base/error.h"

int config_count(int argc, char **argv, struct error *error);
int config_sample(int argc, char **argv, struct error *error);
int config_tune(int argc, char **argv, struct error *error);
int config_best(int argc, char **argv, struct error *error);
