#include "collector/run/secrets.h"

#include "collector/json.h"
#include "collector/run/credentials.h"
#include "collector/run/environment.h"
#include "lib/base/file.h"
#include "lib/base/memory.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define UNNAMED "credential"

enum {
    SHORTEST_VALUE = 6, /* A shorter one, such as 1 or true, can't be told from other text. */
    SHORTEST_CREDENTIAL = 4,
    SHORTEST_IN_SIGNATURE = 8,
    SHORTEST_INSIDE_WORD = 12,
    PIECE = 10,
};

/* Where a value is removed from text. Each level includes the one before. */
enum reach {
    REACH_ASSIGNMENT, /* only in NAME=VALUE */
    REACH_WHOLE,      /* wherever the whole value stands */
    REACH_PIECES,     /* also a piece of it, as in a line that was cut short */
};

struct secret {
    char *name, *value;
    enum reach reach;
    bool is_credential;
};

static ARRAY(struct secret) secrets;
static ARRAY(char *) allowed;

static char *copy_of(const char *start, size_t length) {
    return memcpy(memory_new(length + 1, 1), start, length);
}

void secrets_allow(const char *name, size_t length) {
    *ARRAY_PUSH(allowed) = copy_of(name, length);
}

bool secrets_is_allowed(const char *variable) {
    ARRAY_EACH (name, allowed)
        if (strlen(*name) == strcspn(variable, "=") && text_starts_with(variable, *name))
            return true;
    return false;
}

bool secrets_may_record(const char *variable) {
    return secrets_is_allowed(variable) || environment_is_the_runtimes(variable);
}

static void learn_credential(void *context, const char *start, size_t length) {
    const char *name = context;
    const char *colon = memchr(start, ':', length);
    *ARRAY_PUSH(secrets) = (struct secret){memory_copy_string(name), copy_of(start, length), REACH_PIECES, true};
    /* The password of USER:PASSWORD may be printed alone. */
    size_t rest = colon ? length - (size_t)(colon + 1 - start) : 0;
    if (rest >= SHORTEST_VALUE)
        *ARRAY_PUSH(secrets) = (struct secret){memory_copy_string(name), copy_of(colon + 1, rest), REACH_PIECES, true};
}

/* A command may print a key line by line, each with a prefix. */
static void learn_lines(char *name, const char *value) {
    for (size_t length; *value; value += length + strspn(value + length, "\r\n")) {
        length = strcspn(value, "\r\n");
        if (length >= PIECE)
            learn_credential(name, value, length);
    }
}

/* These are often ordinary words. A bundle removes users and hosts by rules of its own. */
static bool names_user_or_host(const char *name) {
    static const char *const names[] = {"USER", "LOGNAME", "SUDO_USER", "HOSTNAME"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

/* A value that is an existing path is removed only from NAME=VALUE. Elsewhere it is a part of the names of libraries
 * and programs. */
static void learn_variable(const char *variable, bool is_given) {
    const char *value = strchr(variable, '=');
    if (!value || !*++value || text_starts_with(value, SECRETS_PLACEHOLDER) || secrets_may_record(variable))
        return;
    size_t length = strlen(value);
    bool is_path = *value == '/' && file_exists(value);
    struct secret secret = {copy_of(variable, (size_t)(value - 1 - variable)), memory_copy_string(value)};
    secret.is_credential =
        !is_path && environment_may_be_secret(secret.name) && strcmp(value, "true") != 0 && strcmp(value, "false") != 0;
    if (length >= (secret.is_credential ? SHORTEST_CREDENTIAL : SHORTEST_VALUE) &&
        (is_given || !(is_path || names_user_or_host(secret.name))))
        secret.reach = secret.is_credential || !strpbrk(value, " /:") ? REACH_PIECES : REACH_WHOLE;
    *ARRAY_PUSH(secrets) = secret;
    credentials_find(value, length, learn_credential, secret.name);
    if (secret.is_credential && strchr(value, '\n'))
        learn_lines(secret.name, value);
}

void secrets_learn_environment(void) {
    for (char **variable = environ; *variable; variable++)
        learn_variable(*variable, false);
}

void secrets_learn_variable(const char *variable) {
    learn_variable(variable, true);
}

/* A word may be a script for a shell, or an option such as --env=NAME=VALUE. */
static void learn_inner_assignments(const char *word) {
    struct text variable = {0};
    for (const char *at = word; *at; at++) {
        size_t length = (at == word || strchr(" \t\n;=,(", at[-1])) ? strspn(at, CAPITALS) : 0;
        if (!length || at[length] != '=')
            continue;
        text_read_shell_word(at, &variable);
        variable.bytes[strcspn(variable.bytes, ";\n")] = '\0';
        if (!strpbrk(variable.bytes, "$`") && strlen(variable.bytes) > length + SHORTEST_VALUE)
            learn_variable(variable.bytes, false);
    }
    text_free(&variable);
}

static bool is_assignment(const char *word) {
    size_t length = strspn(word, CAPITALS "abcdefghijklmnopqrstuvwxyz");
    return length && word[length] == '=';
}

static void learn_word(const char *before, const char *word, bool may_set_variable) {
    if (may_set_variable && is_assignment(word))
        secrets_learn_variable(word);
    else
        learn_inner_assignments(word);
    if (credentials_follow_option(before, word))
        learn_credential(UNNAMED, word, strlen(word));
    credentials_find(word, strlen(word), learn_credential, UNNAMED);
}

void secrets_learn_wrapper(const char *line) {
    struct text words[2] = {0};
    for (size_t i = 0; *line; i++) {
        line = text_read_shell_word(line, &words[i % 2]);
        learn_word(text_string(&words[(i + 1) % 2]), text_string(&words[i % 2]), true);
    }
    text_free(&words[0]);
    text_free(&words[1]);
}

void secrets_learn_command(char *const *words) {
    bool is_env = *words && strcmp(basename(*words), "env") == 0;
    for (size_t i = 1; *words && words[i]; i++)
        learn_word(words[i - 1], words[i], is_env);
}

void secrets_forget(void) {
    ARRAY_EACH (secret, secrets) {
        free(secret->name);
        free(secret->value);
    }
    ARRAY_EACH (name, allowed)
        free(*name);
    ARRAY_FREE(secrets);
    ARRAY_FREE(allowed);
}

/* All that is to go is marked first, so that values which overlap leave nothing of each other. */
struct marks {
    const char *start, *end;
    const char **names; /* for each byte, what it is a part of, or null */
};

static void mark(const struct marks *marks, const char *start, size_t length, const char *name) {
    for (size_t i = (size_t)(start - marks->start); length--; i++)
        marks->names[i] = marks->names[i] ?: name;
}

static void mark_credential(void *context, const char *start, size_t length) {
    mark(context, start, length, UNNAMED);
}

static bool follows_its_name(const struct marks *marks, const char *at, const char *name) {
    size_t length = strlen(name);
    at -= at > marks->start && (at[-1] == '"' || at[-1] == '\'');
    if ((size_t)(at - marks->start) <= length || at[-1] != '=')
        return false;
    at -= length + 1;
    return memcmp(at, name, length) == 0 && (at == marks->start || !(isalnum((unsigned char)at[-1]) || at[-1] == '_'));
}

static bool reveals_secret(const struct marks *marks, const char *at, const struct secret *secret) {
    size_t length = strlen(secret->value);
    bool ends_word = !isalnum((unsigned char)at[length]);
    if (secret->reach == REACH_ASSIGNMENT)
        return ends_word && follows_its_name(marks, at, secret->name);
    return length >= (secret->is_credential ? SHORTEST_VALUE : SHORTEST_INSIDE_WORD) ||
           (ends_word && (at == marks->start || !isalnum((unsigned char)at[-1])));
}

/* Of a value that is no credential, a piece counts only where text may have been cut: at a line's start or end. */
static void mark_piece(const struct marks *marks, const struct secret *secret, const char *piece) {
    for (const char *at = marks->start; (at = memmem(at, (size_t)(marks->end - at), piece, PIECE)); at += PIECE) {
        ptrdiff_t before = 0, after = PIECE;
        while (at - before > marks->start && piece - before > secret->value && at[-before - 1] == piece[-before - 1])
            before++;
        while (piece[after] && at[after] == piece[after])
            after++;
        bool lacks_start = piece - before > secret->value;
        bool is_cut =
            lacks_start ? !piece[after] && before + after >= 2 * (ptrdiff_t)PIECE : strchr("\n", at[after]) != NULL;
        if (secret->is_credential || is_cut)
            mark(marks, at - before, (size_t)(before + after), secret->name);
    }
}

static void mark_secret(const struct marks *marks, const struct secret *secret) {
    size_t length = strlen(secret->value);
    for (const char *at = marks->start; (at = memmem(at, (size_t)(marks->end - at), secret->value, length)); at++)
        if (reveals_secret(marks, at, secret))
            mark(marks, at, length, secret->name);
    for (size_t offset = 0; secret->reach == REACH_PIECES && offset + PIECE < length; offset += PIECE)
        mark_piece(marks, secret, secret->value + offset);
}

/* An earlier placeholder stays as it is, whatever its name holds. */
static void unmark_placeholders(const struct marks *marks) {
    for (const char *at = marks->start; (at = strstr(at, SECRETS_PLACEHOLDER)); at++) {
        size_t length = strlen(SECRETS_PLACEHOLDER);
        length += strspn(at + length, CAPITALS "abcdefghijklmnopqrstuvwxyz");
        for (size_t i = 0; at[length] == '>' && i <= length; i++)
            marks->names[(size_t)(at - marks->start) + i] = NULL;
    }
}

static void remove_from(struct text *text, bool only_credentials) {
    if (!text->length)
        return;
    struct marks marks = {text->bytes, text->bytes + text->length,
                          (const char **)memory_new(text->length, sizeof *marks.names)};
    struct text clean = {0};
    ARRAY_EACH (secret, secrets)
        if (!only_credentials || (secret->is_credential && strlen(secret->value) >= SHORTEST_IN_SIGNATURE))
            mark_secret(&marks, secret);
    if (!only_credentials)
        credentials_find(text->bytes, text->length, mark_credential, &marks);
    unmark_placeholders(&marks);
    for (size_t at = 0, end; at < text->length; at = end) {
        for (end = at + 1; end < text->length && !marks.names[end] == !marks.names[at];)
            end++;
        if (marks.names[at])
            text_print(&clean, SECRETS_PLACEHOLDER "%s>", marks.names[at]);
        else
            text_add(&clean, text->bytes + at, end - at);
    }
    free((void *)marks.names);
    text_free(text);
    *text = clean;
}

void secrets_remove(struct text *text) {
    remove_from(text, false);
}

static void remove_from_buffer(char *buffer, size_t size, bool only_credentials) {
    struct text text = {0};
    if (!*buffer)
        return;
    text_add(&text, buffer, strlen(buffer));
    remove_from(&text, only_credentials);
    text_format(buffer, size, "%s", text_string(&text));
    text_free(&text);
}

void secrets_remove_from_buffer(char *buffer, size_t size) {
    remove_from_buffer(buffer, size, false);
}

void secrets_remove_from_signature(struct signature *signature) {
    remove_from_buffer(signature->fields[FIELD_SITE], sizeof *signature->fields, true);
}

static void remove_from_string(json_t *string) {
    struct text text = {0};
    struct text printable = {0};
    if (!json_is_string(string))
        return;
    text_add(&text, json_string_value(string), json_string_length(string));
    secrets_remove(&text);
    /* A piece may end inside a character. */
    if (json_string_set(string, text_string(&text)) != 0) {
        text_add_printable(&printable, text_string(&text), text.length);
        json_string_set(string, text_string(&printable));
    }
    text_free(&text);
    text_free(&printable);
}

void secrets_remove_from_finding(json_t *finding) {
    static const char *const keys[] = {"excerpt", "detail", "symptom", "symptoms"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        remove_from_string(json_object_get(finding, keys[i]));
        JSON_EACH (item, json_object_get(finding, keys[i]))
            remove_from_string(item);
    }
}
