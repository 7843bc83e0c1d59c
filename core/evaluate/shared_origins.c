#include "core/evaluate/shared_origins.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"

#define GOLDEN_RATIO 0.6180339887498949

/* Fills `out`, unless it is NULL, with the index before each held-out step of each target. */
static size_t list_indices(const Panel *panel, const int64_t *splits, double *out)
{
    size_t count = 0;
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        for (int64_t next = splits[t]; panel_is_target(panel, track) && next < track_end(track);
             next++, count++)
            if (out)
                out[count] = (double)(next - 1);
    }
    return count;
}

/* Keeps at most `most` different ones of the sorted indices: one from each equal share of them, so that they
 * fall where most series are. The place within a share varies, lest all fall on the same hour or weekday. */
static size_t thin_indices(double *indices, size_t count, size_t most)
{
    size_t different = count > 0, kept = 0;
    for (size_t k = 1; k < count; k++)
        different += indices[k] != indices[k - 1];
    size_t shares = different <= most ? count : most;
    for (size_t share = 0; share < shares; share++) {
        size_t start = share * count / shares, size = (share + 1) * count / shares - start;
        double index = indices[start + (size_t)(fmod((double)share * GOLDEN_RATIO, 1) * (double)size)];
        if (kept == 0 || index != indices[kept - 1])
            indices[kept++] = index;
    }
    return kept;
}

static size_t list_origins(const Panel *panel, const int64_t *splits, const double *indices, size_t kept,
                           Origin *out)
{
    size_t count = 0;
    for (size_t k = 0; k < kept; k++) {
        int64_t index = (int64_t)indices[k];
        for (size_t t = 0; t < panel->track_count; t++) {
            const Track *track = &panel->tracks[t];
            if (!panel_is_target(panel, track) || index + 1 < splits[t] || index + 1 >= track_end(track))
                continue;
            if (out)
                out[count] = origin_at(panel, track, index);
            count++;
        }
    }
    return count;
}

Origin *shared_origins(const Panel *panel, const int64_t *splits, size_t most, size_t *count, GError **error)
{
    g_autofree double *indices = TRY_NEW(double, list_indices(panel, splits, NULL), error);
    if (!indices)
        return NULL;
    size_t held = list_indices(panel, splits, indices);
    sort_doubles(indices, held);
    size_t kept = thin_indices(indices, held, most);
    Origin *origins = TRY_NEW(Origin, list_origins(panel, splits, indices, kept, NULL), error);
    if (origins)
        *count = list_origins(panel, splits, indices, kept, origins);
    return origins;
}
