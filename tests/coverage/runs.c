/* `hipshake coverage` on real runs and corpora, and `fuzz --inject`. */
#include "collector/json.h"
#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "tests/cli/command.h"
#include "tests/releases.h"
#include "tests/test.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHROMIUM                                                                                                       \
    "chromium --headless --no-sandbox --disable-gpu --disable-background-networking --user-data-dir=profile "          \
    "--host-resolver-rules='MAP * ~NOTFOUND' 2>chromium.err "

static json_t *printed;
static struct text file;

static int coverage(const char *options) {
    char words[400];
    TEXT_SET(words, "coverage --json %s", options);
    int status = command_run_again(words, NULL);
    json_decref(printed);
    printed = json_loads(text_string(&result.out), 0, NULL);
    return status;
}

static uint64_t reached(const char *figure) {
    return json_get_count(json_object_get(printed, figure), "reached");
}

static const json_t *item_of(const char *figure, const char *name) {
    JSON_EACH (item, json_object_get(json_object_get(printed, figure), "items"))
        if (json_has_text(item, "name", name))
            return item;
    fail_msg("the report's %s lack %s", figure, name);
    return NULL;
}

static bool has_reached(const char *figure, const char *name) {
    return json_get_flag(item_of(figure, name), "reached");
}

static const char *read_file(const char *path) {
    text_clear(&file);
    assert_true(file_read(path, SIZE_MAX, &file, &(struct error){""}));
    return text_string(&file);
}

/* `fuzzed` is a campaign that ends by itself. `replayed` makes its stream through another function than the usual. */
static int set_up(void **state) {
    int status = command_set_up(state) || mkdir("one", 0700);
    write_file(
        "one/fill",
        "hipshake 1\nd = malloc size=8\nmemset addr=d size=8 value=1\nfill addr=d size=8\ncheck addr=d size=8\n");
    write_file("one/map",
               "hipshake 1\np = reserve size=1gran\nh = create size=1gran\nmap addr=p size=1gran handle=h\n");
    command_run("fuzz --backend soft --minimize --corpus one --out fuzzed", NULL);
    command_replay("", "s = stream_create via=hipStreamCreate;e = event_create");
    return status || rename("run", "replayed");
}

TEST(a_workers_functions_are_those_in_hips_own_trace) {
    write_file("trace", "");
    write_file("traced", "#!/bin/sh\nAMD_LOG_LEVEL=3 exec \"$@\" 2>>trace\n");
    assert_int_equal(chmod("traced", 0700), 0);
    assert_int_equal(command_replay("--wrap ./traced",
                                    "s = stream_create;t = stream_create via=hipStreamCreate;e = event_create;"
                                    "d = malloc size=64;fill addr=d size=64 stream=s;event_record event=e stream=s;"
                                    "host_function stream=t;check addr=d size=64 stream=s;device_sync"),
                     0);
    assert_int_equal(coverage("run"), 0);
    assert_true(reached("functions") > 10);
    const char *trace = read_file("trace");
    JSON_EACH (function, json_object_get(json_object_get(printed, "functions"), "items")) {
        char call[200];
        TEXT_SET(call, " %s (", json_get_text(function, "name"));
        if (json_get_flag(function, "reached") != (strstr(trace, call) != NULL))
            fail_msg("the trace and the report differ on%s)", call);
    }
}

TEST(the_function_is_the_one_that_was_called_and_each_other_has_its_reason) {
    assert_int_equal(coverage("replayed"), 0);
    assert_true(has_reached("functions", "hipStreamCreate"));
    assert_contains(json_get_text(item_of("functions", "hipStreamCreateWithFlags"), "reason"), "hipshake can call it");
    assert_contains(json_get_text(item_of("functions", "hipBindTexture"), "reason"), "no textures");
    assert_true(has_reached("operations", "stream_create") && !has_reached("operations", "reserve"));
    assert_true(has_reached("rules", "gen.ok") && !has_reached("rules", "reserve.ok"));
}

TEST(a_campaigns_blocks_are_its_summarys_and_add_up_by_function_and_over_time) {
    json_t *summary = json_load_file("fuzzed/summary.json", 0, NULL);
    assert_int_equal(coverage("fuzzed"), 0);
    const json_t *curve = json_object_get(json_array_get(json_object_get(printed, "runs"), 0), "curve");
    for (const char *const *key = (const char *const[]){"blocks", "rocr_blocks", NULL}; *key; key++) {
        uint64_t sum = 0, in_all = 0, last = 0;
        JSON_EACH (function, json_object_get(json_object_get(printed, *key), "items")) {
            sum += json_get_count(function, "reached");
            in_all += json_get_count(function, "in_all");
        }
        JSON_EACH (point, curve) {
            assert_true(json_get_count(point, *key) >= last);
            last = json_get_count(point, *key);
        }
        assert_true(sum > 0);
        assert_int_equal(sum, json_get_count(json_object_get(summary, "fuzz"), *key));
        assert_int_equal(sum, reached(*key));
        assert_int_equal(sum, last);
        assert_int_equal(in_all, json_get_count(json_object_get(printed, *key), "in_all"));
    }
    assert_true(json_get_count(item_of("blocks", "hipMalloc"), "at_start") > 0);
    assert_true(json_get_count(item_of("rocr_blocks", "rocr::core::Runtime::AsyncEventsLoop(void*)"), "in_all") > 0);
    json_decref(summary);
}

TEST(a_floor_passes_at_the_figure_fails_above_it_and_is_an_error_without_it) {
    char options[100];
    assert_int_equal(coverage("fuzzed"), 0);
    unsigned blocks = (unsigned)reached("blocks");
    TEXT_SET(options, "--floor blocks=%u,functions=1 fuzzed", blocks);
    assert_int_equal(coverage(options), 0);
    TEXT_SET(options, "--floor blocks=%u --floor functions=1 fuzzed", blocks + 1);
    assert_int_equal(coverage(options), 1);
    assert_contains(text_string(&result.err), "is missed by 1.");
    assert_int_equal(coverage("--floor blocks=1,functions=9999 replayed"), 3);
    assert_contains(text_string(&result.err), "blocks=1 can't be checked");
}

TEST(runs_are_united_and_so_are_those_of_a_merge_and_the_parts_of_a_resumed_run) {
    assert_int_equal(coverage("fuzzed replayed"), 0);
    assert_true(has_reached("functions", "hipStreamCreate") && has_reached("functions", "hipModuleLoadData"));
    uint64_t functions = reached("functions"), blocks = reached("blocks"), rules = reached("rules");
    assert_true(command_run("merge --out merged fuzzed replayed", NULL) < 2);
    assert_int_equal(coverage("merged"), 0);
    assert_true(reached("functions") == functions && reached("blocks") == blocks && reached("rules") == rules);

    assert_true(
        command_run("soak --backend soft --workers 1 --runs 1 --seed 1 --profile startup --start warm --out run",
                    NULL) < 2);
    assert_int_equal(coverage("--floor functions=2,rules=1 run"), 0);
    assert_false(has_reached("functions", "hipBindTexture"));
    write_file("run/reached.json", "{\"rules\": [], \"functions\": {\"hipBindTexture\": \"reached\"}}");
    assert_true(command_run_again("soak --resume run --runs 2", NULL) < 2);
    assert_int_equal(coverage("--floor functions=3,rules=1 run"), 0);
    assert_true(has_reached("functions", "hipBindTexture"));
}

TEST(a_run_of_an_earlier_release_says_what_it_lacks) {
    assert_int_equal(mkdir("old", 0700), 0);
    write_file("old/summary.json", read_file("fuzzed/summary.json"));
    assert_int_equal(coverage("--floor blocks=1,operations=1 old"), 0);
    assert_contains(text_string(&result.out), "but not its functions or rules");
    assert_int_equal(coverage("--floor rules=1 old"), 3);
    assert_null(json_object_get(printed, "functions"));
}

TEST(a_corpus_runs_past_a_crash_and_a_program_of_two_processes_counts) {
    assert_true(mkdir("corpus", 0700) == 0 && mkdir("corpus/more", 0700) == 0);
    write_file("corpus/1", read_file(CORPUS "/conform/unmap/never-mapped.prog"));
    write_file("corpus/2", "hipshake 1\ne = event_create\nevent_query event=e\n");
    write_file("corpus/more/3", "hipshake 1\nprocess 0\ndevice_count\nprocess 1\nm = mem_info\n");
    write_file("corpus/README", "These are programs.\n");
    assert_int_equal(coverage("--backend soft corpus"), 0);
    assert_true(has_reached("rules", "unmap.never-mapped") && has_reached("functions", "hipMemUnmap"));
    assert_true(json_get_count(item_of("blocks", "hipEventQuery"), "reached") > 0);
    assert_true(has_reached("functions", "hipMemGetInfo") && !has_reached("functions", "hipMemCreate"));
    assert_contains(text_string(&result.out), "The programs had 1 finding");
    assert_contains(text_string(&result.out), "It left out 1 file");
    assert_contains(text_string(&result.out), "Blocks were not measured in 1 program");
    assert_int_equal(access("hipshake-runs", F_OK), -1);
    assert_int_equal(coverage("--backend soft --time 1ms --floor functions=1 corpus"), 3);
    assert_contains(text_string(&result.err), "not every program has run: --time is up");
}

TEST(bad_input_is_refused) {
    static const char *const cases[][2] = {
        {"", "needs a run folder"},
        {"missing", "missing"},
        {"empty", "neither a run nor a program"},
        {"fuzzed/summary.json", "give the whole run folder"},
        {"--floor lines=1 fuzzed", "is not NAME=COUNT"},
        {"--floor blocks=0 fuzzed", "--floor"},
        {"--out elsewhere fuzzed", "is for running programs"},
        {"damaged", "damaged/reached.json is damaged"},
        {"fuzzed other", "another build of the runtime"},
    };
    assert_true(mkdir("empty", 0700) == 0 && mkdir("damaged", 0700) == 0 && mkdir("other", 0700) == 0);
    write_file("damaged/summary.json", read_file("fuzzed/summary.json"));
    write_file("other/summary.json", text_string(&file));
    command_edit_summary("other", "\"xxh128\": \"", "\"xxh128\": \"0");
    write_file("damaged/reached.json",
               "{\"rules\": [], \"functions\": {}, \"blocks\": {\"all\": \"10 2\", \"reached\": \"11\"}}");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(coverage(cases[i][0]), 2);
        assert_contains(text_string(&result.err), cases[i][1]);
    }
    assert_int_equal(command_run("coverage --format lcov fuzzed", NULL), 3);
    assert_contains(text_string(&result.err), "this build of HIP has no line tables");
}

TEST(chromium_shows_the_figures_the_curve_and_the_functions) {
    assert_int_equal(symlink("fuzzed", "<img src=x>"), 0);
    assert_int_equal(command_run("coverage --format html --floor functions=9999 %s", "<img src=x>"), 1);
    write_file("page.html", text_string(&result.out));
    assert_int_equal(system(CHROMIUM "--dump-dom page.html >page.dom"), 0);
    const char *page = read_file("page.dom");
    assert_contains(page, "<h1>Coverage is below a floor</h1>");
    assert_contains(page, "<polyline class=\"curve\"");
    assert_contains(page, ">hipBindTexture</td><td class=\"main\">Programs have no textures");
    assert_contains(page, "<h2 id=\"rocr_blocks\">");
    assert_contains(page, "&lt;img src=x&gt;");
    assert_null(strstr(page, "<img"));
    assert_int_equal(system(CHROMIUM "--window-size=1200,1600 --screenshot=page.png page.html"), 0);
    read_file("page.png");
    assert_true(file.length > 50000); /* a blank page takes a tenth of that */
}

static void assert_all_are_injected(const char *id) {
    assert_contains(text_string(&result.out), id);
    for (size_t i = 0; i < finding_count(); i++)
        assert_true(json_get_flag(finding_at(i), "injected"));
}

TEST(a_fault_that_is_injected_into_a_campaign_is_marked_and_replays) {
    pid_t pid = command_start("fuzz --inject fault,at=dispatch --time 60s --out run", NULL);
    for (uint64_t end = clock_now() + 60 * SECOND; !file_exists("run/findings/dc33b7ce6aea") && clock_now() < end;)
        clock_sleep(20 * MILLISECOND);
    kill(pid, SIGINT);
    assert_int_equal(command_wait(pid), 1);
    assert_all_are_injected("dc33b7ce6aea");
    assert_int_equal(command_run_again("replay --out again run dc33b7ce6aea", NULL), 1);
    assert_contains(text_string(&result.out), "dc33b7ce6aea");
}

/* The warm-up makes four dispatches, so the fault comes in the engine's process and not in a fresh one. */
TEST(an_injected_fault_that_does_not_come_back_is_marked_too) {
    assert_int_equal(command_run("fuzz --inject fault,at=dispatch,after=4 --minimize --corpus one --out run", NULL), 1);
    assert_all_are_injected("dc33b7ce6aea");
    assert_int_equal(summary_count("fuzz", "confirmed"), 0);
    assert_contains(read_file("run/unconfirmed/1.prog"), "after an injected failure");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_workers_functions_are_those_in_hips_own_trace),
        cmocka_unit_test(the_function_is_the_one_that_was_called_and_each_other_has_its_reason),
        cmocka_unit_test(a_campaigns_blocks_are_its_summarys_and_add_up_by_function_and_over_time),
        cmocka_unit_test(a_floor_passes_at_the_figure_fails_above_it_and_is_an_error_without_it),
        cmocka_unit_test(runs_are_united_and_so_are_those_of_a_merge_and_the_parts_of_a_resumed_run),
        cmocka_unit_test(a_run_of_an_earlier_release_says_what_it_lacks),
        cmocka_unit_test(a_corpus_runs_past_a_crash_and_a_program_of_two_processes_counts),
        cmocka_unit_test(bad_input_is_refused),
        cmocka_unit_test(chromium_shows_the_figures_the_curve_and_the_functions),
        cmocka_unit_test(a_fault_that_is_injected_into_a_campaign_is_marked_and_replays),
        cmocka_unit_test(an_injected_fault_that_does_not_come_back_is_marked_too),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
