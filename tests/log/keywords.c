#include "collector/logs/keywords.h"
#include "lib/base/text.h"
#include "tests/test.h"

TEST(each_of_a_thousand_keywords_is_found_once_in_the_order_of_adding) {
    static struct log_keywords keywords;
    static char words[1000][16];
    static const char line[] = "a <word 999>, <word 0> <word 128>  <word 999> <word 1000>";
    static const size_t expected[] = {0, 128, 999};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        TEXT_SET(words[i], "<word %zu>", i);
        log_keywords_add(&keywords, words[i]);
    }
    struct log_hits hits = log_keywords_find(&keywords, line, sizeof line - 1);
    size_t number;
    assert_int_equal(hits.first, 2);
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        assert_true(log_hits_next(&hits, &number));
        assert_int_equal(number, expected[i]);
    }
    assert_false(log_hits_next(&hits, &number));
    hits = log_keywords_find(&keywords, line, 11);
    assert_false(log_hits_next(&hits, &number));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_of_a_thousand_keywords_is_found_once_in_the_order_of_adding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
