# Makes each page one file, with its style, scripts and WebAssembly. Runs in the build folder.
set(web ${CMAKE_CURRENT_LIST_DIR})

function(join_files variable ending)
  foreach(name ${ARGN})
    file(READ ${name}${ending} text)
    string(APPEND joined "${text}\n")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

# The scripts share one scope: each may use what those before it declare.
function(write_page page)
  list(TRANSFORM ARGN PREPEND ${web}/${page}/ OUTPUT_VARIABLE scripts)
  join_files(SCRIPT .js ${web}/port/host ${web}/elements ${scripts})
  join_files(STYLE .css ${web}/common ${web}/${page}/page)
  # The policy lets this script run and no other, and lets nothing reach the network.
  string(SHA256 hash "${SCRIPT}")
  string(TOUPPER ${hash} hash)
  execute_process(COMMAND printf ${hash} COMMAND basenc --base16 --decode COMMAND base64
                  OUTPUT_VARIABLE hash OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(CONCAT POLICY "default-src 'none'; script-src 'sha256-${hash}' 'wasm-unsafe-eval'; "
         "worker-src blob:; style-src 'unsafe-inline'; img-src data:; form-action 'none'; "
         "base-uri 'none'")
  configure_file(${web}/${page}/page.html ${page}.html @ONLY)
  file(TOUCH ${page}.html)
endfunction()

execute_process(COMMAND gzip --best --no-name COMMAND base64 INPUT_FILE taut.wasm
                OUTPUT_VARIABLE WASM COMMAND_ERROR_IS_FATAL ANY)
join_files(WORKER .js ${web}/port/host ${web}/taut/worker)
file(READ ${web}/../examples/ice-cream.csv EXAMPLE)

file(GLOB notices libraries/*/debian/copyright /usr/share/doc/wasi-libc/copyright)
join_files(LICENCES "" ${web}/../LICENSE ${notices})

write_page(playground engine figures presets plot panel table page)
write_page(taut runner problems choices commands results page)
