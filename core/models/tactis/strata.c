#include "core/models/tactis/strata.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"

bool strata_start(Strata *strata, size_t paths, GError **error)
{
    *strata = (Strata){.paths = paths};
    if (!(strata->scores = TRY_NEW(float, paths, error)) ||
        !(strata->starts = TRY_NEW(uint32_t, paths + 1, error)) ||
        !(strata->order = TRY_NEW(uint32_t, paths, error)))
        return false;
    for (size_t rank = 0; rank < paths; rank++)
        strata->scores[rank] = (float)normal_score(((double)rank + 0.5) / (double)paths);
    return true;
}

void strata_clear(Strata *strata)
{
    g_free(strata->scores);
    g_free(strata->starts);
    g_free(strata->order);
}

static size_t bucket_of(float level, size_t paths)
{
    return level > 0 ? MIN((size_t)(level * (float)paths), paths - 1) : 0;
}

/* Levels are nearly uniform, so buckets leave little for an insertion sort to do. */
static void sort_paths(const Strata *strata, const float *levels)
{
    size_t paths = strata->paths;
    uint32_t *starts = strata->starts, *order = strata->order;
    memset(starts, 0, (paths + 1) * sizeof *starts);
    for (size_t k = 0; k < paths; k++)
        starts[bucket_of(levels[k], paths) + 1]++;
    for (size_t bucket = 0; bucket < paths; bucket++)
        starts[bucket + 1] += starts[bucket];
    for (size_t k = 0; k < paths; k++)
        order[starts[bucket_of(levels[k], paths)]++] = (uint32_t)k;
    for (size_t rank = 1; rank < paths; rank++) {
        uint32_t path = order[rank];
        size_t place = rank;
        for (; place > 0 && levels[order[place - 1]] > levels[path]; place--)
            order[place] = order[place - 1];
        order[place] = path;
    }
}

void strata_score(const Strata *strata, const float *levels, float *scores)
{
    if (strata->paths < STRATA_FEWEST_PATHS) {
        for (size_t k = 0; k < strata->paths; k++)
            scores[k] = (float)normal_score(levels[k]);
        return;
    }
    sort_paths(strata, levels);
    for (size_t rank = 0; rank < strata->paths; rank++)
        scores[strata->order[rank]] = strata->scores[rank];
}
