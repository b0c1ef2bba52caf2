#include "softgpu/sdma.h"

#include "lib/base/clock.h"
#include "softgpu/card.h"
#include "softgpu/events.h"
#include "softgpu/report.h"

#include <sys/param.h>

/* The low half of a packet's first word: the sub-operation, then the operation. */
enum {
    NOP = 0x000,
    COPY_LINEAR = 0x001,
    COPY_RECTANGLE = 0x401,
    FENCE = 0x005,
    TRAP = 0x006,
    POLL = 0x008,
    ATOMIC = 0x00a,
    FILL = 0x00b,
    TIMESTAMP = 0x20d,
    CACHE_CONTROL = 0x111,
};

enum { LONGEST_PACKET = 13, POLL_FOR_EQUAL = 3, ATOMIC_ADD_64 = 47 };

static uint64_t pair(const uint32_t *words) {
    return words[0] | (uint64_t)words[1] << 32;
}

static uint64_t bits(uint32_t word, unsigned first, unsigned count) {
    return word >> first & ((UINT64_C(1) << count) - 1);
}

/* gfx12 has moved the bounds between a rectangle's fields. */
static const struct widths {
    unsigned xy, z, row_pitch, slice_pitch;
} older_widths = {14, 11, 19, 28}, gfx12_widths = {16, 14, 16, 32};

/* An address, x and y, z and the row pitch, and the slice pitch. All but the address count elements. */
static struct engine_side read_side(const uint32_t *words, const struct widths *widths, unsigned shift) {
    uint64_t row_pitch = (bits(words[3], 32 - widths->row_pitch, widths->row_pitch) + 1) << shift;
    uint64_t slice_pitch = (bits(words[4], 0, widths->slice_pitch) + 1) << shift;
    uint64_t start = pair(words) + (bits(words[2], 0, widths->xy) << shift) +
                     bits(words[2], 16, widths->xy) * row_pitch + bits(words[3], 0, widths->z) * slice_pitch;
    return (struct engine_side){start, row_pitch, slice_pitch};
}

static struct engine_box read_rectangle(const uint32_t *packet) {
    const struct widths *widths = card.major >= 12 ? &gfx12_widths : &older_widths;
    unsigned shift = packet[0] >> 29;
    return (struct engine_box){.from = read_side(packet + 1, widths, shift),
                               .to = read_side(packet + 6, widths, shift),
                               .row_size = (bits(packet[11], 0, widths->xy) + 1) << shift,
                               .rows = bits(packet[11], 16, widths->xy) + 1,
                               .slices = bits(packet[12], 0, widths->z) + 1};
}

static void copy(struct engine *engine, struct engine_box box) {
    if (!engine_begin(engine, SOFTGPU_COPY, &(bool){false}))
        return;
    engine_copy_box(engine, &box);
    engine_finish(engine, SOFTGPU_COPY);
}

/* A poll packet without its top bit polls a register, which is how ROCr flushes the host data path. */
static bool poll_is_over(struct engine *engine, const uint32_t *packet) {
    if (!bits(packet[0], 31, 1))
        return true;
    if (bits(packet[0], 28, 3) != POLL_FOR_EQUAL)
        report_unsupported("the SDMA poll %#x", packet[0]);
    uint32_t value = __atomic_load_n((uint32_t *)engine_word(engine, pair(packet + 1), false), __ATOMIC_ACQUIRE);
    return (value & packet[4]) == packet[3];
}

static void add(struct engine *engine, const uint32_t *packet) {
    if (bits(packet[0], 25, 7) != ATOMIC_ADD_64)
        report_unsupported("the SDMA atomic %#x", packet[0]);
    __atomic_add_fetch((uint64_t *)engine_word(engine, pair(packet + 1), true), pair(packet + 3), __ATOMIC_ACQ_REL);
}

/* Returns the packet's length in words, or 0 if it must wait. */
static uint64_t run(struct engine *engine, const uint32_t *packet) {
    switch ((uint16_t)packet[0]) {
    case NOP:
        return 1 + bits(packet[0], 16, 14);
    case COPY_LINEAR:
        copy(engine, (struct engine_box){{pair(packet + 5)}, {pair(packet + 3)}, bits(packet[1], 0, 30) + 1, 1, 1});
        return 7;
    case COPY_RECTANGLE:
        copy(engine, read_rectangle(packet));
        return LONGEST_PACKET;
    case FENCE:
        __atomic_store_n((uint32_t *)engine_word(engine, pair(packet + 1), true), packet[3], __ATOMIC_RELEASE);
        return 4;
    case TRAP:
        events_set((uint32_t)bits(packet[1], 0, 28));
        return 2;
    case POLL:
        return poll_is_over(engine, packet) ? 6 : 0;
    case ATOMIC:
        add(engine, packet);
        return 8;
    case FILL:
        engine_fill_words(engine, pair(packet + 1), (bits(packet[4], 2, 28) + 1) * sizeof *packet, packet[3]);
        return 5;
    case TIMESTAMP:
        engine_store_word(engine, pair(packet + 1), clock_now() / CARD_NANOSECONDS_PER_TICK);
        return 3;
    case CACHE_CONTROL:
        return 5;
    default:
        report_unsupported("the SDMA packet %#x", packet[0]);
    }
}

/* One copy is several packets, so this goes on to the next until it meets a wait or has moved some data. ROCr lets no
 * packet wrap around the ring. */
bool sdma_run_packet(struct queue *queue) {
    struct engine *engine = &queue->engine;
    uint64_t first = queue->read;
    for (engine->written.size = 0; queue->read < queue->limit && !engine->written.size;) {
        uint32_t packet[LONGEST_PACKET] = {0};
        uint64_t offset = queue->read % queue->ring_size;
        engine_load(engine, queue->ring + offset, packet, MIN(sizeof packet, queue->ring_size - offset));
        uint64_t length = run(engine, packet);
        if (!length || engine->has_stopped)
            break;
        queue->read += length * sizeof *packet;
        engine_store_word(engine, queue->read_pointer, queue->read);
    }
    return queue->read != first;
}
