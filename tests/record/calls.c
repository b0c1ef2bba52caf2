/* `record`, on real applications. */
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/record/application.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <unistd.h>

#define RECORD "record " SKIPPING "-o out.prog "
#define SET_UP                                                                                                         \
    "s1 = stream_create via=hipStreamCreate\nmalloc size=4KiB\np2 = malloc size=8KiB\np3 = malloc size=12KiB\n"
#define LAUNCH "launch grid=3,2 block=64 shared=128 arg0=p2+16 arg1=p3 stream=s1\n"

/* It lasts until the next call. */
static const char *read_program(void) {
    static struct text text;
    text_clear(&text);
    assert_true(file_read("out.prog", SIZE_MAX / 2, &text, &(struct error){""}));
    return text_string(&text);
}

TEST(a_kernel_becomes_ours_with_its_shape_stream_and_allocations) {
    assert_int_equal(command_run(RECORD "-- %s work 500", APPLICATION), 0);
    assert_contains(read_program(), SET_UP "p4 = pageable_alloc size=25\ncopy dst=p2 src=p4 size=25\n"
                                           "# hipProfilerStart is left out: programs have no such call\n"
                                           "repeat 500\n  " LAUNCH "end\nstream_sync stream=s1\n");
    assert_null(strstr(read_program(), "contents"));
    assert_contains(text_string(&result.out), "The program has 506 of the 507 calls, in 1 thread.");
    assert_contains(text_string(&result.out), "The rest are comments: hipProfilerStart (1).");
    assert_contains(text_string(&result.err), "done\n");
    assert_int_equal(command_run("replay --backend soft --out run out.prog", NULL), 0);
    assert_int_equal(summary_count("calls_by_op", "launch"), 500);
}

TEST(a_function_is_recorded_however_the_application_reaches_it) {
    const char *const guests[] = {GUEST, LINKED_GUEST};
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(command_run(RECORD "-- %s work", guests[i]), 0);
        assert_contains(read_program(), "p1 = malloc size=4KiB\nmemset addr=p1 size=4KiB value=7\n");
    }
    assert_int_equal(command_run(RECORD "-- %s look-up", APPLICATION), 0);
    assert_contains(read_program(), "malloc size=20KiB\n");
    assert_contains(read_program(),
                    "launch grid=5 block=32 arg0=p3 stream=s1\nlaunch grid=6 block=32 arg0=p2 stream=s1\n");
}

TEST(an_application_is_recorded_under_the_loader_of_a_root_file_system) {
    char words[PATH_MAX];
    TEXT_SET(words, RECORD "--runtime %%s -- %s work", GUEST);
    assert_int_equal(command_run(words, release_library(&releases[RELEASE_7_2])), 0);
    assert_contains(read_program(), "on HIP 7.2.");
    assert_contains(read_program(), "memset addr=p1 size=4KiB value=7\n");
}

TEST(each_child_is_a_process_of_the_program) {
    assert_int_equal(command_run(RECORD "-- sh -c %s", APPLICATION " fork && true"), 0);
    assert_contains(read_program(), "\nprocess 0\n" SET_UP);
    assert_contains(read_program(), "\nprocess 1\n" SET_UP);
    assert_null(strstr(read_program(), "\nprocess 2"));
}

static void check_replay(void) {
    assert_int_equal(command_run("replay --backend soft --out run out.prog", NULL), 0);
}

TEST(a_graph_keeps_its_shape_with_our_kernel_and_host_function) {
    assert_int_equal(command_run(RECORD "-- %s graph", APPLICATION), 0);
    assert_contains(read_program(), "to_symbol src=p4 size=4 binary=b1 offset=4092\n");
    assert_contains(read_program(), "k1 = kernel_node dst=p5 src=p3 size=1 compiled=c1 graph=g1\n"
                                    "k2 = host_node addr=p5+16 graph=g1\n"
                                    "k3 = memset_words_node addr=p2 elements=16 value=7 graph=g1\n"
                                    "k4 = empty_node graph=g1 after=k1 also=k2\nedge_add graph=g1 from=k3 to=k4\n"
                                    "k5 = empty_node graph=g1\nk6 = empty_node graph=g1\n"
                                    "edge_add graph=g1 from=k4 to=k5\nedge_add graph=g1 from=k5 to=k6\n");
    assert_contains(read_program(), "k7 = alloc_node size=4KiB graph=g2\np6 = node_memory node=k7\n"
                                    "free_node addr=p6 graph=g2 after=k7\n");
    check_replay();
    assert_int_equal(summary_count("calls_by_op", "graph_launch"), 1);
}

TEST(a_node_that_is_added_to_a_capture_keeps_its_place) {
    assert_int_equal(command_run(RECORD "-- %s capture", APPLICATION), 0);
    assert_contains(read_program(), "p4 = host_alloc size=16  # ours\ncapture_begin stream=s1\n");
    assert_contains(read_program(),
                    "g1 = capture_graph stream=s1\nk1 = capture_last_node stream=s1\n"
                    "k2 = host_node addr=p4 graph=g1 after=k1\ncapture_depend stream=s1 node=k2 replace=yes\n");
    check_replay();
    assert_int_equal(summary_count("calls_by_op", "capture_depend"), 1);
}

TEST(an_ipc_handle_is_sent_to_the_process_that_opens_it) {
    assert_int_equal(command_run(RECORD "-- %s share", APPLICATION), 0);
    assert_contains(
        read_program(),
        "f1 = ipc_export addr=p3\nbarrier ipc0\nsend fd=f1 to=1\nbarrier ipc0\nbarrier ipc0\nfree addr=p3\n");
    assert_contains(read_program(), "barrier ipc0\nf1 = receive from=0\nbarrier ipc0\np1 = ipc_open fd=f1\n"
                                    "memset addr=p1+16 size=8 value=1\nipc_close addr=p1\nbarrier ipc0\n");
    check_replay();
    assert_int_equal(summary_count("calls_by_op", "ipc_close"), 1);
}

TEST(a_flood_of_launches_loses_its_start_but_not_the_allocations) {
    assert_int_equal(command_run(RECORD "-- %s work 140000", APPLICATION), 0);
    assert_contains(read_program(), SET_UP "repeat 131071\n  " LAUNCH "end\n");
    assert_contains(text_string(&result.out), "The start was lost: 8,931 earlier calls were dropped");
}

/* One thread is in a call while another makes more calls than a ring holds, and then kills the process. */
TEST(a_sigkill_loses_no_call_that_had_begun) {
    assert_int_equal(command_run(RECORD "-- %s killed 7", APPLICATION), 3);
    assert_contains(text_string(&result.err), "ended by signal 9");
    assert_contains(read_program(), "The program has 13 of the 13 calls, in 2 threads.");
    assert_contains(read_program(), "host_function stream=s1\nstream_sync stream=s1  # had not returned\n");
    assert_contains(read_program(), "repeat 7\n  get_device\n");
    assert_int_equal(command_run(RECORD "-- %s killed 140000", APPLICATION), 3);
    assert_contains(read_program(), "stream_sync stream=s1  # had not returned\n");
}

TEST(a_command_that_crashes_or_hangs_still_gives_its_program) {
    assert_int_equal(command_run(RECORD "-- %s crash", APPLICATION), 1);
    assert_contains(text_string(&result.out), "The call in flight was hipMemRetainAllocationHandle.");
    assert_contains(read_program(), "retain addr=p3  # had not returned\n");
    assert_int_equal(command_run(RECORD "--hang-after 3s -- %s poll", APPLICATION), 1);
    assert_contains(text_string(&result.out), "The process hangs");
    assert_contains(read_program(), "stream_query stream=s1\n");
}

TEST(nothing_is_written_without_a_call_or_over_another_file) {
    unlink("out.prog");
    assert_int_equal(command_run(RECORD "-- true", NULL), 3);
    assert_contains(text_string(&result.err), "no HIP call was recorded");
    assert_false(file_exists("out.prog"));
    assert_int_equal(command_run("record --backend soft -o out.prog", NULL), 2);
    assert_int_equal(command_run("record --backend soft -- true", NULL), 2);
    assert_int_equal(command_run("record --backend cuda -o out.prog -- true", NULL), 2);
    write_file("notes.txt", "Some notes of mine");
    assert_int_equal(command_run("record --backend soft -o notes.txt -- true", NULL), 2);
    assert_contains(text_string(&result.err), "holds something other than a program");
}

TEST(a_long_recording_seeds_a_fuzzer) {
    assert_true(file_make_folder("corpus", &(struct error){""}));
    assert_int_equal(command_run("record " SKIPPING "-o corpus/long.prog -- %s crash", APPLICATION), 1);
    assert_int_equal(command_run("fuzz --backend soft --no-breakpoints --time 2s --corpus corpus --out run", NULL), 1);
    assert_contains(text_string(&result.err), " seeds to the corpus");
    assert_contains(text_string(&result.out), "hipMemRetainAllocationHandle crashes");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_becomes_ours_with_its_shape_stream_and_allocations),
        cmocka_unit_test(a_function_is_recorded_however_the_application_reaches_it),
        cmocka_unit_test(an_application_is_recorded_under_the_loader_of_a_root_file_system),
        cmocka_unit_test(each_child_is_a_process_of_the_program),
        cmocka_unit_test(a_graph_keeps_its_shape_with_our_kernel_and_host_function),
        cmocka_unit_test(a_node_that_is_added_to_a_capture_keeps_its_place),
        cmocka_unit_test(an_ipc_handle_is_sent_to_the_process_that_opens_it),
        cmocka_unit_test(a_flood_of_launches_loses_its_start_but_not_the_allocations),
        cmocka_unit_test(a_sigkill_loses_no_call_that_had_begun),
        cmocka_unit_test(a_command_that_crashes_or_hangs_still_gives_its_program),
        cmocka_unit_test(nothing_is_written_without_a_call_or_over_another_file),
        cmocka_unit_test(a_long_recording_seeds_a_fuzzer),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
