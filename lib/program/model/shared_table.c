#include "lib/program/model/shared_table.h"

static void go_blind(struct model *model, struct storage *storage) {
    storage->blind = true;
    model->epoch += storage_is_busy(storage, false, &model->order.finished);
}

void board_share(struct model *model, struct storage *storage) {
    if (storage->notice || storage->blind)
        return;
    uint64_t index = model->board ? model->board->taken++ : BOARD_NOTICES;
    if (index >= BOARD_NOTICES) {
        go_blind(model, storage);
        return;
    }
    storage->notice = &model->board->notices[index];
    *ARRAY_PUSH(model->shared) = storage_link(storage);
    board_note_write(model, storage);
    board_refresh(model);
}

struct parcel board_parcel(const struct model *model, const struct object *descriptor) {
    const struct notice *notice = descriptor->storage->notice;
    return (struct parcel){descriptor->size, descriptor->device,
                           notice ? (uint32_t)(notice - model->board->notices) + 1 : 0};
}

struct storage *board_receive(struct model *model, struct parcel parcel) {
    bool listed = model->board && parcel.notice && parcel.notice <= BOARD_NOTICES;
    struct notice *notice = listed ? &model->board->notices[parcel.notice - 1] : NULL;
    ARRAY_EACH (known, model->shared)
        if ((*known)->notice == notice)
            return storage_link(*known);
    struct storage *storage = storage_new(parcel.size);
    storage->blind = true;
    storage->notice = notice;
    if (notice)
        *ARRAY_PUSH(model->shared) = storage_link(storage);
    return storage;
}

void board_note_write(struct model *model, struct storage *storage) {
    if (!storage->notice)
        return;
    uint64_t before = storage->notice->writes++;
    if (!storage->blind && before != storage->writes_seen)
        go_blind(model, storage);
    storage->writes_seen = before + 1;
    storage->unpublished = true;
}

static void publish(const struct model *model, struct storage *storage) {
    struct notice *notice = storage->notice;
    notice->count = 0;
    ARRAY_EACH (content, storage->contents)
        if (content->epoch == model->epoch && notice->count < NOTICE_CONTENTS)
            notice->contents[notice->count++] = *content;
    notice->published = storage->writes_seen;
    storage->unpublished = false;
}

/* The contents change only after another write, so they were whole if the count still stands afterwards. */
static void adopt(const struct model *model, struct storage *storage) {
    const struct notice *notice = storage->notice;
    uint64_t writes = notice->writes;
    if (notice->published != writes)
        return;
    storage->contents.count = 0;
    for (size_t i = 0; i < notice->count && i < NOTICE_CONTENTS; i++) {
        struct content content = notice->contents[i];
        content.epoch = model->epoch;
        *ARRAY_PUSH(storage->contents) = content;
    }
    atomic_thread_fence(memory_order_acquire);
    storage->blind = notice->writes != writes;
    storage->writes_seen = writes;
    storage->unpublished = false;
}

static void refresh(struct model *model, struct storage *storage) {
    /* An undefined call may have written anywhere. */
    if (model->undefined)
        storage->notice->writes++;
    if (!storage->blind && storage->notice->writes != storage->writes_seen)
        go_blind(model, storage);
    if (storage->blind)
        adopt(model, storage);
    else if (storage->unpublished && !storage_is_busy(storage, true, &model->order.finished))
        publish(model, storage);
}

void board_refresh(struct model *model) {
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
