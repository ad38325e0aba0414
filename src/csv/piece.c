#include "csv/piece.h"

#include "kernels/kernels.h"

/* The buffer holds a blank block, the text at the same alignment as in the file, which makes the
 * copy faster, and blanks to the end of the following block. */
static taut_status make_room(Piece *piece, size_t length, taut_error *error) {
    size_t needed = length + (size_t)4 * SCAN_BLOCK;
    if (needed <= piece->capacity)
        return TAUT_OK;
    size_t capacity = size_max(needed, 2 * piece->capacity);
    piece->bytes = NEW_RAW(piece->arena, char, capacity);
    piece->bounds = NEW_RAW(piece->arena, uint32_t, capacity);
    piece->capacity = piece->bytes && piece->bounds ? capacity : 0;
    return piece->capacity ? TAUT_OK : FAIL_MEMORY(error);
}

taut_status piece_read(Piece *piece, uint64_t offset, size_t length, taut_error *error) {
    bool last = length >= piece->end - offset;
    if (last)
        length = (size_t)(piece->end - offset);
    TRY(make_room(piece, length, error));
    size_t start = SCAN_BLOCK + offset % SCAN_BLOCK;
    char *bytes = piece->bytes;
    memset(bytes, 0, start);
    bytes[start - 1] = '\n';
    TRY(input_read(piece->input, offset, bytes + start, length, error));

    size_t end = start + length;
    if (last && !is_line_break(bytes[end - 1]))
        bytes[end++] = '\n';
    /* What a CR or a quote means depends on the next byte. */
    end -= !last && bytes[end - 1] == '\r';
    while (!last && bytes[end - 1] == '"')
        end--;
    memset(bytes + end, 0, SCAN_BLOCK);

    piece->found = kernels()->scanning->separate(bytes, end, piece->delimiter, piece->bounds);
    piece->found.count--;
    piece->found.breaks--;
    piece->length = end;
    piece->offset = offset;
    piece->taken = 0;
    return TAUT_OK;
}

taut_status piece_read_record(Piece *piece, uint64_t offset, size_t length, taut_error *error) {
    for (;; length = length < MOST_ROW_BYTES / 2 ? 2 * length + 1 : MOST_ROW_BYTES) {
        TRY(piece_read(piece, offset, length, error));
        if (piece->found.breaks > 0)
            return TAUT_OK;
        bool last = length >= piece->end - offset;
        if (last || (length >= MOST_ROW_BYTES && piece->found.quoted_breaks))
            return FAIL(error, TAUT_BAD_DATA,
                        "a quote opens in this row and does not close%s\n"
                        "the file may be cut short; a quote that is part of a quoted cell is "
                        "written twice",
                        last ? "" : " within the limit for a row");
        if (length >= MOST_ROW_BYTES)
            return FAIL(error, TAUT_BAD_DATA,
                        "this row is longer than %d MiB, the limit\ncheck that this is a CSV file",
                        MOST_ROW_BYTES >> 20);
    }
}

bool piece_take_record(Piece *piece, Record *record) {
    const char *bytes = piece->bytes;
    const uint32_t *bounds = piece->bounds + piece->taken;
    size_t left = piece->found.count - piece->taken;
    size_t fields = 1;
    while (fields <= left && bytes[bounds[fields]] == piece->delimiter)
        fields++;
    if (fields > left)
        return false;
    *record = (Record){bytes, bounds, fields, 1};
    if (piece->found.quoted_breaks)
        record->lines += (int64_t)kernels()->scanning->count_lines(bytes + bounds[0] + 1,
                                                                   bounds[fields] - bounds[0] - 1);
    piece->taken += fields + (bytes[bounds[fields]] == '\r' && bytes[bounds[fields] + 1] == '\n');
    return true;
}
