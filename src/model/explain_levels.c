/* Levels that a user probably did not mean. */
#include "model/explain.h"

#include <stdlib.h>
#include <utf8proc.h>

typedef struct {
    const char *folded;
    const char *label;
} Spelling;

static int compare_spellings(const void *first, const void *second) {
    const Spelling *a = first;
    const Spelling *b = second;
    int order = strcmp(a->folded, b->folded);
    return order ? order : strcmp(a->label, b->label);
}

/* The label without its letter case, its width or its final punctuation. */
static const char *fold(Arena *arena, Text label) {
    /* utf8proc orders combining marks in quadratic time, and nobody mistypes a label this long. */
    enum { LONGEST_FOLDED = 4096 };
    if (label.length > LONGEST_FOLDED)
        return label.bytes;
    utf8proc_uint8_t *mapped = NULL;
    utf8proc_ssize_t length =
        utf8proc_map((const utf8proc_uint8_t *)label.bytes, (utf8proc_ssize_t)label.length, &mapped,
                     UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD);
    arena->failed |= length == UTF8PROC_ERROR_NOMEM;
    Text folded = length < 0 ? label : (Text){(const char *)mapped, (size_t)length};
    static const char full_stop[] = "\xe3\x80\x82"; /* U+3002, as Chinese and Japanese write it */
    for (size_t cut = 1; cut && folded.length > 1; folded.length -= cut) {
        const char *end = folded.bytes + folded.length;
        bool wide = folded.length > 3 && memcmp(end - 3, full_stop, 3) == 0;
        cut = wide ? 3 : strchr(".,;:!? ", end[-1]) != NULL;
    }
    const char *copy = arena_text(arena, folded);
    free(mapped);
    return copy;
}

static void note_similar(const Job *job, const char *factor, Spelling *levels, size_t count) {
    enum { MOST_LISTED = 4 };
    qsort(levels, count, sizeof *levels, compare_spellings);
    Listing pairs = {.text.arena = job->scratch, .separator = "; ", .most = MOST_LISTED};
    for (size_t i = 1; i < count; i++)
        if (strcmp(levels[i - 1].folded, levels[i].folded) == 0)
            listing_add(&pairs, "\"%s\" and \"%s\"", levels[i - 1].label, levels[i].label);
    if (pairs.count > 0)
        notes_add(job->notes, NOTE_SIMILAR_LEVELS,
                  "%s has levels that look alike, and are treated as different: %s.", factor,
                  listing_end(&pairs, "more pairs"));
}

static void explain_factor(const Job *job, const Factor *factor, const LevelOrder *order) {
    if (order->count == 1)
        notes_add(job->notes, NOTE_LEFT_OUT,
                  "%s is \"%s\" in every fitted row, so it can explain nothing.", factor->label,
                  order->labels[0].bytes);
    if (factor->by_value || factor->calendar || factor->kind == FACTOR_DATE)
        return;
    Spelling *levels = NEW(job->scratch, Spelling, order->count);
    for (size_t i = 0; levels && i < order->count; i++)
        levels[i] = (Spelling){fold(job->scratch, order->labels[i]), order->labels[i].bytes};
    if (levels && !job->scratch->failed)
        note_similar(job, factor->label, levels, order->count);
}

void explain_levels(const Job *job, const Design *design, const Layout *layout) {
    for (size_t v = 0; v < design->terms.variable_count; v++) {
        int factor = design->variables[v].factor;
        if (factor != NO_INDEX)
            explain_factor(job, &design->factors[factor], &layout->orders[v]);
    }
}
