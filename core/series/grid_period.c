#include "core/series/grid_period.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/series/grid_labels.h"
#include "core/series/zone.h"

/* This many points in a row at a new spacing are a change of frequency. */
#define POINTS_OF_A_CHANGE 13

static const Period one_day = {PERIOD_DAYS, 1}, one_month = {PERIOD_MONTHS, 1}, no_period = {PERIOD_STEPS, 0};
static const Period half_month = {PERIOD_DAYS, HALF_MONTH_DAYS};

/* Whether nearly every series has nearly all its points on one day of the month, and one in a month. */
static bool keeps_day_of_month(const GridSample *sample)
{
    Grid months = grid_sample_place(sample, one_month);
    size_t kept = 0, count = 0;
    for (const SampledRun *run = sample->runs; run < sample->runs + sample->run_count; run++) {
        Grid own = grid_align(&months, &(Series){.count = run->count, .times = (int64_t *)run->times});
        for (size_t i = 0; run->count > 1 && i < run->count; i++, count++)
            kept += llabs(grid_time(&own, grid_index(&own, run->times[i])) - run->times[i]) < DAY / 2;
    }
    return 10 * kept >= 9 * count;
}

static Period in_months(double count)
{
    int64_t months = llround(count);
    return months > 0 && (12 % months == 0 || months % 12 == 0) ? (Period){PERIOD_MONTHS, months} : one_month;
}

/* Whether no point falls on a weekend, and some series runs into a third week. */
static bool skips_weekends(const GridSample *sample, const Grid *days)
{
    bool long_enough = false;
    for (const SampledRun *run = sample->runs; run < sample->runs + sample->run_count; run++) {
        for (size_t i = 0; i < run->count; i++)
            if (day_to_weekday(grid_index(days, run->times[i])) > 4)
                return false;
        int64_t first = grid_index(days, run->times[0]), last = grid_index(days, run->times[run->count - 1]);
        long_enough |= run->count >= 8 && last - first + day_to_weekday(first) >= 14;
    }
    return long_enough;
}

/* For points that are about a day apart or more. */
static Period calendar_period(const GridSample *sample)
{
    Grid days = grid_sample_place(sample, one_day);
    Gaps gaps = grid_sample_gaps(sample, &days);
    if (gaps.values[gaps.count / 10] == 0)
        return no_period;
    int64_t exact = gaps_exact_spacing(gaps);
    bool monthly = gaps.values[gaps.count / 20] >= 20;
    bool near_months = gaps_fit(gaps, (double)MEAN_MONTH / DAY, 0.25);
    if (monthly && (keeps_day_of_month(sample) || (near_months && !exact))) {
        for (size_t i = 0; i < gaps.count; i++)
            gaps.values[i] = llround((double)gaps.values[i] * DAY / MEAN_MONTH);
        exact = gaps_exact_spacing(gaps);
        return in_months((double)(exact ? exact : gaps_common_divisor(gaps)));
    }
    if (!exact) {
        /* Only whole weeks and years are kept roughly; other uneven gaps are days without a point. */
        double rough = gaps_rough_spacing(gaps), weeks = round(rough / 7);
        if (rough > 80)
            return in_months(3 * round(rough * DAY / (3 * MEAN_MONTH)));
        exact = weeks >= 1 && fabs(rough - 7 * weeks) < 0.5 ? 7 * (int64_t)weeks : gaps_common_divisor(gaps);
    }
    return exact == 1 && skips_weekends(sample, &days) ? (Period){PERIOD_BUSINESS_DAYS, 1}
                                                       : (Period){PERIOD_DAYS, exact};
}

/* The round length that a jittered one stands for, which is less sure the fewer gaps it was taken from. */
static int64_t round_length(double length, size_t gap_count)
{
    static const int64_t units[] = {HOUR, MINUTE, SECOND, 100 * MILLISECOND, 10 * MILLISECOND, MILLISECOND};
    static const int64_t usual[] = {60, 30, 20, 15, 12, 10, 6, 5, 4, 3, 2, 1};
    double tolerance = (0.01 + 0.4 / (double)gap_count) * length, nearest = 0;
    for (size_t u = 0; u < G_N_ELEMENTS(units); u++)
        for (size_t i = 0; i < G_N_ELEMENTS(usual); i++)
            if (fabs((double)(usual[i] * units[u]) - length) < fabs(nearest - length))
                nearest = (double)(usual[i] * units[u]);
    if (fabs(nearest - length) <= tolerance)
        return (int64_t)nearest;
    for (size_t u = 0; u < G_N_ELEMENTS(units); u++)
        if (fabs(remainder(length, (double)units[u])) <= 0.005 * length)
            return llround(length / (double)units[u]) * units[u];
    return llround(length);
}

static Period fixed_period(Gaps gaps)
{
    int64_t length = gaps_exact_spacing(gaps), median = gaps_median(gaps),
            divisor = gaps_common_divisor(gaps);
    /* Gaps of 59, 60 and 61 seconds are jitter, not a sparse series of seconds. */
    if (!length && (median <= 5 * divisor || divisor % HOUR == 0))
        length = divisor;
    double rough = length ? 0 : gaps_rough_spacing(gaps);
    if (rough > 0)
        length = round_length(rough, gaps.count);
    if (!length && divisor >= 5 * MINUTE)
        length = divisor;
    return (Period){PERIOD_MICROSECONDS, length};
}

/* For series of one point each. */
static Period period_by_alignment(const GridSample *sample)
{
    bool firsts = true;
    for (size_t i = 0; i < sample->newest_count; i++) {
        int64_t clock = zone_clock(sample->timeline->zone, sample->newest[i]);
        if (clock % DAY)
            return no_period;
        firsts &= date_of_day(clock / DAY).day == 1;
    }
    return firsts ? one_month : one_day;
}

Period grid_find_period(const GridSample *sample)
{
    Gaps gaps = grid_sample_gaps(sample, NULL);
    if (sample->timeline->counts_steps)
        return (Period){PERIOD_STEPS, gaps.count > 1 ? gaps_common_divisor(gaps) : 1};
    if (gaps.count == 0)
        return period_by_alignment(sample);
    Period fixed = fixed_period(gaps);
    /* Local days of 23 and 25 hours have a divisor of an hour, which is no gap itself. */
    int64_t exact = gaps_exact_spacing(gaps), beyond_days = (exact + 2 * HOUR) % DAY;
    if (gaps_median(gaps) < 20 * HOUR || (exact && (beyond_days > 4 * HOUR || exact < 20 * HOUR)))
        return fixed;
    Period calendar = calendar_period(sample);
    return calendar.count ? calendar : fixed;
}

Period grid_find_current_period(GridSample *sample)
{
    Period usual = grid_find_period(sample);
    g_autofree SampledRun *runs = g_memdup2(sample->runs, sample->run_count * sizeof *runs);
    GridSample recent = *sample;
    recent.runs = runs;
    bool has_older = false;
    for (SampledRun *run = runs; run < runs + sample->run_count; run++) {
        size_t older = run->count - MIN(run->count, POINTS_OF_A_CHANGE);
        *run = (SampledRun){run->times + older, run->count - older};
        has_older |= older > 0;
    }
    Period current =
        has_older && usual.count && usual.unit != PERIOD_STEPS ? grid_find_period(&recent) : no_period;
    if (!current.count || fabs(log(period_length(current) / period_length(usual))) < log(1.9))
        return usual;
    Grid grid = grid_sample_place(&recent, current);
    Gaps gaps = grid_sample_gaps(&recent, &grid);
    if (gaps.values[0] != 1 || gaps.values[gaps.count - 1 - gaps.count / 20] != 1)
        return usual;
    memcpy(sample->runs, runs, sample->run_count * sizeof *runs);
    return current;
}

bool grid_find_twice_a_month(const GridSample *sample, Grid *grid)
{
    Gaps gaps = grid_sample_gaps(sample, NULL);
    if (sample->timeline->counts_steps || gaps.count < 5 || llabs(gaps_median(gaps) - 15 * DAY) > 3 * DAY)
        return false;
    Grid days = grid_sample_place(sample, one_day);
    gaps = grid_sample_gaps(sample, &days);
    if (gaps_exact_spacing(gaps) || fabs(gaps_rough_spacing(gaps) - (double)MEAN_MONTH / DAY / 2) > 0.7)
        return false;
    Grid halves = grid_sample_place(sample, half_month);
    grid_place_twice_a_month(&halves, sample->newest, sample->newest_count);
    size_t kept = 0;
    for (const int64_t *time = sample->newest; time < sample->newest + sample->newest_count; time++)
        kept += llabs(grid_time(&halves, grid_index(&halves, *time)) - *time) < 7 * DAY / 2;
    if (10 * kept < 9 * sample->newest_count)
        return false;
    *grid = halves;
    return true;
}
