#include "supervisor/fuzz/measure.h"

#include "lib/base/file.h"
#include "supervisor/fuzz/fuzz.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

static bool add_file(struct measured_corpus *corpus, const char *path, struct error *error) {
    struct text text = {0};
    struct program program = {0};
    bool good = file_read_text(path, PROGRAM_MAX_BYTES, &text, error) &&
                program_parse(&program, path, text_string(&text), text.length, error);
    if (good)
        *ARRAY_PUSH(corpus->programs) = (struct measured_program){
            text, program_process_count(&program), text.length > FUZZ_MAX_INPUT || !fuzz_can_run(&program)};
    else
        text_free(&text);
    program_free(&program);
    return good;
}

static int by_name(const FTSENT **one, const FTSENT **other) {
    return strcmp((*one)->fts_name, (*other)->fts_name);
}

static bool add_entry(struct measured_corpus *corpus, FTS *walk, FTSENT *entry, struct error *error) {
    struct error problem;
    if (entry->fts_level == FTS_ROOTLEVEL && entry->fts_info != FTS_D && entry->fts_info != FTS_DP)
        return add_file(corpus, entry->fts_path, error);
    if (entry->fts_level > FTS_ROOTLEVEL && *entry->fts_name == '.')
        fts_set(walk, entry, FTS_SKIP);
    else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        return error_set(error, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
    else if (entry->fts_info == FTS_D && folder_is_run(entry->fts_path))
        return error_set(error, "%s is a run folder inside a folder of programs: name each run folder itself",
                         entry->fts_path);
    else if (entry->fts_info == FTS_F && !add_file(corpus, entry->fts_path, &problem) && !corpus->left_out++)
        corpus->first_left_out = problem;
    return true;
}

bool measure_add(struct measured_corpus *corpus, const char *path, struct error *error) {
    size_t before = corpus->programs.count;
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, by_name);
    if (!walk)
        return error_set(error, "cannot read '%s': %s", path, strerror(errno));
    bool good = true;
    for (FTSENT *entry; good && (entry = fts_read(walk));)
        good = add_entry(corpus, walk, entry, error);
    fts_close(walk);
    return good && (corpus->programs.count > before || error_set(error, "%s holds neither a run nor a program", path));
}

size_t measure_count_for_workers(const struct measured_corpus *corpus) {
    size_t count = 0;
    ARRAY_EACH (program, corpus->programs)
        count += program->needs_worker;
    return count;
}

static enum exit_status run_in_target(struct campaign *campaign, const struct measured_corpus *corpus,
                                      struct error *error) {
    char folder[PATH_MAX], path[PATH_MAX];
    size_t count = 0;
    TEXT_SET(folder, "%s/measured", campaign->run.scratch);
    bool good = file_make_folder(folder, error);
    ARRAY_EACH (program, corpus->programs)
        if (good && !program->needs_worker) {
            TEXT_SET(path, "%s/%zu", folder, count++);
            good = file_write(path, program->text.bytes, program->text.length, error);
        }
    struct fuzz_options options = {
        .engine = ENGINE_MEASURE, .target = fuzz_target_find("mixed"), .corpus = folder, .jobs = 1};
    if (!good)
        return EXIT_COULD_NOT_TEST;
    return count ? fuzz_run(campaign, &options, error) : EXIT_NOTHING_NEW;
}

enum exit_status measure_run(struct campaign *campaign, const struct measured_corpus *corpus, struct error *error) {
    campaign_use_whole_programs(campaign, NULL);
    enum exit_status status = run_in_target(campaign, corpus, error);
    struct trial_result result = {0};
    ARRAY_EACH (program, corpus->programs) {
        if (status || !program->needs_worker)
            continue;
        if (!campaign_has_time(campaign))
            campaign_stop(campaign, FUZZ_OUT_OF_TIME);
        campaign_set_workers(campaign, program->processes);
        campaign_run_trial(campaign, &(struct trial_request){.program = &program->text}, &result);
    }
    trial_result_free(&result);
    return status;
}

void measure_free(struct measured_corpus *corpus) {
    ARRAY_EACH (program, corpus->programs)
        text_free(&program->text);
    ARRAY_FREE(corpus->programs);
}
