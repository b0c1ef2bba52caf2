#include "lib/ipc/trial_shm.h"

#include "lib/base/clock.h"
#include "lib/ipc/shared_memory.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static size_t counter_count(size_t sections, size_t barriers) {
    return sections * (1 + barriers);
}

const char *trial_shm_text(const struct trial_shm *shm) {
    return (const char *)&shm->counters[counter_count(shm->sections, shm->barriers)];
}

const struct channel *trial_shm_channel(const struct trial_shm *shm, unsigned from, unsigned to) {
    for (const struct channel *channel = shm->channels; channel < shm->channels + shm->channel_count; channel++)
        if (channel->from == from && channel->to == to)
            return channel;
    return NULL;
}

bool trial_shm_links(const struct trial_shm *shm, unsigned one, unsigned other) {
    return trial_shm_channel(shm, one, other) || trial_shm_channel(shm, other, one);
}

static bool open_channel(struct trial_shm *shm, unsigned from, unsigned to, struct error *error) {
    int ends[2];
    if (trial_shm_channel(shm, from, to))
        return true;
    if (shm->channel_count == MAX_CHANNELS)
        return error_set(error, "at most %d pairs of processes can pass descriptors", MAX_CHANNELS);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "cannot make a socket pair: %s", strerror(errno));
    shm->channels[shm->channel_count++] = (struct channel){from, to, ends[0], ends[1]};
    return true;
}

static bool open_channels(struct trial_shm *shm, const struct program *program, struct error *error) {
    ARRAY_EACH (section, program->sections)
        ARRAY_EACH (statement, section->statements) {
            if (statement->op == OP_SEND &&
                !open_channel(shm, section->process, program_peer(program, statement), error))
                return false;
            if (statement->op == OP_RECEIVE &&
                !open_channel(shm, program_peer(program, statement), section->process, error))
                return false;
        }
    return true;
}

struct trial_shm *trial_shm_create(const struct worker_config *config, const struct program *program,
                                   const struct text *text, int *descriptor, struct error *error) {
    size_t counters = counter_count(program->sections.count, program->barriers.count);
    size_t size = sizeof(struct trial_shm) + counters * sizeof(uint32_t) + text->length;
    struct trial_shm *shm = shared_memory_create("trial", size, descriptor, error);
    if (!shm)
        return NULL;
    shm->header_size = sizeof *shm;
    shm->size = size;
    shm->config = *config;
    shm->text_length = text->length;
    shm->sections = program->sections.count;
    shm->barriers = program->barriers.count;
    memcpy((char *)trial_shm_text(shm), text_string(text), text->length);
    if (open_channels(shm, program, error))
        return shm;
    trial_shm_close_channels(shm);
    trial_shm_destroy(shm);
    close(*descriptor);
    return NULL;
}

void trial_shm_close_channels(const struct trial_shm *shm) {
    for (unsigned i = 0; i < shm->channel_count; i++) {
        close(shm->channels[i].sending_end);
        close(shm->channels[i].receiving_end);
    }
}

void trial_shm_destroy(struct trial_shm *shm) {
    litter_remove(&shm->litter);
    munmap(shm, shm->size);
}

struct trial_shm *trial_shm_attach(int descriptor, struct error *error) {
    size_t size;
    struct trial_shm *shm = shared_memory_attach(descriptor, &size, error);
    if (!shm || (size >= sizeof *shm && shm->header_size == sizeof *shm && shm->size == size))
        return shm;
    munmap(shm, size);
    error_format(error, "the worker and the command are from different builds of hipshake: rebuild it");
    return NULL;
}

static void announce_change(struct trial_shm *shm) {
    shm->changes++;
    syscall(SYS_futex, &shm->changes, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

static bool all_have_arrived(const struct trial_shm *shm, const struct barrier *barrier,
                             const _Atomic uint32_t *arrivals, uint32_t round) {
    ARRAY_EACH (section, barrier->sections)
        if (!shm->counters[*section] && (int32_t)(arrivals[*section] - round) < 0)
            return false;
    return true;
}

void trial_shm_wait_at_barrier(struct trial_shm *shm, const struct program *program, uint32_t barrier, uint32_t section,
                               const _Atomic bool *stop) {
    _Atomic uint32_t *arrivals = &shm->counters[shm->sections * (1 + barrier)];
    uint32_t round = ++arrivals[section];
    announce_change(shm);
    for (;;) {
        uint32_t seen = shm->changes;
        if (*stop || all_have_arrived(shm, &program->barriers.items[barrier], arrivals, round))
            return;
        struct timespec patience = clock_timespec(100 * MILLISECOND);
        syscall(SYS_futex, &shm->changes, FUTEX_WAIT, seen, &patience, NULL, 0);
    }
}

bool trial_shm_has_ended(const struct trial_shm *shm, const struct program *program, unsigned process) {
    for (size_t i = 0; i < program->sections.count; i++)
        if (program->sections.items[i].process == process && !shm->counters[i])
            return false;
    return true;
}

void trial_shm_end_section(struct trial_shm *shm, uint32_t section) {
    shm->counters[section] = 1;
    announce_change(shm);
}
