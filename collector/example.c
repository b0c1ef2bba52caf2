#include "collector/example.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_description(const struct run *run, const struct evidence *evidence, const struct incident *incident,
                              struct text *text) {
    const struct run_setting *setting = &run->setting;
    if (incident->fate == FATE_FINDING) {
        text_print(text, "%s %s: ", signature_id(&incident->signature).text, incident->signature.fields[FIELD_KIND]);
        signature_print(&incident->signature, text);
    } else {
        text_print(text, "An error of hipshake's own, not a finding");
    }
    text_print(text, "\n\n%s\n\n", incident->detail);
    text_print(text, "Backend:     %s\nRuntime:     %s\nDevice:      %s\n", setting->backend, setting->runtime_version,
               setting->device);
    text_print(text, "Granularity: %" PRIu64 "\nClass:       %s\n", setting->granularity,
               call_class_name(incident->class));
    text_print(text, "Worker:      process %u of program.prog (pid %d)\n", evidence->process, evidence->pid);
    text_print(text, "Replay:      hipshake replay %s program.prog\n", setting->replay_flags);
    if (incident->fate != FATE_FINDING)
        return;
    text_print(text, "\nTo accept it, add this line to a known list:\n");
    signature_print_fields(&incident->signature, text);
    text_print(text, "\n");
}

enum part { PART_DESCRIPTION, PART_PROGRAM, PART_JOURNAL, PART_OUTPUT, PART_BACKTRACE, PARTS };

static bool write_parts(const char *folder, const struct text parts[PARTS], struct error *error) {
    static const char *const files[PARTS] = {"finding.txt", "program.prog", "journal.txt", "stderr.txt",
                                             "backtrace.txt"};
    char path[PATH_MAX];
    bool done = file_make_folder(folder, error);
    for (enum part part = 0; done && part < PARTS; part++) {
        TEXT_SET(path, "%s/%s", folder, files[part]);
        done = file_write(path, text_string(&parts[part]), parts[part].length, error);
    }
    return done;
}

static bool move_into_place(const char *draft, const char *path, struct error *error) {
    char parent[PATH_MAX];
    TEXT_SET(parent, "%.*s", (int)(strrchr(path, '/') - path), path);
    if (!file_make_folder(parent, error))
        return false;
    if (renameat2(AT_FDCWD, draft, AT_FDCWD, path, RENAME_EXCHANGE) == 0)
        return true;
    /* There is nothing to replace, or the file system can't exchange. */
    file_remove_tree(path);
    return rename(draft, path) == 0 || error_set(error, "cannot write %s: %s", path, strerror(errno));
}

bool example_save(const struct run *run, const char *name, const struct evidence *evidence,
                  const struct incident *incident, struct program_source source, struct error *error) {
    struct text parts[PARTS] = {{0}};
    struct program program;
    print_description(run, evidence, incident, &parts[PART_DESCRIPTION]);
    source.write(source.context, &parts[PART_PROGRAM]);
    program_parse(&program, name, text_string(&parts[PART_PROGRAM]), parts[PART_PROGRAM].length, error);
    journal_print(evidence, &program, &parts[PART_JOURNAL]);
    text_add(&parts[PART_OUTPUT], text_string(evidence->output), evidence->output->length);
    backtrace_print(evidence->backtrace, incident->tid, &parts[PART_BACKTRACE]);

    char draft[PATH_MAX];
    char path[PATH_MAX];
    TEXT_SET(draft, "%s/example", run->scratch);
    TEXT_SET(path, "%s/%s", run->folder, name);
    bool done = write_parts(draft, parts, error) && move_into_place(draft, path, error);
    file_remove_tree(draft);
    program_free(&program);
    for (enum part part = 0; part < PARTS; part++)
        text_free(&parts[part]);
    return done;
}
