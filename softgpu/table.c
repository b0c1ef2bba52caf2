#include "softgpu/table.h"

#include <sys/param.h>

uint32_t table_add(struct table *table, void *object) {
    while (table->first_free < table->slots.count && table->slots.items[table->first_free])
        table->first_free++;
    if (table->first_free == table->slots.count)
        (void)ARRAY_PUSH(table->slots);
    table->slots.items[table->first_free++] = object;
    return (uint32_t)table->first_free;
}

void *table_find(const struct table *table, uint64_t number) {
    return number - 1 < table->slots.count ? table->slots.items[number - 1] : NULL;
}

void table_remove(struct table *table, uint32_t number) {
    table->slots.items[number - 1] = NULL;
    table->first_free = MIN(table->first_free, (size_t)number - 1);
}
