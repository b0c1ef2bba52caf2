#include "stress/oracles/descriptors.h"

#include "stress/worker.h"
#include "stress/worker_exit.h"

#include <dirent.h>
#include <sys/resource.h>
#include <unistd.h>

/* A runtime keeps some dozens for itself and for each device, and one call may need a few more. */
enum { FOR_RUNTIME = 192, FOR_DEVICE = 64, FOR_CALL = 8 };

unsigned descriptors_count(void) {
    unsigned count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

static uint64_t allowance(const struct worker *worker) {
    const struct model *model = &worker->interpreter.model;
    uint64_t allowed = worker->descriptors_at_start + FOR_RUNTIME + FOR_DEVICE * (uint64_t)model->target.devices;
    for (enum object_kind kind = 0; kind < OBJECT_KINDS; kind++)
        for (const struct object *object = model->live[kind]; object; object = object->next)
            allowed += 2 * (1 + object->mappings.count);
    return allowed;
}

static void review(const struct worker *worker, uint64_t open) {
    if (open > allowance(worker) && !worker->interpreter.model.tainted && !worker->interpreter.model.undefined &&
        !worker->host)
        worker_exit_with_finding(
            (struct finding_claim){"leak", "descriptors"},
            "%u descriptors are open, and the runtime and the program's live objects account for %u", (unsigned)open,
            (unsigned)allowance(worker));
}

void descriptors_review_leak(const struct worker *worker) {
    review(worker, descriptors_count());
}

static bool have_run_out(void) {
    int spare[FOR_CALL];
    size_t count = 0;
    while (count < FOR_CALL && (spare[count] = dup(STDERR_FILENO)) >= 0)
        count++;
    for (size_t i = 0; i < count; i++)
        close(spare[i]);
    return count < FOR_CALL;
}

void descriptors_review_shortage(const struct worker *worker, const char *call) {
    struct rlimit limit;
    if (!have_run_out())
        return;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        review(worker, limit.rlim_cur - FOR_CALL);
    worker_exit(EXIT_REASON_CUT_SHORT, "%s failed with no descriptors left: raise ulimit -n", call);
}
