/* An operation's call as C: the same form that the worker makes. */
#include "lib/program/vendor_call.h"
#include "repro/emit/writer.h"

#include <ctype.h>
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
    struct writer *writer;
    const struct wording *wording;
    const struct vendor_call *form;
    struct text *text;
    struct phrase *locals; /* in a minimal file: the variable of each output that has none of the program's */
};

static struct phrase word_argument(const struct call_printer *printer, enum parameter_id id, unsigned item) {
    const struct wording *wording = printer->wording;
    if (parameter_get(id)->derive)
        return values_number(printer->writer, id, (int64_t)vendor_call_argument(&wording->known, id, 0));
    if (parameter_get(id)->is_extent && item >= wording->known.arguments[id].count)
        return phrase_of("1");
    return item ? values_argument(printer->writer, wording->statement, id, item) : wording->values[id];
}

static struct phrase word_local(const struct call_printer *printer, const struct expression *expression,
                                const char *type, const char *wanted) {
    struct phrase *name = &printer->locals[expression->output];
    if (!*name->text)
        *name = variables_add_local(printer->writer, type, wanted, "");
    return phrase_of("%s%s", expression->by_address ? "&" : "", name->text);
}

/* An output that has no variable goes to a literal, or in a minimal file to a variable of its own. */
static struct phrase word_output(const struct call_printer *printer, const struct expression *expression) {
    const struct wording *wording = printer->wording;
    enum vendor vendor = printer->writer->plan->world.vendor;
    unsigned output = expression->output;
    if (output >= FIRST_TEMPORARY) {
        const struct vendor_temporary *temporary = printer->form->temporaries[output - FIRST_TEMPORARY];
        struct phrase whole = writer_is_minimal(printer->writer)
                                  ? word_local(printer, expression, temporary->c_types[vendor], temporary->name)
                                  : phrase_of("%s%s", expression->by_address ? "&" : "", temporary->name);
        return expression->part ? phrase_of("%s.%s", whole.text, expression->part->path) : whole;
    }
    if (wording->variable)
        return phrase_of("%s%s", expression->by_address ? "&" : "",
                         variable_output(wording->variable, wording->op, vendor, output).text);
    if (wording->statement && wording->statement->null_output && output == printer->form->null_output)
        return phrase_of("NULL");
    if (writer_is_minimal(printer->writer))
        return word_local(printer, expression, operation_output_type(wording->op, vendor, output), "answer");
    return phrase_of("&(%s){0}", operation_output_type(wording->op, vendor, output));
}

/* NOLINTBEGIN(misc-no-recursion): a structure's members are expressions */

static void print_expression(const struct call_printer *printer, const struct expression *expression, unsigned item);

static void print_members(const struct call_printer *printer, const struct expression *structure, unsigned item) {
    text_print(printer->text, "{%s", structure->members.count ? "" : "0");
    ARRAY_EACH (member, structure->members) {
        if (structure->kind == EXPRESSION_ARRAY && member != structure->members.items) {
            if (!call_value(&printer->wording->known, member->parameter))
                continue;
            text_print(printer->text, ", ");
        }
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

/* "prop" for hipMemAllocationProp, and "memcpy3d" for CUDA_MEMCPY3D. */
static struct phrase name_for(const struct vendor_structure *structure) {
    const char *word = structure->name;
    for (const char *at = word; *at; at++)
        if ((isupper((unsigned char)at[0]) && islower((unsigned char)at[1])) || (at > word && at[-1] == '_'))
            word = at;
    struct phrase name = phrase_of("%s", structure->members->path && !*structure->members->path ? "value" : word);
    for (char *at = name.text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (strlen(name.text) == 1) /* of a name that ends in _t */
        return phrase_of("settings");
    return name;
}

/* The variable starts as all zeros. */
static void write_members(const struct call_printer *printer, const struct expression *structure, const char *name,
                          unsigned item) {
    struct text value = {0};
    struct call_printer inner = *printer;
    inner.text = &value;
    ARRAY_EACH (member, structure->members) {
        const char *path = member->member->path;
        text_clear(&value);
        print_expression(&inner, member, item);
        if (!*path || (strcmp(value.bytes, "0") != 0 && strcmp(value.bytes, "NULL") != 0))
            writer_line(printer->writer, "%s%s%s = %s;", name, *path ? "." : "", path, value.bytes);
    }
    text_free(&value);
}

/* A structure or a list becomes a variable. One of ours is passed member by member. */
static void print_as_variable(const struct call_printer *printer, const struct expression *expression, unsigned item) {
    const struct vendor_structure *type = expression->structure;
    if (type->is_ours) {
        ARRAY_EACH (member, expression->members) {
            text_print(printer->text, "%s", member == expression->members.items ? "" : ", ");
            print_expression(printer, member, item);
        }
        return;
    }
    if (expression->kind == EXPRESSION_ARRAY) {
        struct text rest = {0};
        struct call_printer inner = *printer;
        inner.text = &rest;
        text_print(&rest, "[] = ");
        print_members(&inner, expression, item);
        text_print(printer->text, "%s", variables_add_local(printer->writer, type->name, "list", rest.bytes).text);
        text_free(&rest);
        return;
    }
    bool is_list = expression->kind == EXPRESSION_LIST;
    bool is_number = type->members->path && !*type->members->path;
    unsigned count = is_list ? call_item_count(&printer->wording->known) : 1;
    struct phrase rest = count > 1 ? phrase_of("[%u] = {}", count) : phrase_of("%s", is_number ? "" : " = {}");
    struct phrase name = variables_add_local(printer->writer, type->name, name_for(type).text, rest.text);
    for (unsigned i = 0; i < count; i++)
        write_members(printer, expression, count > 1 ? phrase_of("%s[%u]", name.text, i).text : name.text,
                      is_list ? i : item);
    text_print(printer->text, "%s%s", expression->by_address || (is_list && count <= 1) ? "&" : "", name.text);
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
    } else if (writer_is_minimal(printer->writer)) {
        print_as_variable(printer, expression, item);
    } else if (expression->kind == EXPRESSION_LIST) {
        print_list(printer, expression);
    } else {
        text_print(text, "%s(%s%s)", expression->by_address ? "&" : "", expression->structure->name,
                   expression->kind == EXPRESSION_ARRAY ? "[]" : "");
        print_members(printer, expression, item);
    }
}

/* NOLINTEND(misc-no-recursion) */

static void print_invocations(const struct call_printer *printer) {
    const char *joint = writer_is_minimal(printer->writer) ? "\n" : " ?: ";
    ARRAY_EACH (invocation, printer->form->invocations) {
        text_print(printer->text, "%s", invocation == printer->form->invocations.items ? "" : joint);
        if (invocation->sets_output)
            text_print(printer->text, "SET(%s, ", word_output(printer, &invocation->target).text);
        text_print(printer->text, "%s%s", invocation->name, *invocation->name ? "(" : "");
        ARRAY_EACH (argument, invocation->arguments) {
            text_print(printer->text, "%s", argument == invocation->arguments.items ? "" : ", ");
            print_expression(printer, argument, 0);
        }
        text_print(printer->text, "%s%s", *invocation->name ? ")" : "", invocation->sets_output ? ")" : "");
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

void calls_print(struct writer *writer, const struct wording *wording, struct text *text) {
    const struct world *world = &writer->plan->world;
    bool is_query = operation_get(wording->op)->is_query;
    if (pattern_of(wording)) {
        calls_expand(wording, pattern_of(wording), text);
        return;
    }
    struct phrase locals[MAX_OUTPUTS] = {{""}};
    text_print(text, "%s", is_query ? "note_readiness(" : "");
    print_invocations(&(struct call_printer){
        writer, wording, vendor_call_choose(&wording->known, world->vendor, world->version), text, locals});
    if (is_query && !wording->variable && writer_is_minimal(writer))
        text_print(text, ", &%s)", variables_add_local(writer, "int", "ready", "").text);
    else if (is_query)
        text_print(text, ", &%s)", wording->variable ?: "(int){0}");
}
