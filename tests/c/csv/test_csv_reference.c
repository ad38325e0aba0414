/* The reader against a plain one, which takes a byte at a time, on random tables that are divided
 * into units and pieces of any size and read on several threads. */
#include "base/buffer.h"
#include "reading.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_FIELDS = 12 };

/* ---- Random tables: even columns hold numbers, and odd ones text ---------------------------- */

typedef struct {
    uint64_t seed;
    char delimiter;
    size_t columns;
    const char *line_end; /* NULL for a mixture */
    size_t oddness;       /* how often, in 100, a cell or a line is awkward */
    Buffer text;
} Writer;

static void write_number(Writer *writer) {
    const char *formats[] = {"%.0f",   "%.2f",  "%.6f", "%.17g", "%.18e", "\"%.3f\"",
                             " %.1f ", "%+.4E", "",     "NA",    "\"\""};
    bool odd = draw(&writer->seed, 100) < writer->oddness;
    double value = ((double)draw(&writer->seed, 2000000) - 1e6) / 777;
    buffer_print(&writer->text, formats[draw(&writer->seed, odd ? COUNT_OF(formats) : 3)], value);
}

static void write_text(Writer *writer) {
    const char *plain[] = {"north", "\"south\"", "a much longer level than most", ""};
    const char *bare[] = {"12\" pizza", "5'10\"", "\"a\" b \"c\"", " \"spaced\" ", "x\"\"y"};
    const char *inside[] = {"\"\"", ",", ";", "\t", "|", "\n", "\r\n", "\r", "z", "1,2,3\n", " "};
    if (draw(&writer->seed, 100) >= writer->oddness) {
        buffer_add(&writer->text, DRAW_FROM(&writer->seed, plain));
    } else if (draw(&writer->seed, 3) == 0) {
        buffer_add(&writer->text, DRAW_FROM(&writer->seed, bare));
    } else {
        buffer_add(&writer->text, "\"");
        for (size_t left = draw(&writer->seed, draw(&writer->seed, 20) ? 5 : 200); left > 0; left--)
            buffer_add(&writer->text, DRAW_FROM(&writer->seed, inside));
        buffer_add(&writer->text, "\"");
    }
}

static const char *const line_ends[] = {"\n", "\r\n", "\r", NULL};

static void end_line(Writer *writer) {
    buffer_add(&writer->text,
               writer->line_end ? writer->line_end : line_ends[draw(&writer->seed, 3)]);
}

static Text write_table(Writer *writer) {
    for (size_t column = 0; column < writer->columns; column++)
        buffer_print(&writer->text, "%.*sc%zu", column > 0, &writer->delimiter, column);
    size_t rows = 2 + draw(&writer->seed, draw(&writer->seed, 8) ? 60 : 1500);
    for (size_t row = 0; row < rows; row++) {
        end_line(writer);
        if (draw(&writer->seed, 400) < writer->oddness)
            end_line(writer);
        for (size_t column = 0; column < writer->columns; column++) {
            buffer_append(&writer->text, &writer->delimiter, column > 0);
            /* The first and last rows are plain, so that neither is taken for anything else. */
            if (column == 0 && (row == 0 || row + 1 == rows))
                buffer_add(&writer->text, "0.5");
            else
                (column % 2 ? write_text : write_number)(writer);
        }
    }
    for (size_t left = draw(&writer->seed, 3); left > 0; left--)
        end_line(writer);
    return text_of(buffer_string(&writer->text));
}

/* ---- Both readers write a transcript: a line number and the cells of each row --------------- */

static void transcribe_number(Buffer *out, double value) {
    buffer_print(out, isnan(value) ? " missing" : " %a", value);
}

typedef struct {
    const char *next;
    char delimiter;
    int64_t line;
} PlainReader;

static bool ends_field(const PlainReader *reader) {
    return *reader->next == reader->delimiter || strchr("\r\n", *reader->next);
}

static void step(PlainReader *reader) {
    reader->line += *reader->next == '\n' || (*reader->next == '\r' && reader->next[1] != '\n');
    reader->next++;
}

static const char *read_cell(PlainReader *reader, Arena *arena) {
    const char *start = reader->next;
    Buffer cell = {.arena = arena};
    reader->next += strspn(start, " ");
    bool quoted = *reader->next == '"';
    if (quoted) {
        for (step(reader); *reader->next != '"' || *++reader->next == '"'; step(reader))
            buffer_append(&cell, reader->next, 1);
    }
    for (; !ends_field(reader); step(reader))
        quoted &= *reader->next == ' ';
    return quoted ? buffer_string(&cell)
                  : arena_text(arena, (Text){start, (size_t)(reader->next - start)});
}

static const char *read_plainly(const Writer *writer, Arena *arena) {
    PlainReader reader = {writer->text.bytes, writer->delimiter, 1};
    Buffer out = {.arena = arena};
    while (reader.next[strspn(reader.next, "\r\n")]) {
        int64_t line = reader.line;
        bool skipped = line == 1 || (strchr("\r\n", *reader.next) && writer->columns > 1);
        if (!skipped)
            buffer_print(&out, "\n%d:", (int)line);
        for (size_t column = 0; column == 0 || *reader.next == writer->delimiter; column++) {
            reader.next += column > 0;
            const char *cell = read_cell(&reader, arena);
            if (!skipped && column % 2)
                buffer_print(&out, " [%s]", cell);
            else if (!skipped)
                transcribe_number(&out, strpbrk(cell, "0123456789") ? strtod(cell, NULL) : NAN);
        }
        reader.next += reader.next[0] == '\r' && reader.next[1] == '\n';
        if (*reader.next)
            step(&reader);
    }
    return buffer_string(&out);
}

typedef struct {
    taut_source *source;
    ColumnRequests requests;
    atomic_size_t next_unit;
    struct {
        uint64_t start, end;
        int64_t rows;
        bool failed;
    } * guessed;
} Job;

static void transcribe_batch(const Job *job, const Batch *batch, Buffer *out) {
    for (size_t row = 0; row < batch->rows; row++) {
        buffer_print(out, "\n%d:", (int)batch_line(batch, row));
        for (size_t column = 0; column < job->requests.count; column++) {
            if (column % 2)
                buffer_print(out, " [%.*s]", TEXT_ARGS(batch->columns[column].texts[row]));
            else
                transcribe_number(out, batch->columns[column].numbers.high[row]);
        }
    }
}

static void read_from_guesses(void *context, size_t worker) {
    (void)worker;
    Job *job = context;
    const SourceKind *kind = job->source->kind;
    Arena arena = {0};
    Cursor *cursor = NULL;
    taut_error error;
    bool opened =
        kind->open_cursor(job->source, &job->requests, &arena, &cursor, &error) == TAUT_OK;
    for (size_t unit = 0; opened && (unit = job->next_unit++) < job->source->unit_count;) {
        bool failed = kind->seek(cursor, unit, NULL, &error);
        job->guessed[unit].start = cursor->position.offset;
        for (Batch batch = {.rows = 1}; batch.rows && !failed;)
            failed = kind->next(cursor, &batch, &error);
        job->guessed[unit].end = cursor->position.offset;
        job->guessed[unit].rows = cursor->position.row;
        job->guessed[unit].failed = failed;
    }
    arena_free(&arena);
}

/* Reads each unit from its true start. One whose start was guessed right must have gone the same.
 */
static const char *read_in_order(const Job *job, Arena *arena, size_t *wrong_guesses) {
    const SourceKind *kind = job->source->kind;
    Buffer out = {.arena = arena};
    Cursor *cursor = NULL;
    taut_error error;
    assert_ok(kind->open_cursor(job->source, &job->requests, arena, &cursor, &error), error);
    Position start = {0};
    for (size_t unit = 0; unit < job->source->unit_count; unit++) {
        assert_ok(kind->seek(cursor, unit, unit ? &start : NULL, &error), error);
        start = cursor->position;
        int64_t row = start.row;
        for (Batch batch = {.rows = 1}; batch.rows; row += (int64_t)batch.rows) {
            assert_ok(kind->next(cursor, &batch, &error), error);
            assert_int_equal(batch.first_row, row);
            transcribe_batch(job, &batch, &out);
        }
        if (job->guessed[unit].start == start.offset) {
            assert_false(job->guessed[unit].failed);
            assert_int_equal(job->guessed[unit].end, cursor->position.offset);
            assert_int_equal(job->guessed[unit].rows, row - start.row);
        } else {
            ++*wrong_guesses;
        }
        start = cursor->position;
    }
    return buffer_string(&out);
}

static void check_random_table(uint64_t round) {
    const size_t oddnesses[] = {0, 2, 30, 90};
    const size_t sizes[] = {1, 7, 64, 100, 1000, 5000, 1 << 20};
    Arena arena = {0};
    Writer writer = {.seed = round << 32, .text = {.arena = &arena}};
    writer.delimiter = ",;\t|"[draw(&writer.seed, 4)];
    writer.columns = 1 + draw(&writer.seed, MOST_FIELDS);
    writer.line_end = DRAW_FROM(&writer.seed, line_ends);
    writer.oddness = DRAW_FROM(&writer.seed, oddnesses);
    Text text = write_table(&writer);

    ColumnRequest requests[MOST_FIELDS];
    for (size_t i = 0; i < writer.columns; i++)
        requests[i] =
            (ColumnRequest){.name = "c", .column = i, .form = i % 2 ? FORM_CELLS : FORM_NUMBERS};
    Job job = {.requests = {requests, writer.columns, draw(&writer.seed, 2)}};
    taut_error error;
    assert_ok(open_text(text, NULL, &job.source, &error), error);
    size_t unit_bytes = DRAW_FROM(&writer.seed, sizes) + text.length / 300;
    csv_divide((CsvSource *)job.source, unit_bytes, DRAW_FROM(&writer.seed, sizes));
    job.guessed = arena_zeroed(&arena, job.source->unit_count, sizeof *job.guessed);
    run_workers(1 + draw(&writer.seed, 4), read_from_guesses, &job);

    size_t wrong_guesses = 0;
    assert_string_equal(read_in_order(&job, &arena, &wrong_guesses), read_plainly(&writer, &arena));
    if (writer.oddness == 0)
        assert_int_equal(wrong_guesses, 0);
    taut_source_free(job.source);
    arena_free(&arena);
}

static void the_readers_agree_on_random_tables(void **state) {
    (void)state;
    for (uint64_t round = 0; round < 800; round++)
        check_random_table(round);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_readers_agree_on_random_tables)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
