#include "supervisor/campaign/guarded.h"

#include "lib/base/file.h"

#include <string.h>

#define LONGEST_SEARCH (10 * SECOND)

enum { MOST_RUNS = 20 };

static bool is_caught(const struct incident *incident) {
    return incident->outcome == OUTCOME_FINDING && signature_has(&incident->signature, FIELD_REASON, HEAP_REASON);
}

/* The first worker in which the guard catches the runtime, or after which the GPU must be left alone; or null. */
static struct child *await_verdict(struct supervisor *supervisor, uint64_t deadline, struct incident *incident) {
    while (supervisor->children.count && !supervisor->interrupted && !supervisor->unkillable) {
        if (clock_now() > deadline && !supervisor->asked_to_stop)
            supervisor_ask_to_stop(supervisor);
        struct child *child = supervisor_wait(supervisor);
        if (!child)
            continue;
        incident_judge(&child->evidence, incident);
        if (is_caught(incident) || incident_reason_to_stop(incident))
            return child;
        supervisor_release(supervisor, child);
    }
    return NULL;
}

static bool open_guarded(struct guarded *guarded, const struct supervisor *running) {
    struct supervisor_settings settings = running->settings;
    struct error error;
    TEXT_SET(guarded->scratch, "%s/guarded", settings.scratch);
    settings.scratch = guarded->scratch;
    settings.config.heap = HEAP_GUARD;
    guarded->is_open = file_make_folder(guarded->scratch, &error);
    return guarded->is_open && supervisor_open(&guarded->supervisor, &settings, &error);
}

/* Returns the number of runs that were begun. */
static unsigned search(struct guarded *guarded, const struct text *program, struct incident *found) {
    struct supervisor *supervisor = &guarded->supervisor;
    struct error error;
    uint64_t deadline = clock_now() + LONGEST_SEARCH;
    unsigned runs = 0;
    for (; runs < MOST_RUNS && !guarded->child && !supervisor->children.count && !supervisor->interrupted &&
           !supervisor->unkillable && clock_now() < deadline && supervisor_start(supervisor, program, &error);
         runs++)
        guarded->child = await_verdict(supervisor, deadline, found);
    return runs;
}

void guarded_run(struct guarded *guarded, struct supervisor *running, const struct child *failed,
                 const struct text *program, struct incident *incident) {
    struct incident found;
    struct text detail = {0};
    unsigned runs = open_guarded(guarded, running) ? search(guarded, program, &found) : 0;
    if (guarded->child) {
        text_print(&detail,
                   "%s That was in run %u under --heap guard, of a program that had crashed in hipshake's code.",
                   found.detail, runs);
        *incident = found;
        /* The hit stands for the worker that crashed, since the run knows none of these workers. */
        guarded->child->observed.neighbours.workers.count = 0;
        guarded->child->observed.own.worker = failed->observed.own.worker;
        guarded->child->evidence.is_guarded = true;
    } else if (runs) {
        text_print(&detail, "%s%s In %u more run%s, --heap guard caught no use after free.", incident->detail,
                   incident->outcome == OUTCOME_FINDING ? "" : ".", runs, runs == 1 ? "" : "s");
    }
    if (detail.length)
        TEXT_SET(incident->detail, "%s", text_string(&detail));
    text_free(&detail);
}

void guarded_close(struct guarded *guarded, struct supervisor *running) {
    struct supervisor *supervisor = &guarded->supervisor;
    if (!guarded->is_open)
        return;
    if (guarded->child)
        supervisor_release(supervisor, guarded->child);
    supervisor_close(supervisor);
    file_remove_tree(guarded->scratch);
    supervisor_hand_back(supervisor, running);
}
