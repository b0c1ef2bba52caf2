/* An operation's call as C: the same form that the worker makes. */
#include "lib/program/vendor_call.h"
#include "repro/emit/writer.h"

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
    for (size_t i = 0; parameters[i]; i++) {
        int64_t constant;
        bool is_constant = values_constant(writer, statement, parameters[i], &constant);
        wording->values[parameters[i]] = values_argument(writer, statement, parameters[i], 0);
        wording->objects[i].kind = kind_named(writer, statement, parameters[i]);
        wording->known.arguments[parameters[i]] = (struct operand){
            is_constant ? (uint64_t)constant : 1, &wording->objects[i], statement ? statement->arguments[i].count : 0};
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

struct call_printer {
    const struct writer *writer;
    const struct wording *wording;
    const struct vendor_call *form;
    struct text *text;
};

static struct phrase word_argument(const struct call_printer *printer, enum parameter_id id, unsigned item) {
    const struct wording *wording = printer->wording;
    if (parameter_get(id)->derive)
        return values_number(printer->writer, id, (int64_t)vendor_call_argument(&wording->known, id, 0));
    if (parameter_get(id)->is_extent && item >= wording->known.arguments[id].count)
        return phrase_of("1");
    return item ? values_argument(printer->writer, wording->statement, id, item) : wording->values[id];
}

/* An output that has no variable goes to a literal. */
static struct phrase word_output(const struct call_printer *printer, const struct expression *expression) {
    const struct wording *wording = printer->wording;
    enum vendor vendor = printer->writer->plan->world.vendor;
    unsigned output = expression->output;
    if (output >= FIRST_TEMPORARY)
        return phrase_of("%s%s", expression->by_address ? "&" : "",
                         printer->form->temporaries[output - FIRST_TEMPORARY]->name);
    if (wording->variable)
        return phrase_of("&%s", variable_output(wording->variable, wording->op, vendor, output).text);
    if (wording->statement && wording->statement->null_output && output == printer->form->null_output)
        return phrase_of("NULL");
    return phrase_of("&(%s){0}", operation_output_type(wording->op, vendor, output));
}

/* NOLINTBEGIN(misc-no-recursion): a structure's members are expressions */

static void print_expression(const struct call_printer *printer, const struct expression *expression, unsigned item);

static void print_members(const struct call_printer *printer, const struct expression *structure, unsigned item) {
    text_print(printer->text, "{%s", structure->members.count ? "" : "0");
    ARRAY_EACH (member, structure->members) {
        if (member->kind == EXPRESSION_ARGUMENT && parameter_get(member->parameter)->type == TYPE_ADDRESS &&
            member != structure->members.items && parameter_get(member->parameter)->optional &&
            !printer->wording->known.arguments[member->parameter].count)
            continue;
        if (*member->member->path)
            text_print(printer->text, "%s.%s = ", member == structure->members.items ? "" : ", ", member->member->path);
        print_expression(printer, member, item);
    }
    text_print(printer->text, "}");
}

static void print_list(const struct call_printer *printer, const struct expression *list) {
    text_print(printer->text, "(%s[]){", list->structure->name);
    for (unsigned item = 0; item < call_item_count(&printer->wording->known); item++) {
        text_print(printer->text, "%s", item ? ", " : "");
        print_members(printer, list, item);
    }
    text_print(printer->text, "}");
}

static void print_expression(const struct call_printer *printer, const struct expression *expression, unsigned item) {
    struct text *text = printer->text;
    if (expression->condition && !call_value(&printer->wording->known, expression->condition)) {
        text_print(text, "NULL");
        return;
    }
    text_print(text, "%s", expression->cast);
    if (expression->kind == EXPRESSION_CONSTANT) {
        text_print(text, "%s", expression->text);
    } else if (expression->kind == EXPRESSION_ARGUMENT) {
        struct phrase argument = word_argument(printer, expression->parameter, item + expression->item);
        text_print(text, "%s", *expression->cast ? values_atom(argument.text).text : argument.text);
    } else if (expression->kind == EXPRESSION_OUTPUT) {
        text_print(text, "%s", word_output(printer, expression).text);
    } else if (expression->kind == EXPRESSION_LIST) {
        print_list(printer, expression);
    } else {
        text_print(text, "%s(%s)", expression->by_address ? "&" : "", expression->structure->name);
        print_members(printer, expression, item);
    }
}

/* NOLINTEND(misc-no-recursion) */

static void print_invocations(const struct call_printer *printer) {
    ARRAY_EACH (invocation, printer->form->invocations) {
        text_print(printer->text, "%s%s(",
                   invocation == printer->form->invocations.items ? "" : " ?: ", invocation->name);
        ARRAY_EACH (argument, invocation->arguments) {
            text_print(printer->text, "%s", argument == invocation->arguments.items ? "" : ", ");
            print_expression(printer, argument, 0);
        }
        text_print(printer->text, ")");
    }
}

/* For what support/ does in place of a form. Fills and checks are written with their patterns. */
static const char *pattern_of(const struct wording *wording) {
    const struct operation *operation = operation_get(wording->op);
    if (operation->family == FAMILY_CONTROL)
        return wording->op == OP_KILL ? "kill_process($after)" : "sleep_for($time)";
    if (operation->ends_capture && !wording->statement)
        return "discard_capture($stream)";
    if (operation->loads_kernels)
        return "load_kernels()";
    return operation->launches_kernel && operation_takes(wording->op, ARG_TIME) ? "spin($time, $stream)" : NULL;
}

void calls_print(const struct writer *writer, const struct wording *wording, struct text *text) {
    const struct world *world = &writer->plan->world;
    bool is_query = operation_get(wording->op)->is_query;
    if (pattern_of(wording)) {
        calls_expand(wording, pattern_of(wording), text);
        return;
    }
    text_print(text, "%s", is_query ? "note_readiness(" : "");
    print_invocations(&(struct call_printer){writer, wording,
                                             vendor_call_choose(&wording->known, world->vendor, world->version), text});
    if (is_query)
        text_print(text, ", &%s)", wording->variable ?: "(int){0}");
}
