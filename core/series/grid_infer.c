/* Finds a grid's period from a sample of the newest points. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/series/grid_hours.h"
#include "core/series/grid_labels.h"
#include "core/series/spacing.h"
#include "core/series/zone.h"

#define MOST_SERIES 2048
#define MOST_POINTS_OF_A_SERIES 1024
#define MOST_POINTS 65536
/* This many points in a row at a new spacing are a change of frequency. */
#define POINTS_OF_A_CHANGE 13

static const Period one_day = {PERIOD_DAYS, 1}, one_month = {PERIOD_MONTHS, 1}, no_period = {PERIOD_STEPS, 0};
static const Period half_month = {PERIOD_DAYS, 15};

typedef struct {
    const int64_t *times;
    size_t count;
} Run;

typedef struct {
    const Timeline *timeline;
    Run *runs; /* the newest points of each sampled series; none is empty */
    size_t run_count;
    int64_t *newest; /* those of them that place the labels */
    size_t newest_count;
    int64_t *scratch, *gaps; /* as long as `newest`, and as all runs */
} Sample;

static void sample_clear(Sample *sample)
{
    g_free(sample->runs);
    g_free(sample->newest);
    g_free(sample->scratch);
    g_free(sample->gaps);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sample, sample_clear)

static bool sample_take(Sample *sample, const Series *const *series, size_t count, GError **error)
{
    size_t taken = MIN(count, MOST_SERIES), each = MIN(MOST_POINTS / MAX(taken, 1), MOST_POINTS_OF_A_SERIES);
    sample->runs = TRY_NEW(Run, taken, error);
    sample->newest = TRY_NEW(int64_t, taken * GRID_LABEL_POINTS, error);
    sample->scratch = TRY_NEW(int64_t, taken * GRID_LABEL_POINTS, error);
    sample->gaps = TRY_NEW(int64_t, taken * each, error);
    if (!sample->runs || !sample->newest || !sample->scratch || !sample->gaps)
        return false;
    for (size_t i = 0; i < taken; i++) {
        const Series *one = series[i * count / taken];
        size_t length = MIN(one->count, each);
        if (length)
            sample->runs[sample->run_count++] = (Run){one->times + one->count - length, length};
        for (size_t k = MIN(length, GRID_LABEL_POINTS); k > 0; k--)
            sample->newest[sample->newest_count++] = one->times[one->count - k];
    }
    return sample->run_count || FAIL(error, ERROR_UNPROCESSABLE, "there are no points yet; post some first");
}

static Grid place_grid(const Sample *sample, Period period)
{
    Grid grid = grid_on_boundaries(sample->timeline, period, sample->newest[0]);
    grid_place_labels(&grid, sample->newest, sample->newest_count, sample->scratch);
    return grid;
}

/* In cells of `grid`, or in time if it is NULL. They last until the next call. */
static Gaps measure_gaps(const Sample *sample, const Grid *grid)
{
    Gaps gaps = {sample->gaps, 0};
    for (const Run *run = sample->runs; run < sample->runs + sample->run_count; run++) {
        for (size_t i = 1; i < run->count; i++) {
            int64_t from = run->times[i - 1], to = run->times[i];
            gaps.values[gaps.count++] = grid ? grid_index(grid, to) - grid_index(grid, from) : to - from;
        }
    }
    integers_sort(gaps.values, gaps.count);
    return gaps;
}

/* Whether nearly every series has nearly all its points on one day of the month, and one in a month. */
static bool keeps_day_of_month(const Sample *sample)
{
    Grid months = place_grid(sample, one_month);
    size_t kept = 0, count = 0;
    for (const Run *run = sample->runs; run < sample->runs + sample->run_count; run++) {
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
static bool skips_weekends(const Sample *sample, const Grid *days)
{
    bool long_enough = false;
    for (const Run *run = sample->runs; run < sample->runs + sample->run_count; run++) {
        for (size_t i = 0; i < run->count; i++)
            if (day_to_weekday(grid_index(days, run->times[i])) > 4)
                return false;
        int64_t first = grid_index(days, run->times[0]), last = grid_index(days, run->times[run->count - 1]);
        long_enough |= run->count >= 8 && last - first + day_to_weekday(first) >= 14;
    }
    return long_enough;
}

/* For points that are about a day apart or more. */
static Period calendar_period(const Sample *sample)
{
    Grid days = place_grid(sample, one_day);
    Gaps gaps = measure_gaps(sample, &days);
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
static Period period_by_alignment(const Sample *sample)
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

/* With a count of 0 if the points show none. */
static Period find_period(const Sample *sample)
{
    Gaps gaps = measure_gaps(sample, NULL);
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

/* The period of the newest points, where they have plainly left that of the older ones. The sample then
 * keeps only those. */
static Period find_current_period(Sample *sample)
{
    Period usual = find_period(sample);
    g_autofree Run *runs = g_memdup2(sample->runs, sample->run_count * sizeof *runs);
    Sample recent = *sample;
    recent.runs = runs;
    bool has_older = false;
    for (Run *run = runs; run < runs + sample->run_count; run++) {
        size_t older = run->count - MIN(run->count, POINTS_OF_A_CHANGE);
        *run = (Run){run->times + older, run->count - older};
        has_older |= older > 0;
    }
    Period current =
        has_older && usual.count && usual.unit != PERIOD_STEPS ? find_period(&recent) : no_period;
    if (!current.count || fabs(log(period_length(current) / period_length(usual))) < log(1.9))
        return usual;
    Grid grid = place_grid(&recent, current);
    Gaps gaps = measure_gaps(&recent, &grid);
    if (gaps.values[0] != 1 || gaps.values[gaps.count - 1 - gaps.count / 20] != 1)
        return usual;
    memcpy(sample->runs, runs, sample->run_count * sizeof *runs);
    return current;
}

/* Sets `grid` if the points keep to two days of the month, give or take a long weekend. */
static bool keeps_two_days_of_month(const Sample *sample, Grid *grid)
{
    Gaps gaps = measure_gaps(sample, NULL);
    if (sample->timeline->counts_steps || gaps.count < 5 || llabs(gaps_median(gaps) - 15 * DAY) > 3 * DAY)
        return false;
    Grid days = place_grid(sample, one_day);
    gaps = measure_gaps(sample, &days);
    if (gaps_exact_spacing(gaps) || fabs(gaps_rough_spacing(gaps) - (double)MEAN_MONTH / DAY / 2) > 0.7)
        return false;
    Grid halves = place_grid(sample, half_month);
    grid_place_twice_a_month(&halves, sample->newest, sample->newest_count);
    size_t kept = 0;
    for (const int64_t *time = sample->newest; time < sample->newest + sample->newest_count; time++)
        kept += llabs(grid_time(&halves, grid_index(&halves, *time)) - *time) < 7 * DAY / 2;
    if (10 * kept < 9 * sample->newest_count)
        return false;
    *grid = halves;
    return true;
}

/* Whether more than a few points would share a cell. */
static bool crowds(const Sample *sample, const Grid *grid)
{
    Gaps gaps = measure_gaps(sample, grid);
    return gaps.count && gaps.values[gaps.count / 20] == 0;
}

static Grid stated_grid(const Sample *sample, Period stated, Period native)
{
    Gaps gaps = measure_gaps(sample, NULL);
    bool irregular = gaps.count && !native.count;
    if (irregular)
        native = (Period){PERIOD_MICROSECONDS, gaps_median(gaps)};
    Grid grid = place_grid(sample, stated);
    /* Days are finer than business days only if some fall on weekends, and then they crowd. */
    bool are_days = stated.unit == PERIOD_BUSINESS_DAYS && native.unit == PERIOD_DAYS;
    bool finer = gaps.count && !are_days && period_length(stated) > 1.05 * period_length(native);
    if (irregular || finer || crowds(sample, &grid)) {
        grid = grid_on_boundaries(sample->timeline, stated, sample->newest[0]);
        grid.folds = true;
        grid.native = native;
    }
    return grid;
}

static bool check_stated(const Timeline *timeline, Period stated, GError **error)
{
    char text[PERIOD_TEXT_SIZE];
    if (stated.count <= 0)
        return FAIL(error, ERROR_UNPROCESSABLE, "the frequency must be more than 0");
    if (timeline->counts_steps == (stated.unit == PERIOD_STEPS))
        return true;
    return FAIL(error, ERROR_UNPROCESSABLE, "the frequency %s does not suit this dataset, which %s",
                period_format(stated, text),
                timeline->counts_steps ? "counts steps; give a whole number of them"
                                       : "has dates and times; give a unit, as in 5m, 1h or 1d");
}

bool grid_infer(const Timeline *timeline, const Series *const *series, size_t count, const Period *stated,
                Grid *grid, GError **error)
{
    g_auto(Sample) sample = {.timeline = timeline};
    if ((stated && !check_stated(timeline, *stated, error)) || !sample_take(&sample, series, count, error))
        return false;
    bool may_halve = !stated || (stated->unit == half_month.unit && stated->count == half_month.count);
    if (may_halve && keeps_two_days_of_month(&sample, grid))
        return true;
    Period native = find_current_period(&sample);
    if (!stated && !native.count)
        return FAIL(error, ERROR_UNPROCESSABLE, "%s",
                    sample.newest_count > sample.run_count
                        ? "the times show no regular spacing; state a frequency, such as 1h or 1d, to fold "
                          "them into steps, or the frequency \"irregular\" to use each at its own time"
                        : "one point does not show how far apart points are; state a frequency, such as 1h "
                          "or 1d");
    *grid = stated ? stated_grid(&sample, *stated, native) : place_grid(&sample, native);
    if (!stated) {
        grid_skip_closed(grid, series, count);
    } else if (grid->folds && native.count && native.unit != PERIOD_BUSINESS_DAYS) {
        Grid fine = place_grid(&sample, native);
        grid->timetable = grid_find_timetable(&fine, series, count);
    }
    return true;
}

/* Points that do keep a spacing get that one, however odd. The sample must have a gap. */
static Period usual_period(const Sample *sample)
{
    Period native = find_period(sample);
    Gaps gaps = measure_gaps(sample, NULL);
    double usual = gaps_usual_length(gaps);
    bool is_kept = native.unit >= PERIOD_DAYS || native.count == gaps_exact_spacing(gaps);
    if (is_kept && native.count && fabs(log(usual / period_length(native))) < log(1.5))
        return native;
    return period_round(usual, sample->timeline->counts_steps);
}

bool grid_infer_irregular(const Timeline *timeline, const Series *const *series, size_t count,
                          const Period *stated, Grid *grid, GError **error)
{
    g_auto(Sample) sample = {.timeline = timeline};
    if (!sample_take(&sample, series, count, error))
        return false;
    if (!stated && sample.newest_count == sample.run_count)
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "one point does not show how far apart points are; post more");
    *grid = grid_on_boundaries(timeline, stated ? *stated : usual_period(&sample), sample.newest[0]);
    grid->folds = true;
    return true;
}
