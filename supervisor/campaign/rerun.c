#include "supervisor/campaign/rerun.h"

#include "lib/base/file.h"

bool rerun_open(struct rerun *rerun, struct supervisor_settings settings) {
    struct error error;
    TEXT_SET(rerun->scratch, "%s/rerun", settings.scratch);
    settings.scratch = rerun->scratch;
    settings.chaos = false;
    return file_make_folder(rerun->scratch, &error) && supervisor_open(&rerun->supervisor, &settings, &error);
}

void rerun_drop(struct rerun *rerun) {
    if (rerun->child)
        supervisor_release(&rerun->supervisor, rerun->child);
    rerun->child = NULL;
}

void rerun_hold(struct rerun *rerun, struct child *child) {
    rerun_drop(rerun);
    rerun->child = child;
    child->is_held = true;
}

void rerun_stand_for(struct rerun *rerun, const struct child *failed) {
    rerun->child->observed.neighbours.workers.count = 0;
    rerun->child->observed.own.worker = failed->observed.own.worker;
}

void rerun_close(struct rerun *rerun) {
    rerun_drop(rerun);
    supervisor_close(&rerun->supervisor);
    if (*rerun->scratch)
        file_remove_tree(rerun->scratch);
    *rerun->scratch = '\0';
}
