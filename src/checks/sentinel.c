/* A sentinel is a column's least or greatest value, if it recurs, is written like a code, and
 * stands far from the other values. Zeros, 0/1 columns and caps fail one of the last two tests. */
#include "checks/sentinel.h"

#include "base/buffer.h"
#include "kernels/kernels.h"

/* ---- How a value is written ----------------------------------------------------------------- */

/* Without its sign or its trailing zeros. */
typedef struct {
    int count; /* 0 for zero, and for a value with more than two decimals */
    int last;
    bool all_alike;
    int exponent; /* of the last digit */
} Digits;

static Digits digits_of(double value) {
    double hundredths = rint(fabs(value) * 100);
    if (!(hundredths > 0 && hundredths < 0x1p63 && hundredths / 100 == fabs(value)))
        return (Digits){0};
    uint64_t rest = (uint64_t)hundredths;
    Digits digits = {.all_alike = true, .exponent = -2};
    for (; rest % 10 == 0; rest /= 10)
        digits.exponent++;
    for (digits.last = (int)(rest % 10); rest; rest /= 10, digits.count++)
        digits.all_alike &= (int)(rest % 10) == digits.last;
    return digits;
}

/* The end of an integer type's range, or a float too large to be a measurement. */
static bool is_machine_limit(double value) {
    static const double limits[] = {UINT8_MAX, INT16_MIN,  -INT16_MAX, INT16_MAX, UINT16_MAX,
                                    INT32_MIN, -INT32_MAX, INT32_MAX,  UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        if (value == limits[i])
            return true;
    return fabs(value) >= 0x1p63;
}

/* -1, -200; -9.9, 999.9, 9999; 77, -888. Round positive numbers are too often real. */
static bool looks_like_code(double value) {
    Digits digits = digits_of(value);
    if (digits.count == 1 && digits.exponent >= 0 && value < 0)
        return true;
    if (digits.count < 2 || !digits.all_alike)
        return is_machine_limit(value);
    if (digits.last == 9 && digits.exponent < 0)
        return value < -1 || value > 99;
    return digits.exponent == 0 && digits.last >= 7;
}

/* ---- Tails ---------------------------------------------------------------------------------- */

static void tail_insert(Tail *tail, double value, double repeats) {
    size_t at = 0;
    while (at < tail->depth && tail->values[at] > value)
        at++;
    bool known = at < tail->depth && tail->values[at] == value;
    if (at == 0)
        tail->repeats = known ? tail->repeats + repeats : repeats;
    if (known || at == TAIL_DEPTH)
        return;
    tail->depth = size_min(tail->depth + 1, TAIL_DEPTH);
    for (size_t i = tail->depth - 1; i > at; i--)
        tail->values[i] = tail->values[i - 1];
    tail->values[at] = value;
}

/* Most batches give only their outermost value. One is peeled if it may hold a code, or the
 * nearest neighbours of one. */
static void tail_add(Tail *tail, double sign, const double *values, const double *weights,
                     size_t count, Spread spread) {
    double outermost = sign > 0 ? spread.greatest : -spread.least;
    bool neighbours = tail->repeats > 0 && outermost > tail->values[tail->depth - 1];
    if (!neighbours && !looks_like_code(sign * outermost)) {
        tail_insert(tail, outermost, 0);
        return;
    }
    for (int peeled = 0; peeled < TAIL_DEPTH && spread.count > 0; peeled++) {
        double within[BATCH_ROWS];
        for (size_t i = 0; i < count; i++)
            within[i] = sign * values[i] < outermost;
        for (size_t i = 0; weights && i < count; i++)
            within[i] *= weights[i];
        Spread inner = kernels()->summary->spread(values, 0, within, count);
        bool code = looks_like_code(sign * outermost);
        tail_insert(tail, outermost, code ? spread.count - inner.count : 0);
        spread = inner;
        outermost = sign > 0 ? spread.greatest : -spread.least;
    }
}

void tails_add(Tails *tails, const double *values, const double *weights, size_t count,
               Spread spread) {
    if (spread.count == 0)
        return;
    tail_add(&tails->low, -1, values, weights, count, spread);
    tail_add(&tails->high, 1, values, weights, count, spread);
}

static void tail_merge(Tail *total, const Tail *part) {
    for (size_t i = 0; i < part->depth; i++)
        tail_insert(total, part->values[i], i == 0 ? part->repeats : 0);
}

void tails_merge(Tails *total, const Tails *part) {
    tail_merge(&total->low, &part->low);
    tail_merge(&total->high, &part->high);
}

/* ---- The rule ------------------------------------------------------------------------------- */

/* Such as 4.99, 19.99, 29.99 and 99.99. */
static bool looks_like_prices(const Tails *tails) {
    double least = -tails->low.values[0];
    bool nines = least > 0 && digits_of(least).last == 9;
    for (size_t i = 0; i < TAIL_DEPTH; i++)
        nines &= digits_of(tails->high.values[i]).last == 9;
    return nines;
}

/* The code at one end, or NaN. Far means twice the range of the other values away. The only
 * negative value of a column need merely be out of step with its neighbours. */
static double sentinel_of(const Tails *tails, double sign) {
    enum { FAR_RANGES = 2, FAR_STEPS = 8 };
    const Tail *tail = sign > 0 ? &tails->high : &tails->low;
    const Tail *opposite = sign > 0 ? &tails->low : &tails->high;
    const double *outer = tail->values;
    if (tail->depth < TAIL_DEPTH || tail->repeats < 2 || looks_like_prices(tails))
        return NAN;
    double gap = outer[0] - outer[1];
    bool only_negative = sign < 0 && outer[0] > 0 && outer[1] <= 0;
    bool far = gap >= FAR_RANGES * (outer[1] + opposite->values[0]) ||
               (only_negative && gap >= FAR_STEPS * (outer[1] - outer[2]));
    return far ? sign * outer[0] : NAN;
}

static bool has_sentinel(const Tails *tails, double code) {
    return sentinel_of(tails, -1) == code || sentinel_of(tails, 1) == code;
}

static void note_code(const taut_source *source, double code, Listing *names, Notes *notes) {
    char text[DECIMAL_CAPACITY];
    decimal_write(code, text);
    bool read_from_text = source->fact_count > 0; /* only then does --na apply */
    const char *remedy =
        read_from_text ? arena_print(notes->arena, "add --na %s", text) : "replace it with NaN";
    notes_add(notes, NOTE_SENTINEL,
              "%s recurs in %s, far from the other values. If it stands for a missing value, %s.",
              text, listing_end(names, "more"), remedy ? remedy : "");
}

void note_sentinels(const taut_source *source, const ColumnRequest *columns, const Tails *tails,
                    size_t count, Notes *notes) {
    enum { MOST_NOTES = 4, MOST_NAMED = 4 };
    double code = -INFINITY;
    for (int note = 0; note < MOST_NOTES; note++) {
        double next = INFINITY;
        for (size_t i = 0; i < count; i++)
            for (int sign = -1; sign <= 1; sign += 2)
                if (sentinel_of(&tails[i], sign) > code)
                    next = fmin(next, sentinel_of(&tails[i], sign));
        if (next == INFINITY)
            return;
        code = next;
        Listing names = {.text.arena = notes->arena, .separator = ", ", .most = MOST_NAMED};
        for (size_t i = 0; i < count; i++)
            if (has_sentinel(&tails[i], code))
                listing_add(&names, "%s", columns[i].name);
        note_code(source, code, &names, notes);
    }
}
