# shellcheck shell=bash
# Compiles for Windows on Linux. What that needs is made once, in target/windows-kit.
# shellcheck source=scripts/setup.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../setup.sh"

require_rust
windows=$root/scripts/windows
kit=$(target_folder)/windows-kit
mingw=x86_64-w64-mingw32
rust_version=$(rustc --version | cut -d ' ' -f 2)
sysroot=$kit/sysroot-$rust_version
[[ $kit$root != *[[:space:]]* ]] || die "make and RUSTFLAGS cannot take a path with a space in it: $kit"

# rustup_has TRIPLE
# Whether rustc has the target's standard library, or rustup can add it.
rustup_has() {
    [[ -d $(rustc --print target-libdir --target "$1") ]] && return
    [[ ! -d $sysroot/lib/rustlib/$1 ]] && have rustup && rustup target add "$1" >&2
}

# rust_from_conda_forge PREFIX PACKAGE
rust_from_conda_forge() {
    from_conda_forge "$1" "$2" "=$rust_version" --no-deps ||
        die "rustup cannot add the Windows target, and conda-forge's $2 $rust_version could not be installed"
}

# The sources of shaderc, glslang and their headers, which come with the shaderc-sys crate.
shaderc_sources() {
    cargo metadata --manifest-path "$root/Cargo.toml" --locked --format-version 1 --filter-platform host-tuple |
        sed 's|.*"manifest_path":"\([^"]*/shaderc-sys-[^"/]*\)/Cargo.toml".*|\1/build|'
}

# Clippy links nothing, so it can take the MSVC target, whose standard library comes ready-made.
clippy_for_windows() {
    local triple=x86_64-pc-windows-msvc flags=
    if ! rustup_has $triple; then
        flags="--sysroot $sysroot"
        if [[ ! -d $sysroot/lib/rustlib/$triple ]]; then
            rust_from_conda_forge "$kit/msvc" rust-std-$triple
            mkdir -p "$sysroot/lib/rustlib"
            mv "$kit/msvc/lib/rustlib/$triple" "$sysroot/lib/rustlib/"
        fi
    fi
    # These two settings stand in for build scripts that would compile C++.
    CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS=$flags cargo clippy --locked --target $triple \
        --config "target.$triple.shaderc.rustc-link-lib=[]" --config "target.$triple.cplusplus.rustc-link-lib=[]" "$@"
}

# build_standard_library TRIPLE
build_standard_library() {
    local library=$kit/rust-src/lib/rustlib/src/rust/library out=$kit/std/$1/lib object
    rust_from_conda_forge "$kit/rust-src" rust-src
    RUSTC_BOOTSTRAP=1 RUSTFLAGS="-Zforce-unstable-if-unmarked -Cembed-bitcode=yes" __CARGO_DEFAULT_LIB_METADATA=synclab \
        cargo build --manifest-path "$library/sysroot/Cargo.toml" --release --locked --features backtrace \
        --target "$1" --target-dir "$kit/std/build"
    mkdir -p "$out" "$sysroot/lib/rustlib"
    cp "$kit/std/build/$1"/release/deps/*.{rlib,rmeta} "$out"
    for object in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc --target "$1" --emit=obj -O -o "$out/$object.o" "$library/rtstartup/$object.rs"
    done
    mv "$kit/std/$1" "$sysroot/lib/rustlib/"
    rm -rf -- "$kit/rust-src" "$kit/std"
}

# cargo_for_windows COMMAND [ARGUMENT]...
# Runs Cargo for the MinGW target. The -posix compilers are the ones with std::mutex, which glslang needs.
cargo_for_windows() {
    local triple=x86_64-pc-windows-gnu flags="-L native=$kit/static"
    install_packages g++-mingw-w64-x86-64-posix make python3
    if ! rustup_has $triple; then
        flags="--sysroot $sysroot $flags"
        [[ -d $sysroot/lib/rustlib/$triple ]] || build_standard_library $triple
    fi
    mkdir -p "$kit/shaderc"
    make --silent --jobs "$(nproc)" --directory "$kit/shaderc" --file "$windows/shaderc.mk" SOURCE="$(shaderc_sources)"
    offer_static_cxx_library "$mingw-g++-posix" "$kit/static"
    # These are variables so that they also reach the Cargo that builds the layer.
    CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER=$mingw-gcc-posix CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS=$flags \
        SHADERC_LIB_DIR=$kit/shaderc cargo "$1" --locked --target $triple "${@:2}"
}
