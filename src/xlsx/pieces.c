/* Parsing XML is most of the time that a workbook takes, so threads share it.
 *
 * The sheet is cut after the end tags of rows, and each piece is given the tags that make it a
 * document. A cut in the wrong place, as within a comment, leaves a piece ill-formed. That and
 * every other failure is left for a plain reading of the whole sheet to overcome or to explain. */
#include "xlsx/draft.h"

enum {
    MOST_WORKERS = 8, /* one thread cannot decompress for more */
    PIECE_BYTES = 256 << 10,
    MOST_PIECE_BYTES = 16 << 20, /* of XML, and of the CSV that it makes */
};

static const char opening[] = "<worksheet><sheetData>";
static const char closing[] = "</sheetData></worksheet>";
static const char row_end[] = "</row>";

typedef struct {
    Arena arena;
    Buffer document; /* empty once the sheet has run out */
    Draft draft;
    bool drafted;
} SheetPiece;

typedef struct {
    const Drafting *drafting;
    SheetPiece *ring;
    size_t ring_size;

    /* Belong to the thread that is finishing a piece */
    Part *part;
    Buffer rest; /* the start of the next piece */
    bool all_cut, all_joined;
    Draft *whole;
    taut_error error;
} Cutter;

/* The length of the text up to the end of its last row, or 0. */
static size_t find_last_row_end(const Buffer *text) {
    const size_t tag = strlen(row_end);
    for (size_t end = text->length; end >= tag; end--)
        if (memcmp(text->bytes + end - tag, row_end, tag) == 0)
            return end;
    return 0;
}

/* Every piece but the last takes at least PIECE_BYTES from the part. */
static taut_status cut_piece(Cutter *cutter, SheetPiece *piece) {
    taut_error *error = &cutter->error;
    arena_reset(&piece->arena);
    Buffer *document = &piece->document;
    *document = (Buffer){.arena = &piece->arena};
    if (cutter->all_cut)
        return TAUT_OK;
    buffer_room(document, cutter->rest.length + PIECE_BYTES + PART_CHUNK_BYTES);
    buffer_append(document, cutter->rest.bytes, cutter->rest.length);
    size_t end = 0;
    while (end == 0) {
        size_t count = 0;
        char *room = buffer_room(document, PART_CHUNK_BYTES);
        TRY(arena_check(&piece->arena, error));
        TRY(part_read(cutter->part, room, &count, error));
        document->length += count;
        cutter->all_cut = count == 0;
        if (cutter->all_cut)
            return TAUT_OK;
        if (document->length > MOST_PIECE_BYTES)
            return FAIL_TOO_LARGE(error);
        if (document->length >= cutter->rest.length + PIECE_BYTES)
            end = find_last_row_end(document);
    }
    cutter->rest.length = 0;
    buffer_add(&cutter->rest, opening);
    buffer_append(&cutter->rest, document->bytes + end, document->length - end);
    document->length = end;
    buffer_add(document, closing);
    return arena_check(cutter->rest.arena, error);
}

static void run_piece(const void *context, size_t task, size_t worker) {
    (void)worker;
    const Cutter *cutter = context;
    SheetPiece *piece = &cutter->ring[task % cutter->ring_size];
    Text document = {piece->document.bytes, piece->document.length};
    Drafting drafting = *cutter->drafting;
    drafting.most_bytes = MOST_PIECE_BYTES;
    taut_error error;
    piece->draft = draft_new(&piece->arena, NULL);
    piece->drafted = draft_piece(&drafting, document, &piece->draft, &error) == TAUT_OK;
}

static void merge_tallies(ColumnTally *tally, const ColumnTally *later) {
    tally->numbers += later->numbers;
    tally->clocks += later->clocks;
    for (size_t i = 0; i < COUNT_OF(tally->texts); i++)
        tally->texts[i] += later->texts[i];
    row_tally_merge(&tally->unclear, later->unclear);
    row_tally_merge(&tally->empty_formulas, later->empty_formulas);
    row_tally_merge(&tally->blank_formulas, later->blank_formulas);
    row_tally_merge(&tally->other_formulas, later->other_formulas);
}

static bool join_draft(Cutter *cutter, const Draft *later) {
    Draft *whole = cutter->whole;
    Arena *arena = whole->text.arena;
    if (later->extent.top && later->extent.top <= whole->extent.bottom)
        return false;
    if (!RESERVE(arena, whole->columns, whole->column_capacity, later->column_capacity))
        return false;
    for (size_t i = 0; i < size_min(later->column_capacity, SHEET_COLUMNS); i++)
        merge_tallies(&whole->columns[i], &later->columns[i]);
    range_include(&whole->extent, later->extent);
    row_tally_merge(&whole->hidden, later->hidden);
    row_tally_merge(&whole->summaries, later->summaries);
    buffer_append(&whole->merges, later->merges.bytes, later->merges.length);
    if (later->text.length &&
        input_append(whole->spool, later->text.bytes, later->text.length, &cutter->error))
        return false;
    return !arena->failed && whole->spool->size <= cutter->drafting->most_bytes;
}

/* Cutting is done here because it too must go in order. */
static bool finish_piece(const void *context, size_t task, size_t worker) {
    (void)worker;
    Cutter *cutter = (Cutter *)context;
    SheetPiece *piece = &cutter->ring[task % cutter->ring_size];
    cutter->all_joined = cutter->all_cut && piece->document.length == 0;
    return piece->drafted && join_draft(cutter, &piece->draft) &&
           cut_piece(cutter, piece) == TAUT_OK;
}

static taut_status run_pieces(Cutter *cutter, Arena *scratch) {
    const Archive *archive = &cutter->drafting->book->archive;
    TRY(part_open(archive, cutter->drafting->sheet->part, scratch, &cutter->part, &cutter->error));
    size_t pieces = (size_t)(part_size(cutter->part) / PIECE_BYTES + 1);
    size_t workers = size_min(size_min(team_size(archive->team), MOST_WORKERS), pieces);
    cutter->ring_size = 2 * workers;
    cutter->ring = NEW(scratch, SheetPiece, cutter->ring_size);
    for (size_t i = 0; i < cutter->ring_size; i++) {
        if (!cutter->ring || !arena_adopt(scratch, &cutter->ring[i].arena))
            return FAIL_MEMORY(&cutter->error);
        TRY(cut_piece(cutter, &cutter->ring[i]));
    }
    /* One task more, which finds its piece empty, shows that none was missed. */
    team_run_in_order(archive->team, (Tasks){run_piece, cutter, pieces + 1, workers},
                      (InOrder){finish_piece, cutter->ring_size});
    return TAUT_OK;
}

bool draft_sheet_in_pieces(const Drafting *drafting, Draft *draft) {
    Arena scratch = {0};
    Cutter cutter = {.drafting = drafting, .rest.arena = &scratch, .whole = draft};
    bool done = run_pieces(&cutter, &scratch) == TAUT_OK && cutter.all_joined;
    arena_free(&scratch);
    return done;
}
