# Options that make a memory error harder to exploit. tests/hardening/check.sh checks the binary.
include(CheckCXXSourceCompiles)

# Level 3 also checks buffers whose size is known only at run time. It takes GCC 12 and glibc 2.35.
set(CMAKE_REQUIRED_FLAGS "-O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=3")
check_cxx_source_compiles("#include <features.h>\nstatic_assert(__USE_FORTIFY_LEVEL == 3, \"\");
                           int main() {}" JAIL_FORTIFY_3)
unset(CMAKE_REQUIRED_FLAGS)
set(jail_fortify_level 2)
if(JAIL_FORTIFY_3)
  set(jail_fortify_level 3)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=${jail_fortify_level}")

add_compile_options(-fPIE -fstack-protector-strong -fstack-clash-protection)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
set(jail_hardened_link $<$<NOT:$<BOOL:${JAIL_SANITIZE}>>:-pie> LINKER:-z,relro,-z,now,-z,noexecstack)
