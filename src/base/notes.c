#include "base/notes.h"

static const char *const code_names[] = {
    [NOTE_ALIASED] = "aliased",
    [NOTE_COLLINEAR] = "collinear",
    [NOTE_DROPPED_ROWS] = "dropped_rows",
    [NOTE_IMPUTED] = "imputed",
    [NOTE_LEFT_OUT] = "left_out",
    [NOTE_UNSEEN_LEVEL] = "unseen_level",
    [NOTE_SIMILAR_LEVELS] = "similar_levels",
    [NOTE_NA_LEVEL] = "na_level",
    [NOTE_TOTALS_ROW] = "totals_row",
    [NOTE_SKIPPED_LINES] = "skipped_lines",
    [NOTE_NOT_UNIQUE] = "not_unique",
    [NOTE_NO_STD_ERRORS] = "no_std_errors",
    [NOTE_OVERFIT] = "overfit",
    [NOTE_DRIFT] = "drift",
    [NOTE_HIDDEN_TIME] = "hidden_time",
    [NOTE_LEAK] = "leak",
    [NOTE_NO_SKILL] = "no_skill",
    [NOTE_POOR_COVERAGE] = "poor_coverage",
    [NOTE_FEW_ROWS] = "few_rows",
    [NOTE_BIASED] = "biased",
    [NOTE_EXTRAPOLATION] = "extrapolation",
    [NOTE_SENTINEL] = "sentinel",
    [NOTE_FEW_CLUSTERS] = "few_clusters",
    [NOTE_NO_TEST] = "no_test",
    [NOTE_AUTOCORRELATED] = "autocorrelated",
    [NOTE_NAIVE_WINS] = "naive_wins",
    [NOTE_HIDDEN_ROWS] = "hidden_rows",
    [NOTE_CODE_AS_NUMBER] = "code_as_number",
    [NOTE_MISSING_SEASONS] = "missing_seasons",
    [NOTE_STALE_MODEL] = "stale_model",
    [NOTE_SHEET] = "sheet",
    [NOTE_FILES] = "files",
    [NOTE_SWAPPED_DATES] = "swapped_dates",
    [NOTE_NO_INTERVALS] = "no_intervals",
    [NOTE_KNOWN_LAGS] = "known_lags",
    [NOTE_BROKEN_LAGS] = "broken_lags",
    [NOTE_UNFITTED_LEVELS] = "unfitted_levels",
    [NOTE_SINGLETONS] = "singletons",
    [NOTE_TRANSFORMED] = "transformed",
};

void notes_add(Notes *notes, NoteCode code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = arena_vprint(notes->arena, format, arguments);
    va_end(arguments);
    if (!message || !RESERVE(notes->arena, notes->items, notes->capacity, notes->count + 1))
        return;
    message[taut_make_printable(message, strlen(message))] = '\0';
    for (size_t i = 0; i < notes->count; i++)
        if (strcmp(notes->items[i].message, message) == 0)
            return;
    notes->items[notes->count++] = (taut_note){code_names[code], message};
}

void notes_copy(Notes *notes, const Notes *from, NoteCode code) {
    for (size_t i = 0; i < from->count; i++)
        if (from->items[i].code == code_names[code])
            notes_add(notes, code, "%s", from->items[i].message);
}
