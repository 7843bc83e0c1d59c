/* A window split into a seasonal profile, levels and slopes: a classical decomposition, then exponential
 * smoothing at several rates. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define DECOMPOSITION_LEVELS 6
#define DECOMPOSITION_SLOPES 3

typedef struct {
    size_t season;
    double *profile; /* [season], the caller's; entry 0 is of the step after the window */
    bool multiplies; /* the profile holds shares of the level, not amounts */
    double strength; /* from 0 to 1: how much of the measured profile stands out from noise, and is kept */
    /* Of the values without their season, at the window's end. */
    double levels[DECOMPOSITION_LEVELS]; /* from the last value itself to the slowest smoothing */
    double misses[DECOMPOSITION_LEVELS]; /* each level's mean absolute error one step ahead */
    size_t best;                         /* the level that missed least */
    double slopes[DECOMPOSITION_SLOPES]; /* over a short stretch, a longer one, and the whole window */
} Decomposition;

/* Set `season` and `profile` first. There is at least one value, and no NaN. Overwrites scratch[count]. */
void decomposition_fit(Decomposition *parts, const double *values, size_t count, double *scratch);

/* A level with the season of a step put back. The step after the window is 0. */
static inline double decomposition_at(const Decomposition *parts, double level, size_t step)
{
    double effect = parts->profile[step % parts->season];
    return level + (parts->multiplies ? level * effect : effect);
}

/* The best level, carried on at half of the window's slope as in the Theta method. */
double decomposition_forecast(const Decomposition *parts, size_t step);
