#!/usr/bin/env bash
# The generated pages are current, and every link to a page leads somewhere.
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tests/install/common.sh
source "$here/../install/common.sh"

test_the_pages_of_operations_and_rules_are_what_the_rows_give() {
    local page
    for page in operations rules; do
        "$build/tests/docs/print_reference" $page >$page.md
        diff -u "$root/docs/reference/$page.md" $page.md ||
            fail "docs/reference/$page.md is stale. Run: cmake --build $build --target reference-pages"
    done
}

test_every_link_leads_to_a_file_and_a_heading() {
    expect 0 python3 "$here/check_links.py" "$root"/{README,CHANGELOG}.md "$root"/docs/*.md "$root"/docs/reference/*.md
}

test_a_link_to_a_missing_file_or_heading_is_named() {
    # shellcheck disable=SC2016 # the backquotes are Markdown's
    printf '%s\n' '# The `--first` one' '[a](#the---first-one) [b](page.md#second) [c](other.md)' >page.md
    expect 1 python3 "$here/check_links.py" page.md
    [[ $output == $'page.md:2: page.md#second leads nowhere\npage.md:2: other.md leads nowhere' ]] || fail "$output"
}

run_tests
