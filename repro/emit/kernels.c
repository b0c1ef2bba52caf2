/* The kernels as a string in the file: their source for hiprtc, or PTX, which needs only NVIDIA's driver. */
#include "repro/emit/file.h"
#include "repro/emit/library.h"

#include <string.h>

#define PTX_ENTRY "\t// .globl\t"

static const char *const launchers[] = {"fill", "check", "spin", "launch"};
static const char *const kernels[] = {"hipshake_fill", "hipshake_check", "hipshake_spin", "hipshake_touch"};
static const char *const own_code[] = {"hipshake_symbol", "hipshake_transfer", "hipshake_transfer_lds",
                                       "hipshake_transfer_scratch"};

bool file_has_own_code(const char *calls) {
    return library_mentions(calls, "kernel_image") || library_mentions(calls, "kernel_code") ||
           library_mentions(calls, "register_binary");
}

bool file_loads_code(const char *calls) {
    return file_has_own_code(calls) || library_mentions(calls, "load_kernels");
}

/* A module that is loaded and never used still needs something in it. */
static bool is_needed(const char *code, const char *launcher) {
    bool launches_any = false;
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        launches_any |= library_mentions(code, launchers[i]);
    return launches_any ? library_mentions(code, launcher) : launcher == launchers[0];
}

static void print_source(const char *code, struct text *text) {
    struct library library = {0};
    library_add_verbatim(&library, "#define KERNEL extern \"C\" __global__");
    library_add(&library, support_kernels);
    for (size_t i = 0; i < COUNT_OF(launchers); i++)
        if (is_needed(code, launchers[i]))
            library_take(&library, kernels[i]);
    for (size_t i = 0; i < COUNT_OF(own_code) && file_has_own_code(code); i++)
        library_take(&library, own_code[i]);
    library_print(&library, text);
    library_free(&library);
}

static void print_entry(const char *name, struct text *text) {
    const char *start = strstr(support_ptx, phrase_of(PTX_ENTRY "%s\n", name).text)
                            ?: strstr(support_ptx, phrase_of(PTX_ENTRY "%s ", name).text);
    const char *end = start ? strstr(start + 1, PTX_ENTRY) : NULL;
    if (start)
        text_add(text, start, end ? (size_t)(end - start) : strlen(start));
}

/* The variables stand among the kernels, so a file with code of its own gets all of it. */
static void print_ptx(const char *code, struct text *text) {
    const char *first = strstr(support_ptx, PTX_ENTRY);
    bool is_whole = !first || file_has_own_code(code);
    text_add(text, support_ptx, is_whole ? strlen(support_ptx) : (size_t)(first - support_ptx));
    for (size_t i = 0; i < COUNT_OF(launchers) && !is_whole; i++)
        if (is_needed(code, launchers[i]))
            print_entry(kernels[i], text);
}

/* Each line that isn't blank, between `before` and `after`. */
static void print_lines(const char *lines, const char *before, const char *after, bool quotes, struct text *text) {
    for (const char *at = lines; *(at += strspn(at, "\n"));) {
        text_print(text, "%s", before);
        for (; *at && *at != '\n'; at++)
            text_print(text, "%s%c", quotes && (*at == '"' || *at == '\\') ? "\\" : "", *at == '\t' ? ' ' : *at);
        text_print(text, "%s", after);
    }
}

void file_print_kernels(enum vendor vendor, const char *code, struct text *text) {
    struct text source = {0};
    print_source(code, &source);
    if (vendor == VENDOR_CUDA) {
        text_print(text, "/* The PTX of this source:");
        print_lines(text_string(&source), "\n *     ", "", false, text);
        text_print(text, "\n */\n");
        text_clear(&source);
        print_ptx(code, &source);
    }
    text_print(text, "static const char kernel_source[] =");
    print_lines(text_string(&source), "\n    \"", "\\n\"", true, text);
    text_print(text, ";\n\n");
    text_free(&source);
}
