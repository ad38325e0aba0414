/* The command's workbook reader. Mutations would not get past a zip archive's checksums, so the
 * input is the workbook's parts, one on each line. One that starts as an archive is used as is. */
#include "fuzzing.h"
#include "workbook.h"

#include <zip.h>

static const char *const part_names[] = {
    "_rels/.rels",          "xl/workbook.xml", "xl/_rels/workbook.xml.rels",
    "xl/sharedStrings.xml", "xl/styles.xml",   "xl/sheet1.xml",
};

static Text archive_of(Arena *arena, Text parts) {
    zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
    zip_t *zip = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
    zip_source_keep(memory);
    for (size_t i = 0; i < COUNT_OF(part_names); i++) {
        const char *part = take_until(arena, &parts, '\n');
        zip_file_add(zip, part_names[i], zip_source_buffer(zip, part, strlen(part), 0), 0);
        zip_set_file_compression(zip, i, ZIP_CM_STORE, 0);
    }
    zip_stat_t status;
    REQUIRE(zip_close(zip) == 0 && zip_source_stat(memory, &status) == 0);
    char *bytes = NEW(arena, char, status.size);
    REQUIRE(zip_source_open(memory) == 0 && zip_source_read(memory, bytes, status.size) > 0);
    zip_source_free(memory);
    return (Text){bytes, status.size};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Text input = {(const char *)data, size};
    bool zipped = size > 2 && memcmp(data, "PK", 2) == 0;
    int fd = file_in_memory(zipped ? input : archive_of(&arena, input));
    const char *path = arena_print(&arena, "/proc/self/fd/%d", fd);
    taut_source *source = NULL;
    taut_error error;
    if (succeeded(workbook_open(path, "1", NULL, &source, &error), &error))
        check_inspection(&arena, source);
    taut_source_free(source);
    close(fd);
    arena_free(&arena);
    return 0;
}
