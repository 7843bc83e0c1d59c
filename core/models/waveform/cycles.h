/* Each series' usual course through its seasons. A window shorter than a few cycles shows that course only
 * through noise, so it is measured on the whole history, and the network forecasts what departs from it. */
#pragma once

#include "core/models/model.h"

typedef struct {
    size_t seasons[GRID_MAX_SEASONS]; /* ascending */
    size_t count;
    size_t series;
    float *values; /* [series][sum of the seasons], by grid index, in each series' standard units */
} Cycles;

/* Without values: those of the shape's seasons that the series are long enough to show several times. */
Cycles cycles_choose(const FitShape *shape, size_t series);
size_t cycles_size(const Cycles *cycles);
bool cycles_allocate(Cycles *cycles, GError **error);
/* Measures one series on the track's values before `end`. */
bool cycles_measure(Cycles *cycles, size_t series, const Track *track, int64_t end, GError **error);
/* out[k] = the course at the index `from` + k. Zeros for a number past the last series. */
void cycles_read(const Cycles *cycles, size_t series, int64_t from, size_t count, float *out);
/* `series` must be set. */
void cycles_transfer(Archive *archive, Cycles *cycles);
void cycles_clear(Cycles *cycles);
