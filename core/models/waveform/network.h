/* The network of WaveForM (Yang et al. 2023): a stack of gated convolutions and graph convolutions for each
 * wavelet band, and one learnt sparse graph that all bands share. Any thread may read a network. */
#pragma once

#include "core/tensor/layers.h"

enum { WAVE_MOST_BANDS = 8, WAVE_MOST_LAYERS = 6, WAVE_MOST_BRANCHES = 4, WAVE_MOST_HOPS = 4 };
enum {
    WAVE_MOST_SERIES = 16384,
    WAVE_MOST_LENGTH = 1 << 20, /* of a band */
    WAVE_MOST_CHANNELS = 256,
    WAVE_MOST_WIDTH = 2048, /* of the skip sum, the head and the embeddings */
    WAVE_MOST_TAPS = 32,
    WAVE_MOST_NEIGHBOURS = 256,
};

typedef enum {
    WAVE_GRAPH_NONE,
    /* The paper's: any pair may be linked, by the antisymmetric score of two embeddings of each series. */
    WAVE_GRAPH_EMBEDDED,
    /* Each series chooses among the few that wave_network_seed finds to lead it, with a weight for each. */
    WAVE_GRAPH_SEEDED,
} WaveGraphKind;

typedef struct {
    size_t series, bands;
    size_t inputs[WAVE_MOST_BANDS], outputs[WAVE_MOST_BANDS]; /* coefficients of each band, from 1 */
    size_t features;                                          /* at each input position, from 1 */
    size_t layers;
    size_t channels, skip_channels, head_channels; /* the first is a multiple of `branches` */
    size_t branches, kernels[WAVE_MOST_BRANCHES];  /* widths of the convolutions, ascending */
    WaveGraphKind graph;
    size_t hops, neighbours; /* from 1; there may be fewer series than neighbours */
    size_t node_width;       /* of WAVE_GRAPH_EMBEDDED */
    double dropout;
    bool series_vectors; /* adds a learnt vector of each series to each band's skip sum */

    /* What the released code does. Without the first, an untrained network predicts zeros. */
    bool released_start;
    /* One norm over all series, with gains for each, through which series inform each other with no edge. */
    bool joint_norm;
    /* Pads a short band to the reach of all layers. Otherwise it has the layers that fit, and at least one.
     */
    bool full_depth;
} WaveShape;

/* The published configuration: lookback and horizon 96, in three levels of Haar. Bands are a3, d3, d2, d1. */
WaveShape wave_shape_released(size_t series);

/* Numbers of parameters. */
typedef struct {
    size_t branches[WAVE_MOST_BRANCHES], gate_bias;
    Dense skip, mix;
    Norm norm;
} WaveLayer;

typedef struct {
    size_t depth, length; /* its layers, and its positions after padding */
    size_t series_vectors;
    Dense lift, first_skip, last_skip, hidden, output;
    WaveLayer layers[WAVE_MOST_LAYERS];
} WaveBand;

/* Series `from` informs series `to`. */
typedef struct {
    uint32_t from, to;
    float weight; /* in (0, 1], where a series' own is 1 */
} WaveEdge;

typedef struct {
    size_t embeddings[2];
    Dense maps[2];
    size_t scores, gains;        /* of the candidates */
    uint32_t *candidates, *lags; /* [series][choices], of a seeded graph */
    size_t choices, kept;        /* for each series */
    /* [series][kept], strongest first, as of wave_network_settle; NULL before. A weight of 0 is no edge. */
    WaveEdge *settled;
} WaveGraph;

typedef struct {
    WaveShape shape;
    WaveBand bands[WAVE_MOST_BANDS];
    WaveGraph graph;
    Weights weights;
} WaveNetwork;

/* Declares the parameters of a sound shape, and leaves their block unallocated: enough for training_cost. */
void wave_network_declare(WaveNetwork *network, WaveShape shape);
bool wave_network_draw(WaveNetwork *network, uint64_t seed, GError **error);
/* After drawing, starts a seeded graph from values[series][length], which are aligned in time, of any scale,
 * and NaN where missing. Looks for leads of 1 to `most_lag` steps. Does nothing to other graphs. */
bool wave_network_seed(WaveNetwork *network, const float *values, size_t length, size_t most_lag,
                       GError **error);
/* The most of those values, the newest, that it compares. */
size_t wave_seeding_steps(size_t series, size_t most_lag);
/* Call when training has ended. Builds the graph once for all passes on the weights' own block. */
bool wave_network_settle(WaveNetwork *network, GError **error);
/* Without the shape: loading fills a network that is declared and not drawn, and settles it. */
void wave_network_transfer(Archive *archive, WaveNetwork *network);
void wave_network_clear(WaveNetwork *network);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WaveNetwork, wave_network_clear)

size_t wave_network_parameter_count(const WaveNetwork *network);
/* The edges of a settled network, by `to` and then strongest first. For g_free. */
WaveEdge *wave_network_edges(const WaveNetwork *network, size_t *count);

/* From inputs[b], [samples, series, shape.inputs[b] * features] with a position's features side by side, to
 * outputs[b], [samples, series, shape.outputs[b]]. The inputs get no gradient. With no graph, joint norm or
 * series vectors, they may have any number of series. */
void wave_network_apply(const WaveNetwork *network, Tape *tape, Tensor *const *inputs, Tensor **outputs);
/* The same for any number of series that the network does not know, each with no edge and no vector. Not for
 * a joint norm. */
void wave_network_apply_alone(const WaveNetwork *network, Tape *tape, Tensor *const *inputs,
                              Tensor **outputs);

typedef struct {
    Tensor *history; /* [samples, series, lookback], which gets no gradient */
    /* [samples][series] what 1 in each window is in its series' standard units, or 0 for a window with no
     * values. Borrowed until the pass ends. */
    const float *spreads;
    bool centred; /* whether each window has had its mean taken away */
} WaveWindows;

/* A linear forecast [samples, series, horizon] by `map`, from lookback to horizon, in which the series of a
 * seeded graph follow their leaders, each at its own delay. Before training it is the map's own. */
Tensor *wave_network_follow(const WaveNetwork *network, Tape *tape, Dense map, WaveWindows windows);
