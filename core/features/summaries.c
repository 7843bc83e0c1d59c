#include "core/features/summaries.h"

#include <math.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/statistics.h"

#define SAMPLED_CASES 501
/* A shorter window would seldom hold this many points of even the busiest field. */
#define LEAST_POINTS 2
#define HALF_LIVES_IN_WINDOW 4
/* Charts up to this size are sorted without an allocation. */
#define SHORT_CHART 256

enum { LAST, SINCE };
enum {
    COUNT,
    MEAN,
    DEVIATION,
    MINIMUM,
    MAXIMUM,
    Q25,
    MEDIAN,
    Q75,
    SKEWNESS,
    SLOPE,
    FIRST,
    EW_MEAN,
    EW_DEVIATION
};

static const struct {
    const char *key, *words;
} statistics[SUMMARY_OF_WINDOW] = {
    [COUNT] = {"count", "count"},
    [MEAN] = {"mean", "mean"},
    [DEVIATION] = {"std", "deviation"},
    [MINIMUM] = {"min", "minimum"},
    [MAXIMUM] = {"max", "maximum"},
    [Q25] = {"q25", "lower quartile"},
    [MEDIAN] = {"median", "median"},
    [Q75] = {"q75", "upper quartile"},
    [SKEWNESS] = {"skew", "skewness"},
    [SLOPE] = {"slope", "slope"},
    [FIRST] = {"first", "first value"},
    [EW_MEAN] = {"ewmean", "exponentially weighted mean"},
    [EW_DEVIATION] = {"ewstd", "exponentially weighted deviation"},
};

typedef struct {
    int64_t size;
    const char *symbol, *name;
    int64_t round[16]; /* the multiples that make a window, up to a 0; none for 1, 2, 5, 10, 20 and so on */
} TimeUnit;

static const TimeUnit step_unit = {1, "steps", "step", {0}};
static const TimeUnit clock_units[] = {
    {1, "us", "microsecond", {0}},
    {G_TIME_SPAN_MILLISECOND, "ms", "millisecond", {0}},
    {G_TIME_SPAN_SECOND, "s", "second", {2, 5, 10, 15, 30, 60}},
    {G_TIME_SPAN_MINUTE, "min", "minute", {2, 5, 10, 15, 30, 60}},
    {G_TIME_SPAN_HOUR, "h", "hour", {2, 3, 6, 12, 24}},
    {G_TIME_SPAN_DAY, "d", "day", {2, 3, 7, 14, 28, 56, 91, 182, 365, 730, 1826, 3652, 7305, 18262, 36525}},
};

/* The largest of which `length` holds two. */
static const TimeUnit *unit_of(const Summaries *summaries, int64_t length)
{
    size_t u = G_N_ELEMENTS(clock_units) - 1;
    while (u > 0 && length < 2 * clock_units[u].size)
        u--;
    return summaries->counts_steps ? &step_unit : &clock_units[u];
}

static int64_t round_length(const Summaries *summaries, double length)
{
    const TimeUnit *unit = unit_of(summaries, (int64_t)length);
    double wanted = fmax(length / (double)unit->size, 1), decade = pow(10, floor(log10(wanted))), best = 1;
    const int64_t decimal[] = {1, 2, 5, 10, 0};
    for (const int64_t *round = unit->round[0] ? unit->round : decimal; *round; round++) {
        double candidate = (double)*round * (unit->round[0] ? 1 : decade);
        best = fabs(log(candidate / wanted)) < fabs(log(best / wanted)) ? candidate : best;
    }
    return (int64_t)best * unit->size;
}

/* The median span of the cases that have one, and the median count of their busiest field. */
static void measure_cases(const Cases *cases, double *span, double *points)
{
    double spans[SAMPLED_CASES], counts[SAMPLED_CASES];
    size_t found = 0, sampled = MIN(cases->count, SAMPLED_CASES);
    for (size_t k = 0; k < sampled; k++) {
        const Case *one = &cases->cases[k * cases->count / sampled];
        spans[found] = counts[found] = 0;
        for (size_t f = 0; f < cases->field_count; f++) {
            Chart chart = case_chart_in_span(one, f);
            spans[found] = fmax(spans[found], chart.count ? (double)(one->end - chart.times[0]) : 0);
            counts[found] = fmax(counts[found], (double)chart.count);
        }
        found += spans[found] > 0;
    }
    sort_doubles(spans, found);
    sort_doubles(counts, found);
    *span = found ? spans[found / 2] : 1;
    *points = found ? counts[found / 2] : 0;
}

Summaries summaries_choose(const Cases *cases)
{
    double span, points;
    measure_cases(cases, &span, &points);
    Summaries summaries = {cases->timeline.counts_steps, 1, {(int64_t)span}};
    /* Half the span, and then down in even ratios, which are wider where the points are many. */
    double ratio = fmax(3, sqrt(points / 2 / (3 * LEAST_POINTS)));
    for (int w = 1; w < SUMMARY_MOST_WINDOWS; w++) {
        int64_t length = round_length(&summaries, span / 2 / pow(ratio, w - 1));
        if (length < summaries.lengths[summaries.window_count - 1] &&
            points * (double)length >= LEAST_POINTS * span)
            summaries.lengths[summaries.window_count++] = length;
    }
    return summaries;
}

void summaries_transfer(Archive *archive, Summaries *summaries)
{
    archive_bool(archive, &summaries->counts_steps);
    archive_positive(archive, &summaries->window_count, SUMMARY_MOST_WINDOWS);
    ARCHIVE_VALUE(archive, summaries->lengths);
    for (size_t w = 0; w < summaries->window_count; w++)
        archive_require(archive, summaries->lengths[w] > 0 &&
                                     (w == 0 || summaries->lengths[w] < summaries->lengths[w - 1]));
}

/* Merges `added` values into the `count` sorted ones that end at `end`, so that each is sorted only once. */
static void sort_in(const double *values, size_t added, size_t count, double *end, double *scratch)
{
    memcpy(scratch, values, added * sizeof *values);
    sort_doubles(scratch, added);
    const double *old = end - count;
    double *out = end - count - added;
    for (size_t k = 0; k < added;)
        *out++ = old < end && *old < scratch[k] ? *old++ : scratch[k++];
}

/* Sums are taken about the newest point, so that a large level or date costs no precision, and a constant
 * has a deviation of exactly 0. */
static void add_moments(Chart window, double unit, double *out)
{
    double count = (double)window.count, last = window.values[window.count - 1], mean = 0, mean_time = 0;
    int64_t newest = window.times[window.count - 1];
    for (size_t k = 0; k < window.count; k++) {
        mean += window.values[k] - last;
        mean_time += (double)(window.times[k] - newest);
    }
    mean /= count;
    mean_time /= count;
    double squares = 0, cubes = 0, products = 0, time_squares = 0;
    for (size_t k = 0; k < window.count; k++) {
        double value = window.values[k] - last - mean, time = (double)(window.times[k] - newest) - mean_time;
        squares += value * value;
        cubes += value * value * value;
        products += value * time;
        time_squares += time * time;
    }
    out[MEAN] = last + mean;
    if (window.count < 2)
        return;
    out[DEVIATION] = sqrt(squares / count);
    out[SLOPE] = products / time_squares * unit;
    if (window.count > 2)
        out[SKEWNESS] =
            squares > 0 ? count * sqrt(count - 1) / (count - 2) * cubes / (squares * sqrt(squares)) : 0;
}

static void add_weighted(Chart window, int64_t length, double *out)
{
    double last = window.values[window.count - 1], total = 0, sum = 0, squares = 0;
    double rate = HALF_LIVES_IN_WINDOW / (double)length;
    for (size_t k = 0; k < window.count; k++) {
        double weight = exp2(rate * (double)(window.times[k] - window.times[window.count - 1]));
        double value = window.values[k] - last;
        total += weight;
        sum += weight * value;
        squares += weight * value * value;
    }
    double mean = sum / total, variance = squares / total - mean * mean;
    out[EW_MEAN] = last + mean;
    out[EW_DEVIATION] = window.count < 2 ? NAN : variance < 0 ? 0 : sqrt(variance);
}

static void add_order(const double *sorted, size_t count, double *out)
{
    out[MINIMUM] = sorted[0];
    out[Q25] = sorted_quantile(sorted, count, 0.25);
    out[MEDIAN] = sorted_quantile(sorted, count, 0.5);
    out[Q75] = sorted_quantile(sorted, count, 0.75);
    out[MAXIMUM] = sorted[count - 1];
}

bool summaries_compute(const Summaries *summaries, const Chart *chart, int64_t end, double *out,
                       GError **error)
{
    size_t count = chart->count, width = summaries_width(summaries), sorted = 0;
    double room[2 * SHORT_CHART], unit = (double)unit_of(summaries, summaries->lengths[0])->size;
    g_autofree double *more = count > SHORT_CHART ? TRY_NEW(double, 2 * count, error) : NULL;
    double *middle = count > SHORT_CHART ? more : room;
    if (!middle)
        return false;
    middle += count;
    for (size_t c = 0; c < width; c++)
        out[c] = NAN;
    for (size_t w = summaries->window_count; w-- > 0;) {
        double *own = out + SUMMARY_OF_FIELD + w * SUMMARY_OF_WINDOW;
        size_t from = w && count ? times_count_until(chart->times, count, end - summaries->lengths[w]) : 0;
        own[COUNT] = (double)(count - from);
        if (from == count)
            continue;
        Chart window = {count - from, chart->times + from, chart->values + from};
        sort_in(window.values, window.count - sorted, sorted, middle, middle);
        sorted = window.count;
        add_order(middle - sorted, sorted, own);
        add_moments(window, unit, own);
        add_weighted(window, summaries->lengths[w], own);
        own[FIRST] = window.values[0];
        out[LAST] = chart->values[count - 1];
        out[SINCE] = (double)(end - chart->times[count - 1]) / unit;
    }
    for (size_t c = 0; c < width; c++)
        out[c] = isinf(out[c]) ? NAN : out[c];
    return true;
}

static char *length_text(const Summaries *summaries, size_t window, const char *space)
{
    const TimeUnit *unit = unit_of(summaries, summaries->lengths[window]);
    while (summaries->lengths[window] % unit->size)
        unit--;
    return g_strdup_printf("%" G_GINT64_FORMAT "%s%s", summaries->lengths[window] / unit->size, space,
                           unit->symbol);
}

char *summaries_describe(const Summaries *summaries, const char *field, size_t column)
{
    const char *unit = unit_of(summaries, summaries->lengths[0])->name;
    if (column < SUMMARY_OF_FIELD)
        return column == LAST ? g_strdup_printf("last value of %s", field)
                              : g_strdup_printf("%ss since the last value of %s", unit, field);
    size_t window = (column - SUMMARY_OF_FIELD) / SUMMARY_OF_WINDOW;
    size_t statistic = (column - SUMMARY_OF_FIELD) % SUMMARY_OF_WINDOW;
    g_autofree char *length = length_text(summaries, window, " ");
    return g_strconcat(statistics[statistic].words, " of ", field, statistic == SLOPE ? " per " : "",
                       statistic == SLOPE ? unit : "", window ? " over the last " : " over its whole history",
                       window ? length : "", NULL);
}

char *summaries_short_name(const Summaries *summaries, const char *field, size_t column)
{
    if (column < SUMMARY_OF_FIELD)
        return g_strconcat(field, column == LAST ? "_last" : "_since", NULL);
    size_t window = (column - SUMMARY_OF_FIELD) / SUMMARY_OF_WINDOW;
    g_autofree char *length = length_text(summaries, window, "");
    return g_strjoin("_", field, statistics[(column - SUMMARY_OF_FIELD) % SUMMARY_OF_WINDOW].key,
                     window ? length : "all", NULL);
}
