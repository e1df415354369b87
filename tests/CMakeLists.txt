find_package(Catch2 REQUIRED)
find_package(Threads REQUIRED)

add_executable(jail-probe probe/probe.cpp)
add_executable(jail-powers probe/powers.cpp)

# jail with a proxy process that has been taken over; see probe/impostor.cpp.
add_executable(jail-impostor probe/impostor.cpp ../src/main.cpp)
target_link_libraries(jail-impostor jail_lib)
target_link_options(jail-impostor PRIVATE LINKER:--wrap=main)
target_compile_options(jail-impostor PRIVATE -O0 -U_FORTIFY_SOURCE)
set_target_properties(jail-impostor PROPERTIES EXCLUDE_FROM_ALL ON)

# Stands in for kernels that this machine is not; see probe/shim.cpp.
add_library(jail-shim MODULE probe/shim.cpp)
set_target_properties(jail-shim PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(jail-shim PRIVATE -fPIC)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
file(GLOB unit CONFIGURE_DEPENDS unit/*.cpp)
file(GLOB e2e CONFIGURE_DEPENDS e2e/*.cpp)
set(JAIL_TEST_FILES ".*" CACHE STRING "Build only the test files whose names match this")
if(JAIL_SANITIZE)
  list(APPEND e2e ${CMAKE_CURRENT_SOURCE_DIR}/sanitize/reporting.cpp)
  # These stop jail at its system calls, among which the sanitizers' own would be.
  list(FILTER e2e EXCLUDE REGEX "/faults_(kill|set_up)(_parts)?\\.cpp$")
  # The impostor has the proxy's filter as it is, which forbids the sanitizers' calls.
  list(FILTER e2e EXCLUDE REGEX "/proxy_impostor\\.cpp$")
  # It reads all of each process's memory, of which ASan's shadow is terabytes.
  list(FILTER e2e EXCLUDE REGEX "/helper_memory\\.cpp$")
  # For cases that measure what the sanitizers change, such as jail's memory.
  set(left_out "~[unsanitized]")
endif()
list(FILTER unit INCLUDE REGEX "/(${JAIL_TEST_FILES})\\.cpp$")
list(FILTER e2e INCLUDE REGEX "/(${JAIL_TEST_FILES})\\.cpp$")
add_executable(jail-tests ${support} ${unit} ${e2e})
add_dependencies(jail-tests jail jail-probe jail-powers jail-shim)
if(e2e MATCHES "proxy_impostor")
  add_dependencies(jail-tests jail-impostor)
endif()
target_include_directories(jail-tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(jail-tests jail_lib Catch2::Catch2 Threads::Threads)
# Optimising Catch2's macros would triple the build time.
target_compile_options(jail-tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_precompile_headers(jail-tests PRIVATE ${jail_common_headers} <filesystem>
  [["support/catch.h"]])
# Each file of tests is in a namespace THIS_FILE of its own, so their private names cannot collide.
jail_unity(jail-tests 48)
set_property(SOURCE support/world.cpp PROPERTY COMPILE_DEFINITIONS
  JAIL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" JAIL_BUILD_DIR="${PROJECT_BINARY_DIR}")

# One process for each file, and for the end-to-end files one for each kind of user.
function(jail_add_test label source as)
  get_filename_component(file ${source} NAME_WE)
  add_test(NAME ${file}.${label} COMMAND jail-tests --filenames-as-tags "[#${file}]${left_out}"
    --warn NoAssertions)
  set_tests_properties(${file}.${label} PROPERTIES ENVIRONMENT JAIL_TEST_AS=${as} TIMEOUT 600
    FAIL_REGULAR_EXPRESSION "No tests ran|No test cases matched")
  if(file MATCHES "agent|^toolchain")  # The slowest start first, so that none is left to run alone.
    set_tests_properties(${file}.${label} PROPERTIES COST 100)
  endif()
endfunction()
foreach(source IN LISTS unit)
  jail_add_test(unit ${source} user)
endforeach()
# These spend their time in other makers' programs or in the proxy, which do the same for any user.
# agent_turns and other files on the same features run as both.
set(user_only "/(agent_(gateway|logins|secrets|settings|screens)|broker_(aws|rules|strangers|tls|trust)|env_(edits|files|work)|guard_agents|monitor_(cpython|races)|toolchain_(managers|registries)|undo_faults|faults_(kill|load|[a-z_]*_parts)|properties|redaction|secret_search|secret_state|settings_copies|settings_secrets|threat_model|(set_up|system|containers|rules|tools|remote|gvisor)_[a-z_]*)\\.cpp$")
# As root these run only with `scripts/test --slow`. Shorter files on the same features always do.
set(slow_as_root "/(agent_turns|draft_merges|faults_set_up|limits_time|login|session_control|undo_(exact|git|git_refs))\\.cpp$")
foreach(source IN LISTS e2e)
  jail_add_test(user ${source} user)
  if(NOT source MATCHES "${user_only}")
    jail_add_test(root ${source} root)
  endif()
  if(source MATCHES "${slow_as_root}")
    get_filename_component(file ${source} NAME_WE)
    set_tests_properties(${file}.root PROPERTIES LABELS slow)
  endif()
endforeach()

if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT JAIL_SANITIZE)
  add_test(NAME hardening COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/hardening/check.sh
    ${CMAKE_CXX_COMPILER} $<TARGET_FILE:jail> $<TARGET_FILE:jail_lib>)
endif()
