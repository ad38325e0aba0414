#include "estimators/quantile/level_points.h"

taut_status level_index_new(Arena *arena, const Points *points, LevelIndex *index,
                            taut_error *error) {
    size_t levels = points->shape.level_count;
    index->rows = NEW_RAW(arena, uint32_t, levels ? points->count : 0);
    index->ends = NEW_RAW(arena, size_t, levels);
    return arena_check(arena, error);
}

/* A counting sort. */
void level_index_fill(const LevelIndex *index, const Points *points) {
    size_t levels = points->shape.level_count;
    if (levels == 0)
        return;
    memset(index->ends, 0, levels * sizeof *index->ends);
    for (size_t i = 0; i < points->count; i++)
        if (points_level(points, i) != NO_LEVEL)
            index->ends[points_level(points, i)]++;
    for (size_t level = 0, first = 0; level < levels; level++) {
        size_t count = index->ends[level];
        index->ends[level] = first;
        first += count;
    }
    for (size_t i = 0; i < points->count; i++)
        if (points_level(points, i) != NO_LEVEL)
            index->rows[index->ends[points_level(points, i)]++] = (uint32_t)i;
}

void levels_centre(const QuantileProblem *problem, const LevelIndex *index, double *residuals,
                   Ranked *scratch) {
    PointShape shape = problem->points->shape;
    const double *weights = points_field(problem->points, POINT_WEIGHT);
    for (size_t level = 0; level < shape.level_count; level++) {
        RowList list = level_rows(index, level);
        double weight_below = problem->linear ? problem->linear[shared_count(shape) + level] : 0;
        for (size_t i = 0; i < list.count; i++) {
            uint32_t row = list.rows[i];
            scratch[i] = (Ranked){residuals[row], weights[row], row};
            weight_below += problem->quantile * weights[row];
        }
        size_t place = rank_by_weight(scratch, list.count, weight_below);
        for (size_t i = 0; place < list.count && i < list.count; i++)
            residuals[list.rows[i]] -= scratch[place].key;
    }
}
