#include "lib/program/model/object.h"

struct object *object_link(struct object *object) {
    if (object)
        object->links++;
    return object;
}

/* NOLINTBEGIN(misc-no-recursion): child graphs nest only so deep */
void node_free(struct node *node) {
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        object_unlink(node->objects[i]);
    object_unlink(node->child);
    object_unlink(node->memory);
}

void nodes_free(struct nodes *nodes) {
    ARRAY_EACH (node, nodes->list)
        node_free(node);
    ARRAY_FREE(nodes->list);
    ARRAY_FREE(nodes->edges);
}

void object_unlink(struct object *object) {
    if (!object || --object->links)
        return;
    storage_unlink(object->storage);
    ARRAY_FREE(object->mappings);
    free(object->recorded);
    nodes_free(&object->nodes);
    object_unlink(object->own_pool);
    ARRAY_FREE(object->settings.list);
    ARRAY_FREE(object->frontier.list);
    free(object);
}
/* NOLINTEND(misc-no-recursion) */

bool object_has_address(const struct object *object) {
    return kind_get(object->kind)->memory;
}

bool object_is_host_memory(const struct object *object) {
    return object && kind_get(object->kind)->is_on_host;
}

const uint64_t *settings_find(const struct settings *settings, uint64_t key) {
    ARRAY_EACH (setting, settings->list)
        if (setting->key == key)
            return &setting->value;
    return NULL;
}

void settings_put(struct settings *settings, uint64_t key, uint64_t value) {
    ARRAY_EACH (setting, settings->list)
        if (setting->key == key) {
            setting->value = value;
            return;
        }
    *ARRAY_PUSH(settings->list) = (struct keyed_value){key, value};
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

/* Among the mappings from `first` to `last`, as far as they exist. */
static size_t count_size_changes(const struct object *reservation, size_t first, size_t last) {
    size_t changes = 0;
    for (size_t i = first ? first : 1; i <= last && i < reservation->mappings.count; i++)
        changes += reservation->mappings.items[i].size != reservation->mappings.items[i - 1].size;
    return changes;
}

void object_add_mapping(struct object *reservation, struct mapping mapping) {
    size_t index = object_mapping_index(reservation, mapping.offset);
    reservation->size_changes -= count_size_changes(reservation, index, index);
    *ARRAY_INSERT(reservation->mappings, index) = mapping;
    reservation->size_changes += count_size_changes(reservation, index, index + 1);
}

void object_remove_mappings(struct object *reservation, size_t first, size_t count) {
    reservation->size_changes -= count_size_changes(reservation, first, first + count);
    ARRAY_REMOVE(reservation->mappings, first, count);
    reservation->size_changes += count_size_changes(reservation, first, first);
}
