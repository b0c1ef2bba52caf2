#include "base/units.h"
#include "collector/json.h"
#include "repro/emit/emit.h"
#include "softgpu/settings.h"

#include <string.h>

/* "HIP 6.3.42134" */
static int version_of(const char *text) {
    char *rest = NULL;
    unsigned long major = strtoul(text + strcspn(text, "0123456789"), &rest, 10);
    unsigned long minor = *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0;
    return major < 100 && minor < 100 ? (int)(major * 100 + minor) : 0;
}

static uint64_t hang_after_of(const char *flags) {
    struct text word = {0};
    struct error error;
    uint64_t nanoseconds = 0;
    for (bool is_next = false; *flags; is_next = strcmp(text_string(&word), "--hang-after") == 0) {
        flags = text_read_shell_word(flags, &word);
        if (is_next && !units_parse_duration(text_string(&word), &nanoseconds, &error))
            nanoseconds = 0;
    }
    text_free(&word);
    return nanoseconds;
}

/* A finding of one vendor's can be written for the other, whose machine is then unknown. */
void emit_describe_finding(struct emit_options *options, const struct json_t *summary, const struct json_t *finding) {
    const char *backend = json_get_text(*json_get_text(finding, "backend") ? finding : summary, "backend");
    options->title = json_get_text(finding, "signature");
    options->finding = json_get_text(finding, "detail");
    options->hang_after =
        hang_after_of(json_get_text(*json_get_text(finding, "replay_flags") ? finding : summary, "replay_flags"));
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
    options->on_softgpu = strcmp(backend, "soft") == 0;
    struct softgpu_shape shape;
    struct error error;
    if (options->on_softgpu && softgpu_parse_shape(json_get_text(summary, "soft"), &shape, &error)) {
        options->devices = (int)shape.gpus;
        options->no_peers = !shape.peer;
    }
}
