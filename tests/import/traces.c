/* From the lines of a trace to a program. */
#include "lib/base/random.h"
#include "lib/base/units.h"
#include "lib/program/import/import.h"
#include "lib/program/import/trace.h"
#include "lib/program/simulation.h"
#include "tests/test.h"

#define START "Direct Dispatch: 1;"
#define OK(function) function ": Returned hipSuccess : ;"
#define CALL(function, arguments) function " ( " arguments " ) ;" OK(function)
#define MAKES(function, arguments, result)                                                                             \
    function " ( 0x7ffc10" arguments " ) ;" function ": Returned hipSuccess : " result ";"
#define MALLOC(size, address) MAKES("hipMalloc", ", " size, address)
#define STREAM(value) MAKES("hipStreamCreateWithFlags", ", 0", "stream:" value)

static struct trace trace;
static struct import_report report;
static uint64_t line_number;

/* A ';' ends each message. One that starts with a digit and '>' is that thread's. */
static void feed(const char *messages) {
    for (const char *end; (end = strchr(messages, ';')); messages = end + 1) {
        char line[600], writer[64] = "";
        if (messages[1] == '>') {
            TEXT_SET(writer, "[pid:7 tid: 0x7f0%c] ", *messages);
            messages += 2;
        }
        TEXT_SET(line, ":3:hip.cpp :12 : 99 us: %s\033[32m %.*s\033[0m", writer, (int)(end - messages), messages);
        assert_true(trace_read_line(&trace, 0, line, ++line_number));
    }
}

/* Returns the last process's program with no header and ';' for each newline, until the next call. It must parse, and
 * its threads must not wait for each other for ever. */
static const char *finish(void) {
    static struct text text;
    struct program program;
    struct error error;
    struct observed_process process = trace_copy_calls(trace.processes.items[trace.processes.count - 1]);
    text_clear(&text);
    import_report_free(&report);
    report = (struct import_report){0};
    import_write(&process, 1, "A test", &text, &report);
    ARRAY_FREE(process.calls);
    trace_free(&trace);
    if (!program_parse(&program, "program", text.bytes, text.length, &error))
        fail_msg("%s\n%s", error.message, text.bytes);
    struct simulation simulation = {
        &program, {VENDOR_HIP, 702, 1, FEATURE_ALL, 4 * KIB, 4 * KIB, GIB, GIB}, .budget = UINT32_MAX};
    assert_int_equal(simulation_run(&simulation).how, SIMULATION_FINISHED);
    program_free(&program);
    char *body = strchr(text.bytes, '\n') + 1;
    while (*body == '\n' || (*body == '#' && !text_starts_with(body, "# hip")))
        body = strchr(body, '\n') + 1;
    for (char *at = body; (at = strchr(at, '\n'));)
        *at = ';';
    return body;
}

static const char *import(const char *messages) {
    feed(messages);
    return finish();
}

TEST(objects_get_names_and_addresses_become_offsets) {
    assert_string_equal(
        import(START STREAM("0x500") MALLOC("8192", "0x7f0000000000: duration: 5 us")
                   CALL("hipMemsetAsync", "0x7f0000000010, 7, 100, stream:0x500")
                       CALL("hipMemcpyDtoD", "0x7f0000001000, 0x7f0000000000, 16")
                           CALL("hipStreamSynchronize_spt", "char array:<null>") "hipFree ( 0x7f0000000000 ) ;"),
        "s1 = stream_create;p1 = malloc size=8KiB;memset_async addr=p1+16 size=100 value=7 stream=s1;"
        "copy dst=p1+4KiB src=p1 size=16 via=hipMemcpyDtoD;stream_sync stream=per_thread via=hipStreamSynchronize_spt;"
        "free addr=p1  # had not returned;");
    assert_int_equal(report.expressed, 6);
    assert_int_equal(report.ranges.count, 1);
}

TEST(an_address_that_is_used_again_names_the_new_object_and_a_freed_one_the_old) {
    assert_string_equal(import(START MALLOC("64", "0x7f0000000000") CALL("hipFree", "0x7f0000000000")
                                   MALLOC("32", "0x7f0000000000") CALL("hipFree", "0x7f0000000000")
                                       CALL("hipMemset", "0x7f0000000004, 0, 4")),
                        "p1 = malloc size=64;free addr=p1;p2 = malloc size=32;free addr=p2;memset addr=p2+4 size=4;");
}

TEST(a_call_that_we_lack_is_a_comment_and_its_memory_is_not_taken_for_freed) {
    assert_string_equal(import(START MALLOC("64", "0x7f0000000000") CALL("hipFree", "0x7f0000000000") MAKES(
                            "hipMallocSomehow", ", 64", "0x7f0000000000") CALL("hipMemset", "0x7f0000000000, 0, 4")),
                        "p1 = malloc size=64;free addr=p1;# hipMallocSomehow is left out: programs have no such call;"
                        "p2 = malloc size=4  # guessed;memset addr=p2 size=4;");
    assert_int_equal(report.calls, 4);
    assert_string_equal(report.left_out.items->function, "hipMallocSomehow");
}

TEST(handles_go_to_their_makers_by_size_and_a_reservation_gets_its_place_from_its_free) {
    assert_string_equal(
        import(START CALL("hipMemAddressReserve", "0x7ffc10, 65536, 0, char array:<null>, 0") CALL(
            "hipMemCreate", "0x7ffc10, 4096, 0x7ffc20, 0") CALL("hipMemCreate", "0x7ffc10, 8192, 0x7ffc20, 0")
                   CALL("hipMemRelease", "0x100") CALL("hipMemMap", "0x7f0000004000, 8192, 0, 0x200, 0")
                       CALL("hipMemExportToShareableHandle", "0x7ffc10, 0x200, 1, 0") CALL(
                           "hipMemUnmap", "0x7f0000004000, 8192") CALL("hipMemAddressFree", "0x7f0000000000, 65536")),
        "p1 = reserve size=64KiB;h1 = create size=4KiB;h2 = create size=8KiB shareable=fd;release handle=h1;"
        "map addr=p1+16KiB size=8KiB handle=h2;export handle=h2;unmap addr=p1+16KiB size=8KiB;address_free addr=p1 "
        "size=64KiB;");
    assert_int_equal(report.guesses[GUESS_RESULT], 3);
}

TEST(a_reservation_that_is_never_freed_starts_at_the_lowest_address_in_use) {
    assert_contains(import(START CALL("hipMemAddressReserve", "0x7ffc10, 65536, 0, char array:<null>, 0")
                               CALL("hipMemCreate", "0x7ffc10, 4096, 0x7ffc20, 0")
                                   CALL("hipMemMap", "0x7f0000004000, 4096, 0, 0x200, 0")
                                       CALL("hipMemMap", "0x7f0000001000, 4096, 0, 0x200, 0")),
                    "map addr=p1+12KiB size=4KiB handle=h1;map addr=p1 size=4KiB handle=h1;");
}

TEST(a_trace_that_starts_in_the_middle_gets_the_objects_that_it_uses) {
    assert_string_equal(import(OK("hipMalloc") CALL("hipMemcpyAsync",
                                                    "0x7f0000000100, 0x5500, 256, hipMemcpyHostToDevice, stream:0x500")
                                   CALL("hipMemset", "0x7f0000000000, 0, 300") CALL("hipHostFree", "0x5500")
                                       CALL("hipMemUnmap", "0x7e0000000000, 4096")),
                        "p1 = malloc size=512  # guessed;p2 = host_alloc size=256;s1 = stream_create  # guessed;"
                        "copy_async dst=p1+256 src=p2 size=256 stream=s1;memset addr=p1 size=300;host_free addr=p2;"
                        "# hipMemUnmap is left out: no call that we have is known to have made its object;");
    assert_true(report.lacks_start);
}

TEST(a_line_that_is_cut_off_gives_no_wrong_argument) {
    assert_string_equal(import(START "hipMalloc ( 0x7ffc10, 10;"), "# hipMalloc is left out: it had not returned;");
}

TEST(a_kernel_reads_only_memory_that_is_live) {
    assert_contains(
        import(START MALLOC("64", "0x7f0000000000") MALLOC("64", "0x7f0000001000") CALL(
            "hipFree", "0x7f0000001000") "hipExtModuleLaunchKernel ( 0x0x99, 1000, 2, 1, 256, 1, 1, 16, stream:<null>, "
                                         "0x1, 0x0, 0x0, 0x0, 0 ) ;"
                                         "Arg0: = ptr:0x7f0000001000;Arg1: = val:0x7f0000000008 (size:0x8);Arg2: = "
                                         "ptr:0x7f0000000010;" OK("hipExtModuleLaunchKernel")),
        ";launch grid=4,2 block=256 shared=16 arg0=p1+8;");
}

TEST(threads_meet_only_where_they_share_an_object) {
    assert_string_equal(
        import("1>" START "1>hipEventCreate ( 0x7ffc10 ) ;1>hipEventCreate: Returned hipSuccess : event:0x600;"
               "2>hipMalloc ( 0x7ffc10, 8 ) ;1>hipMalloc ( 0x7ffc10, 16 ) ;2>hipMalloc: Returned hipSuccess : "
               "0x7f0000000000;"
               "2>hipEventDestroy ( event:0x600 ) ;"),
        "thread 0;e1 = event_create via=hipEventCreate;barrier t0_t1;malloc size=16  # had not returned;"
        ";thread 1;malloc size=8;barrier t0_t1;event_destroy event=e1  # had not returned;");
}

TEST(calls_that_overlap_are_in_two_threads_unless_one_thread_made_both) {
    import(START "hipDeviceSynchronize (  ) ;" MALLOC("8", "0x7f0000000000") OK("hipDeviceSynchronize"));
    assert_int_equal(report.threads, 2);
    assert_string_equal(import("1>" START "1>hipDeviceSynchronize (  ) ;1>hipGetDevice ( 0x7ffc10 ) ;1>" OK(
                            "hipGetDevice") "1>" OK("hipDeviceSynchronize")),
                        "device_sync;");
}

TEST(the_devices_in_use_are_numbered_from_zero) {
    assert_string_equal(import(START CALL("hipGetDeviceProperties", "0x7ffc10, 0") CALL("hipSetDevice", "3")
                                   MALLOC("8", "0x7f0000000000") CALL("hipSetDevice", "6")),
                        "device_properties device=2;set_device;malloc size=8;set_device device=1;");
    assert_string_equal(import(START MALLOC("8", "0x7f0000000000") CALL("hipSetDevice", "3")),
                        "malloc size=8;set_device device=1;");
}

TEST(a_second_start_is_another_process) {
    feed(START MALLOC("8", "0x7f0000000000") "Initializing HSA stack.;Gfx Major/Minor/Stepping: 9/0/10;HIP Version: "
                                             "7.0.51831.a3e329ad8, " START CALL("hipSetDevice", "0"));
    assert_int_equal(trace.processes.count, 2);
    assert_string_equal(trace.processes.items[1]->release, "7.0.51831");
    assert_string_equal(trace.processes.items[1]->target, "gfx90a");
    assert_string_equal(finish(), "set_device;");
}

#define RESERVE(size) CALL("hipMemAddressReserve", "0x7ffc10, " size ", 0, <null>, 0")
#define CREATE(size) CALL("hipMemCreate", "0x7ffc10, " size ", 0x7ffc20, 0")

TEST(a_reservation_is_placed_by_the_call_that_frees_it) {
    assert_string_equal(import(START RESERVE("4096") RESERVE("16384") CREATE("4096")
                                   CALL("hipMemMap", "0x7f0000001000, 4096, 0, 0x200, 0")
                                       CALL("hipMemAddressFree", "0x7f0000100000, 4096")),
                        "p1 = reserve size=4KiB;p2 = reserve size=16KiB;h1 = create size=4KiB;"
                        "map addr=p2 size=4KiB handle=h1;address_free addr=p1 size=4KiB;");
}

TEST(a_reservation_is_not_given_an_address_that_other_memory_had_at_the_time) {
    assert_string_equal(import(START RESERVE("4096") MALLOC("64", "0x7f0000100000") RESERVE("4096")
                                   CALL("hipMemAddressFree", "0x7f0000200000, 4096") CALL("hipFree", "0x7f0000100000")
                                       RESERVE("4096") CALL("hipMemAddressFree", "0x7f0000100000, 4096")),
                        "reserve size=4KiB;p2 = malloc size=64;p3 = reserve size=4KiB;address_free addr=p3 size=4KiB;"
                        "free addr=p2;p4 = reserve size=4KiB;address_free addr=p4 size=4KiB;");
}

TEST(a_call_follows_both_of_two_calls_that_may_have_returned_before_it) {
    assert_contains(
        import(START STREAM("0x500") STREAM("0x600") "hipStreamQuery ( 0x500 ) ;hipStreamQuery ( 0x600 ) ;" OK(
            "hipStreamQuery") CALL("hipStreamDestroy", "0x500") OK("hipStreamQuery")),
        "stream_query stream=s1;stream_destroy stream=s1;");
}

TEST(a_call_that_only_a_guess_makes_a_misuse_is_left_out) {
    assert_string_equal(import(CALL("hipStreamEndCapture", "stream:0x500, 0x7ffc10")),
                        "s1 = stream_create  # guessed;# hipStreamEndCapture is left out: it would be a misuse of an "
                        "object that was guessed;");
    assert_string_equal(import(START STREAM("0x500") CALL("hipStreamEndCapture", "stream:0x500, 0x7ffc10")),
                        "s1 = stream_create;capture_end stream=s1;");
}

TEST(a_captured_call_that_prints_no_return_starts_no_other_thread) {
    import(START STREAM("0x500") MALLOC("8", "0x7f0000000000") CALL(
        "hipStreamBeginCapture",
        "stream:0x500, 0") "hipMemsetAsync ( 0x7f0000000000, 0, 8, stream:0x500 ) ;" CALL("hipStreamEndCapture",
                                                                                          "stream:0x500, 0x1"));
    assert_int_equal(report.threads, 1);
}

TEST(a_free_into_a_pool_starts_no_other_thread) {
    assert_string_equal(import(START MALLOC("8", "0x7f0000000000") "hipFreeAsync ( 0x7f0000000000, <null> ) ;" CALL(
                            "hipMemGetInfo", "0x7ffc10, 0x7ffc18") OK("hipFreeAsync")),
                        "p1 = malloc size=8;free_async addr=p1;");
    assert_string_equal(import(START MALLOC("8", "0x7f0000000000") "hipFreeAsync ( 0x7f0000000000, <null> ) ;" CALL(
                            "hipMemGetInfo", "0x7ffc10, 0x7ffc18")),
                        "p1 = malloc size=8;free_async addr=p1;mem_info;");
}

#define REGISTERS(size)                                                                                                \
    CALL("hipHostRegister", "0x550000000000, " size ", 0") CALL("hipHostUnregister", "0x550000000000")

TEST(memory_that_is_registered_again_is_the_one_that_is_unregistered) {
    assert_contains(import(START REGISTERS("64") REGISTERS("8") REGISTERS("64")),
                    "host_unregister addr=p2;host_register addr=p1 size=64;host_unregister addr=p1;");
}

TEST(guessed_memory_has_room_for_the_padding_of_its_last_row) {
    assert_contains(import(START MALLOC("64", "0x7f0000000000") CALL(
                        "hipMemcpy2D", "0x7f0000000000, 8, 0x550000000000, 9, 8, 5, hipMemcpyHostToDevice")),
                    "pageable_alloc size=45;");
}

TEST(a_wrapper_and_a_helper_add_no_call) {
    assert_string_equal(import(START
                               "hipMemAllocHost ( 0x7ffc10, 64 ) ;" MAKES("hipHostMalloc", ", 64, 0", "0x7f0000000000")
                                   OK("hipMemAllocHost") "hipStreamQuery ( <null> ) ;" OK("hipStreamQuery_common")
                                       OK("hipStreamQuery") CALL("hipHostFree", "0x7f0000000000")),
                        "p1 = host_alloc size=64 flags=default;stream_query;host_free addr=p1;");
}

TEST(a_duration_tells_which_of_two_calls_has_returned) {
    static const char *const lines[] = {
        ":3:a.cpp:1: 10d us:  hipMalloc ( 0x1, 64 ) ", ":3:a.cpp:1: 12d us:  hipMalloc ( 0x2, 32 ) ",
        ":3:a.cpp:1: 15d us:  hipMalloc: Returned hipSuccess : 0x7f0000000000: duration: 5d us"};
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        trace_read_line(&trace, 0, lines[i], ++line_number);
    assert_contains(import(CALL("hipFree", "0x7f0000000000")), "p1 = malloc size=64;free addr=p1;");
}

static bool is_mixed(const char *messages) {
    feed(messages);
    bool is = trace.processes.items[trace.processes.count - 1]->is_mixed;
    trace_free(&trace);
    return is;
}

#define BEGIN "Initializing HSA stack.;"

TEST(processes_that_ran_at_once_with_no_pid_are_mixed) {
    assert_true(is_mixed(BEGIN BEGIN START START));
    assert_true(is_mixed(START "hipDeviceSynchronize (  ) ;" START OK("hipDeviceSynchronize")));
    assert_true(is_mixed(START STREAM("0x500") START CALL("hipStreamSynchronize", "stream:0x500")));
    assert_true(is_mixed(START START CALL("hipMalloc", "0x7ffc00001000, 8") CALL("hipMalloc", "0x7ffe00001000, 8")));
    assert_false(is_mixed(START STREAM("0x500") START STREAM("0x500") CALL("hipStreamSynchronize", "stream:0x500")));
    assert_false(is_mixed(START START CALL("hipMalloc", "0x7fffe0001000, 8") CALL("hipMalloc", "0x7fffffffd000, 8")));
}

TEST(hip_5_may_end_its_start_in_each_thread) {
    feed("1>" BEGIN "1>" START "1>hipDeviceSynchronize (  ) ;2>hipDeviceSynchronize (  ) ;2>" START);
    assert_int_equal(trace.processes.count, 1);
    assert_false(is_mixed(""));
}

TEST(loops_are_folded_unless_a_name_outlives_its_round) {
    feed(START STREAM("0x500"));
    for (int outer = 0; outer < 4; outer++) {
        feed(MALLOC("64", "0x7f0000000000"));
        for (int inner = 0; inner < 10; inner++)
            feed(CALL("hipMemsetAsync", "0x7f0000000000, 0, 4, stream:0x500"));
        feed(CALL("hipFree", "0x7f0000000000"));
    }
    assert_string_equal(finish(), "s1 = stream_create;repeat 4;  p1 = malloc size=64;  repeat 10;    memset_async "
                                  "addr=p1 size=4 stream=s1;  end;  free addr=p1;end;");
    for (int i = 0; i < 8; i++)
        feed(i ? STREAM("0x600") : START STREAM("0x500"));
    assert_string_equal(import(CALL("hipStreamDestroy", "stream:0x500")),
                        "s1 = stream_create;repeat 7;  stream_create;end;stream_destroy stream=s1;");
}

TEST(a_long_trace_keeps_its_objects_and_its_end_and_says_what_was_lost) {
    feed(START MALLOC("64", "0x7f0000000000"));
    for (int i = 0; i < 3 * TRACE_OTHER_CALLS; i++)
        feed(CALL("hipMemset", "0x7f0000000000, 0, 4"));
    assert_true(trace.processes.items[0]->observed.calls.count <= (size_t)2 * TRACE_OTHER_CALLS + 1);
    const char *program = import("hipDeviceSynchronize (  ) ;");
    assert_true(text_starts_with(program, "p1 = malloc size=64;repeat "));
    assert_contains(program, "end;device_sync  # had not returned;");
    assert_int_equal(report.lost + report.calls, 3 * TRACE_OTHER_CALLS + 2);
    assert_true(report.lost > 0 && !report.lacks_start);
}

#define BUFFER MALLOC("64", "0x7f0000000000")
#define EVENT(value) MAKES("hipEventCreateWithFlags", ", 2", "event:" value)
#define ADDS(kind, rest) CALL("hipGraphAdd" kind, "0x7ffc10, 0x800, " rest)
#define GRAPH CALL("hipGraphCreate", "0x7ffc10, 0")

/* clang-format off */

TEST(a_capture_forks_and_joins_and_what_is_made_up_comes_before_it) {
    assert_string_equal(
        import(STREAM("0x500") STREAM("0x600") EVENT("0x700") CALL("hipStreamBeginCapture", "0x500, 0")
               CALL("hipEventRecord", "0x700, 0x500") CALL("hipStreamWaitEvent", "0x600, 0x700, 0")
               CALL("hipMemsetD32Async", "0x7f0000000000, 16843009, 4, 0x600") CALL("hipEventRecord", "0x700, 0x600")
               CALL("hipStreamWaitEvent", "0x500, 0x700, 0") CALL("hipStreamEndCapture", "0x500, 0x7ffc10")
               CALL("hipGraphDestroy", "0x800")),
        "s1 = stream_create;s2 = stream_create;e1 = event_create flags=untimed;p1 = malloc size=16  # guessed;"
        "capture_begin stream=s1;event_record event=e1 stream=s1;stream_wait stream=s2 event=e1;"
        "memset_words_async addr=p1 elements=4 value=1 stream=s2 via=hipMemsetD32Async;event_record event=e1 stream=s2;"
        "stream_wait stream=s1 event=e1;g1 = capture_end stream=s1;graph_destroy graph=g1;");
}

TEST(a_node_follows_the_latest_ones_and_a_hidden_one_is_a_comment) {
    assert_string_equal(
        import(START GRAPH ADDS("KernelNode", "<null>, 0, 0x7ffc20") ADDS("MemsetNode", "<null>, 0, 0x7ffc20")
               ADDS("Node", "<null>, 0, 0x7ffc20") ADDS("HostNode", "0x7ffc30, 1, 0x7ffc20") ADDS("EmptyNode", "0x7ffc30, 2")
               CALL("hipGraphKernelNodeSetParams", "0x900, 0x7ffc20") CALL("hipGraphEventWaitNodeGetEvent", "0x980, 0x7ffc20")),
        "g1 = graph_create;p1 = host_alloc size=32  # ours;b1 = binary_register  # ours;c1 = compiled_kernel binary=b1  # ours;"
        "k1 = kernel_node dst=p1 src=p1+8 size=1 compiled=c1 graph=g1;"
        "# hipGraphAddMemsetNode is left out: not all of its arguments are shown;"
        "# hipGraphAddNode is left out: not all of its arguments are shown;"
        "k2 = host_node addr=p1+16 graph=g1 after=k1;empty_node graph=g1 after=k2 also=k1;"
        "kernel_node_set dst=p1 src=p1+8 size=1 compiled=c1 node=k1;"
        "# hipGraphEventWaitNodeGetEvent is left out: no call that we have is known to have made its object;");
    assert_int_equal(report.calls - report.expressed, 3);
}

/* The graph's own memory is a guessed allocation, which a node may not free. */
TEST(what_needs_the_result_of_a_call_that_is_left_out_goes_with_it) {
    assert_contains(
        import(START GRAPH ADDS("MemAllocNode", "<null>, 0, 0x7ffc20") ADDS("MemFreeNode", "0x7ffc30, 1, 0x7f0000000000")
               CALL("hipGraphMemFreeNodeGetParams", "0x900, 0x7ffc20") CALL("hipGraphDestroy", "0x800")),
        "# hipGraphAddMemFreeNode is left out: it would be a misuse of an object that was guessed;"
        "# hipGraphMemFreeNodeGetParams is left out: no call that we have is known to have made its object;graph_destroy graph=g1;");
    assert_int_equal(report.expressed, 2);
}

TEST(a_capture_that_is_given_hidden_dependencies_stays_joined) {
    assert_string_equal(
        import(START STREAM("0x500") CALL("hipStreamBeginCapture", "0x500, 0")
               CALL("hipStreamGetCaptureInfo_v2", "0x500, 0x7ffc10, 0x7ffc18, 0x7ffc20, 0x7ffc28, 0x7ffc30")
               ADDS("EmptyNode", "<null>, 0") CALL("hipStreamUpdateCaptureDependencies", "0x500, 0x7ffc10, 1, 1")
               CALL("hipStreamGetCaptureInfo_v2", "0x500, 0x7ffc10, 0x7ffc18, 0x7ffc20, 0x7ffc28, 0x7ffc30")
               CALL("hipStreamEndCapture", "0x500, 0x7ffc10")),
        "s1 = stream_create;capture_begin stream=s1;is_capturing stream=s1 via=hipStreamGetCaptureInfo_v2;"
        "g1 = capture_graph stream=s1;empty_node graph=g1;capture_join stream=s1;"
        "is_capturing stream=s1 via=hipStreamGetCaptureInfo_v2;capture_end stream=s1;");
    assert_int_equal(report.expressed, 7);
}

TEST(a_pool_is_one_that_was_created_or_else_the_devices_own) {
    assert_string_equal(
        import(START CALL("hipMemPoolCreate", "0x7ffc10, 0x7ffc20") CALL("hipDeviceGetDefaultMemPool", "0x7ffc10, 0")
               CALL("hipMemPoolTrimTo", "0x300, 0") CALL("hipMallocFromPoolAsync", "0x7ffc10, 64, 0x400, <null>")
               CALL("hipMemPoolGetAttribute", "0x400, 2, 0x7ffc10") CALL("hipMemPoolGetAttribute", "0x400, 7, 0x7ffc10")
               CALL("hipFreeAsync", "0x7f0000000000, <null>") CALL("hipMemPoolDestroy", "0x400")),
        "o1 = pool_create;pool_trim size=0;p1 = malloc_async size=64 pool=o1 via=hipMallocFromPoolAsync;"
        "pool_reuses pool=o1 policy=opportunistic;pool_get attribute=used pool=o1;free_async addr=p1;pool_destroy pool=o1;");
}

TEST(a_variable_becomes_ours_and_its_copies_fit) {
    assert_string_equal(
        import(START BUFFER CALL("hipMemcpyToSymbol", "0x4000, 0x7f0000000000, 64, 8192, hipMemcpyDeviceToDevice")
               CALL("hipMemcpyFromSymbol", "0x4000, 0x5500, 8, 0, hipMemcpyDeviceToHost")
               "hipMemcpyToSymbolAsync ( 0x4000, 0x5500, 8, 0, hipMemcpyHostToDevice, <null> ) ;"
               CALL("hipMemcpyAsync", "0x7f0000009000, 0x5500, 8, hipMemcpyHostToDevice, <null>") OK("hipMemcpyToSymbolAsync")
               MAKES("hipGetSymbolAddress", ", 0x4000", "0x7f0000009000") CALL("hipMemset", "0x7f0000009010, 0, 8")
               CALL("hipMemset", "0x7f0000009000, 0, 8192")),
        "p1 = malloc size=64;b1 = binary_register  # ours;to_symbol src=p1 size=64 binary=b1 offset=4032;"
        "p2 = pageable_alloc size=8;from_symbol dst=p2 size=8 binary=b1;to_symbol_async src=p2 size=8 binary=b1;"
        "p3 = symbol_address binary=b1;memset addr=p3+16 size=8;p4 = malloc size=8KiB  # guessed;memset addr=p4 size=8KiB;");
    assert_int_equal(report.guesses[GUESS_SYMBOL], 1);
}

#define LOADS CALL("hipModuleLoad", "0x7ffc10, theirs.hsaco") CALL("hipModuleGetFunction", "0x7ffc10, 0x300, theirs")
#define ASKS_AND_UNLOADS CALL("hipModuleOccupancyMaxPotentialBlockSize", "0x400, 0, 512") CALL("hipModuleUnload", "0x300")

TEST(a_function_ends_with_its_module) {
    assert_string_equal(import(START LOADS ASKS_AND_UNLOADS LOADS ASKS_AND_UNLOADS),
                        "m1 = module_load;r1 = module_function module=m1;function_block function=r1;module_unload module=m1;"
                        "m2 = module_load;r2 = module_function module=m2;function_block function=r2;module_unload module=m2;");
}

TEST(managed_memory_values_and_queries_are_calls_unless_programs_lack_the_argument) {
    assert_string_equal(
        import(START BUFFER MAKES("hipMallocManaged", ", 4096, 1", "0x7e0000000000")
               CALL("hipMemAdvise_v2", "0x7e0000000000, 4096, 3, {type=hipMemLocationTypeHost, id=0}")
               CALL("hipMemRangeGetAttribute", "0x7ffc10, 4, 3, 0x7e0000000000, 4096")
               CALL("hipStreamWriteValue64", "<null>, 0x7f0000000008, 5, 0") CALL("hipMemsetD8", "0x7f0000000000, ,, 8")
               CALL("hipDeviceGetPCIBusId", "0x7ffc10, 32, 0") CALL("hipDeviceGetByPCIBusId", "0x7ffc20, 0000:03:00.0")
               CALL("hipPointerGetAttributes", "0x7ffc10, 0x5500") CALL("hipStreamWaitEvent", "<null>, 0x700, 1")),
        "p1 = malloc size=64;p2 = managed_alloc size=4KiB;advise addr=p2 size=4KiB advice=preferred device=cpu via=hipMemAdvise_v2;"
        "# hipMemRangeGetAttribute is left out: programs have no such value of an argument;"
        "write_value addr=p1+8 value=5 bits=long via=hipStreamWriteValue64;memset addr=p1 size=8 value=44 via=hipMemsetD8;"
        "device_by_bus;p3 = pageable_alloc size=1;pointer_attributes addr=p3;"
        "# hipStreamWaitEvent is left out: programs have no such call with these arguments;");
}

TEST(a_launch_records_its_events) {
    assert_contains(
        import(START EVENT("0x700") EVENT("0x780")
               CALL("hipExtLaunchKernel", "0x99, {2,1,1}, {64,1,1}, 0x7ffc10, 0, <null>, 0x700, 0x780, 0")),
        "event_record event=e1;launch grid=2 block=64;event_record event=e2;");
}

TEST(memory_from_a_hidden_handle_is_guessed) {
    assert_string_equal(
        import(START BUFFER CALL("hipIpcGetMemHandle", "0x7ffc10, 0x7f0000000000") CALL("hipIpcOpenMemHandle", "0x7ffc10, 0x7ffc20, 1")
               CALL("hipMemset", "0x7e0000000000, 0, 8") CALL("hipIpcCloseMemHandle", "0x7e0000000000")),
        "p1 = malloc size=64;ipc_export addr=p1;# hipIpcOpenMemHandle is left out: not all of its arguments are shown;"
        "p2 = malloc size=8  # guessed;memset addr=p2 size=8;"
        "# hipIpcCloseMemHandle is left out: no call that we have is known to have made its object;");
}

/* clang-format on */

/* A form that nothing can reach would make its operation a comment, with no other test to say so. */
TEST(each_function_that_a_form_calls_last_is_read) {
    ARRAY_EACH (form, vendor_calls_get(VENDOR_HIP)->list) {
        const struct invocation *last = observed_last_step(form);
        struct observed_function function;
        if (last && !(observed_find_function(last->symbol, &function) && function.count &&
                      function.count < OBSERVED_CANDIDATES))
            fail_msg("%s has no room among the forms that are read", last->symbol);
    }
}

/* `finish` makes the assertions. */
TEST(any_order_of_lines_gives_a_program_that_parses_and_ends) {
    static const char *const messages[] = {"hipMalloc ( 0x1, 64 ) ",
                                           "hipMalloc: Returned hipSuccess : 0x7f0000000000",
                                           "hipFree ( 0x7f0000000000 ) ",
                                           "hipFree: Returned hipSuccess : ",
                                           "hipStreamCreate ( 0x1 ) ",
                                           "hipStreamCreate: Returned hipSuccess : 0x500",
                                           "hipStreamDestroy ( 0x500 ) ",
                                           "hipStreamDestroy: Returned hipSuccess : ",
                                           "hipMemcpyAsync ( 0x7f0000000008, 0x5500, 8, hipMemcpyDefault, 0x500 ) ",
                                           "hipMemcpyAsync: Returned hipSuccess : ",
                                           "hipDeviceSynchronize (  ) ",
                                           "hipDeviceSynchronize: Returned hipErrorUnknown : ",
                                           "hipMemCreate ( 0x1, 4096, 0x1, 0 ) ",
                                           "hipMemCreate: Returned hipSuccess : ",
                                           "hipMemMap ( 0x7f0000000000, 4096, 0, 0x200, 0 ) ",
                                           "hipMemMap: Returned hipSuccess : ",
                                           "hipMemImportFromShareableHandle ( 0x1, 0x9, 1 ) ",
                                           "hipMemImportFromShareableHandle: Returned hipSuccess : ",
                                           "hipMemRetainAllocationHandle ( 0x1, 0x7f0000000000 ) ",
                                           "hipMemRetainAllocationHandle: Returned hipSuccess : ",
                                           "hipHostRegister ( 0x5500, 8, 0 ) ",
                                           "hipHostRegister: Returned hipSuccess : ",
                                           "hipGraphCreate ( 0x1, 0 ) ",
                                           "hipGraphCreate: Returned hipSuccess : ",
                                           "hipGraphAddKernelNode ( 0x1, 0x800, 0x1, 2, 0x1 ) ",
                                           "hipGraphAddKernelNode: Returned hipSuccess : ",
                                           "hipGraphDestroyNode ( 0x900 ) ",
                                           "hipGraphDestroyNode: Returned hipSuccess : ",
                                           "hipGraphDestroy ( 0x800 ) ",
                                           "hipGraphDestroy: Returned hipSuccess : ",
                                           "hipStreamBeginCapture ( 0x500, 0 ) ",
                                           "hipStreamBeginCapture: Returned hipSuccess : ",
                                           "hipStreamGetCaptureInfo_v2 ( 0x500, 0x1, 0x1, 0x1, 0x1, 0x1 ) ",
                                           "hipStreamGetCaptureInfo_v2: Returned hipSuccess : ",
                                           "hipStreamEndCapture ( 0x500, 0x1 ) ",
                                           "hipStreamEndCapture: Returned hipSuccess : ",
                                           "hipMemcpyToSymbol ( 0x4000, 0x5500, 8, 0, hipMemcpyDefault ) ",
                                           "hipMemcpyToSymbol: Returned hipSuccess : ",
                                           "hipDeviceReset (  ) ",
                                           "hipDeviceReset: Returned hipSuccess : ",
                                           "hipGraphLaunch ( 0x700, 0x500 ) ",
                                           "hipGraphLaunch: Returned hipSuccess : "};
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct random random = {seed};
        for (int i = 0; i < 120; i++) {
            char message[200];
            uint64_t pick = random_below(&random, COUNT_OF(messages)), thread = random_below(&random, 3);
            for (uint64_t each = pick; each <= (random_chance(&random, 0.7) ? pick | 1 : pick); each++) {
                TEXT_SET(message, "%c>%s;", (int)('1' + thread), messages[each]);
                feed(message + (seed % 2 ? 2 : 0));
            }
        }
        finish();
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(objects_get_names_and_addresses_become_offsets),
        cmocka_unit_test(an_address_that_is_used_again_names_the_new_object_and_a_freed_one_the_old),
        cmocka_unit_test(a_call_that_we_lack_is_a_comment_and_its_memory_is_not_taken_for_freed),
        cmocka_unit_test(handles_go_to_their_makers_by_size_and_a_reservation_gets_its_place_from_its_free),
        cmocka_unit_test(a_reservation_that_is_never_freed_starts_at_the_lowest_address_in_use),
        cmocka_unit_test(a_trace_that_starts_in_the_middle_gets_the_objects_that_it_uses),
        cmocka_unit_test(a_line_that_is_cut_off_gives_no_wrong_argument),
        cmocka_unit_test(a_kernel_reads_only_memory_that_is_live),
        cmocka_unit_test(threads_meet_only_where_they_share_an_object),
        cmocka_unit_test(calls_that_overlap_are_in_two_threads_unless_one_thread_made_both),
        cmocka_unit_test(the_devices_in_use_are_numbered_from_zero),
        cmocka_unit_test(a_second_start_is_another_process),
        cmocka_unit_test(a_reservation_is_placed_by_the_call_that_frees_it),
        cmocka_unit_test(a_reservation_is_not_given_an_address_that_other_memory_had_at_the_time),
        cmocka_unit_test(a_call_follows_both_of_two_calls_that_may_have_returned_before_it),
        cmocka_unit_test(a_call_that_only_a_guess_makes_a_misuse_is_left_out),
        cmocka_unit_test(a_captured_call_that_prints_no_return_starts_no_other_thread),
        cmocka_unit_test(a_free_into_a_pool_starts_no_other_thread),
        cmocka_unit_test(memory_that_is_registered_again_is_the_one_that_is_unregistered),
        cmocka_unit_test(guessed_memory_has_room_for_the_padding_of_its_last_row),
        cmocka_unit_test(a_wrapper_and_a_helper_add_no_call),
        cmocka_unit_test(a_duration_tells_which_of_two_calls_has_returned),
        cmocka_unit_test(processes_that_ran_at_once_with_no_pid_are_mixed),
        cmocka_unit_test(hip_5_may_end_its_start_in_each_thread),
        cmocka_unit_test(loops_are_folded_unless_a_name_outlives_its_round),
        cmocka_unit_test(a_long_trace_keeps_its_objects_and_its_end_and_says_what_was_lost),
        cmocka_unit_test(a_capture_forks_and_joins_and_what_is_made_up_comes_before_it),
        cmocka_unit_test(a_node_follows_the_latest_ones_and_a_hidden_one_is_a_comment),
        cmocka_unit_test(what_needs_the_result_of_a_call_that_is_left_out_goes_with_it),
        cmocka_unit_test(a_capture_that_is_given_hidden_dependencies_stays_joined),
        cmocka_unit_test(a_pool_is_one_that_was_created_or_else_the_devices_own),
        cmocka_unit_test(a_variable_becomes_ours_and_its_copies_fit),
        cmocka_unit_test(a_function_ends_with_its_module),
        cmocka_unit_test(managed_memory_values_and_queries_are_calls_unless_programs_lack_the_argument),
        cmocka_unit_test(a_launch_records_its_events),
        cmocka_unit_test(memory_from_a_hidden_handle_is_guessed),
        cmocka_unit_test(each_function_that_a_form_calls_last_is_read),
        cmocka_unit_test(any_order_of_lines_gives_a_program_that_parses_and_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
