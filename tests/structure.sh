#!/usr/bin/env bash
# Each check of scripts/check-structure, on a small tree that passes until one thing is added to it.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/install/common.sh"

# add FILE LINE...
add() {
    mkdir -p "$(dirname "$1")"
    printf '%s\n' "${@:2}" >>"$1"
}

check() { expect "$1" "$root/scripts/check-structure" .; }

make_tree() {
    git init --quiet
    add lib/base/text.h 'struct text {' '/* A factor of the generator. */'
    add lib/program/program.h '#include "lib/base/text.h"'
    add stress/worker.c '#include "lib/program/program.h"' 'struct text {'
    add supervisor/cli/main.c '#include "collector/run/run.h"'
    check 0
}

test_an_include_that_the_table_lacks_is_refused() {
    make_tree
    add supervisor/cli/main.c '#include "stress/worker.h"'
    add repro/emit/emit.c '#include "repro/bundle/bundle.h"'
    add lib/new/new.c '#include "lib/base/text.h"'
    check 1
    printed 'supervisor/cli/main.c includes stress/worker.h'
    printed 'repro/emit/emit.c includes repro/bundle/bundle.h'
    printed 'lib/new/new.c is in no part'
}

test_a_cycle_is_named_among_folders_and_among_sub_folders() {
    make_tree
    add lib/base/text.h '#include "lib/program/program.h"'
    check 1
    printed 'in a cycle: lib/base lib/program'
    add collector/run/run.h '#include "supervisor/process/spawn.h"'
    check 1
    printed 'in a cycle: collector supervisor'
}

test_a_thirteenth_visible_folder_is_refused() {
    make_tree
    for name in .hidden {1..9}; do add "$name/file" text; done
    check 0
    add 10/file text
    check 1
    printed 'there are 13 top-level folders'
}

test_a_struct_tag_in_two_headers_is_refused() {
    make_tree
    add stress/worker.h '    struct text {'
    check 1
    printed 'struct text is defined more than once: lib/base/text.h stress/worker.h'
}

test_a_metaphor_is_refused_in_an_identifier_and_in_the_name_of_a_file() {
    make_tree
    add stress/worker.c 'int MAX_KEEPERS;'
    add stress/rehearse.c 'int count;'
    check 1
    printed 'stress/worker.c:3:int MAX_KEEPERS;'
    printed 'stress/rehearse.c'
}

test_a_thirty_first_mention_of_a_particular_operation_is_refused() {
    make_tree
    for _ in {1..15}; do add stress/worker.c 'OP_MAP, OP_UNMAP, OP_BARRIER, OP_COUNT'; done
    for file in lib/program/operations/a.c lib/program/generator/a.c tests/a.c; do add $file OP_MAP; done
    check 0
    add lib/program/program.h OP_FREE
    check 1
    printed 'mentioned 31 times'
}

run_tests
