#include "program/model/object.h"

struct object *object_link(struct object *object) {
    if (object)
        object->links++;
    return object;
}

void object_unlink(struct object *object) {
    if (!object || --object->links)
        return;
    storage_unlink(object->storage);
    ARRAY_FREE(object->mappings);
    free(object->recorded);
    free(object);
}

bool object_has_address(const struct object *object) {
    return object->kind == OBJECT_RESERVATION || object->kind >= OBJECT_DEVICE_MEMORY;
}

bool object_is_host_memory(const struct object *object) {
    return object && object->kind >= OBJECT_PINNED_MEMORY;
}

size_t object_mapping_index(const struct object *reservation, uint64_t offset) {
    size_t low = 0;
    for (size_t high = reservation->mappings.count; low < high;) {
        size_t middle = (low + high) / 2;
        const struct mapping *mapping = &reservation->mappings.items[middle];
        if (mapping->offset + mapping->size <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct mapping *object_mapping_at(const struct object *reservation, uint64_t offset) {
    size_t index = object_mapping_index(reservation, offset);
    bool found = index < reservation->mappings.count && reservation->mappings.items[index].offset <= offset;
    return found ? &reservation->mappings.items[index] : NULL;
}
