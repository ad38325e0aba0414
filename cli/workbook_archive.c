/* minizip finds the parts, and ISA-L inflates them: zlib would take three times as long. */
#include "workbook_archive.h"

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unzip.h>

enum {
    /* A part may expand to the larger of these. Sheets shrink 5 to 20 times. */
    FREE_BYTES = 256 << 20,
    MOST_EXPANSION = 100,
    MOST_HEAP_BYTES = 512 << 20,
    IN_ANY_CASE = 2, /* for unzLocateFile */
};

taut_status archive_fail_memory(const Archive *archive) {
    return REFUSE(archive->error, TAUT_NO_MEMORY, "", "out of memory");
}

taut_status archive_fail_damaged(const Archive *archive, const char *how) {
    return REFUSE(archive->error, TAUT_BAD_DATA,
                  "open it in a spreadsheet, and save it again or as CSV",
                  "%s: the workbook is damaged: %s", archive->path, how);
}

taut_status archive_fail_too_large(const Archive *archive) {
    return REFUSE(archive->error, TAUT_BAD_DATA, "if that is intended, save the sheet as CSV",
                  "%s: the workbook expands to far more than its size", archive->path);
}

taut_status archive_fail_to_copy(const Archive *archive, int number) {
    return REFUSE(archive->error, TAUT_IO_ERROR,
                  "set TMPDIR to a folder with room for the sheet as CSV",
                  "%s: cannot keep a temporary copy: %s", archive->path, strerror(number));
}

taut_status archive_open(Archive *archive) {
    archive->zip = unzOpen64(archive->path);
    if (!archive->zip)
        return archive_fail_damaged(archive, "it is not a whole zip archive");
    struct stat file = {0};
    stat(archive->path, &file);
    uint64_t expanded = (uint64_t)file.st_size * MOST_EXPANSION;
    archive->most_bytes = expanded > FREE_BYTES ? expanded : FREE_BYTES;
    return TAUT_OK;
}

void archive_close(Archive *archive) {
    if (archive->zip)
        unzClose(archive->zip);
}

bool archive_has(const Archive *archive, const char *part) {
    return unzLocateFile(archive->zip, part, IN_ANY_CASE) == UNZ_OK;
}

struct Part {
    const Archive *archive;
    unz_file_info64 entry;
    uint64_t total; /* bytes so far */
    uint32_t checksum;
    struct inflate_state stream;
    uint8_t packed[PART_CHUNK_BYTES];
};

taut_status part_open(const Archive *archive, const char *name, Part **part) {
    enum { ENCRYPTED = 1 };
    if (!archive_has(archive, name))
        return archive_fail_damaged(archive, "one of its parts is missing");
    unz_file_info64 entry;
    int method = 0;
    if (unzGetCurrentFileInfo64(archive->zip, &entry, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK ||
        (entry.flag & ENCRYPTED) ||
        unzOpenCurrentFile2(archive->zip, &method, NULL, true) != UNZ_OK)
        return archive_fail_damaged(archive, "one of its parts cannot be unpacked");
    Part *own = *part = calloc(1, sizeof *own);
    if (!own)
        return archive_fail_memory(archive);
    own->archive = archive;
    own->entry = entry;
    isal_inflate_init(&own->stream);
    return TAUT_OK;
}

void part_close(Part *part) {
    unzCloseCurrentFile(part->archive->zip);
    free(part);
}

/* Returns the count of bytes, or a negative number. */
static int inflate_chunk(Part *part, void *chunk) {
    struct inflate_state *stream = &part->stream;
    stream->next_out = chunk;
    stream->avail_out = PART_CHUNK_BYTES;
    int count = 1;
    while (count > 0 && stream->avail_out > 0 && stream->block_state != ISAL_BLOCK_FINISH) {
        if (stream->avail_in == 0) {
            count = unzReadCurrentFile(part->archive->zip, part->packed, sizeof part->packed);
            stream->next_in = part->packed;
            stream->avail_in = count > 0 ? (uint32_t)count : 0;
        }
        if (isal_inflate(stream) != ISAL_DECOMP_OK)
            return -1;
    }
    return PART_CHUNK_BYTES - (int)stream->avail_out;
}

taut_status part_read(Part *part, void *chunk, size_t *count) {
    int outcome = part->entry.compression_method == Z_DEFLATED
                      ? inflate_chunk(part, chunk)
                      : unzReadCurrentFile(part->archive->zip, chunk, PART_CHUNK_BYTES);
    if (outcome < 0 || (outcome == 0 && part->checksum != part->entry.crc))
        return archive_fail_damaged(part->archive, "one of its parts does not match its checksum");
    *count = (size_t)outcome;
    part->total += *count;
    part->checksum = crc32_gzip_refl(part->checksum, chunk, *count);
    return part->total > part->archive->most_bytes ? archive_fail_too_large(part->archive)
                                                   : TAUT_OK;
}

taut_status heap_reserve(const Archive *archive, Heap *heap, size_t length) {
    size_t needed = heap->length + length + 1;
    if (needed <= heap->capacity)
        return TAUT_OK;
    if (needed > MOST_HEAP_BYTES)
        return archive_fail_too_large(archive);
    size_t capacity = needed < MOST_HEAP_BYTES / 2 ? 2 * needed + 64 : MOST_HEAP_BYTES;
    char *grown = realloc(heap->bytes, capacity);
    if (!grown)
        return archive_fail_memory(archive);
    *heap = (Heap){grown, heap->length, capacity};
    return TAUT_OK;
}
