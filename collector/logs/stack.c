/* Crashes that come with a stack: a debugger's or a handler's report of a signal, a sanitizer's report, and the
 * kernel's report of an oops or a stuck task. */
#include "collector/logs/parser.h"

#include <string.h>

/* How many other lines may come before the first frame (pwndbg's panels are long), and between frames. */
enum { LINES_BEFORE = 150, LINES_BETWEEN = 40, WARNING_LINES = 6 };

#define LEAKS "detected-memory-leaks"

static void name_stack(struct log_stack *stack) {
    struct log_event *event = &stack->event;
    const struct log_site *site = &stack->site;
    char reason[sizeof stack->reason + 8];
    TEXT_SET(reason, "%s%s", stack->reason, stack->access ? stack->access : "");
    TEXT_SET(event->incident.call, "%s", site->call);
    if (stack->is_on_gpu) {
        bool is_fault =
            event->role == LOG_ROLE_SANITIZER || strcmp(reason, "SIGSEGV") == 0 || strcmp(reason, "SIGBUS") == 0;
        TEXT_SET(event->incident.kernel, "%s", site->outermost);
        event->role = LOG_ROLE_DEBUGGER;
        log_event_name(event, "wave", is_fault ? "gpu-fault" : "gpu-exception", reason, site->outermost);
    } else if (site->gpu_kind && event->is_abort) {
        event->role = LOG_ROLE_STATUS;
        log_event_name(event, stack->family, site->gpu_kind, "runtime-abort", "");
    } else {
        if (event->role == LOG_ROLE_STACK && !event->is_abort && (!stack->frames || (event->repeats && !*site->text)))
            event->role = LOG_ROLE_VERDICT;
        log_event_name(event, stack->family, stack->kind, reason, site->text);
    }
}

static void finish_stack(struct log_parser *parser, struct log_stack *stack) {
    name_stack(stack);
    if (!stack->event.is_in_driver || *stack->site.text) /* else it is the failure of another part of the kernel */
        log_parser_emit(parser, &stack->event);
    size_t later = (size_t)(parser->stacks + --parser->stack_count - stack);
    memmove(stack, stack + 1, later * sizeof *stack);
}

void log_stacks_finish(struct log_parser *parser, const struct log_origin *origin) {
    for (size_t i = 0; i < parser->stack_count;)
        if (log_may_share_stream(&parser->stacks[i].event.origin, origin))
            finish_stack(parser, &parser->stacks[i]);
        else
            i++;
}

/* The lines after the first of a journal's entry have no prefix. */
static struct log_stack *find_stack(struct log_parser *parser, const struct log_line *line) {
    for (size_t i = 0; i < parser->stack_count; i++)
        if (strcmp(parser->stacks[i].event.origin.stream, line->origin.stream) == 0 &&
            parser->stacks[i].event.origin.source == line->origin.source)
            return &parser->stacks[i];
    return parser->stack_count == 1 && parser->stacks[0].event.incident.from_system && !*line->origin.stream
               ? parser->stacks
               : NULL;
}

static struct log_stack *start_stack(struct log_parser *parser, const struct log_hit *hit, enum log_role role,
                                     const char *family) {
    struct log_stack *stack = find_stack(parser, hit->line);
    if (stack || parser->stack_count == LOG_STACKS)
        finish_stack(parser, stack ? stack : parser->stacks);
    stack = &parser->stacks[parser->stack_count++];
    *stack = (struct log_stack){.family = family, .kind = "crash", .thread = 1, .last_own_line = hit->line->number};
    log_event_start(&stack->event, role, hit->line, hit->groups[0].start);
    return stack;
}

static struct log_stack *start_signal(struct log_parser *parser, const struct log_hit *hit, struct log_span name) {
    struct log_stack *stack = start_stack(parser, hit, LOG_ROLE_STACK, "backtrace");
    LOG_COPY(stack->reason, name);
    stack->event.is_abort = log_span_is(name, "SIGABRT");
    return stack;
}

static void read_signal(struct log_parser *parser, const struct log_hit *hit) {
    struct log_stack *stack = start_signal(parser, hit, hit->groups[2]);
    if (hit->groups[1].length)
        stack->thread = log_span_int(hit->groups[1]);
    stack->event.repeats = log_span_is(hit->groups[3], ":"); /* gfortran */
    stack->is_on_gpu = parser->wave_stopped_at && hit->line->number <= parser->wave_stopped_at + WARNING_LINES;
}

static void read_open_mpi(struct log_parser *parser, const struct log_hit *hit) {
    start_signal(parser, hit, log_span_of(log_signal_name(hit->groups[1])))->event.repeats = true;
}

/* Julia puts its pid before this line alone, where it looks like the label of a rank. */
static void read_julia(struct log_parser *parser, const struct log_hit *hit) {
    struct log_line line = *hit->line;
    char *stream = line.origin.stream, *slash = strrchr(stream, '/');
    if (log_find("\\[\\d+\\] signal ", line.text, NULL) && hit->groups[0].start == line.body && *line.body != '[')
        *(slash ? slash : stream) = '\0';
    struct log_hit unlabelled = {hit->rule, &line, hit->groups};
    start_signal(parser, &unlabelled, log_span_of(log_signal_name(hit->groups[1])))->is_julia = true;
}

static void read_windows(struct log_parser *parser, const struct log_hit *hit) {
    start_signal(parser, hit, log_span_of(log_windows_exception_name(hit->groups[1])));
}

static void read_kernel_report(struct log_parser *parser, const struct log_hit *hit) {
    struct log_stack *stack = start_stack(parser, hit, LOG_ROLE_TRAP, "amdgpu-stack");
    stack->kind = hit->rule->kind;
    TEXT_SET(stack->reason, "%s", hit->rule->reason);
    stack->event.is_in_driver = true;
    log_event_set_system(&stack->event, hit->line);
    log_event_set_process(&stack->event, hit->groups[1], hit->groups[2]);
}

/* systemd-coredump doesn't say which signal it was. */
static void read_core_dump(struct log_parser *parser, const struct log_hit *hit) {
    struct log_stack *stack = start_signal(parser, hit, log_span_of("core-dump"));
    stack->event.is_abort = true;
    log_event_set_system(&stack->event, hit->line);
    log_event_set_process(&stack->event, hit->groups[2], hit->groups[1]);
}

static void read_wave_warning(struct log_parser *parser, const struct log_hit *hit) {
    parser->wave_stopped_at = hit->line->number;
}

static void read_sanitizer(struct log_parser *parser, const struct log_hit *hit) {
    struct log_stack *stack = start_stack(parser, hit, LOG_ROLE_SANITIZER, "sanitizer");
    if (hit->groups[1].length)
        stack->event.origin.pid = log_span_int(hit->groups[1]);
    LOG_SLUG(stack->reason, hit->groups[2]);
    if (strcmp(stack->reason, "free") == 0)
        TEXT_SET(stack->reason, "bad-free");
    if (strcmp(stack->reason, LEAKS) == 0)
        stack->kind = "leak";
    if (strcmp(stack->reason, "timeout") == 0)
        stack->kind = "hang";
    if (strcmp(stack->reason, "deadly-signal") == 0 || strcmp(stack->reason, "abrt") == 0) {
        stack->event.role = LOG_ROLE_STACK;
        stack->event.is_abort = true;
    }
    stack->is_on_gpu = strstr(hit->line->body, " on amdgpu device") != NULL;
}

/* One report lists many leaks. */
static void read_leak(struct log_parser *parser, const struct log_hit *hit) {
    struct log_stack *stack = find_stack(parser, hit->line);
    if (stack && !stack->frames && strcmp(stack->reason, LEAKS) == 0)
        return;
    stack = start_stack(parser, hit, LOG_ROLE_SANITIZER, "sanitizer");
    stack->kind = "leak";
    TEXT_SET(stack->reason, LEAKS);
}

/* Returns false if the frame starts the next stack. gdb shows the top frame once before it is asked for a backtrace,
 * and pwndbg shows a short stack, so those are provisional. */
static bool add_frame(struct log_stack *stack, const struct log_frame *frame, bool is_provisional) {
    if (frame->number == 0 && stack->frames) {
        if (!stack->is_provisional)
            return false;
        stack->site = (struct log_site){0};
        stack->frames = 0;
    }
    stack->is_provisional = is_provisional || (frame->number == 0 && stack->event.role == LOG_ROLE_STACK);
    stack->frames++;
    log_site_add(&stack->site, frame);
    return true;
}

static bool read_remark(struct log_stack *stack, const char *body) {
    struct log_match match;
    if (log_find("^ *Thread (\\d+) \\(.*\\):", body, &match))
        stack->listed_thread = log_span_int(match.groups[1]);
    else if (log_find("\\[Current thread is (\\d+) ", body, &match))
        stack->thread = log_span_int(match.groups[1]);
    else if (log_find("\\[ BACKTRACE \\]", body, NULL))
        stack->in_panel = true;
    else if (log_find("\\[Switching to .*AMDGPU (?:Wave|Lane)", body, NULL))
        stack->is_on_gpu = true;
    else if (!stack->frames &&
             log_find("(?i)(?:^ *|caused by a )(?:(read)|write) (?:of size|memory access)", body, &match))
        stack->access = match.groups[1].length ? "-read" : "-write";
    else
        return false;
    return true;
}

/* The site is the driver's top frame. A following warning has a stack of its own, and old kernels print no end mark
 * before it. */
static bool read_kernel_line(struct log_parser *parser, struct log_stack *stack, const struct log_line *line) {
    struct log_frame frame;
    struct log_match match;
    if (log_find("</TASK>|---\\[ (?:end trace|cut here)|WARNING: CPU|INFO: task |BUG: |NMI backtrace", line->body,
                 NULL)) {
        finish_stack(parser, stack);
        return false;
    }
    if (log_frame_parse_kernel(&frame, line->body)) {
        stack->frames++;
        if (!*stack->site.text && log_find("^amd(?:gpu|kfd|ttm|kcl|[_-]sched)$", frame.library, NULL))
            TEXT_SET(stack->site.text, "%s", frame.function);
    } else if (!stack->event.incident.pid &&
               log_find("\\bPID: (\\d+) Comm: (.+?) (?:Not tainted|Tainted|Kdump)", line->body, &match)) {
        log_event_set_process(&stack->event, match.groups[2], match.groups[1]);
    } else {
        return false;
    }
    stack->last_own_line = line->number;
    log_event_add_line(&stack->event, line);
    return true;
}

static bool read_stack_line(struct log_parser *parser, struct log_stack *stack, const struct log_line *line) {
    struct log_frame frame;
    if (stack->event.is_in_driver)
        return read_kernel_line(parser, stack, line);
    bool is_listed =
        stack->is_julia ? log_frame_parse_julia(&frame, line->body) : log_frame_parse(&frame, line->body, false);
    bool is_frame = is_listed || (stack->in_panel ? log_frame_parse(&frame, line->body, true)
                                                  : !stack->frames && log_frame_parse_stop(&frame, line->body));
    if (!is_frame && !read_remark(stack, line->body))
        return false;
    stack->last_own_line = line->number;
    stack->in_panel &= !is_listed;
    if (stack->listed_thread && stack->listed_thread != stack->thread)
        return true;
    if (is_frame && !add_frame(stack, &frame, !is_listed))
        finish_stack(parser, stack);
    else
        log_event_add_line(&stack->event, line);
    return true;
}

bool log_stacks_continue(struct log_parser *parser, const struct log_line *line) {
    for (size_t i = 0; i < parser->stack_count;) {
        struct log_stack *stack = &parser->stacks[i];
        if (line->number >
            stack->last_own_line + (stack->frames && !stack->is_provisional ? LINES_BETWEEN : LINES_BEFORE))
            finish_stack(parser, stack);
        else
            i++;
    }
    struct log_stack *stack = find_stack(parser, line);
    return stack && read_stack_line(parser, stack, line);
}

#define SIGNAL " signal (SIG(?:SEGV|ABRT|BUS|ILL|FPE))([,:])"
#define JULIA_SIGNAL "(?:^|\\[\\d+\\] )signal \\(?(4|6|7|8|11)(?: \\(-?\\d+|\\.-?\\d+)?\\): [A-Z]"

const struct log_rule log_stack_rules[] = {
    {" signal SIG", "(?:Thread (\\d+)(?:\\.\\d+)?(?: \".*\")? received|Program (?:received|terminated with))" SIGNAL,
     read_signal},
    {"] Signal: ", "Signal: [A-Z][a-z -]+ \\((4|6|7|8|11)\\)", read_open_mpi},
    {"dumped core", "Process (\\d+) \\((.*)\\) of user \\d+ dumped core", read_core_dump},
    {"] signal ", JULIA_SIGNAL, read_julia},
    {"signal (", JULIA_SIGNAL, read_julia},
    {"Exception Code: ", "Exception Code: 0x([Cc]0[[:xdigit:]]{6}|80000003|[Ee]06[Dd]7363)\\b", read_windows},
    {"Exception 0xc0", "^Exception 0x(c0[\\da-f]{6}) 0x", read_windows}, /* Go */
    {" blocked for more", "INFO: task (.+):(\\d+) blocked for more than \\d+ seconds", read_kernel_report, "hang",
     "hung-task"},
    {"soft lockup", "BUG: soft lockup - CPU#\\d+ stuck for \\d+s! \\[(.+):(\\d+)\\]", read_kernel_report, "hang",
     "soft-lockup"},
    {"kernel NULL pointer", "BUG: (?:unable to handle )?kernel NULL pointer dereference", read_kernel_report, "crash",
     "oops-null-pointer"},
    {"BUG: unable to", "BUG: unable to handle (?:page fault|kernel paging request)", read_kernel_report, "crash",
     "oops-page-fault"},
    {"general protection fault", "general protection fault.*: [\\da-f]{4} \\[#\\d+\\]", read_kernel_report, "crash",
     "oops-general-protection"},
    {"kernel BUG at", "kernel BUG at \\S+:\\d+!", read_kernel_report, "crash", "oops-bug"},
    {"precise memory violation", "Warning: precise memory violation signal", read_wave_warning},
    {"Sanitizer: ",
     "(?:(?:==(\\d+)== ?|^)ERROR|(?:==\\d+==)?WARNING): \\w+Sanitizer: (?:attempting )?(?!failed to|unexpected|Shadow)"
     "([A-Za-z][A-Za-z -]*?)(?: on | \\(|[:;]| 0x| \\d|$)",
     read_sanitizer},
    {"Direct leak of", "Direct leak of \\d+ byte", read_leak},
    {"libFuzzer: ", "==(\\d+)== ?ERROR: libFuzzer: ([a-z][a-z -]*?)(?: after| \\(|$)", read_sanitizer},
    {0},
};
