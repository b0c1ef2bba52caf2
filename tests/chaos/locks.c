#include "stress/chaos/deadlock.h"
#include "stress/chaos/lock_order.h"
#include "tests/test.h"

static bool takes_inverted(const void *first, const void *second, uint16_t place, uint16_t *opposite) {
    lock_order_note_taken(first);
    bool is_inverted = lock_order_is_inverted(second, place, opposite);
    lock_order_note_released(first);
    return is_inverted;
}

TEST(only_the_opposite_order_of_the_same_two_locks_is_an_inversion) {
    static const char a, b, c;
    uint16_t opposite = 0;
    assert_false(takes_inverted(&a, &b, 1, &opposite));
    assert_false(takes_inverted(&a, &b, 2, &opposite));
    assert_false(takes_inverted(&b, &c, 3, &opposite));
    assert_false(takes_inverted(&a, &a, 4, &opposite));
    assert_false(takes_inverted(&a, &a, 4, &opposite));
    assert_false(lock_order_is_inverted(&a, 5, &opposite));
    assert_true(takes_inverted(&b, &a, 6, &opposite));
    assert_int_equal(opposite, 2);
}

enum { THREADS = 3 };

static pthread_mutex_t mutexes[THREADS + 1];
static pthread_barrier_t together;
static struct schedule_deadlock found;
static unsigned length_of_circle;

/* It only says that it waits, so that the test can end. */
static void *wait_for_next(void *argument) {
    size_t own = (size_t)argument;
    pthread_mutex_lock(&mutexes[own]);
    pthread_barrier_wait(&together);
    deadlock_begin_wait(&mutexes[(own + 1) % length_of_circle], &found);
    pthread_barrier_wait(&together);
    deadlock_end_wait();
    pthread_barrier_wait(&together);
    pthread_mutex_unlock(&mutexes[own]);
    return NULL;
}

static unsigned count_deadlocked(unsigned length) {
    pthread_t threads[THREADS];
    found = (struct schedule_deadlock){0};
    length_of_circle = length;
    pthread_barrier_init(&together, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, wait_for_next, (void *)i), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    pthread_barrier_destroy(&together);
    return found.count;
}

TEST(a_deadlock_is_a_closed_circle_and_has_only_the_threads_on_it) {
    assert_int_equal(count_deadlocked(THREADS + 1), 0);
    assert_int_equal(count_deadlocked(THREADS), THREADS);
    assert_int_equal(count_deadlocked(2), 2);
    assert_int_equal(count_deadlocked(1), 0); /* that thread has got its mutex */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_opposite_order_of_the_same_two_locks_is_an_inversion),
        cmocka_unit_test(a_deadlock_is_a_closed_circle_and_has_only_the_threads_on_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
