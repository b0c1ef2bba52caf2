#!/usr/bin/env bash
# What users' scripts rely on: each command's options, the fields of its JSON, and the ids of findings.
# Each line of the .txt files here must still be printed. More may be. With --print NAME, it prints NAME.txt anew.
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tests/install/common.sh
source "$here/../install/common.sh"

options() {
    local command
    for command in $("$hipshake" help | sed -n 's/^  \([a-z-]*\)  .*/\1/p'); do
        "$hipshake" help "$command" | sed -n "s/^\(Usage: .*\)/\1/p; s/^  \(-[^ ]*\( [^ ]\+\)*\).*/$command \1/p"
    done
}

# json LABEL ARGUMENT...: the path and type of each field that the command prints. Keys that are data are left out.
json() {
    local status=0
    "$hipshake" "${@:2}" >"$1.json" 2>"$1.log" || status=$?
    echo "$1 exits with $status"
    jq -r --arg name "$1" 'paths as $path | (getpath($path) | type) as $type | select($type != "null") |
        ($path | map(if type == "number" then "[]" else "." + . end) | join("")) as $field |
        select($field | test("(calls_by_op|variables|environment|host|kernel_log|skipped|notes|rules[a-z_]*|neighbours|owner|owners)[.\\[]") | not) |
        "\($name) \($field) \($type)"' "$1.json" | sort -u
}

fields() {
    local soft=(--backend soft --json) crash=$root/corpus/conform/unmap/never-mapped.prog
    printf 'hipshake 1\nprocess 0\ns = stream_create\n' >stream.prog
    printf '%s\n' 'Memory access fault by GPU node-2 (Agent handle: 0x5600) on address 0x7f0000000000. Reason: Page not present or supervisor privilege.' >ci.log
    json doctor doctor "${soft[@]}"
    json fault replay "${soft[@]}" --inject fault,at=queue-create --runs 2 --out fault stream.prog
    json crash replay "${soft[@]}" --out crash "$crash"
    json soak soak "${soft[@]}" --profile startup --workers 2 --seed 1 --runs 4 --out soak
    # A soak pauses after eight failures in a row, and only then has the field backed_off.
    json command soak "${soft[@]}" --workers 1 --runs 10 --out command -- false
    json fuzz fuzz "${soft[@]}" --target mixed --class valid --known shipped --seed 1 --time 2s --out fuzz | grep -v 'findings\|exits'
    json coverage coverage --json --floor rules=1 soak
    json probe probe va "${soft[@]}" --soft va=4GiB --out probe
    json compare compare "${soft[@]}" --vary workers=1,2 --runs 2 --out compare "$crash"
    json minimize minimize "${soft[@]}" -o small.prog "$crash"
    json conform conform "${soft[@]}" "$crash"
    local runtime
    runtime=$(jq -r .runtime.path fault.json)
    json verdict verdict "${soft[@]}" --out verdict "$runtime" "$runtime" "$crash"
    json triage triage --json ci.log
    json merge merge --json --out merged fault crash
    json diff diff --json ci.log fault
    json report report --format json crash
}

ids() {
    local program
    "$hipshake" replay --backend soft --class undefined --json "$root"/corpus/crashes/direct/*/*.prog "$root"/corpus/conform/{unmap,free,access}/*.prog >run.json 2>run.log || true
    "$hipshake" triage --json "$root"/tests/log/golden/*.cases >triage.json 2>triage.log || true
    for program in run triage; do
        jq -r --arg name $program '.findings[] | "\($name) \(.id) \(.kind)"' $program.json | sort
    done
}

if [[ ${2:-} == --print ]]; then
    cd "$scratch"
    "${3:?options, fields or ids}"
    exit
fi

still_prints() {
    "$1" >now.txt
    if grep -vxFf now.txt "$here/$1.txt"; then
        fail "those lines of tests/pinned/$1.txt are no longer printed"
    fi
}

test_each_command_keeps_its_options() { still_prints options; }
test_each_command_keeps_the_fields_of_its_json() { still_prints fields; }
test_each_finding_keeps_its_id() { still_prints ids; }

run_tests
