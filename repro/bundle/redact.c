#include "repro/bundle/redact.h"

#include <ctype.h>
#include <string.h>

/* In a shape, 'x' is a hex digit. */
static bool has_shape(const char *at, const char *shape) {
    for (; *shape; shape++, at++)
        if (*shape == 'x' ? !isxdigit((unsigned char)*at) : *at != *shape)
            return false;
    return !names_is_word_character(*at);
}

/* The first shape is a boot id or an NVIDIA GPU's id, and the second is an AMD GPU's. */
static size_t redact_uuid(const struct redaction *redaction) {
    static const char *const shapes[][2] = {{"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", ""},
                                            {"GPU-xxxxxxxxxxxxxxxx", "GPU-"}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (has_shape(redaction->at, shapes[i][0])) {
            text_print(redaction->out, "%s%s", shapes[i][1], names_placeholder(NAME_NONE));
            return strlen(shapes[i][0]);
        }
    return 0;
}

/* Only the IP addresses of private networks are removed, since other numbers of this form are mostly versions. */
static size_t redact_address(const struct redaction *redaction) {
    const char *at = redaction->at;
    if ((at > redaction->start && strchr(".-", at[-1])) ||
        !(text_starts_with(at, "10.") || text_starts_with(at, "172.") || text_starts_with(at, "192.168.")))
        return 0;
    for (int part = 0; part < 4; part++) {
        size_t digits = strspn(at, "0123456789");
        if (!digits || digits > 3 || (part < 3 ? at[digits] != '.' : names_length_at(at) != digits))
            return 0;
        at += digits + (part < 3);
    }
    text_print(redaction->out, "%s", names_placeholder(NAME_HOST));
    return (size_t)(at - redaction->at);
}

/* Two more labels are a domain, and one is more likely a file's extension. */
static bool is_domain(const char *at, size_t length) {
    return length && *at == '.' && memchr(at + 1, '.', length - 1);
}

/* Removes the longest known name that starts here, so that both gpu-7 and alice are found in gpu-7.log and
 * alice_test. */
static size_t redact_name(const struct redaction *redaction) {
    const char *at = redaction->at;
    size_t whole = names_length_at(at);
    for (size_t length = whole < redaction->names->longest ? whole : redaction->names->longest; length; length--) {
        enum name_kind kind =
            names_is_word_character(at[length]) ? NAME_NONE : names_kind(redaction->names, at, length);
        if (!kind || names_is_ordinary(redaction->names, at, length))
            continue;
        text_print(redaction->out, "%s", names_placeholder(kind));
        return kind == NAME_HOST && is_domain(at + length, whole - length) ? whole : length;
    }
    return 0;
}

static size_t keep_word(const struct redaction *redaction) {
    size_t length = 1;
    while (names_is_word_character(*redaction->at) && names_is_word_character(redaction->at[length]))
        length++;
    text_add(redaction->out, redaction->at, length);
    return length;
}

void redact_add(struct names *names, const char *text, struct text *out) {
    static size_t (*const steps[])(const struct redaction *) = {redact_home,    redact_uuid, redact_address,
                                                                redact_context, redact_name, keep_word};
    for (struct redaction redaction = {names, text, text, out}; *redaction.at;) {
        size_t taken = 0;
        for (size_t i = 0; i < COUNT_OF(steps) && !taken; i++)
            taken = steps[i](&redaction);
        redaction.at += taken;
    }
}

void redact_learn(struct names *names, const char *text) {
    struct text unused = {0};
    redact_add(names, text, &unused);
    text_free(&unused);
}
