#include "repro/emit/expressions.h"

#include <ctype.h>
#include <string.h>

static struct phrase word_argument(const struct call_printer *printer, enum parameter_id id, unsigned item) {
    const struct wording *wording = printer->wording;
    if (parameter_get(id)->derive)
        return values_number(printer->writer, id, (int64_t)vendor_call_argument(&wording->known, id, 0));
    if (parameter_get(id)->is_extent && item >= wording->known.arguments[id].count)
        return phrase_of("1");
    return item ? values_argument(printer->writer, wording->statement, id, item) : wording->values[id];
}

static const struct vendor_temporary *temporary_of(const struct call_printer *printer, unsigned output) {
    return output < FIRST_TEMPORARY ? NULL : printer->form->temporaries[output - FIRST_TEMPORARY];
}

static const char *output_type(const struct call_printer *printer, unsigned output) {
    enum vendor vendor = printer->writer->plan->world.vendor;
    return temporary_of(printer, output) ? temporary_of(printer, output)->c_types[vendor]
                                         : operation_output_type(printer->wording->op, vendor, output);
}

static void declare_local(const struct call_printer *printer, unsigned output, const char *value) {
    const struct vendor_temporary *temporary = temporary_of(printer, output);
    printer->locals[output] = (struct local){variables_add_local(printer->writer, output_type(printer, output),
                                                                 temporary ? temporary->name : "answer",
                                                                 phrase_of("%s%s", *value ? " = " : "", value).text)};
}

/* A full file has its temporaries at the top. */
static bool needs_local(const struct call_printer *printer, unsigned output) {
    return output >= FIRST_TEMPORARY ? writer_is_minimal(printer->writer) : !printer->wording->variable;
}

static struct phrase word_output(const struct call_printer *printer, const struct expression *expression) {
    const struct wording *wording = printer->wording;
    unsigned output = expression->output;
    struct local *local = &printer->locals[output];
    if (expression->by_address && wording->statement && wording->statement->null_output &&
        output == printer->form->null_output)
        return phrase_of("NULL");
    if (!writer_is_minimal(printer->writer) && needs_local(printer, output) && expression->by_address &&
        printer->form->invocations.count == 1)
        return phrase_of("&(%s){0}", output_type(printer, output));
    if (!needs_local(printer, output))
        local->text = output >= FIRST_TEMPORARY ? phrase_of("%s", temporary_of(printer, output)->name)
                                                : variable_output(wording->variable, wording->op,
                                                                  printer->writer->plan->world.vendor, output);
    else if (!*local->text.text && !expression->by_address)
        declare_local(printer, output, variable_zero(output_type(printer, output)).text);
    else if (!*local->text.text || (local->is_value && expression->by_address))
        declare_local(printer, output, local->text.text);
    local->is_used = true;
    return phrase_of("%s%s%s%s", expression->by_address ? "&" : "", local->text.text, expression->part ? "." : "",
                     expression->part ? expression->part->path : "");
}

void expressions_assign(const struct call_printer *printer, const struct expression *output, const char *value) {
    struct expression target = *output;
    struct local *local = &printer->locals[target.output];
    bool is_used = local->is_used;
    target.by_address = false;
    if (needs_local(printer, target.output) && !*local->text.text && !target.part)
        declare_local(printer, target.output, value);
    else
        writer_line(printer->writer, "%s = %s;", word_output(printer, &target).text, value);
    local->is_used = is_used;
}

/* Whether the expression is just the variable of one of the program's objects. */
static bool is_object_variable(const struct call_printer *printer, const struct expression *expression) {
    if (expression->kind != EXPRESSION_ARGUMENT || *expression->cast || parameter_get(expression->parameter)->derive)
        return false;
    const struct statement_info *maker =
        values_maker(printer->writer, printer->wording->statement, expression->parameter);
    return maker &&
           strcmp(variable_of(printer->writer, maker)->name, printer->wording->values[expression->parameter].text) == 0;
}

struct phrase expressions_hold(const struct call_printer *printer, const struct expression *argument) {
    const struct parameter *parameter = parameter_get(argument->parameter);
    struct phrase value = word_argument(printer, argument->parameter, 0);
    if (is_object_variable(printer, argument))
        return value;
    return variables_add_local(printer->writer, type_get(parameter->type)->c_types[printer->writer->plan->world.vendor],
                               parameter->name, phrase_of(" = %s", value.text).text);
}

/* "prop" for hipMemAllocationProp, "config" for hipLaunchConfig_t, and "memcpy3d" for CUDA_MEMCPY3D. */
static struct phrase name_for(const struct vendor_structure *structure) {
    size_t length = strlen(structure->name);
    length -= length > 2 && strcmp(structure->name + length - 2, "_t") == 0 ? 2 : 0;
    size_t start = 0;
    for (size_t i = 1; i < length; i++)
        if ((isupper((unsigned char)structure->name[i]) && islower((unsigned char)structure->name[i + 1])) ||
            structure->name[i - 1] == '_')
            start = i;
    struct phrase name = start ? phrase_of("%.*s", (int)(length - start), structure->name + start) : phrase_of("shape");
    for (char *at = name.text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return name;
}

static bool is_scalar(const struct vendor_structure *structure) {
    return structure->members->path && !*structure->members->path;
}

static size_t count_given(const struct call_printer *printer, const struct expression *array) {
    size_t count = 0;
    ARRAY_EACH (member, array->members)
        count +=
            !count || member->kind != EXPRESSION_ARGUMENT || call_value(&printer->wording->known, member->parameter);
    return count;
}

static bool is_left_out(const struct call_printer *printer, const struct expression *structure,
                        const struct expression *member) {
    if (member == structure->members.items || member->kind != EXPRESSION_ARGUMENT)
        return false;
    if (structure->kind == EXPRESSION_ARRAY)
        return !call_value(&printer->wording->known, member->parameter);
    return parameter_get(member->parameter)->type == TYPE_ADDRESS && parameter_get(member->parameter)->optional &&
           !printer->wording->known.arguments[member->parameter].count;
}

/* Whether it has all the members in order, and none is a variable number, which C++ would refuse to narrow. */
static bool needs_no_names(const struct call_printer *printer, const struct expression *structure) {
    size_t size = 0;
    ARRAY_EACH (member, structure->members) {
        bool is_number = member->kind == EXPRESSION_ARGUMENT && parameter_get(member->parameter)->type < TYPE_ADDRESS;
        struct phrase value = is_number ? word_argument(printer, member->parameter, member->item) : phrase_of("0");
        if (member->member->offset != size || strchr(member->member->path, '.') ||
            value.text[strspn(value.text, "0123456789")])
            return false;
        size += member->member->size;
    }
    return size == structure->structure->size;
}

/* NOLINTBEGIN(misc-no-recursion): a structure's members are expressions */

static void print_item(const struct call_printer *printer, const struct expression *expression, unsigned item,
                       struct text *text);

static void print_members(const struct call_printer *printer, const struct expression *structure, unsigned item,
                          struct text *text) {
    text_print(text, "{%s", structure->members.count ? "" : "0");
    ARRAY_EACH (member, structure->members) {
        if (is_left_out(printer, structure, member))
            continue;
        text_print(text, "%s", member == structure->members.items ? "" : ", ");
        if (*member->member->path && !writer_is_minimal(printer->writer))
            text_print(text, ".%s = ", member->member->path);
        print_item(printer, member, item, text);
    }
    text_print(text, "}");
}

/* Declares a variable with all its members in the initialiser. */
static struct phrase declare_whole(const struct call_printer *printer, const struct expression *expression,
                                   unsigned item) {
    const struct expression *first = expression->members.items;
    bool is_array = expression->kind == EXPRESSION_ARRAY;
    bool is_number = is_scalar(expression->structure);
    struct text rest = {0};
    text_print(&rest, is_array ? "[] = " : " = ");
    if (is_number && !first)
        text_print(&rest, "0");
    else if (is_number && !is_array)
        print_item(printer, first, item, &rest);
    else
        print_members(printer, expression, item, &rest);
    struct phrase wanted = is_number ? phrase_of("value") : name_for(expression->structure);
    if (is_number && first && first->kind == EXPRESSION_ARGUMENT)
        wanted = phrase_of("%s", parameter_get(first->parameter)->name);
    struct phrase name = variables_add_local(printer->writer, expression->structure->name, wanted.text, rest.bytes);
    text_free(&rest);
    return name;
}

/* Such as gridDim.y and gridDim.z, which can be set in one statement. */
static bool are_like_siblings(const struct expression *left, const struct expression *right) {
    const char *dot = strrchr(left->member->path, '.');
    return dot && left->kind == EXPRESSION_CONSTANT && right->kind == EXPRESSION_CONSTANT &&
           strcmp(left->text, right->text) == 0 &&
           strncmp(left->member->path, right->member->path, (size_t)(dot + 1 - left->member->path)) == 0;
}

static void write_members(const struct call_printer *printer, const struct expression *structure, const char *name,
                          unsigned item) {
    struct text line = {0};
    ARRAY_EACH (member, structure->members) {
        text_print(&line, "%s.%s = ", name, member->member->path);
        if (member + 1 < structure->members.items + structure->members.count && are_like_siblings(member, member + 1))
            continue;
        size_t start = line.length;
        print_item(printer, member, item, &line);
        if (strcmp(line.bytes + start, "0") != 0 && strcmp(line.bytes + start, "NULL") != 0)
            writer_line(printer->writer, "%s;", line.bytes);
        text_clear(&line);
    }
    text_free(&line);
}

/* Declares a variable that is all zeros, and sets the members that aren't. */
static struct phrase declare_by_members(const struct call_printer *printer, const struct expression *expression,
                                        unsigned count, unsigned item) {
    struct phrase name =
        variables_add_local(printer->writer, expression->structure->name, name_for(expression->structure).text,
                            count > 1 ? phrase_of("[%u] = {}", count).text : " = {}");
    for (unsigned i = 0; i < count; i++)
        write_members(printer, expression, count > 1 ? phrase_of("%s[%u]", name.text, i).text : name.text,
                      expression->kind == EXPRESSION_LIST ? i : item);
    return name;
}

/* A structure or a list becomes a variable. One of ours is passed member by member. */
static void print_as_variable(const struct call_printer *printer, const struct expression *expression, unsigned item,
                              struct text *text) {
    const struct expression *first = expression->members.items;
    bool is_list = expression->kind == EXPRESSION_LIST;
    bool is_array = expression->kind == EXPRESSION_ARRAY;
    bool is_plain = is_scalar(expression->structure);
    unsigned count = is_list ? call_item_count(&printer->wording->known) : 1;
    const char *sign = expression->by_address || (is_list && count <= 1) ? "&" : "";
    if (expression->structure->is_ours) {
        ARRAY_EACH (member, expression->members) {
            text_print(text, "%s", member == first ? "" : ", ");
            print_item(printer, member, item, text);
        }
    } else if (is_plain && first && count_given(printer, expression) == 1 && is_object_variable(printer, first)) {
        text_print(text, "&%s", printer->wording->values[first->parameter].text);
    } else if (is_array || is_plain || (!is_list && needs_no_names(printer, expression))) {
        text_print(text, "%s%s", sign, declare_whole(printer, expression, item).text);
    } else {
        text_print(text, "%s%s", sign, declare_by_members(printer, expression, count, item).text);
    }
}

static void print_list(const struct call_printer *printer, const struct expression *list, struct text *text) {
    text_print(text, "(%s[]){", list->structure->name);
    for (unsigned item = 0; item < call_item_count(&printer->wording->known); item++) {
        text_print(text, "%s", item ? ", " : "");
        print_members(printer, list, item, text);
    }
    text_print(text, "}");
}

static void print_item(const struct call_printer *printer, const struct expression *expression, unsigned item,
                       struct text *text) {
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
        print_as_variable(printer, expression, item, text);
    } else if (expression->kind == EXPRESSION_LIST) {
        print_list(printer, expression, text);
    } else {
        text_print(text, "%s(%s%s)", expression->by_address ? "&" : "", expression->structure->name,
                   expression->kind == EXPRESSION_ARRAY ? "[]" : "");
        print_members(printer, expression, item, text);
    }
}

/* NOLINTEND(misc-no-recursion) */

void expressions_print(const struct call_printer *printer, const struct expression *expression, struct text *text) {
    print_item(printer, expression, 0, text);
}
