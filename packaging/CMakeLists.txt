include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# The man page and the completions are written from the command's own options.
add_executable(qpn_manual manual.cpp)
target_link_libraries(qpn_manual PRIVATE qpn_apps CLI11::CLI11)
qpn_build_settings(qpn_manual)
set(manual ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT qpnc.1 qpnc.bash _qpnc qpnc.fish COMMAND qpn_manual ${PROJECT_VERSION}
                   DEPENDS qpn_manual COMMENT "Writing the man page and the completions" VERBATIM)
add_custom_target(manual ALL DEPENDS qpnc.1 qpnc.bash _qpnc qpnc.fish)

set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${manual}/qpnc.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${manual}/qpnc.bash DESTINATION ${data}/bash-completion/completions RENAME qpnc)
install(FILES ${manual}/_qpnc DESTINATION ${data}/zsh/vendor-completions)
install(FILES ${manual}/qpnc.fish DESTINATION ${data}/fish/vendor_completions.d)
install(DIRECTORY ../editors ../examples ../stdlib DESTINATION ${data}/qpn
        REGEX "/(node_modules|dist|build|test|\\.[^/]+)$" EXCLUDE)
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../LICENSE ../CITATION.cff DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../README.md ../CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR} OPTIONAL)

# Shared libraries that are not the system's, such as conda's, are installed in a folder of our own.
set(bundled ${CMAKE_INSTALL_LIBDIR}/qpn)
install(CODE "if(POLICY CMP0207)\n  cmake_policy(SET CMP0207 NEW)\nendif()")
install(TARGETS qpnc qpn EXPORT qpn RUNTIME_DEPENDENCY_SET libraries)
foreach(lazy edit::runtime nlopt::runtime Clp::runtime dsdp::runtime)
  if(TARGET ${lazy})
    get_target_property(file ${lazy} IMPORTED_LOCATION)
    install(CODE "file(INSTALL ${file} DESTINATION \"\${CMAKE_INSTALL_PREFIX}/${bundled}\" FOLLOW_SYMLINK_CHAIN)")
    install(IMPORTED_RUNTIME_ARTIFACTS ${lazy} RUNTIME_DEPENDENCY_SET libraries DESTINATION ${bundled})
  endif()
endforeach()
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION ${bundled}
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|mvec|dl|rt|pthread)\\.so" POST_EXCLUDE_REGEXES "^(/usr)?/lib")

# To leave room for an installed run path, CMake would pad the build's with empty entries, which mean the working folder.
set(one_run_path BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

# conda's compiler adds its own folder to every run path, so the whole path is replaced once installed.
function(qpn_look_in_bundle target folder)
  file(RELATIVE_PATH way /${folder} /${bundled})
  set_target_properties(${target} PROPERTIES ${one_run_path} INSTALL_RPATH "$<TARGET_FILE_DIR:fmt::fmt>;$ORIGIN/${way}")
  install(CODE "file(RPATH_SET FILE \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}/$<TARGET_FILE_NAME:${target}>\"
                     NEW_RPATH \"\\$ORIGIN/${way}\")")
endfunction()
qpn_look_in_bundle(qpnc ${CMAKE_INSTALL_BINDIR})
qpn_look_in_bundle(qpn ${CMAKE_INSTALL_LIBDIR})

# It is tied to the MPI that it was built with, so it is installed only on request.
if(TARGET qpnc-mpi)
  set_target_properties(qpnc-mpi PROPERTIES ${one_run_path})
  install(TARGETS qpnc-mpi COMPONENT mpi EXCLUDE_FROM_ALL)
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/qpn)
install(DIRECTORY ../include/qpn TYPE INCLUDE)
install(EXPORT qpn NAMESPACE qpn:: FILE qpnTargets.cmake DESTINATION ${package})
write_basic_package_version_file(qpnConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES qpnConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/qpnConfigVersion.cmake DESTINATION ${package})

file(GENERATE OUTPUT licences.cmake CONTENT
     "execute_process(COMMAND python3 -B \"${PROJECT_SOURCE_DIR}/python/tools/libraries.py\" \"${PROJECT_BINARY_DIR}\"
                      \"\${CPACK_TEMPORARY_DIRECTORY}/\${CPACK_PACKAGING_INSTALL_PREFIX}/${CMAKE_INSTALL_DOCDIR}/licences\"
                      COMMAND_ERROR_IS_FATAL ANY)")
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_BINARY_DIR}/licences.cmake)
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME qpn-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_VENDOR "the qpn authors")
set(CPACK_PACKAGE_CONTACT ${CPACK_PACKAGE_VENDOR})
set(CPACK_PACKAGE_DESCRIPTION "qpnc checks quantum Bayesian networks and answers exact queries on them.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS graphviz)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libeigen3-dev)
if(CMAKE_CXX_COMPILER MATCHES "^/usr/bin/")
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # They are loaded and not linked, so dpkg-shlibdeps misses them.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libedit2, libnlopt0, coinor-libclp1, libdsdp-5.8gf")
else()
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= 2.34)")
endif()
include(CPack)
