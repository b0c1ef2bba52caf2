# shellcheck shell=bash
# Source it with the build folder as the first argument. Each test_* function then runs in an empty folder.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../scripts/common.sh"

# A test that names no runtime gets this one, whichever is the default.
export ROCM_PATH=$runtimes/hip-6.3.3
build=${1:?the build folder}
# shellcheck disable=SC2034 # the tests use it
hipshake=$build/hipshake
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# expect STATUS COMMAND...: leaves what it printed in `output`. STATUS is a pattern.
expect() {
    local status=0
    output=$("${@:2}" 2>&1) || status=$?
    [[ $status =~ ^$1$ ]] || fail "status $status, and not $1, from ${*:2}"$'\n'"$output"
}

printed() { [[ $output == *"$1"* ]] || fail "there is no '$1' in"$'\n'"$output"; }

run_tests() {
    local name
    for name in $(compgen -A function test_); do
        echo "$name"
        mkdir "$scratch/$name"
        cd "$scratch/$name"
        "$name"
    done
}
