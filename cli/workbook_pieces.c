/* Parsing XML is most of the time that a workbook takes, so threads share it.
 *
 * The sheet is cut after the end tags of rows, and each piece is given the tags that make it a
 * document. A cut in the wrong place, as within a comment, leaves a piece ill-formed. That and
 * every other failure is left for a plain reading of the whole sheet to overcome or to explain. */
#include "workbook_sheet.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_THREADS = 8, /* one thread cannot decompress for more */
    PIECE_BYTES = 512 << 10,
    MOST_PIECE_BYTES = 4 << 20, /* of XML, and of the CSV that it makes */
};

static const char opening[] = "<worksheet><sheetData>";
static const char closing[] = "</sheetData></worksheet>";
static const char row_end[] = "</row>";

typedef struct {
    Workbook workbook; /* a copy, with its own error and limit */
    taut_error error;
    Heap document;
    Draft draft;
    char *text; /* of the draft */
    size_t length;
    bool running, drafted;
    pthread_t thread;
} Piece;

typedef struct {
    const Archive *archive;
    Part *part;
    Heap document; /* the next piece */
    Heap rest;     /* the start of the one after */
    bool finished;
} Cutter;

static void *draft_piece(void *argument) {
    Piece *piece = argument;
    FILE *file = piece->draft.file = open_memstream(&piece->text, &piece->length);
    piece->drafted =
        file && sheet_draft_piece(&piece->workbook, &piece->document, &piece->draft) == TAUT_OK &&
        !ferror(file);
    if (file && fclose(file) != 0)
        piece->drafted = false;
    return NULL;
}

/* The length of the text up to the end of its last row, or 0. */
static size_t find_last_row_end(const Heap *text) {
    const size_t tag = strlen(row_end);
    for (size_t end = text->length; end >= tag; end--)
        if (memcmp(text->bytes + end - tag, row_end, tag) == 0)
            return end;
    return 0;
}

static taut_status cut_document(Cutter *cutter) {
    Heap *document = &cutter->document;
    const Archive *archive = cutter->archive;
    Heap spare = *document;
    *document = cutter->rest;
    cutter->rest = (Heap){spare.bytes, 0, spare.capacity};
    size_t end = 0;
    while (end == 0) {
        size_t count = 0;
        CHECK(heap_reserve(archive, document, PART_CHUNK_BYTES));
        CHECK(part_read(cutter->part, document->bytes + document->length, &count));
        document->length += count;
        cutter->finished = count == 0;
        if (cutter->finished)
            return TAUT_OK;
        if (document->length > MOST_PIECE_BYTES)
            return archive_fail_too_large(archive);
        end = document->length < PIECE_BYTES ? 0 : find_last_row_end(document);
    }
    CHECK(heap_add(archive, &cutter->rest, opening, strlen(opening)));
    CHECK(heap_add(archive, &cutter->rest, document->bytes + end, document->length - end));
    document->length = end;
    return heap_add(archive, document, closing, strlen(closing));
}

static bool start_piece(const Workbook *workbook, Cutter *cutter, char mark, Piece *piece) {
    piece->workbook = *workbook;
    piece->workbook.archive.error = &piece->error;
    piece->workbook.archive.most_bytes = MOST_PIECE_BYTES;
    piece->draft = (Draft){.mark = mark};
    piece->text = NULL;
    Heap spare = piece->document;
    piece->document = cutter->document;
    cutter->document = spare;
    piece->running = pthread_create(&piece->thread, NULL, draft_piece, piece) == 0;
    return piece->running;
}

/* Waits for the piece, if it is running, and adds its rows to the whole. */
static bool finish_piece(const Archive *archive, Piece *piece, Draft *whole) {
    if (!piece->running)
        return true;
    pthread_join(piece->thread, NULL);
    piece->running = false;
    const Draft *own = &piece->draft;
    bool follows = piece->drafted && (!own->first_row || own->first_row > whole->last_row);
    if (follows && own->first_row) {
        fwrite(piece->text, 1, piece->length, whole->file);
        whole->bytes += own->bytes;
        draft_include(whole, own->first_row, own->first_column);
        draft_include(whole, own->last_row, own->last_column);
    }
    free(piece->text);
    return follows && whole->bytes <= archive->most_bytes;
}

bool sheet_draft_in_pieces(const Workbook *workbook, const Sheet *sheet, int threads,
                           Draft *draft) {
    const Archive *archive = &workbook->archive;
    long wanted = threads > 0 ? threads : sysconf(_SC_NPROCESSORS_ONLN);
    Cutter cutter = {.archive = archive};
    if (wanted < 1 || part_open(archive, sheet->part, &cutter.part) != TAUT_OK)
        return false;
    size_t count = wanted < MOST_THREADS ? (size_t)wanted : MOST_THREADS;
    Piece pieces[MOST_THREADS] = {0}; /* a ring */
    size_t next = 0;
    bool sound = true;
    for (; sound && !cutter.finished; next++)
        sound = cut_document(&cutter) == TAUT_OK &&
                finish_piece(archive, &pieces[next % count], draft) &&
                start_piece(workbook, &cutter, draft->mark, &pieces[next % count]);
    for (size_t i = next; i < next + count; i++) {
        sound &= finish_piece(archive, &pieces[i % count], draft);
        free(pieces[i % count].document.bytes);
    }
    free(cutter.document.bytes);
    free(cutter.rest.bytes);
    part_close(cutter.part);
    return sound;
}
