/* A program as the user names it: a file, a finding as RUN ID, or a bundle. */
#pragma once

#include "supervisor/cli/options.h"

struct source {
    char name[PATH_MAX]; /* of the program's file, for messages */
    struct text text;
    struct program program;
    json_t *summary;       /* null for a plain file. A bundle's has no `folder`. */
    const json_t *finding; /* in the summary */
};

/* Whether the operands are RUN ID. */
bool source_is_finding(const struct options *options);
/* `file` may be "-". Call source_free either way. */
bool source_read_file(struct source *source, const char *file, struct error *error);
/* Whether it is a regular file, or a link to one, that holds a program or a bundle, even a damaged one. */
bool source_is_in_file(const char *file);
/* Reads what all the operands name. A finding, a bundle or a minimised file also brings its run's options, where the
 * user gave none. */
bool source_read(struct source *source, struct options *options, struct error *error);
/* For two operands, RUN ID. It also takes a finding that has no program. */
bool source_read_finding(struct source *source, struct options *options, struct error *error);
/* For a file whose options can't be taken: prints them, with the reason, if it is a minimised one. */
void source_name_options(const struct source *source, const char *reason);
bool source_has_program(const struct source *source);
void source_free(struct source *source);
