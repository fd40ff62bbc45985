/* Whom commands run as: under sudo the invoker, and otherwise whoever runs this program. */
#pragma once

struct login;

/* Looked up once, as that may ask a directory server, and kept for the life of the program. */
const struct login *login_of_invoker(void);

/* This program's environment, with the account's HOME, USER and LOGNAME. */
char *const *login_environment(const struct login *login);

/* In a child: gives up root for good. Returns -1 and sets errno on failure. */
int login_enter(const struct login *login);
