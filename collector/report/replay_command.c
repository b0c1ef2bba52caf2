/* The command that runs a finding again. People paste it into a shell, so all that comes from a summary is quoted. */
#include "collector/json.h"
#include "collector/report/facts.h"
#include "collector/run/replay_flags.h"

#include <inttypes.h>
#include <string.h>

bool facts_is_inner_path(const char *path) {
    for (const char *part = path;; part++) {
        size_t length = strcspn(part, "/");
        if (!length || (length == 2 && text_starts_with(part, "..")))
            return false;
        part += length;
        if (!*part)
            return true;
    }
}

static void add_word(const char *word, struct text *text) {
    text_print(text, " ");
    text_add_shell_word(text, word);
}

static void add_flags(const char *line, struct text *text) {
    struct replay_flags flags = replay_flags_split(line);
    ARRAY_EACH (flag, flags.list)
        replay_flags_add(text, flag->name, flag->value);
    replay_flags_free(&flags);
}

void facts_print_words(const json_t *words, struct text *text) {
    JSON_EACH (word, words)
        add_word(json_is_string(word) ? json_string_value(word) : "", text);
}

static void add_count(const char *flag, uint64_t count, struct text *text) {
    text_print(text, " %s %" PRIu64, flag, count);
}

static void print_soak_command(const json_t *run, const char *flags, struct text *text) {
    uint64_t neighbours = json_get_count(run, "neighbours");
    uint64_t workers = json_get_count(run, "workers");
    text_print(text, "hipshake soak");
    add_flags(flags, text);
    add_count("--workers", workers > neighbours ? workers - neighbours : 1, text);
    if (neighbours)
        add_count("--neighbours", neighbours, text);
    if (neighbours && *json_get_text(run, "profile")) {
        add_word("--profile", text);
        add_word(json_get_text(run, "profile"), text);
    }
    if (neighbours && json_get_count(run, "threads") > 1)
        add_count("--threads", json_get_count(run, "threads"), text);
    text_print(text, " --");
    facts_print_words(json_object_get(run, "user_command"), text);
}

void facts_print_soak_command(const json_t *run, struct text *text) {
    print_soak_command(run, json_get_text(run, "replay_flags"), text);
}

void facts_print_replay_command(const json_t *summary, const json_t *finding, struct text *text) {
    const char *program = json_get_text(finding, "program");
    const char *folder = facts_text_or(summary, "folder", ".");
    const char *flags = facts_text_or(finding, "replay_flags", json_get_text(summary, "replay_flags"));
    const char *backend = facts_text_or(finding, "backend", json_get_text(summary, "backend"));
    if (json_get_flag(finding, "in_command"))
        print_soak_command(json_object_get(finding, "user_command") ? finding : summary, flags, text);
    if (json_get_flag(finding, "in_command") || !facts_is_inner_path(program))
        return;
    text_print(text, "hipshake replay");
    add_flags(flags, text);
    /* Without --backend, a program that failed on softgpu would be replayed on a real GPU. */
    if (!*flags && *backend) {
        add_word("--backend", text);
        add_word(backend, text);
    }
    struct text path = {0};
    text_print(&path, "%s%s/%s", *folder == '-' ? "./" : "", folder, program);
    add_word(text_string(&path), text);
    text_free(&path);
}
