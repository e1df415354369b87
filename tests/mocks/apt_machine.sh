#!/bin/sh
# usage: apt_machine.sh FOLDER UID:GID
# Makes a repository of small packages in FOLDER/repository. Then, in this mount namespace, it covers
# all that dpkg writes, makes that repository apt's only source, and installs acme-tool 1.
# FOLDER/state is for that user's jail. It needs root, and an /etc that is an overlay already.
set -eu
grep -q ' /etc .*upperdir=/srv/etc/upper' /proc/self/mountinfo || exit 1 # Only in the tests' world.
mkdir -p "$1/repository" "$1/loose"
cd "$1"

# package NAME VERSION [FIELD]: packs what is in ./files.
package() {
  mkdir -p files/DEBIAN
  printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: A <a@acme.test>\n%bDescription: test\n' \
    "$1" "$2" "${3-}" >files/DEBIAN/control
  dpkg-deb --root-owner-group -Zgzip --build files "${folder:-repository}/$1_$2.deb" >/dev/null
  rm -r files
}
# script PATH TEXT
script() {
  mkdir -p "files/${1%/*}"
  printf '#!/bin/sh -e\n%s\n' "$2" >"files/$1"
  chmod 755 "files/$1"
}

mkdir -p files/usr/lib files/DEBIAN
echo 'int acme(void) { return 42; }' |
  cc -shared -fPIC -Wl,-soname,libacme.so.1 -x c - -o files/usr/lib/libacme.so.1
echo 'activate-noawait ldconfig' >files/DEBIAN/triggers
package libacme1 1
mkdir -p files/usr/include files/usr/lib
echo 'int acme(void);' >files/usr/include/acme.h
ln -s libacme.so.1 files/usr/lib/libacme.so
package libacme-dev 1 'Depends: libacme1\nProvides: libacme-any-dev\n'

script usr/bin/acme-server 'echo serving'
script DEBIAN/postinst 'useradd --system acme
mkdir /var/lib/acme
chown acme:acme /var/lib/acme
id -un >/var/lib/acme/installer
echo /usr/bin/acme-server >>/etc/shells
update-alternatives --quiet --install /usr/bin/server server /usr/bin/acme-server 1'
package acme-server 1

script usr/bin/acme-slow 'echo whole'
script DEBIAN/postinst 'if [ -e /tmp/hang ]; then echo hanging; sleep 600; fi; touch /etc/acme-slow'
package acme-slow 1

mkdir -p files/usr/share/acme
head -c 30000000 /dev/zero >files/usr/share/acme/big
package acme-big 1

for version in 1 2 3; do
  script usr/bin/acme-tool "echo tool $version"
  mkdir -p files/etc files/DEBIAN
  echo "setting $version" >files/etc/acme.conf
  echo /etc/acme.conf >files/DEBIAN/conffiles
  folder=$([ $version = 2 ] && echo repository || echo loose) package acme-tool $version
done
script usr/bin/acme-local 'echo local'
folder=loose package acme-local 1
(cd repository && dpkg-scanpackages . >Packages 2>/dev/null)

mkdir -p upper work state/jail/system
mount -t overlay -o "lowerdir=/usr,upperdir=$PWD/upper,workdir=$PWD/work,volatile" overlay /usr
# A copy, as the machine's own dpkg may be at work.
mkdir dpkg && mount --bind /var/lib/dpkg dpkg
mount -t tmpfs -o mode=755 tmpfs /var/lib/dpkg
cp -a dpkg/. /var/lib/dpkg || true
rm -rf /var/lib/dpkg/tmp.ci /var/lib/dpkg/updates/*
# Skeletons have thousands of folders. From Linux 6.6, tmpfs can hold them.
mount -t tmpfs -o mode=700 tmpfs state/jail/system
python3 -c 'import os; os.setxattr("state/jail/system", "user.a", b"")' || umount state/jail/system
chown -R "$2" state
for folder in /var/lib/apt /var/cache /var/log; do mount -t tmpfs -o mode=755 tmpfs $folder; done
rm -r /etc/apt
mkdir -p /etc/apt/apt.conf.d /etc/apt/preferences.d /etc/apt/sources.list.d
printf '%s\n' '# deb http://commented.test/ ./' 'deb [ trusted=yes ] http://packages.test:8099/ ./' \
  >/etc/apt/sources.list
printf 'Types: deb\nURIs: http://disabled.test/\nSuites: ./\nEnabled: no\n' >/etc/apt/sources.list.d/off.sources
echo 'Acquire::Retries "0";' >/etc/apt/apt.conf.d/no-retries
dpkg --install loose/acme-tool_1.deb >/dev/null
