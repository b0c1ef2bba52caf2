/* The patterns in a log that show a word to be a user, a host or a hardware id. */
#include "repro/bundle/redact.h"

#include <ctype.h>
#include <string.h>

/* Which words a pattern is trusted for. */
enum trust { ANY_WORD, UNUSUAL_WORD, KNOWN_NAME };

/* %u is a user, %h a host, %d a host with a domain, and %i an id. # is a number and * a name. A space is any number of
 * them, and ~ is a colon or an equals sign with any spaces and quotes. */
static const struct context {
    const char *pattern;
    enum trust trust;
} contexts[] = {
    {"GPU node-#", ANY_WORD}, /* ROCr's number for a GPU, which stays even on a host named node-1 */
    {"%u@%h:/", ANY_WORD},
    {"%u@%h:%~", ANY_WORD},
    {"[%u@%h ", ANY_WORD},
    {"(%u@%h) (", ANY_WORD}, /* who built the kernel */
    {"%u@%d", ANY_WORD},
    {"%u@%h", KNOWN_NAME},
    {"user=%u", UNUSUAL_WORD},
    {"user~%u", KNOWN_NAME},
    {"username~%u", ANY_WORD},
    {"logname~%u", ANY_WORD},
    {"as user %u", UNUSUAL_WORD},
    {"entry for user %u", ANY_WORD}, /* rocminfo, as are the next two */
    {"%u is member of ", ANY_WORD},
    {"%u is not member of ", ANY_WORD},
    {"host~%h", UNUSUAL_WORD},
    {"on host %h", UNUSUAL_WORD},
    {"hostname~%h", ANY_WORD},
    {"nodename~%h", ANY_WORD},
    {"runner name~%h", ANY_WORD},
    {"machine name~%h", ANY_WORD},
    {"tcp://%h", UNUSUAL_WORD},
    {"Linux %h #.#.", UNUSUAL_WORD}, /* uname */
    {"#:# %h kernel:", ANY_WORD},    /* syslog, with each form of its time */
    {"#+# %h kernel:", ANY_WORD},
    {"#-# %h kernel:", ANY_WORD},
    {"#] %h kernel:", ANY_WORD},
    {"#:#:# %h *[#]:", UNUSUAL_WORD},
    {"[%h:#] ", UNUSUAL_WORD},    /* Open MPI */
    {"[%h:#:#:#]", UNUSUAL_WORD}, /* UCX */
    {"[%h:# :#:#]", UNUSUAL_WORD},
    {"%h:#:# [#] NCCL", ANY_WORD},
    {"error: %h: task", ANY_WORD}, /* Slurm */
    {"ON %h CANCELLED", ANY_WORD},
    {"boot_id~%i", ANY_WORD},
    {"machine_id~%i", ANY_WORD},
    {"unique_id~%i", ANY_WORD},
    {"unique_id %i", ANY_WORD},
    {"unique id~%i", ANY_WORD},
    {"hive_id %i", ANY_WORD},
    {"serial~%i", ANY_WORD},
    {"serial_number~%i", ANY_WORD},
    {"serial number~%i", ANY_WORD},
};

struct capture {
    const char *at;
    size_t length;
    enum name_kind kind;
};

struct match {
    const char *end;
    struct capture captures[2];
    size_t count;
};

static bool has_domain(const char *at, size_t length) {
    const char *dot = memrchr(at, '.', length);
    return dot && dot + 2 < at + length && isalpha((unsigned char)dot[1]) && isalpha((unsigned char)at[length - 1]);
}

static size_t capture(char letter, const char *at, struct match *match) {
    size_t length = names_is_word_character(*at) || *at == '_' ? names_length_at(at) : 0;
    if (letter == '~')
        return *at == '~';
    if (!length || (letter == 'd' && !has_domain(at, length)))
        return 0;
    enum name_kind kind = letter == 'u' ? NAME_USER : letter == 'i' ? NAME_NONE : NAME_HOST;
    match->captures[match->count++] = (struct capture){at, length, kind};
    return length;
}

static size_t separator_length(const char *at) {
    size_t before = strspn(at, " \t\"'");
    return at[before] == ':' || at[before] == '=' ? before + 1 + strspn(at + before + 1, " \t\"'") : 0;
}

static size_t piece_length(char piece, const char *at) {
    switch (piece) {
    case '#':
        return strspn(at, "0123456789");
    case '*':
        return names_length_at(at);
    case ' ':
        return strspn(at, " \t");
    case '~':
        return separator_length(at);
    default:
        return tolower((unsigned char)*at) == tolower((unsigned char)piece);
    }
}

static bool matches(const char *pattern, const char *at, struct match *match) {
    match->count = 0;
    for (; *pattern; pattern++) {
        size_t length = *pattern == '%' ? capture(*++pattern, at, match) : piece_length(*pattern, at);
        if (!length)
            return false;
        at += length;
    }
    match->end = at;
    return true;
}

/* [hip_vm.cpp:56] has the form of [HOST:PID]. */
static bool is_source_file(const struct capture *name) {
    static const char *const extensions[] = {".c", ".cc", ".cpp", ".cu", ".h", ".hip", ".hpp", ".py", ".rs", ".go"};
    const char *dot = memrchr(name->at, '.', name->length);
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        if (dot + strlen(extensions[i]) == name->at + name->length && text_starts_with(dot, extensions[i]))
            return true;
    return false;
}

static bool is_believed(const struct names *names, enum trust trust, const struct match *match) {
    bool believed = trust == ANY_WORD;
    for (const struct capture *name = match->captures; name < match->captures + match->count; name++)
        believed =
            believed || names_kind(names, name->at, name->length) == name->kind ||
            (trust == UNUSUAL_WORD && !names_is_ordinary(names, name->at, name->length) && !is_source_file(name));
    return believed;
}

/* What follows the last name is left for the next step, since it may hold another. */
static size_t replace(const struct redaction *redaction, const struct match *match) {
    const char *at = redaction->at;
    for (const struct capture *name = match->captures; name < match->captures + match->count; name++) {
        text_print(redaction->out, "%.*s%s", (int)(name->at - at), at, names_placeholder(name->kind));
        if (name->kind)
            names_add(redaction->names, name->kind, name->at, name->length);
        at = name->at + name->length;
    }
    if (match->count)
        return (size_t)(at - redaction->at);
    text_add(redaction->out, at, (size_t)(match->end - at));
    return (size_t)(match->end - at);
}

size_t redact_context(const struct redaction *redaction) {
    struct match match;
    if (*redaction->at != '[' && *redaction->at != '(' && !names_is_word_character(*redaction->at))
        return 0;
    for (const struct context *context = contexts; context < contexts + COUNT_OF(contexts); context++)
        if (matches(context->pattern, redaction->at, &match) && is_believed(redaction->names, context->trust, &match))
            return replace(redaction, &match);
    return 0;
}
