/* The command line. Options are one table, and each names the subcommands that take it. */
#pragma once

#include "collector/report/report.h"
#include "supervisor/fuzz/fuzz.h"

#include <stdio.h>

enum command_bit {
    FOR_SOAK = 1 << 0,
    FOR_REPLAY = 1 << 1,
    FOR_GENERATE = 1 << 2,
    FOR_DOCTOR = 1 << 3,
    FOR_TRIAGE = 1 << 4,
    FOR_REPORT = 1 << 5,
    FOR_MERGE = 1 << 6,
    FOR_DIFF = 1 << 7,
    FOR_CONFORM = 1 << 8,
    FOR_PROBE = 1 << 9,
    FOR_FUZZ = 1 << 10,
    FOR_MINIMIZE = 1 << 11,
    FOR_EMIT_C = 1 << 12,
    FOR_COMPARE = 1 << 13,
    FOR_BUNDLE = 1 << 14,
    FOR_ACCEPT = 1 << 15,
};

struct options {
    struct campaign_options campaign; /* points into the rest, and into argv */
    struct fuzz_options fuzz;
    struct known known;
    struct text injections;
    bool backend_given, class_given, heap_given, allow_undefined, json, help, list, print, minimize;
    ARRAY(const char *) runtimes; /* conform's */
    enum report_format format;    /* --json sets it too */
    uint64_t calls;
    const char *output, *finding, *vary, *program;
    double bisect_rate; /* or 0 */
    enum command_bit command;
    struct text given;   /* the names of the options, each between spaces */
    const char **values; /* for each row of the table, what the user gave, or null */
    ARRAY(char *) inherited;
    char **operands;
    int operand_count;
};

/* `arguments` starts at the subcommand's name. Call options_free either way. */
bool options_parse(struct options *options, enum command_bit command, int count, char **arguments, struct error *error);
bool options_given(const struct options *options, const char *name);
/* Takes an option from a stored run, unless the user gave it or the subcommand has no such option. */
bool options_inherit(struct options *options, const char *name, const char *value, struct error *error);
void options_free(struct options *options);
void options_print_help(enum command_bit command, FILE *stream);
/* Settles the backend, and checks the options that depend on it. */
enum exit_status options_settle_backend(struct options *options, struct error *error);
