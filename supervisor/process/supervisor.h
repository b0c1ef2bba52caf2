/* Runs programs in fresh processes, watches them, and returns the evidence.
 *
 * It has one thread and loads no GPU runtime. From supervisor_open on it takes SIGINT, SIGTERM and SIGHUP itself, and
 * it signals nothing but its own descendants, which are killed if it dies. */
#pragma once

#include "collector/findings/incident.h"
#include "lib/base/clock.h"
#include "lib/ipc/chaos.h"
#include "lib/ipc/trial_shm.h"
#include "supervisor/process/launcher.h"
#include "supervisor/process/output.h"
#include "supervisor/process/recorded.h"
#include "supervisor/process/safety.h"
#include "supervisor/process/sampler.h"
#include "supervisor/process/wrapped_child.h"

#include <sys/types.h>

/* A thread inside a GPU driver may neither stop nor die. */
#define PATIENCE_TO_STOP (1 * SECOND)
#define PATIENCE_TO_DIE (20 * SECOND)
/* How long a worker gets to leave its program after a safety stop, before it is killed. */
#define PATIENCE_TO_LEAVE (3 * SECOND)

/* The pointers are borrowed. */
struct supervisor_settings {
    struct safety *safety;
    struct worker_config config;
    const char *scratch;       /* it holds each worker's TMPDIR */
    const char *soft, *inject; /* or null */
    uint64_t seed;             /* for injections */
    uint64_t hang_after;
    bool chaos;
    struct launcher launcher; /* borrowed too */
};

/* One program's processes, or copies of the user's command, started together. It is freed with its last worker. */
struct trial {
    uint64_t number;
    struct text text;
    struct program program;
    struct trial_shm *shm; /* null for a command */
    unsigned workers;
    uint64_t stalled_since, stalled_at_count;             /* for the watchdog */
    bool has_called, has_finding, is_tainted, is_partial; /* for the campaign */
};

struct child {
    struct trial *trial;
    unsigned process, threads;
    bool is_command;
    /* A command's slot names its TMPDIR. Slots are used again, since each new name would miss comgr's cache. */
    unsigned slot;
    pid_t pid;
    struct wrapped_child wrapped;
    int journal_descriptor; /* a command's stays open, for its children to find */
    uint64_t number, started;
    struct journal *journal;
    struct recording_reader recording; /* of a command's calls, if it has one */
    pid_t stuck_pid;                   /* in a command that hangs: the process that is in a call, or 0 */
    struct output output;
    bool has_stopped, has_died;
    uint64_t switched_at; /* when it last stopped or went on */
    struct worker_samples observed;

    /* Once supervisor_wait has returned it. */
    struct evidence evidence;
    struct incident incident; /* the judgement of that evidence */
    bool is_held;             /* a hook of trial_run has taken it over, and will release it */
    struct backtrace backtrace;
    struct journal *journal_copy;
    struct recorded_processes recorded; /* if it may have failed */
};

/* All zeros is a closed one. */
struct supervisor {
    bool is_open;
    struct supervisor_settings settings;
    int signals, soft_shared, helpers;
    struct chaos_table *chaos; /* null without --chaos */
    int chaos_descriptor;
    char proc_name[16];     /* its own folder in /proc */
    uint64_t asked_to_stop; /* when, or 0 */
    uint64_t trials, starts;
    uint64_t last_look, watching_since;
    ARRAY(struct child *) children;
    ARRAY(struct worker_snapshot) recent; /* of workers that have ended */
};

bool supervisor_open(struct supervisor *supervisor, const struct supervisor_settings *settings, struct error *error);
/* Kills the workers that are left. It does nothing to a closed one. */
void supervisor_close(struct supervisor *supervisor);

/* Starts a worker for each process of the program. After a safety stop, it fails and starts nothing. */
bool supervisor_start(struct supervisor *supervisor, const struct text *text, struct error *error);
/* Likewise, starts that many copies of the launcher's command. */
bool supervisor_start_command(struct supervisor *supervisor, unsigned copies, struct error *error);
unsigned supervisor_count_commands(const struct supervisor *supervisor);
/* Returns a worker that has ended, with its evidence judged and any safety stop noted. Returns null on a signal, or
 * after about a tenth of a second. */
struct child *supervisor_wait(struct supervisor *supervisor);
/* Frees a worker that supervisor_wait returned. */
void supervisor_release(struct supervisor *supervisor, struct child *child);
/* Asks every worker to leave its program and clean up. A command gets --hang-after to end by itself. */
void supervisor_ask_to_stop(struct supervisor *supervisor);
/* Has supervisor_wait end every worker now. */
void supervisor_abandon(struct supervisor *supervisor);
