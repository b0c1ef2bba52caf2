/* Reads a subcommand's arguments into its options, and checks the options against each other. */
#pragma once

#include "supervisor/campaign/campaign.h"
#include "supervisor/options/options.h"

/* `arguments` starts at the subcommand's name, and must outlive the options. Whatever the result, the caller then
 * calls options_free and secrets_forget. */
bool options_parse(struct options *options, enum command_bit command, int count, char **arguments, struct error *error);
/* Chooses the backend if none is set, and checks the options that depend on it. */
enum exit_status options_settle_backend(struct options *options, struct error *error);
/* For a program that the user chose: with no --class, allows the worst class of call that is safe on the backend. */
void options_allow_safe_classes(struct options *options);
/* For a workload with that many threads in a process: turns --chaos on where it is the default, with its heap guard. */
void options_settle_chaos(struct options *options, unsigned threads);
