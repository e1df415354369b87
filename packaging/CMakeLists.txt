# What is installed beside the binary, and the packages that `cpack` makes of it all.
set(data ${CMAKE_INSTALL_DATADIR})

install(FILES ../README.md ../CHANGELOG.md ../LICENSE ../third_party/NOTICES.md TYPE DOC)
install(DIRECTORY ../docs TYPE DOC FILES_MATCHING PATTERN *.md)
install(DIRECTORY ../docs/ DESTINATION ${data}/jail FILES_MATCHING PATTERN *.toml PATTERN *.json)

function(jail_completion shell folder name)
  add_custom_command(OUTPUT completion.${shell} DEPENDS jail
    COMMAND jail completion ${shell} > completion.${shell})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completion.${shell}
    DESTINATION ${data}/${folder} RENAME ${name})
endfunction()
jail_completion(bash bash-completion/completions jail)
jail_completion(zsh zsh/site-functions _jail)
jail_completion(fish fish/vendor_completions.d jail.fish)
add_custom_target(completions ALL DEPENDS completion.bash completion.zsh completion.fish)

set(CPACK_PACKAGE_CONTACT "The jail maintainers <maintainers@jail.invalid>"
    CACHE STRING "The maintainer that the packages name")
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME jail-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "sandbox for agent command lines")
set(CPACK_PACKAGE_DESCRIPTION
"Runs an agent, or any other command, so that it can work on one project and
reach the hosts that it needs, and nothing else of the user's. It uses
namespaces, Landlock and seccomp, and needs no privilege.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/debian/arrange.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm triggers)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/)
include(CPack)
