#include "collector/run/replay_flags.h"

#include "collector/json.h"

#include <stdio.h>
#include <string.h>

struct replay_flags replay_flags_split(const char *line) {
    struct replay_flags flags = {0};
    struct text word = {0};
    for (line += strspn(line, " "); *line;) {
        struct replay_flag *flag = ARRAY_PUSH(flags.list);
        line = text_read_shell_word(line, &word);
        flag->name = memory_copy_string(text_string(&word));
        if (*line && text_starts_with(flag->name, "--") && !text_starts_with(line, "--")) {
            line = text_read_shell_word(line, &word);
            flag->value = memory_copy_string(text_string(&word));
        }
    }
    text_free(&word);
    return flags;
}

const char *replay_flags_value(const struct replay_flags *flags, const char *name) {
    ARRAY_EACH (flag, flags->list)
        if (flag->value && strcmp(flag->name, name) == 0)
            return flag->value;
    return "";
}

bool replay_flags_sets_variable(const struct replay_flags *flags, const char *name) {
    ARRAY_EACH (flag, flags->list)
        if (flag->value && strcmp(flag->name, "--env") == 0 && strcspn(flag->value, "=") == strlen(name) &&
            text_starts_with(flag->value, name))
            return true;
    return false;
}

void replay_flags_free(struct replay_flags *flags) {
    ARRAY_EACH (flag, flags->list) {
        free(flag->name);
        free(flag->value);
    }
    ARRAY_FREE(flags->list);
}

void replay_flags_add(struct text *line, const char *name, const char *value) {
    if (line->length)
        text_print(line, " ");
    text_add_shell_word(line, name);
    if (value) {
        text_print(line, " ");
        text_add_shell_word(line, value);
    }
}

/* The signature's text starts with its reason. */
static void describe_finding(json_t *header, const char *kind, const char *signature) {
    bool is_injected = text_starts_with(signature, "injected ");
    const char *rest = signature + (is_injected ? strlen("injected ") : 0);
    char reason[128];
    TEXT_SET(reason, "%.*s", (int)strcspn(rest, " "), rest);
    json_set_text(header, "kind", kind);
    json_set_text(header, "signature", signature);
    json_set_flag(header, "injected", is_injected);
    json_set_text(json_need_object(header, "fields"), "reason", reason);
}

/* hipshake 1
 * # hipMemUnmap crashes (SIGSEGV) on a null address
 * # 5bed277afb42 crash: SIGSEGV in unmap (unmap.null)
 * # On HIP 6.3.42134, in 20 of 20 runs (100%; 95% interval: 83.2% to 100%), with:
 * # --backend soft --heap guard
 *
 * Earlier releases wrote no title. */
json_t *replay_flags_read_header(const char *program) {
    static const char rest[] = "# %*12[0-9a-f] %31[a-z-]: %1023[^\r\n] # On %127[^,\n]%*[^\n] # %4095[^\r\n]";
    char title[1024], kind[32], signature[1024], version[128], line[4096];
    int first = 0, second = 0; /* where the first two comments start */
    if (sscanf(program, "hipshake %*[0-9] %n# %1023[^\r\n] %n", &first, title, &second) != 1)
        return NULL;
    bool has_title = sscanf(program + first, rest, kind, signature, version, line) != 4;
    if ((has_title && sscanf(program + second, rest, kind, signature, version, line) != 4) ||
        !text_starts_with(line, "--backend "))
        return NULL;
    struct replay_flags flags = replay_flags_split(line);
    json_t *header = json_object();
    describe_finding(header, kind, signature);
    json_set_text(header, "title", has_title ? title : signature);
    json_set_text(json_need_object(header, "runtime"), "version", version);
    json_set_text(header, "device", "a GPU");
    json_set_text(header, "replay_flags", line);
    json_set_text(header, "backend", replay_flags_value(&flags, "--backend"));
    json_set_text(header, "soft", replay_flags_value(&flags, "--soft"));
    replay_flags_free(&flags);
    return header;
}
