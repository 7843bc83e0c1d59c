#include "core/models/mixer/circumstances.h"

#include <string.h>

#include "core/features/calendar_features.h"
#include "core/series/calendar.h"

enum { PER_COVARIATE = 4, WEEKDAYS = 7, CALENDAR_WIDTH = WEEKDAYS + 4, MOST_CALENDAR_FEATURES = 3 };
enum { CHANGES_TO_JUDGE = 10 };
#define FARTHEST 6.0 /* in deviations */
/* Items share a scale if this much of a covariate's variance lies within them. */
#define ALIKE_SHARE 0.2

typedef struct {
    double count, mean, squares; /* the last about the mean */
} Tally;

static void tally_add(Tally *tally, double value)
{
    double change = value - tally->mean;
    tally->mean += change / ++tally->count;
    tally->squares += change * (value - tally->mean);
}

static KnownScale measure(const Panel *panel, const int64_t *splits, size_t channel)
{
    Tally all = {0};
    double within = 0;
    for (size_t i = 0; i < panel->item_count; i++) {
        const Track *track = panel_track(panel, i, channel);
        if (!track)
            continue;
        Tally own = {0};
        int64_t end = MIN(splits[panel->items[i].tracks - panel->tracks], track_end(track));
        for (int64_t k = 0; k < end - track->first; k++)
            if (!isnan(track->values[k])) {
                tally_add(&own, track->values[k]);
                tally_add(&all, track->values[k]);
            }
        within += own.squares;
    }
    if (within == 0)
        return (KnownScale){0, INFINITY};
    bool alike = isfinite(all.squares) && within >= ALIKE_SHARE * all.squares;
    return alike ? (KnownScale){all.mean, sqrt(all.squares / all.count)} : (KnownScale){0};
}

KnownScale *known_scales_measure(const Panel *panel, const int64_t *splits)
{
    const Layout *layout = panel->layout;
    KnownScale *scales = g_new(KnownScale, layout->known_count);
    for (size_t k = 0; k < layout->known_count; k++)
        scales[k] = measure(panel, splits, layout->channel_count - layout->known_count + k);
    return scales;
}

bool known_can_be_judged(const Panel *panel, const int64_t *splits, size_t channel)
{
    for (size_t i = 0; i < panel->item_count; i++) {
        const Track *target = panel->items[i].tracks, *track = panel_track(panel, i, channel);
        if (!track)
            continue;
        size_t changes = 0;
        int64_t end = MIN(track_end(target), track_end(track)) - track->first;
        for (int64_t k = MAX(splits[target - panel->tracks] - track->first, 1); k < end; k++)
            changes += fabs(track->values[k] - track->values[k - 1]) > 0;
        if (changes >= CHANGES_TO_JUDGE)
            return true;
    }
    return false;
}

size_t circumstances_width(const Design *design)
{
    return PER_COVARIATE * design->known + (design->calendar ? CALENDAR_WIDTH : 0);
}

/* Each step gets the value, and how far from it lie its neighbours and its recent mean: effects often come a
 * little early or late, or build up. A missing value counts as the usual one. */
static void write_covariate(const Design *design, KnownScale scale, double *values, float *out, size_t stride)
{
    size_t steps = design->window.lookback + design->window.horizon;
    double inverse = 1 / scale.scale, memory = 1 / fmax((double)design->seasons[0] / 4, 4);
    for (size_t t = 0; t < steps; t++) {
        double value = (values[t] - scale.centre) * inverse;
        values[t] = isnan(value) ? 0 : CLAMP(value, -FARTHEST, FARTHEST);
    }
    double recent = values[0];
    for (size_t t = 0; t < steps; t++, out += stride) {
        recent += memory * (values[t] - recent);
        out[0] = (float)values[t];
        out[1] = (float)(values[t - (t > 0)] - values[t]) / 2;
        out[2] = (float)(values[t + (t + 1 < steps)] - values[t]) / 2;
        out[3] = (float)(recent - values[t]);
    }
}

/* Two parabolas in place of a sine, at a fraction of its cost. */
static float wave(float turns)
{
    float part = turns - (float)(int)turns - 0.5F;
    return 16 * part * (fabsf(part) - 0.5F);
}

static float *write_cycle(float *out, float turns)
{
    *out++ = wave(turns);
    *out++ = wave(turns + 0.25F);
    return out;
}

static void write_harmonics(float *out, float turns)
{
    write_cycle(write_cycle(out, turns), 2 * turns);
}

/* Onto zeros. Which of the calendar's features a grid has is told in calendar_features.h. */
static void write_calendar(const Design *design, const Grid *grid, int64_t index, float *out)
{
    float found[MOST_CALENDAR_FEATURES];
    const float *end = calendar_features(grid, index, design->seasons[0], found);
    if (end == found + 1) {
        write_harmonics(out,
                        found[0] / (float)(grid->period.unit == PERIOD_MONTHS ? 12 : design->seasons[0]));
        return;
    }
    double length = period_length(grid->period);
    if (length < WEEKDAYS * DAY)
        out[(size_t)found[0] % WEEKDAYS] = 2;
    if (length < DAY)
        write_harmonics(out + WEEKDAYS, found[1] / 24);
    else if (design->slow_cycles)
        write_cycle(write_cycle(out + WEEKDAYS, end[-2] / 31), end[-1] / 366);
}

void circumstances_read(const Design *design, const KnownScale *scales, const Panel *panel,
                        const Origin *origin, double *scratch, Tensor *out, size_t sample)
{
    Window window = design->window;
    size_t stride = out->shape.middle * out->shape.inner;
    float *first = out->value + sample * out->shape.inner;
    for (size_t k = 0; k < design->known; k++, first += PER_COVARIATE) {
        size_t channel = design->channels - design->known + k;
        const Track *track = panel_track(panel, origin->track->item, channel);
        origin_history(panel, origin, channel, window.lookback, scratch);
        origin_future(panel, origin, channel, window.horizon, scratch + window.lookback);
        KnownScale scale =
            scales[k].scale == 0 && track ? (KnownScale){track->centre, track->scale} : scales[k];
        write_covariate(design, scale, scratch, first, stride);
    }
    int64_t index = origin->index + 1 - (int64_t)window.lookback;
    for (size_t t = 0; design->calendar && t < out->shape.outer; t++, first += stride) {
        memset(first, 0, CALENDAR_WIDTH * sizeof *first);
        write_calendar(design, &origin->track->grid, index + (int64_t)t, first);
    }
}
