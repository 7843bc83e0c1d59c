#include "core/evaluate/blend.h"

#include <math.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/statistics.h"
#include "core/evaluate/lone_jump.h"

#define MOST_ERRORS 40000
#define ROUNDS 60
/* The prior's weights fall with this power of a candidate's loss: one that is a tenth worse gets two fifths.
 */
#define PRIOR_POWER 10
/* What a unit of divergence from the prior costs, as a share of the loss. */
#define SHRINKAGE 0.04
#define LEAST_WEIGHT 0.03
/* Among the series of one field, larger ones matter more to their users, though not in proportion. */
#define SIZE_POWER (1.0 / 3)
#define STRONGEST_TILT 6

/* Every candidate's scaled errors on the same sample of steps. */
typedef struct {
    const BlendTask *task;
    size_t count;
    double *errors;   /* [candidates][count] */
    double *combined; /* [count] scratch */
    double *losses;   /* [track_count][candidates] each series' sums, over all its steps */
    double *units;    /* [track_count] what errors are divided by; 0 leaves a series out */
} Errors;

static void errors_clear(Errors *errors)
{
    g_free(errors->errors);
    g_free(errors->combined);
    g_free(errors->losses);
    g_free(errors->units);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Errors, errors_clear)

static bool set_units(Errors *errors, GError **error)
{
    const Panel *panel = errors->task->backtest->panel;
    g_autofree double *sums = TRY_NEW(double, (2 * panel->layout->channel_count), error);
    if (!sums)
        return false;
    double *counts = sums + panel->layout->channel_count, *units = errors->units;
    for (size_t t = 0; t < panel->track_count; t++) {
        units[t] = errors->task->squared ? panel->tracks[t].scale : errors->task->backtest->scales[t];
        sums[panel->tracks[t].channel] += units[t] > 0 ? log(units[t]) : 0;
        counts[panel->tracks[t].channel] += units[t] > 0;
    }
    for (size_t t = 0; t < panel->track_count; t++) {
        size_t channel = panel->tracks[t].channel;
        if (units[t] > 0)
            units[t] /= exp(SIZE_POWER * CLAMP(log(units[t]) - sums[channel] / counts[channel], -6, 6));
    }
    return true;
}

/* Where a candidate declined, the first one's forecast stands in. */
static double miss_at(const BlendTask *task, size_t candidate, size_t cell)
{
    double mean = isnan(task->means[candidate][cell]) ? task->means[0][cell] : task->means[candidate][cell];
    return mean - task->backtest->actual[cell];
}

static bool errors_gather(Errors *errors, GError **error)
{
    const BlendTask *task = errors->task;
    const Backtest *backtest = task->backtest;
    size_t cells = backtest->count * backtest->horizon, room = MIN(cells, MOST_ERRORS);
    errors->errors = TRY_NEW(double, (task->count * room), error);
    errors->combined = TRY_NEW(double, room, error);
    errors->losses = TRY_NEW(double, (backtest->panel->track_count * task->count), error);
    errors->units = TRY_NEW(double, backtest->panel->track_count, error);
    g_autofree size_t *clear = lone_jump_clear_steps(backtest, error);
    if (!clear || !errors->errors || !errors->combined || !errors->losses || !errors->units ||
        !set_units(errors, error))
        return false;
    Random random = {0};
    for (size_t cell = 0; cell < cells; cell++) {
        size_t track = backtest_track(backtest, cell / backtest->horizon);
        bool sampled = random_below(&random, cells - cell) < room - errors->count;
        if (cell % backtest->horizon >= clear[cell / backtest->horizon] ||
            !isfinite(miss_at(task, 0, cell) / errors->units[track]))
            continue;
        for (size_t c = 0; c < task->count; c++) {
            /* A miss this wild says that a series broke, and not which candidate is better. */
            double miss = CLAMP(miss_at(task, c, cell) / errors->units[track], -100, 100);
            errors->losses[track * task->count + c] += task->squared ? miss * miss : fabs(miss);
            if (sampled)
                errors->errors[c * room + errors->count] = miss;
        }
        errors->count += sampled;
    }
    for (size_t c = 1; c < task->count; c++)
        memmove(errors->errors + c * errors->count, errors->errors + c * room,
                errors->count * sizeof(double));
    return true;
}

/* Turns `errors` into the slope of the loss's logarithm at each, and returns the loss. */
static double differentiate(double *errors, size_t count, bool squared)
{
    double sum = 1e-12;
    for (size_t n = 0; n < count; n++)
        sum += squared ? errors[n] * errors[n] : fabs(errors[n]);
    for (size_t n = 0; n < count; n++)
        errors[n] = (squared ? errors[n] : (errors[n] > 0) - (errors[n] < 0)) / sum;
    return squared ? sqrt(sum) : sum;
}

/* Minimises the logarithm of the blend's loss plus its divergence from the prior, by exponentiated gradient.
 */
static void fit_common(Errors *errors, double logs[BLEND_MAX_MEMBERS])
{
    const BlendTask *task = errors->task;
    size_t count = errors->count;
    double prior[BLEND_MAX_MEMBERS], weights[BLEND_MAX_MEMBERS];
    /* A handful of errors cannot rank the candidates. */
    double independent = task->backtest->independent, trust = independent / (independent + 10);
    for (size_t c = 0; c < task->count; c++) {
        memcpy(errors->combined, errors->errors + c * count, count * sizeof(double));
        logs[c] = prior[c] =
            -PRIOR_POWER * trust * log(differentiate(errors->combined, count, task->squared));
    }
    double shrinkage = SHRINKAGE + 1 / (independent + 0.1), rate = 1 / (shrinkage + 0.5);
    for (size_t round = 0; round < ROUNDS; round++) {
        softmax(logs, task->count, weights);
        memset(errors->combined, 0, count * sizeof(double));
        for (size_t c = 0; c < task->count; c++)
            for (size_t n = 0; n < count; n++)
                errors->combined[n] += weights[c] * errors->errors[c * count + n];
        differentiate(errors->combined, count, task->squared);
        for (size_t c = 0; c < task->count; c++) {
            double slope = CLAMP(dot_product(errors->combined, errors->errors + c * count, count), -3, 3);
            logs[c] -= rate * (slope + shrinkage * (logs[c] - prior[c]));
        }
    }
}

/* Replaces each series' losses with their logarithms, less what is usual for the series and for the
 * candidate. */
static void centre_losses(Errors *errors)
{
    size_t count = errors->task->count, tracks = errors->task->backtest->panel->track_count;
    double usual[BLEND_MAX_MEMBERS] = {0}, scored = 0;
    for (double *row = errors->losses; row < errors->losses + tracks * count; row += count) {
        double total = 0, mean = 0;
        for (size_t c = 0; c < count; c++)
            total += row[c];
        for (size_t c = 0; c < count && total > 0; c++) {
            row[c] = log(row[c] / total + 1e-4) / (errors->task->squared ? 2 : 1);
            mean += row[c] / (double)count;
        }
        for (size_t c = 0; c < count; c++)
            usual[c] += row[c] = total > 0 ? row[c] - mean : 0;
        scored += total > 0;
        row[0] = total > 0 ? row[0] : NAN;
    }
    for (double *row = errors->losses; row < errors->losses + tracks * count; row += count) {
        bool has_errors = !isnan(row[0]);
        for (size_t c = 0; c < count; c++)
            row[c] = has_errors ? row[c] - usual[c] / scored : 0;
    }
}

/* Fills weights[track_count + 1][candidates]. A series leans toward the candidates that suit it, and further
 * the more horizons it had held out. */
static void tilt_by_series(Errors *errors, const double *common, double *weights)
{
    const Backtest *backtest = errors->task->backtest;
    size_t count = errors->task->count, tracks = backtest->panel->track_count;
    centre_losses(errors);
    for (size_t t = 0; t < tracks; t++) {
        double held = (double)(track_end(&backtest->panel->tracks[t]) - backtest->splits[t]);
        double tilt = fmin(1 + held / (double)backtest->horizon / 5, STRONGEST_TILT) * held / (held + 4);
        double logs[BLEND_MAX_MEMBERS];
        for (size_t c = 0; c < count; c++)
            logs[c] = common[c] - tilt * errors->losses[t * count + c];
        softmax(logs, count, weights + t * count);
    }
    softmax(common, count, weights + tracks * count);
}

/* Every member costs time at each forecast, so one that the series hardly use is dropped. */
static size_t choose_members(const BlendTask *task, const double *weights, size_t *kept)
{
    const Panel *panel = task->backtest->panel;
    size_t members = 0;
    for (size_t c = 0; c < task->count; c++) {
        double sum = 0, series = 0;
        for (size_t t = 0; t < panel->track_count; t++) {
            sum += panel_is_target(panel, &panel->tracks[t]) ? weights[t * task->count + c] : 0;
            series += panel_is_target(panel, &panel->tracks[t]);
        }
        if (sum >= LEAST_WEIGHT * series || (task->required & (1U << c)))
            kept[members++] = c;
    }
    return members;
}

bool blend_fit(Blend *blend, const BlendTask *task, size_t *kept, GError **error)
{
    size_t tracks = task->backtest->panel->track_count;
    g_auto(Errors) errors = {.task = task};
    g_autofree double *weights = TRY_NEW(double, ((tracks + 1) * task->count), error);
    if (!weights || !errors_gather(&errors, error))
        return false;
    double common[BLEND_MAX_MEMBERS];
    fit_common(&errors, common);
    tilt_by_series(&errors, common, weights);

    *blend = (Blend){choose_members(task, weights, kept), .track_count = tracks, .heeds_jumps = true};
    blend->weights = TRY_NEW(float, ((tracks + 1) * blend->members), error);
    for (size_t t = 0; t <= tracks && blend->weights; t++) {
        double total = 0;
        for (size_t m = 0; m < blend->members; m++)
            total += weights[t * task->count + kept[m]] + 1e-30;
        for (size_t m = 0; m < blend->members; m++)
            blend->weights[t * blend->members + m] =
                (float)((weights[t * task->count + kept[m]] + 1e-30) / total);
    }
    return blend->weights != NULL;
}

Blend blend_copy(const Blend *blend)
{
    Blend copy = *blend;
    copy.weights = g_memdup2(blend->weights, (blend->track_count + 1) * blend->members * sizeof(float));
    return copy;
}

void blend_transfer(Archive *archive, Blend *blend)
{
    archive_size(archive, &blend->members, BLEND_MAX_MEMBERS);
    archive_count(archive, &blend->track_count);
    ARCHIVE_ARRAY(archive, blend->weights, (blend->track_count + 1) * blend->members);
    if (archive->format >= 3)
        archive_bool(archive, &blend->heeds_jumps);
}

void blend_clear(Blend *blend)
{
    g_free(blend->weights);
    *blend = (Blend){0};
}
