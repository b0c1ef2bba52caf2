#include "collector/json.h"
#include "lib/base/units.h"
#include "repro/emit/emit.h"
#include "softgpu/settings.h"

#include <stdio.h>
#include <string.h>

/* "HIP 6.3.42134" */
static int version_of(const char *text) {
    char *rest = NULL;
    unsigned long major = strtoul(text + strcspn(text, "0123456789"), &rest, 10);
    unsigned long minor = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;
    return major < 100 && minor < 100 ? (int)(major * 100 + minor) : 0;
}

/* `value` is left empty if there is no such flag. */
static void read_flag(const char *flags, const char *name, struct text *value) {
    while (*flags && strcmp(text_string(value), name) != 0)
        flags = text_read_shell_word(flags, value);
    text_read_shell_word(flags, value);
}

static uint64_t hang_after_of(const char *flags) {
    struct text word = {0};
    struct error error;
    uint64_t nanoseconds = 0;
    read_flag(flags, "--hang-after", &word);
    if (!units_parse_duration(text_string(&word), &nanoseconds, &error))
        nanoseconds = 0;
    text_free(&word);
    return nanoseconds;
}

static bool starts_cold(const char *flags) {
    struct text word = {0};
    read_flag(flags, "--start", &word);
    bool is_cold = strcmp(text_string(&word), "cold") == 0;
    text_free(&word);
    return is_cold;
}

/* A finding of one vendor's can be written for the other, whose machine is then unknown. */
void emit_describe_finding(struct emit_options *options, const struct json_t *summary, const struct json_t *finding) {
    const char *backend = json_get_text(*json_get_text(finding, "backend") ? finding : summary, "backend");
    options->title = json_get_text(finding, "signature");
    options->finding = json_get_text(finding, "detail");
    const char *flags = json_get_text(*json_get_text(finding, "replay_flags") ? finding : summary, "replay_flags");
    options->hang_after = hang_after_of(flags);
    options->starts_cold = starts_cold(flags);
    options->injected = json_get_flag(finding, "injected");
    if ((strcmp(backend, "cuda") == 0) != (options->vendor == VENDOR_CUDA))
        return;
    options->kind = json_get_text(finding, "kind");
    options->reason = json_get_text(json_object_get(finding, "fields"), "reason");
    options->version = version_of(json_get_text(json_object_get(summary, "runtime"), "version"));
    options->granularity = json_get_count(summary, "granularity");
    options->runtime = json_get_text(json_object_get(summary, "runtime"), "version");
    options->device = json_get_text(summary, "device");
    options->variables = json_object_get(json_object_get(summary, "environment"), "variables");
    options->flags = flags;
    options->on_softgpu = strcmp(backend, "soft") == 0;
    struct softgpu_shape shape;
    struct error error;
    if (options->on_softgpu && softgpu_parse_shape(json_get_text(summary, "soft"), &shape, &error)) {
        options->devices = (int)shape.gpus;
        options->no_peers = !shape.peer;
    }
}

/* hipshake 1
 * # 5bed277afb42 wrong-status: freed-early in retain (retain.adds-ref)
 * # On HIP 6.3.42134, in 20 of 20 runs (100%; 95% interval: 83.2% to 100%), with:
 * # --backend soft --heap guard */
struct json_t *emit_read_header(const char *program) {
    char kind[32], title[1024], version[128], backend[16], flags[4096];
    if (sscanf(program, "hipshake %*[0-9] # %*12[0-9a-f] %31[a-z-]: %1023[^\n] # On %127[^,\n]%*[^\n] # %4095[^\n]",
               kind, title, version, flags) != 4 ||
        sscanf(flags, "--backend %15s", backend) != 1)
        return NULL;
    bool injected = text_starts_with(title, "injected ");
    const char *rest = title + (injected ? strlen("injected ") : 0);
    char reason[128];
    TEXT_SET(reason, "%.*s", (int)strcspn(rest, " "), rest);
    json_t *header = json_object();
    json_set_text(header, "kind", kind);
    json_set_text(header, "signature", title);
    json_set_flag(header, "injected", injected);
    json_set_text(json_need_object(header, "fields"), "reason", reason);
    json_set_text(json_need_object(header, "runtime"), "version", version);
    json_set_text(header, "device", "a GPU");
    json_set_text(header, "backend", backend);
    json_set_text(header, "replay_flags", flags);
    struct text soft = {0};
    read_flag(flags, "--soft", &soft);
    json_set_text(header, "soft", text_string(&soft));
    text_free(&soft);
    return header;
}
