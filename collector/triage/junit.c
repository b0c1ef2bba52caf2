/* The text in a JUnit report: the tests' output, and the messages of their failures. Test runners put bytes in it that
 * XML forbids, and a killed one leaves it unfinished, so whatever is not markup is taken as text. */
#include "collector/triage/bounds.h"
#include "collector/triage/content.h"

#include <ctype.h>
#include <string.h>

#define CDATA_START "<![CDATA["
#define CDATA_END "]]>"
#define SPACES " \t\r\n"

enum { LONGEST_ESCAPE = 24 };

struct junit {
    struct triage_tally *tally;
    struct text input;   /* not yet decoded */
    struct text output;  /* not yet given to the tally */
    struct text message; /* the attribute of the open element */
    const char *leaf;    /* the open element, if it is one that holds only text */
    size_t depth;        /* of suites and cases */
    bool in_cdata;
};

static const char *const containers[] = {"testcase", "testsuite", "testsuites", NULL};
static const char *const leaves[] = {"system-out", "system-err", "failure", "error", NULL};

bool junit_begins_so(const char *head) {
    head += strspn(head, SPACES);
    return *head == '<' && !isdigit((unsigned char)head[1]) &&
           (strstr(head, "<testsuite") || strstr(head, "<testcase"));
}

static void add_character(struct text *text, unsigned long code) {
    size_t more = (size_t)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    text_add(text, &(char){(char)(leads[more] | code >> 6 * more)}, 1);
    while (more--)
        text_add(text, &(char){(char)(0x80 | (code >> 6 * more & 0x3f))}, 1);
}

/* Decodes the escape or the plain text at `at`, and returns what follows. */
static const char *add_text(struct text *text, const char *at, bool has_entities) {
    /* The last two are how pytest and ctest write the start of a colour code. */
    static const char *const escapes[][2] = {
        {"&lt;", "<"},   {"&gt;", ">"},   {"&amp;", "&"},   {"&quot;", "\""},
        {"&apos;", "'"}, {"&nbsp;", " "}, {"#x1B", "\x1b"}, {"[NON-XML-CHAR-0x1B]", "\x1b"}};
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        if (*at == *escapes[i][0] && (has_entities || *at != '&') && text_starts_with(at, escapes[i][0])) {
            text_add(text, escapes[i][1], 1);
            return at + strlen(escapes[i][0]);
        }
    if (has_entities && text_starts_with(at, "&#")) {
        bool is_hex = at[2] == 'x';
        char *end;
        unsigned long code = strtoul(at + 2 + is_hex, &end, is_hex ? 16 : 10);
        if (*end == ';' && code && code <= 0x10ffff) {
            add_character(text, code);
            return end + 1;
        }
    }
    size_t length = 1 + strcspn(at + 1, "&#[]<\"'");
    text_add(text, at, length);
    return at + length;
}

/* Most runners repeat a failure's message in its text, and then it must count once. */
static void feed(struct junit *junit) {
    const char *line = text_string(&junit->message), *output = text_string(&junit->output);
    for (size_t length; *(line += strspn(line, "\r\n")); line += length) {
        length = strcspn(line, "\r\n");
        size_t cut = length > 3 && memcmp(line + length - 3, "...", 3) == 0 ? 3 : 0;
        if (!memmem(output, junit->output.length, line, length - cut)) {
            tally_feed(junit->tally, line, length);
            tally_feed(junit->tally, "\r", 1);
        }
    }
    tally_feed(junit->tally, output, junit->output.length);
    text_clear(&junit->message);
    text_clear(&junit->output);
}

static const char *name_among(const char *name, const char *const *names) {
    size_t length = strcspn(name, SPACES "/>");
    while (*names && (strlen(*names) != length || memcmp(name, *names, length) != 0))
        names++;
    return *names;
}

/* The '>' that ends the tag; or else the next '<', or the end of the input. */
static const char *find_tag_end(const char *tag) {
    char quote = '\0';
    const char *at = tag + 1;
    for (; *at && *at != '<' && (quote || *at != '>'); at++)
        if (quote ? *at == quote : (*at == '"' || *at == '\'') && tag[1] != '!')
            quote = (char)(quote ? '\0' : *at);
    return at;
}

static void read_message(struct junit *junit, const char *tag, const char *end) {
    const char *at = memmem(tag, (size_t)(end - tag), "message=", strlen("message="));
    if (!at)
        return;
    at += strlen("message=");
    for (char quote = *at++; at < end && *at != quote;)
        at = add_text(&junit->message, at, true);
}

/* False if it is only text that looks like a tag. A tag's line feeds are kept, so that lines keep their numbers. */
static bool read_tag(struct junit *junit, const char *tag, const char *end) {
    bool closes = tag[1] == '/', is_empty = end[-1] == '/';
    const char *name = tag + 1 + closes, *leaf = name_among(name, leaves), *container = name_among(name, containers);
    if (junit->leaf ? !closes || leaf != junit->leaf : !junit->depth && !container)
        return false;
    text_add(&junit->output, "\r", 1);
    for (const char *at = tag; at < end; at++)
        if (*at == '\n')
            text_add(&junit->output, at, 1);
    feed(junit);
    junit->leaf = closes || is_empty ? NULL : leaf;
    if (!closes && name_among(name, (const char *const[]){"failure", "error", NULL}))
        read_message(junit, tag, end);
    if (!container)
        return true;
    tally_end_process(junit->tally);
    if (closes)
        junit->depth -= junit->depth > 0;
    else
        junit->depth += !is_empty;
    return true;
}

/* Returns what follows the next piece of markup or text; or null if that needs more input. */
static const char *decode_one(struct junit *junit, const char *at, bool has_more) {
    const char *mark = junit->in_cdata ? CDATA_END : CDATA_START;
    if (text_starts_with(at, mark)) {
        junit->in_cdata = !junit->in_cdata;
        return at + strlen(mark);
    }
    if (*at == '<' && !junit->in_cdata) {
        const char *end = find_tag_end(at);
        if (!*end && has_more && (size_t)(end - at) < LONGEST_RECORD)
            return NULL;
        if (*end == '>' && read_tag(junit, at, end))
            return end + 1;
    }
    return add_text(&junit->output, at, !junit->in_cdata);
}

static void decode(struct junit *junit, bool has_more) {
    const char *at = text_string(&junit->input), *end = at + junit->input.length;
    for (const char *next; end - at > (has_more ? LONGEST_ESCAPE : 0) && (next = decode_one(junit, at, has_more));)
        at = next;
    struct text rest = {0};
    text_print(&rest, "%s", at);
    text_free(&junit->input);
    junit->input = rest;
    if (!has_more || junit->output.length > LONGEST_RECORD)
        feed(junit);
}

void junit_read(struct stream *stream) {
    struct junit junit = {.tally = stream->input->tally};
    const char *bytes;
    tally_begin_log(junit.tally, stream->name);
    for (size_t length; (length = stream_take(stream, &bytes));) {
        text_add(&junit.input, bytes, length);
        for (char *end = junit.input.bytes + junit.input.length, *at = end - length;
             (at = memchr(at, '\0', (size_t)(end - at)));)
            *at = '?';
        decode(&junit, true);
    }
    decode(&junit, false);
    tally_end_log(junit.tally);
    if (junit.depth && !*stream->problem.message)
        error_format(&stream->problem, "the JUnit report is cut off");
    text_free(&junit.input);
    text_free(&junit.output);
    text_free(&junit.message);
}
