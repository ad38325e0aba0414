/* A date on the first line and any strptime format on the second. Whatever is read as a date must
 * be a day of the calendar, and survive being written and read again. */
#include "fuzzing.h"
#include "table/date.h"
#include "table/written_date.h"

static void check_date(double seconds) {
    CivilTime time = date_to_civil(seconds);
    /* An offset from UTC can carry a time out of the years that ISO dates have. */
    if (time.year < 1 || time.year > 9999)
        return;
    int64_t days = 0;
    REQUIRE(date_count_days(time.year, time.month, time.day, &days));
    REQUIRE((double)days == floor(seconds / SECONDS_PER_DAY));
    char written[DATE_CAPACITY];
    Dd again;
    REQUIRE(date_read_iso(date_write_iso(seconds, written), &again));
    REQUIRE(fabs(again.high - seconds) < 1e-4);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = {0};
    Text input = {(const char *)data, size};
    Text cell = text_of(take_until(&arena, &input, '\n'));
    /* Without a terminator, so that reading past the end is seen. */
    cell.bytes = NEW_COPY(&arena, char, cell.bytes, cell.length);
    WrittenDate date = date_examine(cell, input.length ? arena_text(&arena, input) : NULL);
    if (date.style != NOT_A_DATE)
        check_date(date.seconds.high);
    if (date.style == EITHER_FIRST)
        check_date(date.month_first_seconds.high);
    Dd seconds;
    if (date_read_iso(cell, &seconds))
        check_date(seconds.high);
    arena_free(&arena);
    return 0;
}
