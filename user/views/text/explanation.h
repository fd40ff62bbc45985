/* The result of ct_model_explain() on stdout, for people and for Graphviz. Names stay text. */
#pragma once

#include <jansson.h>

void explanation_print(const json_t *explanation);
void explanation_print_dot(const json_t *explanation); /* It must have a tree. */
void explanation_print_rule(const json_t *rule);       /* One of its rules, without a newline. */
