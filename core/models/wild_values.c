#include "core/models/wild_values.h"

#include <math.h>

#define LEAST_WILD 1e12    /* or a sale among the residues of rounding would be one */
#define LEAST_REFUSED 1e16 /* a smaller one may be real, as the bytes of a backup among heartbeats are */
#define GAP 1e9            /* from the ordinary values */
#define FEW 3              /* or one in a hundred */

/* 0 if there is none. */
static double find_wild(const double *values, size_t count)
{
    double peak = 0;
    for (size_t k = 0; k < count; k++)
        peak = fabs(values[k]) > fabs(peak) ? values[k] : peak;
    if (fabs(peak) < LEAST_WILD)
        return 0;
    size_t wild = 0, ordinary = 0;
    for (size_t k = 0; k < count; k++) {
        wild += fabs(values[k]) > fabs(peak) / GAP;
        ordinary += fabs(values[k]) <= fabs(peak) / GAP && values[k] != 0;
    }
    return wild < ordinary && wild <= MAX(FEW, ordinary / 100) ? peak : 0;
}

bool wild_values_refuse(const Panel *panel, GError **error)
{
    for (const Track *track = panel->tracks; track < panel->tracks + panel->track_count; track++) {
        double wild = find_wild(track->values, track->length);
        if (fabs(wild) >= LEAST_REFUSED)
            return FAIL(error, ERROR_UNPROCESSABLE,
                        "the field \"%s\" of the item \"%s\" reaches %g, over %g times its usual values, on "
                        "which a network diverges; delete that point, or use the kind auto",
                        track->series->field, track->series->item, wild, GAP);
    }
    return true;
}

bool wild_values_precede(const Track *track, int64_t index, size_t lookback)
{
    int64_t from = MAX(track->first, index + 1 - (int64_t)lookback), end = MIN(track_end(track), index + 1);
    return from < end && find_wild(track->values + (from - track->first), (size_t)(end - from)) != 0;
}

static bool sees_wild_value(const Panel *panel, const Origin *origin, size_t lookback)
{
    for (size_t channel = 0; channel < panel->layout->channel_count; channel++) {
        const Track *track = panel_track(panel, origin->track->item, channel);
        if (track && wild_values_precede(track, origin->index, lookback))
            return true;
    }
    return false;
}

void wild_values_void(const Panel *panel, const Origin *origins, size_t count, size_t lookback,
                      size_t horizon, double *mean)
{
    bool sees = false;
    for (size_t o = 0; o < count; o++) {
        if (o == 0 || origins[o].track->item != origins[o - 1].track->item ||
            origins[o].index != origins[o - 1].index)
            sees = sees_wild_value(panel, &origins[o], lookback);
        if (sees)
            mean[o * horizon] = NAN;
    }
}
