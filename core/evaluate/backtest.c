#include "core/evaluate/backtest.h"

#include <math.h>

#include "core/base/memory.h"
#include "core/evaluate/shared_origins.h"

/* For a model that reads all series: what one step of one series costs it at each index, and the share of the
 * fit's time that a backtest may take. */
#define SECONDS_PER_STEP 1e-5
#define SHARE_OF_TIME 0.05
#define FEWEST_INDICES 3

static bool count_independent(Backtest *backtest, GError **error)
{
    const Panel *panel = backtest->panel;
    g_autofree size_t *origins = TRY_NEW(size_t, panel->track_count, error);
    if (!origins)
        return false;
    for (size_t o = 0; o < backtest->count; o++)
        origins[backtest_track(backtest, o)]++;
    double steps = 0;
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        size_t present = 0;
        for (int64_t index = backtest->splits[t]; origins[t] && index < track_end(track); index++)
            present += !isnan(track->values[index - track->first]);
        steps += backtest->scales[t] > 0 ? (double)MIN(present, origins[t] * backtest->horizon) : 0;
    }
    backtest->independent = steps / sqrt((double)backtest->horizon);
    return true;
}

bool backtest_start(Backtest *backtest, const FitTask *task, GError **error)
{
    *backtest = (Backtest){task->panel, task->splits, task->shape.horizon, .season = task_season(task),
                           .seconds = task->shape.seconds};
    return backtest_roll(backtest, shape_origins(&task->shape), error);
}

static bool look_ahead(Backtest *backtest, GError **error)
{
    const Panel *panel = backtest->panel;
    size_t horizon = backtest->horizon;
    if (!backtest->origins)
        return false;
    backtest->actual = TRY_NEW(double, (backtest->count * horizon), error);
    backtest->scales = holdout_scales(panel, backtest->splits, backtest->season, error);
    if (!backtest->actual || !backtest->scales)
        return false;
    for (size_t o = 0; o < backtest->count; o++) {
        const Origin *origin = &backtest->origins[o];
        track_copy(origin->track, origin->index + 1, horizon, backtest->actual + o * horizon);
    }
    return count_independent(backtest, error);
}

bool backtest_roll(Backtest *backtest, size_t most, GError **error)
{
    backtest->origins = holdout_origins(backtest->panel, backtest->splits, most, &backtest->count, error);
    return look_ahead(backtest, error);
}

bool backtest_roll_together(Backtest *backtest, const Backtest *held, const Fitted *model, GError **error)
{
    const Panel *panel = backtest->panel;
    double series = 0, steps = (double)(panel->track_count * (model_lookback(model) + backtest->horizon));
    for (size_t t = 0; t < panel->track_count; t++)
        series += panel_is_target(panel, &panel->tracks[t]);
    double affordable = SHARE_OF_TIME * held->seconds / (SECONDS_PER_STEP * steps);
    /* Series that end a little apart need more indices than each has origins. */
    double worth = 1.25 * (double)held->count / series;
    size_t indices = (size_t)fmax(fmin(affordable, worth), FEWEST_INDICES);
    backtest->origins = shared_origins(panel, backtest->splits, indices, &backtest->count, error);
    return look_ahead(backtest, error);
}

void backtest_clear(Backtest *backtest)
{
    g_free(backtest->origins);
    g_free(backtest->actual);
    g_free(backtest->scales);
    *backtest = (Backtest){0};
}

double backtest_origin_loss(const Backtest *backtest, size_t origin, const double *mean)
{
    const double *actual = backtest->actual + origin * backtest->horizon;
    double scale = backtest->scales[backtest_track(backtest, origin)], sum = 0, count = 0;
    for (size_t step = 0; step < backtest->horizon; step++) {
        double miss = fabs(actual[step] - mean[step]);
        sum += isnan(miss) ? 0 : miss;
        count += !isnan(miss);
    }
    return count > 0 && scale > 0 ? sum / count / scale : NAN;
}

double backtest_loss(const Backtest *backtest, const double *mean)
{
    double sum = 0, count = 0;
    for (size_t o = 0; o < backtest->count; o++) {
        double scale = backtest->scales[backtest_track(backtest, o)];
        for (size_t k = o * backtest->horizon; k < (o + 1) * backtest->horizon; k++) {
            double miss = fabs(backtest->actual[k] - mean[k]) / scale;
            sum += isfinite(miss) ? miss : 0;
            count += isfinite(miss) != 0;
        }
    }
    return sum / count;
}
