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

const char *stage_text(const struct stage *stage) {
    return (const char *)&stage->counters[counter_count(stage->sections, stage->barriers)];
}

const struct channel *stage_channel(const struct stage *stage, unsigned from, unsigned to) {
    for (const struct channel *channel = stage->channels; channel < stage->channels + stage->channel_count; channel++)
        if (channel->from == from && channel->to == to)
            return channel;
    return NULL;
}

bool stage_links(const struct stage *stage, unsigned one, unsigned other) {
    return stage_channel(stage, one, other) || stage_channel(stage, other, one);
}

static bool open_channel(struct stage *stage, unsigned from, unsigned to, struct error *error) {
    int ends[2];
    if (stage_channel(stage, from, to))
        return true;
    if (stage->channel_count == MAX_CHANNELS)
        return error_set(error, "at most %d pairs of processes can pass descriptors", MAX_CHANNELS);
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return error_set(error, "cannot make a socket pair: %s", strerror(errno));
    stage->channels[stage->channel_count++] = (struct channel){from, to, ends[0], ends[1]};
    return true;
}

static bool open_channels(struct stage *stage, const struct program *program, struct error *error) {
    ARRAY_EACH (section, program->sections)
        ARRAY_EACH (statement, section->statements) {
            if (statement->op == OP_SEND &&
                !open_channel(stage, section->process, program_peer(program, statement), error))
                return false;
            if (statement->op == OP_RECEIVE &&
                !open_channel(stage, program_peer(program, statement), section->process, error))
                return false;
        }
    return true;
}

struct stage *stage_create(const struct orders *orders, const struct program *program, const struct text *text,
                           int *descriptor, struct error *error) {
    size_t counters = counter_count(program->sections.count, program->barriers.count);
    size_t size = sizeof(struct stage) + counters * sizeof(uint32_t) + text->length;
    struct stage *stage = shared_memory_create("stage", size, descriptor, error);
    if (!stage)
        return NULL;
    stage->header_size = sizeof *stage;
    stage->size = size;
    stage->orders = *orders;
    stage->text_length = text->length;
    stage->sections = program->sections.count;
    stage->barriers = program->barriers.count;
    memcpy((char *)stage_text(stage), text_string(text), text->length);
    if (open_channels(stage, program, error))
        return stage;
    stage_close_channels(stage);
    stage_destroy(stage);
    close(*descriptor);
    return NULL;
}

void stage_close_channels(const struct stage *stage) {
    for (unsigned i = 0; i < stage->channel_count; i++) {
        close(stage->channels[i].sending_end);
        close(stage->channels[i].receiving_end);
    }
}

void stage_destroy(struct stage *stage) {
    munmap(stage, stage->size);
}

struct stage *stage_attach(int descriptor, struct error *error) {
    size_t size;
    struct stage *stage = shared_memory_attach(descriptor, &size, error);
    if (!stage || (size >= sizeof *stage && stage->header_size == sizeof *stage && stage->size == size))
        return stage;
    munmap(stage, size);
    error_format(error, "the worker and the command are from different builds of hipshake: rebuild it");
    return NULL;
}

static void announce_change(struct stage *stage) {
    stage->changes++;
    syscall(SYS_futex, &stage->changes, FUTEX_WAKE, INT32_MAX, NULL, NULL, 0);
}

static bool all_have_arrived(const struct stage *stage, const struct barrier *barrier, const _Atomic uint32_t *arrivals,
                             uint32_t round) {
    ARRAY_EACH (section, barrier->sections)
        if (!stage->counters[*section] && (int32_t)(arrivals[*section] - round) < 0)
            return false;
    return true;
}

void stage_meet(struct stage *stage, const struct program *program, uint32_t barrier, uint32_t section,
                const _Atomic bool *stop) {
    _Atomic uint32_t *arrivals = &stage->counters[stage->sections * (1 + barrier)];
    uint32_t round = ++arrivals[section];
    announce_change(stage);
    for (;;) {
        uint32_t seen = stage->changes;
        if (*stop || all_have_arrived(stage, &program->barriers.items[barrier], arrivals, round))
            return;
        struct timespec patience = clock_timespec(100 * MILLISECOND);
        syscall(SYS_futex, &stage->changes, FUTEX_WAIT, seen, &patience, NULL, 0);
    }
}

void stage_leave(struct stage *stage, uint32_t section) {
    stage->counters[section] = 1;
    announce_change(stage);
}
