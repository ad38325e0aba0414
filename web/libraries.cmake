# The parts of the library's dependencies that the pages reach, from the sources that
# fetch-libraries unpacks.
set(fetched ${PROJECT_BINARY_DIR}/libraries)
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/fetch-libraries ${fetched} COMMAND_ERROR_IS_FATAL ANY)

# Newer releases of Debian take minizip from zlib's own sources.
find_path(MINIZIP unzip.c PATHS ${fetched}/minizip ${fetched}/minizip/contrib/minizip
          NO_DEFAULT_PATH REQUIRED)
set(expat ${fetched}/expat/expat/lib)
file(GLOB library_parts ${fetched}/jansson/src/*.c)
foreach(name xmlparse xmlrole xmltok)
  list(APPEND library_parts ${expat}/${name}.c)
endforeach()
foreach(name zlib/adler32 zlib/crc32 zlib/inffast zlib/inflate zlib/inftrees zlib/zutil
        isal/igzip/igzip_inflate isal/igzip/igzip_base_aliases
        isal/igzip/igzip isal/igzip/hufftables_c isal/crc/crc_base isal/crc/crc_base_aliases)
  list(APPEND library_parts ${fetched}/${name}.c)
endforeach()

# Headers that the libraries' own builds would write or install. Those of the system are copied, so
# that its C library stays off the include path.
set(made ${PROJECT_BINARY_DIR}/include)
foreach(name utf8proc.h jansson_config.h)
  find_file(HEADER_${name} ${name} PATHS /usr/include /usr/local/include REQUIRED)
  configure_file(${HEADER_${name}} ${made}/${name} COPYONLY)
endforeach()
file(COPY ${fetched}/isal/include/ DESTINATION ${made}/isa-l)
file(CONFIGURE OUTPUT ${made}/jansson_private_config.h CONTENT "#define HAVE_STDINT_H 1\n")
file(CONFIGURE OUTPUT ${made}/expat_config.h CONTENT [[
#define BYTEORDER 1234
#define HAVE_ARC4RANDOM_BUF 1
#define XML_CONTEXT_BYTES 1024
#define XML_DTD 1
#define XML_GE 1
]])

add_library(dependencies STATIC ${library_parts} ${MINIZIP}/unzip.c ${MINIZIP}/ioapi.c)
target_include_directories(dependencies SYSTEM PUBLIC
                           ${made} ${expat} ${MINIZIP} ${fetched}/zlib ${fetched}/jansson/src)
target_include_directories(dependencies PRIVATE ${fetched}/isal/include)
target_compile_definitions(dependencies PRIVATE HAVE_CONFIG_H NOUNCRYPT IOAPI_NO_64)
target_compile_options(dependencies PRIVATE -w)
