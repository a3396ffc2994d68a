# shellcheck shell=bash
# Takes a fresh Debian 12 to a built checkout. Sourced by the quick start, the tests and the lint.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath -m "${MPIWHY_BUILD:-$root/build}")
export MPIWHY_BUILD=$build

# install_packages PURPOSE...: installs what debian-packages.txt lists for these purposes and is missing.
install_packages() {
  local purpose names name missing=() as_root=()
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here: assuming that the equivalents of $root/cmake/debian-packages.txt are installed." >&2
    return
  fi
  while read -r purpose names; do
    [[ " $* " == *" $purpose "* ]] || continue
    for name in $names; do
      [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
    done
  done <"$root/cmake/debian-packages.txt"
  ((${#missing[@]})) || return 0

  echo "Installing missing Debian packages: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get -qq update >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 \
    --no-install-recommends install "${missing[@]}" >&2
}

# configure FOLDER [CMAKE_OPTION...]. A folder that is configured already keeps its generator.
configure() {
  local folder=$1
  shift
  if command -v ninja >/dev/null; then export CMAKE_GENERATOR=Ninja; fi
  if command -v ccache >/dev/null; then
    # Relative paths let two checkouts share the cache.
    export CMAKE_C_COMPILER_LAUNCHER=ccache CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root
  fi
  cmake -S "$root" -B "$folder" --log-level=WARNING "$@" >/dev/null
}

# compile FOLDER [CMAKE_OPTION...]
compile() {
  echo "Building in $1" >&2
  configure "$@"
  cmake --build "$1" --parallel "$(nproc)" >&2
}
