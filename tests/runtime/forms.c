/* The rows' forms against the vendors' headers. It writes what they assume as C, and has the compiler check that. */
#include "lib/base/file.h"
#include "stress/runtime/runtime.h"
#include "tests/test.h"

#include <inttypes.h>
#include <stdio.h>

enum { NEWEST = 702 };

static enum vendor vendor_of(const char *name) {
    return text_starts_with(name, "CU") ? VENDOR_CUDA : VENDOR_HIP;
}

static void assume_value(struct text *code, const char *expression, uint64_t value) {
    text_print(code, "_Static_assert((long long)(%s) == %" PRId64 ", \"%s\");\n", expression, (int64_t)value,
               expression);
}

static void assume_structure(struct text *code, const struct vendor_structure *structure) {
    char expression[200];
    TEXT_SET(expression, "sizeof(%s)", structure->name);
    assume_value(code, expression, structure->size);
    for (const struct vendor_member *member = structure->members; member->path && *member->path; member++) {
        TEXT_SET(expression, "offsetof(%s, %s)", structure->name, member->path);
        assume_value(code, expression, member->offset);
        TEXT_SET(expression, "sizeof(((%s *)0)->%s)", structure->name, member->path);
        assume_value(code, expression, member->size);
    }
}

/* The header must give the name this symbol, and take this many arguments. */
static void assume_invocation(struct text *code, const struct vendor_call *call, const struct invocation *invocation) {
    text_print(code, "_Static_assert(!__builtin_strcmp(EXPANDED(%s), \"%s\") && sizeof(%s(", invocation->name,
               invocation->symbol, invocation->name);
    ARRAY_EACH (argument, invocation->arguments) {
        text_print(code, "%s", argument == invocation->arguments.items ? "" : ", ");
        if (argument->kind == EXPRESSION_STRUCTURE && !argument->by_address)
            text_print(code, "*(%s *)0", argument->structure->name);
        else if (argument->kind == EXPRESSION_OUTPUT && !argument->by_address && !argument->part &&
                 argument->output >= FIRST_TEMPORARY && call->layouts[argument->output - FIRST_TEMPORARY])
            text_print(code, "*(%s *)0", call->layouts[argument->output - FIRST_TEMPORARY]->name);
        else
            text_print(code, "0");
    }
    text_print(code, ")) %s sizeof(int), \"%s\");\n", invocation->sets_output ? ">=" : "==", invocation->name);
}

static void assume_constants(struct text *code, enum vendor vendor) {
    for (const struct vendor_constant *constant = vendor_constants; constant->name; constant++)
        if (vendor_of(constant->name) == vendor)
            assume_value(code, constant->name, constant->value);
    for (enum parameter_id id = ARG_NONE + 1; id < ARG_COUNT; id++)
        for (const struct keyword *word = parameter_get(id)->keywords; word && word->name; word++)
            if (word->c_names[vendor])
                assume_value(code, word->c_names[vendor], (uint64_t)word->value);
}

/* An old release is asked only about what is particular to old releases. */
static void hold_against(enum vendor vendor, int version, const char *flags) {
    struct text code = {0};
    bool is_old = version < NEWEST;
    text_print(&code,
               "#include <stddef.h>\n#include <stdint.h>\n#include <%s>\n#define QUOTED(name) #name\n#define "
               "EXPANDED(name) QUOTED(name)\n",
               vendor == VENDOR_HIP ? "hip/hip_runtime_api.h" : "cuda.h");
    for (const struct vendor_structure *structure = vendor_structures; structure->name; structure++)
        if (!structure->is_ours && vendor_of(structure->name) == vendor &&
            (is_old ? version < structure->before : !structure->before))
            assume_structure(&code, structure);
    ARRAY_EACH (call, vendor_calls_get(vendor)->list)
        ARRAY_EACH (invocation, call->invocations)
            if (*invocation->symbol && !invocation->is_helper && releases_hold(call->form->releases, version) &&
                (!is_old || call->form->releases.before))
                assume_invocation(&code, call, invocation);
    if (!is_old)
        assume_constants(&code, vendor);
    char command[2 * PATH_MAX];
    TEXT_SET(command, TEST_COMPILER " -fsyntax-only -w %s -x c -", flags);
    FILE *compiler = popen(command, "w");
    fputs(text_string(&code), compiler);
    text_free(&code);
    assert_int_equal(pclose(compiler), 0);
}

TEST(forms_fit_hips_headers) {
    hold_against(VENDOR_HIP, NEWEST, "-D__HIP_PLATFORM_AMD__ -I'" TEST_RUNTIMES "/hip-7.2.4/include'");
    hold_against(VENDOR_HIP, 502, "-D__HIP_PLATFORM_AMD__ -I'" TEST_RUNTIMES "/hip-5.2.3/include'");
}

/* The generator goes by the table of releases, so a function that came later would give a false finding. */
TEST(each_release_exports_the_functions_that_the_table_gives_it) {
    static const char *const releases[] = {"6.3.3", "6.4.3", "7.2.4"};
    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        char command[2 * PATH_MAX], line[256];
        struct text exported = {0};
        int version = (releases[i][0] - '0') * 100 + releases[i][2] - '0';
        TEXT_SET(command,
                 "find '" TEST_RUNTIMES "/hip-%s/' -type f -name 'libamdhip64.so*' -exec nm -D --defined-only {} +",
                 releases[i]);
        FILE *list = popen(command, "r");
        while (list && fgets(line, sizeof line, list))
            text_print(&exported, "%s", line);
        assert_true(list && pclose(list) == 0);
        ARRAY_EACH (call, vendor_calls_get(VENDOR_HIP)->list)
            ARRAY_EACH (invocation, call->invocations) {
                TEXT_SET(line, " %s@", invocation->symbol);
                if (*invocation->symbol && !invocation->is_helper && !call->form->only_read &&
                    !strstr(text_string(&exported), line) == (vendor_function_since(invocation->symbol) <= version))
                    fail_msg("the table is wrong about %s in %s", invocation->symbol, releases[i]);
            }
        text_free(&exported);
    }
}

TEST(forms_fit_cudas_header) {
    hold_against(VENDOR_CUDA, 1209, "-I'" TEST_RUNTIMES "/cuda-headers/targets/x86_64-linux/include'");
}

TEST(the_worker_has_each_helper_that_a_form_names) {
    for (enum vendor vendor = 0; vendor < VENDOR_COUNT; vendor++)
        ARRAY_EACH (call, vendor_calls_get(vendor)->list)
            ARRAY_EACH (invocation, call->invocations)
                if (invocation->is_helper && !runtime_find_helper(invocation->symbol))
                    fail_msg("stress/runtime/helpers.c lacks %s", invocation->symbol);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(forms_fit_hips_headers),
        cmocka_unit_test(each_release_exports_the_functions_that_the_table_gives_it),
        cmocka_unit_test(forms_fit_cudas_header),
        cmocka_unit_test(the_worker_has_each_helper_that_a_form_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
