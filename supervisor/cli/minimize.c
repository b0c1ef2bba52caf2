#include "supervisor/campaign/minimize.h"
#include "collector/json.h"
#include "lib/base/file.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/source.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_CLEAN_RUNS = 500 };

static bool holds_program(const char *path) {
    struct source old;
    bool holds = source_read_file(&old, path, &(struct error){""});
    source_free(&old);
    return holds;
}

/* Each smaller program replaces the output, so that must be new, empty, or a plain file with another program. */
static bool check_output(const char *output, const char *input, struct error *error) {
    char folder[PATH_MAX];
    struct stat old, source;
    if (!output || strcmp(output, "-") == 0)
        return error_set(error, "give -o a file for the smaller program");
    TEXT_SET(folder, "%s", output);
    if (access(dirname(folder), W_OK | X_OK) != 0 || (lstat(output, &old) != 0 && errno != ENOENT))
        return error_set(error, "cannot write %s: %s", output, strerror(errno));
    if (lstat(output, &old) != 0)
        return output[strlen(output) - 1] != '/' || error_set(error, "-o takes a file, and %s is a folder", output);
    if (!S_ISREG(old.st_mode))
        return error_set(error, "%s is not a plain file: give -o another name", output);
    if (stat(strcmp(input, "-") == 0 ? "/dev/stdin" : input, &source) == 0 && source.st_dev == old.st_dev &&
        source.st_ino == old.st_ino)
        return error_set(error, "%s is the input: give -o another name", output);
    return !old.st_size || holds_program(output) ||
           error_set(error, "%s holds something other than a program: remove it, or give -o another name", output);
}

static enum exit_status minimize(struct options *options, const struct source *source, struct error *error) {
    enum exit_status status = options_settle_backend(options, error);
    if (status)
        return status;
    options_allow_safe_classes(options);
    struct minimize_request request = {
        .options = &options->campaign,
        .input = source->name,
        .output = options->output,
        .text = &source->text,
        .program = &source->program,
        .finding = options->finding || !source->finding ? options->finding : json_get_text(source->finding, "id"),
        .most_clean_runs = options_given(options, "time") ? 0 : MOST_CLEAN_RUNS,
    };
    struct text report = {0};
    status = minimize_run(&request, options->json, &report, error);
    fputs(report.length && !options->json ? "\n" : "", stderr);
    fputs(text_string(&report), stdout);
    text_free(&report);
    return status;
}

enum exit_status command_minimize(struct options *options, struct error *error) {
    struct source source;
    bool good = source_read(&source, options, error) && check_output(options->output, source.name, error);
    enum exit_status status = good ? minimize(options, &source, error) : EXIT_BAD_INPUT;
    source_free(&source);
    return status;
}
