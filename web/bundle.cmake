# Puts the style, the scripts and the WebAssembly into the page. Runs in the build folder.

execute_process(COMMAND base64 INPUT_FILE taut.wasm OUTPUT_VARIABLE WASM COMMAND_ERROR_IS_FATAL ANY)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.css STYLE)
# One scope, in this order: each script may use what those before it declare.
foreach(name engine figures csv presets plot panel page)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${name}.js text)
  string(APPEND SCRIPT "${text}\n")
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/page.html playground.html @ONLY)
file(TOUCH playground.html)
