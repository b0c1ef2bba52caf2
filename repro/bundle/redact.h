/* Takes hosts, users, home paths and hardware ids out of text (docs/reference/bundles.md).
 *
 * A name is removed wherever its context shows it to be one, as in /home/NAME. Anywhere else it is removed unless it is
 * an ordinary word. So call redact_learn on every text first: one text may reveal a name that stands alone in another.
 */
#pragma once

#include "lib/base/text.h"
#include "lib/program/program.h"
#include "repro/bundle/names.h"

void redact_learn(struct names *names, const char *text);
void redact_add(struct names *names, const char *text, struct text *out);

/* redact_program.c: adds a text that runs as `text` does. Only comments change, and names that give a user away. */
bool redact_program(struct names *names, const struct text *text, struct text *out, struct error *error);

/* For redact's own files. Each is tried at the start of every word, and at every sign. If something private starts
 * there, it adds what stands for it and returns the length taken; otherwise 0. */
struct redaction {
    struct names *names;
    const char *start, *at;
    struct text *out;
};
size_t redact_home(const struct redaction *redaction);
size_t redact_context(const struct redaction *redaction);
