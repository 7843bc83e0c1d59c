#include "core/models/intermittent/profile.h"

#include "core/base/integers.h"
#include "core/series/seasons.h"

/* With fewer series, what they share is mostly each one's own profile again. */
#define LEAST_SERIES 8
/* Relative to its series' mean. */
#define LARGEST_SIZE 10
#define LEAST_EVIDENCE 5

void profile_estimate(const double *residuals, size_t count, int64_t first, size_t period, double *effects)
{
    g_autofree double *counts = g_new(double, period);
    double total = 0, squares = 0, present = 0, between = 0, phases = 0;
    for (size_t start = 0, phase = season_phase(first, period); start < period; start++) {
        double sum = 0, seen = 0;
        for (size_t t = start; t < count; t += period) {
            double residual = isnan(residuals[t]) ? 0 : residuals[t];
            sum += residual;
            squares += residual * residual;
            seen += !isnan(residuals[t]);
        }
        effects[phase] = sum;
        counts[phase] = seen;
        total += sum;
        present += seen;
        between += sum * sum / MAX(seen, 1);
        phases += seen > 0;
        phase = phase + 1 == period ? 0 : phase + 1;
    }
    double mean = total / MAX(present, 1), signal = 0, noise = 0;
    if (phases > 1 && present >= 1.5 * phases) {
        noise = fmax(squares - between, 0) / (present - phases);
        signal = (between - total * mean - (phases - 1) * noise) / (present - present / phases);
    }
    for (size_t phase = 0; phase < period; phase++)
        effects[phase] = signal > 0 && counts[phase] > 0
                             ? (effects[phase] - counts[phase] * mean) / (counts[phase] + noise / signal)
                             : 0;
}

/* Over all series, for one step. */
typedef struct {
    double surprise, variance; /* of whether there was a sale */
    double sizes, sales;       /* each size relative to its series' mean */
} Totals;

static void add_series(const double *values, size_t count, Totals *totals)
{
    double present = 0, sales = 0, sum = 0;
    for (size_t t = 0; t < count; t++) {
        if (values[t] < 0)
            return;
        present += !isnan(values[t]);
        sales += values[t] > 0;
        sum += values[t] > 0 ? values[t] : 0;
    }
    for (size_t t = 0; t < count && sales > 0; t++) {
        if (isnan(values[t]))
            continue;
        double chance = sales / present;
        totals[t].surprise += (values[t] > 0) - chance;
        totals[t].variance += chance * (1 - chance);
        totals[t].sizes += fmin(values[t] / sum * sales, LARGEST_SIZE);
        totals[t].sales += values[t] > 0;
    }
}

/* Growth would otherwise pass for a season that rises through its cycle. */
static void remove_line(double *values, size_t count)
{
    double present = 0, times = 0, squares = 0, sum = 0, products = 0;
    for (size_t t = 0; t < count; t++) {
        if (isnan(values[t]))
            continue;
        present++;
        times += (double)t;
        squares += (double)t * (double)t;
        sum += values[t];
        products += (double)t * values[t];
    }
    double slope = present > 1 ? (products - times * sum / present) / (squares - times * times / present) : 0;
    for (size_t t = 0; t < count; t++)
        values[t] -= slope * (double)t;
}

/* Fills odds[steps] and sizes[steps] for the steps before the latest split, and returns the first one's
 * index. */
static int64_t average_series(const FitTask *task, size_t steps, double *odds, double *sizes)
{
    const Panel *panel = task->panel;
    int64_t end = INT64_MIN;
    for (size_t t = 0; t < panel->track_count; t++)
        end = panel_is_target(panel, &panel->tracks[t]) ? MAX(end, task->splits[t]) : end;
    int64_t first = end - (int64_t)steps;
    g_autofree Totals *totals = g_new0(Totals, steps);
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        int64_t from = MAX(first, track->first);
        if (panel_is_target(panel, track) && task->splits[t] > from)
            add_series(track->values + (from - track->first), (size_t)(task->splits[t] - from),
                       totals + (from - first));
    }
    for (size_t t = 0; t < steps; t++) {
        odds[t] = totals[t].variance > 0 ? totals[t].surprise / totals[t].variance : NAN;
        sizes[t] = totals[t].sales > 0 ? totals[t].sizes / totals[t].sales - 1 : NAN;
    }
    remove_line(odds, steps);
    remove_line(sizes, steps);
    return first;
}

/* The period that is best supported, if one is beyond doubt; or else 1. */
static size_t find_period(const double *values, size_t count)
{
    for (; count > 0 && isnan(*values); count--)
        values++;
    size_t best = 1;
    double most = LEAST_EVIDENCE;
    for (size_t period = 2; period <= count / 3; period++) {
        double evidence = season_evidence(values, count, period);
        if (evidence > most) {
            /* A multiple fits as well as the period itself, so what follows must do clearly better. */
            most = 1.1 * evidence;
            best = period;
        }
    }
    return best;
}

/* The steps are the observations, not the series: a shock that hits every series once is no season. */
SharedProfile shared_profile_fit(const FitTask *task, size_t period, size_t steps)
{
    if (period == 1 || task->shape.series < LEAST_SERIES)
        return (SharedProfile){1, g_new0(double, 1), g_new0(double, 1)};
    g_autofree double *odds = g_new(double, steps), *sizes = g_new(double, steps);
    int64_t first = average_series(task, steps, odds, sizes);
    period = period ? period : find_period(odds, steps);
    SharedProfile profile = {period, g_new(double, period), g_new(double, period)};
    profile_estimate(odds, steps, first, period, profile.odds);
    profile_estimate(sizes, steps, first, period, profile.sizes);
    return profile;
}
