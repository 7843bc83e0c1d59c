/* One pass of a cohort over a few moments: from the panel to the forecast, or on to its loss. */
#pragma once

#include "core/models/waveform/cohort.h"
#include "core/tensor/training.h"

typedef struct {
    const Cohort *cohort;
    const Panel *panel;
    const Track *const *tracks;           /* [nodes]; NULL for a series that the panel lacks */
    int64_t indices[COHORT_MOST_SAMPLES]; /* the last step that each sample sees */
    size_t count;
    /* On the tape, set by wave_pass_forecast: */
    Frame *frames;  /* [count, nodes] */
    float *courses; /* [count, nodes, lookback + horizon] of the cycles */
} WavePass;

/* Gives [count, nodes, horizon]. A measuring tape needs only `cohort` and `count`. */
Tensor *wave_pass_forecast(WavePass *pass, Tape *tape);
/* Fills mean[horizon] with a row of that forecast in its series' own units. */
void wave_pass_read(const WavePass *pass, const Tensor *forecast, size_t row, double *mean);

/* The origins of one target. */
typedef struct {
    const Track *track;
    Span span;
} Stretch;

typedef struct {
    Stretch *stretches; /* none is empty */
    size_t count;
    int64_t longest;
} Stretches;

/* What a cohort learns from. */
typedef struct {
    const Cohort *cohort;
    const Panel *panel;
    const Track *const *tracks;
    const int64_t *splits;
    Stretches fitted, held_out;
    size_t held_out_shards;
} WaveLessons;

/* The `loss` of a Training whose context is a WaveLessons. */
Tensor *wave_lessons_loss(const void *context, Tape *tape, Shard shard);
