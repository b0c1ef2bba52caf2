/* What the HTML page shows of a stored run. */
#include "collector/json.h"
#include "collector/report/form.h"
#include "collector/report/html.h"
#include "tests/test.h"

static struct text page;

/* `trials` and `hits` are the counts in each step of the run. */
static const char *page_of(const char *backend, const char *trials, const char *hits) {
    char text[2000];
    TEXT_SET(text,
             "{\"command\": \"soak\", \"backend\": \"%s\", \"unsupported\": \"pools\", \"avoided\": [\"free.used\", "
             "\"retain.ok\"], \"over_time\": {\"step_seconds\": 1, \"trials\": [%s]}, \"findings\": [{\"id\": \"1\", "
             "\"kind\": \"crash\", \"signature\": \"SIGSEGV\", \"count\": 7, \"rate\": {\"hits\": 4, \"trials\": 8}, "
             "\"others\": [{\"op\": \"map\"}], \"in_flight\": {\"unmap\": 7}, \"over_time\": [%s]}]}",
             backend, trials, hits);
    json_t *summary = json_loads(text, 0, NULL);
    assert_non_null(summary);
    text_clear(&page);
    form_print_html(summary, &page);
    json_decref(summary);
    return text_string(&page);
}

TEST(every_family_of_calls_has_a_colour) {
    for (enum family family = 0; family <= FAMILY_CONTROL; family++) {
        char alone[48], in_list[48];
        TEXT_SET(alone, ".%s { --family: ", family_name(family));
        TEXT_SET(in_list, "\n.%s, ", family_name(family));
        if (!strstr(html_style, alone) && !strstr(html_style, in_list))
            fail_msg("page.css has no colour for %s", family_name(family));
    }
}

TEST(a_label_is_not_repeated_in_its_row_or_in_the_next) {
    const char *html = page_of("hip", "", "");
    assert_contains(html, "<dt>Signature<dd>crash: SIGSEGV");
    assert_contains(html, "<dt>Skipped<dd>as unsupported: pools");
    assert_contains(html, "<dt>Left out<dd>as a known list asks: free.used");
    assert_contains(html, "<dt><dd>as a known list asks: retain.ok");
}

TEST(a_rate_says_what_it_counts_where_that_is_not_the_hits) {
    const char *html = page_of("hip", "", "");
    assert_contains(html, ">7<td class=\"number\">50% (4 of 8 trials)<");
    assert_contains(html, "It had 7 hits in all, but the rate counts a trial once");
}

TEST(a_bar_of_the_chart_has_at_least_ten_trials_and_a_few_trials_get_no_chart) {
    const char *html = page_of("hip", "1, 9, 1, 1, 8, 1, 9, 1", "1, 0, 1, 1, 0, 0, 0, 1");
    assert_contains(html, "<title>1 of 10, from 0s</title>");
    assert_contains(html, "<title>2 of 10, from 2s</title>");
    assert_contains(html, "<title>1 of 11, from 5s</title>");
    html = page_of("hip", "1, 1, 1, 1, 1, 1, 1, 1", "1, 0, 1, 1, 0, 0, 0, 1");
    assert_null(strstr(html, "Rate over time"));
    assert_null(strstr(html, "Over time"));
}

TEST(calls_have_their_vendors_names) {
    assert_contains(page_of("hip", "", ""), "(1 in hipMemMap)");
    assert_contains(text_string(&page), "<dd>hipMemUnmap 7");
    assert_contains(page_of("cuda", "", ""), "(1 in cuMemMap)");
}

#define FAILED "Thread 5 (the one that failed)\n"
#define LEFT_OUT "  [hipshake's own frames are left out here, and backtrace.txt has them]\n"
#define LIBC "  #0  0x1 libc.so.6+0x1\n"
#define WORKER "  #1  0x2 hipshake-worker+0x2\n"
#define HANDLER "  #2  0x3 libhipshake-crash-handler.so+0x3 in on_fatal_signal\n"
#define HIP_FRAME "  #4  0x5 libamdhip64.so.6+0x5\n"

TEST(a_backtrace_begins_where_the_failure_was) {
    static const char *const cases[][2] = {
        {FAILED LIBC HANDLER LIBC HIP_FRAME WORKER, FAILED LEFT_OUT HIP_FRAME WORKER},
        {FAILED LIBC WORKER WORKER LIBC LIBC HIP_FRAME, FAILED LEFT_OUT LIBC HIP_FRAME},
        {FAILED LIBC HANDLER LIBC LIBC WORKER, FAILED LEFT_OUT LIBC WORKER},
        {FAILED LIBC WORKER LIBC WORKER "\nThread 6\n" LIBC WORKER, FAILED LEFT_OUT "\nThread 6\n" LIBC WORKER},
        {FAILED LIBC HIP_FRAME WORKER, FAILED LIBC HIP_FRAME WORKER},
        {"No backtrace.\n", "No backtrace.\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        text_clear(&page);
        html_trim_backtrace(cases[i][0], &page);
        assert_string_equal(text_string(&page), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_family_of_calls_has_a_colour),
        cmocka_unit_test(a_label_is_not_repeated_in_its_row_or_in_the_next),
        cmocka_unit_test(a_rate_says_what_it_counts_where_that_is_not_the_hits),
        cmocka_unit_test(a_bar_of_the_chart_has_at_least_ten_trials_and_a_few_trials_get_no_chart),
        cmocka_unit_test(calls_have_their_vendors_names),
        cmocka_unit_test(a_backtrace_begins_where_the_failure_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
