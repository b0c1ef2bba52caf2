/* Real threads, each of which follows a script: a digit waits for that turn, and a letter is written down. */
#include "stress/chaos/turns.h"

#include "lib/base/clock.h"
#include "tests/test.h"

#include <pthread.h>

static const _Atomic bool never;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static char written[32];
static _Atomic unsigned length;
static const char *const *scripts;

/* '[' and ']' take and release the mutex, and '!' makes the next wait a stall. */
static void *follow(void *argument) {
    unsigned seat = (unsigned)(uintptr_t)argument;
    turns_join(seat);
    for (const char *at = scripts[seat]; *at; at++) {
        if (*at >= '1' && *at <= '9') {
            turns_set(seat, (uint32_t)(*at - '0'));
            turns_wait(seat, at > scripts[seat] && at[-1] == '!');
        } else if (*at == '[') {
            pthread_mutex_lock(&mutex);
        } else if (*at == ']') {
            pthread_mutex_unlock(&mutex);
        } else if (*at != '!') {
            written[length++] = *at;
        }
    }
    turns_leave(seat);
    return NULL;
}

static const char *run(const char *const list[3]) {
    pthread_t threads[3];
    scripts = list;
    length = 0;
    memset(written, 0, sizeof written);
    turns_begin(3, &never, 3);
    for (uintptr_t i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, follow, (void *)i), 0);
    for (size_t i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return written;
}

TEST(threads_go_on_in_the_order_of_their_turns) {
    for (int i = 0; i < 100; i++)
        assert_string_equal(run((const char *[]){"3c5e", "1a6f", "2b4d"}), "abcdef");
}

TEST(a_held_thread_that_has_the_lock_goes_first_and_the_others_still_wait) {
    unsigned before = turns_blockings();
    assert_string_equal(run((const char *[]){"1[a!9c]", "2b[d]", "3e"}), "abcde");
    assert_int_equal(turns_blockings(), before + 1);
}

TEST(a_thread_that_is_blocked_with_nobody_held_lets_the_next_go_on) {
    assert_string_equal(run((const char *[]){"1[a3c]", "2b[d]", ""}), "abcd");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_go_on_in_the_order_of_their_turns),
        cmocka_unit_test(a_held_thread_that_has_the_lock_goes_first_and_the_others_still_wait),
        cmocka_unit_test(a_thread_that_is_blocked_with_nobody_held_lets_the_next_go_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
