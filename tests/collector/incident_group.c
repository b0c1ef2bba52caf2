#include "collector/attribution/incident_group.h"
#include "collector/json.h"
#include "lib/base/clock.h"
#include "tests/test.h"

enum { WORKERS = 3 };

/* The first `hits` of three workers fail, `gap` apart. Returns the incidents. */
static uint64_t incidents_of(const char *kind, bool injected, int hits, uint64_t gap) {
    struct incident_group groups = {0};
    for (int worker = 1; worker <= hits; worker++) {
        json_t *line = json_pack("{sssssbsi}", "id", "a", "kind", kind, "injected", injected, "worker", worker);
        for (int other = 1; other <= WORKERS; other++)
            if (other != worker)
                json_array_append_new(json_need_array(line, "others"),
                                      json_pack("{sisb}", "worker", other, "ended", other < worker));
        incident_group_add(&groups, line, (uint64_t)worker * gap);
        json_decref(line);
    }
    incident_group_settle(&groups);
    json_t *summary = json_pack("{s[{sssi}]}", "findings", "id", "a", "count", hits);
    incident_group_apply(&groups, summary);
    uint64_t count = json_get_count(json_array_get(json_object_get(summary, "findings"), 0), "count");
    json_decref(summary);
    incident_group_free(&groups);
    return count;
}

TEST(a_hang_of_the_device_is_one_incident_for_all_who_notice_it) {
    assert_int_equal(incidents_of("gpu-hang", false, 3, 500 * MILLISECOND), 1);
    assert_int_equal(incidents_of("gpu-hang", false, 2, 500 * MILLISECOND), 1);
    assert_int_equal(incidents_of("gpu-hang", false, 3, 5 * SECOND), 3);
}

TEST(faults_are_one_incident_only_if_they_hit_everyone_at_once) {
    assert_int_equal(incidents_of("gpu-fault", false, 3, MILLISECOND), 1);
    assert_int_equal(incidents_of("gpu-fault", false, 2, MILLISECOND), 2);
    assert_int_equal(incidents_of("gpu-fault", false, 3, 500 * MILLISECOND), 3);
}

TEST(failures_that_each_process_causes_itself_are_never_one_incident) {
    assert_int_equal(incidents_of("crash", false, 3, MILLISECOND), 3);
    assert_int_equal(incidents_of("gpu-fault", true, 3, MILLISECOND), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hang_of_the_device_is_one_incident_for_all_who_notice_it),
        cmocka_unit_test(faults_are_one_incident_only_if_they_hit_everyone_at_once),
        cmocka_unit_test(failures_that_each_process_causes_itself_are_never_one_incident),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
