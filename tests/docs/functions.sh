#!/usr/bin/env bash
# Each function that HIP exports is called or has a reason, and the page that lists the reasons is current.
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tests/install/common.sh
source "$here/../install/common.sh"

test_every_function_is_called_or_is_on_the_page_with_a_reason() {
    "$build/tests/docs/print_functions" >functions.md || fail "a function is not called, and has no reason"
    diff -u "$root/docs/reference/functions.md" functions.md ||
        fail "docs/reference/functions.md is stale. Run: cmake --build $build --target reference-pages"
}

test_a_function_that_is_called_is_not_listed_though_a_pattern_matches_it() {
    "$build/tests/docs/print_functions" >functions.md
    grep -q hipMallocMipmappedArray functions.md || fail "a function of arrays is not listed"
    if grep -w 'hipMemMapArrayAsync\|hipModuleLaunchKernel' functions.md; then
        fail "those are called, by a form and by the worker"
    fi
}

test_a_function_with_no_reason_is_named() {
    expect 1 "$build/tests/docs/print_functions" "$build/tests/coverage/libsample.so"
    [[ $output == *'sample_sign is not called, and has no reason'* ]] || fail "$output"
}

run_tests
