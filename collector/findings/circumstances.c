#include "collector/findings/circumstances.h"

#include "collector/json.h"
#include "collector/run/secrets.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <xxhash.h>

enum { MOST_CIRCUMSTANCES = 100, LONGEST_VALUE = 100 };

struct word {
    char text[LONGEST_VALUE + 16];
};

static unsigned hash_of(const char *text) {
    return XXH32(text, strlen(text), 0);
}

/* Makes the value into one word for a known list. A long value is cut, and ends in a hash of the whole. */
static struct word word_for(const char *value) {
    struct word word;
    if (strlen(value) > LONGEST_VALUE)
        TEXT_SET(word.text, "%.*s~%08x", LONGEST_VALUE, value, hash_of(value));
    else
        TEXT_SET(word.text, "%s", value);
    for (char *at = word.text; *at; at++)
        if (!isgraph((unsigned char)*at) || *at == '#' || *at == '=')
            *at = '_';
    return word;
}

/* Does the same for a name from a program's output, with secrets removed. The hash keeps two names apart that differ
 * only in what was removed. */
static struct word word_without_secrets(const char *name) {
    struct text text = {0};
    text_print(&text, "%s", name);
    if (*name)
        secrets_remove(&text);
    if (strcmp(text_string(&text), name) != 0)
        text_print(&text, "~%08x", hash_of(name));
    struct word word = word_for(text_string(&text));
    text_free(&text);
    return word;
}

static void set_word(json_t *object, const char *key, const char *value) {
    json_set_text(object, key, word_for(value).text);
}

json_t *circumstances_of_release(enum vendor vendor, int version) {
    json_t *release = json_object();
    json_set_text(release, "runtime", vendor == VENDOR_CUDA ? "cuda" : "hip");
    json_object_set_new(release, "version", json_sprintf("%d.%d", version / 100, version % 100));
    return release;
}

json_t *circumstances_of_log(const struct log_incident *logged) {
    json_t *one =
        logged->context.version ? circumstances_of_release(VENDOR_HIP, logged->context.version) : json_object();
    set_word(one, "call", logged->call);
    set_word(one, "phase", logged->context.phase);
    json_set_text(one, "kernel", word_without_secrets(logged->kernel).text);
    json_set_text(one, "test", word_without_secrets(logged->context.test).text);
    return one;
}

static bool runs_another(const char *program) {
    static const char *const launchers[] = {"sh",   "bash",     "dash",   "zsh",     "python*", "perl",
                                            "ruby", "julia",    "env",    "timeout", "nice",    "mpirun",
                                            "srun", "torchrun", "pytest", "make"};
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (fnmatch(launchers[i], basename(program), 0) == 0)
            return true;
    return false;
}

/* Names the script or program that the command runs, skipping interpreters and their options. A script that is given as
 * text may hold a secret, and so is named by its hash. */
static void set_command(json_t *one, const json_t *words) {
    const char *name = "";
    JSON_EACH (item, words) {
        const char *word = json_string_value(item) ?: "";
        bool is_text = strpbrk(word, " \t\n;");
        if (is_text && *name) {
            json_object_set_new(one, "command", json_sprintf("text-%08x", hash_of(word)));
            return;
        }
        bool is_number = isdigit((unsigned char)*word) && strlen(word + strspn(word, "0123456789.")) <= 1;
        if (*name && (*word == '-' || strchr(word, '=') || is_number))
            continue;
        name = word;
        if (!runs_another(name))
            break;
    }
    set_word(one, "command", *name == '/' ? basename(name) : name + (text_starts_with(name, "./") ? 2 : 0));
}

void circumstances_set_test(struct signature *signature, const char *name) {
    signature_set(signature, FIELD_TEST, word_without_secrets(name).text);
}

/* A word with a digit, such as a time, an address or a pid, differs from run to run. FILE:LINE doesn't. */
static void set_last_line(json_t *one, const struct text *output) {
    struct text kept = {0};
    char *copy = memory_copy_string(text_string(output)), *rest;
    size_t end = strlen(copy);
    while (end && isspace((unsigned char)copy[end - 1]))
        copy[--end] = '\0';
    for (char *word = strtok_r(strrchr(copy, '\n') ?: copy, " \t\n", &rest); word; word = strtok_r(NULL, " \t", &rest))
        if (fnmatch("*.[a-z]*:[0-9]*", word, 0) == 0)
            text_print(&kept, "%s ", basename(word));
        else if (!strpbrk(word, "0123456789/"))
            text_print(&kept, "%s ", word);
    json_object_set_new(one, "last-line", json_sprintf("%08x", hash_of(text_string(&kept))));
    text_free(&kept);
    free(copy);
}

json_t *circumstances_of_hit(const json_t *base, const struct incident *incident, const struct text *output,
                             const json_t *words) {
    json_t *one = json_deep_copy(base);
    const char *test = incident->signature.fields[FIELD_TEST];
    set_word(one, "call", operation_get(incident->op)->name);
    if (incident->of_command)
        set_command(one, words);
    json_object_del(one, "test");
    json_set_text(one, "test", *test ? test : word_for(incident->test).text);
    json_set_text(one, "exit", incident->exit_site);
    if (incident->of_command && !*incident->test && signature_has(&incident->signature, FIELD_REASON, "exit"))
        set_last_line(one, output);
    return json_pack("[o]", one);
}

static json_t *release_of_run(const json_t *summary) {
    const char *text = json_get_text(json_object_get(summary, "runtime"), "version");
    const char *number = strchr(text, ' ');
    char *end;
    unsigned long major = number ? strtoul(number, &end, 10) : 0;
    if (!major || major > 1000 || *end != '.')
        return json_object();
    return circumstances_of_release(text_starts_with(text, "CUDA") ? VENDOR_CUDA : VENDOR_HIP,
                                    (int)(major * 100 + strtoul(end + 1, NULL, 10) % 100));
}

json_t *circumstances_of_finding(const json_t *summary, const json_t *finding) {
    if (json_array_size(json_object_get(finding, "circumstances")))
        return json_deep_copy(json_object_get(finding, "circumstances"));
    json_t *list = json_array(), *one = release_of_run(summary), *count;
    const char *call;
    if (json_get_flag(finding, "in_command"))
        set_command(one, json_object_get(finding, "user_command") ?: json_object_get(summary, "user_command"));
    json_object_foreach (json_object_get(finding, "in_flight"), call, count) {
        set_word(one, "call", call);
        json_array_append_new(list, json_deep_copy(one));
    }
    /* Of several hits, `call` is only the example's. */
    if (json_get_count(finding, "count") == 1)
        set_word(one, "call", json_get_text(finding, "call"));
    if (!json_array_size(list))
        json_array_append(list, one);
    json_decref(one);
    return list;
}

static bool has_item(const json_t *list, const json_t *item) {
    JSON_EACH (other, list)
        if (json_equal(other, item))
            return true;
    return false;
}

void circumstances_include(json_t *list, const json_t *more) {
    JSON_EACH (item, more) {
        if (has_item(list, item))
            continue;
        json_t *copy = json_array_size(list) < MOST_CIRCUMSTANCES ? json_deep_copy(item) : json_object();
        if (!has_item(list, copy))
            json_array_append(list, copy);
        json_decref(copy);
    }
}
