#include "softgpu/aql.h"

#include "lib/base/clock.h"
#include "softgpu/card.h"
#include "softgpu/dispatch.h"
#include "softgpu/events.h"
#include "softgpu/report.h"

#include <sys/param.h>

#define SIGNAL_FIELD(signal, field) ((signal) + offsetof(struct aql_signal, field))

enum { MAX_GROUP_SIZE = 1024 };
enum { PM4_NOP = 0x10, PM4_ACQUIRE_MEM = 0x58 };

enum queue_error {
    BAD_DIMENSIONS,
    BAD_GROUP_SEGMENT,
    BAD_CODE,
    BAD_PACKET,
    BAD_GROUP_SIZE,
    ILLEGAL_INSTRUCTION,
    MEMORY_VIOLATION
};

/* The driver's exception code, and what firmware writes to the queue's own signal. */
static const struct {
    unsigned exception;
    uint64_t inactive_value;
} queue_errors[] = {
    [BAD_DIMENSIONS] = {16, 2},
    [BAD_GROUP_SEGMENT] = {17, 4},
    [BAD_CODE] = {18, 8},
    [BAD_PACKET] = {20, 32},
    [BAD_GROUP_SIZE] = {21, 64},
    [ILLEGAL_INSTRUCTION] = {4, 0x40000000},
    [MEMORY_VIOLATION] = {5, 0x20000000},
};

bool aql_satisfies(int64_t value, enum aql_condition condition, int64_t wanted) {
    const bool outcomes[] = {[AQL_EQUAL] = value == wanted,
                             [AQL_NOT_EQUAL] = value != wanted,
                             [AQL_LESS] = value < wanted,
                             [AQL_NOT_LESS] = value >= wanted};
    return outcomes[condition % sizeof outcomes];
}

static int64_t value_of(struct engine *engine, uint64_t signal) {
    return (int64_t)engine_load_word(engine, SIGNAL_FIELD(signal, value));
}

/* Whoever waits may destroy the signal as soon as its value changes, so the rest is read first. */
static void add_to_signal(struct engine *engine, uint64_t signal, uint64_t amount) {
    uint64_t mailbox = engine_load_word(engine, SIGNAL_FIELD(signal, event_mailbox_ptr));
    uint32_t event = (uint32_t)engine_load_word(engine, SIGNAL_FIELD(signal, event_id));
    __atomic_add_fetch((uint64_t *)engine_word(engine, SIGNAL_FIELD(signal - signal % 8, value), true), amount,
                       __ATOMIC_ACQ_REL);
    if (!mailbox || engine->has_stopped)
        return;
    engine_store_word(engine, mailbox, event);
    events_set(event);
}

/* Tells the runtime of the error, and stops the queue for good. */
static void raise_error(struct queue *queue, enum queue_error error) {
    struct engine *engine = &queue->engine;
    struct kfd_save_area header;
    engine_load(engine, queue->save_area, &header, sizeof header);
    if (header.err_payload_addr) {
        __atomic_or_fetch((uint64_t *)engine_word(engine, header.err_payload_addr, true),
                          UINT64_C(1) << (queue_errors[error].exception - 1), __ATOMIC_ACQ_REL);
        events_set(header.err_event_id);
    } else {
        add_to_signal(engine, engine_load_word(engine, queue->read_pointer + AQL_INACTIVE_SIGNAL_OFFSET),
                      queue_errors[error].inactive_value);
    }
    engine->has_stopped = true;
}

/* Firmware stops a queue whose scratch memory is too small for a kernel, and tells ROCr, which lets it go on. */
static bool has_scratch(struct queue *queue, uint32_t bytes) {
    enum { NO_SCRATCH_FOR_64 = 1 };
    struct engine *engine = &queue->engine;
    uint32_t given = 0;
    uint64_t signal = engine_load_word(engine, queue->read_pointer + AQL_INACTIVE_SIGNAL_OFFSET);
    if (value_of(engine, signal))
        return false;
    engine_load(engine, queue->read_pointer + AQL_SCRATCH_SIZE_OFFSET, &given, sizeof given);
    if (given < bytes)
        add_to_signal(engine, signal, NO_SCRATCH_FOR_64);
    return given >= bytes;
}

/* False if it must wait. */
static bool start_kernel(struct queue *queue, const struct aql_dispatch *packet) {
    uint64_t group_size = (uint64_t)packet->workgroup_size[0] * packet->workgroup_size[1] * packet->workgroup_size[2];
    uint64_t duration = 0;
    enum dispatch_end end = DISPATCH_RAN;
    if (!(packet->setup & 3))
        raise_error(queue, BAD_DIMENSIONS);
    else if (packet->group_segment_size > CARD_LDS_KIB * 1024)
        raise_error(queue, BAD_GROUP_SEGMENT);
    else if (!packet->kernel_object)
        raise_error(queue, BAD_CODE);
    else if (group_size > MAX_GROUP_SIZE)
        raise_error(queue, BAD_GROUP_SIZE);
    else if (packet->private_segment_size && !has_scratch(queue, packet->private_segment_size))
        end = DISPATCH_WAITS;
    else
        end = dispatch_run(&queue->engine, packet, &duration);
    if (end == DISPATCH_RAISES || end == DISPATCH_OVERRUNS)
        raise_error(queue, end == DISPATCH_RAISES ? ILLEGAL_INSTRUCTION : MEMORY_VIOLATION);
    queue->busy_until = duration ? clock_now() + MIN(duration, INT64_MAX) : 0;
    return end != DISPATCH_WAITS;
}

static bool run_kernel(struct queue *queue, const struct aql_dispatch *packet) {
    if (!queue->busy_until && !start_kernel(queue, packet))
        return false;
    return !queue->busy_until || clock_now() >= queue->busy_until;
}

static bool passes_barrier(struct engine *engine, const uint64_t *signals, bool needs_all) {
    unsigned given = 0;
    unsigned met = 0;
    for (size_t i = 0; i < AQL_BARRIER_SIGNALS; i++) {
        given += signals[i] != 0;
        met += signals[i] && !value_of(engine, signals[i]);
    }
    return met == given || (met && !needs_all);
}

/* ROCr uses PM4 only to empty the caches when it has loaded code. */
static void run_pm4(struct engine *engine, const uint32_t *jump) {
    uint64_t at = (jump[1] & ~3U) | (uint64_t)(jump[2] & 0xffff) << 32;
    for (uint64_t end = at + sizeof(uint32_t) * (jump[3] & 0xfffff); at < end;) {
        uint32_t header;
        engine_load(engine, at, &header, sizeof header);
        uint8_t operation = (uint8_t)(header >> 8);
        if (engine->has_stopped)
            return;
        if (operation == PM4_ACQUIRE_MEM)
            dispatch_forget((struct range){0, UINT64_MAX});
        else if (operation != PM4_NOP)
            report_unsupported("the PM4 operation %#x", operation);
        at += sizeof header * ((header >> 16 & 0x3fff) + 2);
    }
}

static bool run_vendor_packet(struct engine *engine, const union aql_packet *packet) {
    if (packet->vendor.format == AQL_FORMAT_BARRIER_VALUE)
        return !packet->vendor.signal || aql_satisfies(value_of(engine, packet->vendor.signal) & packet->vendor.mask,
                                                       packet->vendor.cond, packet->vendor.value);
    if (packet->vendor.format != AQL_FORMAT_PM4)
        report_unsupported("AMD's AQL packets of format %u", packet->vendor.format);
    run_pm4(engine, packet->pm4.jump);
    return true;
}

static bool run(struct queue *queue, const union aql_packet *packet) {
    uint8_t type = (uint8_t)packet->dispatch.header;
    if (type == AQL_DISPATCH)
        return run_kernel(queue, &packet->dispatch);
    if (type == AQL_BARRIER_AND || type == AQL_BARRIER_OR)
        return passes_barrier(&queue->engine, packet->barrier.dep_signal, type == AQL_BARRIER_AND);
    if (type == AQL_VENDOR)
        return run_vendor_packet(&queue->engine, packet);
    raise_error(queue, BAD_PACKET);
    return false;
}

static void retire(struct queue *queue, uint64_t slot, uint64_t signal) {
    struct engine *engine = &queue->engine;
    __atomic_store_n((uint16_t *)engine_word(engine, slot, true), AQL_INVALID, __ATOMIC_RELEASE);
    engine_store_word(engine, queue->read_pointer, ++queue->read);
    if (signal) {
        engine_store_word(engine, SIGNAL_FIELD(signal, start_ts), queue->packet_began / CARD_NANOSECONDS_PER_TICK);
        engine_store_word(engine, SIGNAL_FIELD(signal, end_ts), clock_now() / CARD_NANOSECONDS_PER_TICK + 1);
        add_to_signal(engine, signal, UINT64_MAX);
    }
    queue->packet_began = queue->busy_until = 0;
}

bool aql_run_packet(struct queue *queue) {
    struct engine *engine = &queue->engine;
    union aql_packet packet;
    uint64_t slot = queue->ring + queue->read * sizeof packet % queue->ring_size;
    if ((uint8_t)engine_load_word(engine, slot) == AQL_INVALID)
        return false;
    engine_load(engine, slot, &packet, sizeof packet);
    if (packet.dispatch.completion_signal && !queue->packet_began)
        queue->packet_began = clock_now();
    if (engine->has_stopped || !run(queue, &packet) || engine->has_stopped)
        return false;
    retire(queue, slot, packet.dispatch.completion_signal);
    return true;
}
