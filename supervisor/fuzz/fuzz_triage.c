#include "supervisor/fuzz/fuzz_triage.h"

#include "collector/findings/shipped.h"
#include "lib/base/file.h"
#include "supervisor/fuzz/fuzz_hit.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* After so many hits that look alike, their rule is left out, and the last one's file stays, empty, so that no more
 * come. */
enum { MAX_TRIES = 3, KEPT_UNCONFIRMED = 10, RUNS_OF_THREADS = 20, MOST_DEDUP_KEYS = 512 };

/* Without these no program could do anything. */
static bool is_essential(enum rule_id rule) {
    static const enum rule_id rules[] = {RULE_NONE,   RULE_OK,        RULE_DATA,     RULE_RESERVE_OK, RULE_CREATE_OK,
                                         RULE_MAP_OK, RULE_ACCESS_OK, RULE_UNMAP_OK, RULE_RELEASE_OK, RULE_FREE_OK};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i] == rule)
            return true;
    return false;
}

#define RESUME_INTERVAL (5 * SECOND)
#define FIRST_GUESS (5 * SECOND) /* how long it holds. Each further one on that rule holds four times as long. */

enum { MOST_GROWTHS = 5 };

static bool is_for_many_calls(enum rule_id rule) {
    const char *id = rule_get(rule)->id;
    return rule == rule_to_avoid(rule) &&
           (text_starts_with(id, "gen.") || text_starts_with(id, "shape.") || text_starts_with(id, "graph."));
}

static void pause_rule(struct fuzz_triage *triage, enum rule_id found, enum operation_id op) {
    enum rule_id rule = rule_to_avoid(found);
    bool is_dispensable = operation_get(op)->needs & FEATURE_RECENT;
    if (triage->never_steers || (is_essential(rule) && !is_dispensable) || triage->state->avoided[rule])
        return;
    if (op && (is_for_many_calls(found) || is_essential(rule)))
        triage->state->avoided_calls[rule][op] = true;
    else
        triage->state->avoided[rule] = true;
    triage->is_paused[rule] = triage->campaign->run.setting.steered[rule] = true;
}

static void pause_for(struct fuzz_triage *triage, const struct signature *signature) {
    pause_rule(triage, rule_find(signature->fields[FIELD_RULE]), operation_find(signature->fields[FIELD_OP]));
}

enum rule_id fuzz_triage_blame(struct fuzz_triage *triage, const bool rules[RULE_COUNT]) {
    bool candidates[RULE_COUNT];
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++)
        candidates[rule] = rules[rule] && !is_essential(rule) && !triage->state->avoided[rule];
    enum rule_id rule = suspects_blame(&triage->suspects, candidates, triage->state->passes);
    rule = rule_to_avoid(rule);
    if (!rule || triage->is_paused[rule] || triage->state->avoided[rule])
        return RULE_NONE;
    struct guess *guess = &triage->guesses[rule];
    pause_rule(triage, rule, OP_NONE);
    guess->ends_at = clock_now() + (FIRST_GUESS << 2 * MIN(guess->times, MOST_GROWTHS));
    guess->times++;
    return rule;
}

static void end_guess(struct fuzz_triage *triage, enum rule_id rule) {
    if (triage->guesses[rule].ends_at && triage->is_paused[rule])
        triage->state->avoided[rule] = triage->is_paused[rule] = false;
    triage->guesses[rule].ends_at = 0;
}

void fuzz_triage_acquit(struct fuzz_triage *triage, enum rule_id rule) {
    triage->guesses[rule].times -= triage->guesses[rule].times > 0;
    end_guess(triage, rule);
}

/* A shipped list has all the ways in which its rules were seen to fail. Any other entry steers only once it is hit,
 * since its rule may fail in another way too. */
void fuzz_triage_begin(struct fuzz_triage *triage) {
    const struct target *target = &triage->state->config.target;
    const struct known *known = triage->campaign->options->known;
    ARRAY_EACH (entry, known->entries) {
        enum rule_id rule = rule_find(entry->pattern.fields[FIELD_RULE]);
        if (entry->avoid && known_entry_applies(entry, target->vendor, target->version))
            triage->state->avoided[rule_to_avoid(rule)] = triage->campaign->run.setting.avoided[rule] = true;
    }
    bool has_unlisted[RULE_COUNT] = {false};
    ARRAY_EACH (entry, shipped_lists()->entries)
        if (!entry->avoid && known_entry_applies(entry, target->vendor, target->version))
            has_unlisted[rule_find(entry->pattern.fields[FIELD_RULE])] |=
                !known_matches(known, &entry->pattern, target->vendor, target->version);
    ARRAY_EACH (entry, shipped_lists()->entries)
        if (!entry->avoid && known_entry_applies(entry, target->vendor, target->version) &&
            !has_unlisted[rule_find(entry->pattern.fields[FIELD_RULE])])
            pause_for(triage, &entry->pattern);
    triage->resume_at = clock_now() + RESUME_INTERVAL;
}

static enum rule_id rule_of_hit(const char *name) {
    return (enum rule_id)(strtoul(name, NULL, 10) % RULE_COUNT);
}

/* The hits of the rule that were no longer taken get one more try, which pauses it again. */
static void resume_rule(struct fuzz_triage *triage, enum rule_id rule) {
    char path[PATH_MAX];
    ARRAY_EACH (dedup_key, triage->seen)
        if (dedup_key->tries == MAX_TRIES && rule_to_avoid(rule_of_hit(dedup_key->name)) == rule) {
            dedup_key->tries--;
            TEXT_SET(path, "%s/%s", triage->state->hits, dedup_key->name);
            unlink(path);
        }
    triage->state->avoided[rule] = triage->is_paused[rule] = false;
    for (enum operation_id op = 0; op < OP_COUNT; op++)
        triage->state->avoided_calls[rule][op] = false;
    triage->last_resumed = rule;
}

void fuzz_triage_resume_rule(struct fuzz_triage *triage) {
    uint64_t now = clock_now();
    for (enum rule_id rule = RULE_NONE + 1; rule < RULE_COUNT; rule++)
        if (now > triage->guesses[rule].ends_at)
            end_guess(triage, rule);
    if (now < triage->resume_at)
        return;
    triage->resume_at = clock_now() + RESUME_INTERVAL;
    for (unsigned step = 1; step <= RULE_COUNT; step++) {
        enum rule_id rule = (triage->last_resumed + step) % RULE_COUNT;
        if (triage->is_paused[rule] && !triage->guesses[rule].ends_at) {
            resume_rule(triage, rule);
            return;
        }
    }
}

/* The engines go on while a run hangs. Their hits must wait, so each one's rule is paused as it comes. */
static bool let_engines_go_on(void *context) {
    struct fuzz_triage *triage = context;
    DIR *folder =
        triage->meanwhile && clock_now() > triage->run_began + FUZZ_SLOW ? opendir(triage->state->hits) : NULL;
    if (!folder)
        return false;
    for (const struct dirent *file; (file = readdir(folder));) {
        bool is_seen = false;
        ARRAY_EACH (dedup_key, triage->seen)
            is_seen |= strcmp(dedup_key->name, file->d_name) == 0;
        if (!is_seen && !triage->state->injects && !is_for_many_calls(rule_of_hit(file->d_name)))
            pause_rule(triage, rule_of_hit(file->d_name), OP_NONE);
    }
    closedir(folder);
    triage->meanwhile(triage->context);
    return false;
}

/* An injected failure doesn't confirm a hit that had no injection. */
static bool fails_afresh(struct fuzz_triage *triage, const struct text *program, bool is_injected) {
    struct trial_result result = {0};
    triage->run_began = clock_now();
    campaign_run_trial(triage->campaign, &(struct trial_request){program, .tick = let_engines_go_on, .context = triage},
                       &result);
    /* A use after free may be the doing of an earlier call, so its rule is not paused. */
    ARRAY_EACH (finding, result.findings)
        if (!signature_has(&finding->signature, FIELD_REASON, HEAP_REASON))
            pause_for(triage, &finding->signature);
    triage->own_errors += result.outcomes[OUTCOME_HARNESS_ERROR];
    bool failed = false;
    ARRAY_EACH (finding, result.findings)
        failed |= is_injected || !*finding->signature.fields[FIELD_INJECTED];
    trial_result_free(&result);
    return failed;
}

static void keep_unconfirmed(struct fuzz_triage *triage, struct text *program, const char *failure, bool is_injected) {
    char path[PATH_MAX];
    struct error error;
    if (++triage->unconfirmed > KEPT_UNCONFIRMED)
        return;
    text_print(program,
               "# In the engine's process%s, and not again: ", is_injected ? ", after an injected failure" : "");
    text_add_printable(program, failure, strcspn(failure, "\n"));
    text_print(program, "\n");
    TEXT_SET(path, "%s/unconfirmed", triage->campaign->run.folder.path);
    file_make_folder(path, &error);
    TEXT_SET(path, "%s/unconfirmed/%" PRIu64 ".prog", triage->campaign->run.folder.path, triage->unconfirmed);
    file_write(path, text_string(program), program->length, &error);
}

static bool fails_within(struct fuzz_triage *triage, const struct text *program, bool is_injected, unsigned runs) {
    for (; runs && !campaign_is_over(triage->campaign); runs--)
        if (fails_afresh(triage, program, is_injected))
            return true;
    return false;
}

/* When the GPU fails, the target sees only ROCr's abort. What ROCr printed has the address and the reason. Returns
 * what incident_reason_to_stop would. */
static const char *read_failure(const struct fuzz_triage *triage, const struct fuzz_input *input, struct text *failure,
                                struct signature *signature) {
    struct log_facts facts = {0};
    char output[sizeof input->output];
    TEXT_SET(output, "%.*s", (int)sizeof output - 1, input->output);
    for (char *rest = output; rest;)
        log_read_line(&facts, strsep(&rest, "\n"));
    log_facts_finish(&facts);
    text_print(failure, "%s", facts.gpu_failed ? facts.failure.message : input->failure);
    if (facts.gpu_failed)
        *signature = facts.failure.signature;
    else
        fuzz_hit_name(input, signature);
    if (text_starts_with(input->failure, "hang") || text_starts_with(input->failure, "gpu-hang"))
        return INCIDENT_HANG;
    char status[16];
    TEXT_SET(status, "(%d)", RUNTIME_LAUNCH_FAILURE);
    bool had_launch_failure = triage->state->config.target.vendor == VENDOR_HIP &&
                              text_starts_with(input->failure, "gpu-exception") && strstr(input->failure, status);
    return facts.has_reset || (had_launch_failure && !facts.gpu_failed) ? INCIDENT_RESET : NULL;
}

/* On a real GPU this stops the run, so the input is not run again. */
static void note_gpu_trouble(struct campaign *campaign, const char *trouble, const char *failure) {
    char detail[400];
    TEXT_SET(detail, "%.*s; the input is in unconfirmed/", (int)MIN(strcspn(failure, "\n"), 300), failure);
    campaign_note_gpu_trouble(campaign, trouble, detail);
}

static void mark_injected(const struct fuzz_input *input, struct incident *incident) {
    struct log_facts facts = {0};
    char lines[sizeof input->injected];
    TEXT_SET(lines, "%.*s", (int)sizeof lines - 1, input->injected);
    for (char *rest = lines; rest;)
        log_read_line(&facts, strsep(&rest, "\n"));
    log_facts_finish(&facts);
    incident_mark_injected(&facts, incident);
}

/* A hit is a finding even if it doesn't come back, if it is a failure of the GPU, a hang or a crash, or is just what
 * was injected. The phase keeps it apart from a finding that does come back, and that has a backtrace. */
static void record_unconfirmed(struct campaign *campaign, const struct fuzz_input *input, struct outside_hit *hit,
                               const char *failure, uint64_t runs) {
    hit->incident.outcome = OUTCOME_FINDING;
    hit->incident.class = campaign->options->class;
    hit->incident.op = operation_find(hit->incident.signature.fields[FIELD_OP]);
    signature_set(&hit->incident.signature, FIELD_PHASE, "fuzzing");
    if (*input->injected)
        mark_injected(input, &hit->incident);
    if (!outside_hit_is_failure(hit->incident.signature.fields[FIELD_KIND]) &&
        *hit->incident.signature.fields[FIELD_PHASE])
        return;
    TEXT_SET(hit->incident.detail,
             "%.*s\nThat was in the engine's process. It came back in 0 of %" PRIu64 " runs in a fresh one.",
             (int)strcspn(failure, "\n"), failure, runs);
    text_add(&hit->output, input->output, strnlen(input->output, sizeof input->output));
    campaign_record_outside(campaign, hit);
}

/* Alone, and again in case it is a race; then with more and more of what came before it. */
static void confirm(struct fuzz_triage *triage, const struct schedule_log *schedule, const struct fuzz_input *inputs,
                    size_t count) {
    struct outside_hit hit = {0};
    struct text program = {0};
    uint64_t trials_before = triage->campaign->run.trials, errors_before = triage->own_errors;
    bool confirmed = false, is_injected = *inputs[count - 1].injected;
    struct text failure = {0};
    const char *reason_to_stop = read_failure(triage, &inputs[count - 1], &failure, &hit.incident.signature);
    if (reason_to_stop)
        note_gpu_trouble(triage->campaign, reason_to_stop, text_string(&failure));
    unsigned runs = triage->campaign->run.setting.threads > 1 ? RUNS_OF_THREADS : 2;
    for (size_t length = 1; !confirmed && length < 4 * count; length *= 4, runs = 1) {
        size_t taken = length < count ? length : count;
        text_clear(&program);
        confirmed = fuzz_hit_print(inputs + count - taken, taken, schedule, &program) &&
                    fails_within(triage, &program, is_injected, runs);
    }
    text_add(&hit.program, text_string(&program), program.length);
    /* A crash in hipshake's own code is reported as an error, and the engine's may have been the same. */
    bool may_be_ours =
        triage->own_errors != errors_before && signature_has(&hit.incident.signature, FIELD_KIND, "crash");
    if (!confirmed && !may_be_ours)
        record_unconfirmed(triage->campaign, &inputs[count - 1], &hit, text_string(&failure),
                           triage->campaign->run.trials - trials_before);
    outside_hit_free(&hit);
    if (confirmed)
        triage->confirmed++;
    else
        keep_unconfirmed(triage, &program, text_string(&failure), is_injected);
    text_free(&failure);
    text_free(&program);
}

/* An injection can fire far more often than its hits could be run again, and it has nothing new to show. */
static bool repeats_injection(const struct fuzz_triage *triage, const struct fuzz_input *input) {
    if (!*input->injected)
        return false;
    struct incident incident = {0};
    struct text failure = {0};
    read_failure(triage, input, &failure, &incident.signature);
    text_free(&failure);
    mark_injected(input, &incident);
    return *incident.signature.fields[FIELD_SITE] && run_find(&triage->campaign->run, &incident.signature);
}

static void forget_oldest(struct fuzz_triage *triage) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/%s", triage->state->hits, triage->seen.items[0].name);
    unlink(path);
    ARRAY_REMOVE(triage->seen, 0, 1);
}

static struct dedup_key *find_dedup_key(struct fuzz_triage *triage, const char *name) {
    ARRAY_EACH (dedup_key, triage->seen)
        if (strcmp(dedup_key->name, name) == 0)
            return dedup_key;
    if (triage->seen.count == MOST_DEDUP_KEYS)
        forget_oldest(triage);
    struct dedup_key *dedup_key = ARRAY_PUSH(triage->seen);
    TEXT_SET(dedup_key->name, "%s", name);
    return dedup_key;
}

struct hit_file {
    struct schedule_log schedule;
    struct fuzz_input inputs[];
};

/* Returns the number of inputs that `file` then holds. */
static size_t read_hit(const char *path, struct text *file) {
    struct error ignored;
    if (!file_read(path, sizeof(struct hit_file) + FUZZ_HISTORY * sizeof(struct fuzz_input), file, &ignored) ||
        file->length < sizeof(struct hit_file))
        return 0;
    return (file->length - sizeof(struct hit_file)) / sizeof(struct fuzz_input);
}

static void take_hit(struct fuzz_triage *triage, const char *name) {
    char path[PATH_MAX];
    struct text file = {0};
    struct dedup_key *dedup_key = find_dedup_key(triage, name);
    if (dedup_key->tries == MAX_TRIES)
        return;
    TEXT_SET(path, "%s/%s", triage->state->hits, name);
    size_t count = read_hit(path, &file);
    const struct hit_file *hit = (const struct hit_file *)file.bytes;
    bool is_injected = count && *hit->inputs[count - 1].injected;
    bool had_stall = count && hit->schedule.stall_count;
    if (count && !is_injected && !had_stall && is_essential(rule_of_hit(name)) && dedup_key->tries)
        fuzz_triage_blame(triage, hit->inputs[count - 1].rules);
    if (count && !repeats_injection(triage, &hit->inputs[count - 1]))
        confirm(triage, &hit->schedule, hit->inputs, count);
    text_free(&file);
    if (++dedup_key->tries < MAX_TRIES) {
        unlink(path);
        return;
    }
    (void)!truncate(path, 0);
    /* An injected failure strikes whichever call is in progress, so to leave that call out would not help. Nor
     * would it for a race. */
    if (!is_injected && !had_stall)
        pause_rule(triage, rule_of_hit(name), OP_NONE);
}

static bool is_hang_or_reset(const struct fuzz_triage *triage, const char *name) {
    char path[PATH_MAX];
    struct text file = {0}, failure = {0};
    struct signature signature = {0};
    TEXT_SET(path, "%s/%s", triage->state->hits, name);
    size_t count = read_hit(path, &file);
    bool is =
        count && read_failure(triage, ((const struct hit_file *)file.bytes)->inputs + count - 1, &failure, &signature);
    text_free(&file);
    text_free(&failure);
    return is;
}

static void take_hits(struct fuzz_triage *triage, bool only_hangs_and_resets) {
    DIR *folder = opendir(triage->state->hits);
    if (!folder)
        return;
    for (const struct dirent *file; (file = readdir(folder));) {
        if (*file->d_name == '.')
            continue;
        if (only_hangs_and_resets ? is_hang_or_reset(triage, file->d_name) : !campaign_is_over(triage->campaign))
            take_hit(triage, file->d_name);
    }
    closedir(folder);
}

/* A hang or a reset of a real GPU comes first, so that no other hit is run again after it. It needs no run to be
 * recorded, so it is taken even when the campaign is over. */
void fuzz_triage_step(struct fuzz_triage *triage) {
    if (backend_get(triage->campaign->options->backend)->is_hardware)
        take_hits(triage, true);
    take_hits(triage, false);
}

void fuzz_triage_free(struct fuzz_triage *triage) {
    ARRAY_FREE(triage->seen);
}
