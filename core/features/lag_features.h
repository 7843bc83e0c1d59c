/* Features of a target's own past: lags, summaries of its window, and the values whole seasons before the
 * step to forecast. All are in units of the window's scale, so that series of any size and level pool. */
#pragma once

#include "core/features/decomposition.h"
#include "core/series/panel.h"

#define LAGS_SEASONS 2

typedef struct {
    size_t lookback;
    size_t seasons[LAGS_SEASONS]; /* ascending; 1 for one that there is not */
} LagsShape;

/* One window at a time, for one thread. */
typedef struct {
    LagsShape shape;
    double *buffer;
    const double *values; /* [count] from the window's first value to the origin, with gaps filled */
    size_t count;
    size_t present; /* values that were not missing */
    size_t stale;   /* missing steps at the end */
    size_t calm;    /* steps since the newest spike, which counts as missing; SIZE_MAX if there is none */
    double scale;   /* the mean absolute change over the first season; 0 for a flat window */
    double low, high;
    Decomposition parts[LAGS_SEASONS];
    /* The mean of the last cycle, of the one before it, and so on; NaN beyond the window. */
    double cycle_means[LAGS_SEASONS][10];
} Lags;

/* The shape that suits these seasons. A `lookback` of 0 is chosen too. */
LagsShape lags_shape(const size_t *seasons, size_t season_count, size_t horizon, size_t lookback);

bool lags_start(Lags *lags, LagsShape shape, GError **error);
void lags_clear(Lags *lags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lags, lags_clear)

/* False if the window has no value. */
bool lags_read(Lags *lags, const Panel *panel, const Origin *origin);

/* The features that hold for every step. The window is not flat. */
size_t lags_window_width(LagsShape shape);
float *lags_window_features(const Lags *lags, float *out);

/* Other guesses at one step, each as its distance from `base`. The step after the origin is 0. */
size_t lags_step_width(LagsShape shape);
float *lags_step_features(const Lags *lags, size_t step, double base, float *out);

/* Appends a new string for each of the window's columns and then the step's: the name of its group. */
void lags_name_columns(LagsShape shape, GPtrArray *names);
