#include "program/model/object.h"

struct object *object_link(struct object *object) {
    if (object)
        object->links++;
    return object;
}

/* NOLINTBEGIN(misc-no-recursion): a node names only memory, which has no nodes */
void nodes_free(struct nodes *nodes) {
    ARRAY_EACH (node, nodes->list)
        for (size_t i = 0; i < MAX_ARGUMENTS; i++)
            object_unlink(node->objects[i]);
    ARRAY_FREE(nodes->list);
}

void object_unlink(struct object *object) {
    if (!object || --object->links)
        return;
    storage_unlink(object->storage);
    ARRAY_FREE(object->mappings);
    free(object->recorded);
    nodes_free(&object->nodes);
    free(object);
}
/* NOLINTEND(misc-no-recursion) */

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
