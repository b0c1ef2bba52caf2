/* Moves on streams and events, and the ordering that keeps each use of memory after the last. */
#include "lib/base/memory.h"
#include "lib/program/generator/draft.h"

static struct phrase stream_name(const struct draft *draft, int stream) {
    return draft_name(draft, 's', draft->streams[stream].name);
}

struct phrase draft_stream_argument(const struct draft *draft, int stream) {
    struct phrase phrase = {""};
    if (stream == NULL_STREAM && draft->says_legacy && draft->lines % 2)
        TEXT_SET(phrase.text, " stream=legacy");
    else if (stream > NULL_STREAM && draft->streams[stream].per_thread)
        TEXT_SET(phrase.text, " stream=per_thread");
    else if (stream > NULL_STREAM)
        TEXT_SET(phrase.text, " stream=%s", stream_name(draft, stream).text);
    return phrase;
}

void draft_choose_special_streams(struct draft *draft) {
    draft->says_legacy = draft_chance(draft, 0.15) && draft->request->features & FEATURE_LEGACY_STREAM &&
                         !draft_avoids(draft, RULE_STREAM_LEGACY);
    if (draft_chance(draft, 0.2) && !draft_avoids(draft, RULE_STREAM_PER_THREAD))
        draft->streams[1] = (struct draft_stream){++draft->names, .kept = true, .blocking = true, .per_thread = true};
}

int draft_pick_stream(struct draft *draft) {
    return DRAFT_PICK(draft, draft->streams, true);
}

static void hand_over(struct draft *draft, int from, int to) {
    for (size_t i = 0; i < DRAFT_BUFFERS; i++)
        if (draft->buffers[i].user == from)
            draft->buffers[i].user = to;
    for (size_t i = 0; i < DRAFT_HANDLES; i++)
        if (draft->handles[i].user == from)
            draft->handles[i].user = to;
}

static bool create_event(struct draft *draft) {
    static const char *const flags[] = {"", "", " flags=untimed", " flags=blocking", " flags=blocking+untimed"};
    int slot = DRAFT_PICK(draft, draft->events, false);
    if (slot < 0)
        return false;
    draft->events[slot].name = ++draft->names;
    draft_line(draft, "%s = event_create%s", draft_name(draft, 'e', draft->names).text,
               flags[draft_below(draft, COUNT_OF(flags))]);
    return true;
}

static struct phrase record_event(struct draft *draft, int stream) {
    if (DRAFT_PICK(draft, draft->events, true) < 0)
        create_event(draft);
    struct phrase event = draft_name(draft, 'e', draft->events[DRAFT_PICK(draft, draft->events, true)].name);
    draft_line(draft, "event_record event=%s%s", event.text, draft_stream_argument(draft, stream).text);
    return event;
}

static void wait_on_host(struct draft *draft, int stream, bool by_event) {
    if (by_event)
        draft_line(draft, "event_sync event=%s", record_event(draft, stream).text);
    else
        draft_line(draft, "stream_sync%s", draft_stream_argument(draft, stream).text);
    hand_over(draft, stream, IDLE);
}

static void wait_on_stream(struct draft *draft, int stream, int other) {
    struct phrase event = record_event(draft, other);
    draft_line(draft, "stream_wait%s event=%s", draft_stream_argument(draft, stream).text, event.text);
}

static bool are_ordered_by_default(const struct draft *draft, int a, int b) {
    return draft->streams[a].blocking && draft->streams[b].blocking && (a == NULL_STREAM || b == NULL_STREAM);
}

void draft_order(struct draft *draft, const struct area *area, int stream) {
    for (unsigned i = 0; i < area->user_count; i++) {
        int user = *area->users[i];
        if (user == IDLE)
            continue;
        bool on_host = stream == IDLE || area->kind == PAGEABLE_MEMORY;
        if (!on_host &&
            (user == stream || (!area->needs_explicit_order && are_ordered_by_default(draft, user, stream))))
            continue;
        if (on_host || draft_chance(draft, 0.15))
            wait_on_host(draft, user, draft_chance(draft, 0.2));
        else
            wait_on_stream(draft, stream, user);
    }
}

void draft_sync_kept(struct draft *draft) {
    for (size_t i = 0; i < DRAFT_BUFFERS; i++)
        if (draft->buffers[i].name && draft->buffers[i].user != IDLE)
            wait_on_host(draft, draft->buffers[i].user, false);
}

bool draft_create_stream(struct draft *draft) {
    static const char *const priorities[] = {"", "", "", " priority=high", " priority=low"};
    int slot = DRAFT_PICK(draft, draft->streams, false);
    if (slot < 0)
        return false;
    bool blocking = draft_chance(draft, 0.4);
    draft->streams[slot] = (struct draft_stream){++draft->names, false, blocking};
    draft_line(draft, "%s = stream_create%s%s", stream_name(draft, slot).text, blocking ? "" : " flags=nonblocking",
               priorities[draft_below(draft, COUNT_OF(priorities))]);
    return true;
}

static bool sync_device(struct draft *draft) {
    draft_line(draft, "device_sync");
    for (int stream = 0; stream < DRAFT_STREAMS; stream++)
        hand_over(draft, stream, IDLE);
    return true;
}

/* A stream may be destroyed with work in flight, which then only the whole device can wait for. */
static void destroy_stream_at(struct draft *draft, int stream) {
    bool busy = draft_chance(draft, 0.3) && !draft_avoids(draft, RULE_STREAM_BUSY);
    if (!busy)
        wait_on_host(draft, stream, false);
    draft_line(draft, "stream_destroy stream=%s", stream_name(draft, stream).text);
    draft->streams[stream].name = 0;
    if (busy)
        sync_device(draft);
}

static bool destroy_stream(struct draft *draft) {
    int stream = draft_pick_stream(draft);
    if (draft->streams[stream].kept)
        return false;
    destroy_stream_at(draft, stream);
    return true;
}

static bool churn_stream(struct draft *draft) {
    struct phrase stream = draft_name(draft, 's', ++draft->names);
    draft_line(draft, "%s = stream_create%s", stream.text, draft_chance(draft, 0.5) ? " flags=nonblocking" : "");
    draft_line(draft, "stream_destroy stream=%s", stream.text);
    return true;
}

static bool destroy_event(struct draft *draft) {
    int slot = DRAFT_PICK(draft, draft->events, true);
    if (slot < 0)
        return false;
    draft_line(draft, "event_destroy event=%s", draft_name(draft, 'e', draft->events[slot].name).text);
    draft->events[slot].name = 0;
    return true;
}

void draft_destroy_streams(struct draft *draft) {
    for (int stream = 0; stream < DRAFT_STREAMS; stream++)
        if (draft->streams[stream].name && !draft->streams[stream].kept)
            destroy_stream_at(draft, stream);
}

void draft_destroy_events(struct draft *draft) {
    while (destroy_event(draft))
        ;
}

static bool sync_stream(struct draft *draft) {
    wait_on_host(draft, draft_pick_stream(draft), false);
    return true;
}

static bool sync_event(struct draft *draft) {
    wait_on_host(draft, draft_pick_stream(draft), true);
    return true;
}

static bool chain_streams(struct draft *draft) {
    int stream = draft_pick_stream(draft);
    wait_on_stream(draft, stream, draft_pick_stream(draft));
    return true;
}

static bool query_device(struct draft *draft) {
    static const char *const queries[] = {"device_properties", "set_device"};
    if (draft_chance(draft, 0.4))
        draft_line(draft, draft_chance(draft, 0.5) || draft_avoids(draft, RULE_MEM_INFO) ? "device_count" : "mem_info");
    else
        draft_line(draft, "%s device=%d", queries[draft_below(draft, COUNT_OF(queries))], draft->device);
    return true;
}

static bool query_stream(struct draft *draft) {
    int stream = draft_pick_stream(draft);
    if (draft_chance(draft, 0.3) && !draft_avoids(draft, RULE_QUERY_IDLE))
        wait_on_host(draft, stream, false);
    draft_line(draft, "stream_query%s", draft_stream_argument(draft, stream).text);
    return true;
}

static bool query_event(struct draft *draft) {
    struct phrase event = record_event(draft, draft_pick_stream(draft));
    if (draft_chance(draft, 0.3) && !draft_avoids(draft, RULE_QUERY_IDLE))
        draft_line(draft, "event_sync event=%s", event.text);
    draft_line(draft, "event_query event=%s", event.text);
    return true;
}

/* What follows on this stream is then surely still in flight when the next calls are made. */
static bool spin(struct draft *draft) {
    struct phrase stream = draft_stream_argument(draft, draft_pick_stream(draft));
    draft_line(draft, "spin time=%uus%s", 20U << draft_below(draft, 7), stream.text);
    return true;
}

const struct move stream_moves[] = {
    {draft_create_stream, THEME_STREAM, 5}, {destroy_stream, THEME_STREAM, 4},
    {churn_stream, THEME_STREAM, 1},        {sync_stream, THEME_STREAM, 2},
    {create_event, THEME_EVENT, 3},         {destroy_event, THEME_EVENT, 3},
    {sync_event, THEME_EVENT, 1},           {chain_streams, THEME_EVENT, 5},
    {sync_device, THEME_DEVICE, 6},         {query_device, THEME_DEVICE, 4},
    {query_stream, THEME_STREAM, 2},        {spin, THEME_STREAM, 1},
    {query_event, THEME_EVENT, 1},          {0},
};
