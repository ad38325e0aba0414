#include "estimators/quantile/framing.h"

#include "estimators/squares/normal.h"

/* Where doubles alone start to cost digits that matter. */
static const double CENTRED_BEYOND = 8;      /* a mean, in standard deviations */
static const double PRECISE_BEYOND = 0x1p12; /* the same */
static const double WHITENED_BEYOND = 1e8;   /* a column's variance inflation */
static const double REBASED_BELOW = 0x1p-20; /* residuals, beside the terms that make them */

/* About the centre of least squares. The target comes after the last column. */
static double sum_of_squares(const SquaresFit *fit, size_t column) {
    return normal_product(fit, column, column).high;
}

static double root_mean_square(const SquaresFit *fit, size_t column) {
    return sqrt(fmax(sum_of_squares(fit, column), 0)) / sqrt(gram_weight(fit->gram).high);
}

static bool is_nearly_dependent(const SquaresFit *fit) {
    for (size_t j = 0; j < fit->linear.layout.count; j++)
        if (inverse_entry(&fit->solution.inverse, j, j).high * sum_of_squares(fit, j) >
            WHITENED_BEYOND)
            return true;
    return false;
}

/* A mean that an outlier has dragged away is small beside the spread that the outlier gives, so it
 * is not used. A round centre keeps the subtraction exact. */
static void choose_centre(const SquaresFit *fit, size_t column, size_t value, Frame *frame) {
    double mean = fit->linear.layout.centres[value];
    double spread = root_mean_square(fit, column);
    double centre = fabs(mean) > CENTRED_BEYOND * spread ? mean : 0;
    if (spread > 0)
        centre -= remainder(centre, ldexp(1, ilogb(spread)));
    frame->base.layout.centres[value] = centre;
    frame->precise |= spread > 0 && fabs(mean) > PRECISE_BEYOND * spread;
}

/* Chooses the centres, and sets the base to the least-squares plane about them. */
static void choose_centres(const SquaresFit *fit, bool whiten, Frame *frame) {
    const Layout *old = &fit->linear.layout;
    const double *centres = frame->base.layout.centres;
    Dd *coefficients = frame->base.coefficients;
    if (!old->intercept)
        return;
    size_t target = old->dense_count;
    choose_centre(fit, old->count, target, frame);
    coefficients[0] = dd_add(coefficients[0], dd_sum(old->centres[target], -centres[target]));
    for (size_t v = 0; !whiten && v < old->dense_count; v++) {
        int32_t column = old->dense_columns[v];
        choose_centre(fit, (size_t)column, v, frame);
        coefficients[0] = dd_add_product(coefficients[0], coefficients[column],
                                         dd_sum(centres[v], -old->centres[v]));
    }
}

static void consider_rebasing(const SquaresFit *fit, Frame *frame) {
    const Layout *layout = &fit->linear.layout;
    double terms = root_mean_square(fit, layout->count);
    double offsets = fabs(layout->centres[layout->dense_count]);
    for (size_t j = 0; j < layout->count; j++) {
        double coefficient = fabs(fit->linear.coefficients[j].high);
        terms += coefficient * root_mean_square(fit, j);
        offsets += coefficient * fabs(layout_centre(layout, j));
    }
    double residual = sqrt(fit->solution.residual_sum.high) / sqrt(gram_weight(fit->gram).high);
    frame->rebased = residual <= REBASED_BELOW * terms;
    frame->precise |= frame->rebased;
    frame->floor = frame->precise ? 0x1p-96 * (terms + offsets) : 0;
}

static double reciprocal_or_zero(double value) {
    return value > 0 ? 1 / value : 0;
}

/* Gives a coordinate to each of the block's cells that has a column of its own. */
static taut_status add_entry(const Job *job, const SquaresFit *fit, size_t block, Frame *frame) {
    const BlockColumns *cells = &fit->linear.layout.blocks[block];
    FrameEntry entry = {
        .block = block,
        .cell_count = cells->cell_count,
        .slots = NEW(job->scratch, int32_t, cells->cell_count),
        .presence = NEW(job->scratch, double, cells->cell_count),
        .scales = NEW(job->scratch, double, cells->cell_count),
    };
    TRY(arena_check(job->scratch, job->error));
    for (size_t cell = 0; cell < cells->cell_count; cell++) {
        GramColumn at = {(int32_t)block, (int32_t)cell};
        if (cells->columns[cell] != CELL_UNSEEN)
            entry.scales[cell] = reciprocal_or_zero(gram_entry(fit->gram, at, at).high);
        frame->total_leverage += entry.scales[cell] > 0;
    }
    for (size_t j = frame->shape.dense_count; j < frame->shape.dimension; j++) {
        ColumnOrigin origin = fit->linear.layout.origins[frame->columns[j]];
        if (origin.block == (int32_t)block) {
            entry.slots[origin.index] = (int32_t)j;
            entry.presence[origin.index] = 1;
        }
    }
    frame->entries[frame->shape.entry_count++] = entry;
    return TAUT_OK;
}

static size_t count_columns(const SquaresFit *fit, int32_t block) {
    const BlockColumns *cells = &fit->linear.layout.blocks[block];
    size_t count = 0;
    for (size_t cell = 0; cell < cells->cell_count; cell++)
        count += cells->columns[cell] >= 0 && !fit->solution.aliased[cells->columns[cell]];
    return count;
}

/* The factor with the most columns, or NO_INDEX. */
static int32_t choose_absorbed(const SquaresFit *fit, size_t *level_count) {
    int32_t absorbed = NO_INDEX;
    for (int32_t b = 0; (size_t)b < fit->linear.layout.block_count; b++) {
        if (fit->view.design->blocks[b].value == NO_INDEX && count_columns(fit, b) > *level_count) {
            *level_count = count_columns(fit, b);
            absorbed = b;
        }
    }
    return absorbed;
}

/* The coordinates are the columns that are not aliased: the dense ones first, the absorbed last. */
static taut_status use_columns(const Job *job, const SquaresFit *fit, Frame *frame, Dd *start) {
    const Layout *layout = &fit->linear.layout;
    size_t count = 0;
    for (size_t j = 0; j < layout->count; j++) {
        if (fit->solution.aliased[j] || layout->origins[j].block != DENSE_BLOCK)
            continue;
        frame->means[count] = layout_centre(layout, j) - layout_centre(&frame->base.layout, j);
        frame->scales[count] = reciprocal_or_zero(sum_of_squares(fit, j));
        frame->columns[count++] = j;
    }
    frame->shape.dense_count = count;
    int32_t absorbed = choose_absorbed(fit, &frame->shape.level_count);
    size_t next_level = shared_count(frame->shape);
    for (size_t j = 0; j < layout->count; j++)
        if (!fit->solution.aliased[j] && layout->origins[j].block != DENSE_BLOCK)
            frame->columns[layout->origins[j].block == absorbed ? next_level++ : count++] = j;
    for (size_t j = 0; j < frame->shape.dimension; j++)
        start[j] = frame->base.coefficients[frame->columns[j]];
    for (size_t b = 0; b < layout->block_count; b++)
        if ((int32_t)b != absorbed)
            TRY(add_entry(job, fit, b, frame));
    return absorbed == NO_INDEX ? TAUT_OK : add_entry(job, fit, (size_t)absorbed, frame);
}

/* The coordinates are orthonormal, so their leverages are the true ones. */
static taut_status use_whitener(const Job *job, const SquaresFit *fit, Frame *frame, Dd *start) {
    size_t count = fit->linear.layout.count;
    size_t rank = fit->solution.rank;
    Matrix whole;
    Matrix *whitener = &frame->whitener;
    TRY(normal_whitener(job, fit, &whole));
    TRY(matrix_new(job->scratch, count, rank, true, whitener, job->error));
    frame->shape.dense_count = rank;
    for (size_t j = count, k = rank; j-- > 0;) {
        if (fit->solution.aliased[j])
            continue;
        frame->columns[--k] = j;
        frame->scales[k] = 1;
        for (size_t i = 0; i <= j; i++)
            matrix_set(whitener, i, k, matrix_get(&whole, i, j));
        /* Back substitution, since the whitener is triangular. */
        Dd rest = frame->base.coefficients[j];
        for (size_t later = k + 1; later < rank; later++)
            rest = dd_add_product(rest, dd_negate(matrix_get(whitener, j, later)), start[later]);
        start[k] = dd_divide(rest, matrix_get(whitener, j, k));
    }
    return TAUT_OK;
}

taut_status frame_build(const Job *job, const SquaresFit *fit, bool whiten, Frame *frame,
                        TiltedPlane *start) {
    Arena *arena = job->scratch;
    const Layout *layout = &fit->linear.layout;
    size_t rank = fit->solution.rank;
    whiten |= is_nearly_dependent(fit);
    *frame = (Frame){
        .rows = fit->rows,
        .shape = {.dimension = rank},
        .precise = fit->linear.precise || whiten,
        .base = {*layout, NEW_COPY(arena, Dd, fit->linear.coefficients, layout->count), true},
        .columns = NEW(arena, size_t, rank),
        .entries = NEW(arena, FrameEntry, layout->block_count),
        .means = NEW(arena, double, rank),
        .scales = NEW(arena, double, rank),
        .least_spread = 1 / gram_weight(fit->gram).high,
        .mean_weight = gram_weight(fit->gram).high / (double)fit->row_count,
    };
    frame->base.layout.centres = NEW_COPY(arena, double, layout->centres, layout->dense_count + 1);
    TRY(tilted_plane_new(arena, rank, start, job->error));
    choose_centres(fit, whiten, frame);
    consider_rebasing(fit, frame);
    TRY((whiten ? use_whitener : use_columns)(job, fit, frame, start->exact));
    frame->total_leverage += (double)(frame->shape.dense_count + !layout->intercept);

    /* The least-squares plane is either the base or the start. */
    if (frame->rebased)
        memset(start->exact, 0, rank * sizeof(Dd));
    else
        memset(frame->base.coefficients, 0, layout->count * sizeof(Dd));
    if (layout->intercept)
        frame->means[0] = whiten ? frame->whitener.high[0] : 1;
    for (size_t j = 0; j < rank; j++)
        start->coefficients[j] = start->exact[j].high;
    return TAUT_OK;
}
