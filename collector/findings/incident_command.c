#include "collector/findings/incident_command.h"

#include "lib/base/units.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

/* The shell and the loader exit with 126 or 127 if they can't start a program. A file from emit-c exits with 3 if it
 * can't test. */
static bool says_it_could_not_test(int status, const struct text *output) {
    return status == 126 || status == 127 || (status == 3 && strstr(text_string(output), "not tested: "));
}

/* A program seldom sends these to itself. */
static bool is_from_outside(int signal) {
    return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

static void set_finding(struct incident *incident, const char *kind, const char *reason, const char *site) {
    incident->outcome = OUTCOME_FINDING;
    signature_set(&incident->signature, FIELD_KIND, kind);
    signature_set(&incident->signature, FIELD_REASON, reason);
    signature_set(&incident->signature, FIELD_SITE, site);
}

/* The finding gets the signature that `triage` would give it. */
static void judge_log(const struct log_incident *logged, struct incident *incident, struct text *detail) {
    incident->outcome = OUTCOME_FINDING;
    incident->signature = logged->signature;
    signature_set(&incident->signature, FIELD_INJECTED, "");
    memcpy(incident->symptoms, logged->symptoms, sizeof incident->symptoms);
    text_print(detail, "%s", logged->message);
}

/* Under a wrapper, the last line is the wrapper's and not the command's, so it is left out. */
static void add_last_line(const struct evidence *evidence, struct text *detail) {
    const char *output = text_string(evidence->output);
    size_t end = evidence->output->length;
    while (end && (unsigned char)output[end - 1] <= ' ')
        end--;
    size_t start = end;
    while (start && output[start - 1] != '\n' && end - start < 300)
        start--;
    text_print(detail, ".");
    if (start == end || evidence->journal->launch.is_wrapped)
        return;
    text_print(detail, " Its last line: ");
    text_add(detail, output + start, end - start);
}

static void judge_crash(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct journal *journal = evidence->journal;
    const struct journal_report *report = &journal->report;
    const struct frame *culprit = backtrace_culprit(evidence->backtrace, report->tid, report->pc);
    struct text site = {0};
    text_print(detail, "%s", incident_signal_name(report->signal));
    if (report->address)
        text_print(detail, " on address %#" PRIx64, report->address);
    if (culprit && culprit->is_ours) {
        incident->outcome = OUTCOME_HARNESS_ERROR;
        text_print(detail, " in hipshake's own code (%s in %s), perhaps on a bad pointer from the command",
                   culprit->function, culprit->library);
        return;
    }
    text_print(detail, " in %sthe command", journal->launch.crashed_pid == journal->launch.pid ? "" : "a child of ");
    if (culprit) {
        backtrace_print_site(culprit, &site);
        text_print(detail, ", in %s%s%s", culprit->function, *culprit->function ? " of " : "", culprit->library);
    }
    text_print(detail, ".");
    set_finding(incident, "crash", incident_signal_name(report->signal), culprit ? site.bytes : evidence->command);
    memcpy(incident->symptoms, evidence->log->other.symptoms, sizeof incident->symptoms);
    text_free(&site);
}

static void judge_status(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    int signal = WIFSIGNALED(evidence->wait_status) ? WTERMSIG(evidence->wait_status) : 0;
    int status = signal ? 0 : WEXITSTATUS(evidence->wait_status);
    char site[sizeof *incident->signature.fields];
    if (signal && !is_from_outside(signal)) {
        char number[24];
        TEXT_SET(number, "signal-%d", signal);
        set_finding(incident, "crash", *incident_signal_name(signal) ? incident_signal_name(signal) : number,
                    evidence->command);
        text_print(detail, "The command died of signal %d (%s).", signal, strsignal(signal));
    } else if (signal) {
        incident->outcome = OUTCOME_INTERRUPTED;
        text_print(detail, "the command was ended by signal %d%s", signal,
                   signal == SIGKILL ? ", perhaps for lack of host memory" : "");
    } else if (says_it_could_not_test(status, evidence->output)) {
        incident->outcome = OUTCOME_HARNESS_ERROR;
        text_print(detail, "the command could not set up, and exited with status %d", status);
        add_last_line(evidence, detail);
    } else {
        TEXT_SET(site, INCIDENT_EXIT_SITE, evidence->command, status);
        set_finding(incident, "crash", "exit", site);
        text_print(detail, "The command exited with status %d", status);
        add_last_line(evidence, detail);
    }
}

/* Whether the output identifies the failure better than the signal does. An assertion's message does, and a bare
 * "Aborted" does not. */
static bool log_says_more(const struct evidence *evidence) {
    const struct log_facts *log = evidence->log;
    const struct journal_report *report = &evidence->journal->report;
    if (!log->has_other)
        return false;
    return report->exit_reason != EXIT_REASON_SIGNAL ||
           text_starts_with(log->other.signature.fields[FIELD_KIND], "gpu-") ||
           (report->signal == SIGABRT && !signature_has(&log->other.signature, FIELD_REASON, "SIGABRT"));
}

static void judge_end(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    const struct launch *launch = &evidence->journal->launch;
    const struct journal_report *report = &evidence->journal->report;
    bool has_status = launch_is_direct(launch) || launch->has_exited;
    bool was_ended = WIFSIGNALED(evidence->wait_status) && is_from_outside(WTERMSIG(evidence->wait_status));
    bool has_exited = has_status && launch->first_has_ended && WIFEXITED(evidence->wait_status);
    bool has_passed = has_exited && !evidence->wait_status;
    /* If the command's own watchdog, such as timeout, killed a child, then the command's exit status is what counts. */
    bool crashed = report->exit_reason == EXIT_REASON_SIGNAL && *incident_signal_name(report->signal) &&
                   !(report->sent_from_outside && has_exited);
    if (has_passed && evidence->log->has_sanitizer_report) {
        judge_log(&evidence->log->sanitizer_report, incident, detail);
    } else if (has_exited && (has_passed || !(crashed || evidence->log->has_other)) && evidence->suite &&
               suite_tested_nothing(evidence->suite, WEXITSTATUS(evidence->wait_status))) {
        incident->outcome = OUTCOME_SKIPPED;
        text_print(detail, INCIDENT_SKIPPED);
    } else if (has_passed) {
        incident->outcome = OUTCOME_FINISHED;
    } else if (crashed && report->sent_from_outside) {
        incident->outcome = OUTCOME_INTERRUPTED;
        text_print(detail, "another process sent %s", incident_signal_name(report->signal));
    } else if (!was_ended && log_says_more(evidence)) {
        judge_log(&evidence->log->other, incident, detail);
    } else if (!was_ended && crashed) {
        judge_crash(evidence, incident, detail);
    } else if (was_ended || (has_status && launch->first_has_ended)) {
        judge_status(evidence, incident, detail);
    } else {
        incident->outcome = OUTCOME_INTERRUPTED;
        text_print(detail, "the command ended with no exit status%s", launch->is_wrapped ? ", under its wrapper" : "");
    }
}

void incident_judge_command(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    if (evidence->log->gpu_failed) {
        judge_log(&evidence->log->failure, incident, detail);
    } else if (evidence->journal->report.exit_reason == EXIT_REASON_ERROR) {
        incident->outcome = OUTCOME_HARNESS_ERROR;
        text_print(detail, "%s", evidence->journal->report.detail);
    } else if (evidence->kill_reason == KILL_REASON_HANG) {
        set_finding(incident, "hang", "no-return", evidence->command);
        text_print(detail,
                   "The command had neither ended nor printed anything for %s. If that is usual, raise "
                   "--hang-after.",
                   units_duration(evidence->silence).text);
    } else if (evidence->kill_reason) {
        incident->outcome = OUTCOME_INTERRUPTED;
        text_print(detail, "%s",
                   evidence->kill_reason == KILL_REASON_STOPPED ? "the command was stopped by a signal" : "");
    } else {
        judge_end(evidence, incident, detail);
    }
}
