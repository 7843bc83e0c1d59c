#include "core/models/waveform/cycles.h"

#include <string.h>

#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/series/seasons.h"
#include "core/series/spikes.h"
#include "core/tensor/kernels.h"

enum { FEWEST_CYCLES = 4 };
/* In widths of the bulk. A run of error codes is longer than a spike, and must not mark its phases either. */
#define MOST_OUTSIDE 4

Cycles cycles_choose(const FitShape *shape, size_t series)
{
    Cycles cycles = {.series = series};
    for (size_t s = 0; s < shape->season_count; s++)
        if (shape->seasons[s] <= MODEL_MAX_LOOKBACK &&
            FEWEST_CYCLES * shape->seasons[s] * shape->series <= shape->steps)
            cycles.seasons[cycles.count++] = shape->seasons[s];
    return cycles;
}

static size_t row_size(const Cycles *cycles)
{
    size_t size = 0;
    for (size_t s = 0; s < cycles->count; s++)
        size += cycles->seasons[s];
    return size;
}

size_t cycles_size(const Cycles *cycles)
{
    return cycles->series * row_size(cycles);
}

bool cycles_allocate(Cycles *cycles, GError **error)
{
    cycles->values = TRY_NEW(float, cycles_size(cycles), error);
    return cycles->values != NULL;
}

/* Of one phase, in the even cycles and in the odd ones. */
typedef struct {
    double sums[2], counts[2];
} Tally;

typedef struct {
    double *values; /* less the seasons measured so far */
    size_t count;
    int64_t first;
} Rest;

/* The share of the tallies' means that is no noise, by how well the even cycles agree with the odd ones. */
static double reliability(const Tally *tallies, size_t season)
{
    double shared = 0, total = 0;
    for (const Tally *tally = tallies; tally < tallies + season; tally++) {
        if (tally->counts[0] == 0 || tally->counts[1] == 0)
            continue;
        double even = tally->sums[0] / tally->counts[0], odd = tally->sums[1] / tally->counts[1];
        shared += even * odd;
        total += (even + odd) * (even + odd) / 4;
    }
    return shared > 0 ? shared / total : 0;
}

static void measure_season(Rest rest, size_t season, double *level_free, Tally *tallies, float *out)
{
    memset(tallies, 0, season * sizeof *tallies);
    season_detrend(rest.values, rest.count, season, level_free);
    for (size_t t = 0; t < rest.count; t++) {
        if (!isfinite(level_free[t]))
            continue;
        size_t half = t / season % 2;
        Tally *tally = &tallies[season_phase(rest.first + (int64_t)t, season)];
        tally->sums[half] += level_free[t];
        tally->counts[half]++;
    }
    double share = reliability(tallies, season);
    for (size_t phase = 0; phase < season; phase++) {
        const Tally *tally = &tallies[phase];
        out[phase] =
            (float)(share * (tally->sums[0] + tally->sums[1]) / fmax(tally->counts[0] + tally->counts[1], 1));
    }
    for (size_t t = 0; t < rest.count; t++)
        rest.values[t] -= out[season_phase(rest.first + (int64_t)t, season)];
}

static void standardise(Rest rest, const Track *track)
{
    Bulk bulk = bulk_measure(track->values, rest.count);
    double reach = bulk.high > bulk.low ? MOST_OUTSIDE * (bulk.high - bulk.low) : INFINITY;
    for (size_t t = 0; t < rest.count; t++) {
        double value = track->values[t], standard = (value - track->centre) / track->scale;
        bool usual = value >= bulk.low - reach && value <= bulk.high + reach;
        rest.values[t] = usual && fabs(standard) < sqrt((double)rest.count) + 1 ? standard : NAN;
    }
}

bool cycles_measure(Cycles *cycles, size_t series, const Track *track, int64_t end, GError **error)
{
    if (cycles->count == 0 || end <= track->first)
        return true;
    Rest rest = {.count = MIN((size_t)(end - track->first), track->length), .first = track->first};
    g_autofree double *values = rest.values = TRY_NEW(double, 2 * rest.count, error);
    g_autofree Tally *tallies = TRY_NEW(Tally, row_size(cycles), error);
    if (!values || !tallies)
        return false;
    standardise(rest, track);
    float *out = cycles->values + series * row_size(cycles);
    for (size_t s = 0; s < cycles->count; out += cycles->seasons[s++])
        if (2 * cycles->seasons[s] <= rest.count)
            measure_season(rest, cycles->seasons[s], values + rest.count, tallies, out);
    return true;
}

void cycles_read(const Cycles *cycles, size_t series, int64_t from, size_t count, float *out)
{
    memset(out, 0, count * sizeof *out);
    if (series >= cycles->series || cycles->count == 0)
        return;
    const float *course = cycles->values + series * row_size(cycles);
    for (size_t s = 0; s < cycles->count; course += cycles->seasons[s++]) {
        size_t season = cycles->seasons[s], phase = season_phase(from, season);
        for (size_t done = 0, run; done < count; done += run, phase = 0) {
            run = MIN(season - phase, count - done);
            kernel_add_scaled(out + done, course + phase, 1, run);
        }
    }
}

void cycles_transfer(Archive *archive, Cycles *cycles)
{
    archive_size(archive, &cycles->count, GRID_MAX_SEASONS);
    for (size_t s = 0; s < cycles->count; s++)
        archive_positive(archive, &cycles->seasons[s], MODEL_MAX_LOOKBACK);
    ARCHIVE_ARRAY(archive, cycles->values, cycles_size(cycles));
}

void cycles_clear(Cycles *cycles)
{
    g_clear_pointer(&cycles->values, g_free);
}
