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
