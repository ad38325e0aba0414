find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(FATAL_ERROR "The Python package needs Python 3.11 or later, with its headers. "
                      "On Debian or Ubuntu: apt install python3-dev")
endif()

file(GLOB extension_sources CONFIGURE_DEPENDS extension/*.c)
Python_add_library(taut_python MODULE ${extension_sources})
target_compile_definitions(taut_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(taut_python PRIVATE taut_internal)
# The library's symbols stay inside, where they cannot meet those of another libtaut.
target_link_options(taut_python PRIVATE LINKER:--exclude-libs,ALL)
set(package ${CMAKE_CURRENT_BINARY_DIR}/taut)
set_target_properties(taut_python PROPERTIES OUTPUT_NAME _core SUFFIX .abi3.so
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
