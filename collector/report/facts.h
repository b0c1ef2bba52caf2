/* What the forms of a report say, worded once so that they can't disagree. A form only lays these out and escapes them.
 * Every function takes JSON from clean_copy, borrows it, and adds to the caller's text or list. */
#pragma once

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/base/units.h"

#include <jansson.h>

/* How many items of a long list a sentence names. */
enum { FACTS_FEW = 3 };

/* A sentence that stands alone, or a row's value. */
struct fact {
    const char *label; /* static; a form may leave it out */
    struct text text;
    bool is_prose; /* it may be broken into lines */
};

/* All zeros is an empty list. It owns its facts until facts_free. */
struct facts {
    ARRAY(struct fact) list;
};

/* Returns the new fact, which is valid until the next is added. */
struct fact *facts_add(struct facts *facts, const char *label, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Adds a row, unless the value is empty. */
void facts_add_row(struct facts *facts, const char *label, const char *value);
void facts_free(struct facts *facts);

/* "1 call", "1,200 calls". */
struct facts_amount {
    char text[64];
};
struct facts_amount facts_amount(uint64_t count, const char *noun);
/* "1m 30s", from the field `seconds`. */
struct units_text facts_seconds(const json_t *object);
/* The field's text, or `otherwise` if it has none. */
const char *facts_text_or(const json_t *object, const char *key, const char *otherwise);
/* "freed 12, unknown 3", from an object of counts. */
void facts_print_counts(const json_t *counts, struct text *text);
/* "a, b, c and 4 more", from an array of strings. */
void facts_print_some(const json_t *strings, size_t most, struct text *text);

/* The run: what was tested, how much, and what was left out. */
bool facts_is_soft(const json_t *summary);
void facts_print_runtime(const json_t *summary, struct text *text);
void facts_of_work(const json_t *summary, struct facts *facts);
void facts_of_remarks(const json_t *summary, struct facts *facts);
void facts_print_missing_shards(const json_t *summary, struct text *text);
/* "2/8" */
void facts_print_shard(const json_t *run, struct text *text);
/* One of a merge's `runs`. */
void facts_print_run(const json_t *run, struct text *text);
/* The machine, the runtime and the settings, as rows. It also takes one of a merge's `runs`. */
void facts_of_environment(const json_t *summary, struct facts *facts);

/* A check that a run was a full test, whatever it found. `print_problem` adds nothing if all is well. */
struct facts_check {
    const char *name; /* stable: users' CI systems keep a history under it */
    bool (*applies)(const json_t *summary);
    void (*print_problem)(const json_t *summary, struct text *text);
};
enum { FACTS_CHECKS = 4 };
extern const struct facts_check facts_checks[FACTS_CHECKS];
void facts_of_problems(const json_t *summary, struct facts *facts);
/* Warnings that the run used no real GPU, or that it injected failures. */
void facts_of_caveats(const json_t *summary, struct facts *facts);

enum verdict { VERDICT_PASS, VERDICT_FAILURE, VERDICT_ERROR, VERDICT_SKIP, VERDICTS };
/* The one verdict on a run, which the exit status and every format use. It is never VERDICT_SKIP. Unless `reason` is
 * null, the first problem of the run is added to it. */
enum verdict facts_judge(const json_t *summary, struct text *reason);
enum verdict facts_verdict(const json_t *summary);
/* Adds why the run, or one of a merge's runs, did not do all the work asked of it. Adds nothing if it did. */
void facts_print_undone(const json_t *summary, struct text *text);
/* "Failed: 1 new finding, 3 known" */
void facts_print_verdict(const json_t *summary, struct text *text);
/* "1 new finding, 3 known" */
void facts_print_tally(const json_t *summary, struct text *text);
/* One of a replay's `programs`. */
enum verdict facts_program_verdict(const json_t *summary, const json_t *program);
void facts_print_outcome(const json_t *summary, const json_t *program, struct text *text);

/* The tests of a user's command. */
/* Adds the fact that counts them, if it has any. */
void facts_of_tests(const json_t *summary, struct facts *facts);
/* Returns a new array of them: first those that failed, and last those that were only skipped. */
json_t *facts_tests_in_order(const json_t *summary);
enum verdict facts_test_verdict(const json_t *summary, const json_t *test);
/* "failed in 3 of 40 starts (7.5%; ...): 3f9a1c07be42" */
void facts_print_test_rate(const json_t *test, struct text *text);
/* Adds a fact that names the tests of a finding that has struck several. */
void facts_of_struck_tests(const json_t *finding, struct facts *facts);

/* A finding. */
/* Returns a new array of the summary's findings, with the new ones first. */
json_t *facts_findings_in_order(const json_t *summary);
/* "12.9%", or nothing if it has no rate. */
struct units_text facts_percent(const json_t *finding);
/* "50% (4 of 8 trials)", or likewise nothing. */
struct facts_amount facts_short_rate(const json_t *finding);
bool facts_is_injected(const json_t *finding);
/* "hipMemUnmap crashes (SIGSEGV) on ..." */
void facts_print_title(const json_t *finding, struct text *text);
/* "crash: SIGSEGV in unmap ...", which is the same in every release. */
void facts_print_signature(const json_t *finding, struct text *text);
/* Adds that as a fact. It must come before any quoted line of the runtime's: when triage reads one of our reports, the
 * signature tells it whether that line's failure was injected. */
void facts_of_signature(const json_t *finding, struct facts *facts);
void facts_of_finding(const json_t *summary, const json_t *finding, struct facts *facts);
/* Adds the fact that names the finding's defect, if a shipped list describes it. */
/* What a log's trace shows of the finding's process. */
void facts_of_trace(const json_t *finding, struct facts *facts);
void facts_of_defect(const json_t *finding, struct facts *facts);
/* Each of an array's strings, after a space and quoted for a shell. */
void facts_print_words(const json_t *words, struct text *text);
/* The soak of a user's command, as one shell command. It takes a summary, or a finding of a merge. */
void facts_print_soak_command(const json_t *run, struct text *text);
/* One shell command, or nothing if the finding is from a log. */
void facts_print_replay_command(const json_t *summary, const json_t *finding, struct text *text);
/* Whether the path can only name something inside the run folder, links apart. */
bool facts_is_inner_path(const char *path);

/* The kernel log. Its state is one line, or nothing where there is nothing to say. */
void facts_print_kernel_log(const json_t *summary, struct text *text);
const json_t *facts_kernel_events(const json_t *summary);
const char *facts_event_owner(const json_t *event);
void facts_print_event(const json_t *event, struct text *text);
