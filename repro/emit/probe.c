/* The C file of `probe va`, which is support/probe.c.in with its limits filled in. */
#include "repro/emit/file.h"
#include "repro/emit/library.h"

#include <inttypes.h>
#include <string.h>

void emit_probe(const struct probe_limits *limits, const char *name, struct text *text) {
    const struct {
        const char *mark;
        struct phrase value;
    } blanks[] = {
        {"@NAME@", file_stem(name, ".c")},
        {"@VERSION@", phrase_of(HIPSHAKE_VERSION)},
        {"@VA_CAP@", phrase_of("%" PRIu64, limits->va_cap)},
        {"@VRAM@", phrase_of("%" PRIu64, limits->vram_bytes)},
        {"@VRAM_SHARE@", phrase_of("%g", limits->vram_share)},
    };
    for (const char *at = support_probe; *at;) {
        size_t i = 0;
        while (i < COUNT_OF(blanks) && !text_starts_with(at, blanks[i].mark))
            i++;
        if (i == COUNT_OF(blanks)) {
            text_add(text, at++, 1);
            continue;
        }
        text_print(text, "%s", blanks[i].value.text);
        at += strlen(blanks[i].mark);
    }
}
