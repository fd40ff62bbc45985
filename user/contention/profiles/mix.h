/* The name of a mix: the aggressors beside one victim. */
#pragma once

/* A mix is written as its members' names between commas: "B,C". This cuts off the first name,
 * without the spaces around it. *members becomes NULL after the last. */
char *mix_next_name(char **members);

/* A copy without those spaces, as the store keeps and searches it. The caller frees it. */
char *mix_spelling(const char *typed);
