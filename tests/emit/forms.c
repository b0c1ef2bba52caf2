/* Every form of every operation, in every style, before the compilers and the vendors' headers. No simulation chooses
 * the forms, and nothing is run. */
#include "lib/base/file.h"
#include "repro/emit/file.h"
#include "repro/emit/minimal.h"
#include "tests/test.h"

#include <stdio.h>
#include <stdlib.h>

#define STRICTLY                                                                                                       \
    " -Wall -Wextra -Werror -fsyntax-only -D__HIP_PLATFORM_AMD__ -I'" TEST_HIP_HEADERS "' -I'" TEST_CUDA_HEADERS "' "

static bool is_made_by_worker(const struct vendor_call *form) {
    return !form->form->only_read && form->invocations.count;
}

/* The object of each type is named after it. Returns false, and adds nothing, if one that it needs isn't made yet. */
static bool print_statement(const struct vendor_call *form, const bool *is_made, bool with_options, struct text *text) {
    enum operation_id op = form->op;
    size_t start = text->length;
    text_print(text, "%s", operation_get(op)->name);
    for (const enum parameter_id *id = operation_get(op)->parameters; *id; id++) {
        const struct parameter *parameter = parameter_get(*id);
        bool is_object = parameter->type >= TYPE_ADDRESS;
        if (parameter->optional && *id != form->form->when &&
            (!with_options || (is_object && !is_made[parameter->type])))
            continue;
        if (is_object && !is_made[parameter->type]) {
            text_truncate(text, start);
            return false;
        }
        if (is_object)
            text_print(text, " %s=object%d", parameter->name, parameter->type);
        else if (*id == form->form->when)
            text_print(text, " %s=%d", parameter->name, (int)form->form->is);
        else
            text_print(text, " %s=%s", parameter->name, parameter->type == TYPE_DURATION ? "1us" : "1");
    }
    text_print(text, "\n");
    return true;
}

/* A program, and the form in which each of its statements is to be written. */
struct sample {
    struct program program;
    ARRAY(const struct vendor_call *) forms;
};

static void add_objects(struct sample *sample, enum vendor vendor, bool *is_made, struct text *text) {
    for (enum type round = 0; round < TYPE_COUNT; round++)
        ARRAY_EACH (form, vendor_calls_get(vendor)->list) {
            enum type type = operation_get(form->op)->result;
            size_t start = text->length;
            if (type < TYPE_ADDRESS || is_made[type] || !is_made_by_worker(form))
                continue;
            text_print(text, "object%d = ", type);
            is_made[type] = print_statement(form, is_made, false, text);
            if (is_made[type])
                *ARRAY_PUSH(sample->forms) = form;
            else
                text_truncate(text, start);
        }
}

/* Each form comes twice: with all its arguments, and with only those that it must have. */
static void make_sample(struct sample *sample, enum vendor vendor) {
    bool is_made[TYPE_COUNT] = {0};
    struct text text = {0};
    struct error error;
    text_print(&text, "hipshake 1\n");
    add_objects(sample, vendor, is_made, &text);
    ARRAY_EACH (form, vendor_calls_get(vendor)->list)
        for (int with_options = 0; with_options < 2 && is_made_by_worker(form); with_options++) {
            if (!print_statement(form, is_made, with_options, &text))
                fail_msg("nothing makes the arguments of %s", operation_get(form->op)->name);
            *ARRAY_PUSH(sample->forms) = form;
        }
    if (!program_parse(&sample->program, "forms", text.bytes, text.length, &error))
        fail_msg("%s", error.message);
    assert_true(sample->forms.count > OP_COUNT);
    text_free(&text);
}

static void write_form(struct writer *writer, const struct statement_info *info, const struct vendor_call *form,
                       enum judgement judgement) {
    static struct wording wording;
    const struct operation *operation = operation_get(form->op);
    struct text call = {0};
    calls_word(writer, &wording, form->op, info->statement);
    wording.variable = operation->result ? variable_of(writer, info)->name : NULL;
    calls_print_form(writer, &wording, form, &call);
    if (operation->host_only && operation->destroys)
        writer_line(writer, "%s;", call.bytes);
    else if (writer_is_minimal(writer))
        minimal_write_call(writer, &(struct judged_call){call.bytes, judgement, RULE_OK});
    else
        writer_line(writer, "MUST_SUCCEED(%s, \"\");", call.bytes);
    text_free(&call);
}

static void write_forms(struct writer *writer, const struct sample *sample) {
    enum judgement last = writer_is_minimal(writer) ? JUDGE_NOTHING : JUDGE_SUCCESS;
    for (size_t i = 0; i < sample->forms.count; i++) {
        const struct statement_info *info = plan_statement(writer->plan, 0, i);
        variables_declare_local(writer, info);
        for (enum judgement judgement = JUDGE_SUCCESS; judgement <= last; judgement++)
            write_form(writer, info, sample->forms.items[i], judgement);
    }
}

static void print_file(const struct sample *sample, struct plan *plan, enum emit_style style, struct text *file) {
    struct emit_options options = {plan->world.vendor, .style = style};
    struct text calls = {0};
    struct writer writer = {plan, &calls, .style = style};
    variables_choose(&writer);
    writer_line(&writer, style == STYLE_FULL ? "static void run_process0(void) {" : "int main(void) {");
    writer.indent++;
    write_forms(&writer, sample);
    writer.indent--;
    writer_line(&writer, "}");
    if (style == STYLE_FULL)
        file_print_code(&writer, &options, (struct dependence){0}, file);
    else
        minimal_print_file(&writer, &options, file);
    writer_free(&writer);
    text_free(&calls);
}

static void compile(const struct text *file, const char *compiler) {
    char line[1000];
    TEXT_SET(line, "%s" STRICTLY "-", compiler);
    FILE *pipe = popen(line, "w");
    assert_non_null(pipe);
    fputs(file->bytes, pipe);
    assert_int_equal(pclose(pipe), 0);
}

static void compile_every_form(enum vendor vendor, enum emit_style style, const char *const *compilers) {
    struct sample sample = {0};
    struct plan plan;
    struct text file = {0};
    make_sample(&sample, vendor);
    plan_init(&plan, &sample.program, &(struct world){vendor, 702, 1, true, 4096});
    ARRAY_EACH (info, plan.statements)
        if (info->statement)
            plan_note(&plan, info, &(struct counters){0}, &(struct step_key){STEP_CALL, info->statement->op}, RULE_OK);
    print_file(&sample, &plan, style, &file);
    for (; *compilers; compilers++)
        compile(&file, *compilers);
    text_free(&file);
    plan_free(&plan);
    program_free(&sample.program);
    ARRAY_FREE(sample.forms);
}

TEST(every_form_is_c_in_a_full_file) {
    for (enum vendor vendor = 0; vendor < VENDOR_COUNT; vendor++)
        compile_every_form(vendor, STYLE_FULL, (const char *[]){"cc -x c", "clang -x c", NULL});
}

TEST(every_form_is_c_and_c_plus_plus_in_a_minimal_file) {
    for (enum vendor vendor = 0; vendor < VENDOR_COUNT; vendor++)
        compile_every_form(vendor, STYLE_MINIMAL,
                           (const char *[]){"cc -x c", "clang -x c", "g++ -x c++", "clang -x c++ -std=c++17", NULL});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_is_c_in_a_full_file),
        cmocka_unit_test(every_form_is_c_and_c_plus_plus_in_a_minimal_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
