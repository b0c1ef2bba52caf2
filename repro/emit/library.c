#include "repro/emit/library.h"

#include <ctype.h>
#include <string.h>

#define MARK "/* with"

struct word {
    const char *start;
    size_t length;
};

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_';
}

static const char *skip_string(const char *at) {
    for (at++; *at && *at != '"'; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

/* The next word or sign. It is empty at the end. */
static struct word next_token(const char *at) {
    for (;;) {
        const char *comment_end = at[0] == '/' && at[1] == '*' ? strstr(at, "*/") : NULL;
        if (comment_end)
            at = comment_end + 2;
        else if (*at == '"')
            at = skip_string(at);
        else if (isspace((unsigned char)*at))
            at++;
        else
            break;
    }
    struct word word = {at, *at != '\0'};
    while (is_word_character(*at) && is_word_character(at[word.length]))
        word.length++;
    return word;
}

static struct word token_after(struct word word) {
    return next_token(word.start + word.length);
}

static bool is(struct word word, const char *text) {
    return *text == *word.start && strncmp(text, word.start, word.length) == 0 && !text[word.length];
}

bool library_mentions(const char *code, const char *name) {
    if (!strstr(code, name))
        return false;
    for (struct word word = next_token(code); word.length; word = token_after(word))
        if (is(word, name))
            return true;
    return false;
}

void library_rename(const char *code, const struct library_pair *pairs, size_t count, struct text *text) {
    for (struct word word = next_token(code); word.length; word = token_after(word))
        for (size_t i = 0; i < count; i++) {
            if (!is(word, pairs[i].from))
                continue;
            text_add(text, code, (size_t)(word.start - code));
            text_print(text, "%s", pairs[i].to);
            code = word.start + word.length;
            code += strchr(pairs[i].to, '*') && *code == ' '; /* a pointer's star stands by the name */
            break;
        }
    text_print(text, "%s", code);
}

/* A macro, a variable after its type's braces, or else the last word before the first bracket, = or ;. */
static struct word name_of(const char *piece) {
    struct word name = {piece};
    struct word word = next_token(piece);
    for (; word.length && !strchr("({[=;", *word.start); word = token_after(word)) {
        if (is(word, "define"))
            return token_after(word);
        if (is(word, "if")) /* of the preprocessor */
            word.length = strcspn(word.start, "\n");
        name = word;
    }
    const char *closing = *word.start == '{' ? strstr(word.start, "\n} ") : NULL;
    return closing ? next_token(closing + 3) : name;
}

void library_add(struct library *library, const char *text) {
    while (*(text += strspn(text, "\n"))) {
        const char *end = strstr(text, "\n\n");
        struct text copy = {0};
        text_add(&copy, text, end ? (size_t)(end - text) + 1 : strlen(text));
        struct library_piece *piece = ARRAY_PUSH(library->pieces);
        struct word name = name_of(text_string(&copy));
        *piece = (struct library_piece){copy.bytes, .is_taken = text_starts_with(text, "#include")};
        TEXT_SET(piece->name, "%.*s", piece->is_taken ? 0 : (int)name.length, name.start);
        text += copy.length;
    }
}

void library_add_verbatim(struct library *library, const char *text) {
    *ARRAY_PUSH(library->pieces) = (struct library_piece){memory_copy_string(text), "", true, true};
}

void library_define(struct library *library, const char *name) {
    library_add_verbatim(library, "");
    TEXT_SET(library->pieces.items[library->pieces.count - 1].name, "%s", name);
}

static struct library_piece *find(const struct library *library, struct word word) {
    ARRAY_EACH (piece, library->pieces)
        if (word.length && is(word, piece->name))
            return piece;
    return NULL;
}

void library_take(struct library *library, const char *name) {
    struct library_piece *piece = find(library, (struct word){name, strlen(name)});
    if (piece)
        piece->is_taken = true;
}

static bool is_taken(const struct library *library, struct word word) {
    char name[64];
    if (find(library, word))
        return find(library, word)->is_taken;
    TEXT_SET(name, "%.*s", (int)word.length, word.start);
    ARRAY_EACH (piece, library->pieces)
        if (piece->is_verbatim && library_mentions(piece->text, name))
            return true;
    return false;
}

/* `rest` is what follows MARK. */
static bool is_wanted(const struct library *library, const char *rest) {
    bool is_without = text_starts_with(rest, "out ");
    for (struct word word = next_token(strchrnul(rest, ' ')); is_word_character(*word.start); word = token_after(word))
        if (is_taken(library, word))
            return !is_without;
    return is_without;
}

static void print_piece(const struct library *library, const struct library_piece *piece, struct text *text) {
    for (const char *line = piece->text, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        const char *mark = piece->is_verbatim ? NULL : memmem(line, (size_t)(end - line), MARK, strlen(MARK));
        if (mark && !is_wanted(library, mark + strlen(MARK)))
            continue;
        while (mark && mark > line && mark[-1] == ' ')
            mark--;
        text_print(text, "%.*s\n", (int)((mark ? mark : end) - line), line);
    }
}

enum { REMEMBERED_WORDS = 1024 };

/* A long program has the same few words in every line, and each need be looked up only once. */
static bool is_repeated(struct word remembered[REMEMBERED_WORDS], struct word word) {
    size_t hash = 0;
    for (size_t i = 0; i < word.length; i++)
        hash = hash * 31 + (unsigned char)word.start[i];
    struct word earlier = remembered[hash % REMEMBERED_WORDS];
    remembered[hash % REMEMBERED_WORDS] = word;
    return earlier.start && earlier.length == word.length && memcmp(earlier.start, word.start, word.length) == 0;
}

static bool take_mentioned(struct library *library, const struct library_piece *piece) {
    struct text code = {0};
    bool took = false;
    struct word remembered[REMEMBERED_WORDS] = {{0}};
    if (!piece->is_verbatim)
        print_piece(library, piece, &code);
    for (struct word word = next_token(piece->is_verbatim ? piece->text : text_string(&code)); word.length;
         word = token_after(word)) {
        bool is_new = is_word_character(*word.start) && !is_repeated(remembered, word);
        struct library_piece *other = is_new ? find(library, word) : NULL;
        if (other && !other->is_taken)
            took = other->is_taken = true;
    }
    text_free(&code);
    return took;
}

static bool is_one_line(const char *text) {
    return !strchrnul(text, '\n')[0] || !strchrnul(text, '\n')[1];
}

void library_print(struct library *library, struct text *text) {
    for (bool took = true, is_first = true; took; is_first = false) {
        took = false;
        ARRAY_EACH (piece, library->pieces)
            if (piece->is_taken && (is_first || !piece->is_verbatim))
                took |= take_mentioned(library, piece);
    }
    const char *last = NULL;
    ARRAY_EACH (piece, library->pieces) {
        if (!piece->is_taken || !*piece->text)
            continue;
        if (last && !(is_one_line(last) && is_one_line(piece->text) && *last == *piece->text))
            text_print(text, "\n");
        print_piece(library, piece, text);
        last = piece->text;
    }
}

void library_free(struct library *library) {
    ARRAY_EACH (piece, library->pieces)
        free(piece->text);
    ARRAY_FREE(library->pieces);
}
