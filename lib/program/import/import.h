/* Turns the calls that a trace or the recorder saw into a program (docs/reference/import.md). Pure. */
#pragma once

#include "lib/base/text.h"
#include "lib/program/import/observed.h"

/* What the program has that wasn't seen. */
enum import_guess {
    GUESS_RESULT,    /* the result of a call, from a later call's argument */
    GUESS_STRUCTURE, /* the contents of a structure */
    GUESS_MAKER,     /* the call that made an object */
    GUESS_PAGEABLE,  /* the extent of the application's own memory */
    GUESS_FLAGS,     /* flags that programs don't have were left out */
    GUESS_THREADS,   /* which thread made a call */
    GUESS_KERNEL,    /* a kernel became ours */
    GUESS_DEVICES,   /* the devices in use were renumbered from 0 */
    GUESS_SYMBOL,    /* a range was cut to fit our variable */
    GUESS_COUNT,
};

/* Memory that a process held, as far as its calls show. */
struct import_range {
    int pid;
    uint64_t address, size;
    uint64_t born, died; /* on the calls' clock; `died` is 0 if it was still held */
    enum operation_id made_by, ended_by;
};

struct import_left_out {
    char function[OBSERVED_NAME];
    uint64_t count;
};

/* All zeros is an empty one. It owns its arrays. */
struct import_report {
    uint64_t calls, expressed; /* of those that were kept */
    uint64_t lost;
    bool lacks_start;
    unsigned threads;
    uint64_t guesses[GUESS_COUNT];
    ARRAY(struct import_left_out) left_out; /* the functions that became comments, the most frequent first */
    ARRAY(struct import_range) ranges;      /* but for those whose place or size is a guess */
};

/* Adds a whole program to `text`, with a process for each of these, and the report's sentences as its first comments.
 * `origin` is one line, such as "Imported from job.log". It changes the calls to what it infers. */
void import_write(struct observed_process *processes, size_t count, const char *origin, struct text *text,
                  struct import_report *report);
/* Likewise, for a program that has other processes too: these are numbered from `first`. */
void import_write_from(unsigned first, struct observed_process *processes, size_t count, const char *origin,
                       struct text *text, struct import_report *report);
/* Says in sentences what was expressed, left out, lost and guessed. Each line starts with `prefix`. */
void import_print_report(const struct import_report *report, const char *prefix, struct text *text);
/* "result", for a field's name. */
const char *import_guess_name(enum import_guess guess);
void import_report_free(struct import_report *report);
