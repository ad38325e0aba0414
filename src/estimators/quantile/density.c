#include "estimators/quantile/density.h"

typedef struct DensityStage {
    FrameReader *reader;
    ProductRoom room;
    double gaps[BATCH_ROWS], noise[BATCH_ROWS], factors[BATCH_ROWS];
} DensityStage;

static PassNeeds density_needs(const Design *design, const void *request) {
    (void)design;
    const Frame *frame = &((const DensityRequest *)request)->frame;
    size_t sums = 2 * frame->shape.dimension * (shared_count(frame->shape) + 1);
    return (PassNeeds){.precise = frame->precise, .state_bytes = sums * sizeof(double)};
}

static taut_status density_start(const PassContext *context, void *state) {
    PointShape shape = ((const DensityRequest *)context->request)->frame.shape;
    Density *density = state;
    size_t shared = shared_count(shape);
    TRY(bordered_new(context->arena, shared, shape.level_count, &density->bread, context->error));
    return bordered_new(context->arena, shared, shape.level_count, &density->meat, context->error);
}

static taut_status make_stage(const PassContext *context, Density *density) {
    const Frame *frame = &((const DensityRequest *)context->request)->frame;
    DensityStage *stage = density->stage = NEW_RAW(context->arena, DensityStage, 1);
    TRY(arena_check(context->arena, context->error));
    TRY(product_room_new(context->arena, frame->shape, NULL, &stage->room, context->error));
    return frame_reader_new(frame, context->design, context->arena, &stage->reader, context->error);
}

static taut_status density_add(const PassContext *context, void *state, const Rows *rows) {
    const DensityRequest *request = context->request;
    Density *density = state;
    if (!density->stage)
        TRY(make_stage(context, density));
    DensityStage *stage = density->stage;
    frame_read(stage->reader, rows);
    const Points *points = &stage->reader->points;
    const double *weights = points_field(points, POINT_WEIGHT);

    points_apply(points, request->noise, stage->gaps, stage->noise);
    points_apply(points, request->gap, stage->gaps, NULL);
    for (size_t i = 0; i < points->count; i++) {
        bool open = stage->gaps[i] > stage->noise[i] + request->frame.floor;
        stage->factors[i] = open ? weights[i] / stage->gaps[i] : 0;
    }
    points_add_products(points, NULL, stage->factors, points->count, &stage->room, &density->bread);
    for (size_t i = 0; i < points->count; i++)
        stage->factors[i] = weights[i] * weights[i];
    points_add_products(points, NULL, stage->factors, points->count, &stage->room, &density->meat);
    return TAUT_OK;
}

static taut_status density_merge(const PassContext *context, void *total, const void *part) {
    (void)context;
    matrix_add(&((Density *)total)->bread, &((const Density *)part)->bread);
    matrix_add(&((Density *)total)->meat, &((const Density *)part)->meat);
    return TAUT_OK;
}

static void transfer_request(Wire *wire, void *untyped) {
    DensityRequest *request = untyped;
    frame_transfer(wire, &request->frame);
    WIRE_ARRAY(wire, request->gap, request->frame.shape.dimension);
    WIRE_ARRAY(wire, request->noise, request->frame.shape.dimension);
}

static void transfer_state(Wire *wire, const PassContext *context, void *state) {
    (void)context;
    matrix_transfer(wire, &((Density *)state)->bread);
    matrix_transfer(wire, &((Density *)state)->meat);
}

const PassKind quantile_density_pass = {
    .name = "quantile density",
    .request_size = sizeof(DensityRequest),
    .state_size = sizeof(Density),
    .needs = density_needs,
    .start = density_start,
    .add = density_add,
    .merge = density_merge,
    .transfer_request = transfer_request,
    .transfer_state = transfer_state,
};
