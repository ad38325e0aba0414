/* Nothing here can make a fit wrong. A poor plan only costs rounds. */
#include "estimators/quantile/sampling.h"

#include "numeric/ranking.h"

static const double SAMPLE_BYTES = 20 << 20;
static const double FLOOR_SHARE = 0.125; /* of a sample, drawn without regard to distance */

static double least_size(PointShape shape) {
    return 40 * (double)shape.dimension + 2000;
}

static double largest_size(PointShape shape) {
    return fmax(SAMPLE_BYTES / (double)point_bytes(shape), least_size(shape));
}

/* Memory stays in proportion to the model, however many rows there are. */
double sampling_utmost_size(PointShape shape) {
    return fmax(1.5 * largest_size(shape), 4000 * (double)shape.dimension);
}

/* Portnoy and Koenker's rate balances the cost of solving a sample against the error left. */
double sampling_usual_size(PointShape shape, int64_t rows) {
    double balanced = 0.6 * sqrt((double)shape.dimension) * pow((double)rows, 2.0 / 3);
    return fmin(fmax(balanced, least_size(shape)), largest_size(shape));
}

/* How many rows have each binary order of nearness, which is leverage / distance. */
enum { ORDERS = 128 };

typedef struct {
    int first; /* the order of rows[0] */
    double rows[ORDERS];
    double total;
} Nearness;

static int order_of(double value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> 52) - 1023;
}

static void nearness_add(Nearness *counts, double nearness, double rows) {
    int place = order_of(nearness) - counts->first;
    counts->rows[place < 0 ? 0 : place < ORDERS ? place : ORDERS - 1] += rows;
    counts->total += rows;
}

/* The reach that draws about `size` of the rows, or else all of them. A row's chance is
 * (reach * nearness)^2, so a reach of 2^-k is sure of the orders from k up, and draws a half of the
 * next, an eighth of the one below that, and so on. */
static double reach_for(const Nearness *counts, double size) {
    double certain = counts->total;
    double chancy = 0;
    double before = INFINITY;
    for (int place = 0; place < ORDERS; place++) {
        double drawn = certain + chancy;
        if (drawn < fmin(size, 0.999 * counts->total)) {
            double back = size < before ? log(size / drawn) / log(before / drawn) : 4;
            return ldexp(exp2(back), -(counts->first + place));
        }
        before = drawn;
        chancy = chancy / 4 + counts->rows[place] / 2;
        certain -= counts->rows[place];
    }
    return ldexp(1, -(counts->first + ORDERS / 2));
}

/* The plane is about sqrt(p * variance) rows from the optimum. The band of certain rows is several
 * times that, and for a narrow model enough more that round_move can spare the last scan. As many
 * rows again are drawn beyond it. */
static double choose_size(PointShape shape, SamplingAim aim) {
    double dimension = (double)shape.dimension;
    double safety = dimension < 25 ? 30 : 18;
    double size = 2 * (safety * sqrt(dimension * aim.variance) + 32 * dimension + 200);
    /* A sample that would end the search is worth going somewhat over the budget for. */
    return size <= fmin(4 * aim.budget, largest_size(shape)) ? size : aim.budget;
}

/* So many rows are better all taken than sampled, which ends the search. The pivots of a round cost
 * as much as many points if there are many shared coordinates. */
static double worth_completing(PointShape shape, double size) {
    double pivoting = 5 * (double)shared_count(shape) * (double)shape.dimension;
    return fmax(1.5 * size, fmin(1.5 * size + pivoting, 2 * largest_size(shape)));
}

/* Where the rows lie, as far as the observed points tell. */
typedef struct {
    Nearness off, on; /* the plane; those on it go by their offsets */
    double share_below;
    double leverage; /* of all rows */
} Distribution;

static void count_rows(const SurveyRequest *request, double rows, Observed observed,
                       Distribution *found) {
    const Points *points = observed.points;
    const double *leverages = points_field(points, POINT_LEVERAGE);
    int first = order_of(request->frame.total_leverage / rows) - ORDERS / 2;
    *found = (Distribution){
        .off.first = first - order_of(typical_size(observed.residuals, points->count)),
        .on.first = first,
    };
    double alike = rows / (double)points->count;
    double below = 0;
    for (size_t i = 0; i < points->count; i++) {
        double residual = observed.residuals[i];
        double multiple = observed.multiples ? observed.multiples[i] : alike;
        double distance = residual != 0 ? residual : quantile_offset(points, &request->plane, i);
        nearness_add(residual != 0 ? &found->off : &found->on, leverages[i] / fabs(distance),
                     multiple);
        found->leverage += fmin(leverages[i] * multiple, 1);
        below += (distance < 0) * multiple;
    }
    /* The observed points may have missed rows of high leverage, or a side that has few rows. */
    found->leverage = fmax(found->leverage, request->frame.total_leverage);
    double quantile = request->quantile;
    found->share_below = fmin(fmax(below / rows, fmin(quantile, 0.5)), fmax(quantile, 0.5));
}

void sampling_plan(SurveyRequest *request, SamplingAim aim, Observed observed) {
    const Frame *frame = &request->frame;
    request->sampling = (Sampling){.everything = true,
                                   .reach = 1,
                                   .tie_reach = 1,
                                   .size = (size_t)aim.rows,
                                   .seed = request->sampling.seed + 1};
    if ((double)aim.rows <= least_size(frame->shape))
        return;
    Distribution found;
    count_rows(request, (double)aim.rows, observed, &found);
    double most = fmax(fmax(largest_size(frame->shape), 2 * least_size(frame->shape)), aim.budget);
    double most_tied = fmin(aim.budget, most / 2);
    double tied = fmin(found.on.total, most_tied);
    double untied = fmin(choose_size(frame->shape, aim), most - tied);
    if ((double)aim.rows <= worth_completing(frame->shape, untied + tied))
        return;

    /* Each side of the plane gets half the floor's points, however few its rows. */
    double floor = FLOOR_SHARE * (untied + tied) / found.leverage;
    request->sampling = (Sampling){
        .reach = reach_for(&found.off, (1 - FLOOR_SHARE) * untied),
        .tie_reach = reach_for(&found.on, most_tied),
        .floor_above = floor / (2 * (1 - found.share_below)),
        .floor_below = floor / (2 * found.share_below),
        .size = (size_t)(untied + tied),
        .seed = request->sampling.seed,
    };
}
