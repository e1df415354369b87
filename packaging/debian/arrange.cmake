# Run by cpack on the staged files. Adds and moves what Debian's policy asks for.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
set(doc ${share}/doc/jail)

file(COPY ${CMAKE_CURRENT_LIST_DIR}/../usr.bin.jail DESTINATION ${share}/jail/apparmor)
file(COPY ${CMAKE_CURRENT_LIST_DIR}/copyright DESTINATION ${doc})
file(REMOVE ${doc}/LICENSE)
file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(WRITE ${share}/lintian/overrides/jail
  "# jail links every library but libc statically, as that is most of its start-up time.\n"
  "jail: embedded-library\n")

set(ENV{LC_ALL} C)
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "jail (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium\n\n"
  "  * CHANGELOG.md lists the changes.\n\n"
  " -- ${CPACK_PACKAGE_CONTACT}  ${now}\n")

file(GLOB pages ${share}/man/*/*)
execute_process(COMMAND gzip -9n ${pages} ${doc}/changelog COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND chmod -R u=rwX,go=rX ${share} COMMAND_ERROR_IS_FATAL ANY)
