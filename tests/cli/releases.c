/* The model and the shipped lists, on HIP 6.4 and 7.2. */
#include "tests/releases.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <glob.h>

static int replay(int release, const char *program) {
    char words[2 * PATH_MAX];
    TEXT_SET(words, "replay --soft gpus=2 --known shipped --out run --runtime %s %%s",
             release_library(&releases[release]));
    return command_run(words, program);
}

TEST(programs_that_a_release_may_answer_in_its_own_way_give_no_new_finding_and_no_note) {
    glob_t programs;
    assert_int_equal(glob(CORPUS "/clean/*.prog", 0, NULL, &programs), 0);
    for (size_t i = 0; i < programs.gl_pathc; i++)
        for (int release = RELEASE_7_2; release <= RELEASE_6_4; release++) {
            int status = replay(release, programs.gl_pathv[i]);
            /* Each import leaks on 6.4. */
            size_t leaks = release == RELEASE_6_4 && strstr(strrchr(programs.gl_pathv[i], '/'), "import");
            if (status || finding_count() != leaks || json_array_size(json_object_get(result.summary, "notes")))
                fail_msg("%s on %s:\n%s", programs.gl_pathv[i], releases[release].version, text_string(&result.out));
        }
    globfree(&programs);
}

/* A defect that a list can only avoid is a new finding when a program meets it. */
TEST(each_defect_of_the_newer_releases_shows_and_is_known_if_it_has_a_signature) {
    static const struct {
        const char *program, *signature;
        int release, status;
    } defects[] = {
        {"access-among-unequal-mappings", "false-failure in set_access (access.unequal)", RELEASE_7_2, 0},
        {"peer-copy-grants-access", "wrong-result in get_access (getaccess.peer-copied)", RELEASE_7_2, 0},
        {"create-on-current-device", "page-not-present", RELEASE_7_2, 1},
        {"access-size-wraps", "false-success in set_access (access.size-huge)", RELEASE_6_4, 0},
        {"captured-memset-loses-pattern", "device-memory in graph_launch", RELEASE_6_4, 1},
        {"copy-2d-leaks-last-command", "allocation in free", RELEASE_6_4, 1},
    };
    for (size_t i = 0; i < COUNT_OF(defects); i++) {
        char path[PATH_MAX];
        TEXT_SET(path, CORPUS "/defects/%s.prog", defects[i].program);
        assert_int_equal(replay(defects[i].release, path), defects[i].status);
        assert_int_equal(finding_count(), 1);
        assert_contains(finding_text(0, "signature"), defects[i].signature);
    }
}

TEST(a_defect_of_graphs_is_blamed_on_its_own_situation) {
    static const struct {
        const char *program, *signature;
        int release;
    } defects[] = {
        {"graph-second-root-runs-early", "device-memory in graph_launch (graph.roots)", RELEASE_7_2},
        {"graph-runs-disabled-node", "device-memory in graph_launch (node.switch)", RELEASE_7_2},
        {"graph-memory-never-released", "pool-memory in alloc_node (graph.pool)", RELEASE_7_2},
        {"graph-memory-leaks-addresses", "pool-reservation in free_async (graph.memory-free)", RELEASE_6_4},
        {"graph-side-stream-leaks", "allocation in exec_destroy (graph.side-streams)", RELEASE_6_4},
        {"disabled-node-leaks", "allocation in node_enable (node.enable)", RELEASE_6_4},
    };
    for (size_t i = 0; i < COUNT_OF(defects); i++) {
        char path[PATH_MAX];
        TEXT_SET(path, CORPUS "/defects/%s.prog", defects[i].program);
        replay(defects[i].release, path);
        assert_int_equal(finding_count(), 1);
        assert_contains(finding_text(0, "signature"), defects[i].signature);
    }
}

/* The exporter may also have ended before its record, in which case its barriers open. */
TEST(a_wait_for_an_imported_event_is_judged_by_the_exporters_records) {
    static const char *const orders[][2] = {{"", ""}, {"event_record event=e;", ""}, {"", "event_record event=e;"}};
    char options[PATH_MAX], lines[500];
    TEXT_SET(options, "--known shipped --runtime %s", release_library(&releases[RELEASE_7_2]));
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        TEXT_SET(lines,
                 "process 0;e = event_create flags=untimed+interprocess;%sf = ipc_event_export event=e;send fd=f to=1;"
                 "%sbarrier a;barrier b;process 1;f = receive from=0;e = ipc_event_open fd=f;barrier a;"
                 "stream_wait event=e;stream_sync;barrier b",
                 orders[i][0], orders[i][1]);
        assert_int_equal(command_replay(options, lines), 0);
        assert_int_equal(finding_count(), i == 0);
        assert_int_equal(summary_count("calls_by_op", "stream_wait"), 1);
    }
}

TEST(a_reset_is_made_beside_a_graph_and_not_beside_what_was_abandoned) {
    assert_int_equal(command_replay("--known shipped", "g = graph_create;k = alloc_node size=4 graph=g;device_reset"),
                     0);
    assert_string_equal(finding_text(0, "rule"), "reset.graph-memory");
    assert_int_equal(command_replay("", "g = graph_create;k = empty_node graph=g;device_reset;d = malloc size=4"), 0);
    assert_int_equal(summary_count("calls_by_op", "device_reset"), 1);
    assert_int_equal(command_replay("", "g = graph_create;k = alloc_node size=4 graph=g;l = empty_node graph=g;"
                                        "m = child_node child=null graph=null after=l;clean_up;device_reset"),
                     0);
    assert_int_equal(summary_count("calls_by_op", "device_reset"), 0);
}

/* On 6.4.3 it is unconfirmed. */
TEST(streams_that_wait_for_each_other_do_not_grow_on_7_2) {
    assert_int_equal(replay(RELEASE_7_2, CORPUS "/defects/streams-wait-for-each-other.prog"), 0);
    assert_int_equal(finding_count(), 0);
}

/* The packet is an array, which HIP gets from `new[]`. */
TEST(the_heap_guard_sees_a_launch_read_a_packet_that_a_change_has_deleted) {
    assert_int_equal(command_run("replay --backend soft --heap guard --out run " CORPUS
                                 "/defects/changed-graph-reads-old-packet.prog --runtime %s",
                                 release_library(&releases[RELEASE_7_2])),
                     1);
    assert_contains(finding_text(0, "signature"), "use-after-free in graph_launch (node.switch)");
}

TEST(the_former_name_of_the_list_for_7_2_steers_a_soak_around_unequal_mappings) {
    assert_int_equal(
        command_run("soak --backend soft --profile llama --workers 2 --runs 10 --seed 1 --out run --known " CORPUS
                    "/known/rocm-7.2.txt --runtime %s",
                    release_library(&releases[RELEASE_7_2])),
        0);
    assert_true(summary_count("endings", "finished") > summary_count("endings", "finding"));
    assert_true(summary_count("calls_by_op", "set_access") > 5 * summary_count("starts", NULL));
}

TEST(mixed_programs_on_two_gpus_find_nothing_new) {
    for (int release = RELEASE_7_2; release <= RELEASE_6_4; release++) {
        assert_int_equal(
            command_run("soak --soft gpus=2 --workers 2 --runs 5 --seed 1 --known shipped --out run --runtime %s",
                        release_library(&releases[release])),
            0);
        assert_true(summary_count("bytes_checked", NULL) > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(programs_that_a_release_may_answer_in_its_own_way_give_no_new_finding_and_no_note),
        cmocka_unit_test(each_defect_of_the_newer_releases_shows_and_is_known_if_it_has_a_signature),
        cmocka_unit_test(a_defect_of_graphs_is_blamed_on_its_own_situation),
        cmocka_unit_test(a_wait_for_an_imported_event_is_judged_by_the_exporters_records),
        cmocka_unit_test(a_reset_is_made_beside_a_graph_and_not_beside_what_was_abandoned),
        cmocka_unit_test(streams_that_wait_for_each_other_do_not_grow_on_7_2),
        cmocka_unit_test(the_heap_guard_sees_a_launch_read_a_packet_that_a_change_has_deleted),
        cmocka_unit_test(the_former_name_of_the_list_for_7_2_steers_a_soak_around_unequal_mappings),
        cmocka_unit_test(mixed_programs_on_two_gpus_find_nothing_new),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
