#include "core/models/effects/documents/seasonal.h"

#include "core/base/integers.h"
#include "core/base/memory.h"

#define LEAST_EVIDENCE 4.0
/* An effect that is a fixed share has a strength of 1. */
#define MOST_STRENGTH 1.5

static size_t place_of(const Reader *reader, size_t t)
{
    return season_phase(reader->first + (int64_t)t, reader->season);
}

/* Fills shape[season] with each place's mean over the mean of all, less 1. False unless all are positive. */
static bool relative_season(const Reader *reader, float *shape)
{
    const Track *track = reader->last.track;
    g_autofree double *sums = g_new0(double, 2 * reader->season);
    double *seen = sums + reader->season, mean = 0;
    for (size_t t = 0; t < reader->count; t++) {
        if (isnan(reader->rest[t]))
            continue;
        sums[place_of(reader, t)] += track->centre + track->scale * reader->rest[t];
        seen[place_of(reader, t)]++;
    }
    for (size_t place = 0; place < reader->season; place++) {
        sums[place] /= seen[place];
        if (!(sums[place] > 0))
            return false;
        mean += sums[place] / (double)reader->season;
    }
    for (size_t place = 0; place < reader->season; place++)
        shape[place] = (float)(sums[place] / mean - 1);
    return true;
}

/* Fills the first `count` scores with the terms' effect times the shape, to compare with the errors. */
static const float *shaped_effect(const Reader *reader, const float *shape)
{
    const Track *track = reader->last.track;
    const double *values = track->values + (reader->first - track->first);
    float *column = reader->scores;
    for (size_t t = 0; t < reader->count; t++) {
        float effect = (float)((values[t] - track->centre) / track->scale) - reader->rest[t];
        column[t] = isnan(effect) ? 0 : effect * shape[place_of(reader, t)] / reader->unit;
    }
    reader_filter(reader, column, 1);
    for (size_t t = 0; t < reader->count; t++)
        column[t] *= reader->used[t];
    return column;
}

bool document_effects_fit_seasonal(DocumentEffects *effects, const Readership *readership, GError **error)
{
    size_t season = effects->season, size = (effects->track_count + 1) * season;
    if (effects->count == 0 || season == 1)
        return true;
    g_autofree float *shapes = TRY_NEW(float, size, error);
    if (!shapes)
        return false;
    double cross = 0, square = 1e-30;
    for (const Reader *reader = readership->readers; reader < readership->readers + readership->count;
         reader++) {
        float *shape = shapes + MIN(reader->last.track->id, effects->track_count) * season;
        if (reader->season != season || !relative_season(reader, shape))
            continue;
        const float *column = shaped_effect(reader, shape);
        cross += kernel_dot(column, reader->errors, reader->count);
        square += kernel_dot(column, column, reader->count);
    }
    if (!(cross > LEAST_EVIDENCE * sqrt(square)))
        return true;
    for (size_t k = 0; k < size; k++)
        shapes[k] = fmaxf(1 + (float)fmin(cross / square, MOST_STRENGTH) * shapes[k], 0);
    effects->seasonal = g_steal_pointer(&shapes);
    return true;
}
