# shellcheck shell=bash
# What the scripts share: messages, the machine's GPU, and installing packages and runtimes. Source it.

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")

# The same folder as file_cache_folder in lib/base/file.h.
runtimes=$(realpath -ms "${HIPSHAKE_CACHE:-${XDG_CACHE_HOME:-${HOME:?set HOME or HIPSHAKE_CACHE}/.cache}/hipshake}/runtimes")

say() { printf '%s\n' "$*" >&2; }

# Status 3 is hipshake's own for "could not test", so that a set-up failure is never read as a finding.
die() {
    say "${0##*/}: $*"
    exit 3
}

has() { command -v "$1" >/dev/null; }

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    say "$output"
    return 1
}

# Prints what shows that a real GPU is here, or fails.
real_gpu() {
    if [[ -e /dev/kfd ]]; then
        echo "an AMD GPU (/dev/kfd)"
    elif [[ -e /dev/nvidiactl && -n $(system_library 'libcuda\.so\.1') ]]; then
        echo "an NVIDIA GPU (/dev/nvidiactl and its driver)"
    else
        return 1
    fi
}

# Prints the path of the first library, known to the loader, whose name matches a regular expression.
system_library() {
    local searched path folders
    IFS=: read -ra folders <<<"${LD_LIBRARY_PATH:-}"
    {
        for searched in "${folders[@]}"; do
            for path in "$searched"/lib*.so.*; do echo "$path"; done
        done
        PATH=$PATH:/sbin:/usr/sbin ldconfig -p | awk '/64/ { print $NF }'
    } | grep -E "/$1\$" | sed -n 1p || true
}

# Debian packages

missing=()

# need PACKAGE CHECK...: notes the package as missing unless the check passes. PACKAGE can be choices: "new|old".
need() {
    "${@:2}" &>/dev/null || missing+=("$1")
}

# LLVM's programs may be installed under versioned names alone.
has_versioned() { has "$1" || compgen -c "$1-" | grep -E "^$1-[0-9]+\$"; }

has_module() {
    local module
    for module; do pkg-config --exists "$module" && return; done
    return 1
}

has_header() { echo "#include <$1>" | "${CC:-cc}" -E -; }

need_build_packages() {
    need gcc has "${CC:-cc}"
    need libc6-dev has_header stdio.h
    need make has make
    need cmake has cmake
    need pkg-config has pkg-config
    need clang has_versioned clang
    need lld has_versioned lld
    need libjansson-dev has_module jansson
    need libdw-dev has_module libdw
    need libelf-dev has_module libelf
    need libxxhash-dev has_module libxxhash
    need libarchive-dev has_module libarchive
    need libexpat1-dev has_module expat
    need libpcre2-dev has_module libpcre2-8
    need 'libmsgpack-c-dev|libmsgpack-dev' has_header msgpack.h
    need libzydis-dev has_header Zydis/Zydis.h
}

find_clang() { type -P clang || compgen -c clang- | grep -E '^clang-[0-9]+$' | sort -V | tail -n 1; }

has_libfuzzer() {
    echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' | "$1" -fsanitize=fuzzer,address,undefined -x c -o /dev/null -
}

# Which package has libFuzzer depends on the clang, so that comes first.
install_build_packages() {
    local clang major
    need_build_packages
    install_missing
    clang=$(find_clang)
    major=$("$clang" -dumpversion | cut -d . -f 1)
    # Without libFuzzer, the build only leaves that engine out.
    has apt-get || return 0
    need "libclang-rt-$major-dev|libclang-common-$major-dev" has_libfuzzer "$clang"
    install_missing "Install libFuzzer and the sanitizers' libraries for $clang."
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

can_install() {
    has apt-get || return 1
    ((EUID == 0)) || { has sudo && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; }
}

apt_get() {
    quietly as_root env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=120 "$@"
}

# Prints the first of "a|b" that the distribution has, or fails.
available_choice() {
    local package
    for package in ${1//|/ }; do
        if [[ $(LC_ALL=C apt-cache policy "$package") =~ Candidate:\ [0-9] ]]; then
            echo "$package"
            return
        fi
    done
    return 1
}

# Prints the names that Fedora, and RHEL with EPEL and CRB, give to what `need` noted.
rpm_names() {
    local package
    for package in "${missing[@]%%|*}"; do
        case $package in
        libc6-dev) echo glibc-devel ;;
        pkg-config) echo pkgconf-pkg-config ;;
        libdw-dev) echo elfutils-devel ;;
        libelf-dev) echo elfutils-libelf-devel ;;
        libexpat1-dev) echo expat-devel ;;
        libmsgpack-c-dev) echo msgpack-devel ;;
        libarchive-dev | libcmocka-dev) echo "${package}el" ;;
        libamdhip64-*) echo rocm-hip ;;
        lib*-dev) echo "${package#lib}el" ;;
        *) echo "$package" ;;
        esac
    done
}

# Installs what `need` noted. The argument, if any, is advice for a package that the distribution lacks.
install_missing() {
    ((${#missing[@]})) || return 0
    has apt-get || ! has dnf || die "these packages are missing. On RHEL, some are in EPEL and CRB. Install them, and run this again:
  dnf install $(rpm_names | xargs)"
    can_install || die "these packages are missing, and installing them takes apt-get, as root or through sudo:
  ${missing[*]//|/ or }
Install them, or your distribution's equivalents, and run this again."
    apt_get update || say "apt-get update failed; trying with the package lists as they are."
    local choices package packages=()
    for choices in "${missing[@]}"; do
        package=$(available_choice "$choices") || die "apt-get finds no ${choices//|/ or }. ${1:-Check its sources.}"
        packages+=("$package")
    done
    say "Installing ${packages[*]}"
    apt_get install --no-install-recommends "${packages[@]}" || die "apt-get could not install ${packages[*]}"
    missing=()
}

# conda-forge packages

# Prints the client's path, or fails. An activated shell holds a function, and passes the path on in a variable.
conda_client() {
    local client
    for client in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        type -P "$client" && return
    done
    return 1
}

# conda_install NAME FILE SPEC...: makes $runtimes/NAME, unless it already holds FILE.
# A conda prefix can't be moved, so it is built under another name, and a link marks it as complete.
conda_install() (
    local name=$1 file=$2 prefix=$runtimes/.prefixes/$1 client
    [[ -e $runtimes/$name/$file ]] && return
    client=$(conda_client) && mkdir -p "$runtimes/.prefixes" && exec 9>"$prefix.lock" && flock 9 || return
    [[ -e $runtimes/$name/$file ]] && return
    say "Installing ${*: -1} from conda-forge into $runtimes/$name"
    rm -rf "${runtimes:?}/$name" "$prefix" &&
        quietly "$client" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "${@:3}" &&
        [[ -e $prefix/$file ]] &&
        ln -s ".prefixes/$name" "$runtimes/$name"
)

# CMake

# configure FOLDER OPTION...
configure() {
    quietly cmake -S "$root" -B "$root/$1" "${@:2}" || die "CMake could not configure $root/$1"
}

# configure_with_tests FOLDER OPTION...
configure_with_tests() {
    configure "$1" -DHIPSHAKE_TESTS=ON -DHIPSHAKE_WERROR=ON -DHIPSHAKE_RUNTIMES="$runtimes" "${@:2}"
}

# compile FOLDER [TARGET...]
compile() {
    quietly cmake --build "$root/$1" --parallel "$(nproc)" ${2:+--target "${@:2}"} || die "the build in $root/$1 failed"
}
