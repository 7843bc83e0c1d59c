#include "core/models/boosted/sample.h"

#include "core/base/memory.h"
#include "core/features/window.h"

#define BATCH_ORIGINS 64
/* In a window's scale. */
#define MOST_SURPRISE 50
#define MOST_WEIGHT 3
#define EMPHASIS 4
#define MOST_EMPHASIS 30

typedef struct {
    const Design *design;
    const FitTask *task;
    bool held_out;
    SampleSize size;
    Random *random;
    Examples *examples;
} Sampling;

/* One past the last step that may be a target. */
static int64_t end_of(const Sampling *sampling, const Track *track)
{
    return sampling->held_out ? track_end(track)
                              : sampling->task->splits[track - sampling->task->panel->tracks];
}

/* A series' first origins are left out, since their windows are shorter than any that will be forecast from.
 */
static Span origins_of(const Sampling *sampling, const Track *track)
{
    const Panel *panel = sampling->task->panel;
    int64_t split = sampling->task->splits[track - panel->tracks], end = end_of(sampling, track) - 1;
    int64_t spared = MIN((int64_t)sampling->design->lags.lookback / 2, (split - track->first) / 3);
    int64_t first = sampling->held_out ? split - 1 : track->first + spared;
    return (Span){first, panel_is_target(panel, track) ? MAX(first, end) : first};
}

/* One origin from each of equal stretches of all the targets' origins, laid end to end. For g_free. */
static Origin *draw_origins(const Sampling *sampling, size_t *count, GError **error)
{
    const Panel *panel = sampling->task->panel;
    size_t total = 0;
    for (size_t t = 0; t < panel->track_count; t++) {
        Span span = origins_of(sampling, &panel->tracks[t]);
        total += (size_t)(span.end - span.first);
    }
    *count = MIN(total, sampling->size.origins);
    Origin *origins = TRY_NEW(Origin, *count, error);
    const Track *track = panel->tracks;
    Span span = origins_of(sampling, track);
    for (size_t o = 0, passed = 0; origins && o < *count; o++) {
        size_t number = (o * total + random_below(sampling->random, total)) / *count;
        while (number >= passed + (size_t)(span.end - span.first)) {
            passed += (size_t)(span.end - span.first);
            span = origins_of(sampling, ++track);
        }
        origins[o] = origin_at(panel, track, span.first + (int64_t)(number - passed));
    }
    return origins;
}

/* The loss takes a few large errors for outliers, so the trees would hardly move for rare events. */
static double emphasis_of(const Sampling *sampling, const Rows *rows, size_t step)
{
    double effect = sampling->held_out ? 0 : rows_document_effect(rows, step) / rows->lags.scale;
    return fmin(1 + EMPHASIS * fabs(effect), MOST_EMPHASIS);
}

static void add_origin(const Sampling *sampling, const Rows *rows, double scale)
{
    Examples *examples = sampling->examples;
    const Track *track = rows->origin->track;
    size_t horizon = sampling->design->horizon, steps = sampling->size.steps;
    /* Squared errors count in their series' units, or the quietest windows would rule. */
    double weight =
        shape_is_sparse(&sampling->task->shape) ? fmin(pow(scale / track->scale, 2), MOST_WEIGHT) : 1;
    for (size_t k = 0; k < steps; k++) {
        size_t step = (k * horizon + random_below(sampling->random, horizon)) / steps;
        int64_t index = rows->origin->index + 1 + (int64_t)step;
        if (index >= end_of(sampling, track))
            return;
        double target = (track->values[index - track->first] - rows->base[step]) / scale;
        if (isnan(target))
            continue;
        rows_fill(rows, step, examples->features + examples->count * examples->width);
        examples->targets[examples->count] = (float)CLAMP(target, -MOST_SURPRISE, MOST_SURPRISE);
        examples->weights[examples->count++] = (float)(weight * emphasis_of(sampling, rows, step));
    }
}

static bool add_batch(const Sampling *sampling, const Origin *origins, size_t count, GError **error)
{
    g_auto(Rows) rows = {0};
    if (!rows_start(&rows, sampling->design, sampling->task->panel, origins, count, error))
        return false;
    for (size_t o = 0; o < count; o++) {
        double scale = rows_read(&rows, o);
        if (scale > 0)
            add_origin(sampling, &rows, scale);
    }
    return true;
}

static bool sample(const Sampling *sampling, GError **error)
{
    size_t count, width = design_width(sampling->design);
    g_autofree Origin *origins = draw_origins(sampling, &count, error);
    size_t most = count * sampling->size.steps;
    Examples *examples = sampling->examples;
    *examples = (Examples){0, width, TRY_NEW(float, (most * width), error), TRY_NEW(float, most, error),
                           TRY_NEW(float, most, error)};
    if (!origins || !examples->features || !examples->targets || !examples->weights)
        return false;
    for (size_t first = 0; first < count && work_signal(&sampling->task->work) == WORK_GO_ON;
         first += BATCH_ORIGINS)
        if (!add_batch(sampling, origins + first, MIN(BATCH_ORIGINS, count - first), error))
            return false;
    return true;
}

bool sample_fitted(const Design *design, const FitTask *task, SampleSize size, Random *random,
                   Examples *examples, GError **error)
{
    return sample(&(Sampling){design, task, false, size, random, examples}, error);
}

bool sample_held_out(const Design *design, const FitTask *task, SampleSize size, Random *random,
                     Examples *examples, GError **error)
{
    return sample(&(Sampling){design, task, true, size, random, examples}, error);
}
