#include "supervisor/process/devices.h"

#include "lib/base/memory.h"
#include "lib/base/units.h"

#include <string.h>

struct entries {
    unsigned count;
    char names[DEVICES_MOST][64];
};

static bool is_chosen(const struct device_choice *choice, unsigned number) {
    return memchr(choice->numbers, (int)number, choice->count) != NULL;
}

bool devices_parse(const char *text, struct device_choice *choice, struct error *error) {
    char *all = memory_copy_string(text);
    bool good = true;
    choice->count = 0;
    for (char *rest = all, *one; good && (one = strsep(&rest, ","));) {
        uint64_t number = 0;
        good = units_parse_count(one, 0, DEVICES_MOST - 1, &number, error) &&
               (!is_chosen(choice, (unsigned)number) || error_set(error, "'%s' names a GPU twice", text));
        if (good)
            choice->numbers[choice->count++] = (uint8_t)number;
    }
    free(all);
    return good;
}

static bool is_repeat(const struct entries *entries) {
    for (unsigned i = 0; i < entries->count; i++)
        if (strcmp(entries->names[i], entries->names[entries->count]) == 0)
            return true;
    return false;
}

/* With no list, every GPU is allowed. HIP passes over an entry that it has seen. */
static void read_entries(const char *list, struct entries *entries) {
    for (; !list && entries->count < DEVICES_MOST; entries->count++)
        TEXT_SET(entries->names[entries->count], "%u", entries->count);
    for (const char *at = list; at && *at && *at != ',' && *at != '-' && entries->count < DEVICES_MOST;) {
        size_t length = strcspn(at, ",");
        TEXT_SET(entries->names[entries->count], "%.*s", (int)length, at);
        entries->count += !is_repeat(entries);
        at += length + (at[length] == ',');
    }
}

static void add_entry(struct visibility *visibility, const char *variable, const char *entry) {
    text_print(&visibility->variable, "%s%s%s", visibility->count ? "" : variable, visibility->count ? "," : "=",
               entry);
    visibility->count++;
}

bool devices_narrow(const struct device_choice *choice, bool is_cuda, const char *hip, const char *cuda,
                    struct narrowing *narrowing, struct error *error) {
    const char *variable = is_cuda ? "CUDA_VISIBLE_DEVICES" : "HIP_VISIBLE_DEVICES";
    bool by_hip = !is_cuda && hip; /* even an empty one, which hides every GPU */
    const char *list = by_hip ? hip : cuda;
    struct entries entries = {0};
    unsigned last = 0;
    read_entries(list, &entries);
    for (const uint8_t *number = choice->numbers; number < choice->numbers + choice->count; number++) {
        if (*number >= entries.count)
            return error_set(error, "there is no --device %u: %s_VISIBLE_DEVICES=%.200s allows %u, numbered from 0",
                             *number, by_hip ? "HIP" : "CUDA", list ? list : "", entries.count);
        add_entry(&narrowing->chosen, variable, entries.names[*number]);
        last = *number > last ? *number : last;
    }
    if (!list || last < choice->count)
        return true;
    text_print(&narrowing->proof.variable, "%s", text_string(&narrowing->chosen.variable));
    narrowing->proof.count = choice->count;
    for (unsigned number = 0; number < last; number++)
        if (!is_chosen(choice, number))
            add_entry(&narrowing->proof, variable, entries.names[number]);
    return true;
}

void devices_free(struct narrowing *narrowing) {
    text_free(&narrowing->chosen.variable);
    text_free(&narrowing->proof.variable);
}
