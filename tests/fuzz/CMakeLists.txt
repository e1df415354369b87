# jail-fuzz: every fuzz target in one binary. See scripts/fuzz.
file(GLOB targets CONFIGURE_DEPENDS *.cpp)
# libFuzzer needs a sanitized build. Other builds have this target only so that clang-tidy knows
# how its files are compiled.
add_executable(jail-fuzz EXCLUDE_FROM_ALL ${targets})
target_include_directories(jail-fuzz PRIVATE ..)
target_link_libraries(jail-fuzz jail_lib)
jail_unity(jail-fuzz 0)
if(JAIL_SANITIZE)
  target_link_libraries(jail-fuzz jail_instrumented)
  target_link_options(jail-fuzz PRIVATE -fsanitize=fuzzer LINKER:--gc-sections)
endif()
