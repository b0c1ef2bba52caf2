#include "collector/findings/incident_tests.h"

#include "collector/findings/circumstances.h"

#include <string.h>
#include <sys/wait.h>

static bool has_failed(const struct suite_test *test) {
    return test->result == SUITE_FAILED || test->is_running;
}

static bool is_of_gpu(const struct incident *incident) {
    return text_starts_with(incident->signature.fields[FIELD_KIND], "gpu-");
}

static bool is_exit(const struct incident *incident) {
    return signature_has(&incident->signature, FIELD_REASON, "exit");
}

/* The same fault may be printed with another address, or have been relayed in other words. */
static const struct suite_test *test_that_printed(const struct suite *suite, const char *message) {
    char start[32];
    TEXT_SET(start, "%s", message);
    const struct suite_test *alike = NULL;
    ARRAY_EACH (test, suite->tests) {
        if (*message && strstr(text_string(&test->output), message))
            return test;
        if (!alike && strstr(message, " by GPU node-") && strstr(text_string(&test->output), start))
            alike = test;
    }
    return alike;
}

static bool ran_at_last_crash(const struct suite *suite, const struct suite_test *test) {
    return suite->crashes && test->last_crash == suite->crashes;
}

enum clue { RAN_AT_GPU_FAILURE, FAILED_AT_GPU_FAILURE, FAILED_AT_CRASH, IS_RUNNING, CLUES };

/* Returns null if the clue fits no test, or several. */
static const struct suite_test *only_test(const struct suite *suite, enum clue clue) {
    const struct suite_test *found = NULL;
    ARRAY_EACH (test, suite->tests) {
        bool fits[CLUES] = {[RAN_AT_GPU_FAILURE] = test->ran_at_gpu_failure,
                            [FAILED_AT_GPU_FAILURE] = test->ran_at_gpu_failure && has_failed(test),
                            [FAILED_AT_CRASH] = ran_at_last_crash(suite, test) && has_failed(test),
                            [IS_RUNNING] = test->is_running};
        if (found && fits[clue])
            return NULL;
        found = fits[clue] ? test : found;
    }
    return found;
}

/* Of the tests that were running at a crash, and that ctest says died of that signal, this returns the last to end. It
 * is the one that was held for its backtrace. */
static const struct suite_test *test_that_crashed(const struct suite *suite, unsigned crash, const char *signal) {
    const struct suite_test *found = NULL;
    ARRAY_EACH (test, suite->tests)
        if (test->last_crash == crash && strcmp(test->ending, signal) == 0 && (!found || test->order > found->order))
            found = test;
    return found;
}

static const struct suite_test *test_of_log(const struct suite *suite, const struct log_incident *logged) {
    const struct suite_test *found = test_that_printed(suite, logged->message);
    ARRAY_EACH (test, suite->tests)
        if (!found && *test->name && strcmp(test->name, logged->context.test) == 0 && has_failed(test))
            found = test;
    return found;
}

/* `detail` is the runtime's or the framework's own line, if the finding comes from the output. */
static const struct suite_test *test_struck(const struct evidence *evidence, const struct incident *incident,
                                            const char *detail) {
    const struct suite *suite = evidence->suite;
    const struct log_facts *log = evidence->log;
    if (log->gpu_failed)
        return test_that_printed(suite, log->failure.message)
                   ?: only_test(suite, RAN_AT_GPU_FAILURE)
                   ?: only_test(suite, FAILED_AT_GPU_FAILURE)
                   ?: only_test(suite, IS_RUNNING);
    if (incident_is_hang(incident)) {
        ARRAY_EACH (test, suite->tests)
            if (test->is_running)
                return test;
        return NULL;
    }
    const struct suite_test *found = NULL;
    if (log->has_other && strcmp(detail, log->other.message) == 0)
        found = test_of_log(suite, &log->other);
    else if (!is_exit(incident))
        found = test_that_crashed(suite, suite->crashes, incident->signature.fields[FIELD_REASON])
                    ?: only_test(suite, FAILED_AT_CRASH);
    return found ?: only_test(suite, IS_RUNNING);
}

struct listing {
    const struct evidence *evidence;
    struct incident_list *list;
    const struct suite_test *test;
    const struct log_facts *log; /* of the test's own process */
};

static struct incident *add(const struct listing *listing, const char *kind, const char *reason, const char *site) {
    const struct evidence *evidence = listing->evidence;
    struct incident *incident = ARRAY_PUSH(listing->list->incidents);
    *incident = (struct incident){OUTCOME_FINDING, .of_command = true, .is_from_tests = true};
    signature_set(&incident->signature, FIELD_KIND, kind);
    signature_set(&incident->signature, FIELD_REASON, reason);
    signature_set(&incident->signature, FIELD_SITE, site);
    circumstances_set_test(&incident->signature, listing->test->name);
    TEXT_SET(incident->test, "%s", listing->test->name);
    if (WIFEXITED(evidence->wait_status))
        TEXT_SET(incident->exit_site, INCIDENT_EXIT_SITE, evidence->command, WEXITSTATUS(evidence->wait_status));
    if (*listing->log->injections[0].kind)
        incident_mark_injected(listing->log, incident);
    return incident;
}

/* It gets the signature that it would have as the command's own finding. */
static void add_logged(const struct listing *listing, const struct log_incident *logged) {
    struct incident *incident = add(listing, "", "", "");
    incident->signature = logged->signature;
    *incident->exit_site = '\0';
    signature_set(&incident->signature, FIELD_INJECTED, "");
    if (*listing->log->injections[0].kind)
        incident_mark_injected(listing->log, incident);
    memcpy(incident->symptoms, logged->symptoms, sizeof incident->symptoms);
    TEXT_SET(incident->detail, "%s", logged->message);
}

/* `inner` is the listing's test, or one inside it. Its name then stands for a failure that has no place. What fails
 * after the GPU has failed, in the same process, is that failure's effect. */
static void add_checks(const struct listing *listing, const struct suite_test *inner) {
    bool is_nested = inner != listing->test && *inner->name && strcmp(inner->name, listing->test->name) != 0;
    const char *elsewhere = is_nested ? inner->name : "";
    ARRAY_EACH (check, inner->checks) {
        if (check->follows_gpu_failure)
            continue;
        struct incident *incident = *check->place ? add(listing, INCIDENT_TEST_FAILURE, "check", check->place)
                                                  : add(listing, INCIDENT_TEST_FAILURE, "failed", elsewhere);
        TEXT_SET(incident->detail, "%s%s%s", elsewhere, is_nested ? ": " : "",
                 *check->message ? check->message : "The check printed no message.");
    }
}

/* A crash whose site is known gets the signature that it would have as the command's own finding. */
static void add_bare_failure(const struct listing *listing) {
    const struct suite_test *test = listing->test;
    const char *ending = test->ending;
    if (strcmp(ending, "timeout") == 0) {
        struct incident *incident = add(listing, "hang", "timeout", "");
        TEXT_SET(incident->detail, "ctest ended the test at its time limit.");
    } else if (text_starts_with(ending, "SIG")) {
        bool has_site = test_that_crashed(listing->evidence->suite, test->last_crash, ending) == test;
        struct incident *incident = add(listing, "crash", ending, has_site ? test->crash_site : "");
        *incident->exit_site = '\0';
        if (*incident->signature.fields[FIELD_SITE])
            *incident->signature.fields[FIELD_TEST] = '\0';
        TEXT_SET(incident->detail, "ctest reported that the test died of %s. Its stacks were not kept.", ending);
    } else {
        struct incident *incident = add(listing, INCIDENT_TEST_FAILURE, *ending ? ending : "failed", "");
        TEXT_SET(incident->detail, "%s",
                 *ending ? "ctest could not start the test."
                         : "The test was reported as failed, and the output shows no failed check.");
    }
}

static void read_output(const struct text *output, struct log_facts *log, struct suite *suite) {
    char *copy = memory_copy_string(text_string(output));
    for (char *rest = copy; rest;) {
        const char *line = strsep(&rest, "\n");
        suite_read_line(suite, line);
        log_read_line(log, line);
        if (log->gpu_failed)
            suite_note_gpu_failure(suite);
    }
    log_facts_finish(log);
    suite_finish(suite);
    free(copy);
}

/* Each of ctest's tests is a process of its own, and so is judged by its own output. */
static void list_for_process(struct listing listing, bool is_struck) {
    struct log_facts *log = memory_new(1, sizeof *log);
    struct suite inner = {0};
    size_t before = listing.list->incidents.count;
    log->is_foreign = true;
    read_output(&listing.test->output, log, &inner);
    listing.log = log;
    ARRAY_EACH (test, inner.tests)
        add_checks(&listing, test);
    bool says_more = log->has_other && !text_starts_with(log->other.signature.fields[FIELD_REASON], "SIG");
    if (!is_struck && (log->gpu_failed || says_more))
        add_logged(&listing, log->gpu_failed ? &log->failure : &log->other);
    else if (!is_struck && (*listing.test->ending || listing.list->incidents.count == before))
        add_bare_failure(&listing);
    suite_free(&inner);
    free(log);
}

/* ctest prints nothing while its tests run, so if it has hung, every test that it is still running has. */
static void add_other_hang(const struct listing *listing, const struct incident *own) {
    struct incident *incident = ARRAY_PUSH(listing->list->incidents);
    *incident = *own;
    TEXT_SET(incident->test, "%s", listing->test->name);
}

static void list_all(const struct evidence *evidence, const struct incident *own, struct incident_list *list) {
    const struct suite_test *struck = own->struck_test ? &evidence->suite->tests.items[own->struck_test - 1] : NULL;
    bool is_unexplained = is_of_gpu(own) && !struck;
    ARRAY_EACH (test, evidence->suite->tests) {
        struct listing listing = {evidence, list, test, evidence->log};
        bool is_struck = test == struck || (is_unexplained && test->ran_at_gpu_failure);
        if (test->ctest_number && test->result == SUITE_FAILED)
            list_for_process(listing, is_struck);
        else if (test->is_running && !is_struck && signature_has(&own->signature, FIELD_REASON, "no-return"))
            add_other_hang(&listing, own);
        else if (test->checks.count)
            add_checks(&listing, test);
        else if (test->result == SUITE_FAILED && !is_struck && !test->follows_gpu_failure)
            add_bare_failure(&listing);
    }
}

/* A command that passed has expected or retried whatever its tests reported. After a shortage, any test may fail. */
void incident_list_tests(const struct evidence *evidence, const struct incident *own, struct incident_list *list) {
    bool has_passed = !evidence->wait_status && !evidence->kill_reason;
    if (evidence->suite && !has_passed && !evidence->journal->shortage.imposed)
        list_all(evidence, own, list);
}

/* Whether a child crashed while only tests were running that went on to pass, as death tests do. */
static bool was_expected(const struct evidence *evidence, const struct incident *incident) {
    bool was_in_test = false;
    ARRAY_EACH (test, evidence->suite->tests) {
        bool ran_at_crash = ran_at_last_crash(evidence->suite, test);
        if ((ran_at_crash && has_failed(test)) || test->is_running)
            return false;
        was_in_test |= ran_at_crash;
    }
    return was_in_test && WIFEXITED(evidence->wait_status) &&
           signature_has(&incident->signature, FIELD_KIND, "crash") && !evidence->log->has_sanitizer_report;
}

void incident_name_test(const struct evidence *evidence, struct incident *incident, struct text *detail) {
    if (!evidence->suite)
        return;
    /* ctest's own line about a test that died says less than that test's finding will. */
    bool is_verdict = suite_is_of_ctest(evidence->suite) && strstr(text_string(detail), "***Exception");
    const struct suite_test *struck = is_verdict ? NULL : test_struck(evidence, incident, text_string(detail));
    ARRAY_EACH (test, evidence->suite->tests)
        incident->has_hung_test |= strcmp(test->ending, "timeout") == 0;
    if (struck) {
        incident->struck_test = (size_t)(struck - evidence->suite->tests.items) + 1;
        TEXT_SET(incident->test, "%s", struck->name);
        if (is_exit(incident))
            circumstances_set_test(&incident->signature, struck->name);
        return;
    }
    struct incident_list list = {0};
    if (is_verdict || is_exit(incident) || was_expected(evidence, incident))
        incident_list_tests(evidence, incident, &list);
    if (list.incidents.count) {
        list.incidents.items->has_hung_test = incident->has_hung_test;
        *incident = *list.incidents.items;
        text_clear(detail);
        text_print(detail, "%s", incident->detail);
    }
    ARRAY_FREE(list.incidents);
}
