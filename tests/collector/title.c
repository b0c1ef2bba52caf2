#include "collector/findings/title.h"
#include "collector/json.h"
#include "collector/run/replay_flags.h"
#include "tests/test.h"

#include <string.h>

/* The text is JSON with single quotes. */
static json_t *parse(const char *text) {
    char json[1024];
    TEXT_SET(json, "%s", text);
    for (char *at = json; (at = strchr(at, '\''));)
        *at = '"';
    json_t *value = json_loads(json, 0, NULL);
    assert_non_null(value);
    return value;
}

TEST(a_title_leads_with_the_call_to_blame_or_says_what_failed) {
    static const struct {
        struct signature signature;
        const char *title;
    } cases[] = {
        {{{"crash", "SIGSEGV", "unmap.null", "unmap", [FIELD_SITE] = "libamdhip64@1a+0x5"}},
         "hipMemUnmap crashes (SIGSEGV) on a null address"},
        {{{"crash", "SIGSEGV", [FIELD_PHASE] = "exit", [FIELD_SITE] = "libamdhip64@1a+0x5"}},
         "The process crashes (SIGSEGV) at exit in libamdhip64@1a+0x5"},
        {{{"crash", "SIGABRT", [FIELD_OP] = "hipGraphLaunch"}}, "hipGraphLaunch crashes (SIGABRT)"},
        {{{"crash", "uncaught-error", "hipErrorOutOfMemory"}},
         "The process crashes (uncaught-error) with hipErrorOutOfMemory"},
        {{{"crash", "exit", [FIELD_SITE] = "make:status-2", [FIELD_TEST] = "Pool.trim"}},
         "The command make exits with status 2, in the test Pool.trim"},
        {{{"hang", "no-return", [FIELD_OP] = "stream_sync", [FIELD_INJECTED] = "true"}},
         "hipStreamSynchronize hangs, after an injected failure"},
        {{{"wrong-status", "false-success", "map.overlap", "map"}},
         "hipMemMap wrongly succeeds on a range that is already mapped"},
        {{{"wrong-status", "false-failure", "pool.ok", "pool_trim"}}, "hipMemPoolTrimTo wrongly fails"},
        {{{"wrong-data", "mapped-memory", "memset.span", "memset"}},
         "hipMemset leaves wrong data (mapped-memory), when called with a range across adjacent mappings"},
        {{{"leak", "imported-handle", "import.own-ref", "import"}},
         "hipMemImportFromShareableHandle leaks an imported handle"},
        {{{"gpu-fault", "page-not-present", [FIELD_PHASE] = "startup"}},
         "The GPU has a memory fault (page-not-present) during start-up"},
        {{{"gpu-hang", "hw-exception", [FIELD_INJECTED] = "true", [FIELD_SITE] = "softgpu:copy"}},
         "The GPU hangs (hw-exception), injected at copy"},
        {{{"gpu-exception", "ecc", [FIELD_PHASE] = "run"}}, "The GPU raises an exception (ecc)"},
        {{{"a-later-kind", "why", [FIELD_OP] = "close"}}, "close fails (why)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(title_of(&cases[i].signature, "", VENDOR_HIP).text, cases[i].title);
}

/* The detail is as release f556f60 wrote it. */
TEST(the_misuse_of_an_earlier_call_is_not_given_to_the_call_that_crashed) {
    struct signature signature = {{"crash", "SIGSEGV", "unmap.hole", "address_free"}};
    const char *detail = "SIGSEGV on address 0x8 in address_free, called with a whole, empty reservation. Before that, "
                         "unmap was called on the same object, with a range that is only partly mapped.";
    assert_string_equal(title_of(&signature, detail, VENDOR_HIP).text,
                        "hipMemAddressFree crashes (SIGSEGV) after an earlier call with a range that is only partly "
                        "mapped");
}

TEST(a_stored_finding_gets_the_names_of_its_own_backend) {
    static const char *const expected[][2] = {{"cuMemUnmap", "cuMemUnmap hangs"},
                                              {"hipMemUnmap", "hipMemUnmap hangs"},
                                              {"cuMemAlloc", "The GPU hangs (reset)"},
                                              {"hipMemcpyHtoD", "as stored"},
                                              {"", "The runtime leaks file descriptors"}};
    json_t *summary =
        parse("{'backend': 'cuda', 'kernel_log': {'events': [{'fields': {'kind': 'gpu-hang'}}]}, 'findings': ["
              "{'fields': {'kind': 'hang', 'reason': 'no-return', 'op': 'unmap'}},"
              "{'fields': {'kind': 'hang', 'reason': 'no-return', 'op': 'unmap'}, 'backend': 'soft'},"
              "{'fields': {'kind': 'gpu-hang', 'reason': 'reset'}, 'op': 'malloc'},"
              "{'fields': {'kind': 'gpu-hang'}, 'op': 'copy', 'call': 'hipMemcpyHtoD', 'title': 'as stored'},"
              "{'fields': {'kind': 'leak', 'reason': 'descriptors'}}]}");
    title_add_to_summary(summary);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        const json_t *finding = json_array_get(json_object_get(summary, "findings"), i);
        assert_string_equal(json_get_text(finding, "api"), expected[i][0]);
        assert_string_equal(json_get_text(finding, "title"), expected[i][1]);
    }
    const json_t *events = json_object_get(json_object_get(summary, "kernel_log"), "events");
    assert_string_equal(json_get_text(json_array_get(events, 0), "title"), "The GPU hangs");
    json_decref(summary);
}

#define HEADER "# 5bed277afb42 hang: no-return in free\r\n# On HIP 6.3.42134, with:\n# --backend soft --heap guard\n"

TEST(the_header_of_a_minimised_program_is_read_with_or_without_a_title) {
    static const char *const cases[][2] = {{"hipshake 1\n# hipFree hangs\r\n" HEADER, "hipFree hangs"},
                                           {"hipshake 1\n" HEADER, "no-return in free"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        json_t *header = replay_flags_read_header(cases[i][0]);
        assert_string_equal(json_get_text(header, "title"), cases[i][1]);
        assert_string_equal(json_get_text(header, "kind"), "hang");
        assert_string_equal(json_get_text(json_object_get(header, "fields"), "reason"), "no-return");
        assert_string_equal(json_get_text(header, "replay_flags"), "--backend soft --heap guard");
        json_decref(header);
    }
    assert_null(replay_flags_read_header("hipshake 1\n# A comment\n# and another\n" HEADER));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_title_leads_with_the_call_to_blame_or_says_what_failed),
        cmocka_unit_test(the_misuse_of_an_earlier_call_is_not_given_to_the_call_that_crashed),
        cmocka_unit_test(a_stored_finding_gets_the_names_of_its_own_backend),
        cmocka_unit_test(the_header_of_a_minimised_program_is_read_with_or_without_a_title),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
