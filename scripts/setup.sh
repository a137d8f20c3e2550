# shellcheck shell=bash
# Shared by the scripts beside it: finds the repository and installs what is missing.

root=$(cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)

# Debian's and Ubuntu's names.
build_packages=(build-essential pkg-config libshaderc-dev glslang-dev spirv-tools)
# shellcheck disable=SC2034  # read by the scripts that source this file
run_packages=(
    libvulkan1 mesa-vulkan-drivers
    libx11-6 libx11-xcb1 libxcb1 libxcursor1 libxi6 libxkbcommon0 libxkbcommon-x11-0 libwayland-client0
)

# Standard output belongs to the program that the script runs.
say() { printf '%s\n' "$*" >&2; }

die() {
    say "error: $*"
    exit 1
}

have() { command -v "$1" >/dev/null; }

# at_least VERSION OLDEST
at_least() { printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

install_packages() {
    if ! have apt-get || ! have dpkg-query; then
        say "This is not Debian or Ubuntu, so nothing is installed. Your system needs its equivalents of: $*"
        return
    fi
    local package missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
    for package in "$@"; do
        [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        have sudo || die "there is no sudo here; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo "${as_root[@]}")
    fi
    say "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update >&2 || say "Some package lists could not be updated; trying with those at hand."
    "${as_root[@]}" apt-get install --yes --no-install-recommends "${missing[@]}" >&2
}

# from_conda_forge PREFIX PACKAGE VERSION [OPTION]...
from_conda_forge() {
    local conda
    conda=$(command -v micromamba || command -v conda) || return
    rm -rf -- "$1"
    "$conda" create --yes --quiet --prefix "$1" --override-channels --channel conda-forge "${@:4}" "$2$3" >&2
}

# Leaves a cargo on PATH that is new enough. The user's default toolchain stays as it is.
require_rust() {
    local oldest version
    oldest=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' "$root/Cargo.toml")
    if [[ -x ${CARGO_HOME:-$HOME/.cargo}/bin/rustup ]]; then
        PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    fi
    version=$(cargo --version 2>/dev/null | cut -d ' ' -f 2) || true
    if at_least "${version:-0}" "$oldest"; then
        return
    fi
    have rustup || die "synclab needs Rust $oldest or newer (found: ${version:-none}). Install it, then try again:
    curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh"
    rustup toolchain install "$oldest" --profile minimal --component clippy,rustfmt --no-self-update >&2
    export RUSTUP_TOOLCHAIN=$oldest
}

# Installs what building needs, and any packages given.
set_up() {
    install_packages "${build_packages[@]}" "$@"
    require_rust
}

target_folder() {
    cargo metadata --manifest-path "$root/Cargo.toml" --no-deps --format-version 1 |
        sed 's/.*"target_directory":"\([^"]*\)".*/\1/'
}

# offer_static_cxx_library COMPILER FOLDER
# shaderc asks for -lstdc++. A folder that holds only the archive, searched first, makes that a static link.
offer_static_cxx_library() {
    mkdir -p "$2"
    ln -sf "$("$1" -print-file-name=libstdc++.a)" "$2/"
}
