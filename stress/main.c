/* The worker's executable. Only the supervisor starts it. */
#include "lib/base/units.h"
#include "lib/ipc/shared_memory.h"
#include "stress/chaos/chaos.h"
#include "stress/chaos/code.h"
#include "stress/preload/refusals.h"
#include "stress/worker.h"
#include "stress/worker_exit.h"

#include <stdio.h>
#include <unistd.h>

/* A program with no schedule runs with no hooks. */
static void prepare_schedule(struct worker *worker) {
    struct error error;
    size_t size;
    int descriptor = worker->journal->launch.chaos_descriptor;
    bool is_given = schedule_is_given(worker->program, worker->process);
    struct chaos_table *table = descriptor ? shared_memory_attach(descriptor, &size, &error) : NULL;
    if (descriptor && !table)
        worker_exit(EXIT_REASON_ERROR, "%s", error.message);
    if (table || is_given)
        chaos_install(worker, table, !worker->journal->launch.is_wrapped);
    if (schedule_names_race(worker->program, worker->process))
        heap_note_deletions();
}

static void run_program(struct worker *worker) {
    struct error error;
    struct program program;
    if (!program_parse(&program, "the program", trial_shm_text(worker->shm), worker->shm->text_length, &error))
        worker_exit(EXIT_REASON_ERROR, "%s", error.message);
    worker->program = &program;
    prepare_schedule(worker);
    worker_run(worker);
    worker->program = NULL;
    program_free(&program);
}

static void probe(struct worker *worker) {
    struct capabilities *capabilities = &worker->shm->config.capabilities;
    capabilities->build = worker->runtime->vendor == VENDOR_HIP ? code_find() : 0;
    capabilities_probe(worker->runtime, capabilities);
}

static bool attach(struct worker *worker, int count, char **arguments, struct error *error) {
    uint64_t numbers[3];
    for (int i = 0; i < 3; i++)
        if (count != 4 || !units_parse_count(arguments[i + 1], 0, INT32_MAX, &numbers[i], error))
            return error_set(error, "this program is started by hipshake: try 'hipshake --help'");
    worker->process = (unsigned)numbers[2];
    worker->shm = trial_shm_attach((int)numbers[0], error);
    worker->journal = worker->shm ? journal_attach((int)numbers[1], error) : NULL;
    return worker->journal != NULL;
}

/* It returns, so that the runtime's own teardown runs as it does in an application. */
int main(int count, char **arguments) {
    static struct worker worker;
    struct error error;
    if (!attach(&worker, count, arguments, &error)) {
        fprintf(stderr, WORKER_PROGRAM ": %s\n", error.message);
        return 3;
    }
    worker.journal->launch.pid = getpid();
    worker_exit_install(worker.journal);
    refusals_watch(worker.journal, false);
    struct worker_config *config = &worker.shm->config;
    worker.runtime = worker_open_runtime(config, &error);
    if (!worker.runtime)
        worker_exit(EXIT_REASON_ERROR, "%s", error.message);
    called_begin(worker.runtime, &worker.journal->functions);
    if (config->is_probing)
        probe(&worker);
    else
        run_program(&worker);
    journal_set_phase(worker.journal, PHASE_EXIT);
    chaos_begin_call(OP_NONE);
    return 0;
}
