#include "collector/logs/frames.h"

#include "collector/logs/pattern.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

#include <inttypes.h>
#include <string.h>

enum { SITE_PARTS = 3, LONGEST_EXPORT = 0x400 };

/* The name ends at its arguments, or at a space that a path follows. Other spaces follow a return type. */
static void strip_decoration(struct text *name, const char *at) {
    static const char anonymous[] = "(anonymous namespace)::";
    for (int depth = 0; *at; at++) {
        struct log_match match;
        if (text_starts_with(at, anonymous)) {
            at += strlen(anonymous) - 1;
        } else if (!depth && text_starts_with(at, "operator") &&
                   log_find("^operator(?:\\(\\)| ?new| ?delete|[^\\w\\s(]+)", at, &match)) {
            text_add(name, at, match.groups[0].length);
            at += match.groups[0].length - 1;
        } else if (strchr("<{[", *at) ||
                   (*at == '(' && (depth || log_find("^(\\((?:[^()]++|(?1))*\\))(?: const)?::", at, NULL)))) {
            if (!depth++ && *at == '{')
                text_print(name, "lambda");
        } else if (depth) {
            depth -= strchr(">}])", *at) != NULL;
        } else if (text_starts_with(at, " const::")) {
            at += strlen(" const") - 1;
        } else if (*at == ' ' && !log_find("^ (?:[^\\s(<]*[/.]|[(<]|at |from |$)", at, NULL)) {
            text_clear(name);
        } else if (strchr(" (+@.", *at)) {
            return;
        } else {
            text_add(name, at, 1);
        }
    }
}

void log_frame_set_function(struct log_frame *frame, const char *text) {
    struct text name = {0};
    struct log_match match;
    strip_decoration(&name, text);
    /* Namespaces moved between releases. */
    if (log_find("^[*&]*(?:(?:rocr|amd|AMD|roc|core|device|hip)::)*([A-Za-z_~][!-~]*(?: new| delete)?)$",
                 text_string(&name), &match) &&
        !log_find("^(?:n/a|in|const)$", match.groups[1].start, NULL))
        LOG_COPY(frame->function, match.groups[1]);
    text_free(&name);
}

void log_frame_set_library(struct log_frame *frame, const char *path) {
    struct log_match match;
    /* Python wheels add a hash to the names of the libraries that they bundle. */
    if (strcmp(path, "n/a") != 0 &&
        log_find("^(?:.*[/\\\\])?([\\w+-]+?)(?:-[\\da-f]{8}|-\\d+)?(?:\\.[^/\\\\]*)?$", path, &match))
        LOG_COPY(frame->library, match.groups[1]);
}

static void set_library(struct log_frame *frame, struct log_span path, struct log_span offset) {
    char copy[400];
    LOG_COPY(copy, path);
    log_frame_set_library(frame, copy);
    LOG_COPY(frame->offset, offset);
}

static void read_location(struct log_frame *frame, const char *text) {
    struct log_match match;
    frame->is_signal_handler = strstr(text, "<signal handler called>") != NULL;
    if (!log_find("^(\\S+\\.so[.\\d]*)()$", text, &match))
        log_frame_set_function(frame, text);
    if (log_find("^(\\S+\\.so[.\\d]*)()$", text, &match) ||
        log_find("\\(([^\\s()]+) ?\\+ ?(0x[\\da-f]+)\\)", text, &match) || log_find(" from (\\S+)$", text, &match))
        set_library(frame, match.groups[1], match.groups[2]);
}

/* gdb gives no offset into a library without symbols, but ASLR doesn't change an address's offset in its page. */
static void read_page_offset(struct log_frame *frame, const char *line) {
    struct log_match match;
    if (!*frame->offset && log_find("0x[\\da-f]*([\\da-f]{3}) in \\?\\? \\(\\) from ", line, &match))
        TEXT_SET(frame->offset, "0x...%.3s", match.groups[1].start);
}

/* Without debug information, the name is only that of the nearest export. It is used only if the address is close to
 * it. */
static bool parse_windows_frame(struct log_frame *frame, const char *line) {
    struct log_match match;
    char function[400];
    if (!log_find("(?i)(?|#(\\d{1,5}) +0x[\\da-f]+ .*?\\(((?:[a-z]:|\\\\)\\\\.*)\\+0x([\\da-f]+)\\)|"
                  "()0x[\\da-f]{8,16}, (.+?)\\(0x[\\da-f]+\\) \\+ 0x([\\da-f]+) byte\\(s\\)"
                  "(?:, (.+?)\\(\\) \\+ 0x([\\da-f]+) byte\\(s\\)(, .*, line \\d)?)?)",
                  line, &match))
        return false;
    frame->number = match.groups[1].length ? log_span_int(match.groups[1]) : -1;
    set_library(frame, match.groups[2], log_span_of(""));
    TEXT_SET(frame->offset, "0x%" PRIx64, log_span_number(match.groups[3], 16));
    LOG_COPY(function, match.groups[4]);
    if (match.groups[6].length || log_span_number(match.groups[5], 16) < LONGEST_EXPORT)
        log_frame_set_function(frame, function);
    return true;
}

bool log_frame_parse_julia(struct log_frame *frame, const char *line) {
    struct log_match match;
    *frame = (struct log_frame){.number = -1};
    if (log_find("^unknown function \\(ip: (?:0x[\\da-f]*([\\da-f]{3})|[^)]*\\)?)\\)(?: at (.+))?$", line, &match)) {
        set_library(frame, match.groups[2], log_span_of(""));
        TEXT_SET(frame->offset, "0x...%.3s", match.groups[1].start);
        return true;
    }
    if (!log_find("^(?!in expression starting)\\S.* at (?:(\\S+) \\(unknown line\\)|\\S+:\\d+(?: \\[inlined\\])?)$",
                  line, &match))
        return false;
    log_frame_set_function(frame, line);
    set_library(frame, match.groups[1], log_span_of(""));
    return true;
}

bool log_frame_parse_kernel(struct log_frame *frame, const char *line) {
    struct log_match match;
    *frame = (struct log_frame){.number = -1};
    if (!log_find("(?:^ *|RIP: \\w{4}:|[\\]:|] +)([A-Za-z_]\\w*)[\\w.]*\\+0x[\\da-f]+/0x[\\da-f]+(?: \\[([\\w-]+))?",
                  line, &match))
        return false;
    LOG_COPY(frame->function, match.groups[1]);
    LOG_COPY(frame->library, match.groups[2]);
    return true;
}

bool log_frame_parse(struct log_frame *frame, const char *line, bool in_panel) {
    struct log_match match;
    char function[sizeof frame->function];
    *frame = (struct log_frame){0};
    if (parse_windows_frame(frame, line))
        return true;
    if (log_find("(?:^|[\\s:])#(\\d{1,5}) +(?:0x[\\da-f]+ +(?:in +)?|(?=<signal|\\(anonymous|[A-Za-z_].*[(:]))(.*)",
                 line, &match) ||
        (in_panel &&
         log_find("^ *(?:[^\\s\\w]+ +)?(?:f +)?(\\d{1,3}) +(?:0x)?[\\da-f]{4,16}\\b *(.*)", line, &match))) {
        read_location(frame, match.groups[2].start);
    } else if (log_find("\\[ *(\\d{1,3})\\] ([^\\s(]*)(?:\\((\\w*)(?:\\+(0x[\\da-f]+))?\\))? ?\\[0x[\\da-f]+\\]", line,
                        &match)) {
        LOG_COPY(function, match.groups[3]);
        log_frame_set_function(frame, function);
        set_library(frame, match.groups[2], match.groups[4]);
    } else {
        return false;
    }
    read_page_offset(frame, line);
    frame->number = log_span_int(match.groups[1]);
    return true;
}

bool log_frame_parse_stop(struct log_frame *frame, const char *line) {
    struct log_match match;
    *frame = (struct log_frame){0};
    if (!log_find("^(?: *0x[\\da-f]+ in |(?=[A-Za-z_].* \\(.*\\) at \\S+:\\d+$))(.+)", line, &match))
        return false;
    read_location(frame, match.groups[1].start);
    read_page_offset(frame, line);
    return true;
}

/* Code that notices or reports a bug, or that was handed a bad pointer. Which memcpy runs depends on the CPU. */
static bool only_reports_the_bug(const struct log_frame *frame) {
    return log_find(
               "^(?:libc|libpthread|libstdc\\+\\+|libc\\+\\+|libc\\+\\+abi|libgcc_s|libgfortran|lib[atl]san|libubsan|"
               "libclang_rt|linux-vdso|linux-gate|(?i:ntdll|kernelbase|kernel32|ucrtbased?|vcruntime\\w+|msvcp\\w+))$",
               frame->library, NULL) ||
           log_find(
               "^(?:_*(?:GI_+)?(?:libc_|int_)?(?:raise|gsignal|abort|pthread_kill\\w*|message\\w*|fatal|assert_\\w+|"
               "fortify_fail|(?:stack_)?chk_fail|malloc(?:_\\w+)?|c?free(?:_\\w+)?|calloc|realloc|unlink_chunk|munmap_"
               "chunk|"
               "mem(?:cpy|move|set|cmp)\\w*|str(?:len|n?cpy|n?cmp)\\w*|restore_rt|start|start_(?:call_)?main\\w*|start_"
               "thread|clone3?|"
               "abort_message|demangling_terminate_handler)$|"
               "_*(?:interceptor|sanitizer|asan|ubsan|lsan|tsan|msan|cxa|cxxabiv1|gnu_cxx|Unwind)[_:]|"
               "fuzzer::|std::(?:_*terminate|__glibcxx_assert|__throw_|rethrow)|operator ?(?:new|delete))",
               frame->function, NULL);
}

static void note_function(struct log_site *site, const char *function) {
    static const struct {
        const char *function, *kind;
    } handlers[] = {
        {"VMFaultHandler", "gpu-fault"}, {"HwExceptionHandler", "gpu-hang"}, {"callbackQueue", "gpu-exception"}};
    for (size_t i = 0; i < COUNT_OF(handlers) && !site->gpu_kind; i++)
        if (strstr(function, handlers[i].function))
            site->gpu_kind = handlers[i].kind;
    if (log_find("^hip[A-Z][A-Za-z\\d]*$", function, NULL))
        LOG_COPY(site->call, log_span_of(function));
    if (*function)
        TEXT_SET(site->outermost, "%s", function);
}

void log_site_add(struct log_site *site, const struct log_frame *frame) {
    char part[sizeof site->last];
    if (frame->is_signal_handler)
        *site = (struct log_site){0};
    note_function(site, frame->function);
    if (site->complete || only_reports_the_bug(frame))
        return;
    if (*frame->function)
        TEXT_SET(part, "%s", frame->function);
    else
        TEXT_SET(part, "%s%s%s", frame->library, *frame->library && *frame->offset ? "+" : "",
                 *frame->library ? frame->offset : "");
    if (!*part || strcmp(part, site->last) == 0)
        return;
    size_t used = strlen(site->text);
    text_format(site->text + used, sizeof site->text - used, "%s%s", used ? "<" : "", part);
    TEXT_SET(site->last, "%s", part);
    /* The site ends at an offset, which is exact. It also ends at HIP's entry point, since any application may meet the
     * same bug. */
    site->complete = ++site->parts == SITE_PARTS || (!*frame->function && *frame->offset) || *site->call ||
                     strcmp(part, "main") == 0 || strcmp(part, "LLVMFuzzerTestOneInput") == 0;
}
