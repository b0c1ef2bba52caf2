#!/usr/bin/env bash
# scripts/install-runtime, against a small signed archive in a folder. Its packages hold only their names and versions.
# shellcheck source=tests/install/common.sh
source "$(dirname "$(readlink -f "$0")")/common.sh"

install=$root/scripts/install-runtime
archive=$scratch/archive
export GNUPGHOME=$scratch/gnupg HIPSHAKE_CACHE=cache
export HIPSHAKE_DEBIAN_MIRROR=copy:$archive HIPSHAKE_DEBIAN_KEYRING=$scratch/keys.gpg

# package SUITE NAME VERSION [DEPENDENCY]
package() {
    local tree=$scratch/trees/$2_$3 deb=pool/$2_$3.deb lists=$archive/dists/$1/main/binary-amd64
    mkdir -p "$tree"/{DEBIAN,usr/include} "$lists" "$archive/pool"
    echo "$3" >"$tree/usr/include/$2"
    printf '%s\n' "Package: $2" "Version: $3" "Architecture: amd64" "Maintainer: none" "Description: none" \
        ${4:+"Depends: $4"} >"$tree/DEBIAN/control"
    dpkg-deb -Znone --build "$tree" "$archive/$deb" >/dev/null
    {
        cat "$tree/DEBIAN/control"
        printf '%s\n' "Filename: $deb" "Size: $(wc -c <"$archive/$deb")" "SHA256: $(hash_of "$archive/$deb")" ""
    } >>"$lists/Packages"
}

hash_of() { sha256sum <"$1" | cut -d ' ' -f 1; }

# release SUITE MAJOR VERSION
release() {
    local name folder=$archive/dists/$1 list=main/binary-amd64/Packages
    package "$1" "libamdhip64-$2" "$3" libhsa-runtime64-1
    for name in libhiprtc"$2" libhiprtc-builtins"$2" libamdhip64-dev libhsa-runtime{64-1,-dev} libc6-dbg; do
        package "$1" "$name" "$3"
    done
    printf '%s\n' "Suite: $1" "Date: $(date -Ru)" "Components: main" "Architectures: amd64" SHA256: \
        " $(hash_of "$folder/$list") $(wc -c <"$folder/$list") $list" | gpg --quiet --clearsign >"$folder/InRelease"
}

holds() { [[ $(<"cache/runtimes/$1") == "$2" ]] || fail "$1 is not of $2"; }

is_empty() { [[ $(ls -A cache/runtimes) == .lock ]] || fail "a failure left $(ls -A cache/runtimes)"; }

mkdir -m 700 "$GNUPGHOME"
trap 'gpgconf --kill gpg-agent; rm -rf "$scratch"' EXIT
gpg --quiet --batch --passphrase '' --quick-generate-key archive ed25519 sign
gpg --export >"$HIPSHAKE_DEBIAN_KEYRING"
package unstable tool 1 helper
package unstable helper 1
package unstable orphan 1 gone
release unstable 7 7.2.5-3
release stable 6 6.4.3-9

test_a_release_is_found_in_whichever_suite_has_it_and_installed_once() {
    "$install" 6.4.3 >other 2>&1 &
    expect 0 "$install" 6.4
    wait $!
    [[ $(grep -c ^Installing <<<"$output"$'\n'"$(<other)") == 1 ]] || fail "two at once did not install it once"
    holds hip-6.4.3/include/libhsa-runtime64-1 6.4.3-9
    holds hip-6.4.3/include/libamdhip64-dev 6.4.3-9
    HIPSHAKE_DEBIAN_MIRROR=copy:/nowhere expect 0 "$install" 6.4
    [[ $output == "$PWD/cache/runtimes/hip-6.4.3" ]] || fail "it printed $output"
}

test_further_packages_join_a_root() {
    expect 0 "$install" 7.2
    expect 0 "$install" 7.2 tool
    holds hip-7.2.5/include/helper 1
    expect 3 "$install" 7.2 orphan
    printed "Depends: gone"
    expect 0 "$install" --alone 7.2 orphan
    holds hip-7.2.5/include/orphan 1
}

test_what_cannot_be_verified_is_not_installed() {
    touch no-keys.gpg
    HIPSHAKE_DEBIAN_KEYRING=$PWD/no-keys.gpg expect 3 "$install" 6.4
    printed "is not signed"
    is_empty
    cp -r "$archive" damaged
    sed -i s/6.4.3-9/6.4.3-0/ damaged/pool/libamdhip64-dev_6.4.3-9.deb
    HIPSHAKE_DEBIAN_MIRROR=copy:$PWD/damaged expect 3 "$install" 6.4
    printed "Hash Sum mismatch"
    is_empty
}

test_a_release_that_is_not_there_is_refused() {
    expect 3 "$install" 7.2.4
    printed "was not found"
    expect 2 "$install" 9.1
    expect 2 "$install" 7.2 --option
    is_empty
}

run_tests
