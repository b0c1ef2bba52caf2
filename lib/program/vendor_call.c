#include "lib/program/vendor_call.h"

#include "lib/base/text.h"

#include <ctype.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

struct form_reader {
    const char *at;
    enum vendor vendor;
    struct vendor_call *call;
    bool mentions[ARG_COUNT];
};

/* Forms are part of the source, and a test reads them all. */
static _Noreturn void refuse(const struct form_reader *reader, const char *wanted) {
    fprintf(stderr, "hipshake: a form of %s needs %s before '%s'\n", operation_get(reader->call->op)->name, wanted,
            reader->at);
    abort();
}

static bool take(struct form_reader *reader, const char *token) {
    reader->at += strspn(reader->at, " ");
    if (!text_starts_with(reader->at, token))
        return false;
    reader->at += strlen(token);
    return true;
}

static void require(struct form_reader *reader, const char *token) {
    if (!take(reader, token))
        refuse(reader, token);
}

struct word {
    char text[64];
};

static struct word take_word(struct form_reader *reader) {
    struct word word = {""};
    reader->at += strspn(reader->at, " ");
    for (size_t i = 0;
         i + 1 < sizeof word.text && (isalnum((unsigned char)*reader->at) || *reader->at == '_' || *reader->at == '.');
         i++)
        word.text[i] = *reader->at++;
    return word;
}

static struct word with_index(struct form_reader *reader, struct word array) {
    struct word word;
    TEXT_SET(word.text, "%s[%s]", array.text, take_word(reader).text);
    require(reader, "]");
    return word;
}

static char *copy_between(const char *start, const char *end) {
    return memcpy(memory_new((size_t)(end - start) + 1, 1), start, (size_t)(end - start));
}

static enum parameter_id read_parameter(struct form_reader *reader, unsigned *item) {
    struct word name = take_word(reader);
    char *dot = strchrnul(name.text, '.');
    *item = *dot ? (unsigned)(dot[1] - '0') : 0;
    *dot = '\0';
    for (enum parameter_id id = ARG_NONE + 1; id < ARG_COUNT; id++)
        if (strcmp(parameter_get(id)->name, name.text) == 0 &&
            (parameter_get(id)->derive || operation_takes(reader->call->op, id))) {
            reader->mentions[id] = true;
            return id;
        }
    refuse(reader, "a parameter's name");
}

static unsigned find_output(struct form_reader *reader, struct word name) {
    struct vendor_call *call = reader->call;
    const struct field *fields = operation_get(call->op)->fields;
    if (strcmp(name.text, "out") == 0)
        return call->null_output = 0;
    for (unsigned i = 0; i < MAX_FIELDS && fields[i].name; i++)
        if (strcmp(fields[i].name, name.text) == 0)
            return 1 + i;
    for (const struct vendor_temporary *temporary = vendor_temporaries; temporary->name; temporary++)
        for (unsigned i = 0; i < COUNT_OF(call->temporaries) && strcmp(temporary->name, name.text) == 0; i++)
            if (!call->temporaries[i] || call->temporaries[i] == temporary) {
                call->temporaries[i] = temporary;
                return FIRST_TEMPORARY + i;
            }
    refuse(reader, "an output's name");
}

static void read_string(struct form_reader *reader, struct expression *expression) {
    const char *start = reader->at, *end = strchrnul(start, '"');
    reader->at = end;
    require(reader, "\"");
    expression->text = copy_between(start - 1, end + 1);
    expression->value = (uint64_t)copy_between(start, end);
}

static void read_constant(struct form_reader *reader, struct expression *expression) {
    const char *start = reader->at;
    const char *end;
    do {
        struct word name = take_word(reader);
        const struct vendor_constant *constant = vendor_constants;
        while (constant->name && strcmp(constant->name, name.text) != 0)
            constant++;
        if (!constant->name && !isdigit((unsigned char)*name.text))
            refuse(reader, "a constant of vendor_types.c");
        expression->value |= constant->name ? constant->value : strtoull(name.text, NULL, 0);
        end = reader->at;
    } while (take(reader, "|"));
    expression->text = copy_between(start, end);
}

static const struct vendor_structure *find_structure(const struct form_reader *reader, const char *name) {
    int before = reader->call->form->releases.before;
    for (const struct vendor_structure *structure = vendor_structures; structure->name; structure++)
        if (strcmp(structure->name, name) == 0 && (!structure->before || (before && before <= structure->before)))
            return structure;
    refuse(reader, "a structure of vendor_types.c");
}

static const struct vendor_member *find_member(const struct form_reader *reader,
                                               const struct vendor_structure *structure, const char *path) {
    for (const struct vendor_member *member = structure->members; member->path; member++)
        if (strcmp(member->path, path) == 0)
            return member;
    refuse(reader, "a member of vendor_types.c");
}

static void read_output(struct form_reader *reader, struct expression *expression) {
    struct word name = take_word(reader);
    char *dot = strchr(name.text, '.');
    if (dot)
        *dot = '\0';
    expression->kind = EXPRESSION_OUTPUT;
    expression->output = find_output(reader, name);
    if (expression->output < FIRST_TEMPORARY)
        return;
    unsigned index = expression->output - FIRST_TEMPORARY;
    const struct vendor_temporary *temporary = reader->call->temporaries[index];
    if (!temporary->is_structure)
        return;
    reader->call->layouts[index] = find_structure(reader, temporary->c_types[reader->vendor]);
    expression->part = dot ? find_member(reader, reader->call->layouts[index], dot + 1) : NULL;
}

/* vendor_call_argument converts the others. */
static bool is_passed_as_it_is(const struct parameter *parameter) {
    return !parameter->derive && !parameter->list && parameter->type != TYPE_DESCRIPTOR && !parameter->is_byte;
}

/* NOLINTBEGIN(misc-no-recursion): a structure's members are expressions */

static struct expression read_expression(struct form_reader *reader);

static void read_members(struct form_reader *reader, struct expression *expression) {
    if (take(reader, "{0}"))
        return;
    require(reader, "{");
    do {
        struct word path = {""};
        if (take(reader, ".")) {
            path = take_word(reader);
            if (take(reader, "["))
                path = with_index(reader, path);
            require(reader, "=");
        }
        struct expression member = read_expression(reader);
        member.member = find_member(reader, expression->structure, path.text);
        *ARRAY_PUSH(expression->members) = member;
    } while (take(reader, ","));
    require(reader, "}");
}

static void read_structure(struct form_reader *reader, struct expression *expression) {
    expression->structure = find_structure(reader, take_word(reader).text);
    expression->kind = take(reader, "[]") ? EXPRESSION_LIST : EXPRESSION_STRUCTURE;
    if (expression->kind == EXPRESSION_LIST && !text_starts_with(reader->at, "){{"))
        expression->kind = EXPRESSION_ARRAY;
    require(reader, expression->kind == EXPRESSION_LIST ? "){" : ")");
    read_members(reader, expression);
    require(reader, expression->kind == EXPRESSION_LIST ? "}" : "");
}

static struct expression read_expression(struct form_reader *reader) {
    struct expression expression = {.cast = ""};
    reader->at += strspn(reader->at, " ");
    const char *closing = *reader->at == '(' ? strchr(reader->at, ')') : NULL;
    if (closing && closing[1] != '{') {
        expression.cast = copy_between(reader->at, closing + 1);
        reader->at = closing + 1;
    }
    expression.by_address = take(reader, "&");
    if (take(reader, "$")) {
        expression.kind = EXPRESSION_ARGUMENT;
        expression.parameter = read_parameter(reader, &expression.item);
        expression.is_plain = is_passed_as_it_is(parameter_get(expression.parameter));
    } else if (take(reader, "@")) {
        read_output(reader, &expression);
    } else if (take(reader, "\"")) {
        read_string(reader, &expression);
    } else if (take(reader, "_")) {
        expression.kind = EXPRESSION_IGNORED;
    } else if (take(reader, "(")) {
        read_structure(reader, &expression);
    } else {
        read_constant(reader, &expression);
        expression.is_plain = true;
    }
    if (expression.kind != EXPRESSION_ARGUMENT || !take(reader, "? "))
        return expression;
    struct expression pointer = read_expression(reader);
    pointer.condition = expression.parameter;
    pointer.is_plain = false;
    require(reader, ": NULL");
    return pointer;
}

/* NOLINTEND(misc-no-recursion) */

/* The vendors' headers add these suffixes to the names of functions whose arguments have changed. */
static char *name_in_header(const char *symbol) {
    bool has_both = text_starts_with(symbol, "hip");
    const char *suffix = strstr(symbol, has_both ? "R0600" : "_v2");
    return copy_between(symbol, suffix ?: strchr(symbol, '\0'));
}

static bool is_vendors(const char *symbol) {
    return text_starts_with(symbol, "hip") || text_starts_with(symbol, "cu");
}

static struct invocation read_invocation(struct form_reader *reader, unsigned number) {
    struct invocation invocation = {"", "", .number = number};
    if (take(reader, "@")) {
        invocation.sets_output = true;
        invocation.target.cast = "";
        read_output(reader, &invocation.target);
        require(reader, "= ");
    }
    if (invocation.sets_output && !is_vendors(reader->at)) {
        struct expression value = read_expression(reader);
        *ARRAY_PUSH(invocation.arguments) = value;
        return invocation;
    }
    struct word symbol = take_word(reader);
    invocation.symbol = memory_copy_string(symbol.text);
    invocation.name = name_in_header(symbol.text);
    invocation.is_helper = !is_vendors(symbol.text);
    require(reader, "(");
    if (take(reader, ")"))
        return invocation;
    do {
        struct expression argument = read_expression(reader);
        *ARRAY_PUSH(invocation.arguments) = argument;
        reader->call->passes_output |= !invocation.is_helper && argument.kind == EXPRESSION_OUTPUT &&
                                       argument.by_address && argument.output < FIRST_TEMPORARY;
    } while (take(reader, ","));
    require(reader, ")");
    return invocation;
}

static void find_result_members(const struct form_reader *reader) {
    struct vendor_call *call = reader->call;
    const struct operation *operation = operation_get(call->op);
    for (size_t i = 0; i < MAX_FIELDS; i++) {
        if (!operation->fields[i].members[reader->vendor])
            continue;
        call->result = find_structure(reader, operation->result_types[reader->vendor]);
        call->members[i] = find_member(reader, call->result, operation->fields[i].members[reader->vendor]);
    }
}

static void read_form(struct vendor_calls *calls, enum vendor vendor, enum operation_id op, const struct form *form) {
    struct vendor_call *call = ARRAY_PUSH(calls->list);
    struct form_reader reader = {form->text, vendor, call};
    *call = (struct vendor_call){op, form, form->api ?: "", .null_output = 1, .since = form->releases.since};
    while (*reader.at) {
        require(&reader, call->invocations.count ? "?:" : "");
        struct invocation invocation = read_invocation(&reader, calls->invocation_count++);
        *ARRAY_PUSH(call->invocations) = invocation;
        if (!form->api && is_vendors(invocation.symbol))
            call->api = invocation.name;
        call->since = MAX(call->since, vendor_function_since(invocation.symbol));
    }
    find_result_members(&reader);
    enum parameter_id *left_out = call->left_out;
    for (const enum parameter_id *id = operation_get(op)->parameters; *id && *form->text; id++)
        if (!reader.mentions[*id] && *id != form->when && !parameter_get(*id)->is_indirect)
            *left_out++ = *id;
    call->always_fits = !*call->left_out && !form->when && !form->only_read && !call->since && !form->releases.before;
    call->starts_cuda = text_starts_with(form->text, "cuInit(");
    const char *type = operation_output_type(op, vendor, 0);
    call->result_is_int = type && strcmp(type, "int") == 0;
}

static struct vendor_calls all_calls[VENDOR_COUNT];
static atomic_bool are_read[VENDOR_COUNT]; /* This saves each call a trip into libc. */

static void read_forms(enum vendor vendor) {
    struct vendor_calls *calls = &all_calls[vendor];
    for (enum operation_id op = OP_NONE; op < OP_COUNT; op++) {
        for (const struct form *form = operation_get(op)->forms[vendor]; form && form->text; form++)
            read_form(calls, vendor, op, form);
        calls->first[op + 1] = calls->list.count;
    }
    are_read[vendor] = true;
}

static void read_hip_forms(void) {
    read_forms(VENDOR_HIP);
}

static void read_cuda_forms(void) {
    read_forms(VENDOR_CUDA);
}

const struct vendor_calls *vendor_calls_get(enum vendor vendor) {
    static pthread_once_t once[VENDOR_COUNT] = {PTHREAD_ONCE_INIT, PTHREAD_ONCE_INIT};
    if (!atomic_load_explicit(&are_read[vendor], memory_order_acquire))
        pthread_once(&once[vendor], vendor == VENDOR_HIP ? read_hip_forms : read_cuda_forms);
    return &all_calls[vendor];
}

const char *vendor_call_find_via(enum operation_id op, const char *function) {
    const struct vendor_calls *calls = vendor_calls_get(VENDOR_HIP);
    for (size_t i = calls->first[op]; i < calls->first[op + 1]; i++)
        if (!calls->list.items[i].form->only_read && strcmp(calls->list.items[i].api, function) == 0)
            return calls->list.items[i].api;
    return NULL;
}

uint64_t vendor_call_argument(const struct call *call, enum parameter_id parameter, unsigned item) {
    const struct parameter *row = parameter_get(parameter);
    if (row->derive)
        return row->derive(call);
    if (row->list)
        return (uint64_t)call_item(call, parameter, item);
    if (row->type == TYPE_DESCRIPTOR && !call_object(call, parameter))
        return (uint64_t)-1;
    return row->is_byte ? call_value(call, parameter) & 0xff : call_value(call, parameter);
}

static bool is_in_release(const struct vendor_call *call, int version) {
    return !call->form->only_read &&
           releases_hold((struct releases){call->since, call->form->releases.before}, version);
}

bool vendor_call_exists(enum operation_id op, enum vendor vendor, int version) {
    const struct vendor_calls *calls = vendor_calls_get(vendor);
    for (size_t i = calls->first[op]; i < calls->first[op + 1]; i++)
        if (is_in_release(&calls->list.items[i], version))
            return true;
    return operation_get(op)->family == FAMILY_CONTROL;
}

const char *vendor_call_pick_via(enum operation_id op, int version, uint64_t number) {
    const struct vendor_calls *calls = vendor_calls_get(VENDOR_HIP);
    size_t count = calls->first[op + 1] - calls->first[op], others = 0;
    const char *names[count + 1];
    for (const struct vendor_call *first = calls->list.items + calls->first[op], *call = first; call < first + count;
         call++)
        if (is_in_release(call, version) && strcmp(call->api, first->api) != 0)
            names[others++] = call->api;
    return others ? names[number % others] : NULL;
}

static bool fits(const struct vendor_call *candidate, const struct call *call, int version) {
    const struct form *form = candidate->form;
    if (candidate->always_fits)
        return true;
    for (const enum parameter_id *id = candidate->left_out; *id; id++)
        if (call_value(call, *id) != (uint64_t)parameter_get(*id)->fallback)
            return false;
    return is_in_release(candidate, version) && (!form->when || vendor_call_argument(call, form->when, 0) == form->is);
}

const struct vendor_call *vendor_call_choose(const struct call *call, enum vendor vendor, int version) {
    const struct vendor_calls *calls = vendor_calls_get(vendor);
    for (size_t i = calls->first[call->op]; call->via && i < calls->first[call->op + 1]; i++)
        if (strcmp(calls->list.items[i].api, call->via) == 0 && fits(&calls->list.items[i], call, version))
            return &calls->list.items[i];
    for (size_t i = calls->first[call->op]; i < calls->first[call->op + 1]; i++)
        if (fits(&calls->list.items[i], call, version))
            return &calls->list.items[i];
    return NULL;
}

const char *vendor_call_api(enum operation_id op, enum vendor vendor) {
    const struct vendor_calls *calls = vendor_calls_get(vendor);
    for (size_t i = calls->first[op]; i < calls->first[op + 1]; i++)
        if (!calls->list.items[i].form->when)
            return calls->list.items[i].api;
    return calls->first[op] < calls->first[op + 1] ? calls->list.items[calls->first[op]].api : "";
}

enum operation_id vendor_call_operation(const char *function) {
    ARRAY_EACH (call, vendor_calls_get(VENDOR_HIP)->list) {
        const struct operation *operation = operation_get(call->op);
        size_t count = call->invocations.count;
        if (*call->api && *function && !operation->launches_kernel && !operation->calls_back &&
            !operation_takes(call->op, ARG_FUNCTION) &&
            (strcmp(call->api, function) == 0 ||
             (count && strcmp(call->invocations.items[count - 1].symbol, function) == 0)))
            return call->op;
    }
    return OP_NONE;
}
