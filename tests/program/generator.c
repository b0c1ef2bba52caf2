#include "lib/program/generator/generator.h"
#include "lib/base/units.h"
#include "tests/program/simulated.h"
#include "tests/test.h"

static const uint64_t peers[] = {2, 1, 0}; /* as in simulated_on */

static struct generator_request request_for(const char *profile, uint64_t seed) {
    return (struct generator_request){
        seed,           profile_find(profile),   .threads = 1,           .devices = 3,
        .peers = peers, .features = FEATURE_ALL, .granularity = 2 * MIB, .memory_budget = 64 * MIB};
}

static void simulate_request(struct simulated *run, const struct generator_request *request) {
    struct text text = {0};
    struct generator_request fitted = *request;
    generator_fit(&fitted, run->target.vendor, run->target.version, &(struct operation_set){0});
    generator_write(&fitted, &text);
    run->target.devices = request->devices;
    run->most_rounds = 40;
    simulate(run, text_string(&text));
    text_free(&run->expected);
    text_free(&text);
}

TEST(a_request_always_gives_the_same_text_and_another_seed_another) {
    struct text texts[3] = {{0}};
    for (int i = 0; i < 3; i++) {
        struct generator_request request = request_for("mixed", i == 2);
        generator_write(&request, &texts[i]);
    }
    assert_string_equal(texts[0].bytes, texts[1].bytes);
    assert_string_not_equal(texts[0].bytes, texts[2].bytes);
    for (int i = 0; i < 3; i++)
        text_free(&texts[i]);
}

TEST(valid_programs_are_valid_to_the_model_on_either_vendor_at_any_granularity) {
    size_t profiles = 0;
    while (profile_at(profiles))
        profiles++;
    for (uint64_t seed = 0; seed < 24 * profiles; seed++) {
        struct generator_request request = request_for(profile_name(profile_at(seed / 24)), seed);
        request.threads = 1 + seed % 3;
        request.devices = 1 + (int)(seed / 6 % 3);
        request.avoided[RULE_FREE_USED] = seed % 4 ? AVOID_NEVER : AVOID_ALWAYS;
        struct simulated run =
            seed % 2 ? simulated_on(VENDOR_HIP, 603, 4096) : simulated_on(VENDOR_CUDA, 1300, 2 * MIB);
        run.target.memory_budget = request.memory_budget;
        run.is_strict = true;
        simulate_request(&run, &request);
        assert_int_equal(run.left_alive, 0);
    }
}

TEST(programs_of_one_process_use_every_operation_but_ipc_and_check_known_bytes) {
    struct simulated run = simulated_on(VENDOR_HIP, 702, 4096);
    static const char *const special[] = {"modules", "graphs", "vmm", "graphs"};
    for (uint64_t seed = 0; seed < 450; seed++) {
        struct generator_request request = request_for(seed % 3 ? "mixed" : special[seed % COUNT_OF(special)], seed);
        request.devices = seed % 2 ? 1 : 3;
        simulate_request(&run, &request);
    }
    for (enum operation_id op = OP_NONE + 1; op < OP_COUNT; op++)
        if (!run.ops[op] && operation_get(op)->family != FAMILY_CONTROL && operation_get(op)->family != FAMILY_IPC &&
            op != OP_LOAD_KERNELS && op != OP_MAP_ARRAY)
            fail_msg("no program has %s", operation_get(op)->name);
    assert_true(run.bytes_expected > run.bytes_asked / 10 * 7);
}

TEST(each_class_adds_its_own_calls_and_no_worse) {
    for (enum call_class class = CLASS_INVALID; class < CLASS_COUNT; class ++) {
        struct simulated run = simulated_on(VENDOR_CUDA, 1300, 2 * MIB);
        for (uint64_t seed = 0; seed < 60; seed++) {
            struct generator_request request = request_for("vmm", seed);
            request.class = class;
            request.calls = 300;
            simulate_request(&run, &request);
        }
        assert_true(run.classes[CLASS_INVALID] > 0);
        assert_int_equal(run.classes[CLASS_UNDEFINED] > 0, class == CLASS_UNDEFINED);
    }
}

TEST(an_avoided_rule_is_never_reached) {
    static const enum rule_id rules[] = {RULE_FREE_USED,
                                         RULE_UNMAP_MULTI,
                                         RULE_RETAIN_OK,
                                         RULE_IMPORT_OK,
                                         RULE_MEM_INFO,
                                         RULE_MEMSET_SPAN,
                                         RULE_MEMSET_SHORT,
                                         RULE_STREAM_BUSY,
                                         RULE_RESERVE_ALIGN,
                                         RULE_RESERVE_ALIGN_SMALL,
                                         RULE_EXPORT_OK,
                                         RULE_ACCESS_MULTI,
                                         RULE_ACCESS_UNEQUAL,
                                         RULE_MAP_ALIAS,
                                         RULE_MFREE_DRAINS,
                                         RULE_UNMAP_DRAINS,
                                         RULE_RELEASE_MAPPED,
                                         RULE_RESERVE_HINT,
                                         RULE_STREAM_LEGACY,
                                         RULE_STREAM_PER_THREAD,
                                         RULE_CALLBACK,
                                         RULE_CAPTURE_VMM,
                                         RULE_GRAPH_RELAUNCH,
                                         RULE_GRAPH_BUSY,
                                         RULE_GRAPH_ROOTS,
                                         RULE_CAPTURE_MUTUAL,
                                         RULE_CAPTURE_EVENT_GONE,
                                         RULE_POOL_OTHER_STREAM,
                                         RULE_POOL_FREE_SYNC,
                                         RULE_POOL_FREE_ORDINARY,
                                         RULE_PEER_DATA,
                                         RULE_COPY_BETWEEN,
                                         RULE_COPY_PEER_ORDERS,
                                         RULE_SHAPE_SLICES,
                                         RULE_SHAPE_SPAN,
                                         RULE_SHAPE_DEFAULT_PINNED,
                                         RULE_SHAPE_PINNED_MEMSET,
                                         RULE_SHAPE_PAGEABLE_STREAM,
                                         RULE_SHAPE_PEER,
                                         RULE_SHAPE_NO_PEER};
    static const char *const profiles[] = {"vmm", "mixed", "vmm", "mixed", "pitched", "graphs", "peer"};
    struct simulated free_run = simulated_on(VENDOR_HIP, 603, 4096);
    struct simulated steered = free_run;
    for (size_t i = 1; i < COUNT_OF(rules); i++)
        steered.is_forbidden[rules[i]] = true;
    for (uint64_t seed = 0; seed < 210; seed++) {
        struct generator_request request = request_for(profiles[seed % COUNT_OF(profiles)], seed);
        request.calls = 500;
        simulate_request(&free_run, &request);
        for (size_t i = 0; i < COUNT_OF(rules); i++)
            request.avoided[rules[i]] = AVOID_ALWAYS;
        simulate_request(&steered, &request);
    }
    /* The clean-up frees the used ranges last of all, when nothing can take their addresses. */
    assert_true(steered.rules[RULE_FREE_USED] <= UINT64_C(210) * 3 &&
                free_run.rules[RULE_FREE_USED] > UINT64_C(210) * 3);
    for (size_t i = 1; i < COUNT_OF(rules); i++)
        if (!free_run.rules[rules[i]])
            fail_msg("%s", rule_get(rules[i])->id);
}

TEST(every_profile_steers_around_the_defects_of_newer_releases_and_still_sets_access) {
    static const enum rule_id rules[] = {RULE_ACCESS_UNEQUAL, RULE_CREATE_OTHER_DEVICE, RULE_COPY_PEER_READ_ONLY,
                                         RULE_CAPTURE_MEMSET};
    uint64_t reached[COUNT_OF(rules)] = {0};
    for (size_t profile = 0; profile_at(profile); profile++) {
        struct simulated free_run = simulated_on(VENDOR_HIP, 702, 4096);
        struct simulated steered = free_run;
        for (uint64_t seed = 0; seed < 24; seed++) {
            struct generator_request request = request_for(profile_name(profile_at(profile)), seed);
            request.calls = 300;
            simulate_request(&free_run, &request);
            for (size_t i = 0; i < COUNT_OF(rules); i++)
                request.avoided[rules[i]] = AVOID_ALWAYS;
            simulate_request(&steered, &request);
        }
        for (size_t i = 0; i < COUNT_OF(rules); i++) {
            reached[i] += free_run.rules[rules[i]];
            assert_int_equal(steered.rules[rules[i]], 0);
        }
        assert_int_equal(steered.classes[CLASS_INVALID] + steered.classes[CLASS_UNDEFINED], 0);
        assert_true(steered.ops[OP_SET_ACCESS] >= free_run.ops[OP_SET_ACCESS] / 2);
    }
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        assert_true(reached[i] > 0);
}

TEST(what_relies_on_a_line_that_a_later_round_drops_is_dropped_too) {
    struct simulated steered = simulated_on(VENDOR_HIP, 702, 4096);
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct generator_request request = request_for("graphs", seed);
        request.avoided[RULE_GRAPH_AUTO_FREE] = request.avoided[RULE_GRAPH_ALLOCATES_AGAIN] = AVOID_ALWAYS;
        request.calls = 2000;
        simulate_request(&steered, &request);
    }
    assert_true(steered.ops[OP_ALLOC_NODE] > 0);
    assert_int_equal(steered.classes[CLASS_INVALID] + steered.classes[CLASS_UNDEFINED], 0);
}

TEST(what_the_runtime_lacks_is_left_out_and_a_tiny_budget_holds) {
    for (uint64_t seed = 0; seed < 30; seed++) {
        struct generator_request request = request_for("mixed", seed);
        struct simulated run = simulated_on(VENDOR_HIP, 601, 4096);
        run.target.features = request.features = seed % 2 ? FEATURE_VMM : 0;
        run.target.memory_budget = request.memory_budget = 8 * KIB;
        request.calls = 200;
        simulate_request(&run, &request);
        assert_int_equal(run.skips[SKIP_UNSUPPORTED] + run.skips[SKIP_LIMIT], 0);
    }
}

TEST(both_sides_of_a_pair_agree_on_their_exchange) {
    unsigned deaths = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        struct generator_request request = request_for("share", seed);
        struct text text = {0};
        struct program program;
        struct error error;
        unsigned counts[2][OP_COUNT] = {{0}};
        request.pairing = &(struct pairing){0, 1, seed, "pair"};
        program_print_header(&text);
        for (request.process = 0; request.process < 2; request.process++, request.seed += 1000)
            generator_write(&request, &text);
        assert_true(program_parse(&program, "test", text.bytes, text.length, &error));
        ARRAY_EACH (section, program.sections)
            ARRAY_EACH (statement, section->statements)
                counts[section->process][statement->op]++;
        assert_true(counts[0][OP_SEND] > 0);
        assert_int_equal(counts[0][OP_SEND], counts[1][OP_RECEIVE]);
        assert_true(counts[0][OP_KILL] || counts[0][OP_BARRIER] == counts[1][OP_BARRIER]);
        deaths += counts[0][OP_KILL];
        program_free(&program);
        text_free(&text);
    }
    assert_true(deaths > 0);
}

TEST(some_importers_skip_the_clean_up_only_where_imports_are_known_to_leak) {
    unsigned deaths[2] = {0};
    for (uint64_t seed = 0; seed < 80; seed++) {
        struct generator_request request = request_for("share", seed);
        struct text text = {0};
        request.pairing = &(struct pairing){0, 1, seed, "pair"};
        request.process = 1;
        request.avoided[RULE_IMPORT_OK] = seed % 2 ? AVOID_MOSTLY : AVOID_NEVER;
        generator_write(&request, &text);
        deaths[seed % 2] += strstr(text.bytes, "device_sync\nkill\n") != NULL;
        text_free(&text);
    }
    assert_int_equal(deaths[0], 0);
    assert_in_range(deaths[1], 10, 30);
}

TEST(startup_is_the_reported_sequence_with_nothing_before_it) {
    static const enum operation_id ops[] = {
        OP_DEVICE_COUNT, OP_DEVICE_PROPERTIES, OP_SET_DEVICE, OP_STREAM_CREATE, OP_MALLOC,
        OP_FILL,         OP_PAGEABLE_ALLOC,    OP_COPY_ASYNC, OP_STREAM_SYNC,   OP_CHECK};
    struct generator_request request = request_for("startup", 1);
    struct text text = {0};
    struct program program;
    struct error error;
    request.threads = 4;
    program_print_header(&text);
    generator_write(&request, &text);
    assert_contains(text.bytes, "stream_create flags=nonblocking\n");
    assert_true(program_parse(&program, "test", text.bytes, text.length, &error));
    assert_int_equal(program.sections.count, 1);
    assert_int_equal(program.sections.items[0].statements.count, COUNT_OF(ops));
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        assert_int_equal(program.sections.items[0].statements.items[i].op, ops[i]);
    program_free(&program);
    text_free(&text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_always_gives_the_same_text_and_another_seed_another),
        cmocka_unit_test(valid_programs_are_valid_to_the_model_on_either_vendor_at_any_granularity),
        cmocka_unit_test(programs_of_one_process_use_every_operation_but_ipc_and_check_known_bytes),
        cmocka_unit_test(each_class_adds_its_own_calls_and_no_worse),
        cmocka_unit_test(an_avoided_rule_is_never_reached),
        cmocka_unit_test(every_profile_steers_around_the_defects_of_newer_releases_and_still_sets_access),
        cmocka_unit_test(what_relies_on_a_line_that_a_later_round_drops_is_dropped_too),
        cmocka_unit_test(what_the_runtime_lacks_is_left_out_and_a_tiny_budget_holds),
        cmocka_unit_test(both_sides_of_a_pair_agree_on_their_exchange),
        cmocka_unit_test(some_importers_skip_the_clean_up_only_where_imports_are_known_to_leak),
        cmocka_unit_test(startup_is_the_reported_sequence_with_nothing_before_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
