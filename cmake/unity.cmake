# Most of the compiler's time goes into headers that many files share. So a Release build compiles
# the files of a target as one (CMake's unity build), and the common headers are precompiled.
string(COMPARE EQUAL "${CMAKE_BUILD_TYPE}" Release release)
option(JAIL_UNITY "Compile many files as one; turn it off to rebuild quickly after an edit" ${release})

set(jail_common_headers <algorithm> <array> <chrono> <coroutine> <functional> <map> <memory>
    <optional> <set> <span> <string> <vector> <fmt/core.h> <nlohmann/json.hpp>)

# Call it once the target has all its sources. They are compiled BATCH_SIZE at a time, or all at
# once if that is 0. THIS_FILE is defined as an identifier that differs for each of them.
function(jail_unity target batch_size)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${JAIL_UNITY} UNITY_BUILD_BATCH_SIZE ${batch_size} UNITY_BUILD_UNIQUE_ID THIS_FILE)
  # GCC takes an included source file for a header.
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

  # A file that configures a library with a macro must be the first to include it.
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} macros REGEX "^#define " LIMIT_COUNT 1)
    if(macros)
      set_source_files_properties(${source} PROPERTIES
        SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()
