# shellcheck shell=bash
# A Wine prefix of the tests' own, with what Windows has and Wine lacks. None of this is ever shipped.
# shellcheck source=scripts/windows/toolchain.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/toolchain.sh"

export WINEPREFIX=$kit/wine WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml=;winemenubuilder.exe=;vulkan-1=n"
system32=$WINEPREFIX/drive_c/windows/system32
loader=$kit/vulkan-loader

# fetch_source PACKAGE
# Unpacks the distribution's source of an installed package in the current folder, and leaves apt's own lists alone.
fetch_source() {
    local name version private=(-o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o "APT::Sandbox::User=$(id --user --name)")
    read -r name version < <(dpkg-query --show --showformat='${source:Package} ${source:Version}\n' "$1")
    apt-cache madison "$1" | awk -F ' [|] ' '{ split($3, field, "[ ]"); sub("/", " ", field[2]); print "deb-src", field[1], field[2] }' |
        sort --unique >sources.list
    mkdir -p lists/partial cache
    apt-get "${private[@]}" update >&2
    apt-get "${private[@]}" source "$name=$version" >&2
}

# Wine's own vulkan-1.dll loads no layers. Khronos's, which every driver installs on Windows, takes Wine for its driver.
build_loader() (
    rm -rf -- "$loader"
    mkdir -p "$loader/include"
    cd "$loader" || exit
    fetch_source libvulkan-dev
    ln -s /usr/include/vulkan /usr/include/vk_video include/
    cd vulkan-loader-*/loader || exit
    [[ -f generated/vk_loader_extensions.c ]] || python3 ../scripts/generate_source.py /usr/share/vulkan/registry >&2
    rm -- asm_offset.c loader_linux.c
    # Wine runs everything as administrator, for whom the loader would otherwise ignore the environment.
    "$mingw-gcc-posix" -shared -static -O2 -w -o "$loader/vulkan-1.dll" -I. -Igenerated -I"$loader/include" \
        -DAPI_NAME='"Vulkan"' -DVK_USE_PLATFORM_WIN32_KHR -DVK_ENABLE_BETA_EXTENSIONS -DWIN32_LEAN_AND_MEAN \
        -DUSE_UNSAFE_FILE_SEARCH -DLOADER_USE_UNSAFE_FILE_SEARCH ./*.c vulkan-1.def -lcfgmgr32
)

make_prefix() {
    [[ -f $loader/vulkan-1.dll ]] || build_loader
    if [[ ! -d $system32 ]]; then
        env -u DISPLAY wineboot --init 2>/dev/null
        wineserver --wait
    fi
    cp --remove-destination "$loader/vulkan-1.dll" "$system32/"
    # Rust's standard library imports this from Windows 10, and Wine 8.0 lacks it.
    if [[ ! -f $system32/bcryptprimitives.dll ]]; then
        printf 'EXPORTS\nProcessPrng = advapi32.SystemFunction036\n' >"$kit/bcryptprimitives.def"
        "$mingw-gcc-posix" -shared -o "$system32/bcryptprimitives.dll" "$kit/bcryptprimitives.def"
    fi
}

install_packages wine wine64 gcc-mingw-w64-x86-64-posix libvulkan-dev dpkg-dev python3 "${run_packages[@]}"
make_prefix
