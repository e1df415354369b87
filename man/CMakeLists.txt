# The list of keys in jail-profile.5.scd and docs/profile.schema.json are generated but committed, so
# that a cross build has nothing to run. This target rewrites them, and tests fail if they are stale.
add_executable(jail-make-key-docs EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/policy/key_docs_main.cpp)
target_link_libraries(jail-make-key-docs jail_lib)
add_custom_target(key-docs VERBATIM COMMAND jail-make-key-docs
  ${PROJECT_SOURCE_DIR}/docs/profile.schema.json ${CMAKE_CURRENT_SOURCE_DIR}/jail-profile.5.scd)
if(JAIL_TESTS)
  set_target_properties(jail-make-key-docs PROPERTIES EXCLUDE_FROM_ALL OFF)
endif()

find_program(SCDOC scdoc)
if(NOT SCDOC AND JAIL_TESTS)
  message(FATAL_ERROR "scdoc is missing, so the man pages cannot be checked. Run scripts/setup.")
elseif(NOT SCDOC)
  message(WARNING "scdoc is missing, so the man pages will not be built or installed.")
  return()
endif()

foreach(page jail.1 jail-profile.5)
  set(source ${CMAKE_CURRENT_SOURCE_DIR}/${page}.scd)
  add_custom_command(OUTPUT ${page} DEPENDS ${source} VERBATIM
    COMMAND ${SCDOC} < ${source} > ${page})
  list(APPEND pages ${page})
  string(REGEX MATCH "[0-9]$" section ${page})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page}
    DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endforeach()
add_custom_target(man ALL DEPENDS ${pages})
