find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs Python 3.11 or later, with its headers. "
                      "On Debian or Ubuntu: apt install python3-dev")
endif()

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
file(GLOB command_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cli/*.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
Python_add_library(taut_python MODULE ${extension_sources} ${command_sources})
target_include_directories(taut_python PRIVATE ${PROJECT_SOURCE_DIR}/cli)

# Free-threaded Python, whose tag ends in t, has no limited API, so a build serves one version.
if(Python_SOABI MATCHES "^cpython-[0-9]+t")
  set(suffix .${Python_SOABI}.so)
else()
  set(suffix .abi3.so)
  target_compile_definitions(taut_python PRIVATE Py_LIMITED_API=0x030B0000)
endif()
target_link_libraries(taut_python PRIVATE taut_internal)
# The library's symbols stay inside, where they cannot meet those of another libtaut.
target_link_options(taut_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/taut)
set_target_properties(taut_python PROPERTIES OUTPUT_NAME _core SUFFIX ${suffix}
                                             LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS taut_python LIBRARY DESTINATION taut)
else()
  # Links to the sources make the build folder importable: PYTHONPATH=build/python.
  file(GLOB modules CONFIGURE_DEPENDS taut/*.py*)
  file(MAKE_DIRECTORY ${package})
  foreach(module ${modules})
    get_filename_component(name ${module} NAME)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
