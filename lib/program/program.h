/* A program as a value, and its text form (docs/programs.md). A program owns all that it points to. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/program/operation.h"

enum {
    PROGRAM_FORMAT = 1,
    PROGRAM_MAX_BYTES = 64 << 20,
    MAX_PROCESSES = 256,
    MAX_THREADS = 64,
    MAX_LOOP_DEPTH = 16,
    MAX_BARRIERS = 4096,
    MAX_TERMS = 3,
    NO_NAME = -1,
};

struct term {
    int name; /* an index into program.names */
    bool negative;
    unsigned char field; /* 0 for the name itself; else one more than an index into its operation's fields */
};

/* number + grans * granularity + the terms. `null` is the empty sum. */
struct value {
    int64_t number, grans;
    unsigned term_count;
    struct term terms[MAX_TERMS];
};

/* A run of program.values. An argument that was left out has none. */
struct argument {
    uint32_t first, count;
};

struct statement {
    enum operation_id op;
    unsigned line;
    int result; /* an index into program.names, or NO_NAME */
    bool null_output;
    const char *via;  /* the function of HIP's that makes the call, or null for the usual one; static storage */
    uint32_t partner; /* repeat and end: each other's index in the section. barrier: an index into program.barriers */
    struct argument arguments[MAX_ARGUMENTS]; /* in the order of the operation's parameters */
};

struct section {
    unsigned process, thread;
    ARRAY(struct statement) statements;
};

struct name {
    char *text;
    enum type type;
    uint32_t section, statement; /* where it is defined */
    enum operation_id op;
};

struct barrier {
    char *name;
    ARRAY(uint32_t) sections; /* those that mention it */
};

/* The sections of one process stand together. */
struct program {
    ARRAY(struct section) sections;
    ARRAY(struct name) names;
    ARRAY(struct value) values;
    ARRAY(struct barrier) barriers;
};

/* An error names `file`, the line and the cause, and leaves the program empty. */
bool program_parse(struct program *program, const char *file, const char *bytes, size_t length, struct error *error);
void program_free(struct program *program);

/* Null if there is no such section. */
const struct section *program_section(const struct program *program, unsigned process, unsigned thread);
unsigned program_process_count(const struct program *program);
unsigned program_thread_count(const struct program *program, unsigned process);
/* The process that a `send` or `receive` names. */
unsigned program_peer(const struct program *program, const struct statement *statement);

/* Each adds the canonical text, which parses to the same value. A statement comes without its newline. */
void program_print(const struct program *program, struct text *text);
void program_print_header(struct text *text);
void program_print_process(const struct program *program, unsigned process, struct text *text);
void program_print_statement(const struct program *program, const struct statement *statement, struct text *text);
/* The keyword that stands for the whole value, or null. */
const char *value_keyword(const struct parameter *parameter, const struct value *value);
