#include "xlsx/table.h"

#include "csv/derived.h"

#include <stdlib.h>

enum { CHUNK_BYTES = 256 << 10 };

/* ---- Numbers that were typed as text -------------------------------------------------------- */

static bool holds_numbers(const ColumnTally *tally) {
    int numbers = tally->numbers;
    for (size_t i = NEEDS_NO_MARK; i < COUNT_OF(tally->texts); i++)
        numbers += tally->texts[i];
    return numbers >= tally->texts[NOT_A_NUMBER];
}

/* A column's own cells decide or, if they show nothing, those of the whole sheet. */
static TextNumbers judge_mark(const ColumnTally *tally, bool any_points, bool any_commas) {
    bool points = tally->texts[NEEDS_POINT];
    bool commas = tally->texts[NEEDS_COMMA];
    if (!points && !commas) {
        if (tally->unclear.count == 0)
            return WITH_POINTS;
        commas = any_commas;
        points = any_points || (!commas && !tally->texts[UNCLEAR_COMMA]);
    }
    return points == commas ? WITH_EITHER : points ? WITH_POINTS : WITH_COMMAS;
}

TextNumbers *table_judge_marks(const Draft *draft, char mark, Arena *arena) {
    size_t count = (size_t)draft->extent.right;
    bool points = false;
    bool commas = false;
    for (size_t i = 0; i < count; i++) {
        const ColumnTally *tally = &draft->columns[i];
        points |= holds_numbers(tally) && tally->texts[NEEDS_POINT];
        commas |= holds_numbers(tally) && tally->texts[NEEDS_COMMA];
    }
    TextNumbers *marks = NEW(arena, TextNumbers, count);
    for (size_t i = 0; marks && i < count; i++)
        if (mark != '.' && holds_numbers(&draft->columns[i]))
            marks[i] = mark ? WITH_COMMAS : judge_mark(&draft->columns[i], points, commas);
    return marks;
}

static void add_with_point(Buffer *out, Text field, TextNumbers mark) {
    size_t start = out->length;
    buffer_append(out, field.bytes, field.length);
    if (mark == WITH_POINTS || field.length == 0 || *field.bytes != '"')
        return;
    MarkEvidence evidence = number_examine(field_content(field), &(unsigned){0});
    bool unclear = evidence == UNCLEAR_COMMA || evidence == UNCLEAR_POINT;
    if (evidence == NEEDS_COMMA || (unclear && mark == WITH_COMMAS))
        swap_decimal_marks(out, start);
}

/* ---- Merged cells --------------------------------------------------------------------------- */

/* The latest merged range to reach a column. */
typedef struct {
    int bottom;
    bool first; /* the column is the range's first */
    Text value;
} Cover;

typedef struct {
    const Draft *draft;
    const TextNumbers *marks;
    Arena *scratch;
    const Range *merge, *merges_end; /* those that start further down, by their first rows */
    Cover *covers;                   /* for each column from A on, */
    Text *fields;                    /* as are these */
    int last_row;                    /* that was written */
    Buffer out;
} TableWriter;

static int compare_tops(const void *a, const void *b) {
    return ((const Range *)a)->top - ((const Range *)b)->top;
}

static void start_merge(TableWriter *writer, const Range *merge) {
    int right =
        merge->right < writer->draft->extent.right ? merge->right : writer->draft->extent.right;
    if (merge->left > right)
        return;
    Text value = writer->fields[merge->left - 1];
    value.bytes = arena_text(writer->scratch, value);
    for (int column = merge->left; value.bytes && column <= right; column++)
        writer->covers[column - 1] = (Cover){merge->bottom, column == merge->left, value};
}

/* Ranges that span columns are mostly titles, remarks and a way to make a column wider. Those must
 * not pass for rows or columns of data, so a value spreads only to columns of its own kind. */
static bool is_filled(const TableWriter *writer, const DraftRow *row, size_t column) {
    const Cover *cover = &writer->covers[column];
    const ColumnTally *tally = &writer->draft->columns[column];
    if (row->number > cover->bottom || cover->value.length == 0)
        return false;
    bool alike = *cover->value.bytes == '"' ? !holds_numbers(tally) : tally->numbers > 0;
    return cover->first || (row->beside_numbers && alike);
}

/* ---- Rows ----------------------------------------------------------------------------------- */

static void split_fields(Text line, Text *fields, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t end = 0;
        for (bool quoted = false; end < line.length && (quoted || line.bytes[end] != ','); end++)
            quoted ^= line.bytes[end] == '"';
        fields[i] = (Text){line.bytes, end};
        line = text_after(line, size_min(end + 1, line.length));
    }
}

static void add_row(TableWriter *writer, const DraftRow *row, Text line) {
    Range extent = writer->draft->extent;
    while (++writer->last_row < row->number)
        buffer_append(&writer->out, "\n", 1);
    split_fields(line, writer->fields, (size_t)extent.right);
    for (; writer->merge < writer->merges_end && writer->merge->top <= row->number; writer->merge++)
        if (writer->merge->top == row->number)
            start_merge(writer, writer->merge);
    for (size_t i = (size_t)extent.left - 1; i < (size_t)extent.right; i++) {
        Text field = is_filled(writer, row, i) ? writer->covers[i].value : writer->fields[i];
        buffer_append(&writer->out, ",", i >= (size_t)extent.left);
        add_with_point(&writer->out, field, writer->marks[i]);
    }
    buffer_append(&writer->out, "\n", 1);
}

static taut_status flush(TableWriter *writer, Input *text, const Archive *archive,
                         taut_error *error) {
    TRY(arena_check(writer->scratch, error));
    TRY(input_append(text, buffer_string(&writer->out), writer->out.length, error));
    writer->out.length = 0;
    team_carry_on(archive->team, 0, 1);
    return text->size > archive->most_bytes ? FAIL_TOO_LARGE(error)
                                            : team_check(archive->team, error);
}

/* A stretch of the spool that has been read. */
typedef struct {
    const Input *spool;
    uint64_t offset;
    Buffer bytes;
} Window;

static taut_status look_at(Window *window, uint64_t offset, size_t length, const char **bytes,
                           taut_error *error) {
    if (offset + length > window->offset + window->bytes.length) {
        size_t wanted = size_min(size_max(length, CHUNK_BYTES), window->spool->size - offset);
        window->bytes.length = 0;
        if (!buffer_room(&window->bytes, wanted))
            return FAIL_MEMORY(error);
        TRY(input_read(window->spool, offset, window->bytes.bytes, wanted, error));
        window->offset = offset;
        window->bytes.length = wanted;
    }
    *bytes = window->bytes.bytes + (offset - window->offset);
    return TAUT_OK;
}

static TableWriter new_writer(const Draft *draft, const TextNumbers *marks, Arena *scratch) {
    size_t columns = (size_t)draft->extent.right;
    TableWriter writer = {draft,
                          marks,
                          scratch,
                          .covers = NEW(scratch, Cover, columns),
                          .fields = NEW(scratch, Text, columns),
                          .out.arena = scratch};
    size_t merges = draft->merges.length / sizeof(Range);
    if (merges) {
        qsort(draft->merges.bytes, merges, sizeof(Range), compare_tops);
        writer.merge = (const Range *)draft->merges.bytes;
        writer.merges_end = writer.merge + merges;
    }
    return writer;
}

taut_status table_write(const Draft *draft, const TextNumbers *marks, const Archive *archive,
                        Input *text, taut_error *error) {
    Arena *scratch = draft->text.arena;
    TableWriter writer = new_writer(draft, marks, scratch);
    TRY(arena_check(scratch, error));
    Window window = {draft->spool, .bytes.arena = scratch};
    for (uint64_t offset = 0; offset < draft->spool->size;) {
        DraftRow row;
        const char *bytes = NULL;
        TRY(look_at(&window, offset, sizeof row, &bytes, error));
        memcpy(&row, bytes, sizeof row);
        TRY(look_at(&window, offset + sizeof row, row.length, &bytes, error));
        offset += sizeof row + row.length;
        add_row(&writer, &row, (Text){bytes, row.length - 1});
        if (writer.out.length > CHUNK_BYTES)
            TRY(flush(&writer, text, archive, error));
    }
    return flush(&writer, text, archive, error);
}
