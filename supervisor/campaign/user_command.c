#include "supervisor/campaign/user_command.h"

#include "collector/json.h"
#include "collector/run/environment.h"

#include <string.h>
#include <sys/param.h>

/* With a release that is not known, no entry of a known list that names one applies. */
static void name_unknown_release(struct user_command *command, const char *words) {
    struct run_setting *setting = &command->run->setting;
    if (command->has_neighbours)
        TEXT_SET(command->version, "%s, beside neighbours on %s", words, command->probed->version);
    else
        TEXT_SET(command->version, "%s", words);
    setting->runtime_version = command->version;
    setting->version = 0;
}

static void name_no_runtime(struct user_command *command, const char *words) {
    json_object_del(command->run->notes, "runtime");
    command->run->setting.runtime_path = NULL;
    name_unknown_release(command, words);
}

void user_command_open(struct user_command *command, struct run *run, const struct target_runtime *probed,
                       bool loads_own_runtime) {
    *command = (struct user_command){
        .run = run,
        .probed = probed,
        .has_neighbours = json_get_count(run->notes, "neighbours") > 0,
        .has_used_gpu = run->of_command.counted && !json_get_flag(run->former, "command_used_no_gpu"),
    };
    if (json_get_count(run->former, "unfinished_commands"))
        json_set_count(run->notes, "unfinished_commands", json_get_count(run->former, "unfinished_commands"));
    if (loads_own_runtime)
        name_no_runtime(command, "an unknown runtime (the command loads its own)");
}

static bool is_the_probed_runtime(const struct user_command *command) {
    char probed[PATH_MAX];
    return realpath(command->probed->config.library, probed) && strcmp(probed, command->library) == 0;
}

static void name_loaded_runtime(struct user_command *command, const char *rocr) {
    struct run *run = command->run;
    json_t *machine = json_object();
    environment_set_machine(machine, &(struct environment_runtime){
                                         .backend = run->setting.backend, .library = command->library, .rocr = rocr});
    json_object_set(run->notes, "runtime", json_object_get(machine, "runtime"));
    json_decref(machine);
    run->setting.runtime_path = command->library;
    if (is_the_probed_runtime(command)) {
        run->setting.runtime_version = command->probed->version;
        run->setting.version = command->probed->config.target.version;
    } else {
        char words[96];
        TEXT_SET(words, "the command's own %.64s", basename(command->library));
        name_unknown_release(command, words);
    }
}

static bool differs_from_former_run(const struct run *run) {
    return json_object_get(json_object_get(run->former, "runtime"), "xxh128") &&
           !environment_has_same_runtime(run->former, run->notes);
}

static void note_runtime(struct user_command *command, const struct launch *launch) {
    char library[PATH_MAX], rocr[PATH_MAX];
    TEXT_SET(library, "%.*s", (int)sizeof launch->runtime - 1, launch->runtime);
    TEXT_SET(rocr, "%.*s", (int)sizeof launch->rocr - 1, launch->rocr);
    if (!*library || command->has_several_runtimes)
        return;
    if (!*command->library) {
        TEXT_SET(command->library, "%s", library);
        /* A command that is given the probed runtime can still evade it, by dropping LD_AUDIT. */
        if (!command->run->setting.runtime_path || !is_the_probed_runtime(command))
            name_loaded_runtime(command, rocr);
    }
    command->has_several_runtimes =
        launch->has_several_runtimes || strcmp(library, command->library) != 0 || differs_from_former_run(command->run);
    if (command->has_several_runtimes)
        name_no_runtime(command, "several runtimes (the command loads its own)");
}

static bool is_unfinished(const struct user_command *command, const struct child *child, uint64_t patience) {
    if (child->incident.outcome != OUTCOME_INTERRUPTED || command->run->stopped)
        return false;
    uint64_t length = child->evidence.time - child->started;
    return child->evidence.kill_reason != KILL_REASON_ABANDONED ||
           (length > 2 * command->longest && length - 2 * command->longest > patience);
}

void user_command_note(struct user_command *command, const struct child *child, uint64_t patience) {
    const struct launch *launch = &child->evidence.journal->launch;
    json_t *notes = command->run->notes;
    bool has_finished = child->incident.outcome == OUTCOME_FINISHED;
    if (has_finished)
        command->longest = MAX(command->longest, child->evidence.time - child->started);
    if (is_unfinished(command, child, patience))
        json_add_count(notes, "unfinished_commands", 1);
    /* Only a process that has the crash handler preloaded can tell whether it used the GPU. */
    command->was_watched |= launch->pid && has_finished;
    command->has_used_gpu |= launch->has_used_gpu;
    json_object_del(notes, "command_used_no_gpu");
    if (command->was_watched && !command->has_used_gpu)
        json_set_flag(notes, "command_used_no_gpu", true);
    note_runtime(command, launch);
}
