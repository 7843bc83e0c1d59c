#include "core/series/seasons.h"

#include <math.h>
#include <string.h>

#include "core/base/statistics.h"

#define MOST_SERIES 64
#define MOST_STEPS 30000
/* Finding an unknown period costs a pass for each lag, so it looks at less. */
#define SEARCH_SERIES 8
#define SEARCH_STEPS 6000
#define LONGEST_PERIOD 1500
#define LONGEST_MULTIPLE 14

#define SUGGESTED_EVIDENCE 2.5
/* The best of many periods must clear a higher bar than one named beforehand. */
#define SEARCHED_EVIDENCE 5.0
#define FAIR_SHARE 0.15

void season_detrend(const double *values, size_t count, size_t period, double *out)
{
    double sum = 0, present = 0;
    size_t from = 0, to = 0;
    for (size_t t = 0; t < count; t++) {
        size_t start = MIN(t > period / 2 ? t - period / 2 : 0, count - period);
        for (; to < start + period; to++) {
            sum += isnan(values[to]) ? 0 : values[to];
            present += !isnan(values[to]);
        }
        for (; from < start; from++) {
            sum -= isnan(values[from]) ? 0 : values[from];
            present -= !isnan(values[from]);
        }
        out[t] = values[t] - sum / present;
    }
}

typedef struct {
    double *means; /* [period] */
    double between, within, lagged;
    size_t phases, present;
} Profile;

/* An analysis of variance by phase, of the detrended values. */
static Profile profile_of(const double *values, size_t count, size_t period)
{
    g_autofree double *rest = g_new(double, count);
    season_detrend(values, count, period, rest);
    Profile profile = {.means = g_new0(double, period)};
    double total = 0;
    for (size_t phase = 0; phase < period; phase++) {
        double sum = 0, present = 0;
        for (size_t t = phase; t < count; t += period) {
            sum += isnan(rest[t]) ? 0 : rest[t];
            present += !isnan(rest[t]);
        }
        if (present == 0)
            continue;
        profile.means[phase] = sum / present;
        profile.between += sum * sum / present;
        profile.phases++;
        profile.present += (size_t)present;
        total += sum;
    }
    profile.between -= total * total / (double)MAX(profile.present, 1);
    double previous = 0;
    for (size_t t = 0, phase = 0; t < count; t++, phase = phase + 1 == period ? 0 : phase + 1) {
        double residual = isnan(rest[t]) ? 0 : rest[t] - profile.means[phase];
        profile.within += residual * residual;
        profile.lagged += residual * previous;
        previous = residual;
    }
    return profile;
}

double season_evidence(const double *values, size_t count, size_t period)
{
    if (period < 2 || count < 2 * period)
        return 0;
    Profile profile = profile_of(values, count, period);
    g_free(profile.means);
    if (profile.phases < 2 || profile.present <= profile.phases || !(profile.between > 0))
        return 0;
    double within = profile.within + 1e-12 * profile.between;
    double freedom = (double)(profile.phases - 1), spare = (double)(profile.present - profile.phases);
    double ratio = (profile.between / freedom) / (within / spare);
    /* Smooth residuals hold fewer independent values. The cube root makes the ratio near normal (Paulson). */
    double smoothness = pow(profile.lagged / within, 2), share = (1 - smoothness) / (1 + smoothness);
    double a = 2 / (9 * fmax(freedom * share, 1)), b = 2 / (9 * fmax(spare * share, spare / freedom));
    double root = cbrt(ratio);
    return ((1 - b) * root - (1 - a)) / sqrt(a + b * root * root);
}

typedef struct {
    double *values[MOST_SERIES];
    size_t lengths[MOST_SERIES];
    size_t count;
} Sample;

/* Brings values to a range of about 1, and a spike, which would drown any season, back near the rest. */
static void standardise(double *values, size_t count, const Track *track)
{
    g_autofree double *sorted = g_new(double, count);
    size_t present = 0;
    for (size_t t = 0; t < count; t++)
        if (!isnan(values[t]))
            sorted[present++] = values[t];
    sort_doubles(sorted, present);
    double low = sorted[present / 20], range = sorted[present - 1 - present / 20] - low;
    for (size_t t = 0; t < count; t++)
        values[t] = range > 0 ? CLAMP((values[t] - low) / range, -2, 3) : (values[t] - low) / track->scale;
}

static void sample_take(Sample *sample, const Panel *panel)
{
    size_t series = 0;
    for (size_t t = 0; t < panel->track_count; t++)
        series += panel_is_target(panel, &panel->tracks[t]);
    size_t skip = series / MOST_SERIES + 1;
    for (size_t t = 0, seen = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        if (!panel_is_target(panel, track) || seen++ % skip != 0)
            continue;
        size_t length = MIN(track->length, MOST_STEPS);
        double *values = g_new(double, length);
        track_copy(track, track_end(track) - (int64_t)length, length, values);
        standardise(values, length, track);
        sample->values[sample->count] = values;
        sample->lengths[sample->count++] = length;
    }
}

static void sample_remove_season(Sample *sample, size_t period)
{
    for (size_t s = 0; s < sample->count; s++) {
        if (period < 2 || sample->lengths[s] < 2 * period)
            continue;
        g_autofree double *means = profile_of(sample->values[s], sample->lengths[s], period).means;
        for (size_t t = 0; t < sample->lengths[s]; t++) {
            double rest = sample->values[s][t] - means[t % period];
            /* What rounding leaves of an exact cycle is periodic too, and must not pass for a second one. */
            sample->values[s][t] = round(rest * 1e6) / 1e6;
        }
    }
}

/* The evidence that a fair share of the series reach. */
static double sample_evidence(const Sample *sample, size_t period, size_t most_series)
{
    double evidence[MOST_SERIES];
    size_t count = 0;
    for (size_t s = 0; s < sample->count; s += sample->count / (most_series + 1) + 1)
        evidence[count++] = season_evidence(sample->values[s], sample->lengths[s], period);
    return quantile_of(evidence, count, 1 - FAIR_SHARE);
}

/* Adds the autocorrelation of the series' newest steps at lags below `lags`. */
static void add_autocorrelation(const double *values, size_t length, size_t lags, double *sums)
{
    size_t count = MIN(length, SEARCH_STEPS);
    g_autofree double *rest = g_new(double, count);
    season_detrend(values + length - count, count, MIN(count, 2 * lags), rest);
    for (size_t t = 0; t < count; t++)
        rest[t] = isnan(rest[t]) ? 0 : rest[t];
    double power = dot_product(rest, rest, count);
    for (size_t lag = 0; lag < MIN(lags, count) && power > 0; lag++)
        sums[lag] += dot_product(rest, rest + lag, count - lag) / power;
}

/* The shortest lag at which the autocorrelation climbs back nearly as far as it does anywhere; 0 if none. */
static size_t find_peak(const Sample *sample)
{
    size_t lags = 0;
    for (size_t s = 0; s < sample->count; s++)
        lags = MAX(lags, MIN(sample->lengths[s] / 3, LONGEST_PERIOD) + 2);
    double sums[LONGEST_PERIOD + 2] = {0}, climbs[LONGEST_PERIOD + 2] = {0}, highest = 0;
    for (size_t s = 0; s < sample->count; s += sample->count / (SEARCH_SERIES + 1) + 1)
        add_autocorrelation(sample->values[s], sample->lengths[s], lags, sums);
    for (size_t lag = 2; lag + 1 < lags; lag++) {
        double trough = sums[lag], peak = sums[lag];
        for (size_t k = (lag + 1) / 2; k < lag; k++)
            trough = fmin(trough, sums[k]);
        for (size_t k = lag - lag / 4; k <= MIN(lag + MAX(lag / 4, 1), lags - 1); k++)
            peak = fmax(peak, sums[k]);
        climbs[lag] = sums[lag] >= peak ? sums[lag] - trough : 0;
        highest = fmax(highest, climbs[lag]);
    }
    for (size_t lag = 2; lag + 1 < lags; lag++)
        if (climbs[lag] > 0.6 * highest)
            return lag;
    return 0;
}

/* The best supported of the periods from `from` to `to`; 0 if none is beyond doubt. */
static size_t best_period(const Sample *sample, size_t from, size_t to, size_t step)
{
    size_t best = 0;
    double most = SEARCHED_EVIDENCE;
    for (size_t period = from; period <= to; period += step) {
        double evidence = sample_evidence(sample, period, SEARCH_SERIES);
        if (evidence > most) {
            most = evidence;
            best = period;
        }
    }
    return best;
}

/* Slow swings can lift the autocorrelation most at a multiple of the true period. Removes the best supported
 * whole fraction of `period` from the sample, and returns it if little of `period` is left. */
static size_t reduce_period(Sample *sample, size_t period)
{
    size_t best = period;
    double most = sample_evidence(sample, period, SEARCH_SERIES);
    for (size_t parts = 2; parts <= LONGEST_MULTIPLE; parts++) {
        double evidence = period % parts ? 0 : sample_evidence(sample, period / parts, SEARCH_SERIES);
        if (evidence > most) {
            most = evidence;
            best = period / parts;
        }
    }
    if (best == period)
        return period;
    sample_remove_season(sample, best);
    return sample_evidence(sample, period, SEARCH_SERIES) < fmax(SUGGESTED_EVIDENCE, most / 10) ? best
                                                                                                : period;
}

static size_t search(Sample *sample, size_t *seasons)
{
    size_t peak = find_peak(sample), doubt = peak / 24 + (peak > 8);
    seasons[0] = peak ? best_period(sample, peak - doubt, peak + doubt, 1) : 0;
    if (!seasons[0])
        return 0;
    seasons[0] = reduce_period(sample, seasons[0]);
    sample_remove_season(sample, seasons[0]);
    seasons[1] = best_period(sample, 2 * seasons[0], LONGEST_MULTIPLE * seasons[0], seasons[0]);
    return seasons[1] ? 2 : 1;
}

size_t seasons_find(const Panel *panel, size_t seasons[GRID_MAX_SEASONS])
{
    Sample sample = {0};
    sample_take(&sample, panel);
    size_t suggested[GRID_MAX_SEASONS], count = 0;
    size_t suggestions = sample.count ? grid_seasons(&panel->layout->grid, suggested) : 0;
    for (size_t k = 0; k < suggestions; k++) {
        if (sample_evidence(&sample, suggested[k], MOST_SERIES) < SUGGESTED_EVIDENCE)
            continue;
        seasons[count++] = suggested[k];
        sample_remove_season(&sample, suggested[k]);
    }
    if (count == 0 && sample.count)
        count = search(&sample, seasons);
    for (size_t s = 0; s < sample.count; s++)
        g_free(sample.values[s]);
    return count;
}
