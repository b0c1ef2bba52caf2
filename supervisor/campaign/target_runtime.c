#include "supervisor/campaign/target_runtime.h"

#include "lib/base/clock.h"
#include "lib/locate/elf_file.h"
#include "lib/locate/locate.h"
#include "lib/locate/root_links.h"

#include <signal.h>
#include <sys/param.h>

/* A first start compiles kernels, on a machine that may be busy. */
#define SURVEY_PATIENCE (180 * SECOND)
#define LEAST_SURVEY_PATIENCE (5 * SECOND)

bool subject_locate(struct subject *subject, enum backend backend, const char *library, struct error *error) {
    *subject = (struct subject){.orders.backend = backend};
    subject->orders.target.vendor = backend == BACKEND_CUDA ? VENDOR_CUDA : VENDOR_HIP;
    struct orders *orders = &subject->orders;
    Elf64_Phdr stack;
    if (!locate_helpers(orders->helpers, error) || !locate_runtime(backend, library, orders->library, error))
        return false;
    orders->has_executable_stack = elf_file_find_segment(orders->library, PT_GNU_STACK, &stack) && stack.p_flags & PF_X;
    return root_links_make(orders->library, orders->helpers, &orders->root, error);
}

/* What a survey's worker shows beyond the survey itself. */
struct survey_end {
    bool finds_no_gpu, lacked_memory;
    const char *reason_to_stop;
    bool has_failed;
    struct outside_hit failure; /* if it has; the caller frees it */
};

/* Where the worker died in a step, what became of it stands in for the step's own explanation. */
static void take_survey(struct survey *survey, struct child *child, struct survey_end *end) {
    struct incident incident;
    *survey = child->trial->stage->orders.survey;
    incident_judge(&child->evidence, &incident);
    bool lacked_memory = (survey->step < SURVEY_STEPS && child->evidence.journal->shortage.imposed) ||
                         (survey->step <= SURVEY_KERNELS && survey->status == RUNTIME_OUT_OF_MEMORY);
    *end = (struct survey_end){!survey->devices && *survey->why_not && !lacked_memory, lacked_memory,
                               incident_reason_to_stop(&incident)};
    if (survey->status == RUNTIME_LAUNCH_TIMEOUT)
        end->reason_to_stop = INCIDENT_HANG;
    if (survey->status == RUNTIME_LAUNCH_FAILURE && child->evidence.vendor == VENDOR_HIP)
        end->reason_to_stop = INCIDENT_RESET;
    end->has_failed = incident.fate == FATE_FINDING && outside_hit_is_failure(incident.signature.fields[FIELD_KIND]);
    if (end->has_failed) {
        end->failure = (struct outside_hit){incident, .backtrace = child->backtrace};
        child->backtrace = (struct backtrace){0};
        program_print_header(&end->failure.program);
        text_add(&end->failure.output, text_string(child->evidence.output), child->evidence.output->length);
    }
    if (survey->step < SURVEY_STEPS && !*survey->why_not)
        TEXT_SET(survey->why_not, "%s%s", incident.fate == FATE_FINDING ? "the runtime failed in a first trial: " : "",
                 incident.detail);
}

static bool run_survey(struct supervisor *supervisor, struct survey *survey, struct survey_end *end,
                       struct error *error) {
    struct text empty = {0};
    program_print_header(&empty);
    bool started = supervisor_start(supervisor, &empty, error);
    text_free(&empty);
    struct child *child = NULL;
    while (started && !supervisor->interrupted && !child)
        child = supervisor_wait(supervisor);
    if (!child)
        return started && error_set(error, "interrupted before the run began");
    take_survey(survey, child, end);
    supervisor_release(supervisor, child);
    return !supervisor->interrupted || error_set(error, "interrupted before the run began");
}

static void describe(struct subject *subject) {
    const struct survey *survey = &subject->orders.survey;
    if (subject->orders.target.vendor == VENDOR_CUDA)
        TEXT_SET(subject->version, "CUDA %d.%d", survey->major, survey->minor);
    else
        TEXT_SET(subject->version, "HIP %d.%d.%d", survey->major, survey->minor, survey->patch);
    if (survey->step < SURVEY_STEPS)
        TEXT_SET(subject->unsupported, "%s (%s)", survey->step == SURVEY_VMM ? "VMM" : "VMM export and import",
                 survey->why_not);
    orders_derive_target(&subject->orders);
}

/* Returns whether to try again. */
static bool keep_failure(struct subject *subject, struct survey_end *end) {
    subject->tries++;
    if (!end->has_failed || !subject->keeps_failures || subject->failure_count == SUBJECT_TRIES) {
        outside_hit_free(&end->failure);
        return false;
    }
    subject->failures[subject->failure_count++] = end->failure;
    return !end->reason_to_stop && subject->orders.survey.step < SURVEY_STEPS && subject->failure_count < SUBJECT_TRIES;
}

static bool try_runtime(struct subject *subject, const struct visibility *visible, const char *scratch,
                        const char *soft, struct error *error) {
    struct supervisor supervisor;
    struct survey *survey = &subject->orders.survey;
    *survey = (struct survey){0};
    uint64_t patience = subject->hang_after ? MAX(subject->hang_after, LEAST_SURVEY_PATIENCE) : SURVEY_PATIENCE;
    struct supervisor_settings settings = {subject->orders, scratch, soft, .hang_after = patience};
    settings.orders.surveying = true;
    settings.launcher = subject->launcher;
    settings.launcher.devices.chosen = *visible;
    /* A wrapper may be the emulator that provides the GPU. Over softgpu it would only be slow. */
    if (subject->orders.backend == BACKEND_SOFT)
        settings.launcher.wrapper.count = 0;
    struct survey_end end;
    bool done = supervisor_open(&supervisor, &settings, error);
    do {
        end = (struct survey_end){0};
        done = done && run_survey(&supervisor, survey, &end, error);
    } while (keep_failure(subject, &end) && done && !supervisor.unkillable);
    supervisor_close(&supervisor);
    if (supervisor.unkillable)
        return error_set(error, SUBJECT_UNKILLABLE);
    if (done && end.reason_to_stop && subject->orders.backend != BACKEND_SOFT)
        return error_set(error, "stopped after %s, in the worker that first tries the runtime. %.800s",
                         end.reason_to_stop, survey->why_not);
    if (done && end.lacked_memory)
        return error_set(error, "the GPU is short of memory, even for the worker that first tries the runtime: free "
                                "some, or choose another --device");
    if (done && survey->devices < (int)visible->count && !subject->launcher.devices.is_default)
        return error_set(
            error, "--device names a GPU that is not there, or not visible: with %s, the runtime finds %d. %.700s",
            text_string(&visible->variable), survey->devices, survey->why_not);
    return done && (survey->step > SURVEY_KERNELS || error_set(error, "%s", survey->why_not));
}

bool subject_survey(struct subject *subject, const char *scratch, const char *soft, struct error *error) {
    const struct narrowing *devices = &subject->launcher.devices;
    bool works = (!devices->proof.count || try_runtime(subject, &devices->proof, scratch, soft, error)) &&
                 try_runtime(subject, &devices->chosen, scratch, soft, error);
    if (works || subject->failure_count)
        describe(subject);
    return works;
}

bool subject_is_gone(struct supervisor *running, const char **reason_to_stop, struct error *error) {
    static struct survey survey;
    struct supervisor supervisor;
    struct supervisor_settings settings = running->settings;
    struct survey_end end = {0};
    settings.orders.survey = (struct survey){0};
    settings.orders.surveying = true;
    settings.orders.heap = HEAP_OFF;
    settings.inject = NULL;
    if (supervisor_open(&supervisor, &settings, error))
        run_survey(&supervisor, &survey, &end, error);
    supervisor_close(&supervisor);
    /* This one has taken the signals that were meant for the other. */
    raise(SIGCHLD);
    running->interrupted = supervisor.interrupted ? supervisor.interrupted : running->interrupted;
    running->interruptions += supervisor.interruptions;
    running->unkillable += supervisor.unkillable;
    *reason_to_stop = end.reason_to_stop;
    outside_hit_free(&end.failure);
    error_format(error, "%s", survey.why_not);
    return end.finds_no_gpu;
}

const char *subject_import_form(const struct subject *subject) {
    if (!(subject->orders.target.features & FEATURE_SHARING))
        return NULL;
    return subject->orders.survey.import_by_value || subject->orders.backend == BACKEND_CUDA ? "by value"
                                                                                             : "by address";
}
