#include "supervisor/process/safety.h"

#include "lib/base/text.h"

void safety_note_gpu_trouble(struct safety *safety, const char *trouble) {
    if (safety->is_hardware && !safety->gpu_trouble)
        safety->gpu_trouble = trouble;
}

void safety_note_unkillable(struct safety *safety, pid_t pid) {
    if (!*safety->unkillable)
        TEXT_SET(safety->unkillable,
                 "a worker could not be killed (pid %d): it is stuck in the driver, so check the kernel log", pid);
}

void safety_copy_stops(struct safety *safety, const struct safety *other) {
    safety_note_gpu_trouble(safety, other->gpu_trouble);
    if (!*safety->unkillable)
        TEXT_SET(safety->unkillable, "%s", other->unkillable);
    if (!safety->signal)
        safety->signal = other->signal;
}

const char *safety_check(struct safety *safety) {
    kernel_watch_read(&safety->kernel_watch);
    if (safety->kernel_watch.saw_hang)
        safety_note_gpu_trouble(safety, "the kernel's log told of a hang of this GPU");
    if (*safety->unkillable)
        return safety->unkillable;
    if (safety->gpu_trouble)
        return safety->gpu_trouble;
    return safety->signal ? "a signal" : NULL;
}
