/* The command line. Options are one table, and each names the subcommands that take it. */
#pragma once

#include "supervisor/campaign.h"

#include <stdio.h>

enum command_bit { FOR_SOAK = 1, FOR_REPLAY = 2, FOR_GENERATE = 4, FOR_DOCTOR = 8 };

struct options {
    struct campaign_options campaign; /* points into the rest, and into argv */
    struct known known;
    struct text injections;
    bool backend_given, class_given, allow_undefined, json, help;
    uint64_t calls;
    char **operands;
    int operand_count;
};

/* `arguments` starts at the subcommand's name. Call options_free either way. */
bool options_parse(struct options *options, enum command_bit command, int count, char **arguments, struct error *error);
void options_free(struct options *options);
void options_print_help(enum command_bit command, FILE *stream);
/* Settles the backend, and checks the options that depend on it. */
enum exit_status options_settle_backend(struct options *options, struct error *error);
