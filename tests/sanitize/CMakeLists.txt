# Puts the product's code under ASan and UBSan. No file in src/ knows of it. The code also gets
# libFuzzer's counters, so that one build serves both the tests and jail-fuzz.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "JAIL_SANITIZE needs Clang. Configure with -DCMAKE_CXX_COMPILER=clang++.")
endif()

add_library(jail_instrumented INTERFACE)
# Clang 14 cannot compile a coroutine with the check of function types. Warnings are left to the
# ordinary build.
target_compile_options(jail_instrumented INTERFACE -fsanitize=address,undefined,fuzzer-no-link
  -fno-sanitize=function -fno-sanitize-recover=all -fsanitize-address-globals-dead-stripping
  -fno-omit-frame-pointer -gline-tables-only -w)
get_property(folders GLOBAL PROPERTY jail_folders)
foreach(target IN LISTS folders)
  target_link_libraries(${target} PRIVATE jail_instrumented)
endforeach()
# A PIE can be loaded where Clang 14's ASan keeps its heap.
target_link_options(jail_base INTERFACE -fsanitize=address,undefined -no-pie -fuse-ld=lld)

add_library(jail_sanitizer_hooks OBJECT hooks.cpp)
target_include_directories(jail_sanitizer_hooks PRIVATE ..)
target_link_libraries(jail jail_instrumented jail_sanitizer_hooks)
target_link_options(jail PRIVATE LINKER:--wrap=_exit,--wrap=seccomp_init,--wrap=setrlimit)
