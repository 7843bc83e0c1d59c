#include "core/models/outcome/heuristics.h"

#include "core/base/statistics.h"
#include "core/models/additive/additive.h"
#include "core/models/arima/arima.h"
#include "core/models/ets/ets.h"
#include "core/models/outcome/field_choice.h"
#include "core/models/outcome/table_loss.h"
#include "core/models/outcome/trees.h"

#define MOST_FIELDS 256
#define MOST_STEPS 256
#define MOST_SEASON (MOST_STEPS / 3)
#define PLAIN_HORIZON 4
/* With fewer values a method is not fitted, and their mean stands for its forecasts. */
#define LEAST_VALUES 6
#define SAMPLED_CASES 200
#define SAMPLED_GAPS 9

enum { FORECAST, LEVEL, TREND, SURPRISE, STATE_COUNT };
static const char *const state_words[STATE_COUNT] = {"forecast", "level", "trend", "last error"};

/* The cheapest first, since a small budget keeps only the first. */
static const struct {
    const char *name;
    const LocalMethod *method;
} methods[] = {{"ETS", &ets_method}, {"additive", &additive_method}, {"ARIMA", &arima_method}};

/* How one field's points are laid on steps, which are counted back from its newest. */
typedef struct {
    double spacing;
    size_t season; /* 0 for none */
} Ruler;

typedef struct {
    FieldChoice choice;
    size_t method_count;
    Ruler *rulers; /* [choice.count] */
} Heuristics;

static LocalSettings settings_of(size_t season)
{
    LocalSettings settings = {season ? season : PLAIN_HORIZON, .seasons = {season},
                              .season_count = season > 0};
    params_unset(settings.params);
    return settings;
}

/* Over all cases, for a field with this many points in each. */
static double method_seconds(const OutcomeShape *shape, size_t method, size_t season, double points)
{
    LocalSettings settings = settings_of(season);
    double fitted = fmin(points / LEAST_VALUES, 1) * (double)shape->cases;
    return fitted * methods[method].method->seconds(&settings, (size_t)fmin(points, MOST_STEPS)) /
           TABLE_CORES;
}

/* Keeps the methods that the budget allows for all of the fields, or else the fields that it allows for one.
 * Returns the seconds. */
static double afford(const OutcomeShape *shape, size_t season, size_t *fields, size_t *method_count)
{
    double points = (double)shape->points / (double)MAX(shape->cases * shape->fields, 1);
    double each = method_seconds(shape, 0, season, points);
    *fields = (size_t)fmin((double)MIN(shape->fields, MOST_FIELDS), fmax(shape->seconds / each, 1));
    for (*method_count = 1; *method_count < G_N_ELEMENTS(methods); ++*method_count) {
        double more = method_seconds(shape, *method_count, season, points);
        if ((each + more) * (double)*fields > shape->seconds)
            break;
        each += more;
    }
    return each * (double)*fields;
}

static size_t most_columns(const OutcomeShape *shape)
{
    return MIN(shape->fields, MOST_FIELDS) * G_N_ELEMENTS(methods) * STATE_COUNT;
}

static FitCost cost(const OutcomeShape *shape)
{
    size_t fields, method_count;
    return (FitCost){0, afford(shape, 0, &fields, &method_count)};
}

/* A round length near the field's usual gap, and the calendar's first season if some case spans a few. */
static Ruler choose_ruler(const Cases *cases, size_t field)
{
    double gaps[SAMPLED_CASES * SAMPLED_GAPS], span = 0;
    size_t found = 0, sampled = MIN(cases->count, SAMPLED_CASES);
    for (size_t k = 0; k < sampled; k++) {
        const Chart *chart = &cases->cases[k * cases->count / sampled].charts[field];
        for (size_t g = 1; g < MIN(chart->count, SAMPLED_GAPS + 1); g++)
            gaps[found++] = (double)(chart->times[chart->count - g] - chart->times[chart->count - g - 1]);
        span = fmax(span, chart->count ? (double)(chart->times[chart->count - 1] - chart->times[0]) : 0);
    }
    sort_doubles(gaps, found);
    Period period = period_round(found ? gaps[found / 2] : 1, cases->timeline.counts_steps);
    size_t seasons[GRID_MAX_SEASONS] = {0};
    grid_seasons(&(Grid){cases->timeline, period, .native = period}, seasons);
    double spacing = fmax(period_length(period), 1);
    return (Ruler){spacing,
                   seasons[0] <= MOST_SEASON && span >= 3 * spacing * (double)seasons[0] ? seasons[0] : 0};
}

static bool learn(const OutcomeTask *task, void *state, GError **error)
{
    Heuristics *heuristics = state;
    FieldChoice *choice = &heuristics->choice;
    if (task->cases->field_count == 0)
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "the features 'heuristics' need series, and the labelled items have none");
    if (!field_choice_make(choice, task->cases, MOST_FIELDS, error))
        return false;
    heuristics->rulers = g_new(Ruler, choice->count);
    for (size_t f = 0; f < choice->count; f++)
        heuristics->rulers[f] = choose_ruler(task->cases, choice->fields[f]);
    afford(&task->shape, heuristics->rulers->season, &choice->count, &heuristics->method_count);
    return true;
}

static size_t width(const void *state)
{
    const Heuristics *heuristics = state;
    return heuristics->choice.count * heuristics->method_count * STATE_COUNT;
}

/* The mean of the points nearest to each of the chart's newest steps. Returns how many steps have one. */
static size_t lay_on_steps(const Chart *chart, double spacing, double values[MOST_STEPS], Stretch *series)
{
    size_t counts[MOST_STEPS] = {0}, first = MOST_STEPS, present = 0;
    for (size_t k = chart->count; k-- > 0;) {
        double back = round((double)(chart->times[chart->count - 1] - chart->times[k]) / spacing);
        if (back >= MOST_STEPS)
            break;
        first = MOST_STEPS - 1 - (size_t)back;
        present += counts[first] == 0;
        values[first] = counts[first]++ ? values[first] + chart->values[k] : chart->values[k];
    }
    for (size_t t = first; t < MOST_STEPS; t++)
        values[t] = counts[t] ? values[t] / (double)counts[t] : NAN;
    series->values = values + first;
    series->count = MOST_STEPS - first;
    return present;
}

static double mean_present(const double *values, size_t count)
{
    double sum = 0, present = 0;
    for (size_t t = 0; t < count; t++) {
        sum += isnan(values[t]) ? 0 : values[t];
        present += !isnan(values[t]);
    }
    return sum / present;
}

/* The level and the trend are read from forecasts of whole seasons, so that every method has them. */
static void read_states(const LocalMethod *method, const LocalSettings *settings, const double *record,
                        Stretch series, float *out)
{
    double mean[MAX(MOST_STEPS, 2 * MOST_SEASON)] = {0};
    size_t horizon = settings->horizon;
    method->forecast(settings, record, series, 2 * horizon, mean);
    if (isnan(mean[0]))
        return;
    double level = mean_present(mean, horizon);
    out[FORECAST] = (float)mean[0];
    out[LEVEL] = (float)level;
    out[TREND] = (float)((mean_present(mean + horizon, horizon) - level) / (double)horizon);
    Stretch before = series;
    do
        before.count--;
    while (isnan(before.values[before.count - 1]));
    size_t steps = series.count - before.count;
    method->forecast(settings, record, before, steps, mean);
    out[SURPRISE] = isnan(mean[0]) ? NAN : (float)(series.values[series.count - 1] - mean[steps - 1]);
}

static void fill_field(const Heuristics *heuristics, Ruler ruler, const Chart *chart, float *out)
{
    static const Grid steps = {{.counts_steps = true}, {PERIOD_STEPS, 1}, .native = {PERIOD_STEPS, 1}};
    double values[MOST_STEPS];
    Stretch series = {.grid = &steps};
    size_t present = lay_on_steps(chart, ruler.spacing, values, &series);
    LocalSettings settings = settings_of(ruler.season);
    for (size_t m = 0; m < heuristics->method_count; m++, out += STATE_COUNT) {
        const LocalMethod *method = methods[m].method;
        out[FORECAST] = out[LEVEL] = (float)mean_present(series.values, series.count);
        out[TREND] = out[SURPRISE] = NAN;
        if (present < LEAST_VALUES)
            continue;
        g_autofree double *record = g_new0(double, method->sizes(&settings).record);
        if (method->fit(&settings, series, NULL, record))
            read_states(method, &settings, record, series, out);
    }
}

static bool fill(const void *state, const ColumnRequest *request, float *out, GError **error)
{
    (void)error;
    const Heuristics *heuristics = state;
    for (const Case *one = request->cases->cases; one < request->cases->cases + request->cases->count; one++)
        for (size_t f = 0; f < heuristics->choice.count; f++, out += heuristics->method_count * STATE_COUNT)
            fill_field(heuristics, heuristics->rulers[f], &one->charts[heuristics->choice.fields[f]], out);
    return true;
}

static char *describe(const void *state, const Cases *cases, size_t column)
{
    const Heuristics *heuristics = state;
    size_t model = column / STATE_COUNT;
    return g_strdup_printf("%s %s of %s", methods[model % heuristics->method_count].name,
                           state_words[column % STATE_COUNT],
                           cases->fields[heuristics->choice.fields[model / heuristics->method_count]]);
}

static void report(const void *state, json_t *object)
{
    const Heuristics *heuristics = state;
    json_t *names = json_array();
    for (size_t m = 0; m < heuristics->method_count; m++)
        json_array_append_new(names, json_string(methods[m].name));
    json_object_set_new(object, "fields_read", json_integer((json_int_t)heuristics->choice.count));
    json_object_set_new(object, "models", names);
}

static void transfer(Archive *archive, void *state, size_t fields, size_t members)
{
    (void)members;
    Heuristics *heuristics = state;
    field_choice_transfer(archive, &heuristics->choice, fields);
    archive_size(archive, &heuristics->method_count, G_N_ELEMENTS(methods));
    if (archive->loading)
        heuristics->rulers = g_new0(Ruler, heuristics->choice.count + 1);
    for (Ruler *ruler = heuristics->rulers; ruler < heuristics->rulers + heuristics->choice.count; ruler++) {
        ARCHIVE_VALUE(archive, ruler->spacing);
        archive_size(archive, &ruler->season, MOST_SEASON);
        archive_require(archive, ruler->spacing >= 1 && ruler->season != 1);
    }
}

static void clear(void *state)
{
    Heuristics *heuristics = state;
    g_free(heuristics->choice.fields);
    g_free(heuristics->rulers);
}

const ColumnSource heuristic_source = {.state_size = sizeof(Heuristics),
                                       .share = 0.5,
                                       .most_columns = most_columns,
                                       .cost = cost,
                                       .learn = learn,
                                       .width = width,
                                       .fill = fill,
                                       .describe = describe,
                                       .report = report,
                                       .transfer = transfer,
                                       .clear = clear};

TABULAR_LEARNER(heuristics_learner, "heuristics", heuristic_source, tree_method);
