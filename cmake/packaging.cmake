# What `cmake --install` and CPack put where.

include(GNUInstallDirs)
set(staging ${PROJECT_BINARY_DIR}/staging)
file(MAKE_DIRECTORY ${staging})

install(TARGETS muster)
# kubectl runs this for `kubectl muster`.
file(CREATE_LINK muster ${staging}/kubectl-muster SYMBOLIC)
install(FILES ${staging}/kubectl-muster TYPE BIN)

function(muster_install_completion shell folder name)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:muster>\" completion ${shell}
                                OUTPUT_FILE \"${staging}/${name}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${staging}/${name} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()
muster_install_completion(bash bash-completion/completions muster)
muster_install_completion(zsh zsh/vendor-completions _muster)
muster_install_completion(fish fish/vendor_completions.d muster.fish)

install(DIRECTORY deploy/ examples DESTINATION ${CMAKE_INSTALL_DATADIR}/muster)
install(DIRECTORY docs/ TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
# The pages embed it.
install(FILES ${MUSTER_UPLOT_DIR}/../LICENSE TYPE DOC RENAME copyright.uplot OPTIONAL)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME muster-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The Muster project")
set(CPACK_PACKAGE_DESCRIPTION "Muster places gangs of pods on GPUs, with queues, holds and health checks.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
include(CPack)
