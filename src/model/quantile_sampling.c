/* Nothing here can make a fit wrong. A poor plan only costs rounds. */
#include "model/quantile_sampling.h"

#include "solve/ranking.h"

static const double SAMPLE_BYTES = 20 << 20;
static const double FLOOR_SHARE = 0.125; /* of a sample, drawn without regard to distance */

static double point_bytes(PointShape shape) {
    return (double)(points_width(shape) * sizeof(double) + shape.entry_count * sizeof(int32_t));
}

static double least_size(PointShape shape) {
    return 40 * (double)shape.dimension + 2000;
}

double sampling_largest_size(PointShape shape) {
    return fmax(SAMPLE_BYTES / point_bytes(shape), least_size(shape));
}

/* Portnoy and Koenker's rate balances the cost of solving a sample against the error left. */
double sampling_usual_size(PointShape shape, int64_t rows) {
    double balanced = sqrt((double)shape.dimension) * pow((double)rows, 2.0 / 3);
    return fmin(fmax(balanced, least_size(shape)), sampling_largest_size(shape));
}

size_t sampling_at_once(PointShape shape, int64_t rows) {
    double points = fmin(sampling_usual_size(shape, rows), (double)rows) + 4 * BATCH_ROWS;
    return (size_t)fmax(2.2 * SAMPLE_BYTES / (points * point_bytes(shape)), 1);
}

/* Sets what does not depend on the residuals, for a sample of about `size` points. */
static void plan_size(SurveyRequest *request, int64_t rows, double size) {
    bool everything = (double)rows <= 1.5 * size;
    double floor = FLOOR_SHARE * size / request->frame.total_leverage;
    /* Around a quantile plane, each side gets half the floor's points, however few its rows. */
    bool balanced = request->plane.is_vertex && request->frame.base.layout.intercept;
    double share_below = balanced ? request->quantile : 0.5;
    request->sampling = (Sampling){
        .everything = everything,
        .floor_above = floor / (2 * (1 - share_below)),
        .floor_below = floor / (2 * share_below),
        .limit = everything ? (size_t)rows : (size_t)(2 * size) + BATCH_ROWS,
        .seed = request->sampling.seed + 1,
    };
}

/* The size of a sample whose band has `band` points: chances fall off as 1 / distance beyond it. */
static double size_with_band(double band, int64_t rows) {
    return band * (1 + log(fmax((double)rows / band, 1)));
}

void sampling_plan_blindly(SurveyRequest *request, SamplingAim aim) {
    plan_size(request, aim.rows, aim.budget);
    double band = aim.budget;
    for (int i = 0; i < 4; i++)
        band *= (1 - FLOOR_SHARE) * aim.budget / size_with_band(band, aim.rows);
    /* At their density near 0, about 40% of residuals would lie within their typical size. */
    request->sampling.relative = true;
    request->sampling.reach = band / 0.4 / request->frame.total_leverage;
    request->sampling.tie_reach = 0.4 * request->sampling.reach;
}

/* Points that stand for rows. A point's nearness is the priority that a reach of 1 gives it. */
typedef struct {
    const double *nearness, *multiples;
    size_t count;
} Crowd;

static double expected_size(Crowd crowd, double reach) {
    double size = 0;
    for (size_t i = 0; i < crowd.count; i++) {
        double priority = reach * crowd.nearness[i];
        size += crowd.multiples[i] * (priority < 1 ? priority : 1);
    }
    return size;
}

/* The reach that draws about `size` of the rows that the crowd stands for, or else all of them. */
static double reach_for(Crowd crowd, double size) {
    double typical = 1 / typical_size(crowd.nearness, crowd.count);
    double ample = 0x1p40 * typical;
    if (expected_size(crowd, ample) <= size)
        return ample;
    double reach = 0.5 * size / (double)crowd.count * typical;
    for (int i = 0; i < 20; i++) {
        double shortfall = size / expected_size(crowd, reach);
        if (shortfall > 0.85 && shortfall < 1.15)
            break;
        reach *= pow(shortfall, 1.25);
    }
    return reach;
}

void sampling_plan_from_round(SurveyRequest *request, SamplingAim aim, Round *round) {
    const Points *sample = round->sample;
    const double *leverages = points_field(sample, POINT_LEVERAGE);
    const double *old_pulls = points_field(sample, POINT_PULL);
    double *offsets = round->scratch;
    quantile_offsets(sample, &request->plane, offsets);

    /* Points off the plane are gathered at the front of these, and those on it at the back. */
    double *nearness = points_edit(sample, POINT_JITTER);
    double *multiples = round->weights;
    size_t off = 0;
    size_t first_on = sample->count;
    /* The variance of the model's slope at the new plane, from the points that it crossed. */
    double variance = 0;
    double tied = 0;
    for (size_t i = 0; i < sample->count; i++) {
        double residual = round->residuals[i];
        double multiple = round->multiples[i];
        bool on = residual == 0;
        variance += (residual * old_pulls[i] < 0) * multiple * (multiple - 0.98);
        tied += on * multiple;
        size_t place = on ? --first_on : off++;
        nearness[place] = leverages[i] / (on ? fabs(offsets[i]) + 0x1p-20 : fabs(residual));
        multiples[place] = multiple;
    }
    /* The plane is about sqrt(p * variance) rows from the optimum. The band is several times that,
     * and for a narrow model enough more that round_move can spare the last scan. */
    double dimension = (double)sample->shape.dimension;
    double safety = dimension < 25 ? 20 : 12;
    double band = safety * sqrt(dimension * variance) + 16 * dimension + 32;
    double size = size_with_band(band, aim.rows);
    /* A sample that would end the search is worth going somewhat over the budget for. */
    double affordable = fmin(2.5 * aim.budget, sampling_largest_size(sample->shape));
    if (!aim.economical || size > affordable)
        size = aim.budget;
    plan_size(request, aim.rows, size + fmin(tied, aim.budget));
    request->sampling.reach = reach_for((Crowd){nearness, multiples, off}, size);
    request->sampling.tie_reach =
        reach_for((Crowd){nearness + off, multiples + off, sample->count - off}, aim.budget);
}
