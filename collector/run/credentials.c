#include "collector/run/credentials.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <string.h>

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
#define WORD ALPHANUMERIC "_-"

enum { SHORTEST_VALUE = 4, LONGEST_COUNT = 5, SHORTEST_TOKEN = 12, LONGEST_LABEL = 80 };

struct span {
    const char *start;
    size_t length;
};

/* Whether the word labels a credential. Only its ending counts, so max_tokens and tokenizer don't. A '-' is compared as
 * '_'. */
static bool is_label(const char *word, size_t length) {
    static const char *const endings[] = {"token",      "secret",      "password",      "passwd",       "passphrase",
                                          "credential", "credentials", "apikey",        "_key",         "accesskey",
                                          "secretkey",  "_pass",       "_pwd",          "_pat",         "_auth",
                                          "cookie",     "accountkey",  "authorization", "amz_signature"};
    char label[LONGEST_LABEL + 1];
    if (length > LONGEST_LABEL)
        return false;
    for (size_t i = 0; i < length; i++)
        label[i] = (char)(word[i] == '-' ? '_' : tolower((unsigned char)word[i]));
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t size = strlen(endings[i]);
        if (length >= size && memcmp(label + length - size, endings[i], size) == 0)
            return true;
    }
    return false;
}

/* A small number, a shell variable, a placeholder and another option are not taken for credentials. */
static bool may_be_value(struct span value) {
    bool is_count = value.length <= LONGEST_COUNT && strspn(value.start, "0123456789.") >= value.length;
    return value.length >= SHORTEST_VALUE && !is_count && !strchr("$<", *value.start) &&
           !text_starts_with(value.start, "--");
}

static bool is_user_option(const char *word, size_t length) {
    return (length == 2 && text_starts_with(word, "-u")) || (length == 6 && text_starts_with(word, "--user"));
}

bool credentials_follow_option(const char *word, const char *next) {
    size_t length = strlen(word);
    bool takes_one = is_user_option(word, length) ? strchr(next, ':') != NULL : is_label(word, length);
    return *word == '-' && strspn(word, WORD) == length && takes_one && may_be_value((struct span){next, strlen(next)});
}

static struct span value_at(const char *at) {
    static const char *const schemes[] = {"Bearer ", "Basic ", "token "};
    const char *ends = " \t\r\n\"'&";
    at += *at == '\\';
    if (*at == '"' || *at == '\'')
        ends = *at++ == '"' ? "\"\r\n" : "'\r\n";
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strncasecmp(at, schemes[i], strlen(schemes[i])) == 0)
            at += strlen(schemes[i]);
    struct span value = {at, strcspn(at, ends)};
    return may_be_value(value) ? value : (struct span){0};
}

/* As in password=X, "api_key": "X", --token X, '--token', 'X' and Bearer X. */
static struct span after_label(const char *word, size_t length) {
    const char *at = word + length;
    if (length == strlen("Bearer") && text_starts_with(word, "Bearer "))
        return value_at(at + 1);
    bool is_user = is_user_option(word, length);
    if (!is_user && !is_label(word, length))
        return (struct span){0};
    at += strspn(at, "\\\"'");
    at += strspn(at, " \t");
    bool has_sign = (*at == '=' || *at == ':') && at[1] != *at;
    if (!has_sign && (*word != '-' || at == word + length))
        return (struct span){0};
    at += has_sign || *at == ',';
    struct span value = value_at(at + strspn(at, " \t"));
    return !is_user || (value.length && memchr(value.start, ':', value.length)) ? value : (struct span){0};
}

static struct span in_url(const char *word, size_t length) {
    if (!text_starts_with(word + length, "://"))
        return (struct span){0};
    const char *start = word + length + strlen("://");
    const char *sign = memrchr(start, '@', strcspn(start, "/ \t\r\n\"'<"));
    return (struct span){start, sign ? (size_t)(sign - start) : 0};
}

static struct span by_prefix(const char *word, size_t length) {
    static const char *const prefixes[] = {"ghp_",   "gho_",  "ghs_", "ghu_",  "ghr_",     "github_pat_", "glpat-",
                                           "glcbt-", "hf_",   "sk-",  "xoxb-", "xoxp-",    "AKIA",        "ASIA",
                                           "AIza",   "pypi-", "npm_", "eyJ",   "dckr_pat_"};
    for (size_t i = 0; length >= SHORTEST_TOKEN && i < COUNT_OF(prefixes); i++) {
        if (!text_starts_with(word, prefixes[i]))
            continue;
        /* Names such as hf_hub_download have only short words after the prefix. */
        for (size_t at = strlen(prefixes[i]), run; at < length; at += run + 1)
            if ((run = strspn(word + at, ALPHANUMERIC)) >= SHORTEST_TOKEN)
                return (struct span){word, strspn(word, WORD ".")};
    }
    return (struct span){0};
}

static struct span private_key(const char *word, size_t length) {
    static const char mark[] = "PRIVATE KEY";
    if (!text_starts_with(word, "-----BEGIN ") || !memmem(word, strcspn(word, "\n"), mark, strlen(mark)))
        return (struct span){0};
    const char *start = strstr(word + length, "-----");
    if (!start)
        return (struct span){0};
    start += strspn(start, "-");
    const char *end = strstr(start, "-----END");
    return (struct span){start, end ? (size_t)(end - start) : strspn(start, ALPHANUMERIC "+/=\r\n")};
}

void credentials_find(const char *text, size_t length, credential_taker *take, void *context) {
    static struct span (*const finders[])(const char *, size_t) = {private_key, in_url, by_prefix, after_label};
    for (const char *at = text; at < text + length;) {
        size_t word = strspn(at, WORD);
        struct span found = {0};
        for (size_t i = 0; word && !found.length && i < COUNT_OF(finders); i++)
            found = finders[i](at, word);
        if (found.length)
            take(context, found.start, found.length);
        at = found.length ? found.start + found.length : at + (word ?: 1);
    }
}
