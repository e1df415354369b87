cmake_minimum_required(VERSION 3.22)
project(jail VERSION 0.1.0 DESCRIPTION "A sandbox for agent CLIs" LANGUAGES CXX)

option(JAIL_TESTS "Build the tests" OFF)
option(JAIL_SHARED_LIBRARIES "Link every library dynamically, as distributions prefer" OFF)
option(JAIL_SANITIZE "Build with Clang's ASan and UBSan, for tests and fuzzing; never for use" OFF)
option(JAIL_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
include(cmake/unity.cmake)
include(third_party/dependencies.cmake)

# Designated initialisers leave members at their defaults on purpose. GCC 12 reports -Wrestrict
# inside std::string for correct code.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2
                    -Wno-missing-field-initializers $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
                    $<$<BOOL:${JAIL_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # At -O2 the same fault has these names too.
  add_compile_options("$<$<CONFIG:Release>:-Wno-array-bounds;-Wno-stringop-overflow;-Wno-stringop-overread>")
endif()
include(cmake/hardening.cmake)
add_compile_options(-ffunction-sections -fdata-sections -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

add_subdirectory(src)
add_subdirectory(man)
add_subdirectory(packaging)
if(JAIL_SANITIZE)
  add_subdirectory(tests/sanitize)
endif()
if(JAIL_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(JAIL_TESTS OR JAIL_SANITIZE)
  add_subdirectory(tests/fuzz)
endif()
