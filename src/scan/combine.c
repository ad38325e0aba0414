#include "scan/combine.h"

/* The index of a view, which is added if it is new. There is room. */
static size_t share_view(CombinedScan *scan, View view, Stage stage) {
    for (size_t i = 0; i < scan->view_count; i++)
        if (view_equal(scan->views[i].view, view) && scan->views[i].stage == stage)
            return i;
    const Design *design = view.design;
    SharedView *shared = &scan->views[scan->view_count];
    *shared = (SharedView){.view = view, .stage = stage};
    if (design) {
        shared->request_count =
            stage == STAGE_KEYS ? design->key_request_count : design->program.request_count;
        scan->needs.precise |= design->program.always_precise;
        scan->needs.numbered |= key_is_of_row_numbers(design->spec.key) ||
                                key_is_of_row_numbers(design->spec.second_key);
    }
    return scan->view_count++;
}

static void add_pass(CombinedScan *scan, Pass *pass, size_t *views) {
    const PassKind *kind = pass->kind;
    PassNeeds needs = kind->needs ? kind->needs(pass->view.design, pass->request) : (PassNeeds){0};
    size_t count = 1 + pass->more_view_count;
    scan->passes[scan->pass_count++] = (CombinedPass){pass, needs, views, count, 0};
    for (size_t i = 0; i < count; i++)
        views[i] = share_view(scan, i ? pass->more_views[i - 1] : pass->view,
                              needs.keys_only ? STAGE_KEYS : STAGE_ALL);
    scan->needs.precise |= needs.precise || needs.columns.precise;
    scan->needs.numbered |= needs.numbered;
    scan->needs.state_bytes += needs.state_bytes;
    scan->needs.state_grows |= needs.state_grows;
}

taut_status scan_combine(const Scan *scan, Arena *arena, CombinedScan *combined,
                         taut_error *error) {
    size_t passes = 0;
    size_t views = 0;
    for (const Pass *pass = scan->first; pass; pass = pass->next, passes++)
        views += 1 + pass->more_view_count;
    *combined = (CombinedScan){.passes = NEW_RAW(arena, CombinedPass, passes),
                               .views = NEW_RAW(arena, SharedView, views)};
    size_t *indices = NEW_RAW(arena, size_t, views);
    TRY(arena_check(arena, error));
    for (Pass *pass = scan->first; pass; indices += 1 + pass->more_view_count, pass = pass->next)
        add_pass(combined, pass, indices);
    return TAUT_OK;
}

static taut_status find_column(const taut_source *source, ColumnRequest *request,
                               taut_error *error) {
    if (schema_find(&source->schema, request->name, &request->column, error))
        return source_locate(source, 0, 0, error);
    return TAUT_OK;
}

/* Each design numbers its lags for itself. */
static bool same_request(const ColumnRequest *a, const ColumnRequest *b) {
    if (a->looks_back || b->looks_back)
        return a->looks_back == b->looks_back && a->variant == b->variant &&
               strcmp(a->name, b->name) == 0;
    return a->column == b->column && a->form == b->form && a->type == b->type &&
           a->levels == b->levels && a->local == b->local;
}

/* Adds a view's requests to `all`, but for those that it has. The first view's are all new. */
static taut_status bind_view(CombinedScan *scan, SharedView *shared, ColumnRequest *all,
                             Arena *arena, taut_error *error) {
    const Design *design = shared->view.design;
    size_t earlier = scan->requests.count;
    shared->requests = earlier ? NEW_RAW(arena, ColumnRequest, shared->request_count) : all;
    shared->places = earlier ? NEW_RAW(arena, size_t, shared->request_count) : NULL;
    TRY(arena_check(arena, error));
    bool same_table = schema_has_same_names(&design->spec.schema, &scan->source->schema);
    for (size_t r = 0; r < shared->request_count; r++) {
        ColumnRequest request = design->program.requests[r];
        if (!same_table && !request.looks_back)
            TRY(find_column(scan->source, &request, error));
        if (request.trained && request.form == FORM_NUMBERS &&
            column_check_scale(&scan->source->schema.columns[request.column], request.trained,
                               error))
            return source_locate(scan->source, 0, request.column + 1, error);
        size_t place = 0;
        while (place < earlier && !same_request(&all[place], &request))
            place++;
        if (place == earlier)
            all[place = scan->requests.count++] = request;
        shared->requests[r] = request;
        if (shared->places)
            shared->places[r] = place;
    }
    return TAUT_OK;
}

/* A pass's own column may have no name, or another's, so its index counts for more. */
static taut_status bind_own_columns(CombinedScan *scan, CombinedPass *pass, ColumnRequest *all,
                                    taut_error *error) {
    const Schema *schema = &scan->source->schema;
    pass->first_column = scan->requests.count;
    for (size_t c = 0; c < pass->needs.columns.count; c++) {
        ColumnRequest *request = &all[scan->requests.count++];
        *request = pass->needs.columns.items[c];
        if (!request->looks_back &&
            (request->column >= schema->count ||
             strcmp(schema->columns[request->column].name, request->name) != 0))
            TRY(find_column(scan->source, request, error));
    }
    return TAUT_OK;
}

taut_status scan_bind(CombinedScan *scan, const taut_source *source, Arena *arena,
                      taut_error *error) {
    size_t most = 0;
    for (size_t i = 0; i < scan->view_count; i++)
        most += scan->views[i].request_count;
    for (size_t p = 0; p < scan->pass_count; p++)
        most += scan->passes[p].needs.columns.count;
    ColumnRequest *all = NEW_RAW(arena, ColumnRequest, most);
    TRY(arena_check(arena, error));
    scan->source = source;
    scan->requests = (ColumnRequests){.items = all, .precise = scan->needs.precise};
    for (size_t i = 0; i < scan->view_count; i++)
        if (scan->views[i].view.design)
            TRY(bind_view(scan, &scan->views[i], all, arena, error));
    for (size_t p = 0; p < scan->pass_count; p++)
        TRY(bind_own_columns(scan, &scan->passes[p], all, error));
    return TAUT_OK;
}

taut_status scan_dictionaries(const CombinedScan *scan, Arena *arena, Dictionaries *dictionaries,
                              taut_error *error) {
    *dictionaries = (Dictionaries){0};
    for (size_t v = 0; v < scan->view_count; v++) {
        const Design *design = scan->views[v].view.design;
        Levels *levels = NULL;
        for (size_t i = 0; design && (levels = design_dictionary(design, i)); i++) {
            if (!RESERVE(arena, dictionaries->items, dictionaries->capacity,
                         dictionaries->count + 1))
                return FAIL_MEMORY(error);
            dictionaries->items[dictionaries->count++] = (Dictionary){levels, levels_count(levels)};
        }
    }
    return TAUT_OK;
}

size_t dictionaries_growth(const Dictionaries *dictionaries) {
    size_t growth = 0;
    for (size_t i = 0; i < dictionaries->count; i++)
        growth += levels_count(dictionaries->items[i].levels) - dictionaries->items[i].known;
    return growth;
}
