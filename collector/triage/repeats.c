#include "collector/triage/repeats.h"

#include "collector/triage/bounds.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#define ENDING ".txt"

static const char *file_name(const char *path) {
    const char *name = path + strlen(path);
    while (name > path && name[-1] != '/' && name[-1] != ':')
        name--;
    return name;
}

void repeats_begin_log(struct repeats *repeats, const char *path) {
    const char *name = file_name(path);
    size_t digits = strspn(name, "-0123456789");
    const char *extension = strrchr(name, '.');
    repeats->applies = digits && name[digits] == '_' && extension && strcmp(extension, ENDING) == 0;
    if (!repeats->applies)
        return;
    const char *job = name + digits + 1;
    struct text folder = {0};
    text_print(&folder, "%.*s%.*s/", (int)(name - path), path, (int)(extension - job), job);
    repeats->job = XXH3_64bits(folder.bytes, folder.length);
    repeats->step_of = XXH3_64bits(path, (size_t)(name - path));
    text_free(&folder);
}

/* Changes the item's lead, and returns its value before the change. */
static json_int_t move_lead(struct repeats *repeats, uint64_t job, const char *item, int change) {
    char key[17];
    TEXT_SET(key, "%" PRIx64, (uint64_t)XXH3_64bits_withSeed(item, strlen(item), job));
    json_t *lead = json_object_get(repeats->leads, key);
    json_int_t before = json_integer_value(lead);
    if (lead)
        json_integer_set(lead, before + change);
    else if (json_object_size(repeats->leads) < MOST_REPEATS)
        json_object_set_new(repeats->leads, key, json_integer(change));
    return before;
}

bool repeats_seen(struct repeats *repeats, const char *item) {
    if (!repeats->applies)
        return false;
    if (!repeats->leads)
        repeats->leads = json_object();
    bool in_steps = move_lead(repeats, repeats->job, item, 1) < 0;
    bool in_whole = move_lead(repeats, repeats->step_of, item, -1) > 0;
    return in_steps || in_whole;
}

void repeats_free(struct repeats *repeats) {
    json_decref(repeats->leads);
}
