# shellcheck shell=bash
# A minimal Debian in a folder, and packages of other Debian releases. Source it after common.sh.

own_certificates=/usr/local/share/ca-certificates

# Makes the folder $work, which is removed at exit. Mount things there only in another namespace.
begin_as_root() {
  ((EUID == 0)) || die "this needs root; run it with sudo"
  umask 022
  work=$(mktemp -d /var/tmp/jail-check-XXXXXX)
  trap 'rm -rf --one-file-system "$work"' EXIT
}

# Prints the mirror that this machine takes Debian from, or nothing if apt has none.
mirror() {
  # shellcheck disable=SC2016  # These are apt's variables.
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
}

# usage: unpack_from RELEASE FOLDER PACKAGE...
# Unpacks packages of another Debian release, without their dependencies. Nothing is installed, and
# apt's own lists stay as they are.
unpack_from() {
  local release=$1 folder=$2 state=$2/apt from package
  from=$(mirror)
  [[ -n $from ]] || die "cannot get ${*:3} of Debian $release: apt has no Debian source here"
  mkdir -p "$state/lists/partial"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $from $release main" \
    >"$state/sources.list"
  local apt=(apt-get -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=-
    -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state" -o Dir::State::status=/dev/null
    -o Acquire::Languages=none)
  quietly "${apt[@]}" update
  (cd "$state" && quietly "${apt[@]}" download "${@:3}")
  for package in "$state"/*.deb; do dpkg-deb --extract "$package" "$folder"; done
  rm -r "$state"
}

# usage: make_root FOLDER [RELEASE]        The default is bookworm, which is Debian 12.
make_root() {
  local release=${2:-bookworm} from
  local image=${build:?}/debian-$release.tar
  mkdir -p "$1" "$build"
  if [[ ! -f $image ]]; then
    install_packages debootstrap
    say "making a bare Debian $release, which is kept in $image"
    from=$(mirror)
    quietly unshare --mount debootstrap --variant=minbase "$release" "$1" ${from:+"$from"}
    rm -f "$1"/var/cache/apt/archives/*.deb
    tar --create --file "$image.new" --directory "$1" . && mv "$image.new" "$image"
  else
    tar --extract --file "$image" --directory "$1"
  fi
  cp --dereference /etc/resolv.conf /etc/hosts "$1/etc"
  apt-config dump Acquire::{http::Proxy,Check-Date,Check-Valid-Until} >"$1/etc/apt/apt.conf.d/90host"
  # A company's network may open TLS with a certificate of its own.
  [[ ! -d $own_certificates ]] || cp --recursive --parents "$own_certificates" "$1"
}

# usage: in_root FOLDER SCRIPT
# Runs SCRIPT with FOLDER as its root. It uses pivot_root, since a chroot forbids user namespaces.
in_root() {
  # shellcheck disable=SC2016  # For the inner shell.
  unshare --mount --pid --fork --kill-child sh -ec '
    mount --bind "$1" "$1" && cd "$1"
    mount -t proc proc proc && mount --rbind /dev dev && mount --rbind /sys sys
    pivot_root . mnt && umount --lazy /mnt
    exec env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive \
      ${http_proxy:+"http_proxy=$http_proxy"} CXXFLAGS="${CXXFLAGS-}" \
      ${NODE_EXTRA_CA_CERTS:+NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt} \
      bash -euc "$2"' - "$1" "$2" </dev/null
}

# usage: install_in_root FOLDER PACKAGE...
install_in_root() {
  quietly in_root "$1" "apt-get update; apt-get install --yes --no-install-recommends ${*:2}
    apt-get clean"
}
