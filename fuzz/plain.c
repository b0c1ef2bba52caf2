/* The targets with no engine, for `hipshake fuzz` alone.
 *
 *     hipshake-fuzz-plain blind SEED           the soak's generator, which no feedback guides
 *     hipshake-fuzz-plain minimize FROM TO     copies those programs that add to the feedback, the shortest first
 *     hipshake-fuzz-plain measure FOLDER       runs the programs that are named 0, 1 and so on, each once */
#include "fuzz/harness.h"
#include "lib/base/file.h"
#include "lib/base/random.h"
#include "lib/program/generator/generator.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static unsigned char counters[HARNESS_COUNTERS];

static _Noreturn void run_blind(const struct fuzz_state *state, uint64_t seed) {
    const struct mutator *mutator = harness_mutator();
    const struct target *target = &state->config.target;
    struct random random = {seed};
    struct text text = {0};
    struct generator_request request = {.profile = profile_find(mutator->target->profile),
                                        .class = state->config.worst_class,
                                        .threads = mutator->target->threads,
                                        .devices = mutator->devices,
                                        .peers = target->peers,
                                        .features = target->features,
                                        .granularity = target->granularity,
                                        .memory_budget = target->memory_budget};
    generator_fit(&request, target->vendor, target->version, &state->config.operations);
    while (!harness_is_cluttered()) {
        request.seed = random_next(&random);
        request.calls = (unsigned)random_between(&random, 10, 100);
        text_clear(&text);
        program_print_header(&text);
        generator_write(&request, &text);
        harness_run(text.bytes, text.length, counters);
    }
    _Exit(0);
}

struct entry {
    char name[NAME_MAX + 1];
    struct text text;
};

static int compare_entries(const void *left, const void *right) {
    const struct entry *a = left;
    const struct entry *b = right;
    return a->text.length != b->text.length ? (a->text.length > b->text.length) - (a->text.length < b->text.length)
                                            : strcmp(a->name, b->name);
}

/* The counters are never cleared, so a program that adds nothing leaves them as they were. */
static bool adds_to_feedback(const struct text *text) {
    static unsigned char before[HARNESS_COUNTERS];
    memcpy(before, counters, sizeof before);
    return harness_run(text->bytes, text->length, counters) && memcmp(before, counters, sizeof before) != 0;
}

/* After a hit, `hipshake fuzz` starts this again from the first program, and the target skips the one that failed. */
static bool minimize_corpus(struct fuzz_state *state, const char *from, const char *to, struct error *error) {
    ARRAY(struct entry) entries = {0};
    char path[PATH_MAX];
    DIR *folder = opendir(from);
    if (!folder)
        return error_set(error, "cannot read %s: %s", from, strerror(errno));
    for (const struct dirent *file; (file = readdir(folder));) {
        struct entry *entry = ARRAY_PUSH(entries);
        TEXT_SET(entry->name, "%s", file->d_name);
        TEXT_SET(path, "%s/%s", from, file->d_name);
        if (!file_read(path, FUZZ_MAX_INPUT, &entry->text, error))
            text_clear(&entry->text);
    }
    closedir(folder);
    if (entries.count)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_entries);
    bool good = true;
    ARRAY_EACH (entry, entries) {
        TEXT_SET(path, "%s/%s", to, entry->name);
        if (good && adds_to_feedback(&entry->text))
            good = file_write(path, entry->text.bytes, entry->text.length, error);
        text_free(&entry->text);
    }
    ARRAY_FREE(entries);
    state->has_finished = good;
    return good;
}

/* After a hit, `hipshake coverage` starts this again, and it goes on with the next program. */
static _Noreturn void measure_corpus(struct fuzz_state *state, const char *folder) {
    struct text text = {0};
    struct error error;
    while (!harness_is_cluttered()) {
        char path[PATH_MAX];
        TEXT_SET(path, "%s/%" PRIu64, folder, (uint64_t)state->taken);
        text_clear(&text);
        if (!file_exists(path)) {
            state->has_finished = true;
            break;
        }
        if (!file_read(path, FUZZ_MAX_INPUT, &text, &error)) {
            TEXT_SET(state->failure, "%s", error.message);
            _Exit(3);
        }
        state->taken++;
        harness_run(text.bytes, text.length, counters);
    }
    _Exit(0);
}

int main(int count, char **arguments) {
    struct error error;
    if (count < 3 || !getenv(FUZZ_STATE_VARIABLE)) {
        fputs("this program is started by 'hipshake fuzz'\n", stderr);
        return 2;
    }
    struct fuzz_state *state = harness_load();
    harness_start();
    harness_take_over();
    if (strcmp(arguments[1], "measure") == 0)
        measure_corpus(state, arguments[2]);
    if (count == 3)
        run_blind(state, strtoull(arguments[2], NULL, 10));
    if (!minimize_corpus(state, arguments[2], arguments[3], &error))
        TEXT_SET(state->failure, "%s", error.message);
    _Exit(state->has_finished ? 0 : 3);
}
