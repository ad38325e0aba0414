#include "estimators/quantile/framing.h"

#include "base/hash.h"
#include "estimators/quantile/whitening.h"

/* Where doubles alone start to cost digits that matter. */
static const double CENTRED_BEYOND = 8;      /* a mean, in standard deviations */
static const double PRECISE_BEYOND = 0x1p12; /* the same */
static const double REBASED_BELOW = 0x1p-20; /* residuals, beside the terms that make them */

/* About the centre of least squares. The target comes after the last column. */
static double sum_of_squares(const SquaresFit *fit, size_t column) {
    return normal_product(fit, column, column).high;
}

static double root_mean_square(const SquaresFit *fit, size_t column) {
    return sqrt(fmax(sum_of_squares(fit, column), 0)) / sqrt(gram_weight(fit->gram).high);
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

/* Adjusts the intercept of a linear function, as its columns go from the centres of least squares
 * to those of the frame. */
static void recentre(const Layout *old, const Frame *frame, Dd *coefficients) {
    for (size_t v = 0; old->intercept && v < old->dense_count; v++)
        coefficients[0] = dd_add_product(coefficients[0], coefficients[old->dense_columns[v]],
                                         dd_sum(frame->base.layout.centres[v], -old->centres[v]));
}

/* Chooses the centres, and sets the base to the least-squares plane about them. */
static void choose_centres(const SquaresFit *fit, Frame *frame) {
    const Layout *old = &fit->linear.layout;
    Dd *coefficients = frame->base.coefficients;
    if (!old->intercept)
        return;
    size_t target = old->dense_count;
    for (size_t v = 0; v <= target; v++)
        choose_centre(fit, v == target ? old->count : (size_t)old->dense_columns[v], v, frame);
    coefficients[0] =
        dd_add(coefficients[0], dd_sum(old->centres[target], -frame->base.layout.centres[target]));
    recentre(old, frame, coefficients);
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

/* The factor with the most columns among those that are not `left_out`, or NO_INDEX. */
static int32_t choose_eliminated(const SquaresFit *fit, const bool *left_out, size_t *level_count) {
    int32_t eliminated = NO_INDEX;
    for (int32_t b = 0; (size_t)b < fit->linear.layout.block_count; b++) {
        const BlockColumns *cells = &fit->linear.layout.blocks[b];
        size_t count = 0;
        for (size_t cell = 0; cell < cells->cell_count; cell++)
            count += cells->columns[cell] >= 0 && !left_out[cells->columns[cell]];
        if (fit->view.design->blocks[b].value == NO_INDEX && count > *level_count) {
            *level_count = count;
            eliminated = b;
        }
    }
    return eliminated;
}

/* The coordinates are the dense columns, the stand-ins, and the factors' columns with the
 * eliminated last. A local stand-in takes its column's place among those. */
static taut_status choose_coordinates(const Job *job, const SquaresFit *fit, StandIns stand_ins,
                                      Frame *frame) {
    const Layout *layout = &fit->linear.layout;
    bool *left_out = NEW_COPY(job->scratch, bool, fit->solution.aliased, layout->count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t k = 0; k < stand_ins.count; k++)
        left_out[stand_ins.replaced[k]] = !stand_ins.local[k];
    size_t count = 0;
    for (size_t j = 0; j < layout->count; j++) {
        if (left_out[j] || layout->origins[j].block != DENSE_BLOCK)
            continue;
        frame->means[count] = j < layout->intercept ? 1
                                                    : layout_centre(layout, j) -
                                                          layout_centre(&frame->base.layout, j);
        frame->scales[count] = reciprocal_or_zero(sum_of_squares(fit, j));
        frame->columns[count++] = j;
    }
    for (size_t k = 0; k < stand_ins.count; k++) {
        if (stand_ins.local[k])
            continue;
        frame->scales[count] = 1;
        frame->columns[count++] = stand_ins.replaced[k];
    }
    frame->shape.dense_count = count;
    frame->total_leverage = (double)(count + !layout->intercept);
    int32_t eliminated = choose_eliminated(fit, left_out, &frame->shape.level_count);
    size_t next_level = shared_count(frame->shape);
    for (size_t j = 0; j < layout->count; j++)
        if (!left_out[j] && layout->origins[j].block != DENSE_BLOCK)
            frame->columns[layout->origins[j].block == eliminated ? next_level++ : count++] = j;
    for (size_t b = 0; b < layout->block_count; b++)
        if ((int32_t)b != eliminated)
            TRY(add_entry(job, fit, b, frame));
    return eliminated == NO_INDEX ? TAUT_OK : add_entry(job, fit, (size_t)eliminated, frame);
}

/* The entry's values become a sum of columns: each cell's own, or else its stand-in. */
static taut_status combine_entry(const Job *job, const Frame *frame, FrameEntry *entry) {
    size_t count = frame->base.layout.count;
    Dd *sum = NEW(job->scratch, Dd, count);
    TRY(arena_check(job->scratch, job->error));
    for (size_t cell = 0; cell < entry->cell_count; cell++) {
        if (entry->presence[cell] == 0)
            continue;
        const Dd *stand_in = frame->stand_ins[entry->slots[cell]];
        sum[frame->columns[entry->slots[cell]]] = dd(!stand_in);
        for (size_t j = 0; stand_in && j < count; j++)
            sum[j] = dd_add(sum[j], stand_in[j]);
        if (stand_in) {
            entry->scales[cell] = 1;
            entry->combination = sum;
        }
    }
    return TAUT_OK;
}

static size_t coordinate_of(const Frame *frame, size_t column) {
    size_t coordinate = 0;
    while (frame->columns[coordinate] != column)
        coordinate++;
    return coordinate;
}

static taut_status adopt_stand_ins(const Job *job, const Layout *old, StandIns stand_ins,
                                   Frame *frame) {
    for (size_t k = 0; k < stand_ins.count; k++) {
        Dd *coefficients = NEW_RAW(job->scratch, Dd, old->count);
        TRY(arena_check(job->scratch, job->error));
        for (size_t j = 0; j < old->count; j++)
            coefficients[j] = numbers_at(numbers_of(stand_ins.combinations[k]), j);
        recentre(old, frame, coefficients);
        frame->stand_ins[coordinate_of(frame, stand_ins.replaced[k])] = coefficients;
    }
    for (size_t e = 0; stand_ins.count > 0 && e < frame->shape.entry_count; e++)
        TRY(combine_entry(job, frame, &frame->entries[e]));
    return TAUT_OK;
}

/* Of equal optima, the lowest plane is preferred: that with the least weighted sum of fitted
 * values. A tiny fixed tilt in each column settles the ties that this leaves. The choice thus
 * depends on the fitted rows alone, and not on the search's path, which any row of the table can
 * change. */
static taut_status choose_preference(const Job *job, const SquaresFit *fit, Frame *frame) {
    const Layout *layout = &fit->linear.layout;
    double *by_column = NEW_RAW(job->scratch, double, layout->count);
    double *preference = NEW(job->scratch, double, frame->shape.dimension);
    TRY(arena_check(job->scratch, job->error));
    double weight = gram_weight(fit->gram).high;
    for (size_t j = 0; j < layout->count; j++) {
        double sum = gram_entry(fit->gram, normal_column(layout, j), GRAM_CONSTANT).high;
        double tilt = 0x1p-22 * (hash_to_unit(hash_number(0, j)) - 0.5) * root_mean_square(fit, j);
        double shift = layout_centre(layout, j) - layout_centre(&frame->base.layout, j);
        by_column[j] = -(sum / weight + tilt) + (shift != 0 ? shift * by_column[0] : 0);
    }
    for (size_t k = 0; k < frame->shape.dimension; k++) {
        const Dd *stand_in = frame->stand_ins[k];
        Dd sum = dd(stand_in ? 0 : by_column[frame->columns[k]]);
        for (size_t j = 0; stand_in && j < layout->count; j++)
            sum = dd_add_product(sum, stand_in[j], dd(by_column[j]));
        preference[k] = sum.high;
    }
    frame->preference = preference;
    return TAUT_OK;
}

/* The least-squares plane is either the base or the start. It moves to the start one coordinate at
 * a time, the stand-ins first, and leaves the base at 0. */
static void move_base_to_start(StandIns stand_ins, Frame *frame, TiltedPlane *start) {
    size_t count = frame->base.layout.count;
    Dd *rest = frame->base.coefficients;
    for (size_t s = 0; s < stand_ins.count; s++) {
        size_t k = coordinate_of(frame, stand_ins.replaced[s]);
        const Dd *stand_in = frame->stand_ins[k];
        start->exact[k] = dd_divide(rest[frame->columns[k]], stand_in[frame->columns[k]]);
        for (size_t j = 0; j < count; j++)
            rest[j] = dd_add_product(rest[j], dd_negate(start->exact[k]), stand_in[j]);
    }
    for (size_t k = 0; k < frame->shape.dimension; k++) {
        if (!frame->stand_ins[k])
            start->exact[k] = rest[frame->columns[k]];
        start->coefficients[k] = start->exact[k].high;
    }
    memset(rest, 0, count * sizeof *rest);
}

static taut_status build(const Job *job, const SquaresFit *fit, StandIns stand_ins, Frame *frame,
                         TiltedPlane *start) {
    Arena *arena = job->scratch;
    const Layout *layout = &fit->linear.layout;
    size_t rank = fit->solution.rank;
    *frame = (Frame){
        .rows = fit->rows,
        .shape = {.dimension = rank},
        .precise = fit->linear.precise || stand_ins.count > 0,
        .base = {.layout = *layout,
                 .coefficients = NEW_COPY(arena, Dd, fit->linear.coefficients, layout->count),
                 .precise = true},
        .columns = NEW(arena, size_t, rank),
        .entries = NEW(arena, FrameEntry, layout->block_count),
        .stand_ins = NEW(arena, Dd *, rank),
        .means = NEW(arena, double, rank),
        .scales = NEW(arena, double, rank),
        .least_spread = 1 / gram_weight(fit->gram).high,
        .mean_weight = gram_weight(fit->gram).high / (double)fit->row_count,
    };
    frame->base.layout.centres = NEW_COPY(arena, double, layout->centres, layout->dense_count + 1);
    TRY(tilted_plane_new(arena, rank, start, job->error));
    choose_centres(fit, frame);
    consider_rebasing(fit, frame);
    TRY(choose_coordinates(job, fit, stand_ins, frame));
    TRY(adopt_stand_ins(job, layout, stand_ins, frame));
    if (!frame->rebased)
        move_base_to_start(stand_ins, frame, start);
    return choose_preference(job, fit, frame);
}

taut_status frame_build(const Job *job, const SquaresFit *fit, bool thorough, Frame *frame,
                        TiltedPlane *start) {
    Arena scratch = {0};
    StandIns stand_ins;
    taut_status status = stand_ins_find(job, fit, thorough, &scratch, &stand_ins);
    if (status == TAUT_OK)
        status = build(job, fit, stand_ins, frame, start);
    arena_free(&scratch);
    return status;
}
