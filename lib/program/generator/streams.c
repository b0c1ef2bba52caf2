/* Moves on streams and events, and the ordering that keeps each use of memory after the last. */
#include "lib/base/memory.h"
#include "lib/program/generator/state.h"

static struct snippet stream_name(const struct generator *generator, int stream) {
    return generator_name(generator, 's', generator->streams[stream].name);
}

struct snippet generator_stream_argument(const struct generator *generator, int stream) {
    struct snippet snippet = {""};
    if (stream == NULL_STREAM && generator->says_legacy && generator->lines % 2)
        TEXT_SET(snippet.text, " stream=legacy");
    else if (stream > NULL_STREAM && generator->streams[stream].per_thread)
        TEXT_SET(snippet.text, " stream=per_thread");
    else if (stream > NULL_STREAM)
        TEXT_SET(snippet.text, " stream=%s", stream_name(generator, stream).text);
    return snippet;
}

void generator_choose_special_streams(struct generator *generator) {
    generator->says_legacy = generator_chance(generator, 0.15) &&
                             generator->request->features & FEATURE_LEGACY_STREAM &&
                             !generator_avoids(generator, RULE_STREAM_LEGACY);
    if (generator_chance(generator, 0.2) && !generator_avoids(generator, RULE_STREAM_PER_THREAD))
        generator->streams[1] =
            (struct generator_stream){++generator->names, .kept = true, .blocking = true, .per_thread = true};
}

int generator_pick_stream(struct generator *generator) {
    return GENERATOR_PICK(generator, generator->streams, true);
}

static void hand_over(struct generator *generator, int from, int to) {
    for (size_t i = 0; i < GENERATOR_BUFFERS; i++)
        if (generator->buffers[i].user == from)
            generator->buffers[i].user = to;
    for (size_t i = 0; i < GENERATOR_HANDLES; i++)
        if (generator->handles[i].user == from)
            generator->handles[i].user = to;
}

static bool create_event(struct generator *generator) {
    static const char *const flags[] = {"", "", " flags=untimed", " flags=blocking", " flags=blocking+untimed"};
    int slot = GENERATOR_PICK(generator, generator->events, false);
    if (slot < 0)
        return false;
    generator->events[slot].name = ++generator->names;
    generator_line(generator, "%s = event_create%s", generator_name(generator, 'e', generator->names).text,
                   flags[generator_below(generator, COUNT_OF(flags))]);
    return true;
}

static struct snippet record_event(struct generator *generator, int stream) {
    if (GENERATOR_PICK(generator, generator->events, true) < 0)
        create_event(generator);
    struct snippet event =
        generator_name(generator, 'e', generator->events[GENERATOR_PICK(generator, generator->events, true)].name);
    generator_line(generator, "event_record event=%s%s", event.text, generator_stream_argument(generator, stream).text);
    return event;
}

static void wait_on_host(struct generator *generator, int stream, bool by_event) {
    if (by_event)
        generator_line(generator, "event_sync event=%s", record_event(generator, stream).text);
    else
        generator_line(generator, "stream_sync%s", generator_stream_argument(generator, stream).text);
    hand_over(generator, stream, IDLE);
}

static void wait_on_stream(struct generator *generator, int stream, int other) {
    struct snippet event = record_event(generator, other);
    generator_line(generator, "stream_wait%s event=%s", generator_stream_argument(generator, stream).text, event.text);
}

static bool are_ordered_by_default(const struct generator *generator, int a, int b) {
    return generator->streams[a].blocking && generator->streams[b].blocking && (a == NULL_STREAM || b == NULL_STREAM);
}

void generator_order(struct generator *generator, const struct area *area, int stream) {
    for (unsigned i = 0; i < area->user_count; i++) {
        int user = *area->users[i];
        if (user == IDLE)
            continue;
        bool on_host = stream == IDLE || area->kind == PAGEABLE_MEMORY;
        if (!on_host &&
            (user == stream || (!area->needs_explicit_order && are_ordered_by_default(generator, user, stream))))
            continue;
        if (on_host || generator_chance(generator, 0.15))
            wait_on_host(generator, user, generator_chance(generator, 0.2));
        else
            wait_on_stream(generator, stream, user);
    }
}

void generator_sync_kept(struct generator *generator) {
    for (size_t i = 0; i < GENERATOR_BUFFERS; i++)
        if (generator->buffers[i].name && generator->buffers[i].user != IDLE)
            wait_on_host(generator, generator->buffers[i].user, false);
}

bool generator_create_stream(struct generator *generator) {
    static const char *const priorities[] = {"", "", "", " priority=high", " priority=low"};
    int slot = GENERATOR_PICK(generator, generator->streams, false);
    if (slot < 0)
        return false;
    bool blocking = generator_chance(generator, 0.4);
    generator->streams[slot] = (struct generator_stream){++generator->names, false, blocking};
    generator_line(generator, "%s = stream_create%s%s", stream_name(generator, slot).text,
                   blocking ? "" : " flags=nonblocking", priorities[generator_below(generator, COUNT_OF(priorities))]);
    return true;
}

static bool sync_device(struct generator *generator) {
    generator_line(generator, "device_sync");
    for (int stream = 0; stream < GENERATOR_STREAMS; stream++)
        hand_over(generator, stream, IDLE);
    return true;
}

/* A stream may be destroyed with work in flight, which then only the whole device can wait for. */
static void destroy_stream_at(struct generator *generator, int stream) {
    bool busy = generator_chance(generator, generator->request->is_for_chaos ? 0.6 : 0.3) &&
                !generator_avoids(generator, RULE_STREAM_BUSY);
    if (!busy)
        wait_on_host(generator, stream, false);
    else if (generator->request->is_for_chaos)
        generator_add_checked_work(generator, stream);
    generator_line(generator, "stream_destroy stream=%s", stream_name(generator, stream).text);
    generator->streams[stream].name = 0;
    if (busy)
        sync_device(generator);
}

static bool destroy_stream(struct generator *generator) {
    int stream = generator_pick_stream(generator);
    if (generator->streams[stream].kept)
        return false;
    destroy_stream_at(generator, stream);
    return true;
}

static bool churn_stream(struct generator *generator) {
    struct snippet stream = generator_name(generator, 's', ++generator->names);
    generator_line(generator, "%s = stream_create%s", stream.text,
                   generator_chance(generator, 0.5) ? " flags=nonblocking" : "");
    generator_line(generator, "stream_destroy stream=%s", stream.text);
    return true;
}

static bool destroy_event(struct generator *generator) {
    int slot = GENERATOR_PICK(generator, generator->events, true);
    if (slot < 0)
        return false;
    generator_line(generator, "event_destroy event=%s",
                   generator_name(generator, 'e', generator->events[slot].name).text);
    generator->events[slot].name = 0;
    return true;
}

void generator_destroy_streams(struct generator *generator) {
    for (int stream = 0; stream < GENERATOR_STREAMS; stream++)
        if (generator->streams[stream].name && !generator->streams[stream].kept)
            destroy_stream_at(generator, stream);
}

void generator_destroy_events(struct generator *generator) {
    while (destroy_event(generator))
        ;
}

static bool sync_stream(struct generator *generator) {
    wait_on_host(generator, generator_pick_stream(generator), false);
    return true;
}

static bool sync_event(struct generator *generator) {
    wait_on_host(generator, generator_pick_stream(generator), true);
    return true;
}

static bool chain_streams(struct generator *generator) {
    int stream = generator_pick_stream(generator);
    wait_on_stream(generator, stream, generator_pick_stream(generator));
    return true;
}

static bool query_device(struct generator *generator) {
    static const char *const queries[] = {"device_properties", "set_device"};
    if (generator_chance(generator, 0.4))
        generator_line(generator, generator_chance(generator, 0.5) || generator_avoids(generator, RULE_MEM_INFO)
                                      ? "device_count"
                                      : "mem_info");
    else
        generator_line(generator, "%s device=%d", queries[generator_below(generator, COUNT_OF(queries))],
                       generator->device);
    return true;
}

static bool query_stream(struct generator *generator) {
    int stream = generator_pick_stream(generator);
    if (generator_chance(generator, 0.3) && !generator_avoids(generator, RULE_QUERY_IDLE))
        wait_on_host(generator, stream, false);
    generator_line(generator, "stream_query%s", generator_stream_argument(generator, stream).text);
    return true;
}

static bool query_event(struct generator *generator) {
    struct snippet event = record_event(generator, generator_pick_stream(generator));
    if (generator_chance(generator, 0.3) && !generator_avoids(generator, RULE_QUERY_IDLE))
        generator_line(generator, "event_sync event=%s", event.text);
    generator_line(generator, "event_query event=%s", event.text);
    return true;
}

/* What follows on this stream is then surely still in flight when the next calls are made. */
static bool spin(struct generator *generator) {
    struct snippet stream = generator_stream_argument(generator, generator_pick_stream(generator));
    generator_line(generator, "spin time=%uus%s", 20U << generator_below(generator, 7), stream.text);
    return true;
}

const struct move stream_moves[] = {
    {generator_create_stream, CATEGORY_STREAM, 5},
    {destroy_stream, CATEGORY_STREAM, 4},
    {churn_stream, CATEGORY_STREAM, 1},
    {sync_stream, CATEGORY_STREAM, 2},
    {create_event, CATEGORY_EVENT, 3},
    {destroy_event, CATEGORY_EVENT, 3},
    {sync_event, CATEGORY_EVENT, 1},
    {chain_streams, CATEGORY_EVENT, 5},
    {sync_device, CATEGORY_DEVICE, 6},
    {query_device, CATEGORY_DEVICE, 4},
    {query_stream, CATEGORY_STREAM, 2},
    {spin, CATEGORY_STREAM, 1},
    {query_event, CATEGORY_EVENT, 1},
    {0},
};
