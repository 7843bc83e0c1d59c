/* The series that share one graph, and all that is learnt of them. Any thread may read a cohort. */
#pragma once

#include "core/features/wavelet.h"
#include "core/features/window.h"
#include "core/models/waveform/cycles.h"
#include "core/models/waveform/network.h"

enum { COHORT_MOST_SERIES = 1024, COHORT_MOST_SAMPLES = 64 };

/* What all cohorts of a model have in common. */
typedef struct {
    Window window;
    size_t order, levels; /* of the wavelet */
    size_t layers, channels, skip_channels, head_channels;
    WaveGraphKind graph;
    size_t hops, neighbours, node_width;
    double dropout;
    size_t context; /* units of the context layer; 0 for none */
    size_t samples; /* in a shard */
    bool released;  /* the authors' network, with nothing beside it */
} WaveDesign;

/* One hidden layer that sees all bands of a series at once, with its place in the seasons. */
typedef struct {
    Dense input, output;
    size_t series_vectors, phase_vectors;
} ContextLayer;

/* A covariate that all items share. It is found by its channel, since the item in which training met it may
 * be gone, or may not have begun by the time of a forecast. */
typedef struct {
    size_t node, channel;
    double centre, scale;
} SharedNode;

typedef struct {
    WaveDesign design;
    size_t count;
    size_t *ids; /* [count] the Track.id of each node, ascending */
    SharedNode *shared;
    size_t shared_count;
    Cycles cycles;
    Wavelet past, future;
    WaveNetwork network; /* its weights hold those of the next two as well */
    Dense direct;
    ContextLayer context;
} Cohort;

/* Declares the parameters of a cohort whose design, count and seasons are set. */
void cohort_declare(Cohort *cohort);
/* Loading fills a cohort of which only the design is set. */
void cohort_transfer(Archive *archive, Cohort *cohort);
void cohort_clear(Cohort *cohort);

/* The inputs of the context layer. */
static inline size_t context_width(Window window)
{
    return 2 * window.lookback + window.horizon + 2;
}

void wave_design_transfer(Archive *archive, WaveDesign *design);
