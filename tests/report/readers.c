/* Each form of the report, as the programs that read it see it: Chromium, junitparser and cmark-gfm. */
#include "lib/base/file.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <stdio.h>

#define HOSTILE                                                                                                        \
    "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>]]>&amp; `[link](http://x) | "   \
    "\033]0;x\a\xff"
#define CHROMIUM                                                                                                       \
    "chromium --headless --no-sandbox --disable-gpu --disable-background-networking --user-data-dir=profile "          \
    "--host-resolver-rules='MAP * ~NOTFOUND' 2>chromium.err "

/* What a fixed shell command prints, until the next call. It must succeed. */
static const char *output_of(const char *command) {
    static struct text text;
    char block[4096];
    FILE *pipe = popen(command, "r");
    assert_non_null(pipe);
    text_clear(&text);
    for (size_t length; (length = fread(block, 1, sizeof block, pipe));)
        text_add(&text, block, length);
    assert_int_equal(pclose(pipe), 0);
    return text_string(&text);
}

static void save_report(const char *words, const char *file) {
    assert_int_equal(command_run(words, NULL), 0);
    write_file(file, text_string(&result.out));
}

/* A soak with an injected fault; and a triage with a new finding, a known one, a missing file and markup in a log. */
static int set_up(void **state) {
    int status = command_set_up(state);
    command_run("soak --backend soft --workers 3 --runs 3 --seed 1 --inject fault,at=dispatch,min-procs=2 --out soak",
                NULL);
    write_file("<b>.log", "Memory access fault by GPU node-1 " HOSTILE " on address 0x7f0000001000. Reason: Unknown.\n"
                          "HW Exception by GPU node-1 (Agent handle: 0x1) reason :ECC\n");
    write_file("known.txt", "hipshake-known 1\nkind=gpu-exception\n");
    command_run("triage --known known.txt --out logs <b>.log missing.log", NULL);
    return status;
}

TEST(chromium_shows_the_findings_their_rates_and_the_timeline) {
    save_report("report --format html soak", "soak.html");
    const char *page = output_of(CHROMIUM "--dump-dom soak.html");
    assert_contains(page, "injected page-not-present at softgpu:dispatch");
    assert_contains(page, "It showed in ");
    assert_contains(page, "All workers around the incident");
    assert_contains(page, "<svg");
    assert_null(strstr(page, " src="));
    assert_null(strstr(page, "href=\"http"));
    output_of(CHROMIUM "--window-size=1200,1600 --screenshot=soak.png soak.html");
    struct text picture = {0};
    assert_true(file_read("soak.png", SIZE_MAX, &picture, &(struct error){0}));
    assert_true(picture.length > 50000); /* a blank page takes a tenth of that */
    text_free(&picture);
}

TEST(log_text_stays_text_in_chromium) {
    save_report("report --format html logs", "logs.html");
    const char *page = output_of(CHROMIUM "--dump-dom logs.html");
    assert_contains(page, "&lt;script&gt;document.title='ran'&lt;/script&gt;]]&gt;&amp;amp;");
    assert_contains(page, "&lt;b&gt;.log");
    assert_null(strstr(page, "<script"));
    assert_null(strstr(page, "<img"));
}

TEST(a_junit_reader_tells_failure_error_and_skip_apart) {
    save_report("report --format junit logs", "logs.xml");
    const char *cases = output_of("/usr/bin/python3 -m junitparser merge logs.xml read.xml && cat read.xml");
    assert_contains(cases, "failures=\"1\"");
    assert_contains(cases, "errors=\"1\"");
    assert_contains(cases, "skipped=\"1\"");
    assert_contains(cases, "name=\"gpu-fault: unknown [");
    assert_contains(cases, "&lt;script&gt;document.title");
    save_report("report --format junit soak", "soak.xml");
    assert_contains(output_of("/usr/bin/python3 -m junitparser merge soak.xml read.xml && cat read.xml"),
                    "name=\"gpu-fault: injected page-not-present at softgpu:dispatch [dc33b7ce6aea]\"");
}

TEST(log_text_stays_text_in_markdown_and_on_the_terminal) {
    save_report("report --format markdown logs", "logs.md");
    const char *page = output_of("cmark-gfm --unsafe -e table -e autolink logs.md");
    assert_contains(page, "<table>");
    assert_contains(page, "&lt;script&gt;");
    assert_null(strstr(page, "<script"));
    assert_null(strstr(page, "<img"));
    assert_null(strstr(page, "href=\"http"));
    assert_int_equal(command_run("report logs", NULL), 0);
    assert_null(strpbrk(text_string(&result.out), "\033\a\xff"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chromium_shows_the_findings_their_rates_and_the_timeline),
        cmocka_unit_test(log_text_stays_text_in_chromium),
        cmocka_unit_test(a_junit_reader_tells_failure_error_and_skip_apart),
        cmocka_unit_test(log_text_stays_text_in_markdown_and_on_the_terminal),
    };
    return cmocka_run_group_tests(tests, set_up, command_tear_down);
}
