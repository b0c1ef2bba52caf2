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
    uint64_t words[10];
};
typedef uint64_t any_function(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, double, double, double,
                              double, double, double, double, double, struct stack_words);
any_function hipshake_pass_on;

/* What is known of a hooked function. */
struct description {
    struct observed_function function;
    bool is_recorded, is_lasting, is_work, is_launch, sets_device;
    bool has_no_status;                       /* it returns its result */
    uint8_t kernel, arguments, extra;         /* 1 + the place of each in a launch's frame, or 0 */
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

static uint8_t find_place(const struct observed_call *call, const char *temporary) {
    uint64_t place = observed_named(call, temporary);
    return place <= LAUNCH_FRAME_WORDS ? (uint8_t)place : 0;
}

/* Whether the words of its frame that are kept say all that a launch does. */
static bool is_plain_launch(const struct observed_call *call) {
    if (!operation_takes(observed_operation(call), ARG_ARG0) || call->step ||
        observed_form(call)->invocations.items->arguments.count > LAUNCH_FRAME_WORDS)
        return false;
    ARRAY_EACH (argument, observed_form(call)->invocations.items->arguments)
        if (argument->by_address)
            return false;
    return true;
}

/* It reads a frame in which each word is the number of its place. */
static void describe_launch(struct description *description) {
    uint64_t places[2 * LAUNCH_FRAME_WORDS];
    struct observed_call call;
    for (size_t i = 0; i < COUNT_OF(places); i++)
        places[i] = i + 1;
    observed_read_frame(&call, &description->function,
                        &(struct observed_frame){places, places + LAUNCH_REGISTERS, peek});
    description->kernel = find_place(&call, "kernel");
    description->arguments = find_place(&call, "kernel_arguments");
    description->extra = find_place(&call, "kernel_extra");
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
    struct observed_call call = observed_usual_call(&description->function);
    description->is_lasting = observed_may_last(&description->function);
    description->has_no_status = call.form && observed_form(&call)->invocations.items[call.step].sets_output;
    description->is_work = is_work(&call);
    description->sets_device = observed_operation(&call) == OP_SET_DEVICE;
    description->is_launch = is_plain_launch(&call);
    if (description->is_launch)
        describe_launch(description);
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
__attribute__((cold, noinline)) static const struct description *describe_hook(size_t number,
                                                                               struct description *spare) {
    struct hook *hook = &hipshake_hooks[number];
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

/* A call that is being recorded. */
struct open_call {
    const struct description *description;
    struct observed_frame frame;
    struct recording_slot *seat;
    const struct kernel_layout *layout;
};

static uint64_t word_at(const struct recorded_launch *launch, uint8_t place) {
    return place ? launch->frame[place - 1] : 0;
}

/* The kernel is looked up last, so that the processor can wait for that memory while HIP gets to work. */
static void begin_launch(struct open_call *call) {
    struct recorded_launch *launch = &call->seat->recorded.launch;
    launch->form = call->description->function.candidates[0].form;
    launch->is_per_thread = call->description->function.is_per_thread;
    launch->count = 0;
    memcpy(launch->frame, call->frame.registers, LAUNCH_REGISTERS * sizeof(uint64_t));
    memcpy(launch->frame + LAUNCH_REGISTERS, call->frame.stack,
           (LAUNCH_FRAME_WORDS - LAUNCH_REGISTERS) * sizeof(uint64_t));
    recorder_begin(call->seat);
    call->layout = kernel_words_find(word_at(launch, call->description->kernel));
}

static void begin_call(struct open_call *call) {
    call->seat->recorded.is_launch = call->description->is_launch;
    if (call->description->is_launch) {
        begin_launch(call);
        return;
    }
    observed_read_frame(&call->seat->recorded.call, &call->description->function, &call->frame);
    recorder_begin(call->seat);
}

/* HIP loads a kernel at its first launch. */
static void add_kernel_words(const struct open_call *call) {
    const struct description *description = call->description;
    struct recorded_launch *launch = &call->seat->recorded.launch;
    if (word_at(launch, description->arguments))
        kernel_words_add(launch, call->layout ?: kernel_words_find(word_at(launch, description->kernel)),
                         word_at(launch, description->arguments));
    else if (word_at(launch, description->extra))
        kernel_words_add_extra(launch, word_at(launch, description->extra));
}

/* For a call that has its kernel in a structure, such as one that adds a node to a graph. */
static void add_words_to_call(struct observed_call *call) {
    struct recorded_launch launch = {0};
    uint64_t arguments = observed_named(call, "kernel_arguments"), extra = observed_named(call, "kernel_extra");
    if (arguments)
        kernel_words_add(&launch, kernel_words_find(observed_named(call, "kernel")), arguments);
    else if (extra)
        kernel_words_add_extra(&launch, extra);
    for (unsigned i = 0; i < launch.count; i++)
        observed_set(call, OBSERVED_KERNEL_WORD, i, launch.kernel_words[i]);
}

/* Lasting calls depend on the current device, so a change of that is kept with them. */
static bool changes_device(const struct description *description, const struct observed_call *call) {
    if (!description->sets_device || observed_value(call, ARG_DEVICE) == thread.device)
        return false;
    thread.device = observed_value(call, ARG_DEVICE);
    return true;
}

static void end_call(const struct open_call *call, int32_t status) {
    const struct description *description = call->description;
    struct recorded_call *recorded = &call->seat->recorded;
    recorded->status = status;
    if (!status && description->is_launch) {
        add_kernel_words(call);
    } else if (!status) {
        observed_read_results(&recorded->call, &call->frame);
        add_words_to_call(&recorded->call);
    }
    bool is_lasting = description->is_lasting || (!status && changes_device(description, &recorded->call));
    recorder_end(call->seat, is_lasting ? RING_LASTING : RING_PASSING, description->is_work && !status);
}

uint64_t hipshake_pass_on(uint64_t r0, uint64_t r1, uint64_t r2, uint64_t r3, uint64_t r4, uint64_t r5, double x0,
                          double x1, double x2, double x3, double x4, double x5, double x6, double x7,
                          struct stack_words stack) {
    const uint64_t registers[] = {r0, r1, r2, r3, r4, r5};
    struct description spare;
    size_t number;
    int saved = errno;
    memcpy(&number, &x7, sizeof number);
    const struct description *description =
        hipshake_hooks[number].state == DESCRIBED ? &descriptions[number] : describe_hook(number, &spare);
    struct open_call call = {description, {registers, stack.words, peek}};
    bool is_outer = !is_inside_call((uintptr_t)__builtin_frame_address(0));
    if (is_outer)
        thread.outer = (uintptr_t)__builtin_frame_address(0);
    if (is_outer && description->is_recorded && (call.seat = recorder_take_seat()))
        begin_call(&call);
    errno = saved;

    any_function *function = (any_function *)hipshake_hooks[number].function;
    uint64_t result = function(r0, r1, r2, r3, r4, r5, x0, x1, x2, x3, x4, x5, x6, x7, stack);

    saved = errno;
    if (call.seat)
        end_call(&call, description->has_no_status ? 0 : (int32_t)result);
    if (is_outer)
        thread.outer = 0;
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
