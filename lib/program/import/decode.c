/* Reads a call by its operation's form, which is the reverse of stress/runtime/invoke.c. */
#include "lib/base/text.h"
#include "lib/program/import/observed.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define PER_THREAD_SUFFIX "_spt"

enum { REGISTERS = 6, LARGEST_STRUCTURE = 256, LARGEST_DESCRIPTOR = 1 << 20 };

/* Of the forms that call it, one that is only read wins, since it is there to say more than the others. */
bool observed_find_function(const char *name, struct observed_function *function) {
    const struct vendor_calls *calls = vendor_calls_get(VENDOR_HIP);
    size_t length = strlen(name);
    if (!text_starts_with(name, "hip") || text_starts_with(name, "hiprtc"))
        return false;
    *function = (struct observed_function){0};
    TEXT_SET(function->name, "%s", name);
    function->is_per_thread =
        length > strlen(PER_THREAD_SUFFIX) && strcmp(name + length - strlen(PER_THREAD_SUFFIX), PER_THREAD_SUFFIX) == 0;
    length -= function->is_per_thread ? strlen(PER_THREAD_SUFFIX) : 0;
    ARRAY_EACH (form, calls->list)
        ARRAY_EACH (invocation, form->invocations) {
            if (strncmp(invocation->symbol, name, length) != 0 || invocation->symbol[length] ||
                (function->form && !form->form->only_read))
                continue;
            function->form = (uint16_t)(form - calls->list.items + 1);
            function->step = (uint8_t)(invocation - form->invocations.items);
        }
    return true;
}

/* Returns the invocation whose arguments are to be read, or null. */
static const struct invocation *start_call(struct observed_call *call, const struct observed_function *function) {
    memcpy(call->function, function->name, sizeof call->function);
    call->form = function->form;
    call->step = function->step;
    call->count = 0;
    call->null_output = false;
    const struct vendor_call *form = observed_form(call);
    if (!form)
        return NULL;
    if (form->form->when)
        observed_set(call, form->form->when, 0, form->form->is);
    return &form->invocations.items[call->step];
}

static void finish_call(struct observed_call *call, const struct observed_function *function) {
    if (function->is_per_thread && operation_takes(observed_operation(call), ARG_STREAM) &&
        observed_value(call, ARG_STREAM) <= STREAM_LEGACY)
        observed_set(call, ARG_STREAM, 0, STREAM_PER_THREAD);
}

/* A constant that differs makes it another call than the form's. An `int` leaves the top of its register undefined. */
static void take_number(struct observed_call *call, const struct expression *expression, unsigned item,
                        uint64_t value) {
    const struct parameter *parameter = parameter_get(expression->parameter);
    const struct vendor_call *form = observed_form(call);
    bool is_narrow = parameter->narrow || parameter->derive || expression->parameter == ARG_SHARED;
    if (expression->kind == EXPRESSION_CONSTANT && (uint32_t)value != (uint32_t)expression->value)
        call->form = 0;
    else if (expression->kind == EXPRESSION_ARGUMENT)
        observed_set(call, expression->parameter, item + expression->item,
                     is_narrow ? (uint64_t)(int32_t)value : value);
    else if (expression->kind == EXPRESSION_OUTPUT && !expression->by_address)
        observed_set(call, OBSERVED_OUTPUT, expression->output, value);
    else if (expression->kind == EXPRESSION_OUTPUT && !value && form && expression->output == form->null_output)
        call->null_output = true;
    if (expression->condition)
        observed_set(call, expression->condition, 0, value != 0);
}

static void take_members(struct observed_call *call, const struct expression *structure, unsigned item,
                         const unsigned char *bytes) {
    ARRAY_EACH (member, structure->members) {
        uint64_t value = 0;
        memcpy(&value, bytes + member->member->offset, member->member->size);
        take_number(call, member, item, value);
    }
}

static bool is_by_value(const struct expression *expression) {
    return expression->kind == EXPRESSION_STRUCTURE && !expression->by_address;
}

/* How many registers and words of the stack the arguments so far have taken. */
struct frame_position {
    size_t registers, stack;
};

static const uint64_t *next_argument(const struct observed_frame *frame, const struct expression *expression,
                                     struct frame_position *at) {
    size_t words = is_by_value(expression) ? (expression->structure->size + 7) / 8 : 1;
    bool in_registers = words <= 2 && at->registers + words <= REGISTERS;
    const uint64_t *start = in_registers ? frame->registers + at->registers : frame->stack + at->stack;
    *(in_registers ? &at->registers : &at->stack) += words;
    return start;
}

/* A list's length may be a later argument, so this comes once the others are read. */
static void take_pointed_to(struct observed_call *call, const struct expression *expression, uint64_t address,
                            const struct observed_frame *frame) {
    unsigned char bytes[LARGEST_STRUCTURE];
    size_t size = expression->structure->size;
    uint64_t count = expression->kind == EXPRESSION_LIST ? MIN(observed_value(call, ARG_ITEM_COUNT), MAX_LIST) : 1;
    for (unsigned item = 0; item < count && size <= sizeof bytes && frame->read(bytes, address + item * size, size);
         item++)
        take_members(call, expression, item, bytes);
}

/* Some releases take a descriptor by its address. */
static void settle_descriptor(struct observed_call *call, const struct observed_frame *frame) {
    uint64_t value = observed_value(call, ARG_FD);
    int descriptor;
    if (value > LARGEST_DESCRIPTOR && frame->read(&descriptor, value, sizeof descriptor))
        observed_set(call, ARG_FD, 0, (uint64_t)descriptor);
}

void observed_read_frame(struct observed_call *call, const struct observed_function *function,
                         const struct observed_frame *frame) {
    const struct invocation *invocation = start_call(call, function);
    struct frame_position at = {0};
    bool points = false;
    if (!invocation)
        return;
    ARRAY_EACH (expression, invocation->arguments) {
        const uint64_t *words = next_argument(frame, expression, &at);
        if (is_by_value(expression))
            take_members(call, expression, 0, (const unsigned char *)words);
        else
            take_number(call, expression, 0, *words);
        points |= expression->structure && !is_by_value(expression);
    }
    at = (struct frame_position){0};
    for (size_t i = 0; points && i < invocation->arguments.count; i++) {
        const struct expression *expression = &invocation->arguments.items[i];
        uint64_t address = *next_argument(frame, expression, &at);
        if (expression->structure && !is_by_value(expression) && address)
            take_pointed_to(call, expression, address, frame);
    }
    settle_descriptor(call, frame);
    finish_call(call, function);
}

/* Only objects and pitches matter to a program. HIP has just written them, so they can be read. */
void observed_read_results(struct observed_call *call, const struct observed_frame *frame) {
    const struct vendor_call *form = observed_form(call);
    struct frame_position at = {0};
    if (!form)
        return;
    const struct operation *operation = operation_get(form->op);
    if (operation->result < TYPE_ADDRESS && call->step + 1U == form->invocations.count)
        return;
    ARRAY_EACH (expression, form->invocations.items[call->step].arguments) {
        uint64_t address = *next_argument(frame, expression, &at);
        uint64_t value = 0;
        if (expression->kind != EXPRESSION_OUTPUT || !expression->by_address || !address)
            continue;
        memcpy(&value, (const void *)address, operation->result == TYPE_DESCRIPTOR ? sizeof(int) : sizeof value);
        observed_set(call, OBSERVED_OUTPUT, expression->output, value);
    }
}

static bool find_constant(const struct parameter *parameter, const char *word, size_t length, uint64_t *value) {
    for (const struct keyword *keyword = parameter->keywords; keyword && keyword->name; keyword++) {
        const char *name = keyword->c_names[VENDOR_HIP];
        if (name && strncmp(name, word, length) == 0 && !name[length]) {
            *value = (uint64_t)keyword->value;
            return true;
        }
    }
    return false;
}

/* Reads "12", "0x7f00", "stream:0x7f00", "char array:<null>", "0x0x7f00", "pitchPtr:7f00", or a constant's name. */
static bool read_printed_number(const char *word, size_t length, const struct parameter *parameter, uint64_t *value) {
    const char *colon = memrchr(word, ':', length);
    const char *start = colon ? colon + 1 : word + strspn(word, " ");
    char *end;
    *value = 0;
    if (text_starts_with(start, "<null>") || text_starts_with(start, "(nil)"))
        return true;
    start += text_starts_with(start, "0x0x") ? 2 : 0;
    *value = strtoull(start, &end, colon || text_starts_with(start, "0x") ? 16 : 10);
    return end != start || find_constant(parameter, start, strcspn(start, " ,)"), value);
}

static void take_printed(struct observed_call *call, const struct expression *expression, const char *word,
                         size_t length) {
    uint64_t value;
    if (read_printed_number(word, length, parameter_get(expression->parameter), &value))
        take_number(call, expression, 0, value);
}

/* A structure is printed as "{1,2,3}", or as its first member alone. */
static void take_printed_members(struct observed_call *call, const struct expression *structure, const char *word,
                                 const char *end) {
    word += strspn(word, " {");
    ARRAY_EACH (member, structure->members) {
        if (word >= end)
            return;
        size_t length = MIN(strcspn(word, ",}"), (size_t)(end - word));
        take_printed(call, member, word, length);
        word += length + 1;
    }
}

/* It stops at a comma that is outside braces. */
static const char *end_of_argument(const char *at) {
    for (int depth = 0; *at && (depth > 0 || *at != ','); at++)
        depth += (*at == '{') - (*at == '}');
    return at;
}

void observed_read_printed(struct observed_call *call, const struct observed_function *function,
                           const char *arguments) {
    const struct invocation *invocation = start_call(call, function);
    if (!invocation)
        return;
    ARRAY_EACH (expression, invocation->arguments) {
        const char *end = end_of_argument(arguments);
        if (is_by_value(expression))
            take_printed_members(call, expression, arguments, end);
        else if (end > arguments)
            take_printed(call, expression, arguments, (size_t)(end - arguments));
        arguments = end + (*end != '\0');
    }
    finish_call(call, function);
}

void observed_read_printed_result(struct observed_call *call, const char *result) {
    const char *number = strstr(result, "0x");
    if (number && operation_get(observed_operation(call))->result >= TYPE_ADDRESS)
        observed_set(call, OBSERVED_OUTPUT, 0, strtoull(number, NULL, 16));
}
