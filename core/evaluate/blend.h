/* Weights for combining several forecasts, from their errors on the same origins. */
#pragma once

#include "core/evaluate/backtest.h"

#define BLEND_MAX_MEMBERS 16

typedef struct {
    size_t members, track_count;
    float *weights;   /* [track_count + 1][members], by Track.id; the last row, for new series, is the common
                         one */
    bool heeds_jumps; /* false in formats 1 and 2 */
} Blend;

typedef struct {
    const Backtest *backtest;
    const double *const *means; /* [count], each [origins][horizon], NaN where that candidate declined */
    size_t count;
    bool squared;      /* judge by squared errors rather than absolute ones */
    unsigned required; /* a bit for each candidate to keep even without weight */
} BlendTask;

/* kept[blend->members] receives the candidates that became members. */
bool blend_fit(Blend *blend, const BlendTask *task, size_t *kept, GError **error);
Blend blend_copy(const Blend *blend);
void blend_transfer(Archive *archive, Blend *blend);
void blend_clear(Blend *blend);

/* [members], summing to 1. */
static inline const float *blend_weights(const Blend *blend, size_t id)
{
    return blend->weights + MIN(id, blend->track_count) * blend->members;
}

/* Combines the means[members] of one origin, each [horizon], passing over those that are NaN, and gives NaN
 * if all are. Unless it is NULL, doubt[horizon] receives the members' mean distance from the result.
 *
 * Weights that were earned on ordinary steps say nothing of who reads a lone jump well, so after one this
 * gives the members' plain median, and their median distance from it. */
void blend_apply(const Blend *blend, const Origin *origin, const double *const *means, size_t horizon,
                 double *out, double *doubt);
