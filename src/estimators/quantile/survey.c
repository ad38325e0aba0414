#include "estimators/quantile/survey.h"

#include "base/hash.h"
#include "kernels/kernels.h"

/* A row's jitter must be the same in every pass. */
static const uint64_t JITTER_SEED = 0x7A07;

typedef struct SurveyStage {
    FrameReader *reader;
    double *gradient;
    double residuals[BATCH_ROWS];
    double scratch[BATCH_ROWS];
    /* Each batch shifts these by a random offset, which costs less than a hash for each row. */
    double draws[BATCH_ROWS];
    uint32_t winners[BATCH_ROWS];
} SurveyStage;

static PassNeeds survey_needs(const Design *design, const void *opaque) {
    (void)design;
    enum { USUAL_TASKS = 64 };
    const SurveyRequest *request = opaque;
    size_t points = request->sampling.size / USUAL_TASKS + BATCH_ROWS;
    return (PassNeeds){.precise = request->frame.precise,
                       .numbered = true,
                       .state_bytes = point_bytes(request->frame.shape) * points,
                       .state_grows = request->sampling.everything};
}

static taut_status survey_start(const PassContext *context, void *state) {
    const SurveyRequest *request = context->request;
    *(Survey *)state = (Survey){
        .gradient = NEW(context->arena, Dd, request->frame.shape.dimension),
        .sample = {.shape = request->frame.shape},
        .thinning = 1,
        .clearance = INFINITY,
    };
    return arena_check(context->arena, context->error);
}

static size_t limit_of(const Sampling *sampling) {
    return sampling->everything ? sampling->size : sampling->size * 3 / 2 + BATCH_ROWS;
}

static taut_status make_stage(const PassContext *context, Survey *survey) {
    enum { AMPLE_BYTES = 1 << 19 };
    const SurveyRequest *request = context->request;
    SurveyStage *stage = NEW_RAW(context->arena, SurveyStage, 1);
    double *gradient = NEW(context->arena, double, request->frame.shape.dimension);
    TRY(arena_check(context->arena, context->error));
    stage->gradient = gradient;
    for (size_t i = 0; !request->sampling.everything && i < BATCH_ROWS; i++)
        stage->draws[i] = hash_to_unit(hash_number(request->sampling.seed, i));
    survey->stage = stage;
    /* Room that is never touched costs nothing, while growing would copy the sample. */
    size_t room = AMPLE_BYTES / point_bytes(request->frame.shape);
    TRY(points_reserve(&survey->sample, size_min(limit_of(&request->sampling), room),
                       context->arena, context->error));
    return frame_reader_new(&request->frame, context->design, context->arena, &stage->reader,
                            context->error);
}

static uint64_t hash_of_point(const FrameReader *reader, const Rows *rows, uint64_t seed,
                              size_t point) {
    return hash_number(seed, (uint64_t)rows->batch->first_row + frame_reader_row(reader, point));
}

/* For the listed points, or for the first `count` if `listed` is NULL. */
static void fill_jitter(FrameReader *reader, const Rows *rows, const uint32_t *listed,
                        size_t count) {
    double *jitter = frame_reader_field(reader, POINT_JITTER);
    for (size_t i = 0; i < count; i++) {
        size_t point = listed ? listed[i] : i;
        jitter[point] = 2 * hash_to_unit(hash_of_point(reader, rows, JITTER_SEED, point)) - 1;
    }
}

static void resample(FrameReader *reader, const Rows *rows, Resampling resampling) {
    const double *given = points_field(&reader->points, POINT_WEIGHT);
    double *weights = frame_reader_field(reader, POINT_WEIGHT);
    for (size_t i = 0; i < reader->points.count; i++) {
        uint64_t hash = hash_of_point(reader, rows, resampling.seed, i);
        weights[i] = given[i] * resampling.factors[hash % RESAMPLING_FACTORS];
    }
}

/* Gives each point on the plane its offset times `scale` for a residual. */
static void break_ties(SurveyStage *stage, const Rows *rows, const TiltedPlane *plane,
                       double scale) {
    const Points *points = &stage->reader->points;
    for (size_t i = 0; i < points->count; i++)
        stage->scratch[i] = fabs(stage->residuals[i]);
    size_t tied = kernels()->quantile->within(stage->scratch, points->count, 0, stage->winners);
    fill_jitter(stage->reader, rows, stage->winners, tied);
    points_apply(points, plane->tilt, stage->scratch, NULL);
    const double *jitter = points_field(points, POINT_JITTER);
    for (size_t i = 0; i < tied; i++) {
        uint32_t point = stage->winners[i];
        stage->residuals[point] = scale * (jitter[point] - stage->scratch[point]);
    }
}

static void add_pulls(Survey *survey, double quantile) {
    SurveyStage *stage = survey->stage;
    const Points *points = &stage->reader->points;
    double *pulls = frame_reader_field(stage->reader, POINT_PULL);
    kernels()->quantile->pull(points_loss(points, quantile), stage->residuals, pulls);
    points_project(points, pulls, stage->gradient);
    for (size_t j = 0; j < points->shape.dimension; j++) {
        Dd sum = dd_sum(survey->gradient[j].high, stage->gradient[j]);
        survey->gradient[j] = (Dd){sum.high, survey->gradient[j].low + sum.low};
        stage->gradient[j] = 0;
    }
}

/* Lists the points that enter the sample, and records how. */
static size_t draw_points(Survey *survey, const Sampling *sampling, int64_t first_row) {
    SurveyStage *stage = survey->stage;
    FrameReader *reader = stage->reader;
    Lottery lottery = {
        .residuals = stage->residuals,
        .spreads = reader->spreads,
        .leverages = points_field(&reader->points, POINT_LEVERAGE),
        .draws = stage->draws,
        .length = reader->points.count,
        .offset = hash_to_unit(hash_number(~sampling->seed, (uint64_t)first_row)),
        .reach = sampling->reach,
        .floor_above = sampling->floor_above,
        .floor_below = sampling->floor_below,
        .clearance = survey->clearance,
    };
    size_t count = kernels()->quantile->draw(&lottery, stage->winners);
    survey->clearance = lottery.clearance;
    double *priorities = frame_reader_field(reader, POINT_PRIORITY);
    double *lots = frame_reader_field(reader, POINT_LOT);
    for (size_t i = 0; i < count; i++) {
        uint32_t point = stage->winners[i];
        double residual = stage->residuals[point];
        double floor = (double[]){lottery.floor_below, lottery.floor_above}[residual > 0];
        double draw = stage->draws[point] + lottery.offset;
        double nearness = lottery.leverages[point] * lottery.reach / residual;
        priorities[point] = nearness * nearness + lottery.leverages[point] * floor;
        lots[point] = (draw - (int)draw) / priorities[point];
    }
    return count;
}

static size_t take_every_point(FrameReader *reader) {
    double *priorities = frame_reader_field(reader, POINT_PRIORITY);
    double *lots = frame_reader_field(reader, POINT_LOT);
    for (size_t i = 0; i < reader->points.count; i++) {
        priorities[i] = 1;
        lots[i] = 0;
    }
    return reader->points.count;
}

taut_status survey_thin(Survey *survey, Arena *arena, taut_error *error) {
    Points whole = survey->sample;
    if (survey->thinning == 1 || whole.count == 0)
        return TAUT_OK;
    survey->sample.count = 0;
    const double *lots = points_field(&whole, POINT_LOT);
    uint32_t rows[BATCH_ROWS];
    for (size_t next = 0; next < whole.count;) {
        size_t count = 0;
        for (; next < whole.count && count < BATCH_ROWS; next++) {
            rows[count] = (uint32_t)next;
            count += lots[next] <= survey->thinning;
        }
        TRY(points_append(&survey->sample, &whole, rows, count, arena, error));
    }
    return TAUT_OK;
}

static taut_status keep_within_limit(const PassContext *context, Survey *survey) {
    const Sampling *sampling = &((const SurveyRequest *)context->request)->sampling;
    /* Thinning spares points of very high priority, so a bound on it makes sure that this ends. */
    while (!sampling->everything && survey->sample.count > limit_of(sampling) &&
           survey->thinning > 0x1p-400) {
        survey->thinning *= 0.5;
        survey->clearance = 0;
        TRY(survey_thin(survey, context->arena, context->error));
    }
    return TAUT_OK;
}

static taut_status survey_add(const PassContext *context, void *state, const Rows *rows) {
    const SurveyRequest *request = context->request;
    const Sampling *sampling = &request->sampling;
    Survey *survey = state;
    if (!survey->stage)
        TRY(make_stage(context, survey));
    SurveyStage *stage = survey->stage;
    FrameReader *reader = stage->reader;
    const Points *points = &reader->points;
    frame_read(reader, rows);
    frame_measure(reader, rows, request->plane.coefficients, stage->residuals, stage->scratch);
    if (request->resampling.factors)
        resample(reader, rows, request->resampling);

    QuantileProblem problem = {points, request->quantile, .floor = request->frame.floor};
    Placing placing = quantile_settle(&problem, stage->residuals, stage->scratch);
    survey->rows += (int64_t)points->count;
    survey->above += placing.above;
    survey->on += placing.on;
    survey->loss = dd_add(survey->loss, dd(placing.loss));

    if (placing.on)
        break_ties(stage, rows, &request->plane, sampling->reach / sampling->tie_reach);
    add_pulls(survey, request->quantile);

    const uint32_t *winners = sampling->everything ? NULL : stage->winners;
    size_t count =
        winners ? draw_points(survey, sampling, rows->batch->first_row) : take_every_point(reader);
    fill_jitter(reader, rows, winners, count);
    TRY(points_append(&survey->sample, points, winners, count, context->arena, context->error));
    return keep_within_limit(context, survey);
}

static taut_status survey_merge(const PassContext *context, void *total, const void *part) {
    const SurveyRequest *request = context->request;
    Survey *survey = total;
    const Survey *other = part;
    survey->rows += other->rows;
    survey->above += other->above;
    survey->on += other->on;
    survey->loss = dd_add(survey->loss, other->loss);
    for (size_t j = 0; j < request->frame.shape.dimension; j++)
        survey->gradient[j] = dd_add(survey->gradient[j], other->gradient[j]);
    survey->thinning = fmin(survey->thinning, other->thinning);
    survey->clearance = fmin(survey->clearance, other->clearance);

    size_t limit = limit_of(&request->sampling);
    TRY(points_reserve(&survey->sample, request->sampling.everything ? limit : limit + limit / 8,
                       context->arena, context->error));
    TRY(points_append(&survey->sample, &other->sample, NULL, other->sample.count, context->arena,
                      context->error));
    return keep_within_limit(context, survey);
}

static void transfer_request(Wire *wire, void *untyped) {
    SurveyRequest *request = untyped;
    frame_transfer(wire, &request->frame);
    WIRE(wire, request->quantile);
    WIRE_ARRAY(wire, request->plane.coefficients, request->frame.shape.dimension);
    WIRE_ARRAY(wire, request->plane.tilt, request->frame.shape.dimension);
    WIRE(wire, request->sampling);
    WIRE_ARRAY(wire, request->resampling.factors, RESAMPLING_FACTORS);
    WIRE(wire, request->resampling.seed);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    const SurveyRequest *request = context->request;
    Survey *survey = state;
    WIRE(wire, survey->rows);
    WIRE(wire, survey->above);
    WIRE(wire, survey->on);
    WIRE(wire, survey->loss);
    WIRE_ARRAY(wire, survey->gradient, request->frame.shape.dimension);
    WIRE(wire, survey->thinning);
    WIRE(wire, survey->clearance);
    points_transfer(wire, &survey->sample);
}

const PassKind quantile_survey_pass = {
    .name = "quantile survey",
    .request_size = sizeof(SurveyRequest),
    .state_size = sizeof(Survey),
    .needs = survey_needs,
    .start = survey_start,
    .add = survey_add,
    .merge = survey_merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
