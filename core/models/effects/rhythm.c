#include "core/models/effects/rhythm.h"

#include "core/base/statistics.h"
#include "core/series/calendar.h"
#include "core/series/spikes.h"
#include "core/series/zone.h"

#define LONGEST_SEASON 2100

Rhythm rhythm_of(const FitTask *task)
{
    const FitShape *shape = &task->shape;
    Rhythm rhythm = {shape->horizon, .seasons = {1, 1}};
    Period period = task->panel->layout->grid.period;
    double per_day = period.unit == PERIOD_STEPS ? 0 : (double)DAY / period_length(period);
    for (size_t s = 0; s < MIN(shape->season_count, 2) && shape->seasons[s] <= LONGEST_SEASON; s++) {
        rhythm.seasons[s] = shape->seasons[s];
        if (per_day == floor(per_day) && per_day <= EFFECT_MOST_DAY_STEPS &&
            (double)shape->seasons[s] == 7 * per_day)
            rhythm.day_steps = (size_t)per_day;
    }
    return rhythm;
}

void rhythm_transfer(Archive *archive, Rhythm *rhythm)
{
    archive_horizon(archive, &rhythm->horizon, MODEL_MAX_HORIZON);
    for (size_t s = 0; s < G_N_ELEMENTS(rhythm->seasons); s++)
        archive_positive(archive, &rhythm->seasons[s], MODEL_MAX_LOOKBACK);
    archive_size(archive, &rhythm->day_steps, EFFECT_MOST_DAY_STEPS);
}

void rhythm_places(const Rhythm *rhythm, const Grid *grid, int64_t first, size_t count, size_t *places)
{
    for (size_t t = 0; t < count; t++) {
        if (rhythm->day_steps == 1 && t > 0) {
            places[t] = places[t - 1] == 6 ? 0 : places[t - 1] + 1;
            continue;
        }
        int64_t clock = zone_clock(grid->timeline.zone, grid_time(grid, first + (int64_t)t));
        int64_t day = floor_divide(clock, DAY);
        places[t] = (size_t)day_to_weekday(day) * rhythm->day_steps +
                    (size_t)((clock - day * DAY) * (int64_t)rhythm->day_steps / DAY);
    }
}

/* A spike stays where a known covariate is out of the ordinary too: it is then the very effect. */
static void blank_spikes(const Rhythm *rhythm, const Surroundings *around, double *values)
{
    const Layout *layout = around->panel->layout;
    size_t count = around->back, seasons = (rhythm->seasons[0] > 1) + (rhythm->seasons[1] > 1);
    g_autofree double *whole = g_memdup2(values, count * sizeof *values);
    if (!spikes_blank(values, count, rhythm->seasons, seasons))
        return;
    g_autofree double *known = g_new(double, count);
    for (size_t c = layout->channel_count - layout->known_count; c < layout->channel_count; c++) {
        origin_history(around->panel, &around->origin, c, count, known);
        Bulk bulk = bulk_measure(known, count);
        double margin = (bulk.high - bulk.low) / 2;
        for (size_t t = 0; t < count; t++)
            if (known[t] > bulk.high + margin || known[t] < bulk.low - margin)
                values[t] = whole[t];
    }
}

static void measure_week(const Rhythm *rhythm, const Surroundings *around, const double *values, double unit,
                         double *week)
{
    size_t length = rhythm_week(rhythm);
    g_autofree size_t *places = g_new(size_t, around->back);
    g_autofree double *seen = g_new0(double, length);
    rhythm_places(rhythm, &around->origin.track->grid, surroundings_first(around), around->back, places);
    double sum = 0, present = 0;
    for (size_t t = 0; t < around->back; t++) {
        if (isnan(values[t]))
            continue;
        week[places[t]] += values[t];
        seen[places[t]]++;
        sum += values[t];
        present++;
    }
    /* One more value, at the mean, steadies a place that is seldom seen. */
    for (size_t p = 0; p < length; p++)
        week[p] = (week[p] - seen[p] * sum / present) / (seen[p] + 1) / unit;
}

double effect_target_read(const Rhythm *rhythm, const Surroundings *around, double *values, double *week)
{
    origin_history(around->panel, &around->origin, around->origin.track->channel, around->back, values);
    blank_spikes(rhythm, around, values);
    for (size_t p = 0; p < rhythm_week(rhythm); p++)
        week[p] = 0;
    double unit = mean_change(values, around->back, rhythm->seasons[0], NULL);
    unit = unit > 0 ? unit : mean_change(values, around->back, 1, NULL);
    if (!isnormal(unit))
        return 0;
    if (rhythm->day_steps)
        measure_week(rhythm, around, values, unit, week);
    return unit;
}
