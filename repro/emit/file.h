/* The whole file, around the functions of its processes. */
#pragma once

#include "repro/emit/emit.h"
#include "repro/emit/writer.h"

enum { USUAL_VERSION = 603 };

/* What the functions would be otherwise for, on another machine. */
struct dependence {
    bool on_granularity, on_peers, on_numbers;
};

/* file.c: adds all the code. The writer has written. */
void file_print_code(const struct writer *writer, const struct emit_options *options, struct dependence dependence,
                     struct text *text);

/* kernels.c: whether these calls load the kernels by a call of their own, and whether they load them as the program's
 * code. */
bool file_loads_code(const char *calls);
bool file_has_own_code(const char *calls);
/* Adds the definition of `kernel_source`, with the kernels that the code launches. */
void file_print_kernels(enum vendor vendor, const char *code, struct text *text);

/* heading.c: adds the comment at the top, and gives the options' notes what it says of the file's limits. */
void file_print_heading(const struct plan *plan, const struct emit_options *options, const char *code,
                        struct text *text);

/* heading.c: the parts of that comment that every style has. The first adds a line for each note. */
void file_list_notes(const struct plan *plan, const struct emit_options *options, struct text *notes);
/* Adds a note on the options of the run's that the file doesn't apply, if it had any. */
void file_note_settings(const struct emit_options *options, struct text *notes);
/* A sentence on the release that the calls need; or nothing, if the usual one has them. */
struct phrase file_name_release(const struct plan *plan);
/* Adds words from outside and a newline, made safe for a comment and wrapped. */
void file_print_paragraph(const char *words, size_t length, struct text *text);
/* "repro" for repro.c, and for any name that isn't safe in a shell. */
struct phrase file_stem(const char *path, const char *extension);

/* file.c: of the devices that the program names by number, how many below `limit` it needs, and the lowest other. */
void file_list_devices(const struct program *program, int limit, int *needed, int *absent);
