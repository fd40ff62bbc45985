/* Whom commands run as: under sudo the invoker, and otherwise whoever runs this program. */
#pragma once

/* This program's environment, with the account's HOME, USER and LOGNAME. The account is looked up
 * once, as that may ask a directory server. */
char *const *login_environment(void);

/* In a child forked after that call: gives up root for good. On failure, -1 with errno set. */
int login_enter(void);
