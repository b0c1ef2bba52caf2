#!/usr/bin/env bash
# --runtime with a root file system: Debian's 7.2, and container images' layouts that are put together from its files.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

newer=$(realpath "$runtimes/hip-7.2.4")
libraries=$newer/usr/lib/x86_64-linux-gnu
guest=$build/tests/cli/guest
gdb="gdb -nx -batch -ex run -ex bt --args"
unset DEBUGINFOD_URLS

# soak STATUS ROOT ARGUMENT...: one start of a command.
soak() {
    rm -rf run
    expect "$1" "$hipshake" soak --backend soft --out run --runs 1 --workers 1 --runtime "${@:2}"
}

replay() {
    printf 'hipshake 1\ndevice_count\n' >a.prog
    rm -rf run
    expect "$1" "$hipshake" replay --backend soft --out run a.prog "${@:2}"
}

# summary_has QUERY TEXT
summary_has() { [[ $(jq -r "$1" run/summary.json) == "$2" ]] || fail "$1 is not $2 in"$'\n'"$(jq .runtime run/summary.json)"; }

# image FOLDER LIBRARIES: ROCm in /opt, as AMD's packages leave it, behind absolute links. Its dependencies are in a
# folder that only ld.so.conf names. Those are links out of the image, which saves copying them.
image() {
    local rocm=/opt/rocm-9.9.9/lib file
    mkdir -p "$1"{$rocm,/opt/vendor,/etc/{alternatives,ld.so.conf.d},/usr/lib64}
    ln -s usr/lib64 "$1/lib64"
    ln -s /etc/alternatives/rocm "$1/opt/rocm"
    ln -s /opt/rocm-9.9.9 "$1/etc/alternatives/rocm"
    echo '/opt/vendor # a comment' >"$1/etc/ld.so.conf.d/vendor.conf"
    ln -sr "$2"/lib*.so* "$1/opt/vendor"
    for file in "$2"/lib{amdhip64,hsa-runtime64}.so.?; do
        cp "$file" "$1$rocm/${file##*/}.real"
        ln -s "$rocm/${file##*/}.real" "$1$rocm/${file##*/}"
    done
}

test_a_root_and_the_library_in_it_are_the_same_runtime() {
    local rocr
    rocr=$(realpath "$libraries/libhsa-runtime64.so.1")
    replay 0 --runtime "$newer"
    summary_has .runtime.rocr.path "$rocr"
    summary_has .runtime.rocr.xxh128 "$(xxhsum -H2 <"$rocr" | cut -d ' ' -f 1)"
    expect 0 "$hipshake" doctor --backend soft --runtime "$(jq -r .runtime.path run/summary.json)"
    printed "HIP 7.2."
    printed "$rocr"
}

test_a_script_and_its_children_get_the_root_and_keep_their_names() {
    cat >script <<END
#!/bin/bash -e
LD_LIBRARY_PATH=/usr/lib/x86_64-linux-gnu "$guest" work
readlink /proc/self/exe >seen
cat /proc/\$\$/comm >>seen
(exec -a alias sh -c 'echo \$0' >>seen)
awk '/libc\\.so/ { print \$6; exit }' /proc/self/maps >>seen
END
    chmod +x script
    soak 0 "$newer" -- ./script
    [[ $(xargs <seen) == "$(realpath "$(type -P readlink)") script alias $libraries/libc.so.6" ]] || fail "$(<seen)"
}

test_a_crash_has_its_site_with_and_without_a_debugger() {
    soak 1 "$newer" -- "$guest" crash-in-hip
    printed "SIGSEGV at libamdhip64@"
    mkdir temporary
    TMPDIR=$PWD/temporary soak 1 "$newer" --wrap "$gdb" -- "$guest" crash-in-hip
    printed "SIGSEGV at libamdhip64+"
    # gdb ends the stack at main, but an optimised main has left it, by a tail call.
    grep -qE 'in (main|_start) ' run/findings/*/stderr.txt || fail "gdb has no name for the program's own frame"
    [[ -z $(ls temporary) ]] || fail "the debugger's copy was left behind"
}

test_a_wrapper_keeps_this_machines_libraries() {
    # shellcheck disable=SC2016
    soak 3 "$newer" --wrap 'sh -c '\''cat /proc/$$/maps >outer; "$@"'\'' -' -- cp /proc/self/maps inner
    printed "never used the GPU"
    grep -q "$libraries/libc" inner || fail "the command did not get the root's libc"
    ! grep "$libraries" outer || fail "the wrapper got the root's libraries"
    soak 3 "$newer" --wrap 'valgrind -q --error-exitcode=7' -- true
    printed "never used the GPU"
}

test_an_images_absolute_links_lead_to_its_own_files() {
    local image="$PWD/an image: [x]"
    image "$image" "$libraries"
    rm "$image/opt/vendor/libc.so.6"
    cp "$libraries"/{libc.so.6,ld-linux-x86-64.so.2} "$image/usr/lib64"
    replay 0 --runtime "$image"
    summary_has .runtime.path "$image/opt/rocm-9.9.9/lib/libamdhip64.so.7.real"
    summary_has .runtime.rocr.path "$image/opt/rocm-9.9.9/lib/libhsa-runtime64.so.1.real"
    rm "$image"/opt/vendor/libLLVM*
    replay 3 --runtime "$image/opt/rocm/lib/libamdhip64.so.7"
    printed "libamd_comgr.so.3"
    printed "libLLVM"
    rm "$image/usr/lib64/libc.so.6"
    replay 3 --runtime "$image"
    printed "has no usable libc.so.6"
}

# This root's libc and loader would not even load, so a pass shows that neither was used.
test_a_root_with_an_older_glibc_runs_under_this_machines() {
    image older "$runtimes/hip-6.3.3/lib"
    { head -c 64 "$libraries/libc.so.6" && echo "GNU C Library stable release version 2.28."; } >older/usr/lib64/libc.so.6
    cp older/usr/lib64/{libc.so.6,ld-linux-x86-64.so.2}
    soak 0 older -- "$guest" work
    summary_has .runtime.rocr.path "$(realpath older)/opt/rocm-9.9.9/lib/libhsa-runtime64.so.1.real"
}

test_a_hip_that_asks_for_an_executable_stack_gets_one_from_a_newer_glibc() {
    image newer "$runtimes/hip-6.0.2/lib"
    cp "$libraries"/{lib{c,m}.so.6,lib{dl.so.2,pthread.so.0,rt.so.1},ld-linux-x86-64.so.2} newer/usr/lib64
    replay 0 --runtime newer
}

run_tests
