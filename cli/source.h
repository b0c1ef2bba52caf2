/* A program as the user names it: a file, or a finding as RUN ID. */
#pragma once

#include "cli/options.h"

struct source {
    char name[PATH_MAX]; /* of the program's file, for messages */
    struct text text;
    struct program program;
    json_t *summary;       /* null for a plain file */
    const json_t *finding; /* in the summary */
};

/* Whether the operands are RUN ID. */
bool source_is_finding(const struct options *options);
/* `file` may be "-". Call source_free either way. */
bool source_read_file(struct source *source, const char *file, struct error *error);
/* Reads what all the operands name. A finding also brings its run's options, where the user gave none. */
bool source_read(struct source *source, struct options *options, struct error *error);
void source_free(struct source *source);
