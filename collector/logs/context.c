#include "collector/logs/context.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_WORD = sizeof(struct log_context){0}.test };

static bool copy_word_after(const char *keyword, const char *bytes, size_t length, char word[LONGEST_WORD]) {
    const char *at = memmem(bytes, length, keyword, strlen(keyword));
    if (!at)
        return false;
    size_t size = 0;
    for (at += strlen(keyword); at < bytes + length && size < LONGEST_WORD - 1 && isgraph((unsigned char)*at); at++)
        word[size++] = *at;
    word[size] = '\0';
    return true;
}

void log_context_read(struct log_context *context, const char *bytes, size_t length) {
    char word[LONGEST_WORD], *end;
    if (copy_word_after(LOG_TEST_KEYWORD, bytes, length, context->test) ||
        !copy_word_after(LOG_VERSION_KEYWORD, bytes, length, word))
        return;
    unsigned long major = strtoul(word, &end, 10);
    if (major > 1000 || *end != '.')
        return;
    context->version = (int)(major * 100 + strtoul(end + 1, NULL, 10) % 100);
    /* HIP prints this line as it starts, if it is tracing. */
    if (memmem(bytes, length, "hip_context.cpp", strlen("hip_context.cpp")))
        TEXT_SET(context->phase, "startup");
}

void log_context_note_call(struct log_context *context, const char *call) {
    if (*context->phase != 'r' && (strstr(call, "Launch") || strstr(call, "Memcpy") || strstr(call, "Memset")))
        TEXT_SET(context->phase, "run");
}

void log_context_fill(struct log_context *context, const struct log_context *other) {
    if (!context->version)
        context->version = other->version;
    if (!*context->phase)
        TEXT_SET(context->phase, "%s", other->phase);
    if (!*context->test)
        TEXT_SET(context->test, "%s", other->test);
}
