#!/usr/bin/env bash
# No JSON key in the sources is mistyped, and check_keys.py notices each way in which one could be.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/../install/common.sh"

test_every_key_that_is_read_is_written_and_the_reverse() { expect 0 "$root/tests/json/check_keys.py" "$root"; }

test_a_mistyped_key_is_named_wherever_it_stands() {
    cp -r "$root"/{collector,repro,supervisor} .
    ln -s "$root/tests" tests
    cat >collector/mistyped.c <<'END'
static const struct option_row row = {"jitter", .summary_key = "in_an_option"};

static uint64_t helper(const json_t *object, const char *name) {
    return json_get_count(object, name);
}

void mistyped(json_t *summary) {
    static const char *const keys[] = {"trials", "in_a_list"};
    static const char *const rows[][2] = {{"in_a_row", "Its label"}};
    json_get_text(json_object_get(summary, "in_an_inner_call"), "in_a_getter");
    json_set_flag(summary, is_new ? "known" : "in_a_setter", true);
    json_pack("{sis{ss}}", "format", 1, "runtime", "in_a_pack", "its value");
    helper(summary, "in_a_helper");
    json_get_text(summary, keys[i]);
    json_get_text(summary, rows[i][0]);
    EACH_KEY (key, "seed", "in_a_loop")
        json_object_set(other, key, json_object_get(summary, key));
}
END
    expect 1 "$root/tests/json/check_keys.py" .
    for key in in_a_list in_a_row in_an_inner_call in_a_getter in_a_helper in_a_loop; do
        printed "collector/mistyped.c: mistyped: the key \"$key\" is read, but never written"
    done
    for key in in_a_setter in_a_pack in_an_option; do printed "\"$key\" is written, but never read"; done
    [[ $(grep -c '^collector/mistyped.c' <<<"$output") == 9 ]] || fail "it names other keys too"$'\n'"$output"
}

run_tests
