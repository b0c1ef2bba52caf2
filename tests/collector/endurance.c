/* A run's folder under more hits than a real run could have in a test. */
#include "collector/findings/hit.h"
#include "collector/json.h"
#include "collector/merge/diff.h"
#include "collector/merge/merge.h"
#include "collector/run/disk.h"
#include "collector/run/environment.h"
#include "collector/run/resume.h"
#include "collector/run/summary.h"
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "tests/test.h"

#include <unistd.h>

#define DISK (2 * MIB)

static char scratch[PATH_MAX];
static struct run run;
static struct known known;
static struct error error;
static struct journal *journal;
static struct log_facts facts;
static struct backtrace backtrace;
static bool in_command; /* for the hits that follow */

static int set_up(void **state) {
    (void)state;
    journal = memset(memory_new_aligned(_Alignof(struct journal), journal_size(1)), 0, journal_size(1));
    journal->thread_count = 1;
    journal->threads[0].calls[OP_MAP] = 3;
    static const char list[] = "kind=leak\n";
    bool good =
        known_parse(&known, "list", list, strlen(list), &error) && file_make_scratch(scratch, sizeof scratch, &error);
    return good ? chdir(scratch) : -1;
}

static int tear_down(void **state) {
    (void)state;
    free(journal);
    known_free(&known);
    file_remove_tree(scratch);
    return 0;
}

static void open_run(const char *folder, bool again) {
    run = (struct run){.known = &known, .disk = DISK, .setting = {"soak", "soft", .trial_unit = "start"}};
    run.notes = json_pack("{s{}}", "setup");
    assert_true((again ? run_reopen : run_open)(&run, folder, &error) && run_make_scratch(&run, &error));
    assert_true(!again || resume_run(&run, &error));
    run.ended = 1000 * SECOND;
    run.began = run.ended - run.resumed_after;
    environment_set_start(run.notes, run.began);
}

/* Returns the run's summary. The caller owns the reference. */
static json_t *close_run(void) {
    json_t *summary = run_conclude(&run);
    assert_true(folder_write_summary(run.folder.path, summary, &error));
    run_close(&run);
    return summary;
}

static void write_program(const void *context, struct text *text) {
    (void)context;
    text_print(text, "hipshake 1\ndevice_count\n");
}

/* A trial of one worker, beside the one that is to come next. */
static const struct finding *hit_now(const char *kind, unsigned site, size_t output_size) {
    struct incident incident = {OUTCOME_FINDING, "It failed.", .op = OP_MAP, .class = CLASS_INVALID,
                                .of_command = in_command};
    struct worker_snapshot own = {
        .worker = ++run.starts, .pid = (int)run.starts, .began = run.ended - 1, .ended = run.ended};
    struct worker_snapshot next = {.worker = run.starts + 1, .began = own.began};
    struct neighbours neighbours = {0};
    struct text output = {0};
    const struct finding *first;
    *ARRAY_PUSH(neighbours.workers) = &next;
    text_print(&output, "%*s", (int)output_size, "");
    signature_set(&incident.signature, FIELD_KIND, kind);
    TEXT_SET(incident.signature.fields[FIELD_SITE], "site-%u", site);
    struct evidence evidence = {.journal = journal,
                                .log = &facts,
                                .output = &output,
                                .backtrace = &backtrace,
                                .moment = run.ended,
                                .snapshot = &own,
                                .neighbours = &neighbours};
    (in_command ? &run.of_command : &run.of_programs)->counted++;
    series_add(&run.trials_over_time, run.ended - run.began, 1);
    assert_true(
        run_record(&run, &evidence, &incident, ++run.trials, (struct program_source){write_program}, &first, &error));
    ARRAY_FREE(neighbours.workers);
    text_free(&output);
    return first;
}

static const struct finding *hit(const char *kind, unsigned site, size_t output_size) {
    run.ended += 5 * SECOND;
    return hit_now(kind, site, output_size);
}

static void hang_two_at_once(void) {
    hit("gpu-hang", 0, 0);
    hit_now("gpu-hang", 0, 0);
}

static const json_t *first_finding(const json_t *summary) {
    return json_array_get(json_object_get(summary, "findings"), 0);
}

static void assert_rate(const json_t *finding, uint64_t hits, uint64_t trials) {
    assert_int_equal(json_get_count(json_object_get(finding, "rate"), "hits"), hits);
    assert_int_equal(json_get_count(json_object_get(finding, "rate"), "trials"), trials);
}

static void count_line(void *context, json_t *line) {
    (void)line;
    ++*(uint64_t *)context;
}

TEST(counts_stay_exact_in_a_run_and_its_merge_when_lines_are_dropped) {
    enum { EVENTS = 750 };
    uint64_t lines = 0;
    open_run("many", false);
    json_object_del(run.notes, "setup"); /* or each hit would wait for the disk */
    for (int i = 0; i < EVENTS; i++)
        hang_two_at_once();
    json_t *summaries[] = {close_run(), NULL};
    summaries[1] = merge_runs((char *[]){"many"}, 1, "many-merged", NULL, &error);
    assert_true(folder_read_lines("many", HITS_FILES, count_line, &lines, &error));
    assert_in_range(lines, 1, 2 * EVENTS - 100);
    assert_true(file_tree_size("many") <= DISK / 3);
    for (size_t i = 0; i < COUNT_OF(summaries); i++) {
        const json_t *finding = first_finding(summaries[i]);
        assert_int_equal(json_get_count(finding, "count"), EVENTS);
        assert_int_equal(json_get_count(finding, "workers_hit"), 2 * EVENTS);
        assert_int_equal(json_get_count(json_object_get(finding, "rate"), "hits"), 2 * EVENTS);
        assert_int_equal(json_array_size(json_object_get(finding, "more_examples")), RUN_MORE_EXAMPLES);
        JSON_EACH (example, json_object_get(finding, "more_examples")) {
            char path[PATH_MAX];
            TEXT_SET(path, "%s/%s/program.prog", json_get_text(summaries[i], "folder"), json_string_value(example));
            assert_true(file_exists(path));
        }
        json_decref(summaries[i]);
    }
}

TEST(endless_new_signatures_stay_within_the_disk_limit_and_known_ones_leave_room) {
    enum { EACH = 100 };
    size_t most = disk_most_findings(DISK), with_files = 0;
    open_run("new", false);
    for (unsigned site = 0; site < 2 * EACH; site++)
        hit(site < EACH ? "leak" : "crash", site, 50 * KIB);
    assert_true(run_check_disk(&run, &error));
    json_t *summary = close_run();
    assert_true(file_tree_size("new") <= DISK / 2);
    assert_int_equal(json_array_size(json_object_get(summary, "findings")), most);
    assert_int_equal(folder_new_findings(summary), most / 2);
    assert_int_equal(json_get_count(json_object_get(summary, "hits_left_out"), "new"), EACH - most / 2);
    assert_int_equal(json_get_count(json_object_get(summary, "hits_left_out"), "known"), EACH - most / 2);
    JSON_EACH (finding, json_object_get(summary, "findings")) {
        char path[PATH_MAX];
        TEXT_SET(path, "new/findings/%s/program.prog", json_get_text(finding, "id"));
        assert_int_equal(file_exists(path), *json_get_text(finding, "program") != '\0');
        assert_int_equal(file_exists(path), !json_get_flag(finding, "evidence_left_out"));
        with_files += file_exists(path) && !json_get_flag(finding, "known");
    }
    assert_in_range(with_files, 1, most / 2 - 1);
    json_decref(summary);
}

TEST(every_hit_is_in_the_summary_on_disk_once_it_is_recorded) {
    open_run("live", false);
    for (uint64_t count = 0; count < 3; count++) {
        json_t *summary = folder_read_summary("live", &error);
        assert_non_null(summary);
        assert_int_equal(json_get_count(first_finding(summary), "count"), count);
        assert_int_equal(hit("crash", 0, 0) != NULL, count == 0);
        json_decref(summary);
    }
    run_close(&run);
}

TEST(a_resumed_run_has_the_summary_that_it_had_and_goes_on_after_a_torn_line) {
    open_run("resumed", false);
    for (unsigned i = 0; i < 40; i++)
        hit(i % 2 ? "leak" : "crash", i % 30, 40 * KIB);
    hang_two_at_once();
    run.of_programs.clean = 7;
    json_t *before = close_run();
    assert_true(file_append("resumed/" HITS_FILE, "{\"form", 6, &error));
    open_run("resumed", true);
    assert_int_equal(run.of_programs.clean, 7);
    json_t *after = summary_of_run(&run);
    static const char *const keys[] = {"id",          "started",        "findings",     "starts",
                                       "trials",      "trials_counted", "endings",      "calls",
                                       "calls_by_op", "over_time",      "hits_left_out"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (!json_equal(json_object_get(before, keys[i]), json_object_get(after, keys[i])))
            fail_msg("'%s' differs", keys[i]);
    assert_null(hit("crash", 0, 0));
    json_decref(close_run());
    json_t *merged = merge_runs((char *[]){"resumed"}, 1, "resumed-merged", NULL, &error);
    assert_int_equal(json_get_count(first_finding(merged), "count"),
                     json_get_count(first_finding(before), "count") + 1);
    json_decref(merged);
    json_decref(before);
    json_decref(after);
}

TEST(one_incident_stays_one_across_a_resumption) {
    for (int session = 0; session < 2; session++) {
        open_run("twice", session);
        hang_two_at_once();
        json_decref(close_run());
    }
    json_t *summaries[] = {folder_read_summary("twice", &error),
                           merge_runs((char *[]){"twice"}, 1, "twice-merged", NULL, &error)};
    for (size_t i = 0; i < COUNT_OF(summaries); i++) {
        assert_int_equal(json_get_count(first_finding(summaries[i]), "count"), 2);
        assert_int_equal(json_get_count(first_finding(summaries[i]), "workers_hit"), 4);
        json_decref(summaries[i]);
    }
}

TEST(a_commands_finding_keeps_its_rate_when_there_is_no_room_for_its_example) {
    for (uint64_t part = 1; part <= 2; part++) {
        open_run("both", part > 1);
        json_object_update_new(run.notes, json_pack("{s[s]si}", "user_command", "true", "neighbours", 1));
        for (int i = 0; i < 6; i++) {
            in_command = i % 2;
            hit("crash", 0, in_command ? DISK / 4 : 0);
        }
        in_command = false;
        run.of_command.counted++;
        json_t *summary = close_run();
        assert_false(json_get_flag(first_finding(summary), "in_command"));
        assert_rate(first_finding(summary), 3 * part, 4 * part);
        json_decref(summary);
    }
    json_t *merged = merge_runs((char *[]){"both"}, 1, "both-merged", NULL, &error);
    assert_rate(first_finding(merged), 6, 8);
    json_decref(merged);
}

TEST(a_finding_is_not_called_rarer_by_a_run_whose_list_was_full) {
    json_t *summaries[2];
    for (int is_new = 0; is_new < 2; is_new++) {
        open_run(is_new ? "diff-new" : "diff-old", false);
        for (unsigned site = 1; is_new && site <= disk_most_findings(DISK); site++)
            hit("crash", site, 0);
        for (int i = 0; i < 5; i++)
            hit("crash", 0, 0);
        summaries[is_new] = close_run();
    }
    json_t *entry = json_deep_copy(first_finding(summaries[0]));
    diff_weigh_absence(entry, summaries[0], summaries[1]);
    assert_string_equal(json_get_text(entry, "evidence"), "incomplete");
    json_decref(entry);
    json_decref(summaries[0]);
    json_decref(summaries[1]);
}

TEST(a_full_list_of_findings_grows_again_with_more_disk_and_rates_count_from_then) {
    size_t most = disk_most_findings(DISK);
    open_run("full", false);
    for (unsigned site = 0; site <= most; site++)
        hit("crash", site, 0);
    json_decref(close_run());
    for (uint64_t part = 1; part <= 2; part++) {
        open_run("full", true);
        run.disk = 2 * DISK;
        hit("crash", 0, 0);
        hit("crash", (unsigned)most, 0);
        json_t *summary = close_run();
        assert_rate(first_finding(summary), 1 + part, most + 1 + 2 * part);
        assert_rate(json_array_get(json_object_get(summary, "findings"), most), part, 2 * part);
        json_decref(summary);
    }
}

TEST(of_two_copies_that_were_resumed_apart_the_longer_is_merged_in_any_order) {
    char *copies[] = {"short", "long", "short"};
    open_run("origin", false);
    hit("crash", 0, 0);
    json_t *origin = close_run();
    for (int copy = 0; copy < 2; copy++) {
        assert_true(file_make_folder(copies[copy], &error) && folder_write_summary(copies[copy], origin, &error));
        open_run(copies[copy], true);
        for (int i = 0; i <= copy; i++)
            hit("crash", 0, 0);
        json_decref(close_run());
    }
    for (int first = 0; first < 2; first++) {
        json_t *merged = merge_runs(copies + first, 2, first ? "long-first" : "short-first", NULL, &error);
        assert_int_equal(json_get_count(first_finding(merged), "count"), 3);
        json_decref(merged);
    }
    json_decref(origin);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_stay_exact_in_a_run_and_its_merge_when_lines_are_dropped),
        cmocka_unit_test(endless_new_signatures_stay_within_the_disk_limit_and_known_ones_leave_room),
        cmocka_unit_test(every_hit_is_in_the_summary_on_disk_once_it_is_recorded),
        cmocka_unit_test(a_resumed_run_has_the_summary_that_it_had_and_goes_on_after_a_torn_line),
        cmocka_unit_test(one_incident_stays_one_across_a_resumption),
        cmocka_unit_test(a_commands_finding_keeps_its_rate_when_there_is_no_room_for_its_example),
        cmocka_unit_test(a_finding_is_not_called_rarer_by_a_run_whose_list_was_full),
        cmocka_unit_test(a_full_list_of_findings_grows_again_with_more_disk_and_rates_count_from_then),
        cmocka_unit_test(of_two_copies_that_were_resumed_apart_the_longer_is_merged_in_any_order),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
