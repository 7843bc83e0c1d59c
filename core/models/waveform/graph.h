/* The learnt graph, and the two sparse operators that carry values along it and against it. */
#pragma once

#include "core/models/waveform/network.h"

/* Along the edges, each series averages itself and those that inform it; against them, those it informs. */
enum { WAVE_ALONG, WAVE_AGAINST, WAVE_DIRECTIONS };

void wave_graph_declare(WaveGraph *graph, Weights *weights, const WaveShape *shape);
/* Gives a seeded graph candidates that stand until it is seeded. */
bool wave_graph_start(WaveGraph *graph, const WaveShape *shape, GError **error);
/* The weights [1, series, kept] of each series' edges, strongest first. Only if an edge can exist. */
Tensor *wave_graph_edges(const WaveNetwork *network, Tape *tape);

/* The series that each of those edges comes from. */
static inline uint32_t *wave_edge_sources(const Tensor *edges)
{
    return (uint32_t *)edges->scratch;
}

/* As wave_op_operators gives them, or NULL if no edge can exist. */
Tensor *wave_graph_apply(const WaveNetwork *network, Tape *tape);

/* The `kept` largest positive scores and their indices, largest first, and of equals the earliest. Places
 * left over get a score of 0 and the index 0. */
void wave_keep_strongest(const float *scores, size_t count, size_t kept, float *best, uint32_t *indices);

/* Gives the entries of both operators, whose rows sum to 1, as [1, directions, entries]. */
Tensor *wave_op_operators(Tape *tape, Tensor *edges);

/* One direction of that tensor, in compressed rows. A row starts with the series itself. */
typedef struct {
    size_t series;
    uint32_t *starts;          /* [series + 1] */
    uint32_t *columns;         /* of each entry */
    uint32_t *twins;           /* the entry of the other direction that has the row and column swapped */
    float *values, *gradients; /* the latter may be NULL */
} WaveOperator;

WaveOperator wave_operator_of(const Tensor *operators, size_t direction);
