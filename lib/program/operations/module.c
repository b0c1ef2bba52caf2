/* Code that a program loads for itself: as a module, as a library, or as the fat binary of a compiled program. Each
 * has the kernels and the variable of lib/kernels/source.h. */
#include "lib/kernels/source.h"
#include "lib/program/model/toolkit.h"
#include "lib/program/operations/row.h"

RULE(MODULE_OK) = {"module.load", "code for the device", OK(TESTS), OK(CUDA), .distinct = true};
RULE(MODULE_UNLOAD) = {"module.unload", "code that no work is using", OK(TESTS), OK(CUDA), .distinct = true};
RULE(MODULE_FIND) = {"module.find", "a name that the code has", OK(TESTS), OK(CUDA), .distinct = true};
RULE(MODULE_MISSING) = {"module.missing", "a name that the code lacks", FAIL(TESTS, 0), FAIL(CUDA, 0)};
RULE(FUNCTION_OK) = {"function.query", "a kernel whose code is loaded", OK(TESTS), OK(CUDA), .distinct = true};

PARAMETER(MODULE) = {"module", TYPE_MODULE};
PARAMETER(LIBRARY) = {"library", TYPE_LIBRARY};
PARAMETER(BINARY) = {"binary", TYPE_BINARY};
PARAMETER(THE_FUNCTION) = {"function", TYPE_FUNCTION};
PARAMETER(THE_COMPILED) = {"compiled", TYPE_COMPILED};
/* What the kernel's bytes pass through. No code has a kernel for the last. */
PARAMETER(THROUGH) = {"through", TYPE_NUMBER, .optional = true, .narrow = true,
                      KEYWORDS({"registers", 0}, {"lds", 1}, {"scratch", 2}, {"nothing", 3})};
PARAMETER(FUNCTION_ATTRIBUTE) = {
    "attribute", TYPE_NUMBER, .optional = true, .narrow = true,
    KEYWORDS(
        {"block_threads", 0, {"HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK", "CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK"}},
        {"lds", 1, {"HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES", "CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES"}},
        {"constants", 2, {"HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES", "CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES"}},
        {"scratch", 3, {"HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES", "CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES"}},
        {"registers", 4, {"HIP_FUNC_ATTRIBUTE_NUM_REGS", "CU_FUNC_ATTRIBUTE_NUM_REGS"}})};

enum { THROUGH_LDS = 1, THROUGH_SCRATCH, THROUGH_NOTHING };

/* The code or the kernel that the call is about. */
static struct object *subject_of(const struct call *call) {
    return call_object(call, operation_get(call->op)->parameters[0]);
}

static bool judge_on_device(struct model *model, struct call *call, enum rule_id rule) {
    if (model_judge_as(model, call, rule) && subject_of(call)->device != call->device)
        call->rule = RULE_OTHER_DEVICE;
    return call->rule == rule;
}

static void judge_load(struct model *model, struct call *call) {
    model_judge_as(model, call, RULE_MODULE_OK);
    /* Only a helper of ours would meet the null output. */
    if (call->null_output && operation_get(call->op)->makes == OBJECT_BINARY)
        call->skip = SKIP_UNBOUND;
}

static void finish_load(struct model *model, struct call *call) {
    model_make(model, call, 0)->storage = storage_new(KERNEL_SYMBOL_SIZE);
}

/* Neither vendor says that it waits for the code's kernels. */
static void judge_unload(struct model *model, struct call *call) {
    if (!model_judge_as(model, call, RULE_MODULE_UNLOAD) && operation_takes(call->op, ARG_BINARY))
        call->skip = SKIP_UNBOUND;
    if (call->rule == RULE_MODULE_UNLOAD)
        model_require_idle(model, call, subject_of(call)->storage, WAITS_FOR_NOTHING, NO_DEVICE);
}

static void judge_find(struct model *model, struct call *call) {
    uint64_t through = call_value(call, ARG_THROUGH);
    bool is_ours = call->op == OP_COMPILED_KERNEL;
    if (judge_on_device(model, call, RULE_MODULE_FIND) && through == THROUGH_NOTHING)
        call->rule = RULE_MODULE_MISSING;
    if (is_ours && (call->rule != RULE_MODULE_FIND || through > THROUGH_NOTHING))
        call->skip = SKIP_UNBOUND;
}

static void finish_function(struct model *model, struct call *call) {
    struct object *from = subject_of(call);
    uint64_t through = from->parent ? from->flags : call_value(call, ARG_THROUGH);
    model_make_dependent(model, call, from->parent ?: from, 0)->flags = through;
}

static void expect_symbol_size(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call,
                (struct expectation){"the size", IS_EQUAL, KERNEL_SYMBOL_SIZE, operation_get(call->op)->makes != 0});
}

static void finish_symbol(struct model *model, struct call *call) {
    model_make_dependent(model, call, subject_of(call), KERNEL_SYMBOL_SIZE)->storage =
        storage_link(subject_of(call)->storage);
}

static void judge_function(struct model *model, struct call *call) {
    if (judge_on_device(model, call, RULE_FUNCTION_OK) && call_value(call, ARG_FUNCTION_ATTRIBUTE) > 4)
        call->rule = RULE_BAD_FLAGS;
}

static void expect_one(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call,
                (struct expectation){"the number", IS_AT_LEAST, 1, operation_get(call->op)->fields[0].name != NULL});
}

static void expect_name(const struct model *model, struct call *call) {
    (void)model;
    call_expect(call, (struct expectation){"the name's address", IS_AT_LEAST, 1, .needs_model = true});
}

/* `attribute` is a keyword of FUNCTION_ATTRIBUTE's. */
static void expect_least(struct call *call, unsigned attribute, unsigned output) {
    static const char *const names[] = {"the largest block", "the LDS", "", "the scratch memory", "the registers"};
    uint64_t through = subject_of(call)->flags;
    const uint64_t least[] = {KERNEL_GROUP_SIZE, through == THROUGH_LDS ? KERNEL_LDS_SIZE : 0, 0,
                              through == THROUGH_SCRATCH ? KERNEL_SCRATCH_SIZE : 0, 1};
    if (least[attribute])
        call_expect(call, (struct expectation){names[attribute], IS_AT_LEAST, least[attribute], output});
}

static void expect_attribute(const struct model *model, struct call *call) {
    (void)model;
    expect_least(call, (unsigned)call_value(call, ARG_FUNCTION_ATTRIBUTE), 0);
}

static void expect_attributes(const struct model *model, struct call *call) {
    (void)model;
    expect_least(call, 0, 1);
    expect_least(call, 1, 2);
    expect_least(call, 3, 3);
}

/* clang-format off */
#define LOADS(type, kind) \
    FAMILY_MODULE, {ARG_NONE}, FEATURE_RECENT, .result = (type), .makes = (kind), .loads_code = true, .replays_on_old = true, \
    .judge = judge_load, .finish = finish_load
#define UNLOADS(code) FAMILY_MODULE, {code}, FEATURE_RECENT, .destroys = (code), .replays_on_old = true, .judge = judge_unload
#define IMAGE "kernel_image(&@code_image) ?: "
#define BY_NAME(function) \
    {function ", \"hipshake_transfer\")", ARG_THROUGH, 0}, {function ", \"hipshake_transfer_lds\")", ARG_THROUGH, 1}, \
    {function ", \"hipshake_transfer_scratch\")", ARG_THROUGH, 2}, {function ", \"hipshake_nothing\")", ARG_THROUGH, 3}
#define FINDS_FUNCTION .replays_on_old = true, .result = TYPE_FUNCTION, .makes = OBJECT_FUNCTION, .judge = judge_find, .finish = finish_function
#define FINDS_SYMBOL .replays_on_old = true, .result = TYPE_ADDRESS, .makes = OBJECT_SYMBOL_MEMORY, .judge = judge_find, .finish = finish_symbol

#define THROUGH "< through=lds| through=scratch|>"
#define TRANSFERS(kernel) \
    "$d = malloc size=#;$e = malloc size=#;fill addr=$d size=# seed=!~;" \
    "<transfer|transfer|transfer|transfer_cooperative> dst=$e src=$d size=# " kernel "~;check addr=$e size=#~;"
#define THEN(unload) "stream_sync~;{" unload "|free addr=$d;|free addr=$e;}"
#define USES_SYMBOL "fill addr=$v size=4KiB seed=!~;<memset_async addr=$v+9 size=99 value=5~;|>check addr=$v size=4KiB~;"

OPERATION(MODULE_LOAD) = {
    "module_load", LOADS(TYPE_MODULE, OBJECT_MODULE),
    HIP_FORMS({IMAGE "hipModuleLoadData(&@out, @code_image)"}, {IMAGE "hipModuleLoadDataEx(&@out, @code_image, 0, NULL, NULL)"},
              READ("hipModuleLoadData(&@out, _)"), READ("hipModuleLoadDataEx(&@out, _, _, _, _)"), READ("hipModuleLoad(&@out, _)")),
    CUDA(IMAGE "cuModuleLoadData(&@out, @code_image)"),
    MOVES({3, RULE_MODULE_OK, .script = "$m = module_load;$f = module_function module=$m" THROUGH ";"
           "<|function_attribute function=$f attribute=<block_threads|lds|constants|scratch|registers>;|"
           "function_occupancy function=$f;function_block function=$f;|function_name function=$f;module_count module=$m;|"
           "$v = module_symbol module=$m;" USES_SYMBOL ">" TRANSFERS("function=$f") THEN("module_unload module=$m;")},
          {0, RULE_MODULE_MISSING, .script = "$m = module_load;module_function module=$m through=nothing;module_unload module=$m;"}),
};

OPERATION(MODULE_UNLOAD) = {"module_unload", UNLOADS(ARG_MODULE), HIP("hipModuleUnload($module)"), CUDA("cuModuleUnload($module)")};

OPERATION(MODULE_FUNCTION) = {
    "module_function", FAMILY_MODULE, {ARG_MODULE, ARG_THROUGH}, FEATURE_RECENT, FINDS_FUNCTION,
    HIP_FORMS(BY_NAME("hipModuleGetFunction(&@out, $module")), CUDA_FORMS(BY_NAME("cuModuleGetFunction(&@out, $module")),
};

OPERATION(MODULE_SYMBOL) = {
    "module_symbol", FAMILY_MODULE, {ARG_MODULE}, FEATURE_RECENT, FINDS_SYMBOL, .fields = {{"size"}},
    HIP("hipModuleGetGlobal((hipDeviceptr_t *)&@out, &@size, $module, \"hipshake_symbol\")"),
    CUDA("cuModuleGetGlobal_v2(&@out, &@size, $module, \"hipshake_symbol\")"),
    .expect = expect_symbol_size,
};

OPERATION(MODULE_COUNT) = {
    "module_count", FAMILY_MODULE, {ARG_MODULE}, FEATURE_RECENT, .result = TYPE_NUMBER, .result_types = {"unsigned", "unsigned"},
    HIP("hipModuleGetFunctionCount(&@out, $module)"), CUDA("cuModuleGetFunctionCount(&@out, $module)"),
    .judge = judge_find, .expect = expect_one,
};

OPERATION(LIBRARY_LOAD) = {
    "library_load", LOADS(TYPE_LIBRARY, OBJECT_LIBRARY),
    HIP_FORMS({IMAGE "hipLibraryLoadData(&@out, @code_image, (hipJitOption *)NULL, NULL, 0, NULL, NULL, 0)"},
              READ("hipLibraryLoadData(&@out, _, _, _, _, _, _, _)"), READ("hipLibraryLoadFromFile(&@out, _, _, _, _, _, _, _)")),
    CUDA(IMAGE "cuLibraryLoadData(&@out, @code_image, NULL, NULL, 0, NULL, NULL, 0)"),
    MOVES({1, RULE_MODULE_OK, .script = "$l = library_load;{<library_count library=$l;|>|$f = library_function library=$l" THROUGH ";}"
           TRANSFERS("function=$f") THEN("library_unload library=$l;")}),
};

OPERATION(LIBRARY_UNLOAD) = {"library_unload", UNLOADS(ARG_LIBRARY), HIP("hipLibraryUnload($library)"), CUDA("cuLibraryUnload($library)")};

/* HIP launches a library's kernel as it does a function. */
#define CUDA_KERNEL(name, through) \
    {"cuLibraryGetKernel(&@library_kernel, $library, \"hipshake_" name "\") ?: cuKernelGetFunction(&@out, @library_kernel)", ARG_THROUGH, through}

OPERATION(LIBRARY_FUNCTION) = {
    "library_function", FAMILY_MODULE, {ARG_LIBRARY, ARG_THROUGH}, FEATURE_RECENT, FINDS_FUNCTION,
    HIP_FORMS(BY_NAME("hipLibraryGetKernel((hipKernel_t *)&@out, $library")),
    CUDA_FORMS(CUDA_KERNEL("transfer", 0), CUDA_KERNEL("transfer_lds", 1), CUDA_KERNEL("transfer_scratch", 2), CUDA_KERNEL("nothing", 3)),
};

OPERATION(LIBRARY_COUNT) = {
    "library_count", FAMILY_MODULE, {ARG_LIBRARY}, FEATURE_RECENT, .result = TYPE_NUMBER, .result_types = {"unsigned", "unsigned"},
    HIP_FORMS({"hipLibraryGetKernelCount(&@out, $library)"},
              {"hipLibraryGetKernelCount(&@out, $library) ?: make_room(&@some_room, @out) ?: "
               "hipLibraryEnumerateKernels((hipKernel_t *)@some_room, @out, $library)"}),
    CUDA("cuLibraryGetKernelCount(&@out, $library)"),
    .judge = judge_find, .expect = expect_one,
};

/* The helpers make the calls that a compiler puts before and after `main`. The result stands for the variable too, as
 * its address on the host does in a compiled program. CUDA's driver has no counterpart. */
OPERATION(BINARY_REGISTER) = {
    "binary_register", LOADS(TYPE_BINARY, OBJECT_BINARY),
    HIP_FORMS({"register_binary(&@out)", .api = "__hipRegisterFatBinary"}),
    MOVES({3, RULE_MODULE_OK, .script = "$b = binary_register;$c = compiled_kernel binary=$b" THROUGH ";"
           "<|compiled_attributes compiled=$c;|compiled_occupancy compiled=$c;compiled_block compiled=$c;|compiled_tune compiled=$c;|"
           "symbol_size binary=$b;$v = symbol_address binary=$b;" USES_SYMBOL ">"
           "<" TRANSFERS("compiled=$c") "|" TRANSFERS("compiled=$c") "|$f = compiled_function compiled=$c;" TRANSFERS("function=$f") ">"
           THEN("binary_unregister binary=$b;")}),
};

OPERATION(BINARY_UNREGISTER) = {
    "binary_unregister", UNLOADS(ARG_BINARY), HIP_FORMS({"unregister_binary($binary)", .api = "__hipUnregisterFatBinary"}),
};

OPERATION(COMPILED_KERNEL) = {
    "compiled_kernel", FAMILY_MODULE, {ARG_BINARY, ARG_THROUGH}, FEATURE_RECENT,
    .result = TYPE_COMPILED, .makes = OBJECT_FUNCTION, .host_only = true,
    HIP("compiled_kernel(&@out, $binary, $through)"),
    .judge = judge_find, .finish = finish_function,
};

OPERATION(COMPILED_FUNCTION) = {
    "compiled_function", FAMILY_MODULE, {ARG_THE_COMPILED}, FEATURE_RECENT, FINDS_FUNCTION,
    HIP("hipGetFuncBySymbol(&@out, $compiled)"),
};

OPERATION(SYMBOL_ADDRESS) = {
    "symbol_address", FAMILY_MODULE, {ARG_BINARY}, FEATURE_RECENT, FINDS_SYMBOL,
    HIP("hipGetSymbolAddress((void **)&@out, $binary)"),
};

OPERATION(SYMBOL_SIZE) = {
    "symbol_size", FAMILY_MODULE, {ARG_BINARY}, FEATURE_RECENT, .result = TYPE_NUMBER, .result_types = {"size_t"},
    HIP("hipGetSymbolSize(&@out, $binary)"),
    .judge = judge_find, .expect = expect_symbol_size,
};

#define ASKS(...) FAMILY_MODULE, {__VA_ARGS__}, FEATURE_RECENT, .judge = judge_function
#define BEST_BLOCK .result = TYPE_PROPERTIES, .fields = {{"block", .is_int = true}, {"grid", .is_int = true}}, .expect = expect_one

OPERATION(FUNCTION_ATTRIBUTE) = {
    "function_attribute", ASKS(ARG_THE_FUNCTION, ARG_FUNCTION_ATTRIBUTE), .result = TYPE_NUMBER,
    HIP("hipFuncGetAttribute(&@out, $attribute, $function)"), CUDA("cuFuncGetAttribute(&@out, $attribute, $function)"),
    .expect = expect_attribute,
};

OPERATION(FUNCTION_NAME) = {
    "function_name", ASKS(ARG_THE_FUNCTION), .result = TYPE_NUMBER, .result_types = {"const char *", "const char *"},
    HIP("@out = hipKernelNameRef($function)"), CUDA("cuFuncGetName(&@out, $function)"),
    .expect = expect_name,
};

OPERATION(FUNCTION_OCCUPANCY) = {
    "function_occupancy", ASKS(ARG_THE_FUNCTION), .result = TYPE_NUMBER,
    HIP_FORMS({"hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&@out, $function, 256, 0)"},
              {"hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&@out, $function, 256, 0, 0)"},
              READ("hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&@out, $function, _, _)"),
              READ("hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&@out, $function, _, _, _)")),
    CUDA("cuOccupancyMaxActiveBlocksPerMultiprocessor(&@out, $function, 256, 0)"),
    .expect = expect_one,
};

OPERATION(FUNCTION_BLOCK) = {
    "function_block", ASKS(ARG_THE_FUNCTION), BEST_BLOCK,
    HIP_FORMS({"hipModuleOccupancyMaxPotentialBlockSize(&@grid, &@block, $function, 0, 0)"},
              {"hipModuleOccupancyMaxPotentialBlockSizeWithFlags(&@grid, &@block, $function, 0, 0, 0)"},
              READ("hipModuleOccupancyMaxPotentialBlockSize(&@grid, &@block, $function, _, _)"),
              READ("hipModuleOccupancyMaxPotentialBlockSizeWithFlags(&@grid, &@block, $function, _, _, _)")),
    CUDA("cuOccupancyMaxPotentialBlockSize(&@grid, &@block, $function, NULL, 0, 0)"),
};

OPERATION(COMPILED_ATTRIBUTES) = {
    "compiled_attributes", ASKS(ARG_THE_COMPILED), .result = TYPE_PROPERTIES, .result_types = {"hipFuncAttributes"},
    .fields = {{"block_threads", {"maxThreadsPerBlock"}}, {"lds", {"sharedSizeBytes"}}, {"scratch", {"localSizeBytes"}}},
    HIP("hipFuncGetAttributes(&@out, $compiled)"),
    .expect = expect_attributes,
};

OPERATION(COMPILED_OCCUPANCY) = {
    "compiled_occupancy", ASKS(ARG_THE_COMPILED), .result = TYPE_NUMBER,
    HIP_FORMS({"hipOccupancyMaxActiveBlocksPerMultiprocessor(&@out, $compiled, 256, 0)"},
              {"hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&@out, $compiled, 256, 0, 0)"},
              READ("hipOccupancyMaxActiveBlocksPerMultiprocessor(&@out, $compiled, _, _)"),
              READ("hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&@out, $compiled, _, _, _)")),
    .expect = expect_one,
};

OPERATION(COMPILED_BLOCK) = {
    "compiled_block", ASKS(ARG_THE_COMPILED), BEST_BLOCK,
    HIP_FORMS({"hipOccupancyMaxPotentialBlockSize(&@grid, &@block, $compiled, 0, 0)"},
              READ("hipOccupancyMaxPotentialBlockSize(&@grid, &@block, $compiled, _, _)")),
};

/* These are hints, of which nothing can be read back. */
OPERATION(COMPILED_TUNE) = {
    "compiled_tune", ASKS(ARG_THE_COMPILED),
    HIP_FORMS({"hipFuncSetAttribute($compiled, hipFuncAttributeMaxDynamicSharedMemorySize, 1024)"},
              {"hipFuncSetCacheConfig($compiled, hipFuncCachePreferShared)"},
              {"hipFuncSetSharedMemConfig($compiled, hipSharedMemBankSizeFourByte)"},
              READ("hipFuncSetAttribute($compiled, _, _)"), READ("hipFuncSetCacheConfig($compiled, _)"),
              READ("hipFuncSetSharedMemConfig($compiled, _)")),
};
