# shellcheck shell=bash
# The environment for a -DHIPSHAKE_SANITIZE=ON build that runs over real HIP. Source it.

# No program of ours exits with this status, so a test can't mistake a report for the failure that it expects.
export ASAN_OPTIONS=exitcode=86
export UBSAN_OPTIONS=exitcode=86:print_stacktrace=1
# A crash inside HIP is a finding, and must reach the supervisor as the signal that it is.
ASAN_OPTIONS+=:handle_segv=0:handle_sigbus=0:handle_sigfpe=0
# Our code is C, so these would only ever report the runtime's C++.
ASAN_OPTIONS+=:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0
suppressions=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/leaks.supp
export LSAN_OPTIONS="print_suppressions=0:suppressions=${suppressions@Q}"
