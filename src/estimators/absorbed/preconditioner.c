#include "estimators/absorbed/preconditioner.h"

#include "base/long_array.h"
#include "kernels/kernels.h"

static void add_edge(Graph *graph, size_t a, size_t b, double weight) {
    graph->edges[graph->edge_count++] = (Edge){{(uint32_t)a, (uint32_t)b}, weight, {0}};
}

static bool add_entries(Graph *graph, const EntryRow *rows, Arena *arena) {
    size_t count = 0;
    for (size_t i = 0; i < graph->kept; i++)
        count += rows[i].own_count;
    graph->edges = NEW_LONG(arena, Edge, count);
    for (size_t i = 0; graph->edges && i < graph->kept; i++)
        for (size_t e = 0; e < rows[i].own_count; e++)
            if (rows[i].columns[e] < i)
                add_edge(graph, i, rows[i].columns[e], rows[i].values[e]);
    return graph->edges;
}

/* Without S's entries, each group is a vertex, once for each factor, and each cell an edge. */
static bool add_groups(Graph *graph, const Reduced *reduced, Arena *arena) {
    graph->edges = NEW_LONG(arena, Edge, reduced_cell_count(reduced) * reduced->width);
    for (size_t f = 0; graph->edges && f < reduced->width; f++) {
        for (size_t group = 0; group < reduced->group_count; group++) {
            if (!group_moves(reduced, group, f))
                continue;
            for (size_t cell = reduced->starts[group]; cell < reduced->starts[group + 1]; cell++)
                add_edge(graph, graph->vertex_count, reduced_cell(reduced, cell)[f],
                         reduced_weight(reduced, cell));
            graph->vertex_count++;
        }
    }
    return graph->edges;
}

static taut_status factor_blocks(Preconditioner *preconditioner, Arena *arena, Arena *scratch,
                                 taut_error *error) {
    const Reduced *reduced = preconditioner->reduced;
    Graph graph = {.vertex_count = reduced->size, .kept = reduced->size};
    if (preconditioner->entries ? !add_entries(&graph, preconditioner->entries, scratch)
                                : !add_groups(&graph, reduced, scratch))
        return FAIL_MEMORY(error);
    return laplacian_factor(arena, graph, &preconditioner->blocks, error);
}

/* Two factors' equations are a Laplacian's once the second's effects change sign. */
static taut_status factor_pairs(Preconditioner *preconditioner, Arena *arena, Arena *scratch,
                                taut_error *error) {
    const Reduced *reduced = preconditioner->reduced;
    size_t width = reduced->width;
    Edge *edges = NEW_LONG(scratch, Edge, reduced_cell_count(reduced));
    LaplacianFactor *pair = NEW(arena, LaplacianFactor, width * (width - 1) / 2);
    preconditioner->pairs = pair;
    preconditioner->room = NEW_RAW(arena, Quad, reduced->size);
    TRY(arena_check(scratch, error));
    TRY(arena_check(arena, error));
    for (size_t second = 1; second < width; second++) {
        for (size_t first = 0; first < second; first++) {
            Graph graph = {edges, 0, reduced->size, reduced->size};
            for (size_t cell = 0; cell < reduced_cell_count(reduced); cell++)
                add_edge(&graph, reduced_cell(reduced, cell)[first],
                         reduced_cell(reduced, cell)[second], reduced_weight(reduced, cell));
            TRY(laplacian_factor(arena, graph, pair++, error));
        }
    }
    return TAUT_OK;
}

taut_status preconditioner_strengthen(Preconditioner *preconditioner, Arena *arena, Team *team,
                                      taut_error *error) {
    bool by_factors = ++preconditioner->strength == BY_FACTORS;
    if (by_factors)
        TRY(entries_find(arena, team, preconditioner->reduced, &preconditioner->entries, error));
    Arena scratch = {0};
    taut_status status = by_factors ? factor_blocks(preconditioner, arena, &scratch, error)
                                    : factor_pairs(preconditioner, arena, &scratch, error);
    arena_free(&scratch);
    return status;
}

static void negate_factor(const Reduced *reduced, size_t factor, Quad *vector) {
    for (size_t i = reduced->firsts[factor]; i < reduced->firsts[factor + 1]; i++)
        vector[i] = -vector[i];
}

static void add_pairs(const Preconditioner *preconditioner, const Quad *in, Quad *out) {
    const Reduced *reduced = preconditioner->reduced;
    const LaplacianFactor *pair = preconditioner->pairs;
    Quad *room = preconditioner->room;
    for (size_t second = 1; second < reduced->width; second++) {
        for (size_t first = 0; first < second; first++) {
            memcpy(room, in, reduced->size * sizeof *room);
            negate_factor(reduced, second, room);
            kernels()->absorbed->solve_laplacian(pair++, room);
            negate_factor(reduced, second, room);
            for (size_t i = 0; i < reduced->size; i++)
                out[i] += room[i];
        }
    }
}

void preconditioner_apply(const Preconditioner *preconditioner, const Quad *in, Quad *out) {
    const Reduced *reduced = preconditioner->reduced;
    if (preconditioner->strength == BY_WEIGHTS) {
        for (size_t i = 0; i < reduced->size; i++)
            out[i] = 1 / reduced->level_weights[i] * in[i];
        return;
    }
    memcpy(out, in, reduced->size * sizeof *out);
    kernels()->absorbed->solve_laplacian(&preconditioner->blocks, out);
    if (preconditioner->strength == BY_PAIRS)
        add_pairs(preconditioner, in, out);
}
