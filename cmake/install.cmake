include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS taut_shared taut_static EXPORT taut-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(TARGET taut)
  install(TARGETS taut)
  install(FILES docs/taut.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES cli/taut.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
          RENAME taut)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/taut)
write_basic_package_version_file(taut-config-version.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT taut-targets NAMESPACE taut:: DESTINATION ${package_folder})
install(FILES cmake/taut-config.cmake ${PROJECT_BINARY_DIR}/taut-config-version.cmake
        DESTINATION ${package_folder})

# Paths are relative to the .pc file, since `cmake --install --prefix` may choose the prefix later.
file(RELATIVE_PATH pkgconfig_to_include
     ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/taut.pc.in taut.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/taut.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
