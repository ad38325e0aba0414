#include "jobs/compare_notes.h"

/* Past a figure, if one starts here. Digits within a name, as in x2, are none. */
static const char *skip_figure(const char *at, const char *start) {
    bool starts_word = at == start || at[-1] == ' ' || at[-1] == '(';
    const char *digits = at + (*at == '-');
    return starts_word && *digits >= '0' && *digits <= '9'
               ? digits + strspn(digits, "0123456789.,e+-")
               : at;
}

static bool same_but_for_figures(const char *first, const char *second) {
    for (const char *a = first, *b = second;; a++, b++) {
        a = skip_figure(a, first);
        b = skip_figure(b, second);
        if (*a != *b || !*a)
            return *a == *b;
    }
}

typedef enum { UNLIKE, ALIKE, SAME } Likeness;

/* Of the nearest of `notes`. */
static Likeness likeness(const Notes *notes, taut_note note) {
    Likeness nearest = UNLIKE;
    for (size_t i = 0; i < notes->count && nearest != SAME; i++)
        if (same_but_for_figures(notes->items[i].message, note.message))
            nearest = strcmp(notes->items[i].message, note.message) == 0 ? SAME : ALIKE;
    return nearest;
}

static void pass_on(Notes *notes, taut_note note) {
    if (likeness(notes, note) != SAME &&
        RESERVE(notes->arena, notes->items, notes->capacity, notes->count + 1))
        notes->items[notes->count++] = note;
}

/* A note that every model has stays as it is. Any other goes under the name of the best model that
 * has one like it, with the ranks of the rest. */
static void sum_up(const Job *job, taut_result *comparison, size_t rank, taut_note note) {
    Listing others = {.text.arena = job->scratch, .separator = ", ", .most = SIZE_MAX};
    bool all_same = true;
    for (size_t other = 0; other < comparison->ranked_count; other++) {
        Likeness found = likeness(&comparison->ranked[other].notes, note);
        if (found != UNLIKE && other < rank)
            return;
        if (found != UNLIKE && other > rank)
            listing_add(&others, "%zu", other + 1);
        all_same &= found == SAME;
    }
    const taut_result *model = &comparison->ranked[rank];
    Buffer text = {.arena = job->arena};
    if (!all_same && job->settings.loss_count > 1)
        buffer_print(&text, "[%s, %s %s] ", model->formula, method_name(model->loss.estimator),
                     model->loss.estimator->penalty ? "penalty" : "loss");
    else if (!all_same)
        buffer_print(&text, "[%s] ", model->formula);
    buffer_add(&text, note.message);
    if (!all_same && others.count > 0)
        buffer_print(&text, " Likewise for %s %s.", others.count == 1 ? "model" : "models",
                     listing_end(&others, ""));
    pass_on(&comparison->notes, (taut_note){note.code, buffer_string(&text)});
}

taut_status exchange_notes(const Job *job, taut_result *comparison) {
    size_t shared = comparison->notes.count;
    for (size_t rank = 0; rank < comparison->ranked_count; rank++)
        for (size_t i = 0; i < comparison->ranked[rank].notes.count; i++)
            sum_up(job, comparison, rank, comparison->ranked[rank].notes.items[i]);
    for (size_t rank = 0; rank < comparison->ranked_count; rank++)
        for (size_t i = 0; i < shared; i++)
            pass_on(&comparison->ranked[rank].notes, comparison->notes.items[i]);
    return arena_check(job->scratch, job->error);
}
