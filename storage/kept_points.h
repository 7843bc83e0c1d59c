/* The ends of the chunks that small reads have decoded lately, so that a forecast after a new point needs no
 * file. Nothing is ever stale: they are found by the edition of their series' chunks. Safe on any thread.
 * Private to storage/. */
#pragma once

#include "storage/run.h"

typedef struct KeptPoints KeptPoints;

/* What a read wants of a series, as in a SeriesRange. */
typedef struct {
    int64_t from, to;
    size_t at_least;
} Reach;

/* A view of the points that it takes. */
Run reach_within(Reach reach, Run run);

typedef struct {
    int64_t series;
    uint64_t edition;
} KeptPointsKey;

KeptPoints *kept_points_new(size_t most_bytes);
void kept_points_free(KeptPoints *kept);

/* Appends to `out` what the reach takes of the chunks. False unless all of that is kept. */
bool kept_points_get(KeptPoints *kept, KeptPointsKey key, Reach reach, Run *out);
/* Copies `run`, which is every point of the chunks from the time `since` on: TIME_EARLIEST if it is all of
 * them. Others may be forgotten for it. */
void kept_points_put(KeptPoints *kept, KeptPointsKey key, int64_t since, Run run);
