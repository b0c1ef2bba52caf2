#include "collector/json.h"
#include "collector/run/replay_flags.h"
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

static void read_flags(struct emit_options *options, const char *line) {
    struct replay_flags flags = replay_flags_split(line);
    if (!units_parse_duration(replay_flags_value(&flags, "--hang-after"), &options->hang_after, &(struct error){""}))
        options->hang_after = 0;
    options->starts_cold = strcmp(replay_flags_value(&flags, "--start"), "cold") == 0;
    replay_flags_free(&flags);
}

/* A finding of one vendor's can be written for the other, whose machine is then unknown. */
void emit_describe_finding(struct emit_options *options, const struct json_t *summary, const struct json_t *finding) {
    const char *backend = json_get_text(*json_get_text(finding, "backend") ? finding : summary, "backend");
    options->title = json_get_text(finding, "title");
    options->finding = json_get_text(finding, "detail");
    const char *flags = json_get_text(*json_get_text(finding, "replay_flags") ? finding : summary, "replay_flags");
    read_flags(options, flags);
    options->injected = json_get_flag(finding, "injected");
    if ((strcmp(backend, "cuda") == 0) != (options->vendor == VENDOR_CUDA))
        return;
    options->kind = json_get_text(finding, "kind");
    options->reason = json_get_text(json_object_get(finding, "fields"), "reason");
    options->signature = json_get_text(finding, "signature");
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
