#!/usr/bin/env bash
# What an earlier release has stored must still open whole. f556f60/ holds a soak's run folder, a fuzzing campaign with
# its corpus, a known list and a bundle. That release wrote them, on softgpu, and the machine's paths and names were
# then replaced. Never make them anew: they stand for the files that users have kept.
# shellcheck disable=SC2016 # the variables in single quotes are for jq
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tests/install/common.sh
source "$here/../install/common.sh"

fault=da79b89c801f # the soak's finding, which was injected
leak=14e1ffeb27e6  # the campaign's

# holds FILE CONDITION: the condition is for jq, and has the soak and the campaign as they were stored.
holds() {
    jq --exit-status --slurpfile soaks "$here/f556f60/soak/summary.json" --slurpfile fuzzes "$here/f556f60/fuzz/summary.json" \
        --arg fault $fault --arg leak $leak "\$soaks[0] as \$soak | \$fuzzes[0] as \$fuzz | $2" "$1" >/dev/null ||
        fail "this is not true of $1: $2"$'\n'"$(cat "$1")"
}

# A run is resumed only on the same build of HIP, and conda-forge may build a release again.
copy_files() {
    cp -r "$here"/f556f60/* .
    sed -i "s/$(jq -r .runtime.xxh128 soak/summary.json)/$(xxhsum -H2 <"$ROCM_PATH/lib/libamdhip64.so.6" | cut -d ' ' -f 1)/" \
        {soak,fuzz}/summary.json
}

test_a_run_is_reported_in_every_format() {
    copy_files
    for format in text junit html markdown; do
        expect 0 "$hipshake" report --format $format soak
        printed $fault
        printed '3 of 3 trials'
        expect 0 "$hipshake" report --format $format fuzz
        printed $leak
    done
}

test_a_finding_gains_a_title_and_keeps_its_signature_and_its_junit_name() {
    local title='hipMemImportFromShareableHandle leaks an imported handle'
    copy_files
    "$hipshake" report --json fuzz >report.json
    expect 1 "$hipshake" merge --out merged fuzz
    for file in report.json merged/summary.json; do
        holds $file ".findings[0] | .title == \"$title\" and .api == \"hipMemImportFromShareableHandle\""
        holds $file '.findings[0] | .signature == $fuzz.findings[0].signature and .fields == $fuzz.findings[0].fields'
    done
    for format in text html markdown junit; do
        expect 0 "$hipshake" report --format $format fuzz
        printed "$title"
    done
    printed "name=\"leak: imported-handle in import (import.own-ref) [$leak]\""
    expect 1 "$hipshake" diff soak fuzz
    printed "$leak $title"
    expect 0 "$hipshake" emit-c fuzz $leak
    printed "$title"
}

test_the_runs_tell_their_operations_and_blocks_and_say_what_coverage_they_lack() {
    copy_files
    "$hipshake" coverage --json soak fuzz >coverage.json
    holds coverage.json '.operations.reached > 0 and .blocks.reached == $fuzz.fuzz.blocks and .functions == null'
    expect 3 "$hipshake" coverage --floor functions=1 soak
    printed 'soak has no reached.json'
}

test_the_runs_merge_with_a_new_one() {
    copy_files
    expect 1 "$hipshake" replay soak $fault --out new
    holds new/summary.json '.replayed.came_back'
    expect 1 "$hipshake" merge --out merged soak fuzz new
    holds merged/summary.json '(.runs | length) == 3 and (.findings | map({(.id): .count}) | add) == {($fault): 4, ($leak): 1}'
    expect 0 "$hipshake" merge --known known.txt --out accepted soak fuzz
    holds accepted/summary.json '[.findings[].known] == [true, true]'
}

test_the_soak_resumes_with_its_counts_and_its_known_list() {
    copy_files
    expect 0 "$hipshake" soak --resume soak --known known.txt --time 1m --runs 2
    holds soak/summary.json '.id == $soak.id and .avoided == $soak.avoided and .resume.count == 1 and .starts == 5'
    holds soak/summary.json '.findings | map([.id, .count, .known]) == [[$fault, 5, true]]'
}

test_the_campaign_resumes_and_its_corpus_still_runs() {
    copy_files
    expect 0 "$hipshake" fuzz --backend soft --minimize --no-breakpoints --corpus fuzz/corpus --known known.txt --out again
    holds again/summary.json '.fuzz.programs == $fuzz.fuzz.corpus_size and .fuzz.corpus_size > 0'
    expect 1 "$hipshake" fuzz --resume fuzz --time 1ms
    holds fuzz/summary.json '.id == $fuzz.id and .resume.count == 1 and .findings[0].id == $leak'
    holds fuzz/summary.json '.fuzz | .programs >= $fuzz.fuzz.programs and .corpus_size >= $fuzz.fuzz.corpus_size'
    holds fuzz/summary.json '$fuzz.fuzz.steered_around - .fuzz.steered_around == []'
}

test_the_campaigns_finding_and_the_bundle_replay() {
    copy_files
    expect 1 "$hipshake" replay fuzz $leak --out leak
    holds leak/summary.json '.replayed.came_back'
    expect 1 "$hipshake" replay bundle.tar.gz --out fault
    holds fault/summary.json '[.findings[].id] == [$fault]'
}

run_tests
