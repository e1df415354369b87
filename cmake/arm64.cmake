# A toolchain file for Debian's cross compiler. JAIL_ARM64_ROOT in the environment names a folder
# with unpacked arm64 libraries; scripts/test-arm64 makes one.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
list(APPEND CMAKE_PREFIX_PATH $ENV{JAIL_ARM64_ROOT}/usr)
set(ENV{PKG_CONFIG_LIBDIR} $ENV{JAIL_ARM64_ROOT}/usr/lib/aarch64-linux-gnu/pkgconfig)
set(ENV{PKG_CONFIG_SYSROOT_DIR} $ENV{JAIL_ARM64_ROOT})
set(CMAKE_CXX_FLAGS_INIT "-idirafter $ENV{JAIL_ARM64_ROOT}/usr/include/aarch64-linux-gnu")
# The build runs two programs of its own. One compiles the seccomp filter for the machine that it
# runs on, so a build of it for the host would not do.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
