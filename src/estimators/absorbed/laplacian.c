#include "estimators/absorbed/laplacian.h"

#include "base/hash.h"
#include "base/sizes.h"

#include <stdlib.h>

static const uint32_t NONE = UINT32_MAX;

/* An edge is in the lists of both its vertices, as twice its number plus which end that is. */
typedef struct {
    uint32_t first_end;
    uint32_t place;         /* among the neighbours in hand, or NONE */
    uint32_t degree;        /* which counts repeated edges */
    uint32_t before, after; /* in the queue of that degree */
} Vertex;

typedef struct {
    double weight;
    double onward; /* the total weight of the neighbours after this one */
    uint32_t vertex, end;
} Neighbour;

typedef struct {
    Graph graph;
    Vertex *vertices;
    uint32_t *queues; /* for each degree up to `kept`, the first vertex that has it */
    size_t least_degree;
    Neighbour *neighbours;
    uint64_t draws;
} Eliminator;

/* ---- The vertices by degree ----------------------------------------------------------------- */

static uint32_t *queue_of(const Eliminator *work, uint32_t vertex) {
    return &work->queues[size_min(work->vertices[vertex].degree, work->graph.kept)];
}

static void enqueue(Eliminator *work, uint32_t vertex) {
    uint32_t *queue = queue_of(work, vertex);
    work->vertices[vertex].before = NONE;
    work->vertices[vertex].after = *queue;
    if (*queue != NONE)
        work->vertices[*queue].before = vertex;
    *queue = vertex;
    work->least_degree = size_min(work->least_degree, (size_t)(queue - work->queues));
}

static void dequeue(const Eliminator *work, uint32_t vertex) {
    Vertex own = work->vertices[vertex];
    *(own.before == NONE ? queue_of(work, vertex) : &work->vertices[own.before].after) = own.after;
    if (own.after != NONE)
        work->vertices[own.after].before = own.before;
}

static uint32_t take_least(Eliminator *work) {
    while (work->queues[work->least_degree] == NONE)
        work->least_degree++;
    uint32_t vertex = work->queues[work->least_degree];
    dequeue(work, vertex);
    return vertex;
}

/* ---- Eliminating one ------------------------------------------------------------------------ */

static void attach(const Eliminator *work, uint32_t end, uint32_t vertex) {
    Edge *edge = &work->graph.edges[end / 2];
    edge->ends[end % 2] = vertex;
    edge->next[end % 2] = work->vertices[vertex].first_end;
    work->vertices[vertex].first_end = end;
    work->vertices[vertex].degree++;
}

/* Removes the vertex's edges, by giving them no weight, and takes its neighbours off the queues. */
static size_t gather_neighbours(const Eliminator *work, uint32_t vertex) {
    size_t count = 0;
    for (uint32_t end = work->vertices[vertex].first_end; end != NONE;) {
        Edge *edge = &work->graph.edges[end / 2];
        uint32_t other = edge->ends[1 - end % 2];
        if (edge->weight > 0) {
            Vertex *neighbour = &work->vertices[other];
            if (neighbour->place == NONE) {
                dequeue(work, other);
                neighbour->place = (uint32_t)count;
                work->neighbours[count++] = (Neighbour){.vertex = other, .end = end};
            }
            work->neighbours[neighbour->place].weight += edge->weight;
            neighbour->degree--;
            edge->weight = 0;
        }
        end = edge->next[end % 2];
    }
    return count;
}

static int compare_neighbours(const void *first, const void *second) {
    const Neighbour *a = first;
    const Neighbour *b = second;
    if (a->weight != b->weight)
        return a->weight < b->weight ? -1 : 1;
    return a->vertex < b->vertex ? -1 : 1;
}

/* Most vertices have a handful, and qsort's calls would take longer than all the rest. */
static void sort_neighbours(Neighbour *neighbours, size_t count) {
    enum { FEW = 48 };
    if (count > FEW)
        qsort(neighbours, count, sizeof *neighbours, compare_neighbours);
    for (size_t i = 1; count <= FEW && i < count; i++) {
        Neighbour own = neighbours[i];
        size_t at = i;
        for (; at > 0 && neighbours[at - 1].weight > own.weight; at--)
            neighbours[at] = neighbours[at - 1];
        neighbours[at] = own;
    }
}

/* One of those after `from`, with a chance in proportion to its weight. */
static size_t draw_partner(Eliminator *work, size_t from, size_t count) {
    const Neighbour *neighbours = work->neighbours;
    double mark = hash_to_unit(hash_number(0, work->draws++)) * neighbours[from].onward;
    size_t low = from + 1;
    for (size_t high = count - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (neighbours[middle].onward > mark)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Each neighbour but the heaviest keeps its edge, which now leads to a heavier one. Returns their
 * total weight. */
static double join_neighbours(Eliminator *work, size_t count) {
    Neighbour *neighbours = work->neighbours;
    sort_neighbours(neighbours, count);
    double total = 0;
    for (size_t i = count; i-- > 0; total += neighbours[i].weight)
        neighbours[i].onward = total;
    for (size_t i = 0; i + 1 < count; i++) {
        const Neighbour *own = &neighbours[i];
        attach(work, own->end, neighbours[draw_partner(work, i, count)].vertex);
        work->graph.edges[own->end / 2].weight = own->weight * (own->onward / total);
        work->vertices[own->vertex].degree++;
    }
    for (size_t i = 0; i < count; i++) {
        work->vertices[neighbours[i].vertex].place = NONE;
        enqueue(work, neighbours[i].vertex);
    }
    return total;
}

/* ---- All of them ---------------------------------------------------------------------------- */

static void link_graph(Eliminator *work) {
    const Graph *graph = &work->graph;
    for (size_t vertex = 0; vertex < graph->vertex_count; vertex++)
        work->vertices[vertex] = (Vertex){.first_end = NONE, .place = NONE};
    for (size_t end = 0; end < 2 * graph->edge_count; end++)
        attach(work, (uint32_t)end, graph->edges[end / 2].ends[end % 2]);
    for (size_t degree = 0; degree <= graph->kept; degree++)
        work->queues[degree] = NONE;
    for (size_t vertex = 0; vertex < graph->kept; vertex++)
        enqueue(work, (uint32_t)vertex);
}

static void eliminate_all(Eliminator *work, Arena *arena, LaplacianFactor *factor) {
    link_graph(work);
    for (size_t vertex = work->graph.kept; vertex < work->graph.vertex_count; vertex++)
        join_neighbours(work, gather_neighbours(work, (uint32_t)vertex));
    size_t used = 0;
    size_t capacity = 0;
    for (size_t k = 0; k < factor->count; k++) {
        uint32_t vertex = take_least(work);
        size_t count = gather_neighbours(work, vertex);
        double total = join_neighbours(work, count);
        if (!RESERVE(arena, factor->shares, capacity, used + count + 1))
            return;
        factor->pivots[k] = (Pivot){vertex, (uint32_t)count, count ? 1 / total : 0};
        for (size_t i = 0; i < count; i++)
            factor->shares[used++] =
                (FlowShare){work->neighbours[i].vertex, work->neighbours[i].weight / total};
    }
}

taut_status laplacian_factor(Arena *arena, Graph graph, LaplacianFactor *factor,
                             taut_error *error) {
    *factor = (LaplacianFactor){NEW_RAW(arena, Pivot, graph.kept), graph.kept, NULL};
    TRY(arena_check(arena, error));
    if (graph.edge_count >= INT32_MAX || graph.vertex_count >= INT32_MAX)
        return FAIL_MEMORY(error);
    Arena scratch = {0};
    Eliminator work = {
        .graph = graph,
        .vertices = NEW_RAW(&scratch, Vertex, graph.vertex_count),
        .queues = NEW_RAW(&scratch, uint32_t, graph.kept + 1),
        .neighbours = NEW_RAW(&scratch, Neighbour, graph.kept),
    };
    taut_status status = arena_check(&scratch, error);
    if (status == TAUT_OK)
        eliminate_all(&work, arena, factor);
    arena_free(&scratch);
    return status ? status : arena_check(arena, error);
}
