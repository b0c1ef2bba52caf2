#include "collector/attribution/owner.h"
#include "collector/json.h"
#include "lib/base/random.h"
#include "lib/base/units.h"
#include "lib/program/operation.h"
#include "tests/test.h"

#define BASE UINT64_C(0x7f0000000000)
#define NOW (100 * SECOND)

static struct worker_snapshot holding(uint64_t address, uint64_t size, uint64_t born, uint64_t died) {
    struct worker_snapshot snapshot = {.worker = 1, .began = 1};
    *ARRAY_PUSH(snapshot.ranges) =
        (struct journal_range){address, size, born, died, OP_MALLOC, died ? OP_FREE : OP_NONE};
    return snapshot;
}

static void expect(json_t *owner, const char *class) {
    assert_string_equal(json_get_text(owner, "class"), class);
    json_decref(owner);
}

static void expect_within(uint64_t address, struct worker_snapshot snapshot, const char *class) {
    expect(owner_within((struct fault){address, NOW, true}, &snapshot), class);
    worker_snapshot_free(&snapshot);
}

static void expect_among(struct fault fault, struct worker_snapshot other, const char *class) {
    const struct worker_snapshot *list[] = {&other};
    expect(owner_among(fault, &(struct neighbours){{list, 1, 1}}), class);
    worker_snapshot_free(&other);
}

TEST(a_range_counts_as_it_was_at_the_moment_of_the_fault) {
    expect_within(BASE, holding(BASE + 0x800, 16, NOW - 2, 0), "live");
    expect_within(BASE, holding(BASE, 16, NOW - 2, NOW - 1), "freed");
    expect_within(BASE, holding(BASE, 16, NOW - 2, NOW + 1), "live");
    expect_within(BASE, holding(BASE, 16, NOW + 1, 0), "");
    expect_within(BASE + 4 * KIB, holding(BASE, 4 * KIB, 1, 0), "past-end");
    expect_within(BASE + 4 * MIB, holding(BASE, 4 * KIB, 1, 0), "");
}

TEST(a_reused_address_belongs_to_its_latest_holder) {
    struct worker_snapshot snapshot = holding(BASE, MIB, 1, 2);
    *ARRAY_PUSH(snapshot.ranges) = (struct journal_range){BASE, MIB, 3, 0, OP_HOST_ALLOC};
    expect_within(BASE, snapshot, "live");
}

TEST(a_match_that_chance_explains_names_nobody) {
    expect_among((struct fault){BASE, NOW, true}, holding(BASE, GIB, 1, 0), "other-worker");
    expect_among((struct fault){BASE, NOW, true}, holding(BASE, 512 * GIB, 1, 0), "unknown");
    expect_among((struct fault){BASE, NOW, false}, holding(BASE, GIB, 1, 0), "unknown");
    expect_among((struct fault){0x400000, NOW, true}, holding(0x400000, MIB, 1, 0), "unknown");
}

TEST(one_match_among_many_hits_is_chance_and_many_matches_are_not) {
    json_t *owners = json_pack("{si}", "unknown", 100);
    expect_among((struct fault){BASE, NOW, true, owners}, holding(BASE, GIB, 1, 0), "unknown");
    json_set_count(owners, "other-worker", 10);
    expect_among((struct fault){BASE, NOW, true, owners}, holding(BASE, GIB, 1, 0), "other-worker");
    json_decref(owners);
}

/* Seven neighbours with 1 GiB each, and faults at random in the terabyte over which Linux spreads them. */
TEST(the_stated_chance_is_how_often_unrelated_addresses_match) {
    enum { WORKERS = 7, FAULTS = 40000 };
    struct random random = {1};
    struct worker_snapshot workers[WORKERS];
    struct neighbours neighbours = {0};
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i] = holding(BASE + 100 * GIB * i, GIB, 1, 0);
        *ARRAY_PUSH(neighbours.workers) = &workers[i];
    }
    double matches = 0, chance = 0;
    for (int i = 0; i < FAULTS; i++) {
        json_t *owner = owner_among((struct fault){BASE + random_below(&random, TIB), NOW, true}, &neighbours);
        if (json_has_text(owner, "class", "other-worker")) {
            matches++;
            chance = json_get_real(owner, "chance");
        }
        json_decref(owner);
    }
    assert_true(matches / FAULTS > 0.8 * chance && matches / FAULTS < 1.2 * chance);
    for (size_t i = 0; i < WORKERS; i++)
        worker_snapshot_free(&workers[i]);
    ARRAY_FREE(neighbours.workers);
}

TEST(the_stored_ranges_are_few_and_cover_all_that_the_worker_held) {
    struct random random = {2};
    struct worker_snapshot fine = {.began = 1};
    for (int i = 0; i < 500; i++)
        *ARRAY_PUSH(fine.ranges) = (struct journal_range){BASE + random_below(&random, 64 * GIB),
                                                          random_between(&random, 1, 8 * MIB), 1, 0, OP_MALLOC};
    struct worker_snapshot coarse = worker_snapshot_coarsen(&fine);
    assert_true(coarse.ranges.count <= 24);
    ARRAY_EACH (range, fine.ranges) {
        json_t *owner = owner_within((struct fault){range->address + range->size - 1, NOW, true}, &coarse);
        assert_true(json_has_text(owner, "class", "live") || json_has_text(owner, "class", "among-buffers"));
        json_decref(owner);
    }
    worker_snapshot_free(&fine);
    worker_snapshot_free(&coarse);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_counts_as_it_was_at_the_moment_of_the_fault),
        cmocka_unit_test(a_reused_address_belongs_to_its_latest_holder),
        cmocka_unit_test(a_match_that_chance_explains_names_nobody),
        cmocka_unit_test(one_match_among_many_hits_is_chance_and_many_matches_are_not),
        cmocka_unit_test(the_stated_chance_is_how_often_unrelated_addresses_match),
        cmocka_unit_test(the_stored_ranges_are_few_and_cover_all_that_the_worker_held),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
