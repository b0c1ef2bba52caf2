# shellcheck shell=bash
# Unpacks packages of any Debian suite, with all that they need, into a root file system. Source it after common.sh.
# apt works in a folder of its own, so this needs no privileges and changes nothing else on the machine.

# Prints the first of Debian's mirrors among this machine's sources. Before an `apt-get update`, only
# its address tells it apart.
# shellcheck disable=SC2016
debian_mirror() {
    {
        apt-get indextargets --format '$(REPO_URI)' 'Label: Debian'
        apt-get indextargets --no-release-info --format '$(REPO_URI)' 'Component: main' |
            grep -E '^[^/]+//[^/]+/debian/$|/mirrors/debian\.list/$'
    } 2>/dev/null | sed -n 1p
}

# debian_keyring FOLDER: prints the path of Debian's keys. Ubuntu has them in a package, which its own keys vouch for.
debian_keyring() {
    local file=/usr/share/keyrings/debian-archive-keyring.gpg
    if [[ ! -e $file ]]; then
        (cd "$1" && quietly apt-get download debian-archive-keyring && dpkg-deb -x debian-archive-keyring_*.deb keys) ||
            die "Debian's keys are missing: install debian-archive-keyring, or set HIPSHAKE_DEBIAN_KEYRING to a copy"
        file=$1/keys$file
    fi
    echo "$file"
}

# debian_open FOLDER SUITE...: reads the suites' signed lists, and keeps apt's files in FOLDER.
# A mirror may lack a suite, so a failure isn't fatal. debian_trouble prints it if a package is then not found.
debian_open() {
    local mirror keyring suite
    debian_state=$1
    mirror=${HIPSHAKE_DEBIAN_MIRROR:-$(debian_mirror || true)}
    [[ -n $mirror ]] || die "this machine's sources have no mirror of Debian. Set HIPSHAKE_DEBIAN_MIRROR to the address of one"
    keyring=${HIPSHAKE_DEBIAN_KEYRING:-$(debian_keyring "$debian_state")} || exit
    [[ -r $keyring ]] || die "cannot read Debian's keys in $keyring"
    mkdir -p "$debian_state"/{lists,archives}/partial "$debian_state"/{none,debs}
    cp "$keyring" "$debian_state/keyring.gpg"
    touch "$debian_state/status"
    for suite in "${@:2}"; do
        echo "deb [arch=amd64 target=Packages signed-by=$debian_state/keyring.gpg] $mirror $suite main"
    done >"$debian_state/sources.list"
    # The machine's own settings still apply, for its proxy. Its hooks, pins and exceptions don't.
    cat >"$debian_state/apt.conf" <<END
#clear APT::Update;
#clear APT::Architectures;
#clear APT::Default-Release;
Dir::Etc { SourceList "$debian_state/sources.list"; SourceParts "$debian_state/none"; };
Dir::Etc { Preferences "$debian_state/none/preferences"; PreferencesParts "$debian_state/none"; };
Dir::State "$debian_state";
Dir::State { Lists "lists"; status "$debian_state/status"; };
Dir::Cache "$debian_state";
Dir::Cache { pkgcache "pkgcache.bin"; srcpkgcache ""; };
APT { Install-Recommends "false"; Get::AllowUnauthenticated "false"; Sandbox::User "root"; };
Acquire { AllowInsecureRepositories "false"; Retries "3"; };
END
    debian_complaints=$(debian_apt get -qq update 2>&1) || true
}

# Prints what went wrong in reading the lists, if anything did, to explain a package that is not found.
debian_trouble() {
    [[ -z $debian_complaints ]] || printf '\n%s\n%s' "$debian_complaints" \
        "HIPSHAKE_DEBIAN_MIRROR names another mirror, and HIPSHAKE_DEBIAN_KEYRING a file with newer keys."
}

# debian_apt get|cache ARGUMENT...
debian_apt() { LC_ALL=C "apt-$1" -c "$debian_state/apt.conf" "${@:2}"; }

# debian_find PACKAGE RELEASE: prints "VERSION SUITE" for the newest package of a release, such as 7.2 or 7.2.4.
debian_find() {
    debian_apt cache madison "$1" | awk -v release="$2" '
        !found && index($3, release) == 1 && substr($3, length(release) + 1) ~ /^[-+~.]/ {
            found = sub(/\/.*/, "", $6)
            print $3, $6
        }'
}

# debian_unpack ROOT SUITE PACKAGE...: only those packages. apt checks each against the signed list.
debian_unpack() {
    local deb
    rm -f "$debian_state"/debs/*.deb
    (cd "$debian_state/debs" && quietly debian_apt get -qq download -t "$2" "${@:3}") ||
        die "could not download from Debian's $2. If the archive has just changed, try again"
    for deb in "$debian_state"/debs/*.deb; do
        dpkg-deb -x "$deb" "$1" || die "could not unpack ${deb##*/} into $1"
    done
}

# debian_install ROOT SUITE PACKAGE...: those and what they need, less what $debian_state/status lists. It adds to that.
debian_install() {
    local plan packages deb
    plan=$(debian_apt get --simulate install --no-upgrade -t "$2" "${@:3}" 2>&1) ||
        die "Debian's $2 cannot provide ${*:3}:"$'\n'"$(grep -E '^(E:| .* : )' <<<"$plan")"
    mapfile -t packages < <(sed -nE 's/^Inst ([^ ]+) \(([^ ]+) .*/\1=\2/p' <<<"$plan")
    ! grep -qE '^(Remv |Inst [^ ]+ \[)' <<<"$plan" ||
        die "the archive's ${*:3} would replace packages of this runtime. Remove its folder, and install it again"
    ((${#packages[@]})) || return 0
    debian_unpack "$1" "$2" "${packages[@]}"
    for deb in "$debian_state"/debs/*.deb; do
        dpkg-deb --field "$deb"
        printf 'Status: install ok installed\n\n'
    done >>"$debian_state/status"
}
