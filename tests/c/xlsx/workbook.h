/* Writes a small workbook. */
#pragma once

#include "base/buffer.h"
#include "testing.h"

#include <zip.h>

static inline void add_part(zipFile zip, const char *name, const char *xml) {
    assert_int_equal(zipOpenNewFileInZip(zip, name, NULL, NULL, 0, NULL, 0, NULL, Z_DEFLATED, 1),
                     0);
    assert_int_equal(zipWriteInFileInZip(zip, xml, (unsigned)strlen(xml)), 0);
    assert_int_equal(zipCloseFileInZip(zip), 0);
}

/* A sheet in which y is 3 x, and has the second cell style. */
static inline const char *sheet_of(Arena *arena, int rows) {
    Buffer xml = {.arena = arena};
    buffer_add(&xml, "<worksheet><sheetData><row r='1'><c t='inlineStr'><is><t>x</t></is></c>"
                     "<c t='inlineStr'><is><t>y</t></is></c></row>");
    for (int i = 0; i < rows; i++)
        buffer_print(&xml, "<row r='%d'><c><v>%d</v></c><c s='1'><v>%d</v></c></row>", i + 2,
                     i % 101 + 200, 3 * (i % 101 + 200));
    buffer_add(&xml, "</sheetData></worksheet>");
    return buffer_string(&xml);
}

static inline void write_workbook(const char *path, const char *format, int rows) {
    Arena arena = {0};
    zipFile zip = zipOpen64(path, APPEND_STATUS_CREATE);
    add_part(zip, "_rels/.rels", "<r><Relationship Type='/officeDocument' Target='b.xml'/></r>");
    add_part(zip, "b.xml", "<workbook><sheet name='Data' id='1'/></workbook>");
    add_part(zip, "_rels/b.xml.rels",
             "<r><Relationship Id='1' Type='/worksheet' Target='sheet.xml'/>"
             "<Relationship Type='/styles' Target='styles.xml'/></r>");
    add_part(zip, "styles.xml",
             arena_print(&arena,
                         "<s><numFmts><numFmt numFmtId='164' formatCode='%s'/></numFmts>"
                         "<cellXfs><xf numFmtId='0'/><xf numFmtId='164'/></cellXfs></s>",
                         format));
    add_part(zip, "sheet.xml", sheet_of(&arena, rows));
    assert_int_equal(zipClose(zip, NULL), 0);
    arena_free(&arena);
}
