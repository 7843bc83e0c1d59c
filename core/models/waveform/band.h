/* The network of one wavelet band (MTGNN, Wu et al. 2020). */
#pragma once

#include "core/models/waveform/network.h"

WaveBand wave_band_declare(Weights *weights, const WaveShape *shape, size_t band);
/* Glorot's spread for these fans, in and out together, and a bias between 0 and 1. */
void wave_start_as_released(Weights *weights, Dense dense, size_t fans);

/* What tells the series apart. */
typedef struct {
    Tensor *operators; /* as wave_graph_apply gives them, or NULL */
    bool known;        /* whether the series are those of the shape */
} WaveCompany;

Tensor *wave_band_apply(const WaveBand *band, const WaveShape *shape, Tape *tape, Tensor *input,
                        WaveCompany company);
