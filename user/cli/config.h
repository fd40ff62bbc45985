/* The actions of `config`, each in a file of its name. menu.h says how they are called. */
#pragma once

int config_count(int argc, char **argv);
int config_sample(int argc, char **argv);
int config_tune(int argc, char **argv);
int config_best(int argc, char **argv);
