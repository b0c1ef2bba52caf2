/* A path into anyone's home becomes ~, whichever machine it is from. */
#include "repro/bundle/redact.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define SEPARATORS "/\\"

enum { DEEPEST_HOME = 8 };

struct part {
    const char *at;
    size_t length;
};

/* Digits may follow, as in /home2. */
static bool is_among(struct part part, const char *const *list) {
    while (part.length && isdigit((unsigned char)part.at[part.length - 1]))
        part.length--;
    for (; *list; list++)
        if (strlen(*list) == part.length && strncasecmp(*list, part.at, part.length) == 0)
            return true;
    return false;
}

static struct part part_after(struct part part) {
    const char *end = part.at + part.length;
    size_t separators = 0;
    while (separators < 3 && end[separators] && strchr(SEPARATORS, end[separators]))
        separators++;
    return (struct part){end + separators, separators ? names_length_at(end + separators) : 0};
}

static bool is_users_folder(const struct names *names, struct part parent, struct part part) {
    static const char *const homes[] = {"home", "homes", "users", NULL};
    static const char *const areas[] = {"scratch", "data", "work", "tmp", "mnt", "media", "nfs", "lustre", "u", NULL};
    static const char *const hidden[] = {".cache", ".local", ".conda", ".config", NULL};
    return *part.at != '.' && (is_among(parent, homes) || is_among(part_after(part), hidden) ||
                               (is_among(parent, areas) && names_kind(names, part.at, part.length) == NAME_USER));
}

/* Whether a path starts here. One does in -L/root/lib, and none does at the end of /proc/1/root. */
static bool starts_path(const struct redaction *redaction) {
    const char *at = redaction->at;
    return at == redaction->start || !names_is_word_character(at[-1]) || (at - redaction->start >= 2 && at[-2] == '-');
}

static size_t length_if_at(const char *at, const char *home) {
    return text_starts_with(at, home) && !names_length_at(at + strlen(home)) ? strlen(home) : 0;
}

static size_t known_home_length(const struct redaction *redaction) {
    size_t length = length_if_at(redaction->at, "/root");
    ARRAY_EACH (home, redaction->names->homes)
        length = length ?: length_if_at(redaction->at, *home);
    return starts_path(redaction) ? length : 0;
}

static size_t home_length(const struct redaction *redaction) {
    struct part parent = {redaction->at, 0};
    for (int depth = 0; depth < DEEPEST_HOME; depth++) {
        struct part part = part_after(parent);
        if (!part.length)
            break;
        if (is_users_folder(redaction->names, parent, part)) {
            names_add(redaction->names, NAME_USER, part.at, part.length);
            return (size_t)(part.at + part.length - redaction->at);
        }
        parent = part;
    }
    return 0;
}

size_t redact_home(const struct redaction *redaction) {
    if (!strchr(SEPARATORS, *redaction->at))
        return 0;
    size_t known = known_home_length(redaction), found = home_length(redaction);
    if (known || found)
        text_print(redaction->out, "~");
    return known > found ? known : found;
}
