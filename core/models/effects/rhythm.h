/* The seasons of a panel, and a target's usual week. Private to this folder. */
#pragma once

#include "core/models/model.h"

#define EFFECT_MOST_DAY_STEPS 288

typedef struct {
    size_t horizon;
    size_t seasons[2]; /* ascending; 1 for one that there is not */
    size_t day_steps;  /* 0 unless the week is a season */
} Rhythm;

Rhythm rhythm_of(const FitTask *task);
void rhythm_transfer(Archive *archive, Rhythm *rhythm);

static inline size_t rhythm_week(const Rhythm *rhythm)
{
    return 7 * rhythm->day_steps;
}

/* Fills places[count], from the index `first` on, with each step's place in the local week. */
void rhythm_places(const Rhythm *rhythm, const Grid *grid, int64_t first, size_t count, size_t *places);

/* The steps around an origin. */
typedef struct {
    const Panel *panel;
    Origin origin;
    size_t back, ahead; /* up to the origin, and after it; `ahead` is at most the horizon */
} Surroundings;

static inline int64_t surroundings_first(const Surroundings *around)
{
    return around->origin.index + 1 - (int64_t)around->back;
}

/* Fills values[around->back] with the target, less the spikes that no covariate can account for, and
 * week[rhythm_week] with its usual week in the unit that it returns: the mean change, or 0 if there is none.
 */
double effect_target_read(const Rhythm *rhythm, const Surroundings *around, double *values, double *week);
