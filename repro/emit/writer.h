/* From a plan to the C of its processes and threads. */
#pragma once

#include "lib/program/vendor_call.h"
#include "repro/emit/emit.h"
#include "repro/emit/plan.h"

/* Returned by value, so that `.text` can be a printf argument. Each has room for any value of a program's. */
struct phrase {
    char text[640];
};

struct phrase phrase_of(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* What a statement has in the file. */
struct variable {
    char name[96];  /* of its result */
    bool is_global; /* another function needs it */
    bool is_kept;   /* the clean-up needs those of all rounds, which are in an array */

    unsigned read_outputs; /* a bit for the result and for each field, if a later line reads it */
    bool is_reviewed;      /* a check whose only verdict is read after a wait */
    bool may_be_missing;   /* its call need not have succeeded */
    unsigned number;       /* of a fill's pattern, or of a check's verdict */
};

struct channel_ends {
    unsigned from, to;
};

/* Set the first six, and leave the rest zero. */
struct writer {
    struct plan *plan;
    struct text *text;
    bool states_assumptions; /* about the numbers that calls return */
    bool probes_mappings;    /* after each map and unmap */
    bool probes_handles;     /* before each release */
    bool watches_results;    /* for null and overlapping addresses */

    /* minimal_choose sets these. What the other files say of a minimal file holds for a Catch2 case too. */
    enum emit_style style;
    bool skips_clean_up;
    const struct statement_info *copied_back; /* the check that is made with no kernel; or null */

    struct variable *variables;    /* for each statement */
    ARRAY(struct variable) locals; /* that a minimal file has for structures and temporaries */
    const char **names;            /* of the program, in order */
    unsigned fills, checks;
    bool uses_gran, launches_kernels, compares_data;
    bool has_kernels; /* it launches them, or only loads them */
    bool resets;      /* a device, which ends ranges that the file goes on counting as held */
    bool tracks_ranges[MAX_PROCESSES], has_unjudged_calls[MAX_PROCESSES];
    ARRAY(struct channel_ends) channels;
    int indent;
};

static inline bool writer_is_minimal(const struct writer *writer) {
    return writer->style != STYLE_FULL;
}

/* One call's arguments, as C. */
struct wording {
    enum operation_id op;
    const struct statement *statement; /* null for a call that the program doesn't have */
    const char *variable;              /* for its result; null for a null output */
    unsigned read_outputs;             /* as in struct variable */
    struct phrase values[ARG_COUNT];
    /* As much of the call as its text tells, for choosing a form. An argument that isn't a constant is 1 here, or for a
     * byte as supposed, and an object has only its kind. */
    struct call known;
    struct object objects[MAX_ARGUMENTS];
};

/* sections.c */
void writer_write(struct writer *writer);
/* With one thread and no `kill`, the file does without a table of processes and a parent that watches them. */
bool writer_is_alone(const struct writer *writer);
void writer_free(struct writer *writer);
void writer_line(struct writer *writer, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Writes anything but a barrier. */
void writer_write_statement(struct writer *writer, const struct statement_info *info);
unsigned writer_channel(struct writer *writer, const struct statement_info *info);

/* variables.c */
void variables_choose(struct writer *writer);
struct variable *variable_of(const struct writer *writer, const struct statement_info *info)
    __attribute__((returns_nonnull));
bool variable_is_declared(const struct statement_info *info);
/* Whether its declaration also gets its memory from the C library, so that no call is left to write. */
bool variable_is_allocated_at_once(const struct writer *writer, const struct statement_info *info);
void variables_declare_globals(struct writer *writer);
void variables_declare_local(struct writer *writer, const struct statement_info *info);
/* Declares a variable with a name that nothing else has, and returns the name. `rest` follows it, as "[2] = {}" does.
 */
struct phrase variables_add_local(struct writer *writer, const char *type, const char *wanted, const char *rest);
/* What it holds until its call has succeeded, and the test that it has; null if there is no such value. */
const char *variable_blank(const struct statement_info *info);
struct phrase variable_test(const struct statement_info *info, const char *name);
/* A zero of that type, in both C and C++. */
struct phrase variable_zero(const char *type);
/* `field` is 0 for the result itself. */
struct phrase variable_output(const char *name, enum operation_id op, enum vendor vendor, unsigned output);
struct phrase variable_field(const struct writer *writer, const struct statement_info *info, unsigned field);

/* values.c */
struct phrase values_argument(const struct writer *writer, const struct statement *statement, enum parameter_id id,
                              unsigned item);
/* The value of an argument that names nothing and has no `gran`. */
bool values_constant(const struct writer *writer, const struct statement *statement, enum parameter_id id,
                     int64_t *constant);
/* The value of a number in the simulation. */
int64_t values_supposed(const struct writer *writer, const struct statement *statement, enum parameter_id id);
struct phrase values_number(const struct writer *writer, enum parameter_id id, int64_t number);
struct phrase values_granules(const struct writer *writer, uint64_t count);
/* The tag of a fill's pattern in that round, or with no fill, of a memset's byte. */
struct phrase values_tag(const struct writer *writer, const struct statement_info *fill, const char *round,
                         uint64_t byte);
/* A number of bytes that the model worked out, and an address that much further on. */
struct phrase values_amount(const struct writer *writer, uint64_t amount);
struct phrase values_offset(const struct writer *writer, const char *address, uint64_t offset);
/* From one offset in that call's memory to a later one, in rows and bytes if it has a pitch. */
struct phrase values_distance(const struct writer *writer, const struct statement_info *memory, uint64_t from,
                              uint64_t to);
/* The call that made the object which the argument names, or null. */
const struct statement_info *values_maker(const struct writer *writer, const struct statement *statement,
                                          enum parameter_id id);
/* In brackets, unless it needs none. */
struct phrase values_atom(const char *value);
const char *values_counter(unsigned level);
/* Which of the statement's rounds it is: `constant`, plus the counter of each loop in `levels`. */
struct phrase values_round(const struct writer *writer, const struct statement_info *info, uint64_t levels,
                           int64_t constant);

/* calls.c */
void calls_word(const struct writer *writer, struct wording *wording, enum operation_id op,
                const struct statement *statement);
/* For a minimal file it adds lines, as struct judged_call describes them. For a full one it adds one expression. */
void calls_print(struct writer *writer, const struct wording *wording, struct text *text);
/* The same, in a form that the caller chooses. */
void calls_print_form(struct writer *writer, const struct wording *wording, const struct vendor_call *form,
                      struct text *text);
/* Adds the pattern with each $name replaced by that argument, and each @name by the same, in brackets if need be. */
void calls_expand(const struct wording *wording, const char *pattern, struct text *text);
bool calls_is_on_host(const struct writer *writer, const struct statement *statement);

/* steps.c: writes all that happens at a statement. */
void steps_write(struct writer *writer, const struct statement_info *info);
/* Whether the step is in the file. */
bool steps_is_written(const struct writer *writer, const struct statement_info *info, const struct step *step);

/* emit_step.c: the macro that holds a rule's words. */
struct phrase emit_step_rule_name(enum rule_id rule);
