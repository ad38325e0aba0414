file(GLOB workbook_sources CONFIGURE_DEPENDS cli/workbook*.c)
target_sources(${name} PRIVATE ${workbook_sources} cli/terminal.c)
target_include_directories(${name} PRIVATE cli)
target_link_libraries(${name} PRIVATE PkgConfig::minizip PkgConfig::expat)
