# shellcheck shell=bash
# A minimal Debian in a folder, for the slow checks. Source it after common.sh.

own_certificates=/usr/local/share/ca-certificates

# The checks keep everything in $work, which goes at exit. Their mounts are in other namespaces.
begin_as_root() {
  ((EUID == 0)) || die "this needs root; run it with sudo"
  umask 022
  work=$(mktemp -d /var/tmp/jail-check-XXXXXX)
  trap 'rm -rf --one-file-system "$work"' EXIT
}

# Prints the mirror that this machine takes Debian from. Elsewhere debootstrap has its default.
mirror() {
  # shellcheck disable=SC2016  # These are apt's variables.
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p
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
# It pivots, since no user namespace can be made in a chroot.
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

# usage: clone_into FOLDER        The clone of HEAD is /opt/jail there.
clone_into() { quietly git -c safe.directory='*' clone "file://${root:?}" "$1/opt/jail"; }

# usage: test_in_root FOLDER        Runs every test in that clone, with this machine's micromamba.
test_in_root() {
  have micromamba || die "the tests need micromamba on PATH"
  install "$(command -v micromamba)" "$1/usr/bin"
  in_root "$1" 'cd /opt/jail && JAIL_WERROR=ON scripts/test'
}
