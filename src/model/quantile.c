#include "model/quantile.h"

#include "model/quantile_framing.h"
#include "model/quantile_search.h"

static taut_status search_in_frame(Job *job, const Fit *fit, bool whiten, Search *search) {
    *search = (Search){
        .request = {.quantile = fit->loss.quantile},
        .rows = fit->row_count,
        .asks_uniqueness = true,
    };
    TRY(frame_build(job, fit, whiten, &search->request.frame, &search->request.plane));
    search->frugal = !search->request.frame.whitener.high;
    return searches_run(job, search, 1);
}

taut_status quantile_fit(Job *job, Fit *fit) {
    Search search;
    TRY(search_in_frame(job, fit, false, &search));
    /* Whitening is slow, but it shows the rows that alone tell two columns apart for what they are.
     */
    if (search.state != SEARCH_PROVED && search.frugal)
        TRY(search_in_frame(job, fit, true, &search));
    if (search.state != SEARCH_PROVED)
        return FAIL(job->error, TAUT_BAD_DATA,
                    "rounding error kept the quantile fit from being proved exact\n"
                    "look for values or weights that are vastly larger than the rest, with "
                    "taut inspect");

    QuantileOptimum optimum = {search.request.frame, search.request.plane};
    fit->optimum = NEW_COPY(job->arena, QuantileOptimum, &optimum, 1);
    fit->certificate = search.certificate;
    fit->certificate.objective /= design_target(job->design)->scale;
    return frame_to_plane(job, &optimum.frame, optimum.plane.exact, &fit->plane);
}
