/* The workbook reader. Mutations would not get past a zip archive's checksums, so the
 * input is the workbook's parts, one on each line. One that starts as an archive is used as is. */
#include "fuzzing.h"

#include <minizip/zip.h>

static const char *const part_names[] = {
    "_rels/.rels",          "xl/workbook.xml", "xl/_rels/workbook.xml.rels",
    "xl/sharedStrings.xml", "xl/styles.xml",   "xl/sheet1.xml",
};

static void write_archive(Arena *arena, Text parts, const char *path) {
    zipFile zip = zipOpen64(path, APPEND_STATUS_CREATE);
    REQUIRE(zip);
    for (size_t i = 0; i < COUNT_OF(part_names); i++) {
        const char *part = take_until(arena, &parts, '\n');
        int method = parts.length % 2 ? Z_DEFLATED : 0;
        zipOpenNewFileInZip(zip, part_names[i], NULL, NULL, 0, NULL, 0, NULL, method, 1);
        zipWriteInFileInZip(zip, part, (unsigned)strlen(part));
        zipCloseFileInZip(zip);
    }
    REQUIRE(zipClose(zip, NULL) == ZIP_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Text input = {(const char *)data, size};
    bool zipped = size > 2 && memcmp(data, "PK", 2) == 0;
    int fd = file_in_memory(zipped ? input : text_of(""));
    const char *path = arena_print(&arena, "/proc/self/fd/%d", fd);
    if (!zipped)
        write_archive(&arena, input, path);
    taut_source *source = NULL;
    taut_error error;
    if (succeeded(taut_source_open(path, &(taut_options){.sheet = "1"}, &source, &error), &error))
        check_inspection(&arena, source);
    taut_source_free(source);
    close(fd);
    arena_free(&arena);
    return 0;
}
