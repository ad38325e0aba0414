#include "remote/request.h"

#include "checks/autocorrelation.h"
#include "checks/diagnostics_pass.h"
#include "checks/profile.h"
#include "checks/sentinel_pass.h"
#include "estimators/absorbed/scores.h"
#include "estimators/each/gather.h"
#include "estimators/quantile/bracket.h"
#include "estimators/quantile/density.h"
#include "estimators/quantile/pilot.h"
#include "estimators/quantile/survey.h"
#include "estimators/squares/likelihood.h"
#include "estimators/squares/nesting.h"
#include "estimators/squares/robust_passes.h"
#include "estimators/squares/whitened.h"
#include "evaluate/held_out.h"
#include "evaluate/scoring.h"
#include "evaluate/sketch_pass.h"
#include "model/extrapolation.h"
#include "model/learning.h"
#include "model/level_units.h"
#include "model/units.h"
#include "scan/errors.h"
#include "scan/kept_rows.h"
#include "scan/select.h"
#include "scan/sums.h"

/* Every kind of pass that can run on a cluster. */
static const PassKind *const pass_kinds[] = {
    &cluster_scores_pass,
    &diagnostics_pass,
    &time_residuals_pass,
    &errors_pass,
    &held_out_pass,
    &quantile_bracket_pass,
    &quantile_density_pass,
    &quantile_pilot_pass,
    &quantile_survey_pass,
    &score_products_pass,
    &profile_pass,
    &scoring_pass,
    &select_pass,
    &sketch_pass,
    &sums_pass,
    &whitened_pass,
    &sentinel_pass,
    &nesting_pass,
    &range_pass,
    &gather_pass,
    &smearing_pass,
    &level_sums_pass,
    &keep_pass,
    &means_pass,
    &log_weights_pass,
    &absorbed_cells_pass,
    &within_pass,
    &within_scores_pass,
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

/* The designs that a request has carried so far. Views share them, so each goes once. */
typedef struct {
    const Design **items;
    size_t count, capacity;
    const Learnt **learnt; /* likewise */
    size_t learnt_count, learnt_capacity;
} Designs;

static taut_status transfer_learnt(Wire *wire, View *view, Designs *designs, taut_error *error) {
    size_t index = 0;
    while (!wire->reading && index < designs->learnt_count &&
           designs->learnt[index] != view->learnt)
        index++;
    WIRE(wire, index);
    if (index >= designs->learnt_count) {
        learnt_transfer(wire, &view->learnt);
        if (!RESERVE(wire->arena, designs->learnt, designs->learnt_capacity,
                     designs->learnt_count + 1))
            return FAIL_MEMORY(error);
        designs->learnt[index = designs->learnt_count++] = view->learnt;
    }
    view->learnt = designs->learnt[index];
    return wire_check(wire, error);
}

static taut_status transfer_view(Wire *wire, View *view, Designs *designs, taut_error *error) {
    size_t index = 0;
    while (!wire->reading && index < designs->count && designs->items[index] != view->design)
        index++;
    WIRE(wire, index);
    if (index >= designs->count) {
        TRY(design_transfer(wire, &view->design, error));
        if (!RESERVE(wire->arena, designs->items, designs->capacity, designs->count + 1))
            return FAIL_MEMORY(error);
        designs->items[index = designs->count++] = view->design;
    }
    view->design = designs->items[index];
    WIRE_ARRAY(wire, view->scales, view->design->value_count);
    return transfer_learnt(wire, view, designs, error);
}

static taut_status transfer_pass(Wire *wire, Pass *pass, Designs *designs, taut_error *error) {
    const char *name = wire->reading ? NULL : pass->kind->name;
    wire_string(wire, &name);
    TRY(wire_check(wire, error));
    pass->kind = kind_called(name);
    if (!pass->kind)
        return refuse(name ? name : "unnamed", error);
    if (wire_new(wire, &pass->request, 1, pass->kind->request_size) && pass->kind->transfer_request)
        pass->kind->transfer_request(wire, (void *)pass->request);
    TRY(transfer_view(wire, &pass->view, designs, error));
    WIRE(wire, pass->more_view_count);
    if (WIRE_NEW(wire, pass->more_views, pass->more_view_count))
        for (size_t i = 0; i < pass->more_view_count; i++)
            TRY(transfer_view(wire, (View *)&pass->more_views[i], designs, error));
    return wire_check(wire, error);
}

static taut_status transfer_scan(Wire *wire, Scan *scan, taut_error *error) {
    Designs designs = {0};
    for (Pass *pass = scan->first;; pass = pass->next) {
        bool more = pass != NULL;
        WIRE(wire, more);
        if (!more || !WIRE_NEW(wire, pass, 1))
            return wire_check(wire, error);
        if (wire->reading)
            scan_add(scan, pass);
        TRY(transfer_pass(wire, pass, &designs, error));
    }
}

taut_status request_transfer(Wire *wire, Request *request, taut_error *error) {
    char version[16] = TAUT_VERSION;
    WIRE(wire, version);
    wire->failed |= strncmp(version, TAUT_VERSION, sizeof version) != 0;
    WIRE(wire, request->outlining);
    if (request->outlining || wire->failed)
        return wire_check(wire, error);

    WIRE(wire, request->partition_count);
    WIRE_ARRAY(wire, request->partition_rows, request->partition_count);
    fingerprints_transfer(wire, &request->fingerprints);
    TRY(transfer_scan(wire, &request->scan, error));
    TRY(scan_combine(&request->scan, wire->arena, &request->combined, error));
    return scan_dictionaries(&request->combined, wire->arena, &request->dictionaries, error);
}

bool request_is_outgrown(const Request *request) {
    return dictionaries_growth(&request->dictionaries) > 0;
}
