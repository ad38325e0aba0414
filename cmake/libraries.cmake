# libtaut.so and libtaut.a, whose only global symbols are those of the public headers.

add_library(taut_shared SHARED $<TARGET_OBJECTS:taut_objects>)
# Until version 1, a minor release may change the binary interface.
set_target_properties(taut_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Visibility means nothing inside an archive, so a program's own arena_free would clash with ours.
# Linking the objects into one lets the hidden symbols be made local.
add_custom_command(OUTPUT libtaut.o
  COMMAND ${CMAKE_LINKER} -r $<TARGET_OBJECTS:taut_objects> -o libtaut.o
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden libtaut.o
  DEPENDS taut_objects $<TARGET_OBJECTS:taut_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(taut_static STATIC ${PROJECT_BINARY_DIR}/libtaut.o)

foreach(kind shared static)
  add_library(taut::${kind} ALIAS taut_${kind})
  set_target_properties(taut_${kind} PROPERTIES
    OUTPUT_NAME taut EXPORT_NAME ${kind} LINKER_LANGUAGE C)
  target_include_directories(taut_${kind} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(taut_${kind} PRIVATE ${library_dependencies})
endforeach()
