/* Reads the program that a command's operands name: a file, a finding as RUN ID, or a bundle. */
#pragma once

#include "lib/program/program.h"
#include "supervisor/options/options.h"

#include <limits.h>

/* It owns its text, program and summary. Call source_free after each read, even one that failed. */
struct source {
    char name[PATH_MAX]; /* of the program's file, for messages */
    struct text text;
    struct program program;
    json_t *summary;       /* null for a plain file. A bundle's has no `folder`. */
    const json_t *finding; /* in the summary */
};

/* Whether the operands are RUN ID. */
bool source_is_finding(const struct options *options);
/* Reads a program and none of its options. `file` is "-" for stdin. */
bool source_read_file(struct source *source, const char *file, struct error *error);
/* Whether it is a regular file, or a link to one, that holds a program or a bundle, even a damaged one. */
bool source_is_in_file(const char *file);
/* Reads what all the operands name. A finding, a bundle or a minimised file also brings its run's options, where the
 * user gave none. */
bool source_read(struct source *source, struct options *options, struct error *error);
/* Reads the operands RUN ID. Unlike source_read, it accepts a finding that has no program. */
bool source_read_finding(struct source *source, struct options *options, struct error *error);
/* If the file is a minimised program, says on stderr that its options are not used, and why. */
void source_name_options(const struct source *source, const char *reason);
bool source_has_program(const struct source *source);
void source_free(struct source *source);

/* All zeros is none. Call sources_free after each read, even one that failed. */
struct sources {
    ARRAY(struct source) list;
    size_t passed_over; /* the files of the folder being read that hold no program */
};

bool source_is_folder(const char *path);
/* Adds a program, or all those in a folder and its sub-folders in the order of their names, with none of their options.
 */
bool sources_add_path(struct sources *sources, char *path, struct error *error);
/* Reads every finding of the run that is the one operand, even those with no program, and inherits the run's options.
 */
bool sources_read_run(struct sources *sources, struct options *options, struct error *error);
void sources_free(struct sources *sources);
