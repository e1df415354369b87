# shellcheck shell=bash
# What the scripts beside this file share. Source it.
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
build=$(realpath -m "${JAIL_BUILD:-$root/build}")

say() { printf '%s: %s\n' "scripts/${0##*/}" "$*" >&2; }

die() {
  say "$@"
  exit 125
}

have() { command -v "$1" >/dev/null; }

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "this needs root, and sudo is missing: $*"
  fi
}

# Runs a step that reads no input, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) && return
  printf '%s\n' "$output" >&2
  die "failed: $*"
}

# Prints the lines of the given lists, less comments and spaces.
entries() { sed -e 's/#.*//' -e 's/[[:space:]]//g' -e '/^$/d' "$@" </dev/null | sort -u; }

# Prints the first of the alternatives "a|b" that apt can install, or else the first.
offered() {
  local name
  if [[ $1 == *'|'* ]]; then
    for name in ${1//|/ }; do
      if [[ $(LC_ALL=C apt-cache policy "$name") == *'Candidate: '[0-9]* ]]; then
        echo "$name"
        return
      fi
    done
  fi
  echo "${1%%|*}"
}

# Installs those of the given Debian packages that are missing.
install_packages() {
  have dpkg-query || return 0 # On other systems, CMake names what it lacks.
  local installed entry missing=() chosen=()
  installed=$(dpkg-query --show --showformat '${db:Status-Status}:${Package} ')
  for entry; do
    [[ " $installed" =~ \ installed:(${entry//+/\\+})\  ]] || missing+=("$entry")
  done
  ((${#missing[@]} > 0)) || return 0

  say "installing ${missing[*]%%|*}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  # One broken source must not stop the others from serving.
  as_root "${apt[@]}" update >&2 </dev/null || say "apt could not update every package list"
  for entry in "${missing[@]}"; do chosen+=("$(offered "$entry")"); done
  quietly as_root "${apt[@]}" install --yes --no-install-recommends "${chosen[@]}"
}

install_lists() {
  local names
  mapfile -t names < <(entries "$@")
  install_packages "${names[@]}"
}

# usage: refresh FOLDER RECIPE COMMAND...
# Makes FOLDER anew with COMMAND, unless it was last made from the same RECIPE.
refresh() {
  local folder=$1 recipe=$2
  [[ -f $folder/.recipe && $(<"$folder/.recipe") == "$recipe" ]] && return
  say "installing ${folder#"$root"/}"
  rm -rf "$folder"
  "${@:3}"
  printf '%s\n' "$recipe" >"$folder/.recipe"
}

# usage: unpack_kernel METAPACKAGE FOLDER        Installs nothing.
unpack_kernel() {
  local package
  package=$(LC_ALL=C apt-cache depends "$1" | sed -n 's/ *Depends: //p')
  [[ -n $package ]] || die "apt offers no $1"
  mkdir -p "$2"
  (cd "$2" && quietly apt-get download "$package")
  dpkg-deb --extract "$2"/*.deb "$2"
}

# Configures build/ with the given CMake options. A folder that exists keeps its generator.
# shellcheck disable=SC2120  # The options are optional.
configure() {
  local fresh=()
  [[ -f $build/CMakeCache.txt ]] || ! have ninja || fresh=(-G Ninja)
  quietly cmake -S "$root" -B "$build" "${fresh[@]}" "$@"
}

# usage: configure_sanitized OPTIMISATION CMAKE_OPTION...
configure_sanitized() {
  install_lists "$root"/scripts/packages/{build,sanitize}.txt
  configure -DJAIL_SANITIZE=ON -DJAIL_UNITY=ON -DCMAKE_BUILD_TYPE=Sanitize \
    -DCMAKE_CXX_COMPILER=clang++ "-DCMAKE_CXX_FLAGS_SANITIZE=$1" "${@:2}"
}

compile() { cmake --build "$build" --parallel "$(nproc)" "$@"; }
