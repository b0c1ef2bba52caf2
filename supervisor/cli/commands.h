/* The subcommands. Each returns the exit status, and sets `error` if there is something to say on stderr. */
#pragma once

#include "supervisor/cli/command_line.h"

enum exit_status command_soak(struct options *options, struct error *error);
enum exit_status command_replay(struct options *options, struct error *error);
enum exit_status command_record(struct options *options, struct error *error);
enum exit_status command_fuzz(struct options *options, struct error *error);
enum exit_status command_coverage(struct options *options, struct error *error);
enum exit_status command_minimize(struct options *options, struct error *error);
enum exit_status command_compare(struct options *options, struct error *error);
enum exit_status command_emit_c(struct options *options, struct error *error);
enum exit_status command_emit_probe(struct options *options, struct error *error); /* probe --emit-c */
enum exit_status command_bundle(struct options *options, struct error *error);
enum exit_status command_generate(struct options *options, struct error *error);
enum exit_status command_triage(struct options *options, struct error *error);
enum exit_status command_import(struct options *options, struct error *error);
enum exit_status command_report(struct options *options, struct error *error);
enum exit_status command_merge(struct options *options, struct error *error);
enum exit_status command_accept(struct options *options, struct error *error);
enum exit_status command_diff(struct options *options, struct error *error);
enum exit_status command_conform(struct options *options, struct error *error);
enum exit_status command_verdict(struct options *options, struct error *error);
enum exit_status command_probe(struct options *options, struct error *error);
enum exit_status command_doctor(struct options *options, struct error *error);

/* Gives the options a fuzzer's class, heap checks and simulated machine, once the backend is settled. */
void fuzz_settle_defaults(struct options *options);

/* Whether these words, from the command's name on, ask for `compare --bisect`. They may be words that don't parse. */
bool compare_is_bisection(int count, char **arguments);
/* The status of a bisection, such that `git bisect run` marks a build as bad only if it was judged so. */
int compare_status_for_git(enum exit_status status);

/* Prints a summary to stdout, in the format that the options ask for. */
void outcome_print(const json_t *summary, const struct options *options);
/* Finishes an open campaign, prints its summary, and closes it. */
enum exit_status outcome_report(struct campaign *campaign, const struct options *options, struct error *error);
