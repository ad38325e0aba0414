#include "formula/span.h"

#include "base/decimal.h"
#include "table/date.h"

bool span_read(Text text, TimeSpan *span) {
    static const struct {
        char suffix;
        TimeSpan one;
    } units[] = {{'h', {IN_SECONDS, 3600}},
                 {'d', {IN_SECONDS, SECONDS_PER_DAY}},
                 {'w', {IN_SECONDS, 7 * SECONDS_PER_DAY}},
                 {'m', {IN_MONTHS, 1}}};
    *span = (TimeSpan){IN_STEPS, 1};
    for (size_t i = 0; i < COUNT_OF(units) && span->unit == IN_STEPS && text.length > 0; i++) {
        if ((text.bytes[text.length - 1] | ' ') == units[i].suffix) {
            *span = units[i].one;
            text.length--;
        }
    }
    const double longest = 1e6;
    Dd count;
    if (!decimal_read(text, &count) || !(count.high > 0 && count.high <= longest))
        return false;
    span->length *= count.high;
    return span->unit == IN_SECONDS || count.high == floor(count.high);
}
