#include "collector/findings/incident.h"

#include "collector/attribution/recorded_calls.h"
#include "collector/findings/deadlock.h"
#include "collector/findings/incident_command.h"
#include "collector/findings/incident_tests.h"
#include "collector/findings/race.h"
#include "collector/findings/title.h"
#include "collector/run/secrets.h"
#include "lib/base/units.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

static const struct journal_thread *thread_with(const struct journal *journal, int tid) {
    for (unsigned i = 0; tid && i < journal->thread_count; i++)
        if (journal->threads[i].tid == tid)
            return &journal->threads[i];
    return NULL;
}

/* The thread that has been in one call the longest, or null. */
static const struct journal_thread *slowest_thread(const struct journal *journal) {
    const struct journal_thread *slowest = NULL;
    for (const struct journal_thread *thread = journal->threads; thread < journal->threads + journal->thread_count;
         thread++)
        if (journal_call_in_flight(thread) &&
            (!slowest || journal_call_in_flight(thread)->began < journal_call_in_flight(slowest)->began))
            slowest = thread;
    return slowest;
}

static void set_finding(struct incident *incident, const char *kind, const char *reason) {
    incident->outcome = OUTCOME_FINDING;
    signature_set(&incident->signature, FIELD_KIND, kind);
    signature_set(&incident->signature, FIELD_REASON, reason);
}

static void set_op(struct incident *incident, enum operation_id op, enum rule_id rule) {
    incident->op = op < OP_COUNT ? op : OP_NONE;
    signature_set(&incident->signature, FIELD_OP, operation_get(op)->name);
    signature_set(&incident->signature, FIELD_RULE, rule_get(rule)->id);
}

static void set_phase(struct incident *incident, enum journal_phase phase) {
    signature_set(&incident->signature, FIELD_PHASE, journal_phase_name(phase == PHASE_CLEANUP ? PHASE_RUN : phase));
}

/* The call that the thread was in at that time, or null. */
static const struct journal_entry *call_at(const struct journal_thread *thread, uint64_t time) {
    for (size_t i = 0; i < JOURNAL_ENTRIES && i < thread->count; i++) {
        const struct journal_entry *entry = &thread->entries[i];
        if (!entry->may_block && entry->began <= time && (!entry->ended || entry->ended > time))
            return entry;
    }
    return NULL;
}

/* ROCr reports a failure from a thread of its own, and the worker goes on until the abort. Of the calls that were in
 * flight when ROCr reported it, this returns the one that had begun first, or null. */
static const struct journal_entry *call_at_failure(const struct evidence *evidence) {
    const struct journal *journal = evidence->journal;
    const struct journal_entry *first = NULL;
    for (unsigned i = 0; i < journal->thread_count; i++) {
        const struct journal_entry *entry = call_at(&journal->threads[i], evidence->moment);
        first = entry && (!first || entry->began < first->began) ? entry : first;
    }
    return first;
}

/* The GPU runs asynchronously, so the call in flight is not to blame, and stays out of the signature. The signature
 * only says whether it happened in start-up, before any kernel had run. */
static void set_gpu_context(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct journal *journal = evidence->journal;
    const struct journal_thread *thread = thread_with(journal, journal->report.tid);
    thread = thread ? thread : slowest_thread(journal);
    const struct journal_entry *at_failure = evidence->log->gpu_failed ? call_at_failure(evidence) : NULL;
    const struct journal_entry *entry = at_failure ?: journal_last(thread ? thread : &journal->threads[0]);
    set_phase(incident, journal->phase == PHASE_STARTUP ? PHASE_STARTUP : PHASE_RUN);
    incident->op = entry && entry->op < OP_COUNT ? entry->op : OP_NONE;
    bool was_in_flight = at_failure || (thread && !evidence->log->gpu_failed);
    if (entry)
        text_print(detail, " %s %s was %s.", journal->thread_count > 1 ? "One thread's" : "The",
                   was_in_flight ? "call in flight" : "last call", title_name_entry(entry, evidence->vendor));
}

static void judge_gpu_failure(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct log_incident *failure = &evidence->log->failure;
    set_finding(incident, failure->signature.fields[FIELD_KIND], failure->signature.fields[FIELD_REASON]);
    memcpy(incident->symptoms, failure->symptoms, sizeof incident->symptoms);
    text_print(detail, "%s", failure->message);
    set_gpu_context(evidence, incident, detail);
}

static void judge_report(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct journal_report *report = &evidence->journal->report;
    set_finding(incident, report->kind, report->reason);
    set_op(incident, report->op, report->rule);
    text_print(detail, "%s.", report->detail);
    if (text_starts_with(report->kind, "gpu-")) {
        TEXT_SET(incident->symptoms[0], LOG_STATUS_SYMPTOM, report->reason);
        set_gpu_context(evidence, incident, detail);
    }
    bool by_rule = text_starts_with(report->reason, "false-") || strcmp(report->reason, "wrong-result") == 0 ||
                   strcmp(report->kind, "wrong-data") == 0;
    incident->portability =
        evidence->vendor == VENDOR_HIP && by_rule && rule_get(report->rule)->hip.authority == BY_CUDA;
}

static bool made_object(const struct journal_entry *entry, uint64_t object) {
    enum type type = operation_get(entry->op)->result;
    uint64_t size = type == TYPE_ADDRESS ? entry->arguments[0] : 1;
    return type >= TYPE_ADDRESS && entry->result && object - entry->result < size;
}

/* Whether the call may have left the object in an unknown state. One that must fail did not: it either changed nothing,
 * or was a finding itself. */
static bool tainted_object(const struct journal_entry *entry, uint64_t object, const struct evidence *evidence) {
    const struct operation *operation = operation_get(entry->op);
    return (operation->changes || operation->destroys) && entry->arguments[0] == object &&
           rule_ruling(entry->rule, evidence->vendor, evidence->version).outcome >= UNSPECIFIED;
}

/* Returns the last unspecified or undefined call on the object in `call`'s first argument since that object was made,
 * or null. */
static const struct journal_entry *earlier_misuse(const struct evidence *evidence, const struct journal_entry *call) {
    const struct journal_entry *latest = NULL;
    uint64_t object = call->arguments[0];
    if (!object || parameter_get(operation_get(call->op)->parameters[0])->type < TYPE_ADDRESS)
        return NULL;
    for (unsigned t = 0; t < evidence->journal->thread_count; t++) {
        const struct journal_thread *thread = &evidence->journal->threads[t];
        for (size_t i = 0; i < JOURNAL_ENTRIES && i < thread->count; i++) {
            const struct journal_entry *entry = &thread->entries[i];
            if (!entry->skip && (!latest || entry->began >= latest->began) &&
                (made_object(entry, object) || tainted_object(entry, object, evidence)))
                latest = entry;
        }
    }
    return latest && !made_object(latest, object) ? latest : NULL;
}

/* The rule of a valid call mostly varies with the program, so it goes into a signature only if it is marked
 * `distinct`. */
static enum rule_id distinct_rule(const struct journal_entry *entry) {
    return rule_get(entry->rule)->distinct ? entry->rule : RULE_NONE;
}

/* The signature gets the rule of the misuse that led to the crash, since that tells one crash from another. */
static void set_crash(const struct evidence *evidence, struct incident *incident, const struct journal_thread *thread,
                      const char *reason, struct text *detail) {
    const struct journal_entry *entry = thread ? journal_call_in_flight(thread) : NULL;
    set_finding(incident, "crash", reason);
    if (!entry) {
        set_phase(incident, evidence->journal->phase);
        text_print(detail, ", outside any of the program's calls.");
        return;
    }
    bool valid = rule_ruling(entry->rule, evidence->vendor, evidence->version).outcome == MUST_SUCCEED;
    const struct journal_entry *misuse = valid ? earlier_misuse(evidence, entry) : entry;
    set_op(incident, entry->op, misuse ? misuse->rule : distinct_rule(entry));
    text_print(detail, " in %s, called with %s.", title_name_entry(entry, evidence->vendor),
               rule_get(entry->rule)->situation);
    if (valid && misuse)
        text_print(detail, " Before that, %s" TITLE_EARLIER_MISUSE ", with %s.",
                   title_name_entry(misuse, evidence->vendor), rule_get(misuse->rule)->situation);
}

static bool failed_assertion(const struct evidence *evidence, int signal) {
    const struct log_facts *log = evidence->log;
    return signal == SIGABRT && log->has_other && signature_has(&log->other.signature, FIELD_REASON, "assertion");
}

/* An assertion is identified by its function and expression, which are the same in every build and in a log. So the
 * call that reached it stays out of the signature, unless that call's rule tells it from other bugs. */
static void set_assertion(const struct evidence *evidence, struct incident *incident,
                          const struct journal_thread *thread, struct text *detail) {
    const struct log_incident *logged = &evidence->log->other;
    struct signature *signature = &incident->signature;
    text_print(detail, "An assertion failed");
    set_crash(evidence, incident, thread, "assertion", detail);
    text_print(detail, " %s", logged->message);
    signature_set(signature, FIELD_SITE, logged->signature.fields[FIELD_SITE]);
    memcpy(incident->symptoms, logged->symptoms, sizeof incident->symptoms);
    if (!*signature->fields[FIELD_RULE])
        *signature->fields[FIELD_OP] = *signature->fields[FIELD_PHASE] = '\0';
}

/* Returns the C library's heap function that the culprit had called, or null. The frames from the one at `pc` up to the
 * culprit are consecutive in one stack. */
static const char *heap_function_called_by(const struct frame *culprit, uint64_t pc) {
    for (const struct frame *frame = culprit; frame->pc != pc;) {
        const char *name = (--frame)->function;
        if (backtrace_is_system_library(frame->library) &&
            (strstr(name, "free") || strstr(name, "alloc") || strstr(name, "memalign")))
            return name;
    }
    return NULL;
}

/* The heap is checked only as it is used, so the code that crashes on a damaged heap need not have damaged it. */
static void judge_crash_in_ours(const struct frame *culprit, uint64_t pc, struct incident *incident,
                                struct text *detail) {
    const char *heap_function = heap_function_called_by(culprit, pc);
    incident->crashed_in_ours = true;
    if (!heap_function) {
        incident->outcome = OUTCOME_HARNESS_ERROR;
        text_print(detail, " in hipshake's own code (%s in %s)", culprit->function, culprit->library);
        return;
    }
    set_finding(incident, "crash", "heap-damage");
    text_print(detail,
               " in the C library's %s, called from %s in %s. That points to a damaged heap, but doesn't show whether "
               "the runtime or hipshake damaged it.",
               heap_function, culprit->function, culprit->library);
}

static void judge_signal(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct journal_report *report = &evidence->journal->report;
    const struct frame *culprit = backtrace_culprit(evidence->backtrace, report->tid, report->pc);
    const char *name = incident_signal_name(report->signal);
    if (report->sent_from_outside) {
        incident->outcome = OUTCOME_INTERRUPTED;
        text_print(detail, "another process sent %s", name);
        return;
    }
    if (failed_assertion(evidence, report->signal) && !(culprit && culprit->is_ours)) {
        set_assertion(evidence, incident, thread_with(evidence->journal, report->tid), detail);
        return;
    }
    text_print(detail, "%s", name);
    if (report->signal == SIGSEGV || report->signal == SIGBUS)
        text_print(detail, " on address %#" PRIx64, report->address);
    if (*report->reason)
        text_print(detail, " (in a block that the runtime had deleted)");
    /* An undefined call may have damaged any memory, so a later crash in our code is no evidence against our code. */
    if (culprit && culprit->is_ours && incident->class != CLASS_UNDEFINED) {
        judge_crash_in_ours(culprit, report->pc, incident, detail);
        return;
    }
    set_crash(evidence, incident, thread_with(evidence->journal, report->tid), *report->reason ? report->reason : name,
              detail);
    if (culprit && !culprit->is_ours) {
        struct text site = {0};
        backtrace_print_site(culprit, &site);
        signature_set(&incident->signature, FIELD_SITE, text_string(&site));
        text_free(&site);
    }
}

static void judge_hang(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct journal *journal = evidence->journal;
    const struct journal_thread *thread = slowest_thread(journal);
    if (deadlock_judge(evidence, incident, detail))
        return;
    set_finding(incident, "hang", "no-return");
    if (!thread) {
        set_phase(incident, journal->phase);
        text_print(detail, "The worker's phase '%s' had not ended after %s.", journal_phase_name(journal->phase),
                   units_duration(evidence->time - journal->phase_began).text);
        return;
    }
    const struct journal_entry *entry = journal_call_in_flight(thread);
    incident->tid = thread->tid;
    set_op(incident, entry->op, distinct_rule(entry));
    text_print(detail, "%s had not returned after %s.", title_name_entry(entry, evidence->vendor),
               units_duration(evidence->time - entry->began).text);
}

/* Judges a worker that ended without writing a report. */
static void judge_death(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct journal *journal = evidence->journal;
    int signal = WIFSIGNALED(evidence->wait_status) ? WTERMSIG(evidence->wait_status) : 0;
    int status = signal ? 0 : WEXITSTATUS(evidence->wait_status);
    if (failed_assertion(evidence, signal)) {
        set_assertion(evidence, incident, slowest_thread(journal), detail);
    } else if (signal && *incident_signal_name(signal)) {
        text_print(detail, "%s (which the worker's signal handler did not catch)", incident_signal_name(signal));
        set_crash(evidence, incident, slowest_thread(journal), incident_signal_name(signal), detail);
    } else if (signal) {
        incident->outcome = signal == SIGKILL && journal->kill_is_planned ? OUTCOME_KILLED : OUTCOME_INTERRUPTED;
        text_print(detail, "signal %d came from outside%s", signal,
                   signal == SIGKILL ? ", perhaps for lack of host memory" : "");
    } else if (!status && journal->phase == PHASE_EXIT) {
        incident->outcome = OUTCOME_FINISHED;
    } else if (slowest_thread(journal)) {
        text_print(detail, "The runtime ended the process with status %d", status);
        set_crash(evidence, incident, slowest_thread(journal), "exit", detail);
    } else {
        incident->outcome = OUTCOME_HARNESS_ERROR;
        text_print(detail, "the worker exited with status %d during %s%s", status, journal_phase_name(journal->phase),
                   journal->launch.is_wrapped ? ": stderr.txt has what its wrapper said" : "");
    }
}

/* A debugger takes a fatal signal before the worker's handler can, and its own status says nothing of the worker. */
static void judge_death_in_wrapper(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct journal *journal = evidence->journal;
    const struct log_incident *logged = &evidence->log->other;
    if (failed_assertion(evidence, SIGABRT)) {
        set_assertion(evidence, incident, slowest_thread(journal), detail);
    } else if (evidence->log->has_other && signature_has(&logged->signature, FIELD_KIND, "crash")) {
        text_print(detail, "The wrapper reported %s", logged->signature.fields[FIELD_REASON]);
        set_crash(evidence, incident, slowest_thread(journal), logged->signature.fields[FIELD_REASON], detail);
        signature_set(&incident->signature, FIELD_SITE, logged->signature.fields[FIELD_SITE]);
        memcpy(incident->symptoms, logged->symptoms, sizeof incident->symptoms);
    } else if (journal->phase == PHASE_EXIT) {
        incident->outcome = OUTCOME_FINISHED;
    } else if (journal->kill_is_planned) {
        incident->outcome = OUTCOME_KILLED;
    } else {
        incident->outcome = OUTCOME_HARNESS_ERROR;
        text_print(detail, "the worker ended under its wrapper during %s, with no cause given",
                   journal_phase_name(journal->phase));
    }
}

void incident_mark_injected(const struct log_facts *log, struct incident *incident) {
    static const char *const effects[][3] = {{"fault", "gpu-fault", NULL},
                                             {"corrupt", "wrong-data", "corruption"},
                                             {"hang", "hang", NULL},
                                             {"reset", "gpu-hang", NULL}};
    struct signature *signature = &incident->signature;
    signature_set(signature, FIELD_INJECTED, "true");
    for (size_t i = 0; i < COUNT_OF(effects); i++) {
        const char *point = log_injected_at(log, effects[i][0]);
        if (!point || !signature_has(signature, FIELD_KIND, effects[i][1]))
            continue;
        *signature->fields[FIELD_RULE] = *signature->fields[FIELD_OP] = *signature->fields[FIELD_PHASE] = '\0';
        TEXT_SET(signature->fields[FIELD_SITE], "softgpu:%s", point);
        if (effects[i][2])
            signature_set(signature, FIELD_REASON, effects[i][2]);
    }
}

static void set_outcome(struct incident *incident, enum worker_outcome outcome, const char *why, struct text *detail) {
    incident->outcome = outcome;
    text_print(detail, "%s", why);
}

/* One GPU fault is one finding, whether an abort, an error code or a hang follows. So the runtime's message about a
 * fault is looked at before the way in which the worker ended. */
static void judge(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct journal_report *report = &evidence->journal->report;
    const struct launch *launch = &evidence->journal->launch;
    if (*evidence->log->harness_error)
        set_outcome(incident, OUTCOME_HARNESS_ERROR, evidence->log->harness_error, detail);
    else if (launch_never_began(launch) && !report->exit_reason && evidence->kill_reason != KILL_REASON_ABANDONED)
        set_outcome(incident, OUTCOME_HARNESS_ERROR,
                    evidence->command ? "the wrapper did not start the command, or the command is linked statically"
                                      : "the wrapper did not start the worker",
                    detail);
    else if (evidence->command)
        incident_judge_command(evidence, incident, detail);
    else if (evidence->log->gpu_failed)
        judge_gpu_failure(evidence, incident, detail);
    else if (report->exit_reason == EXIT_REASON_FINDING && signature_is_kind(report->kind))
        judge_report(evidence, incident, detail);
    else if (report->exit_reason == EXIT_REASON_SIGNAL)
        judge_signal(evidence, incident, detail);
    else if (report->exit_reason == EXIT_REASON_CUT_SHORT)
        set_outcome(incident, OUTCOME_CUT_SHORT, report->detail, detail);
    else if (report->exit_reason != EXIT_REASON_NONE)
        set_outcome(incident, report->exit_reason == EXIT_REASON_REFUSED ? OUTCOME_BAD_PROGRAM : OUTCOME_HARNESS_ERROR,
                    report->detail, detail);
    else if (evidence->kill_reason == KILL_REASON_HANG)
        judge_hang(evidence, incident, detail);
    else if (evidence->kill_reason == KILL_REASON_STALL)
        set_outcome(incident, OUTCOME_HARNESS_ERROR, "a worker made no progress between two calls", detail);
    else if (evidence->kill_reason == KILL_REASON_STOPPED)
        set_outcome(incident, OUTCOME_INTERRUPTED, "another process stopped it", detail);
    else if (evidence->kill_reason == KILL_REASON_DEADLOCK)
        set_outcome(incident, OUTCOME_BAD_PROGRAM,
                    " every section waits for another: check the order of barriers, sends and receives", detail);
    else if (evidence->kill_reason == KILL_REASON_ABANDONED)
        set_outcome(incident, OUTCOME_INTERRUPTED, "", detail);
    else if (!launch_is_direct(launch))
        judge_death_in_wrapper(evidence, incident, detail);
    else
        judge_death(evidence, incident, detail);
}

const char *outcome_name(enum worker_outcome outcome) {
    static const char *const names[OUTCOME_COUNT] = {"finished", "killed",      "cut_short",     "interrupted",
                                                     "finding",  "bad_program", "harness_error", "skipped"};
    return names[outcome];
}

/* A crash or wrong status after the driver refused memory is no finding. Whether a run passes must not depend on how
 * much memory its neighbours take, and no replay could bring the failure back. Such a defect is still found where the
 * refusal is injected, or where the program asks for it. */
static void discount_shortage(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct signature *signature = &incident->signature;
    if (!evidence->journal->shortage.imposed || log_injected_at(evidence->log, "fail"))
        return;
    bool is_its_effect =
        signature_has(signature, FIELD_KIND, "crash") || signature_has(signature, FIELD_KIND, "wrong-status");
    if (incident->outcome == OUTCOME_FINDING && !is_its_effect) {
        text_print(detail, " Before that, the driver had refused it memory.");
    } else if (incident->outcome == OUTCOME_FINDING) {
        struct title title = title_of(signature, text_string(detail), evidence->vendor);
        text_clear(detail);
        text_print(detail, "the driver refused memory, and this followed: %s", title.text);
        incident->outcome = OUTCOME_CUT_SHORT;
        incident->signature = (struct signature){0};
    }
    incident->lacked_memory = incident->outcome == OUTCOME_CUT_SHORT;
}

/* HIP 7 can hide a reset from ROCr. The only sign of it is then the status 719, "launch failure". */
static bool may_be_reset(const struct evidence *evidence, const struct incident *incident) {
    return evidence->log->has_reset ||
           (evidence->vendor == VENDOR_HIP && signature_has(&incident->signature, FIELD_REASON, "launch-failure"));
}

/* Secrets are removed only after the output has been judged, so that no variable's value can hide a failure. */
static void remove_secrets(struct incident *incident, struct text *detail) {
    secrets_remove(detail);
    secrets_remove_from_signature(&incident->signature);
    secrets_remove_from_buffer(incident->test, sizeof incident->test);
    for (size_t i = 0; i < LOG_SYMPTOMS; i++)
        secrets_remove_from_buffer(incident->symptoms[i], sizeof *incident->symptoms);
}

void incident_judge(const struct evidence *evidence, struct incident *incident) {
    const struct journal *journal = evidence->journal;
    struct text detail = {0};
    struct text printable = {0};
    *incident = (struct incident){.tid = journal->report.tid, .of_command = evidence->command != NULL};
    incident->class = journal->worst_class < CLASS_COUNT ? journal->worst_class : CLASS_UNDEFINED;
    incident->process = incident->of_command ? 0 : evidence->process;
    incident->after_program = !incident->of_command && journal->phase >= PHASE_CLEANUP;
    judge(evidence, incident, &detail);
    bool is_like_reset = may_be_reset(evidence, incident);
    discount_shortage(evidence, incident, &detail);
    if (incident->outcome == OUTCOME_FINDING)
        incident_name_test(evidence, incident, &detail);
    if (!incident->is_from_tests)
        recorded_calls_name(evidence, incident, &detail);
    if (incident->of_command && incident->outcome == OUTCOME_FINDING && !incident->is_from_tests)
        race_print_last_stall(evidence, &detail);
    incident->may_be_reset = is_like_reset;
    if (incident->outcome == OUTCOME_FINDING && !incident->is_from_tests && *evidence->log->injections[0].kind)
        incident_mark_injected(evidence->log, incident);
    if (incident->of_command || journal->launch.is_wrapped)
        remove_secrets(incident, &detail);
    text_add_printable(&printable, text_string(&detail),
                       detail.length < sizeof incident->detail ? detail.length : sizeof incident->detail - 1);
    TEXT_SET(incident->detail, "%s", text_string(&printable));
    text_free(&detail);
    text_free(&printable);
}

static bool is_listed(const struct incident *incident, const struct incident *first, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(first[i].test, incident->test) == 0 &&
            strcmp(signature_id(&first[i].signature).text, signature_id(&incident->signature).text) == 0)
            return true;
    return false;
}

void incident_judge_tests(const struct evidence *evidence, const struct incident *own, struct incident_list *list) {
    struct incident_list all = {0};
    incident_list_tests(evidence, own, &all);
    ARRAY_EACH (incident, all.incidents) {
        struct text detail = {0};
        text_print(&detail, "%s", incident->detail);
        remove_secrets(incident, &detail);
        TEXT_SET(incident->detail, "%s", text_string(&detail));
        text_free(&detail);
        if (!is_listed(incident, own, 1) && !is_listed(incident, list->incidents.items, list->incidents.count))
            *ARRAY_PUSH(list->incidents) = *incident;
    }
    ARRAY_FREE(all.incidents);
}

bool incident_is_hang(const struct incident *incident) {
    return signature_has(&incident->signature, FIELD_KIND, "hang") || incident->is_race_that_hung ||
           signature_has(&incident->signature, FIELD_KIND, "gpu-hang");
}

const char *incident_reason_to_stop(const struct incident *incident) {
    if (incident_is_hang(incident) || incident->has_hung_test)
        return INCIDENT_HANG;
    return incident->may_be_reset ? INCIDENT_RESET : NULL;
}
