/* An approximate Cholesky factor of a graph's Laplacian (Kyng and Sachdeva 2016; Gao, Kyng and
 * Spielman 2023).
 *
 * Eliminating a vertex joins every pair of its neighbours. Here they are joined by a random tree
 * instead, whose weights have the same expectation, so the graph never grows. It stays connected,
 * and the factor is a good preconditioner however long and thin the graph is. */
#pragma once

#include "base/arena.h"
#include "kernels/absorbed.h"

typedef struct {
    uint32_t ends[2];
    double weight;
    uint32_t next[2]; /* for laplacian_factor's use */
} Edge;

typedef struct {
    Edge *edges; /* which factoring uses up; two vertices may have many between them */
    size_t edge_count;
    size_t vertex_count;
    size_t kept; /* the vertices from this one on only pass flow between the others */
} Graph;

/* It is for the kept vertices. The kernel solve_laplacian applies it. */
taut_status laplacian_factor(Arena *arena, Graph graph, LaplacianFactor *factor, taut_error *error);
