#include "csv/write.h"
#include "forecast/outlook.h"
#include "model/kept.h"

static const char *const OWN_COLUMNS[] = {"prediction", "low", "high", NULL};
enum { OWN_COUNT = COUNT_OF(OWN_COLUMNS) - 1 };

static taut_status write_header(const Job *job, const Forecast *forecast, Buffer *text) {
    Kept keys;
    TRY(kept_start(job, job->executor.source, &keys));
    for (size_t c = 0; c < forecast->series_column_count; c++)
        TRY(kept_add(job, &keys, forecast->series_columns[c]));
    TRY(kept_add(job, &keys, forecast->time_column));
    kept_write_names(job, &keys, OWN_COLUMNS, text);
    buffer_add(text, "prediction,low,high\n");
    return TAUT_OK;
}

taut_status forecast_write(const Job *job, const Forecast *forecast) {
    size_t keys = forecast->series_column_count + 1;
    Buffer text = {.arena = job->scratch};
    CsvColumn *columns = NEW(job->scratch, CsvColumn, keys + OWN_COUNT);
    Text *texts = NEW_RAW(job->scratch, Text, keys * BATCH_ROWS);
    double numbers[OWN_COUNT][BATCH_ROWS];
    TRY(arena_check(job->scratch, job->error));
    TRY(write_header(job, forecast, &text));
    for (size_t c = 0; c < keys + OWN_COUNT; c++)
        columns[c] = c < keys ? (CsvColumn){.texts = texts + c * BATCH_ROWS}
                              : (CsvColumn){.numbers = numbers[c - keys]};
    for (size_t first = 0; first < forecast->row_count; first += BATCH_ROWS, text.length = 0) {
        size_t count = size_min(BATCH_ROWS, forecast->row_count - first);
        for (size_t i = 0; i < count; i++) {
            const taut_forecast_row *row = &forecast->rows[first + i];
            for (size_t c = 0; c < keys; c++)
                texts[c * BATCH_ROWS + i] = text_of(c + 1 < keys ? row->series[c] : row->time);
            numbers[0][i] = row->prediction;
            numbers[1][i] = row->low;
            numbers[2][i] = row->high;
        }
        csv_add_lines(&text, &(CsvLines){columns, keys + OWN_COUNT, count, job->options.verbatim});
        TRY(arena_check(job->scratch, job->error));
        TRY(writer_write(job->options.held_out, text.bytes, text.length, job->error));
    }
    return TAUT_OK;
}
