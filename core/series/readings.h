/* A track as a list of places and values, which reads alike on a grid and on irregular times. A place is a
 * grid index, or a time where the layout is irregular. A value; it borrows the track. */
#pragma once

#include "core/series/panel.h"

typedef struct {
    const int64_t *places; /* [count]; NULL where they run on from `first` */
    int64_t first;
    const double *values; /* [count], NaN in a grid's gaps */
    size_t count;
} Readings;

/* Those up to the place `until`. `track` may be NULL. */
Readings readings_of(const Panel *panel, const Track *track, int64_t until);
/* How many lie at or before `place`. */
size_t readings_count_until(const Readings *readings, int64_t place);

static inline int64_t readings_place(const Readings *readings, size_t k)
{
    return readings->places ? readings->places[k] : readings->first + (int64_t)k;
}

/* The value at a grid index, or the newest one at or before a time. NaN if there is none. */
double readings_at(const Readings *readings, int64_t place);

/* How many places make a step. */
double layout_places_per_step(const Layout *layout);
/* The first place of a track's step. */
int64_t track_step_start(const Panel *panel, const Track *track, int64_t index);
