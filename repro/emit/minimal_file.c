/* A whole minimal file: the comment, the helpers that its calls need, and the vendor's words. */
#include "lib/ipc/hip_variables.h"
#include "repro/emit/file.h"
#include "repro/emit/library.h"
#include "repro/emit/minimal.h"

#include <inttypes.h>
#include <string.h>

#define PATTERN_CALL "pattern(tag, at + i)"

/* The support code's word, and each vendor's. */
static const char *const vendor_words[][1 + VENDOR_COUNT] = {
    {"status_t", "hipError_t", "CUresult"},
    {"stream_t", "hipStream_t", "CUstream"},
    {"address_t", "char *", "CUdeviceptr"},
    {"u64", "size_t", "size_t"},
    {"SUCCESS", "hipSuccess", "CUDA_SUCCESS"},
    {"INVALID_VALUE", "hipErrorInvalidValue", "CUDA_ERROR_INVALID_VALUE"},
    {"OUT_OF_MEMORY", "hipErrorOutOfMemory", "CUDA_ERROR_OUT_OF_MEMORY"},
    {"NOT_READY", "hipErrorNotReady", "CUDA_ERROR_NOT_READY"},
    {"DEVICE_SYNCHRONIZE", "hipDeviceSynchronize", "cuCtxSynchronize"},
    {"STREAM_SYNCHRONIZE", "hipStreamSynchronize", "cuStreamSynchronize"},
    {"HOST_ALLOC", "hipHostMalloc", "cuMemHostAlloc"},
    {"HOST_PORTABLE", "hipHostMallocPortable", "CU_MEMHOSTALLOC_PORTABLE"},
    {"HOST_MAPPED", "hipHostMallocMapped", "CU_MEMHOSTALLOC_DEVICEMAP"},
    {"LAUNCH_KERNEL", "hipModuleLaunchKernel", "cuLaunchKernel"},
    {"LAUNCH_HOST_FUNCTION", "hipLaunchHostFunc", "cuLaunchHostFunc"},
};

/* The lines of a file of kernels that the calls need, as one string literal. */
static void print_hip_kernels(const char *kernels, const char *calls, const char *const *names, struct text *text) {
    struct library library = {0};
    struct text source = {0};
    bool has_only_bytes = !library_mentions(calls, "PATTERN");
    for (; *names; names++)
        if (library_mentions(calls, *names) || strstr(calls, phrase_of("\"%s\"", *names).text))
            library_define(&library, *names);
    library_add(&library, kernels);
    library.pieces.items[library.pieces.count - 1].is_taken = true;
    library_print(&library, &source);
    for (const char *at = text_string(&source); *(at += strspn(at, "\n"));) {
        text_print(text, "%s\"", text->length ? "\n        " : "");
        while (*at != '\n') {
            if (has_only_bytes && text_starts_with(at, PATTERN_CALL)) {
                text_print(text, "(char)tag");
                at += strlen(PATTERN_CALL);
            }
            text_print(text, "%s%c", *at == '"' ? "\\" : "", *at);
            at++;
        }
        text_print(text, "\"");
    }
    text_free(&source);
    library_free(&library);
}

/* Of the macros of hip-tests, those with no underscore are safe in any thread. */
static void print_in_vendor_words(const struct writer *writer, const char *code, struct text *text) {
    static const char *const launchers[] = {"PATTERN", "fill", "check", "spin", "launch", NULL};
    static const char *const own_code[] = {"register_binary", "hipshake_symbol", "hipshake_transfer_lds",
                                           "hipshake_transfer_scratch", NULL};
    struct text kernels = {0};
    struct text own_kernels = {0};
    ARRAY(struct library_pair) pairs = {0};
    for (size_t i = 0; i < COUNT_OF(vendor_words); i++)
        *ARRAY_PUSH(pairs) = (struct library_pair){vendor_words[i][0], vendor_words[i][1 + writer->plan->world.vendor]};
    print_hip_kernels(support_minimal_kernels, text_string(writer->text), launchers, &kernels);
    print_hip_kernels(support_minimal_code, text_string(writer->text), own_code, &own_kernels);
    *ARRAY_PUSH(pairs) = (struct library_pair){"HIP_OWN_CODE", text_string(&own_kernels)};
    *ARRAY_PUSH(pairs) = (struct library_pair){"HIP_KERNELS", text_string(&kernels)};
    if (writer->style == STYLE_CATCH2)
        *ARRAY_PUSH(pairs) = (struct library_pair){"CHECK", minimal_has_threads(writer) ? "HIPASSERT" : "HIP_ASSERT"};
    if (writer->style == STYLE_CATCH2 && minimal_has_threads(writer))
        *ARRAY_PUSH(pairs) = (struct library_pair){"HIP_CHECK", "HIPCHECK"};
    library_rename(code, pairs.items, pairs.count, text);
    ARRAY_FREE(pairs);
    text_free(&kernels);
    text_free(&own_kernels);
}

/* A helper that the minimal pieces lack is taken from the full file's, so those must be C++ too. */
static void print_code(const struct writer *writer, struct text *text) {
    const char *calls = text_string(writer->text);
    bool is_hip = writer->plan->world.vendor == VENDOR_HIP;
    struct library library = {0};
    struct text made = {0};
    library_define(&library, writer->style == STYLE_CATCH2 ? "FOR_CATCH2" : is_hip ? "FOR_HIP" : "FOR_CUDA");
    if (is_hip && (writer->launches_kernels || file_loads_code(calls)))
        library_define(&library, "FOR_HIPRTC");
    library_add(&library, support_minimal_top);
    if (!is_hip)
        file_print_kernels(VENDOR_CUDA, calls, &made);
    text_print(&made, "#define CHECKS %u\n", writer->checks);
    library_add(&library, text_string(&made));
    library_add(&library, is_hip ? support_minimal_hip : support_minimal_cuda);
    library_add(&library, support_minimal);
    library_add(&library, is_hip ? support_hip_calls : support_cuda_calls);
    library_add(&library, support_data);
    library_add(&library, support_helpers);
    library_add_verbatim(&library, calls);
    text_clear(&made);
    library_print(&library, &made);
    print_in_vendor_words(writer, text_string(&made), text);
    library_free(&library);
    text_free(&made);
}

/* Without the first variable, HIP 7 can hide a GPU fault from a call whose status isn't judged. */
static struct phrase variables_for(const struct writer *writer, const struct emit_options *options) {
    const struct process_plan *process = plan_process_of(writer->plan, minimal_process_end(writer->plan));
    bool may_fault = options->kind ? minimal_is_kind(options, "gpu-") : process->is_undefined || process->calls_race;
    if (options->vendor != VENDOR_HIP)
        return phrase_of("%s", "");
    return phrase_of("%s%s", may_fault ? HIP_SKIP_ABORT_VARIABLE "=0 " : "",
                     options->starts_cold ? COMGR_CACHE_VARIABLE "=0 " : "");
}

static void print_build_line(const struct writer *writer, const struct emit_options *options, const char *code,
                             struct text *text) {
    struct phrase stem = file_stem(options->name, ".c");
    bool compiles = library_mentions(code, "hiprtcProgram");
    if (writer->style == STYLE_CATCH2) {
        text_print(text, " * A case for hip-tests: add it to a folder of catch/unit%s.%s\n",
                   compiles ? ", and link it with hiprtc" : "",
                   minimal_has_threads(writer) ? " A race may need 'ctest --repeat until-fail:20'." : "");
        return;
    }
    if (options->vendor == VENDOR_HIP)
        text_print(text, " * cc -D__HIP_PLATFORM_AMD__ -I/opt/rocm/include %s.c -L/opt/rocm/lib -lamdhip64", stem.text);
    else
        text_print(text, " * cc -I/usr/local/cuda/include %s.c -lcuda", stem.text);
    text_print(text, "%s%s && %s./a.out\n", compiles ? " -lhiprtc" : "", minimal_has_threads(writer) ? " -pthread" : "",
               variables_for(writer, options).text);
}

static void print_summary(const struct writer *writer, const struct emit_options *options, struct text *text) {
    const struct plan *plan = writer->plan;
    struct text words = {0};
    if (options->title && *options->title) {
        text_print(&words, "%s", options->title);
        if (options->runtime && *options->runtime)
            text_print(&words, ", with %s%s", options->runtime, options->on_softgpu ? " on a software GPU" : "");
        text_print(&words, ". ");
    }
    text_print(&words, "This %s.", writer->style == STYLE_CATCH2 ? "case should pass" : "should exit with status 0");
    if (*file_name_release(plan).text)
        text_print(&words, " %s", file_name_release(plan).text);
    if (writer->uses_gran)
        text_print(&words, " Sizes are for a granularity of %" PRIu64 " bytes.", plan->world.granularity);
    if (plan->world.devices > 1)
        text_print(&words, " It needs %d devices, %s peer access.", plan->world.devices,
                   plan->world.peers ? "with" : "without");
    text_print(text, "/* ");
    file_print_paragraph(words.bytes, words.length, text);
    text_free(&words);
}

void minimal_print_file(const struct writer *writer, const struct emit_options *options, struct text *text) {
    struct text code = {0};
    struct text notes = {0};
    print_code(writer, &code);
    file_list_notes(writer->plan, options, &notes);
    file_note_settings(options, &notes);
    print_summary(writer, options, text);
    print_build_line(writer, options, code.bytes, text);
    for (const char *note = text_string(&notes); *note; note = strchrnul(note, '\n') + 1) {
        text_print(text, " * ");
        file_print_paragraph(note, strcspn(note, "\n"), text);
    }
    text_truncate(text, text->length - 1);
    text_print(text, " */\n%s", code.bytes);
    if (options->notes)
        text_print(options->notes, "%s", text_string(&notes));
    text_free(&notes);
    text_free(&code);
}
