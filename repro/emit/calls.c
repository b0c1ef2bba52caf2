/* An operation's call as C: the same form that the worker makes. */
#include "repro/emit/expressions.h"

#include <string.h>

static enum object_kind kind_named(const struct writer *writer, const struct statement *statement,
                                   enum parameter_id id) {
    const struct statement_info *maker = values_maker(writer, statement, id);
    return maker ? operation_get(maker->statement->op)->makes : OBJECT_NONE;
}

bool calls_is_on_host(const struct writer *writer, const struct statement *statement) {
    return operation_get(statement->op)->launches_kernel &&
           kind_named(writer, statement, ARG_ADDR) == OBJECT_PAGEABLE_MEMORY;
}

void calls_word(const struct writer *writer, struct wording *wording, enum operation_id op,
                const struct statement *statement) {
    const enum parameter_id *parameters = operation_get(op)->parameters;
    wording->op = wording->known.op = op;
    wording->statement = statement;
    wording->known.via = statement ? statement->via : NULL;
    wording->variable = NULL;
    wording->read_outputs = 0;
    for (size_t i = 0; parameters[i]; i++) {
        int64_t constant;
        bool is_constant = values_constant(writer, statement, parameters[i], &constant);
        wording->values[parameters[i]] = values_argument(writer, statement, parameters[i], 0);
        wording->objects[i].kind = kind_named(writer, statement, parameters[i]);
        if (!is_constant)
            constant = parameter_get(parameters[i])->is_byte ? values_supposed(writer, statement, parameters[i]) : 1;
        wording->known.arguments[parameters[i]] =
            (struct operand){(uint64_t)constant, &wording->objects[i], statement ? statement->arguments[i].count : 0};
    }
}

void calls_expand(const struct wording *wording, const char *pattern, struct text *text) {
    for (size_t length; *pattern; pattern += length) {
        length = strcspn(pattern, "$@");
        text_add(text, pattern, length);
        if (length)
            continue;
        length = 1 + strspn(pattern + 1, "abcdefghijklmnopqrstuvwxyz_");
        struct phrase name = phrase_of("%.*s", (int)length - 1, pattern + 1);
        for (const enum parameter_id *id = operation_get(wording->op)->parameters; *id; id++)
            if (strcmp(parameter_get(*id)->name, name.text) == 0)
                text_print(text, "%s",
                           *pattern == '@' ? values_atom(wording->values[*id].text).text : wording->values[*id].text);
    }
}

static void print_function(const struct call_printer *printer, const struct invocation *invocation, struct text *text) {
    text_print(text, "%s%s", invocation->name, *invocation->name ? "(" : "");
    ARRAY_EACH (argument, invocation->arguments) {
        text_print(text, "%s", argument == invocation->arguments.items ? "" : ", ");
        expressions_print(printer, argument, text);
    }
    text_print(text, "%s", *invocation->name ? ")" : "");
}

static void print_as_expression(const struct call_printer *printer, struct text *text) {
    ARRAY_EACH (invocation, printer->form->invocations) {
        text_print(text, "%s", invocation == printer->form->invocations.items ? "" : " ?: ");
        if (invocation->sets_output) {
            text_print(text, "SET(");
            expressions_print(printer, &invocation->target, text);
            text_print(text, ", ");
        }
        print_function(printer, invocation, text);
        text_print(text, "%s", invocation->sets_output ? ")" : "");
    }
}

/* The helpers that can't fail and only set their first argument. A minimal file has their values in place of them. */
static const struct plain_helper {
    const char *name;
    const char *value; /* in which %1 and %2 are the next arguments; null for the addresses of them all */
    bool needs_no_variable, must_be_freed;
} plain_helpers[] = {
    {"marker", "mark_bytes", true},
    {"callback_marker", "mark_in_callback", true},
    {"idler", "do_nothing", true},
    {"kernel_image", "kernel_code()", true},
    {"transfer_arguments"},
    {"make_room", "calloc(%1 + 1, 8)", .must_be_freed = true},
    {"only_item", "%2 == 1 ? %1[0] : NULL"},
    {"first_word", "*(unsigned *)%1"},
    {"compiled_kernel", "&((struct fat_binary *)%1)->kernels[%2]"},
    {"last_error", "hipGetLastError()"},
    {"peek_at_error", "hipPeekAtLastError()"},
};

static const struct plain_helper *find_plain_helper(const struct invocation *invocation) {
    for (size_t i = 0; i < COUNT_OF(plain_helpers) && invocation->is_helper; i++)
        if (strcmp(plain_helpers[i].name, invocation->name) == 0)
            return &plain_helpers[i];
    return NULL;
}

static void write_argument_list(const struct call_printer *printer, const struct invocation *invocation) {
    struct text list = {0};
    for (size_t i = 1; i < invocation->arguments.count; i++)
        text_print(&list, "%s&%s", i == 1 ? "" : ", ", expressions_hold(printer, &invocation->arguments.items[i]).text);
    printer->locals[invocation->arguments.items->output].text =
        variables_add_local(printer->writer, "void *", "arguments", phrase_of("[] = {%s}", list.bytes).text);
    text_free(&list);
}

static void write_plain_helper(const struct call_printer *printer, const struct invocation *invocation,
                               const struct plain_helper *helper) {
    const struct expression *arguments = invocation->arguments.items;
    struct text value = {0};
    for (const char *at = helper->value; *at; at++)
        if (*at == '%')
            expressions_print(printer, &arguments[*++at - '0'], &value);
        else
            text_add(&value, at, 1);
    if (helper->needs_no_variable)
        printer->locals[arguments->output] = (struct local){phrase_of("%s", text_string(&value)), true};
    else
        expressions_assign(printer, arguments, text_string(&value));
    text_free(&value);
}

static void write_step(const struct call_printer *printer, const struct invocation *invocation) {
    const struct plain_helper *helper = find_plain_helper(invocation);
    struct text function = {0};
    if (helper && !helper->value) {
        write_argument_list(printer, invocation);
    } else if (helper) {
        write_plain_helper(printer, invocation, helper);
    } else if (operation_get(printer->form->op)->resets && !printer->writer->has_kernels && !printer->writer->checks) {
        writer_line(printer->writer, "%s()", printer->form->api);
    } else {
        print_function(printer, invocation, &function);
        if (invocation->sets_output)
            expressions_assign(printer, &invocation->target, text_string(&function));
        else if (operation_get(printer->form->op)->is_query)
            writer_line(printer->writer, "note_readiness(%s, &%s)", text_string(&function),
                        printer->wording->variable ?: variables_add_local(printer->writer, "int", "ready", "").text);
        else
            writer_line(printer->writer, "%s", text_string(&function));
    }
    text_free(&function);
}

/* The writer's lines go to the text for a while, so that each declaration comes just before its first use. */
static void print_as_steps(const struct call_printer *printer, struct text *text) {
    struct writer *writer = printer->writer;
    struct text *usual = writer->text;
    int indent = writer->indent;
    writer->text = text;
    writer->indent = 0;
    ARRAY_EACH (invocation, printer->form->invocations)
        write_step(printer, invocation);
    ARRAY_EACH (invocation, printer->form->invocations)
        if (find_plain_helper(invocation) && find_plain_helper(invocation)->must_be_freed)
            writer_line(writer, "free(%s);", printer->locals[invocation->arguments.items->output].text.text);
    for (unsigned output = 0; output <= MAX_FIELDS; output++) {
        const struct local *local = &printer->locals[output];
        if (*local->text.text && !local->is_used && !(printer->wording->read_outputs >> output & 1))
            writer_line(writer, "(void)%s;", local->text.text);
    }
    text_truncate(text, text->length - 1);
    writer->text = usual;
    writer->indent = indent;
}

/* For what support/ does in place of a form. Fills and checks are written with their patterns. */
static const char *pattern_of(const struct wording *wording) {
    const struct operation *operation = operation_get(wording->op);
    if (wording->op == OP_STALL)
        return "pause_now_and_then()";
    if (operation->family == FAMILY_CONTROL)
        return wording->op == OP_KILL ? "kill_process($after)" : "sleep_for($time)";
    if (operation->ends_capture && !wording->statement)
        return "discard_capture($stream)";
    if (operation->loads_kernels)
        return "load_kernels()";
    return operation->launches_kernel && operation_takes(wording->op, ARG_TIME) ? "spin($time, $stream)" : NULL;
}

void calls_print_form(struct writer *writer, const struct wording *wording, const struct vendor_call *form,
                      struct text *text) {
    bool is_query = operation_get(wording->op)->is_query;
    struct local locals[MAX_OUTPUTS] = {{{""}}};
    struct call_printer printer = {writer, wording, form, locals};
    if (writer_is_minimal(writer)) {
        print_as_steps(&printer, text);
        return;
    }
    text_print(text, "%s", is_query ? "note_readiness(" : "");
    print_as_expression(&printer, text);
    if (is_query)
        text_print(text, ", &%s)", wording->variable ?: "(int){0}");
}

void calls_print(struct writer *writer, const struct wording *wording, struct text *text) {
    const struct world *world = &writer->plan->world;
    if (pattern_of(wording))
        calls_expand(wording, pattern_of(wording), text);
    else
        calls_print_form(writer, wording, vendor_call_choose(&wording->known, world->vendor, world->version), text);
}
