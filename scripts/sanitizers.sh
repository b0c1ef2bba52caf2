# shellcheck shell=bash
# The environment for a -DHIPSHAKE_SANITIZE=ON build that runs over real HIP. Source it.
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/common.sh"

# No program of ours exits with this status, so a test can't mistake a report for the failure that it expects.
export ASAN_OPTIONS=exitcode=86
export UBSAN_OPTIONS=exitcode=86:print_stacktrace=1
# A crash inside HIP is a finding, and must reach the supervisor as the signal that it is.
ASAN_OPTIONS+=:handle_segv=0:handle_sigbus=0:handle_sigfpe=0
# LLVM replaces the signal stack of a thread that compiles, which ASan would then try to unmap.
ASAN_OPTIONS+=:use_sigaltstack=0
# ASan guesses wrongly where a dlopened library keeps its thread-local data, and the leak check then crashes.
ASAN_OPTIONS+=:intercept_tls_get_addr=0
# Our code is C, so these would only ever report the runtime's C++.
ASAN_OPTIONS+=:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0
suppressions=$root/scripts/leaks.supp
export LSAN_OPTIONS="print_suppressions=0:suppressions=${suppressions@Q}"

# GCC's UBSan loads a libstdc++ before HIP can load its own, and the system's may be too old for conda-forge's HIP.
mkdir -p "$runtimes/cxx"
ln -sf ../hip-6.3.3/lib/libstdc++.so.6 ../hip-6.3.3/lib/libgcc_s.so.1 "$runtimes/cxx"
export LD_LIBRARY_PATH=$runtimes/cxx${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
