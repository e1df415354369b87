# shellcheck shell=bash
# Prepares and boots a QEMU guest that has jail in it. Source it after bare_root.sh.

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
[ -c /dev/fuse ] || mknod -m 666 /dev/fuse c 10 229
depmod && modprobe --all fuse overlay
"$build/jail" doctor
{
$(cat)
} </dev/null 2>&1 && echo "guest: all passed"
echo o >/proc/sysrq-trigger && sleep 60
END
  chmod +x "$1/init"
}

# usage: tests_as_init FOLDER FILE...
# The guest runs these files of tests as a user and as root. FILE.user or FILE.root runs as only one.
tests_as_init() {
  local guest=$1 file tests=()
  for file in "${@:2}"; do
    if [[ $file == *.* ]]; then tests+=("$file"); else tests+=("$file".{user,root}); fi
  done
  script_as_init "$guest" <<END
failed=
for test in ${tests[*]}; do
  echo "== \$test on Linux \$(uname -r), \$(cut -d. -f1 /proc/uptime) s after boot"
  JAIL_TEST_AS=\${test#*.} "$build/jail-tests" --filenames-as-tags "[#\${test%.*}]" --warn NoTests ||
    failed="\$failed \$test"
done
[ -z "\$failed" ] || { echo "guest: failed:\$failed" && false; }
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

# usage: boot FOLDER KERNEL_ARGUMENTS QEMU_COMMAND...
# Boots a copy of the guest in FOLDER, with no network. It fails unless the guest's script succeeds.
boot() {
  rm -f "${work:?}/disk"
  quietly mke2fs -t ext4 -d "$1" "$work/disk" 3G
  timeout 3600 "${@:3}" -nic none -m 2048 -nographic -no-reboot \
    -drive "file=$work/disk,format=raw,if=none,id=disk,cache=unsafe" -device nvme,drive=disk,serial=0 \
    -append "$2 loglevel=1 panic=-1 root=/dev/nvme0n1 rootwait rw init=/init" </dev/null |
    tee "$work/log"
  grep -q '^guest: all passed' "$work/log"
}
