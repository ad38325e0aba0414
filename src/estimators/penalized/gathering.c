#include "estimators/penalized/gathering.h"

#include "model/explain.h"

/* Every fit's rows, and those after each of its cuts. */
static taut_status request_sums(const Job *job, Gathering *gathering) {
    const FitGroup *group = gathering->group;
    Subset *subsets = NEW_RAW(job->scratch, Subset, group->count * MOST_SEGMENTS);
    TRY(arena_check(job->scratch, job->error));
    size_t count = 0;
    for (size_t f = 0; f < group->count; f++) {
        Interval keys = (subsets[count++] = group->fits[f].rows).keys;
        for (size_t i = 0; i < gathering->folds[f].cut_count; i++)
            subsets[count++] =
                subset_between(gathering->folds[f].cuts[i], keys.outside ? INFINITY : keys.to);
    }
    TRY(sums_request(job->scratch, subsets, count, &gathering->sums, job->error));
    gathering->keep.expected_rows = gathering->sums.expected_rows =
        (size_t)job->executor.source->row_estimate;
    return TAUT_OK;
}

/* The levels are not yet known, so the number of columns is a guess. */
static bool rows_are_smaller(const Job *job, const Gathering *gathering) {
    const double guessed_cells = 8;
    const double most_numbers = 1 << 24;
    const Design *design = gathering->group->design;
    double rows = (double)job->executor.source->row_estimate;
    double width = (double)design->value_count + guessed_cells * (double)design->block_count;
    return rows <= 2 * width ||
           (rows <= 2 * width * (double)gathering->sums.part_count && rows * width <= most_numbers);
}

taut_status gathering_plan(Job *job, const FitGroup *group, Gathering *gathering, Scan *scan) {
    *gathering = (Gathering){group, NEW(job->scratch, TuningFolds, group->count),
                             .keep.rows = group->count == 1 ? group->fits->rows : EVERY_ROW};
    TRY(arena_check(job->scratch, job->error));
    if (group->loss.penalty.rule != LAMBDA_GIVEN)
        TRY(folds_of_group(job, group, gathering->folds));
    TRY(request_sums(job, gathering));
    View view = group_view(group);
    gathering->pass = rows_are_smaller(job, gathering)
                          ? (Pass){&keep_pass, &gathering->keep, .view = view}
                          : (Pass){&sums_pass, &gathering->sums, .view = view};
    scan_add(scan, &gathering->pass);
    return TAUT_OK;
}

static taut_status from_rows(const Pass *pass, Subset subset, Arena *arena, Segments *segments,
                             taut_error *error) {
    const KeptBatches *kept = pass->state;
    RowList list = {NEW_RAW(arena, RowPlace, kept->count), 0};
    TRY(arena_check(arena, error));
    for (const KeptBatch *batch = kept->first; batch; batch = batch->next)
        for (size_t row = 0; row < batch->rows.count; row++)
            if (subset_has_row(subset, &batch->rows, row))
                list.rows[list.count++] = (RowPlace){&batch->rows, row};
    return list.count ? segments_of_rows(arena, list, segments, error) : TAUT_OK;
}

static taut_status from_sums(const Pass *pass, Subset subset, Arena *arena, Segments *segments,
                             taut_error *error) {
    const SumsRequest *request = pass->request;
    const SumsState *state = pass->state;
    Gram grams[MOST_SEGMENTS] = {0};
    bool borrowed[MOST_SEGMENTS] = {0}; /* from the one part that the segment has so far */
    int64_t rows = 0;
    for (size_t p = 0; p < request->part_count; p++) {
        double key = request->parts[p].rows.keys.from;
        size_t s = segment_of(&segments->folds, key);
        if (!interval_contains(subset.keys, key))
            continue;
        if (borrowed[s]) {
            Gram first = grams[s];
            TRY(gram_init(&grams[s], state->shape, arena, error));
            TRY(gram_merge(&grams[s], &first, error));
        }
        borrowed[s] = !grams[s].shape;
        if (borrowed[s])
            grams[s] = state->parts[p];
        else
            TRY(gram_merge(&grams[s], &state->parts[p], error));
        rows += state->parts[p].rows;
    }
    for (size_t s = 0; s < segments_count(segments); s++)
        if (!grams[s].shape)
            TRY(gram_init(&grams[s], state->shape, arena, error));
    return rows ? segments_of_sums(arena, grams, segments, error) : TAUT_OK;
}

taut_status gathering_segments(Job *job, const Gathering *gathering, size_t fit, Arena *arena,
                               Segments *segments) {
    const Pass *pass = &gathering->pass;
    segments->view = pass->view;
    segments->folds = gathering->folds[fit];
    TRY((pass->kind == &keep_pass ? from_rows : from_sums)(pass, gathering->group->fits[fit].rows,
                                                           arena, segments, job->error));
    return segments->rows ? TAUT_OK
                          : explain_no_rows(&job->executor, pass->view.design, &pass->tally);
}

static double largest_in(ValueRange range) {
    return fmax(fabs(range.least), fabs(range.greatest));
}

taut_status gathering_improve(Job *job, Gathering *gathering, const Layout *layout, bool *again) {
    /* Beside a value's range. Rounding to a double then moves it by 1e-11 of that. */
    const double great_offset = 1e5;
    double *scales = NEW_RAW(job->scratch, double, layout->value_count);
    TRY(arena_check(job->scratch, job->error));
    bool needs_scales = false;
    bool needs_low_words = false;
    for (size_t v = 0; v < layout->value_count; v++) {
        ValueRange range = layout->ranges[v];
        double width = range.greatest - range.least;
        scales[v] = comfortable_scale(largest_in(range));
        needs_scales |= scales[v] != 1 && !layout->scales;
        needs_low_words |= width > 0 && largest_in(range) > great_offset * width;
    }
    *again = needs_scales || (needs_low_words && !gathering->keep.precise);
    if (!*again)
        return TAUT_OK;
    gathering->sums.precise = gathering->keep.precise |= needs_low_words;
    if (needs_scales)
        gathering->pass.view.scales = scales;
    return executor_run_pass(&job->executor, &gathering->pass, job->scratch);
}
