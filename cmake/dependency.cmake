find_package(PkgConfig QUIET)
if(NOT PKG_CONFIG_FOUND)
  message(FATAL_ERROR "Taut needs pkg-config. On Debian or Ubuntu: apt-get install pkg-config")
endif()

# Defines the target PkgConfig::<module>, or says which package to install.
function(taut_dependency module debian_package)
  pkg_check_modules(${module} QUIET IMPORTED_TARGET ${module})
  if(NOT ${module}_FOUND)
    message(FATAL_ERROR "Taut needs ${module} and its headers. "
                        "On Debian or Ubuntu: apt-get install ${debian_package}")
  endif()
endfunction()
