/* What must hold of every row. */
#include "lib/program/vendor_call.h"
#include "tests/test.h"

TEST(roles_name_the_operations_own_parameters) {
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        const struct operation *operation = operation_get(op);
        const enum parameter_id roles[] = {operation->destroys, operation->changes, operation->reads,
                                           operation->writes};
        for (size_t i = 0; i < COUNT_OF(roles); i++)
            if (roles[i] && !operation_takes(op, roles[i]))
                fail_msg("%s has a role for a parameter that it lacks", operation->name);
        assert_int_equal(operation_find(operation->name), op);
    }
}

TEST(what_an_operation_makes_can_be_destroyed) {
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++) {
        const struct operation *maker = operation_get(op);
        const struct operation *destroyer = operation_get(kind_get(maker->makes)->destroyer);
        if (kind_get(maker->makes)->destroyer && parameter_get(destroyer->destroys)->type != maker->result)
            fail_msg("'%s' doesn't destroy the result of %s", destroyer->name, maker->name);
    }
}

static bool may_lack_a_form(enum operation_id op, enum vendor vendor, int version) {
    return operation_get(op)->needs & FEATURE_RECENT && (vendor == VENDOR_CUDA || version < 702);
}

/* The model skips any other call that no form fits. */
TEST(each_call_that_old_releases_have_has_a_form_for_any_arguments) {
    static struct call call;
    static const struct {
        enum vendor vendor;
        int version;
    } releases[] = {{VENDOR_HIP, 502}, {VENDOR_HIP, 702}, {VENDOR_CUDA, 1300}};
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        for (size_t i = 0; i < COUNT_OF(releases) && operation_get(op)->family != FAMILY_CONTROL; i++) {
            call_reset(&call, op);
            for (const enum parameter_id *id = operation_get(op)->parameters; *id; id++)
                call.arguments[*id].value = parameter_get(*id)->type >= TYPE_NODE ? 0 : 77;
            bool has_form = (call_needs(&call) | operation_get(op)->needs) & FEATURE_RECENT
                                ? vendor_call_exists(op, releases[i].vendor, releases[i].version)
                                : vendor_call_choose(&call, releases[i].vendor, releases[i].version) != NULL;
            if (!has_form && !may_lack_a_form(op, releases[i].vendor, releases[i].version))
                fail_msg("%s lacks a form", operation_get(op)->name);
            if (has_form)
                assert_int_equal(*vendor_call_api(op, releases[i].vendor) != '\0', !operation_get(op)->host_only);
        }
}

TEST(a_function_of_hips_names_its_operation) {
    assert_int_equal(vendor_call_operation("hipMemUnmap"), OP_UNMAP);
    assert_int_equal(vendor_call_operation("hipStreamCreate"), OP_STREAM_CREATE);
    assert_int_equal(vendor_call_operation("hipGetDevicePropertiesR0600"), OP_DEVICE_PROPERTIES);
    assert_int_equal(vendor_call_operation("hipMemImportFromShareableHandle"), OP_IMPORT);
    assert_int_equal(vendor_call_operation("hipMemPoolTrimTo"), OP_POOL_TRIM);
    assert_int_equal(vendor_call_operation("hipModuleLaunchKernel"), OP_NONE);
    assert_int_equal(vendor_call_operation(""), OP_NONE);
}

TEST(a_ruling_depends_on_the_release) {
    assert_int_equal(rule_ruling(RULE_RESERVE_ZERO_SIZE, VENDOR_HIP, 604).status, 2);
    assert_int_equal(rule_ruling(RULE_RESERVE_ZERO_SIZE, VENDOR_HIP, 700).status, 1);
    assert_int_equal(rule_ruling(RULE_RESERVE_ZERO_SIZE, VENDOR_CUDA, 604).status, 1);
}

TEST(a_null_output_is_passed_to_the_vendor_and_never_to_a_helper) {
    static struct call call;
    call_reset(&call, OP_STREAM_FLAGS);
    assert_true(vendor_call_choose(&call, VENDOR_HIP, 702)->passes_output);
    call_reset(&call, OP_STREAM_MASK);
    assert_false(vendor_call_choose(&call, VENDOR_HIP, 702)->passes_output);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(roles_name_the_operations_own_parameters),
        cmocka_unit_test(what_an_operation_makes_can_be_destroyed),
        cmocka_unit_test(each_call_that_old_releases_have_has_a_form_for_any_arguments),
        cmocka_unit_test(a_function_of_hips_names_its_operation),
        cmocka_unit_test(a_ruling_depends_on_the_release),
        cmocka_unit_test(a_null_output_is_passed_to_the_vendor_and_never_to_a_helper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
