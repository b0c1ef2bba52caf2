/* Keeps the values of the user's variables, and credentials, out of what hipshake writes (docs/reference/reports.md).
 * Like the environment that they come from, the values to remove are one set for the whole process. */
#pragma once

#include "collector/findings/signature.h"
#include "lib/base/text.h"

#include <jansson.h>

/* A placeholder is this, the name of what was removed, and '>'. */
#define SECRETS_PLACEHOLDER "<left-out:"

/* The user allows this variable's value to be recorded. Call it before any value is learnt. All strings are copied. */
void secrets_allow(const char *name, size_t length);
/* Whether the user has allowed it. `variable` is NAME or NAME=VALUE. */
bool secrets_is_allowed(const char *variable);
/* Whether the value of this NAME=VALUE may be recorded: it is the runtime's, or it is allowed. */
bool secrets_may_record(const char *variable);

void secrets_learn_environment(void);
/* A NAME=VALUE from --env. */
void secrets_learn_variable(const char *variable);
/* These two learn the variables that a command line sets, and the credentials in it. The words end with a null. */
void secrets_learn_wrapper(const char *line);
void secrets_learn_command(char *const *words);
void secrets_forget(void);

/* Replaces each value that was learnt, and each credential, with a placeholder. */
void secrets_remove(struct text *text);
/* Likewise, for a string in a buffer of that size, where it may be cut short. */
void secrets_remove_from_buffer(char *buffer, size_t size);
/* Likewise, for the text that a summary's finding quotes. */
void secrets_remove_from_finding(json_t *finding);
/* Removes only credentials that were learnt, so that an id doesn't depend on ordinary variables. */
void secrets_remove_from_signature(struct signature *signature);
