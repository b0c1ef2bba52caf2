#include "collector/run/environment.h"
#include "tests/test.h"

TEST(only_the_runtimes_variables_are_kept_and_none_that_may_be_a_secret) {
    json_t *kept = environment_variables(
        (char *[]){"HIP_VISIBLE_DEVICES=0", "HSA_XNACK=1", "CUDA_VISIBLE_DEVICES=", "AMD_LOG_LEVEL=3", "PATH=/bin",
                   "GITHUB_TOKEN=x", "AMD_ARTIFACTS_LOGIN=x", "CUDA_REPO_TOKEN=x", "HIP_api_key=x",
                   "HSA_MIRROR=https://user:x@host", "SHIP_TO=x", "HIP_PAT=x", "CUDA_API_PWD=x", NULL});
    json_t *expected = json_pack("{ssssssss}", "HIP_VISIBLE_DEVICES", "0", "HSA_XNACK", "1", "CUDA_VISIBLE_DEVICES", "",
                                 "AMD_LOG_LEVEL", "3");
    assert_true(json_equal(kept, expected));
    json_decref(kept);
    json_decref(expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_runtimes_variables_are_kept_and_none_that_may_be_a_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
