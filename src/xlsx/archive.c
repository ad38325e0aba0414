/* minizip finds the parts, and ISA-L inflates them: zlib would take three times as long. */
#include "xlsx/archive.h"

#include <errno.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <unzip.h>

enum {
    /* A part may expand to the larger of these. Sheets shrink 5 to 20 times. */
    FREE_BYTES = 256 << 20,
    MOST_EXPANSION = 100,
    IN_ANY_CASE = 2, /* for unzLocateFile */
};

/* ---- An input as minizip's file ------------------------------------------------------------- */

static void *open_stream(void *archive, const void *name, int mode) {
    (void)name, (void)mode;
    return archive;
}

static uLong read_stream(void *context, void *stream, void *bytes, uLong length) {
    (void)context;
    Archive *archive = stream;
    taut_error error;
    uint64_t size = archive->input->size;
    if (archive->offset >= size)
        return 0;
    length = size_min(length, size - archive->offset);
    if (input_read(archive->input, archive->offset, bytes, length, &error) != TAUT_OK)
        return 0;
    archive->offset += length;
    return length;
}

static ZPOS64_T tell_stream(void *context, void *stream) {
    (void)context;
    return ((Archive *)stream)->offset;
}

static long seek_stream(void *context, void *stream, ZPOS64_T offset, int origin) {
    (void)context;
    Archive *archive = stream;
    if (origin != ZLIB_FILEFUNC_SEEK_SET)
        offset += origin == ZLIB_FILEFUNC_SEEK_END ? archive->input->size : archive->offset;
    archive->offset = offset;
    return 0;
}

static int do_nothing(void *context, void *stream) {
    (void)context, (void)stream;
    return 0;
}

static void close_zip(void *zip) {
    unzClose(zip);
}

taut_status archive_open(Archive *archive, Arena *arena, taut_error *error) {
    zlib_filefunc64_def file = {.zopen64_file = open_stream,
                                .zread_file = read_stream,
                                .ztell64_file = tell_stream,
                                .zseek64_file = seek_stream,
                                .zclose_file = do_nothing,
                                .zerror_file = do_nothing,
                                .opaque = archive};
    errno = 0; /* minizip does not say why it failed */
    archive->zip = unzOpen2_64("", &file);
    if (!archive->zip)
        return errno == ENOMEM ? FAIL_MEMORY(error)
                               : FAIL_DAMAGED(error, "it is not a whole zip archive");
    uint64_t expanded = archive->input->size * MOST_EXPANSION;
    archive->most_bytes = expanded > FREE_BYTES ? expanded : FREE_BYTES;
    return arena_defer(arena, close_zip, archive->zip) ? TAUT_OK : FAIL_MEMORY(error);
}

bool archive_has(const Archive *archive, const char *part) {
    return unzLocateFile(archive->zip, part, IN_ANY_CASE) == UNZ_OK;
}

/* ---- Parts ---------------------------------------------------------------------------------- */

struct Part {
    const Archive *archive;
    unz_file_info64 entry;
    uint64_t total; /* bytes so far */
    uint32_t checksum;
    struct inflate_state stream;
    uint8_t packed[PART_CHUNK_BYTES];
};

static void close_part(void *zip) {
    unzCloseCurrentFile(zip);
}

taut_status part_open(const Archive *archive, const char *name, Arena *arena, Part **part,
                      taut_error *error) {
    enum { ENCRYPTED = 1 };
    if (!archive_has(archive, name))
        return FAIL_DAMAGED(error, "one of its parts is missing");
    unz_file_info64 entry;
    int method = 0;
    errno = 0;
    if (unzGetCurrentFileInfo64(archive->zip, &entry, NULL, 0, NULL, 0, NULL, 0) != UNZ_OK ||
        (entry.flag & ENCRYPTED) ||
        unzOpenCurrentFile2(archive->zip, &method, NULL, true) != UNZ_OK)
        return errno == ENOMEM ? FAIL_MEMORY(error)
                               : FAIL_DAMAGED(error, "one of its parts cannot be unpacked");
    Part *own = *part = NEW(arena, Part, 1);
    if (!arena_defer(arena, close_part, archive->zip) || !own)
        return FAIL_MEMORY(error);
    own->archive = archive;
    own->entry = entry;
    isal_inflate_init(&own->stream);
    return TAUT_OK;
}

uint64_t part_size(const Part *part) {
    return part->entry.uncompressed_size;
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

taut_status part_read(Part *part, void *chunk, size_t *count, taut_error *error) {
    int outcome = part->entry.compression_method == Z_DEFLATED
                      ? inflate_chunk(part, chunk)
                      : unzReadCurrentFile(part->archive->zip, chunk, PART_CHUNK_BYTES);
    if (outcome < 0 || (outcome == 0 && part->checksum != part->entry.crc))
        return FAIL_DAMAGED(error, "one of its parts does not match its checksum");
    *count = (size_t)outcome;
    part->total += *count;
    part->checksum = crc32_gzip_refl(part->checksum, chunk, *count);
    return part->total > part->archive->most_bytes ? FAIL_TOO_LARGE(error) : TAUT_OK;
}
