#!/usr/bin/env bash
# --chaos and schedules, with HIP 6.3.3's race on a freed range of addresses (defect 5).
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tests/install/common.sh
source "$here/../install/common.sh"

ulimit -c 0

# write_program LINES: with ';' for a newline
write_program() { tr ';' '\n' <<<"hipshake 1;$1" >a.prog; }

# run STATUS COMMAND ARGUMENT...: into run/
run() {
    rm -rf run
    expect "$1" timeout 200 "$hipshake" "$2" --backend soft --out run "${@:3}"
    output=$(tr -s ' \n' ' ' <<<"$output")
}

has() { jq --exit-status "$1" run/summary.json >/dev/null || fail "this doesn't hold: $1"$'\n'"$output"; }

is_one_race() { has '.findings | length == 1 and .[0].kind == "race"'; }

# The stall is from another build, so its place is searched for.
race='thread 0;turn 1;e = event_create;p = reserve size=1gran;stall until=3 hip=0x10 build=0x1;'
race+='address_free addr=p size=1gran;thread 1;turn 2;n = mem_info;q = reserve size=1gran;turn 4;'
race+='address_free addr=q size=1gran'

test_a_schedule_makes_a_race_repeat_and_the_other_commands_keep_it() {
    local id
    write_program "$race"
    run 1 replay a.prog --runs 10
    printed "are from another build"
    printed "hipMemAddressFree was held in thread 0"
    printed "Meanwhile thread 1 called hipMemGetInfo, hipMemAddressReserve."
    printed "It has shown as"
    is_one_race
    has '.findings[0].count == 10'
    id=$(jq -r '.findings[0].id' run/summary.json)

    expect 0 "$hipshake" minimize run "$id" --jobs 2 -o small.prog --json
    expect 0 grep -c '^stall until=.* race=0x' small.prog
    expect 1 grep -E 'event_create|mem_info|repeat' small.prog
    expect 0 "$hipshake" accept run --to known.txt
    run 0 replay small.prog --known known.txt
    has ".findings[0] | .id == \"$id\" and .known"

    expect 0 "$hipshake" bundle run "$id" --program small.prog --runs 2 -o small.tar.gz
    expect 1 "$hipshake" replay small.tar.gz --out again
    printed "$id"

    grep -v '^stall' small.prog >plain.prog
    run 0 replay plain.prog
    run 0 replay small.prog --soft va-reuse=0
    expect 0 grep -A1 '^thread 1' small.prog
    printed "turn"

    expect 0 "$hipshake" emit-c --style minimal small.prog -o a.c
    cc -Wall -Wextra -Werror -D__HIP_PLATFORM_AMD__ -I"$runtimes/hip-7.2.4/include" a.c \
        -L"$ROCM_PATH/lib" "-Wl,-rpath,$ROCM_PATH/lib" -lamdhip64 -pthread
    # A sanitized softgpu can't be preloaded into a plain program.
    [[ ${ASAN_OPTIONS:-} ]] ||
        expect '(1|134|139)' timeout 100 env "LD_PRELOAD=$build/libexec/hipshake/libhipshake-softgpu.so" ./a.out
}

test_a_soak_with_threads_finds_the_race_by_itself() {
    # The shipped list would keep the stalls out of the race.
    printf 'hipshake-known 1\nkind=wrong-status op=reserve rule=reserve.align-honoured\n' >known.txt
    run 1 soak --profile vmm --ops reserve,address_free --threads 3 --workers 2 --seed 1 --time 3m --fail-fast \
        --known known.txt
    has '.findings | map(select(.known | not))[0] | .kind == "race" and .op == "address_free" and .class == "valid"'
    expect 0 grep '^stall until=.* race=0x' run/findings/*/program.prog
}

# A thread is held as it destroys its per-thread stream, and the other blocks on that stream inside defect 10's window.
test_a_known_race_is_recognised_from_its_other_side() {
    local place=hip=0x3f8c0c,0x4044b0,0x3c7e29,0x3cada9,0x3d7b3d,0x308909,0xe37ee
    local calls='d = malloc_async size=4;fill addr=d size=4 stream=per_thread'
    write_program "thread 0;turn 1;p = malloc_async size=4;thread 1;$calls;stall until=2 $place build=0x2ea85910"
    run 0 replay a.prog --heap guard --known shipped
    is_one_race
    has '.findings[0].defect.row == "10"'
}

# The two programs hold different threads of defect 78. With that --hang-after, only a circle of locks can end a run.
test_a_deadlock_is_seen_at_once_and_is_one_finding_from_either_side() {
    local stall='stall until=3 hip=0x2afe83 build=0x1a4adb9a' options=(--runtime "$runtimes/hip-7.2.4" --hang-after 1h)
    run 1 replay "$here/../../corpus/defects/first-pool-allocation-deadlock.prog" "${options[@]}"
    printed "each waited for a lock that the other had"
    has '.findings | length == 1 and .[0].fields.reason == "deadlock" and .[0].defect.row == "78"'
    local start='s = stream_create flags=nonblocking;barrier b'
    write_program "thread 0;$start;turn 2;p = malloc_async size=64 stream=s;thread 1;$start;turn 1;$stall;stream_sync stream=s"
    run 1 replay a.prog "${options[@]}"
    printed "hipStreamSynchronize was held in thread 1"
    has '.findings | length == 1 and .[0].defect.row == "78"'
}

test_a_crash_that_any_holder_of_a_lock_brings_about_keeps_its_own_signature() {
    run 1 replay "$here/../../corpus/defects/registration-meets-held-lock.prog"
    printed "was held in thread 0"
    has '.findings | length == 1 and .[0].kind == "crash" and .[0].defect.row == "79"'
}

# The other thread's first stream compiles kernels, and LLVM then asks for SIGTRAP.
test_a_breakpoint_works_while_another_thread_compiles() {
    local stall='stall until=3 hip=0x368510 by=breakpoint visit=2 build=0x2ea85910'
    local calls='repeat 5000;p = reserve size=1gran;address_free addr=p size=1gran;end'
    write_program "thread 0;turn 3;$stall;device_count;$calls;thread 1;turn 3;s = stream_create"
    run 0 replay a.prog --start cold --soft va-reuse=0 --runs 3
}

test_a_failure_that_needs_no_stall_is_no_race() {
    write_program 'thread 0;turn 1;stall until=3 visit=2;p = malloc size=64;retain addr=p;thread 1;turn 2;mem_info'
    run 1 replay a.prog
    has '.findings | length == 1 and .[0].kind == "crash" and .[0].op == "retain"'
    expect 1 grep '^stall' run/findings/*/program.prog
}

# The other thread's loop lasts longer than a call may.
test_a_stall_is_no_hang() {
    local calls='repeat 30000;p = reserve size=1gran;address_free addr=p size=1gran;end'
    write_program "thread 0;turn 1;device_count;stall until=3 visit=1;e = event_create;thread 1;turn 2;$calls"
    run 0 replay a.prog --hang-after 1s --start warm
}

test_a_command_is_held_too() {
    run 0 soak --chaos --workers 1 --runs 2 -- "$build/tests/cli/guest" work
    run 1 soak --chaos --workers 1 --runs 2 -- "$build/tests/cli/guest" crash-late
    has '.findings | length == 1 and .[0].fields.reason == "SIGSEGV"'
    printed "The last stall of --chaos"
    has '.replay_flags | contains("--chaos")'
}

test_options_that_cannot_hold_are_refused() {
    expect 2 "$hipshake" soak --backend cuda --chaos
    printed "only with HIP"
    expect 2 "$hipshake" soak --backend soft --chaos --no-chaos
}

run_tests
