#include "csv/joined.h"

enum { CHUNK_BYTES = 256 << 10 };

/* The rows are now what `spool` has gained since `start`. */
static void move_to_spool(Member *member, const Input *spool, uint64_t start) {
    member->spool = spool;
    member->grid.input = EMPTY_INPUT;
    member->grid.start.offset = start;
    member->grid.end = spool->size;
}

taut_status member_copy(Member *member, const Input *from, Input *spool, Arena *scratch,
                        taut_error *error) {
    uint64_t start = spool->size;
    char *chunk = NEW_RAW(scratch, char, CHUNK_BYTES);
    TRY(arena_check(scratch, error));
    for (uint64_t at = member->grid.start.offset; at < member->grid.end; at += CHUNK_BYTES) {
        size_t length = size_min(member->grid.end - at, CHUNK_BYTES);
        TRY(input_read(from, at, chunk, length, error));
        TRY(input_append(spool, chunk, length, error));
    }
    move_to_spool(member, spool, start);
    return TAUT_OK;
}

void add_quoted(Buffer *out, Text text) {
    buffer_add(out, "\"");
    for (size_t i = 0; i < text.length; i++)
        buffer_append(out, text.bytes[i] == '"' ? "\"\"" : &text.bytes[i],
                      1U + (text.bytes[i] == '"'));
    buffer_add(out, "\"");
}

static void add_field(Buffer *out, Text field, char delimiter) {
    if (!memchr(field.bytes, delimiter, field.length) || cell_of(field).quoted)
        buffer_append(out, field.bytes, field.length);
    else
        add_quoted(out, field);
}

typedef struct {
    const Member *member;
    RowLayout layout;
    size_t *sources; /* for each column to write: one more than the member's own, or 0 */
    Buffer out, swapped;
    int64_t line; /* that the next row would be on */
} Rewriter;

static Text with_other_marks(Rewriter *rewriter, Text field) {
    Buffer *swapped = &rewriter->swapped;
    if (number_examine(field_content(field), &(unsigned){0}) == NOT_A_NUMBER)
        return field;
    swapped->length = 0;
    buffer_append(swapped, field.bytes, field.length);
    swap_decimal_marks(swapped, 0);
    return (Text){buffer_string(swapped), swapped->length};
}

/* Blank lines stand for those that were skipped, so that each row keeps its line. */
static void rewrite_row(Rewriter *rewriter, const RowBlock *block, size_t row) {
    Buffer *out = &rewriter->out;
    RowLayout layout = rewriter->layout;
    for (; rewriter->line < block_line(block, row); rewriter->line++)
        buffer_add(out, "\n");
    size_t start = out->length;
    for (size_t i = 0; i < layout.columns; i++) {
        size_t own = rewriter->sources[i];
        if (own--) {
            Text field = block_field(block, row, own);
            if (layout.swap_marks && rewriter->member->numeric[own])
                field = with_other_marks(rewriter, field);
            add_field(out, field, layout.delimiter);
        }
        buffer_append(out, i + 1 < layout.columns ? &layout.delimiter : "\n", 1);
    }
    rewriter->line += count_line_breaks((Text){buffer_string(out) + start, out->length - start}, 0);
}

taut_status member_rewrite(Member *member, RowReader *from, RowLayout layout, Input *spool,
                           taut_error *error) {
    Arena *scratch = from->piece.arena;
    Grid *grid = &member->grid;
    Rewriter rewriter = {member,
                         layout,
                         NEW(scratch, size_t, layout.columns),
                         .out.arena = scratch,
                         .swapped.arena = scratch,
                         .line = grid->start.line};
    TRY(arena_check(scratch, error));
    for (size_t own = 0; own < grid->columns; own++)
        rewriter.sources[member->columns ? member->columns[own] : own] = own + 1;
    uint64_t start = spool->size;
    for (RowBlock block = {.rows = 1}; block.rows > 0;) {
        TRY(row_reader_next(from, &block, error));
        rewriter.out.length = 0;
        for (size_t row = 0; row < block.rows; row++)
            rewrite_row(&rewriter, &block, row);
        TRY(arena_check(scratch, error));
        TRY(input_append(spool, buffer_string(&rewriter.out), rewriter.out.length, error));
    }
    move_to_spool(member, spool, start);
    member->last_break = "";
    grid->delimiter = layout.delimiter;
    grid->fields = grid->columns = layout.columns;
    return TAUT_OK;
}
