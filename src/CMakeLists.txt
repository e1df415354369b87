# Each top folder and each feature is compiled as one unit, so a file-private name must be unique
# within it. All go into one library. scripts/check_layers.py holds which may include which.
add_library(jail_base INTERFACE)
target_include_directories(jail_base INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(jail_base INTERFACE deps::boost deps::cap deps::cli11 deps::dtl deps::fmt
  deps::idn2 deps::json deps::seccomp deps::ssl deps::toml deps::unistring deps::vterm deps::z
  deps::zstd)
add_library(jail_lib STATIC built_in_profiles.cpp default_filter.cpp)
target_link_libraries(jail_lib PUBLIC jail_base)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "main\\.cpp$")
foreach(source IN LISTS sources)
  string(REGEX MATCH "^(features/[a-z_]+/|[a-z_]+/)" folder ${source})
  string(REGEX REPLACE "^(.*)/$" "jail_\\1" target ${folder})
  string(REPLACE "/" "_" target ${target})
  if(NOT TARGET ${target})
    add_library(${target} OBJECT)
    target_link_libraries(${target} PRIVATE jail_base)
    target_sources(jail_lib PRIVATE $<TARGET_OBJECTS:${target}>)
    list(APPEND folders ${target})
  endif()
  target_sources(${target} PRIVATE ${source})
endforeach()
set_property(GLOBAL PROPERTY jail_folders ${folders})
foreach(target IN LISTS folders)
  jail_unity(${target} 0)
  # The others wait on the kernel, not on their own code, and compile a fifth faster at -O1.
  if(target MATCHES "^jail_(sys|ipc|policy|plan|sandbox|net|proxy|terminal|features_credentials)$")
    set(header_owner jail_sys)
  else()
    set(header_owner jail_git)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endif()
  # GCC uses a precompiled header only at the level at which it was compiled.
  if(target STREQUAL header_owner)
    target_precompile_headers(${target} PRIVATE ${jail_common_headers})
  else()
    target_precompile_headers(${target} REUSE_FROM ${header_owner})
  endif()
endforeach()
set_property(SOURCE cli/run.cpp PROPERTY COMPILE_DEFINITIONS JAIL_VERSION="${PROJECT_VERSION}")
target_compile_definitions(jail_features_tool_server PRIVATE JAIL_VERSION="${PROJECT_VERSION}")

set(profile_folder ${PROJECT_SOURCE_DIR}/profiles)
add_executable(jail-make-profiles policy/built_in_main.cpp policy/origin.cpp policy/toml.cpp)
target_link_libraries(jail-make-profiles jail_sys jail_base)
file(GLOB profiles CONFIGURE_DEPENDS ${profile_folder}/*.toml)
add_custom_command(OUTPUT built_in_profiles.cpp DEPENDS ${profiles} jail-make-profiles VERBATIM
  COMMAND jail-make-profiles ${profiles} > built_in_profiles.cpp)

add_executable(jail-make-filter sandbox/filter_main.cpp sandbox/seccomp.cpp policy/syscalls.cpp)
target_link_libraries(jail-make-filter jail_sys jail_base)
add_custom_command(OUTPUT default_filter.cpp DEPENDS jail-make-filter
  COMMAND jail-make-filter > default_filter.cpp)

add_executable(jail main.cpp)
target_link_libraries(jail jail_lib deps::cxx_runtime)
target_link_options(jail PRIVATE ${jail_hardened_link} LINKER:--gc-sections,--as-needed)
# Packed relocations spare every start half a megabyte of reading.
set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:-z,pack-relative-relocs,--fatal-warnings)
check_cxx_source_compiles("#include <features.h>\nstatic_assert(__GLIBC_PREREQ(2, 36), \"\");
                           int main() {}" JAIL_PACKED_RELOCATIONS)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
if(JAIL_PACKED_RELOCATIONS AND CMAKE_BUILD_TYPE STREQUAL "Release")
  target_link_options(jail PRIVATE LINKER:-z,pack-relative-relocs)
endif()
install(TARGETS jail)
