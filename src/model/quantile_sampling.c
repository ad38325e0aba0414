/* Nothing here can make a fit wrong. A poor plan only costs rounds. */
#include "model/quantile_sampling.h"

#include "numeric/ranking.h"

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
    double balanced = 0.6 * sqrt((double)shape.dimension) * pow((double)rows, 2.0 / 3);
    return fmin(fmax(balanced, least_size(shape)), sampling_largest_size(shape));
}

double sampling_bytes(const SurveyRequest *request) {
    double points = (double)(request->sampling.size + BATCH_ROWS);
    return points * point_bytes(request->frame.shape);
}

/* How many rows have each binary order of nearness, which is leverage / distance.
 * They are counted about a typical one. */
enum { ORDERS = 128 };

typedef struct {
    int first; /* the order of rows[0] */
    double rows[ORDERS];
    double total;
} Census;

static int order_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> 52) - 1023;
}

static void census_add(Census *census, double nearness, double rows) {
    int place = order_of(nearness) - census->first;
    census->rows[place < 0 ? 0 : place < ORDERS ? place : ORDERS - 1] += rows;
    census->total += rows;
}

/* The reach that draws about `size` of the rows, or else all of them. A row's chance is
 * (reach * nearness)^2, so a reach of 2^-k is sure of the orders from k up, and draws a half of the
 * next, an eighth of the one below that, and so on. */
static double reach_for(const Census *census, double size) {
    double certain = census->total;
    double chancy = 0;
    double before = INFINITY;
    for (int place = 0; place < ORDERS; place++) {
        double drawn = certain + chancy;
        if (drawn < fmin(size, 0.999 * census->total)) {
            double back = size < before ? log(size / drawn) / log(before / drawn) : 4;
            return ldexp(exp2(back), -(census->first + place));
        }
        before = drawn;
        chancy = chancy / 4 + census->rows[place] / 2;
        certain -= census->rows[place];
    }
    return ldexp(1, -(census->first + ORDERS / 2));
}

/* The plane is about sqrt(p * variance) rows from the optimum. The band of certain rows is several
 * times that, and for a narrow model enough more that round_move can spare the last scan. As many
 * rows again are drawn beyond it. */
static double choose_size(PointShape shape, SamplingAim aim) {
    double dimension = (double)shape.dimension;
    double safety = dimension < 25 ? 30 : 18;
    double size = 2 * (safety * sqrt(dimension * aim.variance) + 32 * dimension + 200);
    /* A sample that would end the search is worth going somewhat over the budget for. */
    return size <= fmin(4 * aim.budget, sampling_largest_size(shape)) ? size : aim.budget;
}

void sampling_plan(SurveyRequest *request, SamplingAim aim, Witnesses witnesses) {
    const Points *points = witnesses.points;
    const Frame *frame = &request->frame;
    const double *leverages = points_field(points, POINT_LEVERAGE);
    int middle = order_of(frame->total_leverage / (double)aim.rows) - ORDERS / 2;
    Census off = {.first = middle - order_of(typical_size(witnesses.residuals, points->count))};
    Census on = {.first = middle};
    double alike = (double)aim.rows / (double)points->count;
    for (size_t i = 0; i < points->count; i++) {
        double residual = witnesses.residuals[i];
        double distance =
            fabs(residual != 0 ? residual : quantile_offset(points, &request->plane, i));
        census_add(residual != 0 ? &off : &on, leverages[i] / distance,
                   witnesses.multiples ? witnesses.multiples[i] : alike);
    }
    double most = SAMPLING_OVERDRAFT * sampling_largest_size(frame->shape);
    double tied = fmin(fmin(on.total, aim.budget), most / 2);
    double untied = fmin(choose_size(frame->shape, aim), most - tied);
    double size = untied + tied;
    bool everything = (double)aim.rows <= 1.5 * size;

    /* Around a quantile plane, each side gets half the floor's points, however few its rows. */
    double floor = FLOOR_SHARE * size / frame->total_leverage;
    double share_below = frame->base.layout.intercept ? request->quantile : 0.5;
    request->sampling = (Sampling){
        .everything = everything,
        .reach = reach_for(&off, (1 - FLOOR_SHARE) * untied),
        .tie_reach = reach_for(&on, fmin(aim.budget, most / 2)),
        .floor_above = floor / (2 * (1 - share_below)),
        .floor_below = floor / (2 * share_below),
        .size = everything ? (size_t)aim.rows : (size_t)size,
        .seed = request->sampling.seed + 1,
    };
}
