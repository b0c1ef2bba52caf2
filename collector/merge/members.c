#include "collector/merge/members.h"

#include "collector/json.h"
#include "collector/run/folder.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"

#include <dirent.h>
#include <string.h>

/* Thirty years, in microseconds. */
#define FURTHEST UINT64_C(1000000000000000)

/* A resumed run's uptime may be below zero. */
static int64_t clock_of(const struct member *member, const char *key) {
    return json_integer_value(json_object_get(json_object_get(member->summary, "clock"), key));
}

/* Two copies of a run that were resumed separately may be equally long. The other keys break the tie, so that the order
 * of the arguments makes no difference. */
static bool got_further(const struct member *one, const struct member *other) {
    static const char *const keys[] = {"seconds", "resumed_after", "starts", "calls"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_get_real(one->summary, keys[i]) != json_get_real(other->summary, keys[i]))
            return json_get_real(one->summary, keys[i]) > json_get_real(other->summary, keys[i]);
    if (json_get_flag(one->summary, "complete") != json_get_flag(other->summary, "complete"))
        return json_get_flag(one->summary, "complete");
    return clock_of(one, "unix_us") > clock_of(other, "unix_us");
}

static void keep(struct members *members, struct member member) {
    ARRAY_EACH (other, members->list) {
        if (!json_has_text(other->summary, "id", json_get_text(member.summary, "id")))
            continue;
        bool replaces = got_further(&member, other) || (member.is_stored && !got_further(other, &member));
        json_decref(replaces ? other->summary : member.summary);
        *other = replaces ? member : *other;
        return;
    }
    *ARRAY_PUSH(members->list) = member;
}

static json_t *read_run(const char *path, struct error *error) {
    char file[PATH_MAX];
    TEXT_SET(file, "%s/.", path);
    if (file_exists(path) && !file_exists(file)) {
        error_format(error, "%s is not a run folder. To merge logs, first make one with 'hipshake triage --out'", path);
        return NULL;
    }
    return member_can_be_stored(path, error) ? folder_read_summary(path, error) : NULL;
}

static bool add_run(struct members *members, json_t *summary, bool is_stored, struct error *error) {
    if (folder_is_run_id(json_get_text(summary, "id")) && !json_has_text(summary, "command", "merge")) {
        keep(members, (struct member){summary, .is_stored = is_stored});
        return true;
    }
    error_format(error, "the summary in %s is damaged: its run has no id", json_get_text(summary, "folder"));
    json_decref(summary);
    return false;
}

static bool add_inner_run(struct members *members, const char *merged, const char *id, bool is_stored,
                          struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/runs/%s", merged, id);
    json_t *summary = read_run(path, error);
    if (summary && !json_has_text(summary, "id", id)) {
        json_decref(summary);
        return error_set(error, "%s holds another run than its name says", path);
    }
    return summary && add_run(members, summary, is_stored, error);
}

bool members_add(struct members *members, const char *path, struct error *error) {
    json_t *summary = read_run(path, error);
    if (!summary || !json_has_text(summary, "command", "merge"))
        return summary && add_run(members, summary, false, error);
    bool done = true;
    JSON_EACH (run, json_object_get(summary, "runs")) {
        const char *id = json_get_text(run, "id");
        if (done && !folder_is_run_id(id))
            done = error_set(error, "the summary in %s is damaged: a run has no id", path);
        done = done && add_inner_run(members, path, id, false, error);
    }
    json_decref(summary);
    return done;
}

/* It lists the folder and doesn't read the summary, which a merge that was killed had not yet written. */
bool members_add_stored(struct members *members, const char *merged, struct error *error) {
    char path[PATH_MAX];
    TEXT_SET(path, "%s/runs", merged);
    DIR *folder = opendir(path);
    if (!folder)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    bool done = true;
    for (const struct dirent *entry; done && (entry = readdir(folder));)
        done = !folder_is_run_id(entry->d_name) || add_inner_run(members, merged, entry->d_name, true, error);
    closedir(folder);
    return done;
}

static const json_t *environment_of(const struct member *member) {
    return json_object_get(member->summary, "environment");
}

bool member_shares_boot(const struct member *one, const struct member *other) {
    const char *boot = json_get_text(environment_of(one), "boot_id");
    return *boot && json_has_text(environment_of(other), "boot_id", boot);
}

/* With no PCI address, two GPUs of one model can't be told apart. */
bool member_shares_gpu(const struct member *one, const struct member *other) {
    const char *pci = json_get_text(json_object_get(environment_of(one), "gpu"), "pci");
    return one == other || (member_shares_boot(one, other) && *pci &&
                            json_has_text(json_object_get(environment_of(other), "gpu"), "pci", pci) &&
                            json_has_text(other->summary, "backend", json_get_text(one->summary, "backend")));
}

/* A triage has no start, and comes last. */
static int by_start(const void *left, const void *right) {
    const struct member *one = left, *other = right;
    uint64_t first = (uint64_t)clock_of(one, "unix_us") - 1, second = (uint64_t)clock_of(other, "unix_us") - 1;
    return ((first > second) - (first < second))
               ?: strcmp(json_get_text(one->summary, "id"), json_get_text(other->summary, "id"));
}

static uint64_t later_by(const struct member *member, const struct member *first, const char *key) {
    uint64_t microseconds = clock_of(member, key) > clock_of(first, key)
                                ? (uint64_t)clock_of(member, key) - (uint64_t)clock_of(first, key)
                                : 0;
    return (microseconds < FURTHEST ? microseconds : FURTHEST) * MICROSECOND;
}

/* Runs of one boot get their offsets from the uptime, since the date can be changed between them. */
void members_arrange(struct members *members) {
    struct member *list = members->list.items;
    if (members->list.count)
        qsort(list, members->list.count, sizeof *list, by_start);
    ARRAY_EACH (member, members->list) {
        const struct member *first = list;
        while (first < member && !member_shares_boot(first, member))
            first++;
        member->offset = later_by(first, list, "unix_us") + later_by(member, first, "uptime_us");
    }
}

void members_free(struct members *members) {
    ARRAY_EACH (member, members->list)
        json_decref(member->summary);
    ARRAY_FREE(members->list);
}
