/* Takes the tests' output and the messages of their failures out of a JUnit report, which Expat parses. */
#include "collector/triage/bounds.h"
#include "collector/triage/formats.h"

#include <ctype.h>
#include <expat.h>
#include <string.h>

#define SPACES " \t\r\n"
/* XML forbids the escape character that starts a colour code, so pytest and ctest each write it in their own way. */
#define PYTEST_ESCAPE "#x1B"
#define CTEST_ESCAPE "[NON-XML-CHAR-0x1B]"

struct junit {
    struct stream *stream;
    XML_Parser parser;
    struct text output;  /* the text since the last tag */
    struct text message; /* the `message` attribute of the open failure or error */
    unsigned depth;
};

bool junit_matches(const char *head) {
    head += strspn(head, SPACES);
    return *head == '<' && !isdigit((unsigned char)head[1]) &&
           (strstr(head, "<testsuite") || strstr(head, "<testcase"));
}

static void restore_escapes(struct text *text, const char *spelling) {
    const char *at = text_string(text);
    size_t length = 0;
    for (const char *found; (found = strstr(at, spelling)); at = found + strlen(spelling)) {
        memmove(text->bytes + length, at, (size_t)(found - at));
        length += (size_t)(found - at);
        text->bytes[length++] = '\x1b';
    }
    if (!length)
        return;
    memmove(text->bytes + length, at, strlen(at) + 1);
    text->length = strlen(text->bytes);
}

/* Most runners repeat a failure's message in its text, so only those lines of the message are fed that the text lacks.
 */
static void feed(struct junit *junit) {
    struct triage_tally *tally = junit->stream->input->tally;
    restore_escapes(&junit->message, PYTEST_ESCAPE);
    restore_escapes(&junit->output, PYTEST_ESCAPE);
    restore_escapes(&junit->output, CTEST_ESCAPE);
    const char *line = text_string(&junit->message), *output = text_string(&junit->output);
    for (size_t length; *(line += strspn(line, "\r\n")); line += length) {
        length = strcspn(line, "\r\n");
        size_t cut = length > 3 && memcmp(line + length - 3, "...", 3) == 0 ? 3 : 0;
        if (!memmem(output, junit->output.length, line, length - cut)) {
            tally_feed(tally, line, length);
            tally_feed(tally, "\r", 1);
        }
    }
    tally_feed(tally, output, junit->output.length);
    text_clear(&junit->message);
    text_clear(&junit->output);
}

static void take_text(void *context, const char *text, int length) {
    struct junit *junit = context;
    text_add(&junit->output, text, (size_t)length);
    if (junit->output.length > LONGEST_RECORD)
        feed(junit);
}

/* A carriage return ends the line without changing the numbers of the lines that follow. */
static void take_tag(struct junit *junit, const char *name) {
    text_add(&junit->output, "\r", 1);
    feed(junit);
    if (strcmp(name, "testcase") == 0 || text_starts_with(name, "testsuite"))
        tally_end_process(junit->stream->input->tally);
}

static void refuse(struct junit *junit, const char *why) {
    error_format(&junit->stream->problem, "it is not a JUnit report: %s", why);
    XML_StopParser(junit->parser, XML_FALSE);
}

static void open_element(void *context, const char *name, const char **attributes) {
    struct junit *junit = context;
    take_tag(junit, name);
    if (++junit->depth > MOST_XML_DEPTH)
        refuse(junit, "its elements are nested too deeply");
    for (bool has_failed = strcmp(name, "failure") == 0 || strcmp(name, "error") == 0; *attributes; attributes += 2)
        if (has_failed && strcmp(attributes[0], "message") == 0)
            text_print(&junit->message, "%s", attributes[1]);
}

static void close_element(void *context, const char *name) {
    struct junit *junit = context;
    take_tag(junit, name);
    junit->depth--;
}

/* Entities can expand without limit, and no test runner declares any. */
static void open_doctype(void *context, const char *name, const char *system, const char *public, int has_subset) {
    (void)name, (void)system, (void)public;
    if (has_subset)
        refuse(context, "it has declarations of its own");
}

/* Some runners copy a test's control characters into the report, though XML forbids them. */
static void add_allowed(struct text *xml, const char *bytes, size_t length) {
    for (const char *end = bytes + length, *at = bytes; bytes < end; bytes = ++at) {
        while (at < end && ((unsigned char)*at >= ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
            at++;
        text_add(xml, bytes, (size_t)(at - bytes));
        if (at == end)
            return;
        text_print(xml, "%s", *at == '\x1b' ? PYTEST_ESCAPE : "?");
    }
}

static void parse(struct junit *junit) {
    struct error *problem = &junit->stream->problem;
    struct text xml = {0};
    const char *bytes = "";
    XML_Index given = 0;
    bool good = true;
    for (size_t length = 1; good && length; text_clear(&xml)) {
        length = stream_take(junit->stream, &bytes);
        add_allowed(&xml, bytes, length);
        given += (XML_Index)xml.length;
        good = XML_Parse(junit->parser, text_string(&xml), (int)xml.length, !length) == XML_STATUS_OK;
        if (good && given - XML_GetCurrentByteIndex(junit->parser) > (XML_Index)LONGEST_RECORD)
            good = error_set(problem, "an XML tag in it is over the limit of %s", units_size(LONGEST_RECORD).text);
    }
    if (!good && !*problem->message)
        error_format(problem, "the JUnit report is cut off or damaged at line %lu (%s), and the rest was not read",
                     XML_GetCurrentLineNumber(junit->parser), XML_ErrorString(XML_GetErrorCode(junit->parser)));
    text_free(&xml);
}

/* The encoding that the report declares is ignored, since UTF-16 has been converted already. */
void junit_read(struct stream *stream) {
    struct junit junit = {.stream = stream, .parser = XML_ParserCreate("UTF-8")};
    if (!junit.parser) {
        error_format(&stream->problem, "there is not enough memory to parse it");
        return;
    }
    XML_SetUserData(junit.parser, &junit);
    XML_SetElementHandler(junit.parser, open_element, close_element);
    XML_SetCharacterDataHandler(junit.parser, take_text);
    XML_SetStartDoctypeDeclHandler(junit.parser, open_doctype);
    stream_skip(stream, strspn(stream->head, SPACES));
    tally_begin_log(stream->input->tally, stream->name);
    parse(&junit);
    feed(&junit);
    tally_end_log(stream->input->tally);
    XML_ParserFree(junit.parser);
    text_free(&junit.output);
    text_free(&junit.message);
}
