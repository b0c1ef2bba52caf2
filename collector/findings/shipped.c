#include "collector/findings/shipped.h"

#include "collector/json.h"

#include <stdio.h>
#include <string.h>

extern const char known_lists[]; /* the files, one after another */

static void read_defect(const char *line, struct known_defect *defect) {
    struct known_defect named;
    if (sscanf(line, "# Defect %7[0-9A-Za-z]: %159[^\n]", named.row, named.title) == 2)
        *defect = named;
    else if (!*line)
        *defect = (struct known_defect){0};
}

bool shipped_parse(struct known *known, const char *text, struct error *error) {
    struct known_defect defect = {0};
    char *copy = memory_copy_string(text);
    bool good = true;
    for (char *rest = copy, *line; good && (line = strsep(&rest, "\n"));) {
        size_t before = known->entries.count;
        read_defect(line, &defect);
        good = known_parse(known, line, line, strlen(line), error);
        if (known->entries.count > before) {
            known->entries.items[before].defect = defect;
            *known->entries.items[before].location = '\0';
        }
    }
    free(copy);
    return good;
}

const struct known *shipped_lists(void) {
    static struct known lists;
    struct error error;
    if (!lists.entries.count && !shipped_parse(&lists, known_lists, &error)) {
        fprintf(stderr, "hipshake: it was built with a bad line in corpus/known/: %s\n", error.message);
        abort();
    }
    return &lists;
}

void shipped_add(struct known *known) {
    const struct known *lists = shipped_lists();
    ARRAY_EACH (entry, lists->entries)
        *ARRAY_PUSH(known->entries) = *entry;
    known->has_shipped = true;
}

bool shipped_covers(enum vendor vendor, int version) {
    const struct known *lists = shipped_lists();
    ARRAY_EACH (entry, lists->entries)
        if (known_entry_applies(entry, vendor, version))
            return true;
    return false;
}

void shipped_set_defect(json_t *finding, const struct known_entry *entry) {
    if (!entry || !*entry->defect.row)
        return;
    json_t *defect = json_need_object(finding, "defect");
    json_set_text(defect, "row", entry->defect.row);
    json_set_text(defect, "title", entry->defect.title);
}
