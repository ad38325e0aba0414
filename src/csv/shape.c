#include "csv/shape.h"

#include "kernels/kernels.h"

/* Text that is too long becomes empty. */
static ShortText short_text(Text text) {
    ShortText copy = {0};
    copy.length = text.length <= sizeof copy.bytes ? text.length : 0;
    memcpy(copy.bytes, text.bytes, copy.length);
    return copy;
}

static const char *separator_of(const Notation *notation) {
    if (*notation->separator.text || !notation->mark)
        return notation->separator.text;
    return notation->mark == '.' ? "," : ".";
}

void expect_notation(NumberShape *shape, const Notation *notation) {
    shape->mark = notation->mark;
    /* Every cell must have a percent sign or be a clock's, but other units may be left unsaid. */
    const NumberSymbol *symbol = *notation->symbol.text ? &notation->symbol : &notation->unit;
    shape->symbol = short_text(text_of(symbol->text));
    shape->separator = short_text(text_of(separator_of(notation)));
    shape->percentages = symbol_is_percent(*symbol) || is_clock_unit(symbol->text);
    shape->adorned |= shape->percentages;
}

void expect_missing_word(NumberShape *shape, Text word) {
    if (short_text(word).length > 0 && !memchr(word.bytes, '"', word.length))
        shape->missing = short_text(word);
}

/* The narrowest shape that takes a field which the loosest has converted. */
static void widen_for(NumberShape *shape, Text field) {
    Cell cell = cell_of(field);
    shape->quoted |= cell.quoted;
    Text text = trim_blanks(cell.text);
    shape->padded |= text.length + (cell.quoted ? 2 : 0) < field.length;
    if (text_equal(text, (Text){shape->missing.bytes, shape->missing.length}))
        return;
    size_t size = 0; /* from the first digit on */
    size_t used = 0; /* and up to the last */
    bool exponent = false;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.bytes[i];
        bool letter =
            (byte | ' ') == 'e' && size > 0 && i + 1 < text.length && !is_letter(text.bytes[i + 1]);
        exponent |= letter;
        if (!exponent && (size > 0 || is_digit(byte) || byte == shape->mark))
            size++;
        if (!exponent && (is_digit(byte) || byte == shape->mark))
            used = size;
        bool sign = (byte == '-' && i == 0) || (exponent && (byte == '-' || byte == '+'));
        shape->adorned |= !is_digit(byte) && byte != shape->mark && !letter && !sign;
    }
    shape->exponents |= exponent;
    while (number_room(shape->words) < used && shape->words < MOST_NUMBER_WORDS)
        shape->words++;
}

/* Tries the fields in `left` again under the loosest shape, and returns those that still fail. That
 * is several times slower, so if many need it the column's shape widens. */
static uint64_t retry_loosely(NumberShape *shape, const Fields *fields, uint64_t left, double *high,
                              double *low) {
    uint32_t bounds[2 * TILE_FIELDS];
    Fields again = {fields->bytes, bounds, 2, 0};
    for (uint64_t bits = left; bits; bits &= bits - 1)
        memcpy(&bounds[2 * again.count++],
               &fields->bounds[(size_t)__builtin_ctzll(bits) * fields->stride], 2 * sizeof *bounds);

    NumberShape loosest = *shape;
    loosest.words = MOST_NUMBER_WORDS;
    loosest.padded = loosest.quoted = loosest.adorned = loosest.exponents = true;
    double highs[TILE_FIELDS];
    double lows[TILE_FIELDS];
    uint64_t failed = kernels()->scanning->convert(&again, &loosest, highs, lows);
    bool many = 8 * (again.count - (size_t)__builtin_popcountll(failed)) >
                size_max(fields->count, TILE_FIELDS / 2);

    size_t k = 0;
    for (uint64_t bits = left; bits; bits &= bits - 1, k++) {
        if (failed >> k & 1)
            continue;
        high[__builtin_ctzll(bits)] = highs[k];
        if (low)
            low[__builtin_ctzll(bits)] = lows[k];
        left &= ~(bits & -bits);
        if (many)
            widen_for(shape, fields_at(&again, k));
    }
    return left;
}

uint64_t shape_convert(NumberShape *shape, const Fields *fields, double *high, double *low) {
    uint64_t left = kernels()->scanning->convert(fields, shape, high, low);
    return left ? retry_loosely(shape, fields, left, high, low) : 0;
}
