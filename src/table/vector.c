#include "table/vector.h"

#include "kernels/kernels.h"
#include "table/date.h"

/* A cell of STORED_VIEWS. Text of up to 12 bytes takes the place of the last three fields. */
typedef struct {
    int32_t length;
    char prefix[4];
    int32_t buffer, offset;
} TextView;

size_t storage_size(int storage) {
    static const uint8_t sizes[STORED_UNKNOWN + 1] = {
        [TAUT_FLOAT64] = 8,
        [TAUT_FLOAT32] = 4,
        [TAUT_INT64] = 8,
        [TAUT_INT32] = 4,
        [TAUT_INT16] = 2,
        [TAUT_INT8] = 1,
        [TAUT_UINT64] = 8,
        [TAUT_UINT32] = 4,
        [TAUT_UINT16] = 2,
        [TAUT_UINT8] = 1,
        [STORED_OFFSETS32] = 4,
        [STORED_OFFSETS64] = 8,
        [STORED_FLOAT16] = 2,
        [STORED_INT128] = 16,
        [STORED_INT256] = 32,
        [STORED_VIEWS] = sizeof(TextView),
        [TAUT_STRING] = sizeof(const char *),
    };
    return sizes[storage];
}

static const char *cell_at(const Vector *vector, size_t index) {
    return vector->data + (ptrdiff_t)index * vector->stride;
}

static bool bit_at(const void *bits, size_t index) {
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

static bool is_marked_missing(const Vector *vector, size_t index) {
    return (vector->missing && vector->missing[index]) ||
           (vector->validity && !bit_at(vector->validity, vector->first_bit + index));
}

/* ---- Numbers -------------------------------------------------------------------------------- */

/* Cells need not be aligned: NumPy's packed records are not. */
#define LOAD(Type, cell) (*(Type *)memcpy(&(Type){0}, cell, sizeof(Type)))

/* The first loop's stride is a constant, which lets the compiler use vector instructions. */
#define WIDEN(Type)                                                                                \
    if (vector->stride == sizeof(Type))                                                            \
        for (size_t i = 0; i < cells.count; i++)                                                   \
            out[i] = (double)LOAD(Type, cell_at(vector, cells.first) + i * sizeof(Type));          \
    else                                                                                           \
        for (size_t i = 0; i < cells.count; i++)                                                   \
            out[i] = (double)LOAD(Type, cell_at(vector, cells.first + i));                         \
    return

/* IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double float16_value(uint16_t bits) {
    int exponent = bits >> 10 & 31;
    int fraction = bits & 1023;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? fraction * 0x1p-24
                                  : (1024 + fraction) * 0x1p-25 * (1 << exponent);
    return bits >> 15 ? -size : size;
}

/* Two's complement, with the least word first. */
static Dd int256_value(const char *cell) {
    Dd value = dd_from_int64(LOAD(int64_t, cell + 3 * sizeof(uint64_t)));
    for (size_t word = 3; word-- > 0;)
        value = dd_add_product(dd_from_uint64(LOAD(uint64_t, cell + word * sizeof(uint64_t))),
                               value, dd(0x1p64));
    return value;
}

/* For the kinds of storage that C has no type for. */
static double unusual_value(const Vector *vector, size_t index) {
    switch (vector->storage) {
    case STORED_BITS:
        return bit_at(vector->data, vector->first_bit + index);
    case STORED_FLOAT16:
        return float16_value(LOAD(uint16_t, cell_at(vector, index)));
    case STORED_INT256:
        return int256_value(cell_at(vector, index)).high;
    default:
        return NAN;
    }
}

static void widen(const Vector *restrict vector, Span cells, double *restrict out) {
    /* The commonest integers, and the only ones that the baseline cannot convert in vectors. */
    if (vector->storage == TAUT_INT64 && vector->stride == sizeof(int64_t)) {
        kernels()->algebra->convert_integers(cell_at(vector, cells.first), cells.count, out);
        return;
    }
    // clang-format off
    switch (vector->storage) {
    case TAUT_FLOAT64:  WIDEN(double);
    case TAUT_FLOAT32:  WIDEN(float);
    case TAUT_INT64:    WIDEN(int64_t);
    case TAUT_INT32:    WIDEN(int32_t);
    case TAUT_INT16:    WIDEN(int16_t);
    case TAUT_INT8:     WIDEN(int8_t);
    case TAUT_UINT64:   WIDEN(uint64_t);
    case TAUT_UINT32:   WIDEN(uint32_t);
    case TAUT_UINT16:   WIDEN(uint16_t);
    case TAUT_UINT8:    WIDEN(uint8_t);
    case STORED_INT128: WIDEN(__int128);
    // clang-format on
    default:
        for (size_t i = 0; i < cells.count; i++)
            out[i] = unusual_value(vector, cells.first + i);
    }
}

/* What a cell lost on becoming the double `high`. */
static double rounding_loss(int storage, const char *cell, double high) {
    if (storage == TAUT_INT64)
        return dd_from_int64(LOAD(int64_t, cell)).low;
    if (storage == TAUT_UINT64)
        return dd_from_uint64(LOAD(uint64_t, cell)).low;
    if (storage == STORED_INT128 && fabs(high) < 0x1p127)
        return (double)(LOAD(__int128, cell) - (__int128)high);
    return storage == STORED_INT256 ? int256_value(cell).low : 0;
}

/* DuckDB writes the greatest integer, or its negative, for an infinite date. */
static void mark_infinite_dates(const Vector *vector, Span cells, double *ticks) {
    bool days = vector->storage == TAUT_INT32 && vector->ticks_per_unit == 1;
    for (size_t i = 0; days && i < cells.count; i++)
        ticks[i] = fabs(ticks[i]) == INT32_MAX ? ticks[i] * INFINITY : ticks[i];
    for (size_t i = 0; vector->storage == TAUT_INT64 && i < cells.count; i++) {
        int64_t cell = LOAD(int64_t, cell_at(vector, cells.first + i));
        if (cell == INT64_MAX || cell == -INT64_MAX)
            ticks[i] *= INFINITY;
    }
}

/* One of the two factors is 1, and the other a whole number for every usual tick. */
static void convert_ticks(const Vector *vector, size_t count, double *high, double *low) {
    double unit = vector->dates ? SECONDS_PER_DAY : 1;
    double multiplier = fmax(unit / vector->ticks_per_unit, 1);
    double divisor = fmax(vector->ticks_per_unit / unit, 1);
    for (size_t i = 0; low && i < count; i++) {
        Dd scaled = dd_multiply((Dd){high[i], low[i]}, dd(multiplier));
        double rounded = high[i] * multiplier / divisor;
        low[i] =
            isinf(rounded) ? 0 : dd_subtract(scaled, dd_product(rounded, divisor)).high / divisor;
    }
    /* NumPy and pandas write the least 64-bit integer for "not a time". */
    for (size_t i = 0; i < count; i++)
        high[i] = high[i] == -0x1p63 ? NAN : high[i] * multiplier / divisor;
}

/* Nulls are usually few, so it visits only those. */
static void mark_nulls(const uint8_t *validity, Span bits, double *out) {
    for (size_t byte = bits.first / 8; 8 * byte < bits.first + bits.count; byte++)
        for (unsigned nulls = validity[byte] ^ 0xFFU; nulls; nulls &= nulls - 1) {
            size_t i = 8 * byte + (size_t)__builtin_ctz(nulls) - bits.first;
            if (i < bits.count)
                out[i] = NAN;
        }
}

void vector_numbers(const Vector *vector, Span cells, double *high, double *low) {
    widen(vector, cells, high);
    for (size_t i = 0; low && i < cells.count; i++)
        low[i] = fabs(high[i]) >= 0x1p53
                     ? rounding_loss(vector->storage, cell_at(vector, cells.first + i), high[i])
                     : 0;
    if (vector->dates)
        mark_infinite_dates(vector, cells, high);
    if (vector->ticks_per_unit != 0)
        convert_ticks(vector, cells.count, high, low);
    for (size_t i = 0; vector->missing && i < cells.count; i++)
        high[i] = vector->missing[cells.first + i] ? NAN : high[i];
    if (vector->validity)
        mark_nulls(vector->validity, (Span){vector->first_bit + cells.first, cells.count}, high);
}

/* ---- Text ----------------------------------------------------------------------------------- */

static Text text_between(const Vector *vector, int64_t start, int64_t end) {
    return start < end ? (Text){vector->buffers[0] + start, (size_t)(end - start)} : text_of("");
}

static Text text_in_view(const Vector *vector, const char *cell) {
    TextView view = LOAD(TextView, cell);
    size_t length = (size_t)view.length;
    if (length <= sizeof view - offsetof(TextView, prefix))
        return (Text){cell + offsetof(TextView, prefix), length};
    return (Text){vector->buffers[view.buffer] + view.offset, length};
}

static Text text_at(const Vector *vector, size_t index) {
    const char *cell = cell_at(vector, index);
    switch (vector->storage) {
    case STORED_OFFSETS32:
        return text_between(vector, LOAD(int32_t, cell), LOAD(int32_t, cell + sizeof(int32_t)));
    case STORED_OFFSETS64:
        return text_between(vector, LOAD(int64_t, cell), LOAD(int64_t, cell + sizeof(int64_t)));
    case STORED_VIEWS:
        return text_in_view(vector, cell);
    default: {
        const char *string = LOAD(const char *, cell);
        return text_of(string ? string : "");
    }
    }
}

void vector_texts(const Vector *vector, Span cells, Text *texts) {
    const Vector fixed = *vector; /* which stores to `texts` cannot alias */
    for (size_t i = 0; i < cells.count; i++) {
        size_t index = cells.first + i;
        texts[i] = is_marked_missing(&fixed, index) ? text_of("") : text_at(&fixed, index);
    }
}
