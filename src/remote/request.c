#include "remote/request.h"

#include "checks/diagnostics_pass.h"
#include "checks/profile.h"
#include "estimators/quantile/bracket.h"
#include "estimators/quantile/density.h"
#include "estimators/quantile/pilot.h"
#include "estimators/quantile/survey.h"
#include "estimators/squares/robust_passes.h"
#include "estimators/squares/whitened.h"
#include "evaluate/held_out.h"
#include "evaluate/scoring.h"
#include "evaluate/sketch_pass.h"
#include "scan/errors.h"
#include "scan/select.h"
#include "scan/sums.h"

/* Every kind of pass that can run on a cluster. */
static const PassKind *const pass_kinds[] = {
    &cluster_scores_pass,   &diagnostics_pass,
    &errors_pass,           &held_out_pass,
    &quantile_bracket_pass, &quantile_density_pass,
    &quantile_pilot_pass,   &quantile_survey_pass,
    &score_products_pass,   &profile_pass,
    &scoring_pass,          &select_pass,
    &sketch_pass,           &sums_pass,
    &whitened_pass,
};

static const PassKind *kind_called(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(pass_kinds); i++)
        if (strcmp(pass_kinds[i]->name, name) == 0)
            return pass_kinds[i];
    return NULL;
}

static taut_status refuse(const char *purpose, taut_error *error) {
    return FAIL(error, TAUT_BAD_USAGE,
                "the %s pass cannot run on a cluster\n"
                "leave out the option that needs it, or run it on a sample in one process",
                purpose);
}

static taut_status transfer_pass(Wire *wire, Pass *pass, taut_error *error) {
    const char *name = wire->reading ? NULL : pass->kind->name;
    wire_string(wire, &name);
    TRY(wire_check(wire, error));
    const PassKind *kind = kind_called(name);
    if (!kind)
        return refuse(name ? name : "unnamed", error);
    void *request = (void *)pass->request;
    if (wire_new(wire, &request, 1, kind->request_size) && kind->transfer_request)
        kind->transfer_request(wire, request);
    if (wire->reading)
        *pass = (Pass){.kind = kind, .request = request};
    return wire_check(wire, error);
}

/* A worker finds them again by name, because its partition may hold only the wanted columns. */
static taut_status transfer_requests(Wire *wire, ColumnRequests *requests, taut_error *error) {
    ColumnRequest *items = (ColumnRequest *)requests->items;
    WIRE(wire, requests->precise);
    WIRE(wire, requests->count);
    if (!WIRE_NEW(wire, items, requests->count))
        return wire_check(wire, error);
    for (size_t i = 0; i < requests->count; i++) {
        if (items[i].levels)
            return refuse("requested", error);
        wire_string(wire, &items[i].name);
        WIRE(wire, items[i].type);
        WIRE(wire, items[i].form);
    }
    requests->items = items;
    return wire_check(wire, error);
}

static taut_status transfer_design(Wire *wire, Request *request, taut_error *error) {
    Design *design = (Design *)request->scan.design;
    bool present = design != NULL;
    WIRE(wire, present);
    if (!present)
        return TAUT_OK;
    TRY(design_transfer(wire, &design, error));
    request->scan.design = design;

    size_t count = 0;
    while (design_dictionary(design, count))
        count++;
    request->known_levels = NEW(wire->arena, size_t, count);
    for (size_t i = 0; request->known_levels && i < count; i++)
        request->known_levels[i] = levels_count(design_dictionary(design, i));
    return wire_check(wire, error);
}

taut_status request_transfer(Wire *wire, Request *request, taut_error *error) {
    char version[16] = TAUT_VERSION;
    WIRE(wire, version);
    wire->failed |= strncmp(version, TAUT_VERSION, sizeof version) != 0;
    WIRE(wire, request->outlining);
    if (request->outlining || wire->failed)
        return wire_check(wire, error);

    Scan *scan = &request->scan;
    WIRE(wire, request->partition_count);
    WIRE_ARRAY(wire, request->partition_rows, request->partition_count);
    fingerprints_transfer(wire, &request->fingerprints);
    WIRE(wire, scan->stage);
    WIRE(wire, scan->precise);
    WIRE(wire, scan->numbered);
    WIRE(wire, scan->state_bytes);
    WIRE(wire, scan->short_tasks);
    WIRE(wire, scan->pass_count);
    TRY(transfer_design(wire, request, error));
    if (WIRE_NEW(wire, scan->passes, scan->pass_count))
        for (size_t p = 0; p < scan->pass_count; p++)
            TRY(transfer_pass(wire, &scan->passes[p], error));
    return transfer_requests(wire, &scan->requests, error);
}

bool request_is_outgrown(const Request *request) {
    const Design *design = request->scan.design;
    for (size_t i = 0; design && design_dictionary(design, i); i++)
        if (levels_count(design_dictionary(design, i)) > request->known_levels[i])
            return true;
    return false;
}
