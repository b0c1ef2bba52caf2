/* No secret reaches a file that hipshake writes, and a rerun has the run's options or names what it lacks. */
#include "collector/json.h"
#include "lib/base/file.h"
#include "repro/bundle/bundle.h"
#include "tests/cli/command.h"
#include "tests/test.h"

#include <ftw.h>
#include <unistd.h>

#define SOAK "soak --backend soft --out run --runs 1 --workers 1 "
#define INJECT "--inject fault,at=queue-create"
/* Every secret has this in it. */
#define MARK "madeup"

static struct error error;
static unsigned files_searched;

static void assert_clean(const char *name, const struct text *text) {
    if (memmem(text_string(text), text->length, MARK, strlen(MARK)))
        fail_msg("%s holds a secret:\n%s", name, text_string(text));
    files_searched++;
}

static int search_file(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)place;
    struct text text = {0};
    struct bundle bundle = {0};
    if (kind != FTW_F)
        return 0;
    assert_true(file_read(path, SIZE_MAX, &text, &error));
    assert_clean(path, &text);
    assert_true(!bundle_is_archive(&text) || bundle_unpack(&bundle, &text, &error));
    ARRAY_EACH (member, bundle.members)
        assert_clean(member->name, &member->bytes);
    bundle_free(&bundle);
    text_free(&text);
    return 0;
}

static void search(const char *path) {
    unsigned before = files_searched;
    assert_int_equal(nftw(path, search_file, 8, FTW_PHYS), 0);
    assert_true(files_searched > before);
}

static void search_all_forms(void) {
    static const char *const formats[] = {"text", "json", "junit", "html", "markdown"};
    char id[16];
    TEXT_SET(id, "%s", finding_text(0, "id"));
    assert_clean("stdout", &result.out);
    assert_clean("stderr", &result.err);
    search("run");
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        command_run_again("report run --format %s", formats[i]);
        assert_contains(text_string(&result.out), id);
        assert_clean(formats[i], &result.out);
    }
    file_remove_tree("merged");
    command_run_again("merge --out merged run", NULL);
    search("merged");
    assert_int_equal(command_run_again("bundle --runs 1 -o b.tar.gz run %s", id), 0);
    search("b.tar.gz");
}

TEST(no_route_brings_a_secret_into_a_run_folder_a_report_or_a_bundle) {
    write_file("job.sh", "./guest work\nset -x\nenv\n: \"$SITE\" \"$HF_TOKEN\" \"$PLAIN\" \"$WRAPPED\" \"$@\"\nset +x\n"
                         "echo \"$DEPLOY_KEY\" | tail -n 1\ncat printed\necho \"failed on $SITE with $2\"\nexit 1\n");
    write_file("printed", "Authorization: Bearer " MARK "-header\n{\"client_secret\": \"" MARK " json\"}\n"
                          "cloning https://ci:" MARK "-url@example.invalid/r\nusing ghp_" MARK "0123456789abcdefgh\n"
                          "-----BEGIN RSA PRIVATE KEY-----\n" MARK "AAAA\n-----END RSA PRIVATE KEY-----\n"
                          "max_tokens=4096 tokenizer: sentencepiece hf_hub_download PASSED: all\n");
    assert_int_equal(symlink(GUEST, "guest"), 0);
    setenv("SITE", MARK "-shell", 1);
    setenv("DEPLOY_KEY", "the first line of it\n" MARK " is the second line", 1);
    assert_int_equal(command_run(SOAK "--env HF_TOKEN=" MARK "-token --env PLAIN=" MARK "-plain --env HSA_XNACK=0 "
                                      "--env SHOWN=for-anyone --record-env SHOWN --wrap %s -- sh job.sh --api-key " MARK
                                      "-next --password=" MARK "-joined -u me:" MARK "-user s3://id:" MARK "-s3@bucket",
                                 "env WRAPPED=" MARK "-wrap"),
                     1);
    unsetenv("SITE");
    unsetenv("DEPLOY_KEY");
    assert_string_equal(finding_text(0, "signature"), "exit at sh:status-1");
    assert_contains(finding_file(0, "stderr"), "failed on <left-out:SITE> with <left-out:credential>");
    assert_contains(finding_file(0, "stderr"), "max_tokens=4096 tokenizer: sentencepiece hf_hub_download PASSED: all");
    assert_contains(finding_file(0, "stderr"), "SHOWN=for-anyone");
    assert_contains(json_get_text(result.summary, "replay_flags"),
                    "--env HF_TOKEN --env PLAIN --env HSA_XNACK=0 --env SHOWN=for-anyone --record-env SHOWN");
    assert_string_equal(json_get_text(result.summary, "wrap"), "env WRAPPED=<left-out:WRAPPED>");
    search_all_forms();
}

TEST(a_secret_in_the_last_line_is_redacted_and_no_redaction_hides_a_fault) {
    setenv("SUBJECT", "Memory access fault", 1);
    assert_int_equal(command_run(SOAK "--env PLAIN=" MARK "-plain -- sh -c %s", "echo last: $PLAIN; exit 1"), 1);
    assert_contains(finding_text(0, "detail"), "last: <left-out:PLAIN>");
    search("run");
    assert_int_equal(command_run(SOAK INJECT " -- " GUEST " work", NULL), 1);
    unsetenv("SUBJECT");
    assert_string_equal(finding_text(0, "kind"), "gpu-fault");
}

TEST(a_logs_credentials_stay_out_of_its_findings) {
    write_file("a.log", "Memory access fault by GPU node-1 (Agent handle: 0x1) on address 0x7f00. Reason: Page not "
                        "present or supervisor privilege. api_key=" MARK "-log\n");
    assert_int_equal(command_run("triage --out run a.log", NULL), 1);
    search_all_forms();
}

TEST(a_minimised_file_brings_its_options_and_names_those_that_it_lacks) {
    write_file("big.prog", "hipshake 1\nstream_create\n");
    setenv("HSA_ENABLE_SDMA", "0", 1);
    assert_int_equal(command_run("minimize " INJECT " --env PLAIN=" MARK "-plain big.prog -o small.prog", NULL), 0);
    unsetenv("HSA_ENABLE_SDMA");
    search("small.prog");
    assert_int_equal(command_run("replay small.prog --out run", NULL), 1);
    assert_contains(json_get_text(result.summary, "replay_flags"), INJECT " --env HSA_ENABLE_SDMA=0");
    assert_contains(text_string(&result.err), "The run also had --env PLAIN,");
    assert_int_equal(command_run("compare --backend soft small.prog --bisect 100% --out run", NULL), 1);
    command_run("replay --backend soft small.prog big.prog --out run", NULL);
    assert_contains(text_string(&result.err), "small.prog failed with --backend soft " INJECT);
    assert_int_equal(command_run("emit-c small.prog", NULL), 0);
    assert_contains(text_string(&result.out), "--env PLAIN");
    assert_clean("the C file", &result.out);
}

TEST(a_rerun_that_lacks_a_value_is_refused) {
    assert_int_equal(command_run(SOAK "--env NEVER_SET -- true", NULL), 2);
    assert_contains(text_string(&result.err), "NEVER_SET");
    assert_int_equal(command_run(SOAK "-- true --token <left-out:credential>", NULL), 2);
    assert_int_equal(command_run(SOAK "--wrap %s -- true", "env A=<left-out:A>"), 2);
    assert_contains(text_string(&result.err), "<left-out:A>");
}

TEST(an_option_that_takes_one_value_is_refused_if_it_is_given_twice) {
    static const char *const refused[] = {"soak --runtime a --runtime b", "soak --time 1s --time=2s",
                                          "soak --env A=1 --env A=2", "emit-c -o a.c --output b.c",
                                          "soak --soft gpus=1 --soft peer=0"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_int_equal(command_run(refused[i], NULL), 2);
        assert_contains(text_string(&result.err), "is given twice");
    }
    assert_int_equal(command_run("soak --help --time 1s --time 1s --env A=1 --env AB=2 --known shipped "
                                 "--known /dev/null " INJECT " --inject corrupt,at=copy",
                                 NULL),
                     0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_route_brings_a_secret_into_a_run_folder_a_report_or_a_bundle),
        cmocka_unit_test(a_secret_in_the_last_line_is_redacted_and_no_redaction_hides_a_fault),
        cmocka_unit_test(a_logs_credentials_stay_out_of_its_findings),
        cmocka_unit_test(a_minimised_file_brings_its_options_and_names_those_that_it_lacks),
        cmocka_unit_test(a_rerun_that_lacks_a_value_is_refused),
        cmocka_unit_test(an_option_that_takes_one_value_is_refused_if_it_is_given_twice),
    };
    return cmocka_run_group_tests(tests, command_set_up, command_tear_down);
}
