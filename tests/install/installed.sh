#!/usr/bin/env bash
# An installation that has been moved, and its scripts. tests/bench/slurm tests the Slurm script under Slurm.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

prefix="$scratch/moved here"
scripts=$prefix/share/hipshake/scripts
unset DESTDIR HIPSHAKE
cmake --install "$build" --prefix "$scratch/first" >/dev/null
mv "$scratch/first" "$prefix"

test_every_helper_is_installed() {
    local helper
    for helper in "$build"/libexec/hipshake/*; do
        [[ -e $prefix/libexec/hipshake/${helper##*/} || $helper == */hipshake-bare ]] || fail "$helper is not installed"
    done
    expect 0 ls "$prefix"/share/{man/man1/hipshake.1,bash-completion/completions/hipshake,doc/hipshake/docs/ci.md}
}

test_a_link_to_the_command_works_and_a_copy_says_why_not() {
    mkdir bin
    ln -s "$prefix/bin/hipshake" bin/link
    cp "$prefix/bin/hipshake" bin/copy
    printf 'hipshake 1\ndevice_count\n' >a.prog
    expect 0 bin/link replay --backend soft a.prog
    expect 3 bin/copy replay --backend soft a.prog
    printed "link to it"
}

# The corpus is read before any runtime is loaded.
test_a_verdict_reads_the_installed_corpus() {
    local planted=$prefix/share/hipshake/corpus/fuzz/planted.prog
    printf 'hipshake 1\nnonsense\n' >"$planted"
    touch old.so new.so
    expect 2 "$prefix/bin/hipshake" verdict --backend soft old.so new.so
    printed "$planted:2"
    rm "$planted"
}

# On a busy machine, so short a soak may make no call.
test_the_card_report_packs_all_three_steps() {
    expect '[013]' "$scripts/card-report" --backend soft --cases unmap/twice --time 1s --out "my card"
    printed "prebuilt; their results match"
    printed "conform: exit status 0"
    [[ $output =~ "soak: exit status "[01] ]] || printed "no call was made"
    expect 0 tar --list --file "my card.tar.gz"
    for file in doctor.txt conform.txt report.html run/summary.json; do printed "my card/$file"; done
    expect 2 "$scripts/card-report" --backend soft --out "my card"
    expect 2 "$scripts/card-report" --time soon --out other
    [[ ! -e other ]] || fail "bad usage left a folder"
}

test_the_card_report_stops_where_doctor_fails() {
    expect 3 "$scripts/card-report" --backend soft --runtime none.so --out card
    printed "soak: left out"
    [[ -s card.tar.gz ]] || fail "what doctor said was not packed"
}

test_the_slurm_script_refuses_bad_usage_before_it_submits() {
    expect 2 "$scripts/slurm" --gpus 0 --out fleet -- soak
    expect 2 "$scripts/slurm" --gpus 2 --out fleet -- replay
    expect 2 "$scripts/slurm" --gpus 2 --out fleet -- soak --out run
    expect 2 "$scripts/slurm" --gpus 2 --out fleet -- soak --time soon
    printed "is not a duration"
    expect 2 "$scripts/slurm" merge fleet
    [[ ! -e fleet ]] || fail "bad usage left a folder"
}

test_a_fleet_that_lacks_a_shard_is_merged_and_does_not_pass() {
    mkdir -p fleet/corpus fleet/corpora/{0,1}
    echo 2 >fleet/count
    echo old | tee fleet/corpus/a >fleet/corpora/0/b
    echo new | tee "fleet/corpora/0/c d" >fleet/corpora/1/e
    printf 'hipshake 1\ndevice_count\n' >a.prog
    expect 0 "$prefix/bin/hipshake" replay --backend soft --out fleet/shards/0 a.prog
    expect 3 "$scripts/slurm" merge fleet
    printed "Shard 1 has not run"
    [[ -s fleet/merged/summary.json && $(sort fleet/corpus/* | xargs) == "new old" ]] || fail "it was not merged"
    cp -r fleet/shards/0 fleet/shards/1
    expect 0 "$scripts/slurm" merge fleet
}

run_tests
