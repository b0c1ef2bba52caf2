#include "fuzz/hits.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "softgpu/settings.h"
#include "stress/worker_exit.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <xxhash.h>

#define LOOK_INTERVAL (250 * MILLISECOND)

enum { LOOKS_FOR_REPORT = 5 * SECOND / LOOK_INTERVAL };

/* These are static because a signal handler needs them. */
static struct fuzz_state *state;
static struct journal *journal;
static struct fuzz_input history[FUZZ_HISTORY];
static uint64_t inputs, last_hash;
static _Atomic uint64_t input_began; /* or 0, between inputs */
static _Atomic bool is_warming_up;
static struct fuzz_slow *own_slot; /* or null, if it may not step aside */
static struct sigaction engines_abort;
static bool knows_engines_abort;
static off_t log_start; /* what comes before it in stderr is from earlier processes */

static struct fuzz_input *add_to_history(const void *bytes, size_t length) {
    struct fuzz_input *input = &history[inputs++ % FUZZ_HISTORY];
    input->hash = last_hash;
    input->length = (uint32_t)length;
    memset(input->was_called, 0, sizeof input->was_called);
    memset(input->rules, 0, sizeof input->rules);
    memcpy(input->text, bytes, length);
    return input;
}

struct fuzz_input *hits_begin_input(const void *bytes, size_t length) {
    last_hash = XXH3_64bits(bytes, length);
    if (state->bans[last_hash % FUZZ_BANS] == last_hash)
        return NULL;
    input_began = clock_now();
    return add_to_history(bytes, length);
}

struct fuzz_input *hits_begin_warm_up(const void *bytes, size_t length) {
    is_warming_up = true;
    return add_to_history(bytes, MIN(length, FUZZ_MAX_INPUT));
}

/* Every process warms up, so that is no part of what leads to a later failure. */
void hits_end_warm_up(void) {
    inputs = 0;
    is_warming_up = false;
}

static struct fuzz_input *last_input(void) {
    return &history[(inputs - 1) % FUZZ_HISTORY];
}

/* softgpu tells of each injection once, which may be long before the output that a hit keeps. The blocks overlap, so
 * that each line is whole in one. It uses no heap. */
static bool find_injections(char *lines, size_t size) {
    enum { BLOCK = 2048, LONGEST_LINE = 64 };
    char block[BLOCK + LONGEST_LINE];
    size_t used = 0;
    ssize_t length;
    for (off_t at = log_start; (length = pread(STDERR_FILENO, block, sizeof block, at)) > 0; at += BLOCK) {
        const char *end = block + length;
        for (const char *line = block;
             (line = memmem(line, (size_t)(end - line), SOFTGPU_INJECTED_LINE, strlen(SOFTGPU_INJECTED_LINE))) &&
             line < block + BLOCK;
             line++) {
            const char *newline = memchr(line, '\n', (size_t)(end - line));
            if (newline && used + (size_t)(newline + 1 - line) < size)
                used = (size_t)((char *)mempcpy(lines + used, line, (size_t)(newline + 1 - line)) - lines);
        }
    }
    lines[used] = '\0';
    return used > 0;
}

void hits_end_input(void) {
    input_began = 0;
    if (!own_slot || !own_slot->has_stepped_aside)
        return;
    state->programs++;
    _exit(0);
}

static const struct journal_entry *failing_call(void) {
    for (unsigned i = 0; i < journal->thread_count; i++)
        if (journal_call_in_flight(&journal->threads[i]) &&
            (journal->threads[i].tid == journal->report.tid || journal->thread_count == 1))
            return journal_call_in_flight(&journal->threads[i]);
    return NULL;
}

static int blamed_rule(const struct journal_report *report) {
    const struct journal_entry *call = report->rule ? NULL : failing_call();
    return call ? call->rule : report->rule;
}

/* Hits with the same key share one file, so that few wait for triage at any time. Of a crash's address, only the offset
 * in its page is the same in each process. */
static uint64_t dedup_key(const struct journal_report *report) {
    const struct journal_entry *call = report->signal ? failing_call() : NULL;
    uint64_t facts[] = {(uint64_t)report->signal, report->pc % 4096, call ? call->op : report->op,
                        call ? call->rule : report->rule, *last_input()->injected != 0};
    return XXH3_64bits_withSeed(facts, sizeof facts, XXH3_64bits(report->reason, strlen(report->reason)));
}

static void leave_hit(const struct journal_report *report) {
    char unfinished[PATH_MAX], path[PATH_MAX];
    state->hit_count++;
    TEXT_SET(unfinished, "%s/.%d", state->hits, getpid());
    TEXT_SET(path, "%s/%d-%016" PRIx64, state->hits, blamed_rule(report), dedup_key(report));
    int file = file_exists(path) ? -1 : open(unfinished, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    bool written = file >= 0 && file_write_all(file, &journal->schedule, sizeof journal->schedule);
    for (uint64_t i = inputs > FUZZ_HISTORY ? inputs - FUZZ_HISTORY : 0; written && i < inputs; i++)
        written = file_write_all(file, &history[i % FUZZ_HISTORY], sizeof *history);
    if (written)
        rename(unfinished, path);
}

static void keep_output(struct fuzz_input *input) {
    off_t room = sizeof input->output - 1, start = MAX(log_start, lseek(STDERR_FILENO, 0, SEEK_END) - room);
    ssize_t length = pread(STDERR_FILENO, input->output, (size_t)room, start);
    input->output[MAX(length, 0)] = '\0';
}

static void explain(const struct journal_report *report) {
    const struct journal_entry *call = failing_call();
    struct fuzz_input *input = last_input();
    if (*state->hits)
        keep_output(input);
    if (state->injects)
        find_injections(input->injected, sizeof input->injected);
    if (report->exit_reason == EXIT_REASON_SIGNAL)
        TEXT_SET(input->failure, "crash: signal %d %s%s", report->signal, call ? "in " : "outside any call",
                 call ? operation_get(call->op)->name : "");
    else
        TEXT_SET(input->failure, "%s: %s", report->exit_reason == EXIT_REASON_FINDING ? report->kind : "cannot go on",
                 report->detail);
    char line[sizeof input->failure + 16];
    TEXT_SET(line, "hipshake: %s\n", input->failure);
    file_write_all(STDERR_FILENO, line, strlen(line)); /* dprintf needs the heap, which may be what broke */
}

static void end(const struct journal_report *report) {
    bool is_hit = report->exit_reason == EXIT_REASON_FINDING || report->exit_reason == EXIT_REASON_SIGNAL;
    explain(report);
    state->bans[last_hash % FUZZ_BANS] = last_hash;
    state->given_up += !is_hit;
    if (report->exit_reason == EXIT_REASON_ERROR)
        TEXT_SET(state->failure, "%s", report->detail);
    if (is_hit && *state->hits)
        leave_hit(report);
    if (!is_hit || *state->hits)
        _exit(is_hit ? 1 : 3);
    sigaction(SIGABRT, &engines_abort, NULL);
    abort();
}

void hits_install(struct fuzz_state *shared, struct journal *own) {
    state = shared;
    journal = own;
    const char *slot = getenv(FUZZ_SLOT_VARIABLE);
    own_slot = slot ? &state->slow[strtoul(slot, NULL, 10) % FUZZ_SLOTS] : NULL;
    if (!knows_engines_abort && *state->hits)
        log_start = lseek(STDERR_FILENO, 0, SEEK_END);
    if (!knows_engines_abort)
        knows_engines_abort = sigaction(SIGABRT, NULL, &engines_abort) == 0;
    worker_exit_install(journal);
    worker_exit_redirect(end);
}

static void step_aside(void) {
    state->bans[last_hash % FUZZ_BANS] = last_hash;
    memcpy(own_slot->rules, last_input()->rules, sizeof own_slot->rules);
    own_slot->has_stepped_aside = true;
}

static void look_for_hang(int number) {
    static unsigned looks_since_report;
    (void)number;
    /* A second failure, while the first is being reported, would wait for ever. */
    if (journal->report_is_claimed && ++looks_since_report > LOOKS_FOR_REPORT)
        _exit(1);
    char injected[sizeof history->injected];
    if (journal->report_is_claimed ||
        (is_warming_up && !(state->injects && find_injections(injected, sizeof injected))))
        return;
    uint64_t since = input_began;
    if (since && own_slot && !own_slot->has_stepped_aside && clock_now() > since + FUZZ_SLOW)
        step_aside();
    for (unsigned i = 0; i < journal->thread_count; i++) {
        const struct journal_entry *call = journal_call_in_flight(&journal->threads[i]);
        uint64_t began = call ? MAX(call->began, journal->schedule.resumed_at) : 0;
        bool is_overdue = !journal->schedule.stalls_in_progress && clock_now() > began + state->hang_after;
        if (call && (is_overdue || journal->schedule.deadlock.count))
            worker_exit_with_finding((struct finding_claim){"hang", "no-return", call->op}, "%s did not return",
                                     operation_get(call->op)->name);
        since = call && clock_now() > began + SECOND ? 0 : since; /* it may yet be a hang */
    }
    /* If the engine's own time limit ended this input, the engine would run it again at every start. */
    if (since && *state->hits && clock_now() > since + state->hang_after + SECOND)
        worker_exit(EXIT_REASON_CUT_SHORT, "an input takes too long");
}

/* This can't use SIGALRM, since libFuzzer does. */
void hits_watch_for_hangs(void) {
    timer_t timer;
    struct timespec period = clock_timespec(LOOK_INTERVAL);
    sigaction(SIGRTMIN, &(struct sigaction){.sa_handler = look_for_hang, .sa_flags = SA_RESTART}, NULL);
    if (timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN},
                     &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
}
