#include "softgpu/settings.h"
#include "softgpu/prepare.h"
#include "tests/softgpu/gpu.h"

static struct error error;

TEST(an_empty_shape_gives_the_defaults) {
    struct softgpu_shape shape;
    assert_true(softgpu_parse_shape("", &shape, &error));
    assert_int_equal(shape.gpus, 1);
    assert_true(shape.peer && shape.va_reuse && !shape.large_bar);
    assert_int_equal(shape.vram, 4 * GIB);
    assert_int_equal(shape.gran, 4 * KIB);
    assert_string_equal(shape.isa, "gfx1030");
}

TEST(a_shape_reads_in_any_case_and_spacing) {
    struct softgpu_shape shape;
    assert_true(softgpu_parse_shape(
        " GPUS = 8, peer=0,vram=1.5 gib ,va=256GiB,gran=2mib,large-bar=1,\tva-reuse=0,isa=gfx90a:sramecc+:xnack-,",
        &shape, &error));
    assert_int_equal(shape.gpus, 8);
    assert_true(!shape.peer && !shape.va_reuse && shape.large_bar);
    assert_int_equal(shape.vram, 1536 * MIB);
    assert_int_equal(shape.va, 256 * GIB);
    assert_int_equal(shape.gran, 2 * MIB);
    assert_string_equal(shape.isa, "gfx90a:sramecc+:xnack-");
    assert_int_equal(softgpu_target_version(shape.isa), 90010);
}

TEST(a_bad_shape_is_refused_with_what_is_allowed) {
    const char *cases[][2] = {
        {"gpu=2", "'gpu' is not one of gpus, peer, vram, va, gran, large-bar, va-reuse, va-shared, isa or kernels"},
        {"gpus=9", "gpus: '9' is not a whole number from 1 to 8"},
        {"gpus", "write gpus=VALUE"},
        {"peer=yes", "0 or 1"},
        {"vram=4GB", "KiB, MiB, GiB or TiB"},
        {"va=0", "from 1 MiB to 64 TiB"},
        {"gran=12KiB", "power of two"},
        {"gran=4MiB,vram=2MiB", "larger than vram"},
        {"isa=gfx803", "older than gfx900"},
        {"isa=sm_90", "such as gfx1030"},
        {"isa=gfx90a:xnack", "such as gfx1030"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(softgpu_parse_shape(cases[i][0], &(struct softgpu_shape){0}, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(an_injection_fires_every_time_and_aborts_by_default) {
    struct softgpu_injection injection;
    assert_true(softgpu_parse_injection("fault,at=copy", &injection, &error));
    assert_true(injection.rate == 1);
    assert_int_equal(injection.then, SOFTGPU_THEN_ABORT);
    assert_int_equal(injection.neighbour_at, SOFTGPU_NOWHERE);
}

TEST(an_injection_reads_every_key) {
    struct softgpu_injection injection;
    assert_true(softgpu_parse_injection("Fault, at=queue-create, rate=25 %, min-procs=3, while=alloc, then=hang",
                                        &injection, &error));
    assert_int_equal(injection.kind, SOFTGPU_FAULT);
    assert_int_equal(injection.at, SOFTGPU_QUEUE_CREATE);
    assert_true(injection.rate == 0.25);
    assert_int_equal(injection.min_processes, 3);
    assert_int_equal(injection.neighbour_at, SOFTGPU_ALLOC);
    assert_int_equal(injection.then, SOFTGPU_THEN_HANG);
}

TEST(a_meaningless_injection_is_refused_with_the_reason) {
    const char *cases[][2] = {
        {"", "fault, corrupt, hang, fail, reset or exception"},
        {"at=copy,fault", "the kind comes first"},
        {"fault", "add at="},
        {"fault,at=launch", "queue-create, dispatch, copy, alloc, host-alloc or driver"},
        {"fault,at=copy,rate=10", "from 0 to 1"},
        {"fault,at=copy,rate=nan", "from 0 to 1"},
        {"fault,at=copy,min-procs=0", "from 1 to 256"},
        {"exception,at=copy", "use at=dispatch"},
        {"fault,at=driver", "can only fail or hang"},
        {"fail,at=alloc,call=map", "only with at=driver"},
        {"fail,at=driver,call=mop", "create-queue"},
        {"corrupt,at=alloc", "writes no data"},
        {"fail,at=dispatch", "no status to fail with"},
        {"hang,at=copy,address=0x1000", "where a fault is"},
        {"fault,at=copy,address=mine", "nor the word neighbour"},
        {"hang,at=copy,then=abort", "what follows a fault"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(softgpu_parse_injection(cases[i][0], &(struct softgpu_injection){0}, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

static void prepare_and_start(void) {
    assert_false(softgpu_prepare("libamdhip64.so", &error));
    assert_contains(error.message, "HIPSHAKE_SOFT");
    hsa_init();
}

TEST(a_bad_variable_is_named) {
    const struct {
        struct rig_settings settings;
        const char *line;
    } cases[] = {
        {{.shape = "gpus=0"}, SOFTGPU_ERROR_LINE SOFTGPU_SHAPE_VARIABLE ": gpus"},
        {{.inject = "fail,at=alloc;oops"}, SOFTGPU_ERROR_LINE SOFTGPU_INJECT_VARIABLE ": "},
        {{.seed = "x"}, SOFTGPU_ERROR_LINE SOFTGPU_SEED_VARIABLE ": 'x'"},
        {{.shared = "999"}, SOFTGPU_ERROR_LINE SOFTGPU_SHARED_VARIABLE ": cannot use descriptor 999"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(rig_run(prepare_and_start, cases[i].settings, COULD_NOT_TEST).log, cases[i].line);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_shape_gives_the_defaults),
        cmocka_unit_test(a_shape_reads_in_any_case_and_spacing),
        cmocka_unit_test(a_bad_shape_is_refused_with_what_is_allowed),
        cmocka_unit_test(an_injection_fires_every_time_and_aborts_by_default),
        cmocka_unit_test(an_injection_reads_every_key),
        cmocka_unit_test(a_meaningless_injection_is_refused_with_the_reason),
        cmocka_unit_test(a_bad_variable_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
