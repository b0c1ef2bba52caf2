#!/usr/bin/env bash
# The short files of emit-c and the probe's file: built with each compiler, and run on HIP 6.3.3 over softgpu.
# A second argument names the one test to run.
here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tests/install/common.sh
source "$here/../install/common.sh"

ulimit -c 0
strict=(-Wall -Wextra -Werror -D__HIP_PLATFORM_AMD__)
headers=$runtimes/hip-7.2.4/include
cuda_headers=$runtimes/cuda-headers/targets/x86_64-linux/include
libraries=(-L"$ROCM_PATH/lib" "-Wl,-rpath,$ROCM_PATH/lib" -lamdhip64 -lhiprtc -pthread)
on_soft=(timeout 100 env "LD_PRELOAD=$build/libexec/hipshake/libhipshake-softgpu.so")

# write_program LINES: with ';' for a newline
write_program() { tr ';' '\n' <<<"hipshake 1;$1" >a.prog; }

# The first process of the sample has the basic operations that need no other process, but for those of VMM.
write_sample() {
    sed '/^process 1/,$d' "$here/one-device.prog" >a.prog
    sed -n '/^process 1/,/^process 2/p' "$here/one-device.prog" |
        grep -vE '^(process|send|close|kill|barrier|k =)' >>a.prog
    printf '%s\n' 'import fd=f' 'close fd=f' 'delay 1ms' 'create size=1gran location=7' >>a.prog
}

build_minimal() {
    expect 0 "$hipshake" emit-c --style minimal "$@" -o a.c
    cc "${strict[@]}" -I"$headers" a.c "${libraries[@]}"
}

# Builds the first finding of a replay of a.prog.
build_finding() {
    rm -rf run
    expect 1 timeout 100 "$hipshake" replay --backend soft --out run a.prog
    build_minimal run "$(jq -r '.findings[0].id' run/summary.json)"
}

has_at_most_40_lines() { (($(wc -l <a.c) <= 40)) || fail "this has over 40 lines:"$'\n'"$(cat a.c)"; }

test_the_sample_is_c_and_c_plus_plus_and_passes() {
    local compiler
    write_sample
    build_minimal a.prog
    expect 0 "${on_soft[@]}" ./a.out
    expect 1 "${on_soft[@]}" HIPSHAKE_SOFT_INJECT=corrupt,at=copy ./a.out
    printed "found wrong data"
    expect 1 grep -E '\?:|\)\{' a.c
    expect 0 "$hipshake" emit-c --style minimal --backend cuda a.prog -o cuda.c
    for compiler in "clang" "g++ -x c++" "clang -x c++ -std=c++17"; do
        $compiler "${strict[@]}" -I"$runtimes/hip-5.2.3/include" -fsyntax-only a.c
        $compiler "${strict[@]}" -I"$cuda_headers" -fsyntax-only cuda.c
    done
}

# Without its edge, the graph has a wrong count of dependencies.
test_graphs_and_modules_pass_and_fail() {
    local style
    for style in full minimal; do
        expect 0 "$hipshake" emit-c --style "$style" "$here/graphs.prog" -o a.c
        [[ -z $output ]] || fail "a call is left out, or isn't judged: $output"
        cc "${strict[@]}" -I"$headers" a.c "${libraries[@]}"
        expect 0 "${on_soft[@]}" ./a.out
    done
    expect 1 "${on_soft[@]}" HIPSHAKE_SOFT_INJECT=corrupt,at=copy ./a.out
    printed "found wrong data"
    sed -i /hipGraphAddDependencies/d a.c
    cc "${strict[@]}" -I"$headers" a.c "${libraries[@]}"
    expect 1 "${on_soft[@]}" ./a.out
    printed "expected count_at23 == 1"
}

# forms.c has every call. These have the checks of their results as well.
test_generated_programs_compile() {
    local backend style
    "$hipshake" generate --seed 1 --calls 2000 --class invalid --allow managed,reset,queues >a.prog
    for backend in hip cuda; do
        for style in full minimal; do
            expect 0 "$hipshake" emit-c --backend "$backend" --style "$style" a.prog -o a.c
            cc "${strict[@]}" -I"$headers" -I"$cuda_headers" -fsyntax-only a.c
        done
    done
}

test_a_crash_of_four_calls_is_short_and_crashes() {
    write_program "class = stream_create;d = malloc size=1MiB;launch grid=4 block=64 arg0=d stream=class;retain addr=d"
    build_finding
    has_at_most_40_lines
    expect 139 "${on_soft[@]}" ./a.out
    expect 1 grep hipFree a.c
    g++ -x c++ "${strict[@]}" -I"$headers" -fsyntax-only a.c
}

test_a_wrong_status_names_its_line() {
    build_minimal "$root/corpus/conform/unmap/short.prog"
    expect 1 "${on_soft[@]}" ./a.out
    printed "line $(grep -n 'hipMemUnmap(p, 8191)' a.c | cut -d : -f 1): expected hipMemUnmap(p, 8191) != hipSuccess"
}

test_a_last_check_is_a_copy_back() {
    write_program "m = pageable_alloc size=64KiB;d = malloc size=64KiB;fill addr=m size=64KiB
copy dst=d src=m size=64KiB;check addr=d size=64KiB"
    build_minimal a.prog
    expect 1 grep hiprtc a.c
    expect 0 "${on_soft[@]}" ./a.out
    expect 1 "${on_soft[@]}" HIPSHAKE_SOFT_INJECT=corrupt,at=copy ./a.out
    printed "expected holds(copy"
}

# Without the barriers, the second thread would pass a null address.
test_threads_keep_their_barriers() {
    write_program "thread 0;delay 10ms;d = malloc size=8;barrier made;barrier used;free addr=d
thread 1;barrier made;memset addr=d size=8;device_sync;barrier used"
    build_minimal a.prog
    expect 0 "${on_soft[@]}" ./a.out
    sed -i /pthread_barrier_wait/d a.c
    cc -D__HIP_PLATFORM_AMD__ -I"$headers" a.c "${libraries[@]}"
    expect 1 "${on_soft[@]}" ./a.out
}

test_what_it_cannot_show_is_refused() {
    write_program "process 0;device_sync;process 1;device_sync"
    expect 2 "$hipshake" emit-c --style minimal a.prog -o a.c
    printed "has 2 processes"
    printed "--style full"
    write_program "thread 0;repeat 2;barrier b;end;thread 1;barrier b"
    expect 2 "$hipshake" emit-c --style minimal a.prog -o a.c
    printed "the barrier 'b'"
    write_program "# 5bed277afb42 leak: handle in import;# On HIP 6.3.42134, with:;# --backend soft;device_sync"
    expect 2 "$hipshake" emit-c --style catch2 a.prog -o a.c
    printed "can't see a leak"
    [[ ! -e a.c ]] || fail "a file was written"
}

test_files_of_one_thread_build_with_mingw() {
    write_sample
    expect 0 "$hipshake" emit-c --style minimal a.prog -o a.c
    x86_64-w64-mingw32-gcc "${strict[@]}" -I"$headers" -c a.c
    { echo EXPORTS && x86_64-w64-mingw32-nm -u a.o | grep -oE '\bhip\w+'; } >hip.def
    x86_64-w64-mingw32-dlltool -d hip.def -D amdhip64_7.dll -l libamdhip64.a
    x86_64-w64-mingw32-gcc a.o -L. -lamdhip64 -o a.exe
    expect 0 "$hipshake" probe va --emit-c -o probe.c
    x86_64-w64-mingw32-gcc "${strict[@]}" probe.c -o probe.exe
}

# Prints the figures, with none of the words that name a limit.
figures() {
    grep -E '^(Our own|Phase|Ceiling|Reserv|Free|A crash)' <<<"$output" | sed -E 's/--va-cap|--vram|VA_CAP|VRAM|,//g'
}

test_the_probes_file_gives_the_figures_of_the_probe() {
    local setting shape cap expected
    for setting in "va=8GiB 1TiB" "va=8GiB,va-shared=0 1TiB" "va=8GiB 2GiB"; do
        read -r shape cap <<<"$setting"
        rm -rf run
        expect 0 timeout 100 "$hipshake" probe va --soft "$shape" --va-cap "$cap" --vram 256MiB --out run
        expected=$(figures)
        [[ $expected == *"Phase 3"* ]] || fail "the probe printed no figures"
        expect 0 "$hipshake" probe va --emit-c --va-cap "$cap" --vram 256MiB -o probe.c
        cc "${strict[@]}" probe.c -o probe -ldl
        expect 0 "${on_soft[@]}" HIPSHAKE_SOFT="$shape" LD_LIBRARY_PATH="$ROCM_PATH/lib" ./probe
        diff <(echo "$expected") <(figures) || fail "the figures differ with $setting"
    done
    expect 3 env HIP_LIBRARY=./missing.so ./probe
    expect 2 "$hipshake" probe va -o probe.c
}

# One executable has all the cases, since Catch2's main takes long to compile.
catch2_cases_pass_and_fail() {
    write_sample
    sed -i '$d' a.prog
    expect 0 "$hipshake" emit-c --style catch2 a.prog -o every.cc
    write_program "thread 0;d = malloc size=8;barrier b;thread 1;barrier b;memset addr=d size=8"
    expect 0 "$hipshake" emit-c --style catch2 a.prog -o threads.cc
    expect 0 "$hipshake" emit-c --style catch2 "$root/corpus/conform/unmap/short.prog" -o short.cc
    grep -q 'HIP_CHECK_ERROR(hipMemUnmap(p, 8191), hipErrorInvalidValue)' short.cc || fail "$(cat short.cc)"
    { echo '#define CATCH_CONFIG_MAIN' && cat every.cc threads.cc short.cc; } >all.cc
    g++ "${strict[@]}" -I"$headers" -I"$here" all.cc "${libraries[@]}"
    expect 0 "${on_soft[@]}" ./a.out '~Unit_hipMemUnmap_*'
    printed "in 2 test cases"
    expect 1 "${on_soft[@]}" ./a.out Unit_hipMemUnmap_Negative_Regression
    printed "hipMemUnmap(p, 8191)"
}

cd "$scratch"
if (($# > 1)); then "$2"; else run_tests; fi
