/* The options that run a finding again, in their stored form: one line, quoted for a shell. A summary has the line as
 * `replay_flags`, and a minimised program has it in a comment. The line may come from anyone's disk. */
#pragma once

#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <jansson.h>

struct replay_flag {
    char *name;  /* with its dashes, such as "--heap". In a damaged line it may be any word. */
    char *value; /* unquoted, or null if there is none */
};

/* It owns the strings until replay_flags_free. */
struct replay_flags {
    ARRAY(struct replay_flag) list;
};

struct replay_flags replay_flags_split(const char *line);
/* The value of the first option with that name, such as "--heap", or "". It belongs to `flags`. */
const char *replay_flags_value(const struct replay_flags *flags, const char *name);
/* Whether an --env names that variable. */
bool replay_flags_sets_variable(const struct replay_flags *flags, const char *name);
void replay_flags_free(struct replay_flags *flags);

/* Adds an option to a line. `value` may be null. */
void replay_flags_add(struct text *line, const char *name, const char *value);

/* Reads the comments that `minimize` writes at the top of a program, as a summary that is also its own finding.
 * Returns a new reference, or null if the program has no such comments. */
json_t *replay_flags_read_header(const char *program);
