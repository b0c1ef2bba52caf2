#include "collector/json.h"
#include "collector/run/replay_flags.h"
#include "lib/base/file.h"
#include "repro/emit/emit.h"
#include "softgpu/settings.h"
#include "supervisor/cli/commands.h"
#include "supervisor/cli/source.h"
#include "supervisor/conform/case.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void take_shape(struct emit_options *wanted, const char *soft) {
    struct softgpu_shape shape;
    struct error error;
    if (!soft || !*soft || !softgpu_parse_shape(soft, &shape, &error))
        return;
    wanted->no_peers |= !shape.peer;
    wanted->devices = strcasestr(soft, "gpus") ? (int)shape.gpus : wanted->devices;
    wanted->granularity = strcasestr(soft, "gran") ? shape.gran : wanted->granularity;
}

/* A program's `# key: value` comments can say what machine it needs, as those of conform's cases do. */
static void read_machine(struct emit_options *wanted, const char *file) {
    struct cases cases = {0};
    struct error error;
    struct stat status;
    if (stat(file, &status) == 0 && S_ISREG(status.st_mode) && cases_add(&cases, file, &error)) {
        wanted->no_peers |= cases.list.items->devices == DEVICES_NO_PEERS;
        take_shape(wanted, cases.list.items->soft);
    }
    cases_free(&cases);
}

static bool is_same_file(const char *one, const char *other) {
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool write_in_place(const char *path, const struct text *code, struct error *error) {
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOCTTY | O_CLOEXEC, 0666);
    bool good = descriptor >= 0 && file_write_all(descriptor, code->bytes, code->length);
    if (descriptor >= 0 && close(descriptor) != 0)
        good = false;
    return good || error_set(error, "cannot write %s: %s", path, strerror(errno));
}

/* file_write renames, which would put a plain file in the place of a link, a pipe or a device. */
static bool deliver(const char *path, const struct text *code, struct error *error) {
    struct stat status;
    if (!path || strcmp(path, "-") == 0) {
        fwrite(code->bytes, 1, code->length, stdout);
        return true;
    }
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return write_in_place(path, code, error);
    return file_write(path, code->bytes, code->length, error);
}

static bool check_output(const char *path, const char *input, struct error *error) {
    if (!path || strcmp(path, "-") == 0)
        return true;
    if (is_same_file(path, input))
        return error_set(error, "%s is the program itself: give -o another file", path);
    return !source_is_in_file(path) || error_set(error, "%s holds a program or a bundle: give -o another file", path);
}

static bool write_c(const struct options *options, const struct source *source, struct error *error) {
    struct text notes = {0};
    struct text code = {0};
    struct emit_options wanted = {backend_get(options->campaign.backend)->is_cuda ? VENDOR_CUDA : VENDOR_HIP,
                                  .name = options->output, .style = options->style, .notes = &notes};
    json_t *header = source->finding ? NULL : replay_flags_read_header(text_string(&source->text));
    if (header)
        emit_describe_finding(&wanted, header, header);
    if (wanted.on_softgpu)
        take_shape(&wanted, json_get_text(header, "soft"));
    if (source->finding)
        emit_describe_finding(&wanted, source->summary, source->finding);
    else
        read_machine(&wanted, source->name);
    take_shape(&wanted, options->campaign.soft);
    bool good = emit_c(&source->program, &wanted, &code, error);
    if (!good)
        error_prefix(error, "%s:", source->name);
    good = good && deliver(options->output, &code, error);
    for (const char *note = text_string(&notes); good && *note; note = strchrnul(note, '\n') + 1)
        fprintf(stderr, "Note: %.*s\n", (int)strcspn(note, "\n"), note);
    json_decref(header);
    text_free(&notes);
    text_free(&code);
    return good;
}

enum exit_status command_emit_probe(struct options *options, struct error *error) {
    const struct campaign_options *campaign = &options->campaign;
    struct text code = {0};
    emit_probe(&(struct probe_limits){campaign->va_cap, campaign->vram_bytes, campaign->vram_share}, options->output,
               &code);
    bool good = check_output(options->output, "", error) && deliver(options->output, &code, error);
    text_free(&code);
    return good ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}

enum exit_status command_emit_c(struct options *options, struct error *error) {
    struct source source;
    bool good = source_read(&source, options, error) && check_output(options->output, source.name, error) &&
                write_c(options, &source, error);
    source_free(&source);
    return good ? EXIT_NOTHING_NEW : EXIT_BAD_INPUT;
}
