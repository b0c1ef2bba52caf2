/* What the file says, and above all what it must not rely on. Nothing is compiled here. */
#include "lib/base/file.h"
#include "lib/program/model/storage.h"
#include "lib/program/schedule.h"
#include "repro/emit/emit.h"
#include "tests/test.h"

static struct text file, notes;
static struct error error;

static void parse(struct program *program, const char *lines) {
    struct text text = {0};
    text_print(&text, "hipshake 1\n%s", lines);
    for (char *at = text.bytes; (at = strchr(at, ';'));)
        *at = '\n';
    if (!program_parse(program, "test", text.bytes, text.length, &error))
        fail_msg("%s", error.message);
    text_free(&text);
}

static bool emit_with(struct emit_options options, const char *lines) {
    struct program program;
    parse(&program, lines);
    text_clear(&file);
    text_clear(&notes);
    options.notes = &notes;
    bool good = emit_c(&program, &options, &file, &error);
    program_free(&program);
    return good;
}

/* Returns the file from its set-up on. ';' stands for a newline. */
static const char *emit(const char *lines) {
    assert_true(emit_with((struct emit_options){0}, lines));
    return strstr(file.bytes, "static void set_up");
}

#define assert_lacks(text, part) assert_null(strstr(text, part))

TEST(a_short_program_has_its_own_names_and_only_what_it_needs) {
    const char *calls =
        emit("s = stream_create flags=nonblocking;buffer = malloc size=1MiB;memset addr=buffer+1 size=7");
    assert_contains(calls, "MUST_SUCCEED(hipMemset(buffer + 1, 0, 7), RULE_GEN_DATA);");
    assert_contains(calls, "hipDeviceSynchronize(), RULE_GEN_OK);\n    MUST_SUCCEED(hipStreamDestroy(s), ");
    assert_contains(file.bytes, "\"memory that it may use (gen.data, according to HIP's own tests)\"");
    assert_true(text_starts_with(file.bytes, "/* cc "));
    static const char *const unneeded[] = {"hiprtc", "pthread", "socket", "GRAN", "must_fail", "with kill"};
    for (size_t i = 0; i < COUNT_OF(unneeded); i++)
        assert_lacks(file.bytes, unneeded[i]);
    assert_int_equal(notes.length, 0);
}

TEST(the_heading_points_at_the_first_call) {
    emit("device_sync");
    long line = strtol(strstr(file.bytes, "start at line ") + strlen("start at line "), NULL, 10);
    const char *at = file.bytes;
    while (--line)
        at = strchr(at, '\n') + 1;
    assert_true(text_starts_with(at, "static void run_process0(void)"));
}

TEST(only_the_kernels_that_run_are_there) {
    for (enum vendor vendor = VENDOR_HIP; vendor <= VENDOR_CUDA; vendor++) {
        assert_true(emit_with((struct emit_options){vendor}, "spin 1ms"));
        assert_contains(file.bytes, vendor == VENDOR_HIP ? "void hipshake_spin(" : ".entry hipshake_spin(");
        assert_lacks(file.bytes, "hipshake_fill");
    }
}

TEST(a_loop_stays_a_loop_and_a_check_follows_its_rounds) {
    const char *calls = emit("d = malloc size=8;memset addr=d size=8 value=5;repeat 900;check addr=d size=8;"
                             "fill addr=d size=8;end;check addr=d size=8");
    assert_contains(calls, "for (long round = 0; round < 900; round++) {\n        if (round == 0) {\n"
                           "            MUST_SUCCEED(check(1, d, 8, BYTE(5), 0, NULL)");
    assert_contains(calls,
                    "if (round >= 1) {\n            MUST_SUCCEED(check(1, d, 8, PATTERN(1, round - 1), 0, NULL)");
    assert_contains(calls, "check(2, d, 8, PATTERN(1, 899), 0, NULL)");
}

TEST(a_loop_too_long_to_follow_is_cut_and_says_so) {
    assert_lacks(emit("repeat 99999999999;end"), "99999999999");
    assert_contains(notes.bytes, "Loops are cut to");
}

TEST(unordered_bytes_are_only_read) {
    assert_contains(emit("s = stream_create flags=nonblocking;d = malloc size=8;fill addr=d size=8;"
                         "check addr=d size=8 stream=s"),
                    "check(0, d, 8, BYTE(0), 0, s)");
}

TEST(a_check_that_a_later_write_may_overtake_expects_nothing) {
    assert_contains(emit("s = stream_create flags=nonblocking;d = malloc size=8;fill addr=d size=8;check addr=d size=8;"
                         "fill addr=d size=8 stream=s"),
                    "check(0, d, 8,");
}

TEST(a_thread_gains_nothing_from_a_wait_that_another_may_have_made_earlier) {
    assert_contains(emit("thread 0;s = stream_create flags=nonblocking;b = host_alloc size=8;fill addr=b size=8;"
                         "barrier one;check addr=b size=8 stream=s;host_free addr=b;thread 1;device_sync;barrier one"),
                    "check(0, b, 8,");
    assert_contains(emit("thread 0;b = host_alloc size=8;fill addr=b size=8;barrier one;host_free addr=b;"
                         "thread 1;device_sync;barrier one"),
                    "hipDeviceSynchronize(), RULE_GEN_OK);\n    MUST_SUCCEED(hipHostFree(b)");
    assert_contains(emit("thread 0;b = host_alloc size=8;fill addr=b size=8;stream_sync;barrier one;"
                         "thread 1;barrier one;check addr=b size=8 stream=per_thread"),
                    "check(1, b, 8, PATTERN(1, 0)");
}

TEST(bytes_that_two_threads_write_go_unchecked) {
    assert_lacks(emit("thread 0;d = malloc size=8;barrier made;fill addr=d size=8;check addr=d size=8;device_sync;"
                      "thread 1;barrier made;fill addr=d size=8;device_sync"),
                 "check(1,");
    assert_contains(notes.bytes, "data goes unchecked");
}

TEST(calls_that_race_are_not_judged) {
    assert_lacks(emit("thread 0;e = event_create;barrier made;event_record event=e;thread 1;barrier made;"
                      "event_destroy event=e"),
                 "MUST_");
    assert_contains(notes.bytes, "depends on a race");
}

TEST(another_process_is_trusted_only_after_its_wait) {
    static const char *const endings[] = {"stream_sync;send fd=f to=1", "send fd=f to=1;stream_sync"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        char program[600];
        TEXT_SET(program,
                 "p = reserve size=1gran;h = create size=1gran shareable=fd;map addr=p size=1gran handle=h;"
                 "set_access addr=p size=1gran access=rw;f = export handle=h;fill addr=p size=8;%s;process 1;"
                 "f = receive from=0;h = import fd=f;p = reserve size=1gran;map addr=p size=1gran handle=h;"
                 "set_access addr=p size=1gran access=rw;check addr=p size=8",
                 endings[i]);
        assert_contains(emit(program), i ? "check(0, p, 8," : "check(1, p, 8, PATTERN(1, 0)");
    }
}

TEST(an_unspecified_call_guards_what_needs_its_result) {
    const char *calls = emit("h = create size=1gran shareable=2;release handle=h;d = malloc size=0;free addr=d");
    assert_contains(calls,
                    "RULE_CREATE_OTHER_HANDLE_TYPE))\n        h = 0;\n    if (h) {\n        ANY_STATUS(hipMemRelease");
    assert_lacks(calls, "hipFree");
    assert_contains(notes.bytes, "(unbound): 1");
}

TEST(a_stale_address_is_used_only_while_nothing_else_is_there) {
    assert_contains(emit("p = reserve size=1gran;address_free addr=p size=1gran;q = reserve size=1gran;"
                         "address_free addr=p size=1gran"),
                    "if (is_vacant(p, GRAN, 0)) {\n        MUST_FAIL(hipMemAddressFree(p, GRAN), RULE_FREE_UNKNOWN);");
}

TEST(nothing_is_judged_after_an_undefined_call) {
    assert_contains(emit("e = event_create;event_destroy event=e;event_sync event=e;device_sync"),
                    "ANY_STATUS(hipDeviceSynchronize(), IN_DOUBT)");
    assert_contains(notes.bytes, "undefined");
}

TEST(the_file_asks_for_the_machine_only_where_it_matters) {
    emit("p = reserve size=2gran");
    assert_contains(file.bytes, "#ifndef GRAN");
    emit("h = create size=8KiB");
    assert_lacks(file.bytes, "#ifndef GRAN");
    assert_contains(emit("peer_enable peer=1"), "need_devices(2, INT32_MAX);\n    need_peers(2, true);");
    assert_lacks(emit("set_device device=1"), "need_peers");
    assert_contains(emit("set_device device=9"), "need_devices(1, 9);");
    assert_lacks(emit("a = malloc_pitch width=100 height=2;fill addr=a size=a.size;"
                      "memset_2d addr=a pitch=a.pitch width=9 height=2;check addr=a size=a.size"),
                 "ASSUME");
    assert_contains(emit("a = malloc_pitch width=100 height=2;fill addr=a+a.pitch size=200"), "ASSUME(a_pitch == 256)");
}

TEST(no_text_of_the_users_leaves_its_comment) {
    const char *hostile = "*/ int x; /* *\\\n/ ?\?/\n\xe2\x80\xae\xe2\x80\xac";
    struct emit_options options = {VENDOR_HIP,         hostile,          hostile, "a;rm -rf $HOME*/.c",
                                   .runtime = hostile, .device = hostile};
    assert_true(emit_with(options, "device_sync"));
    const char *end = strstr(file.bytes, "*/");
    assert_true(text_starts_with(end, "*/\n#define _GNU_SOURCE"));
    assert_true(strstr(file.bytes + 2, "/*") > end && strchr(file.bytes, '\\') > end);
    assert_lacks(file.bytes, "??");
    assert_lacks(file.bytes, "\xe2");
    assert_contains(file.bytes, " repro.c -o repro ");
}

TEST(a_finding_that_plain_calls_cannot_show_says_so) {
    assert_true(emit_with((struct emit_options){.kind = "leak", .reason = "handle"}, "device_sync"));
    assert_contains(notes.bytes, "and passes.");
    assert_contains(file.bytes, "Note: The finding was seen in the software GPU");
}

TEST(a_program_that_cannot_run_is_refused_at_its_line) {
    assert_false(emit_with((struct emit_options){0}, "thread 0;barrier a;barrier b;thread 1;barrier b;barrier a"));
    assert_contains(error.message, "3: the sections all wait for each other");
    assert_int_equal(file.length, 0);
}

/* forms.c has the others. */
static bool is_written_without_a_form(enum operation_id op) {
    const struct operation *operation = operation_get(op);
    return (operation->family == FAMILY_CONTROL && !schedule_is_line(op)) || operation->fills || operation->checks ||
           operation->loads_kernels || operation->launches_kernel;
}

TEST(the_two_samples_have_every_operation_that_needs_more_than_a_form) {
    static const char *const samples[] = {TEST_SOURCE_DIR "/tests/emit/one-device.prog",
                                          TEST_SOURCE_DIR "/tests/emit/two-devices.prog"};
    bool seen[OP_COUNT] = {true};
    for (size_t i = 0; i < COUNT_OF(samples); i++) {
        struct program program;
        text_clear(&file);
        assert_true(file_read(samples[i], SIZE_MAX, &file, &error));
        assert_true(program_parse(&program, samples[i], file.bytes, file.length, &error));
        ARRAY_EACH (section, program.sections)
            ARRAY_EACH (statement, section->statements)
                seen[statement->op] = true;
        program_free(&program);
    }
    for (enum operation_id op = 0; op < OP_COUNT; op++)
        if (!seen[op] && is_written_without_a_form(op))
            fail_msg("no sample in tests/emit/ has %s", operation_get(op)->name);
}

static const char *minimal_main(const char *lines) {
    assert_true(emit_with((struct emit_options){.style = STYLE_MINIMAL}, lines));
    return strstr(file.bytes, "int main");
}

TEST(a_program_is_for_the_first_release_that_has_its_calls) {
    assert_contains(emit("library_load"), "need_version(7, 2);");
    assert_contains(file.bytes, "It needs HIP 7.2 or later.");
    assert_int_equal(notes.length, 0);
    assert_contains(minimal_main("e = event_create;event_record event=e via=hipEventRecordWithFlags"),
                    "hipEventRecordWithFlags(");
    assert_contains(file.bytes, "It needs HIP 6.4 or later.");
    minimal_main("graph_create");
    assert_lacks(file.bytes, "or later");
    assert_true(emit_with((struct emit_options){.version = 603}, "library_load;device_sync"));
    assert_lacks(file.bytes, "hipLibraryLoadData");
    assert_contains(notes.bytes, "left out");
}

TEST(a_machine_without_a_feature_is_not_tested) {
    assert_contains(emit("d = malloc size=8;write_value addr=d value=1"),
                    "need_attribute(hipDeviceAttributeCanUseStreamWaitValue, ");
}

TEST(a_minimal_graph_needs_no_helpers_but_to_read_its_data) {
    const char *calls = minimal_main("d = malloc size=64;g = graph_create;k = empty_node graph=g;"
                                     "memset_node addr=d size=64 value=7 graph=g after=k;graph_count graph=g;"
                                     "x = graph_instantiate graph=g;graph_launch exec=x;check addr=d size=64");
    assert_contains(calls, "CHECK(hipGraphAddMemsetNode(&node_at5, g, &k, 1, &params) == hipSuccess);");
    assert_contains(calls, "CHECK(holds_only(copy, 64, 7));");
    static const char *const unneeded[] = {"SET(", "make_room", "pattern", "hiprtc"};
    for (size_t i = 0; i < COUNT_OF(unneeded); i++)
        assert_lacks(file.bytes, unneeded[i]);
}

TEST(a_member_is_set_after_the_call_that_gives_its_value) {
    const char *calls = minimal_main("g = graph_create;alloc_node size=8 graph=g");
    assert_contains(strstr(calls, "hipGetDevice(&found_device)"), ".location.id = found_device;");
}

TEST(a_repeated_byte_has_the_value_that_a_call_gave) {
    const char *calls = emit("n = device_count;d = malloc size=8;write_value addr=d value=n+1");
    assert_contains(calls, "ASSUME(n == 1);");
    assert_contains(calls, "hipStreamWriteValue32(NULL, d, 33686018, 0)");
}

TEST(the_ptx_of_a_module_has_the_names_that_programs_ask_for) {
    static const char *const names[] = {".b8 hipshake_symbol[4096]", ".visible .entry hipshake_transfer(",
                                        ".visible .entry hipshake_transfer_lds(",
                                        ".visible .entry hipshake_transfer_scratch("};
    for (enum emit_style style = STYLE_FULL; style <= STYLE_MINIMAL; style++) {
        assert_true(emit_with((struct emit_options){VENDOR_CUDA, .style = style}, "module_load"));
        for (size_t i = 0; i < COUNT_OF(names); i++)
            assert_contains(file.bytes, names[i]);
    }
}

TEST(a_verdict_is_read_before_a_reset_frees_it) {
    const char *lines = "d = malloc size=8;fill addr=d size=8;check addr=d size=8;device_reset";
    assert_contains(strstr(emit(lines), "review_check(1)"), "reset_device()");
    assert_contains(strstr(minimal_main(lines), "has_passed(1)"), "reset_device()");
    assert_contains(minimal_main("device_reset"), "CHECK(hipDeviceReset() == hipSuccess);");
}

TEST(a_long_clean_up_frees_each_buffer_once) {
    enum { BUFFERS = 3000 };
    struct text lines = {0};
    for (int i = 0; i < BUFFERS; i++)
        text_print(&lines, "b%d = malloc size=1;", i);
    int frees = 0;
    for (const char *at = emit(lines.bytes); (at = strchr(at + 1, '\n'));)
        frees += text_starts_with(at, "\n    MUST_SUCCEED(hipFree(b");
    assert_int_equal(frees, BUFFERS);
    text_free(&lines);
}

TEST(unfinished_work_is_merged_so_that_its_list_stays_short_and_no_race_is_lost) {
    enum { TOUCHES = 5000 };
    static struct clock nothing, nearly_all;
    struct storage *storage = storage_new(UINT64_C(16) * TOUCHES);
    for (uint64_t i = 0; i < TOUCHES; i++)
        storage_touch(storage, (struct touch){16 * i, 16 * i + 8, true, NULL, 1, i + 1}, &nothing, &nothing);
    assert_in_range(storage->touches.count, 1, 1024);
    for (uint64_t i = 0; i < TOUCHES; i++) {
        bool races = false;
        clock_advance(&nearly_all, 1, i);
        ARRAY_EACH (touch, storage->touches)
            races |= touch_races(touch, 16 * i, 16 * i + 1, &nearly_all);
        assert_true(races);
    }
    storage_unlink(storage);
}

static const char *emit_minimal(const char *kind, const char *signature, const char *lines) {
    assert_true(emit_with((struct emit_options){.style = STYLE_MINIMAL, .kind = kind, .signature = signature}, lines));
    return strstr(file.bytes, "int main");
}

TEST(a_minimal_file_cleans_up_unless_its_finding_comes_sooner) {
    const char *lines = "d = malloc size=8;e = malloc size=8;free addr=e;memset_async addr=d size=8";
    assert_contains(emit_minimal(NULL, NULL, lines), "hipFree(d)");
    assert_contains(emit_minimal("crash", "SIGSEGV in free", lines), "hipFree(d)");
    assert_contains(emit_minimal("crash", "SIGSEGV during exit", lines), "hipFree(d)");
    const char *calls = emit_minimal("crash", "SIGSEGV in memset_async", lines);
    assert_lacks(calls, "hipFree(d)");
    assert_contains(calls, "CHECK(hipDeviceSynchronize() == hipSuccess);\n}");
}

TEST(a_minimal_file_names_its_structures_apart_from_the_programs_names) {
    const char *calls = emit_minimal(NULL, NULL, "prop = create size=2gran;new = create size=1gran location=7");
    assert_contains(calls, "    hipMemAllocationProp prop2 = {};\n    prop2.type = hipMemAllocationTypePinned;\n");
    assert_contains(calls, "CHECK(hipMemCreate(&prop, 8192, &prop2, 0) == hipSuccess);");
    assert_contains(calls, "prop3.location.type = (__typeof__(hipMemLocationTypeInvalid))7;");
    assert_contains(calls, "hipMemCreate(&new_t0, 4096, &prop3, 0)");
}

TEST(only_a_last_check_is_copied_back_since_that_waits) {
    const char *calls = emit_minimal(NULL, NULL,
                                     "d = malloc size=8;fill addr=d size=8;check addr=d size=8;"
                                     "memset addr=d size=8 value=5;check addr=d size=8");
    assert_contains(calls, "check(1, d, 8, PATTERN(1, 0), 0, NULL)");
    assert_contains(calls, "char *copy = copy_back(d, 8, NULL);\n    CHECK(holds(copy, 8, 5, 0));");
    assert_contains(calls, "CHECK(has_passed(1));");
}

TEST(a_minimal_file_is_refused_where_it_would_pass_by_mistake) {
    struct emit_options options = {.style = STYLE_MINIMAL, .kind = "wrong-data"};
    assert_false(emit_with(options, "thread 0;d = malloc size=8;barrier b;fill addr=d size=8;check addr=d size=8;"
                                    "thread 1;barrier b;fill addr=d size=8"));
    assert_contains(error.message, "no byte that a C file can rely on");
    assert_int_equal(file.length, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_minimal_file_cleans_up_unless_its_finding_comes_sooner),
        cmocka_unit_test(a_minimal_file_names_its_structures_apart_from_the_programs_names),
        cmocka_unit_test(only_a_last_check_is_copied_back_since_that_waits),
        cmocka_unit_test(a_minimal_file_is_refused_where_it_would_pass_by_mistake),
        cmocka_unit_test(a_short_program_has_its_own_names_and_only_what_it_needs),
        cmocka_unit_test(the_heading_points_at_the_first_call),
        cmocka_unit_test(only_the_kernels_that_run_are_there),
        cmocka_unit_test(a_loop_stays_a_loop_and_a_check_follows_its_rounds),
        cmocka_unit_test(a_loop_too_long_to_follow_is_cut_and_says_so),
        cmocka_unit_test(unordered_bytes_are_only_read),
        cmocka_unit_test(a_check_that_a_later_write_may_overtake_expects_nothing),
        cmocka_unit_test(a_thread_gains_nothing_from_a_wait_that_another_may_have_made_earlier),
        cmocka_unit_test(bytes_that_two_threads_write_go_unchecked),
        cmocka_unit_test(calls_that_race_are_not_judged),
        cmocka_unit_test(another_process_is_trusted_only_after_its_wait),
        cmocka_unit_test(an_unspecified_call_guards_what_needs_its_result),
        cmocka_unit_test(a_stale_address_is_used_only_while_nothing_else_is_there),
        cmocka_unit_test(nothing_is_judged_after_an_undefined_call),
        cmocka_unit_test(the_file_asks_for_the_machine_only_where_it_matters),
        cmocka_unit_test(no_text_of_the_users_leaves_its_comment),
        cmocka_unit_test(a_finding_that_plain_calls_cannot_show_says_so),
        cmocka_unit_test(a_program_that_cannot_run_is_refused_at_its_line),
        cmocka_unit_test(the_two_samples_have_every_operation_that_needs_more_than_a_form),
        cmocka_unit_test(a_program_is_for_the_first_release_that_has_its_calls),
        cmocka_unit_test(a_machine_without_a_feature_is_not_tested),
        cmocka_unit_test(a_minimal_graph_needs_no_helpers_but_to_read_its_data),
        cmocka_unit_test(a_member_is_set_after_the_call_that_gives_its_value),
        cmocka_unit_test(a_repeated_byte_has_the_value_that_a_call_gave),
        cmocka_unit_test(the_ptx_of_a_module_has_the_names_that_programs_ask_for),
        cmocka_unit_test(a_verdict_is_read_before_a_reset_frees_it),
        cmocka_unit_test(a_long_clean_up_frees_each_buffer_once),
        cmocka_unit_test(unfinished_work_is_merged_so_that_its_list_stays_short_and_no_race_is_lost),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    text_free(&file);
    text_free(&notes);
    return failures;
}
