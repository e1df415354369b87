# shellcheck shell=bash
# What a virtual machine runs. Source it after common.sh.

# usage: script_as_init FOLDER <SCRIPT
# Makes FOLDER a guest with jail in it that runs SCRIPT, and prints "guest: all passed" if it succeeds.
script_as_init() {
  mkdir -p "$1${build:?}" "$1${root:?}"
  cp "${JAIL:-$build/jail}" "$1$build/jail"
  cat >"$1/init" <<END
#!/bin/sh
export PATH=/usr/sbin:/usr/bin
mount -t proc proc /proc && mount -t sysfs sys /sys
[ -c /dev/null ] || mount -t devtmpfs dev /dev
mkdir -p /dev/pts /dev/shm && mount -t devpts pts /dev/pts
depmod && modprobe overlay
"$build/jail" doctor
{
$(cat)
} </dev/null 2>&1 && echo "guest: all passed"
echo o >/proc/sysrq-trigger && sleep 60
END
  chmod +x "$1/init"
}

# usage: tests_as_init FOLDER FILE...        The guest runs these files of tests.
tests_as_init() {
  local guest=$1
  shift
  script_as_init "$guest" <<END
failed=
for file in $*; do
  for who in user root; do
    echo "== \$file as \$who on Linux \$(uname -r)"
    JAIL_TEST_AS=\$who "$build/jail-tests" --filenames-as-tags "[#\$file]" --warn NoTests || failed=1
  done
done
[ -z "\$failed" ]
END
  # The tests find their files where they were built.
  cp "$build"/jail-{tests,probe,shim.so} "$guest$build"
  cp -r "$root"/{docs,man,packaging,profiles,tests} "$guest$root"
}

# usage: signals_as_init FOLDER        The guest runs scripts/test-signals.
signals_as_init() {
  script_as_init "$1" <<<"JAIL='$build/jail' /test-signals --seconds 30"
  cp "$root/scripts/test-signals" "$1"
}
