/* The recorder's side of hooks.h: the stubs, and the one function that passes every call on to HIP. */
#include "stress/preload/hooks.h"

#include "stress/preload/kernel_words.h"
#include "stress/preload/peek.h"
#include "stress/preload/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#define STRING(number) #number
#define NUMBER(macro) STRING(macro)

/* A stub puts its number where the eighth floating-point argument would be, which no function of HIP's has. */
/* clang-format off */
__asm__(".pushsection .text\n"
        ".globl " HOOKS_STUBS "\n"
        ".type " HOOKS_STUBS ", @function\n"
        ".balign " NUMBER(HOOKS_STUB_SIZE) "\n"
        HOOKS_STUBS ":\n"
        ".cfi_startproc\n"
        ".set .Lnumber, 0\n"
        ".rept " NUMBER(HOOKS_MOST) "\n"
        "    endbr64\n"
        "    mov $.Lnumber, %r11d\n"
        "    jmp 1f\n"
        "    .balign " NUMBER(HOOKS_STUB_SIZE) "\n"
        "    .set .Lnumber, .Lnumber + 1\n"
        ".endr\n"
        "1:  movq %r11, %xmm7\n"
        "    jmp " RECORDING_PASSING_ON "@PLT\n"
        ".cfi_endproc\n"
        ".size " HOOKS_STUBS ", . - " HOOKS_STUBS "\n"
        ".popsection\n");
/* clang-format on */

extern const char hipshake_stubs[];
struct hook hipshake_hooks[HOOKS_MOST];

/* Every function of HIP's can be called as this one. None takes more than eight words from the stack. */
struct stack_words {
    uint64_t words[12];
};
typedef uint64_t any_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, double, double, double,
                              double, double, double, double, double, struct stack_words);
any_function hipshake_pass_on;

/* What is known of a hooked function. */
struct description {
    struct observed_function function;
    bool is_recorded, is_lasting, is_work, is_launch, sets_device;
    uint16_t kernel, arguments, extra;        /* the numbers of a launch's outputs */
    void (*learn)(const uint64_t *registers); /* or null */
};

enum { UNDESCRIBED, BEING_DESCRIBED, DESCRIBED };

static struct description descriptions[HOOKS_MOST];

static _Thread_local struct {
    uintptr_t outer; /* the frame of the call that it is in, or 0 */
    uint64_t device;
} thread;

/* What some functions tell about kernels */

static void learn_code(const uint64_t *registers) {
    kernel_words_read_code((const unsigned char *)registers[0], registers[1]);
}

static void learn_registration(const uint64_t *registers) {
    kernel_words_register(registers[1], (const char *)registers[3]);
}

static void learn_name(const uint64_t *registers) {
    kernel_words_name(*(const uint64_t *)registers[0], (const char *)registers[2]);
}

static void learn_other_handle(const uint64_t *registers) {
    kernel_words_copy(*(const uint64_t *)registers[0], registers[1]);
}

static const struct {
    const char *name;
    void (*learn)(const uint64_t *registers);
} teachers[] = {
    {HOOKS_CODE_READER, learn_code},
    {HOOKS_KERNEL_REGISTRATION, learn_registration},
    {"hipModuleGetFunction", learn_name},
    {"hipLibraryGetKernel", learn_name},
    {"hipGetFuncBySymbol", learn_other_handle},
    {"hipKernelGetFunction", learn_other_handle},
};

/* Describing a function */

static uint16_t find_output(const struct vendor_call *form, const char *name) {
    for (size_t i = 0; i < COUNT_OF(form->temporaries); i++)
        if (form->temporaries[i] && strcmp(form->temporaries[i]->name, name) == 0)
            return (uint16_t)(FIRST_TEMPORARY + i);
    return MAX_OUTPUTS;
}

/* A loop that waits for a hung GPU asks questions for ever, so those don't show that a command is alive. */
static bool is_work(const struct observed_call *call) {
    const struct operation *operation = operation_get(observed_operation(call));
    if (!observed_operation(call))
        return !strstr(call->function, "Get") && !strstr(call->function, "Query") && !strstr(call->function, "Ctx");
    return operation->family != FAMILY_DEVICE && !operation->is_query && operation->result != TYPE_NUMBER &&
           operation->result != TYPE_PROPERTIES;
}

static void describe_call(struct description *description) {
    struct observed_call call = {.form = description->function.form, .step = description->function.step};
    memcpy(call.function, description->function.name, sizeof call.function);
    description->is_lasting = observed_is_lasting(&call);
    description->is_work = is_work(&call);
    description->sets_device = observed_operation(&call) == OP_SET_DEVICE;
    description->is_launch = operation_takes(observed_operation(&call), ARG_ARG0);
    if (!description->is_launch)
        return;
    description->kernel = find_output(observed_form(&call), "kernel");
    description->arguments = find_output(observed_form(&call), "kernel_arguments");
    description->extra = find_output(observed_form(&call), "kernel_extra");
}

/* The functions that give a status its name use nothing of the runtime's, and are in no trace either. */
static struct description describe(const char *symbol) {
    struct description description = {0};
    char name[OBSERVED_NAME];
    char *plain = (char *)symbol;
    size_t length = strncmp(symbol, "_Z", 2) == 0 ? strtoul(symbol + 2, &plain, 10) : strlen(symbol);
    snprintf(name, sizeof name, "%.*s", (int)length, plain);
    for (size_t i = 0; i < COUNT_OF(teachers); i++)
        if (strcmp(teachers[i].name, name) == 0)
            description.learn = teachers[i].learn;
    description.is_recorded = !strstr(name, "GetErrorName") && !strstr(name, "GetErrorString") &&
                              observed_find_function(name, &description.function) && recorder_start();
    if (description.is_recorded)
        describe_call(&description);
    return description;
}

/* A thread that finds another at it doesn't wait, since that one may not have survived a fork. */
static const struct description *find_description(size_t number, struct description *spare) {
    struct hook *hook = &hipshake_hooks[number];
    if (hook->state == DESCRIBED)
        return &descriptions[number];
    *spare = describe(hook->name);
    if (atomic_compare_exchange_strong(&hook->state, &(unsigned){UNDESCRIBED}, BEING_DESCRIBED)) {
        descriptions[number] = *spare;
        hook->state = DESCRIBED;
    }
    return spare;
}

/* Passing a call on */

/* It compares frames and keeps no count, since an exception or a longjmp may have left the outer call. */
static bool is_inside_call(uintptr_t frame) {
    return frame < thread.outer;
}

static struct recording_slot *begin_call(const struct description *description, const struct observed_frame *frame) {
    struct recording_slot *seat = recorder_take_seat();
    if (!seat)
        return NULL;
    observed_read_frame(&seat->recorded.call, &description->function, frame);
    recorder_begin(seat);
    return seat;
}

static uint64_t output_of(const struct observed_call *call, unsigned output) {
    uint64_t value = 0;
    observed_get(call, OBSERVED_OUTPUT, output, &value);
    return value;
}

/* Lasting calls depend on the current device, so a change of that is kept with them. */
static bool changes_device(const struct description *description, const struct observed_call *call) {
    if (!description->sets_device || call->status || observed_value(call, ARG_DEVICE) == thread.device)
        return false;
    thread.device = observed_value(call, ARG_DEVICE);
    return true;
}

static void end_call(const struct description *description, const struct observed_frame *frame,
                     struct recording_slot *seat, int32_t status) {
    struct observed_call *call = &seat->recorded.call;
    call->status = status;
    if (!status && description->is_launch)
        kernel_words_add(call, (struct kernel_launch){output_of(call, description->kernel),
                                                      output_of(call, description->arguments),
                                                      output_of(call, description->extra)});
    else if (!status)
        observed_read_results(call, frame);
    bool is_lasting = description->is_lasting || changes_device(description, call);
    recorder_end(seat, is_lasting ? RING_LASTING : RING_PASSING, description->is_work && !status);
}

uint64_t hipshake_pass_on(uint64_t r0, uint64_t r1, uint64_t r2, uint64_t r3, uint64_t r4, uint64_t r5, double x0,
                          double x1, double x2, double x3, double x4, double x5, double x6, double x7,
                          struct stack_words stack) {
    const uint64_t registers[] = {r0, r1, r2, r3, r4, r5};
    const struct observed_frame frame = {registers, stack.words, peek};
    struct description spare;
    size_t number;
    int saved = errno;
    memcpy(&number, &x7, sizeof number);
    const struct description *description = find_description(number, &spare);
    bool is_outer = !is_inside_call((uintptr_t)&frame);
    struct recording_slot *seat = description->is_recorded && is_outer ? begin_call(description, &frame) : NULL;
    if (is_outer)
        thread.outer = (uintptr_t)&frame;
    errno = saved;

    any_function *function = (any_function *)hipshake_hooks[number].function;
    uint64_t result = function(r0, r1, r2, r3, r4, r5, x0, x1, x2, x3, x4, x5, x6, x7, stack);

    saved = errno;
    if (is_outer)
        thread.outer = 0;
    if (seat)
        end_call(description, &frame, seat, (int32_t)result);
    /* A registration returns nothing. */
    if (description->learn && (!(int32_t)result || description->learn == learn_registration))
        description->learn(registers);
    errno = saved;
    return result;
}

/* Applications ask for the file that one of HIP's functions is in, to find the rest of ROCm. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
int dladdr(const void *address, Dl_info *information) {
    static __typeof__(&dladdr) _Atomic next;
    size_t number = ((uintptr_t)address - (uintptr_t)hipshake_stubs) / HOOKS_STUB_SIZE;
    const struct hook *hook = number < HOOKS_MOST ? &hipshake_hooks[number] : NULL;
    if (!next)
        next = (__typeof__(&dladdr))dlsym(RTLD_NEXT, "dladdr");
    int found = next(hook ? (const void *)hook->function : address, information);
    if (found && hook) {
        information->dli_sname = hook->name;
        information->dli_saddr = (void *)address;
    }
    return found;
}
