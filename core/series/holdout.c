#include "core/series/holdout.h"

#include <math.h>
#include <stdlib.h>

#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/statistics.h"

/* Independent horizons that pin an 80% band down to a few points of coverage. */
#define HORIZONS_WANTED 200

size_t holdout_choose(const Panel *panel, size_t horizon)
{
    g_autofree double *lengths = g_new(double, panel->track_count + 1);
    size_t series = 0;
    for (size_t t = 0; t < panel->track_count; t++)
        if (panel_is_target(panel, &panel->tracks[t]))
            lengths[series++] = (double)panel->tracks[t].length;
    if (series == 0)
        return horizon;
    size_t length = (size_t)quantile_of(lengths, series, 0.5);
    size_t wanted = horizon * ceil_divide(HORIZONS_WANTED, series);
    return MAX(horizon, CLAMP(wanted, length / 10, length / 5));
}

void holdout_split(const Panel *panel, size_t steps, double least_kept, int64_t *splits)
{
    int64_t earliest = 0;
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        if (!panel_is_target(panel, track)) {
            splits[t] = MIN(earliest, track_end(track));
            continue;
        }
        size_t spare = MIN((size_t)((double)track->length * (1 - least_kept)), track->length - 1);
        splits[t] = track_end(track) - (int64_t)MIN(steps, spare);
        earliest = track == panel->items[track->item].tracks ? splits[t] : MIN(earliest, splits[t]);
    }
}

static size_t held_out(const Panel *panel, const int64_t *splits, size_t t)
{
    const Track *track = &panel->tracks[t];
    return panel_is_target(panel, track) ? (size_t)MAX(track_end(track) - splits[t], 0) : 0;
}

/* A stride that divided a season would start every origin at the same hour or weekday. */
static size_t avoid_seasons(size_t stride)
{
    while (stride > 1 &&
           (stride % 2 == 0 || stride % 3 == 0 || stride % 7 == 0 || (stride > 5 && stride % 5 == 0)))
        stride++;
    return stride;
}

static int compare_origins(const void *left, const void *right)
{
    const Origin *a = left, *b = right;
    if (a->track->item == b->track->item && a->index != b->index)
        return a->index < b->index ? -1 : 1;
    return COMPARE(a->track, b->track);
}

Origin *holdout_origins(const Panel *panel, const int64_t *splits, size_t most, size_t *count, GError **error)
{
    size_t series = 0, steps = 0;
    for (size_t t = 0; t < panel->track_count; t++) {
        series += held_out(panel, splits, t) > 0;
        steps += held_out(panel, splits, t);
    }
    size_t stride = MAX(avoid_seasons(ceil_divide(steps, most)), 1);
    size_t skip = MAX(ceil_divide(series, most), 1);
    Origin *origins = TRY_NEW(Origin, steps / stride + series, error);
    if (!origins)
        return NULL;

    *count = 0;
    for (size_t t = 0, seen = 0; t < panel->track_count; t++) {
        size_t held = held_out(panel, splits, t);
        if (held == 0 || seen++ % skip != 0)
            continue;
        for (size_t offset = 0; offset < held; offset += stride)
            origins[(*count)++] = origin_at(panel, &panel->tracks[t], splits[t] - 1 + (int64_t)offset);
    }
    qsort(origins, *count, sizeof *origins, compare_origins);
    return origins;
}

double *holdout_scales(const Panel *panel, const int64_t *splits, size_t season, GError **error)
{
    double *scales = TRY_NEW(double, panel->track_count, error);
    for (size_t t = 0; scales && t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        size_t length = (size_t)CLAMP(splits[t] - track->first, 0, (int64_t)track->length);
        double scale = mean_change(track->values, length, season, NULL);
        scale = scale > 0 ? scale : mean_change(track->values, length, 1, NULL);
        scales[t] = isnormal(scale) ? scale : 0;
    }
    return scales;
}
