#!/usr/bin/env bash
# The help, the manual page and the completion, against what the command really takes.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"
# shellcheck source=/dev/null
source <("$hipshake" help --bash)

mapfile -t commands < <("$hipshake" help | sed -n 's/^  \([a-z-]*\)  \+[a-z].*/\1/p')
((${#commands[@]} >= 15)) || fail "the usage lists only ${commands[*]}"
for command in "${commands[@]}"; do "$hipshake" help "$command" >"$scratch/$command.txt"; done

options_of() { sed -n 's/^  \(--[a-z-]*\) .*/\1/p' "$scratch/$1.txt" | xargs; }

# completes EXPECTED WORD...: the cursor is at the end of the last word.
completes() {
    COMP_WORDS=(hipshake "${@:2}")
    COMP_CWORD=$(($# - 1))
    _hipshake || true
    [[ $1 == any || ${COMPREPLY[*]} == "$1" ]] || fail "'${*:2}' completes to '${COMPREPLY[*]}', and not to '$1'"
}

test_help_takes_a_command_and_refuses_the_rest() {
    expect 0 "$hipshake" soak --help
    [[ $output == "$(<"$scratch/soak.txt")" ]] || fail "help soak differs from soak --help"
    expect 2 "$hipshake" help sook
    printed "unknown command 'sook'"
    expect 2 "$hipshake" help soak fuzz
    expect 0 "$hipshake" --version
    [[ $output =~ ^hipshake\ [0-9]+\.[0-9]+\.[0-9]+$ ]] || fail "the version is '$output'"
}

test_every_command_has_examples_that_it_takes() {
    local command examples example words
    echo "hipshake-known 1" >known.txt
    for command in "${commands[@]}"; do
        mapfile -t examples < <(sed -n "s/ > .*//; s/^  hipshake $command //p" "$scratch/$command.txt")
        ((${#examples[@]} >= 2)) || fail "$command lacks examples"
        for example in "${examples[@]}"; do
            read -ra words <<<"$example"
            expect 0 "$hipshake" "$command" --help "${words[@]}"
        done
    done
}

test_the_manual_renders_with_every_command_and_option() {
    local command listed
    "$hipshake" help --man >hipshake.1
    expect 0 mandoc -T lint -W error hipshake.1
    mandoc -T ascii hipshake.1 | sed 's/.\x08//g' >page.txt
    for command in "${commands[@]}"; do
        listed=$(sed -n "/^   hipshake $command\b/,/^   hipshake /s/^       \(--[a-z-]*\).*/\1/p" page.txt | xargs)
        [[ $listed == "$(options_of "$command")" ]] || fail "for $command, the manual has: $listed"
    done
}

test_the_reference_page_is_what_the_command_prints() {
    "$hipshake" help --markdown >options.md
    diff -u "$root/docs/reference/options.md" options.md ||
        fail "docs/reference/options.md is stale. Run: $hipshake help --markdown >$root/docs/reference/options.md"
}

test_the_reference_page_links_each_option_of_each_command_to_its_section() {
    local command listed option
    "$hipshake" help --markdown >options.md
    for command in "${commands[@]}"; do
        listed=$(sed -n "/^### $command\$/,/^##/s/^\[.*(#\(--[a-z-]*\)).*/\1/p" options.md | xargs)
        [[ $listed == "$(options_of "$command")" ]] || fail "for $command, the page has: $listed"
        for option in $listed; do grep -qx "### $option" options.md || fail "the page has no section on $option"; done
    done
}

test_each_command_names_pages_that_exist() {
    local command pages page
    for command in "${commands[@]}"; do
        pages=$(grep -o 'docs/[a-z/-]*\.md' "$scratch/$command.txt") || fail "the help of $command names no page"
        for page in $pages; do [[ -f $root/$page ]] || fail "the help of $command names $page, which doesn't exist"; done
    done
}

test_completion_offers_commands_options_and_values() {
    local command
    completes "help --help --version ${commands[*]}" ""
    completes "replay report" rep
    completes soak help so
    completes va probe ""
    completes "cuda" soak --backend c
    completes "hip cuda soft" soak --backend = ""
    completes "hip cuda soft" soak --backend =
    completes "startup streams" soak --profile st
    completes "" soak --known ""
    completes "" soak -- ./test --wor
    for command in "${commands[@]}"; do completes "$(options_of "$command")" "$command" --; done
}

test_every_value_that_completion_offers_is_taken() {
    local pair value
    for pair in soak:backend soak:class soak:format soak:heap soak:profile soak:start fuzz:engine fuzz:target; do
        completes any "${pair%:*}" "--${pair#*:}" ""
        ((${#COMPREPLY[@]} >= 3)) || fail "--${pair#*:} completes to '${COMPREPLY[*]}'"
        for value in "${COMPREPLY[@]}"; do expect 0 "$hipshake" "${pair%:*}" --help "--${pair#*:}" "$value"; done
    done
}

run_tests
