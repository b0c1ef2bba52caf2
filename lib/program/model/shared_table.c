#include "lib/program/model/shared_table.h"

static void go_blind(struct model *model, struct storage *storage) {
    storage->blind = true;
    model->epoch += storage_is_busy(storage, false, &model->order.finished);
}

void shared_table_share(struct model *model, struct storage *storage) {
    if (storage->shared_entry || storage->blind)
        return;
    uint64_t index = model->shared_table ? model->shared_table->taken++ : SHARED_TABLE_ENTRIES;
    if (index >= SHARED_TABLE_ENTRIES) {
        go_blind(model, storage);
        return;
    }
    storage->shared_entry = &model->shared_table->entries[index];
    *ARRAY_PUSH(model->shared) = storage_link(storage);
    shared_table_note_write(model, storage);
    shared_table_refresh(model);
}

struct fd_info shared_table_describe(const struct model *model, const struct object *descriptor) {
    const struct shared_entry *shared_entry = descriptor->storage->shared_entry;
    return (struct fd_info){descriptor->size, descriptor->device,
                            shared_entry ? (uint32_t)(shared_entry - model->shared_table->entries) + 1 : 0,
                            descriptor->cargo, descriptor->exporter};
}

struct storage *shared_table_receive(struct model *model, struct fd_info fd_info) {
    bool listed = model->shared_table && fd_info.shared_entry && fd_info.shared_entry <= SHARED_TABLE_ENTRIES;
    struct shared_entry *shared_entry = listed ? &model->shared_table->entries[fd_info.shared_entry - 1] : NULL;
    ARRAY_EACH (known, model->shared)
        if ((*known)->shared_entry == shared_entry)
            return storage_link(*known);
    struct storage *storage = storage_new(fd_info.size);
    storage->blind = true;
    storage->shared_entry = shared_entry;
    if (shared_entry)
        *ARRAY_PUSH(model->shared) = storage_link(storage);
    return storage;
}

void shared_table_note_write(struct model *model, struct storage *storage) {
    if (!storage->shared_entry)
        return;
    uint64_t before = storage->shared_entry->writes++;
    if (!storage->blind && before != storage->writes_seen)
        go_blind(model, storage);
    storage->writes_seen = before + 1;
    storage->unpublished = true;
}

void shared_table_note_freed(struct model *model, struct storage *storage) {
    shared_table_share(model, storage);
    if (!storage->shared_entry)
        return;
    storage->shared_entry->is_freed = true;
    storage->shared_entry->writes++;
    storage->unpublished = false;
}

bool shared_table_has_lost(const struct object *object) {
    const struct shared_entry *entry = object && object->storage ? object->storage->shared_entry : NULL;
    return entry && (entry->is_freed || entry->is_orphaned);
}

static void publish(const struct model *model, struct storage *storage, uint32_t gate) {
    struct shared_entry *shared_entry = storage->shared_entry;
    shared_entry->gate = gate;
    shared_entry->count = 0;
    ARRAY_EACH (content, storage->contents)
        if (content->epoch == model->epoch && shared_entry->count < SHARED_ENTRY_CONTENTS)
            shared_entry->contents[shared_entry->count++] = *content;
    shared_entry->published = storage->writes_seen;
    storage->unpublished = gate;
}

static uint32_t gate_of(const struct model *model, const struct object *event) {
    return event->storage && event->storage->shared_entry
               ? (uint32_t)(event->storage->shared_entry - model->shared_table->entries) + 1
               : 0;
}

static bool follows_writes(const struct clock *clock, const struct storage *storage) {
    ARRAY_EACH (touch, storage->touches)
        if (!touch_is_before(touch, clock))
            return false;
    return true;
}

unsigned shared_table_count_records(const struct object *event) {
    const struct shared_entry *entry = event->imported ? event->storage->shared_entry : NULL;
    return event->records + (entry ? entry->records : 0);
}

void shared_table_publish_behind(struct model *model, const struct object *event) {
    ARRAY_EACH (storage, model->shared)
        if (gate_of(model, event) && !(*storage)->blind && (*storage)->unpublished &&
            follows_writes(event->recorded, *storage))
            publish(model, *storage, gate_of(model, event));
}

void shared_table_approach(struct model *model, const struct object *event) {
    ARRAY_EACH (storage, model->shared) {
        uint64_t published = (*storage)->shared_entry->published;
        uint32_t gate = (*storage)->shared_entry->gate;
        (*storage)->approached = gate && gate == gate_of(model, event) && model->threads == 1 ? published : 0;
    }
}

/* For a stream it counts as a write of that stream's, so that no other is taken to follow it. */
void shared_table_pass(struct model *model, struct timeline *stream) {
    struct clock before;
    ARRAY_EACH (storage, model->shared) {
        if (!(*storage)->approached)
            continue;
        (*storage)->passed = (*storage)->approached;
        (*storage)->approached = 0;
        if (!stream)
            continue;
        order_begin_mark(stream, &before);
        uint64_t tick = order_finish_work(stream, &before);
        *ARRAY_PUSH((*storage)->touches) = (struct touch){0, (*storage)->size, true, NULL, stream->index, tick};
    }
}

/* The contents change only after another write, so they were whole if the count still stands afterwards. */
static void adopt(const struct model *model, struct storage *storage) {
    const struct shared_entry *shared_entry = storage->shared_entry;
    uint64_t writes = shared_entry->writes;
    if (shared_entry->published != writes || (shared_entry->gate && storage->passed != writes))
        return;
    storage->contents.count = 0;
    for (size_t i = 0; i < shared_entry->count && i < SHARED_ENTRY_CONTENTS; i++) {
        struct content content = shared_entry->contents[i];
        content.epoch = model->epoch;
        *ARRAY_PUSH(storage->contents) = content;
    }
    atomic_thread_fence(memory_order_acquire);
    storage->blind = shared_entry->writes != writes;
    storage->writes_seen = writes;
    storage->unpublished = false;
}

static void refresh(struct model *model, struct storage *storage) {
    if (model->is_doomed && storage->is_exported)
        storage->shared_entry->is_orphaned = true;
    if (storage->records)
        storage->shared_entry->records = storage->records;
    /* An undefined call may have written anywhere. */
    if (model->undefined)
        storage->shared_entry->writes++;
    if (!storage->blind && storage->shared_entry->writes != storage->writes_seen)
        go_blind(model, storage);
    if (storage->blind)
        adopt(model, storage);
    else if (storage->unpublished && !storage_is_busy(storage, true, &model->order.finished))
        publish(model, storage, 0);
}

void shared_table_refresh(struct model *model) {
    size_t kept = 0;
    ARRAY_EACH (storage, model->shared) {
        refresh(model, *storage);
        if ((*storage)->links > 1)
            model->shared.items[kept++] = *storage;
        else
            storage_unlink(*storage);
    }
    model->shared.count = kept;
}
