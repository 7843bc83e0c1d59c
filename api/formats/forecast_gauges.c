#include "api/formats/forecast_gauges.h"

#include <math.h>

#include "api/formats/gauge_labels.h"
#include "core/base/memory.h"
#include "core/series/calendar.h"

/* Besides the present. */
#define DEFAULT_LEADS 6

static const char *const round_leads[] = {"1s",  "5s",  "15s", "30s", "1m", "5m", "15m", "30m",
                                          "1h",  "3h",  "6h",  "12h", "1d", "3d", "1w",  "2w",
                                          "1mo", "3mo", "6mo", "1y",  "2y", "5y", "10y"};

/* An entry that is shown. Its steps cover the times from `start` up to `end`. */
typedef struct {
    const ForecastEntry *entry;
    Output labels;
    int64_t start, end;
} Shown;

typedef struct {
    const Forecast *forecast;
    const ForecastQuery *query;
    GaugeOptions options;
    int64_t targets[GAUGE_MAX_LEADS]; /* the time that each lead points at */
    Shown *shown;                     /* [count] */
    size_t count;
    Output event; /* the thresholds, as labels */
    Output output;
} Gauges;

static void gauges_clear(Gauges *gauges)
{
    for (size_t s = 0; s < gauges->count; s++)
        output_clear(&gauges->shown[s].labels);
    g_free(gauges->shown);
    output_clear(&gauges->event);
    output_clear(&gauges->output);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Gauges, gauges_clear)

bool gauge_options_add_lead(GaugeOptions *options, const char *text, GError **error)
{
    GaugeLead lead;
    if (!period_parse(text, &lead.period, NULL) || lead.period.unit == PERIOD_STEPS ||
        g_strlcpy(lead.text, text, sizeof lead.text) >= sizeof lead.text)
        return FAIL(error, ERROR_INVALID,
                    "lead must be durations with units, such as 0s,15m,6h,7d, not \"%s\"", text);
    for (size_t l = 0; l < options->lead_count; l++)
        if (g_str_equal(options->leads[l].text, text))
            return true;
    if (options->lead_count == GAUGE_MAX_LEADS)
        return FAIL(error, ERROR_INVALID, "at most %d leads can be asked for", GAUGE_MAX_LEADS);
    options->leads[options->lead_count++] = lead;
    return true;
}

static Period step_of(const Forecast *forecast, const ForecastEntry *entry)
{
    Period step = {PERIOD_MICROSECONDS, entry->steps > 1 ? entry->times[1] - entry->times[0] : 0};
    period_parse(forecast->frequency, &step, NULL);
    return step;
}

/* The most time that this many steps can cover, whatever closed hours lie among them. */
static double longest_reach(const Forecast *forecast, const ForecastEntry *entry)
{
    double step = period_length(step_of(forecast, entry));
    return fmax(step * (double)entry->steps,
                step + (double)(entry->times[entry->steps - 1] - entry->times[0]));
}

/* They depend on the grid and the horizon alone, and stop a step short of it, so that none comes and goes as
 * points arrive a little late. */
static void choose_leads(GaugeOptions *options, const Forecast *forecast)
{
    const ForecastEntry *entry = &forecast->entries[0];
    double step = period_length(step_of(forecast, entry));
    const char *longest[DEFAULT_LEADS];
    size_t count = 0;
    for (size_t r = G_N_ELEMENTS(round_leads); r-- > 0 && count < DEFAULT_LEADS;) {
        Period lead;
        if (period_parse(round_leads[r], &lead, NULL) && period_length(lead) >= step &&
            period_length(lead) <= step * (double)(entry->steps - 1))
            longest[count++] = round_leads[r];
    }
    gauge_options_add_lead(options, "0s", NULL);
    while (count > 0)
        gauge_options_add_lead(options, longest[--count], NULL);
}

static bool settle_leads(Gauges *gauges, GError **error)
{
    const Forecast *forecast = gauges->forecast;
    GaugeOptions *options = &gauges->options;
    if (forecast->count == 0)
        return true;
    if (options->lead_count == 0)
        choose_leads(options, forecast);
    for (size_t l = 0; l < options->lead_count; l++) {
        const GaugeLead *lead = &options->leads[l];
        gauges->targets[l] = period_add(&forecast->timeline, options->now, lead->period, 1);
        if (period_length(lead->period) > longest_reach(forecast, &forecast->entries[0]))
            return FAIL(
                error, ERROR_UNPROCESSABLE,
                "lead=%s lies beyond the horizon of %zu steps (frequency %s); ask for a shorter lead, or "
                "give the model a longer horizon",
                lead->text, forecast->entries[0].steps, forecast->frequency);
    }
    return true;
}

static bool choose_entries(Gauges *gauges, GError **error)
{
    const Forecast *forecast = gauges->forecast;
    if (!(gauges->shown = TRY_NEW(Shown, forecast->count, error)))
        return false;
    for (size_t e = 0; e < forecast->count; e++) {
        const ForecastEntry *entry = &forecast->entries[e];
        if (entry->ended && !gauges->query->has_as_of)
            continue;
        Period step = step_of(forecast, entry);
        Shown *shown = &gauges->shown[gauges->count++];
        *shown = (Shown){entry, .start = period_add(&forecast->timeline, entry->times[0], step, -1),
                         .end = period_add(&forecast->timeline, entry->times[entry->steps - 1], step, 1)};
        gauge_labels(&shown->labels, entry, gauges->query, &gauges->options);
        gauges->output.failed |= shown->labels.failed;
    }
    return true;
}

/* The step under way at `time`, or the first if that one has its actual already. False if there is none. */
static bool find_step(const Shown *shown, int64_t time, size_t *step)
{
    size_t begun = times_count_until(shown->entry->times, shown->entry->steps, time);
    *step = begun ? begun - 1 : 0;
    return time >= shown->start && time < shown->end;
}

static void write_family(Gauges *gauges, const char *name, const char *help)
{
    output_printf(&gauges->output, "# HELP forecastd_forecast_%s %s\n# TYPE forecastd_forecast_%s gauge\n",
                  name, help, name);
}

/* Leaves the braces open. */
static void start_sample(Output *output, const char *name, const Shown *shown, const Output *more)
{
    output_text(output, "forecastd_forecast_");
    output_text(output, name);
    output_char(output, '{');
    output_bytes(output, shown->labels.data, shown->labels.length);
    if (more && more->length) {
        output_char(output, ',');
        output_bytes(output, more->data, more->length);
    }
}

static void end_sample(Output *output, double value)
{
    output_text(output, "} ");
    if (isfinite(value))
        output_rounded(output, value);
    else
        output_text(output, isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
    output_char(output, '\n');
}

/* values: [steps] */
static void write_leads(Gauges *gauges, const char *name, const Shown *shown, const Output *more,
                        const double *values)
{
    for (size_t l = 0, step; l < gauges->options.lead_count; l++) {
        if (!find_step(shown, gauges->targets[l], &step))
            continue;
        start_sample(&gauges->output, name, shown, more);
        gauge_label(&gauges->output, "lead", gauges->options.leads[l].text);
        end_sample(&gauges->output, values[step]);
    }
}

static void write_distributions(Gauges *gauges)
{
    const Shown *end = gauges->shown + gauges->count;
    write_family(gauges, "mean", "The expected value, this lead from now.");
    for (const Shown *shown = gauges->shown; shown < end; shown++)
        write_leads(gauges, "mean", shown, NULL, shown->entry->mean);

    write_family(gauges, "quantile", "What the value stays under with probability q, this lead from now.");
    for (size_t level = 0; level < gauges->query->level_count; level++) {
        g_auto(Output) label = {0};
        output_text(&label, "q=\"");
        output_exact(&label, gauges->query->levels[level]);
        output_char(&label, '"');
        gauges->output.failed |= label.failed;
        for (const Shown *shown = gauges->shown; shown < end; shown++)
            write_leads(gauges, "quantile", shown, &label,
                        shown->entry->quantiles + level * shown->entry->steps);
    }
}

static double seconds_until(const Gauges *gauges, int64_t time)
{
    return (double)(time - gauges->options.now) / SECOND;
}

static void write_events(Gauges *gauges)
{
    const Shown *end = gauges->shown + gauges->count;
    gauge_label(&gauges->event, "above", gauges->options.above);
    gauge_label(&gauges->event, "below", gauges->options.below);
    gauges->output.failed |= gauges->event.failed;
    write_family(gauges, "probability", "That the value is past the threshold, this lead from now.");
    for (const Shown *shown = gauges->shown; shown < end; shown++)
        write_leads(gauges, "probability", shown, &gauges->event, shown->entry->probability);

    write_family(gauges, "probability_by", "That the value has passed the threshold by this lead from now.");
    for (const Shown *shown = gauges->shown; shown < end; shown++)
        write_leads(gauges, "probability_by", shown, &gauges->event, shown->entry->probability_by);

    write_family(
        gauges, "crossing_seconds",
        "From now until the threshold has as likely as not been passed; +Inf if not within the horizon.");
    for (const Shown *shown = gauges->shown; shown < end; shown++) {
        const ForecastEntry *entry = shown->entry;
        if (gauges->options.now >= shown->end)
            continue;
        start_sample(&gauges->output, "crossing_seconds", shown, &gauges->event);
        end_sample(&gauges->output, entry->first_crossing < entry->steps
                                        ? fmax(seconds_until(gauges, entry->times[entry->first_crossing]), 0)
                                        : INFINITY);
    }
}

static void write_extent(Gauges *gauges)
{
    write_family(gauges, "reach_seconds",
                 "From now to the forecast's last step; it falls while no data comes.");
    for (const Shown *shown = gauges->shown; shown < gauges->shown + gauges->count; shown++) {
        start_sample(&gauges->output, "reach_seconds", shown, NULL);
        end_sample(&gauges->output, seconds_until(gauges, shown->entry->times[shown->entry->steps - 1]));
    }
    write_family(gauges, "truncated",
                 "1 if there are further series, which a scrape with offset= would get.");
    output_text(&gauges->output, "forecastd_forecast_truncated{");
    if (gauges->options.model)
        output_printf(&gauges->output, "model=\"%s\"", gauges->options.model);
    end_sample(&gauges->output, gauges->forecast->more);
}

GBytes *forecast_gauges(const Forecast *forecast, const ForecastQuery *query, const GaugeOptions *options,
                        GError **error)
{
    if (forecast->timeline.counts_steps)
        return FAIL_NULL(
            error, ERROR_UNPROCESSABLE,
            "format=prometheus counts leads from the clock, and this data counts steps; use another "
            "format, or post the data with times");
    g_auto(Gauges) gauges = {forecast, query, .options = *options};
    if (!settle_leads(&gauges, error) || !choose_entries(&gauges, error))
        return NULL;
    write_distributions(&gauges);
    if (options->above || options->below)
        write_events(&gauges);
    write_extent(&gauges);
    return output_finish(&gauges.output, error);
}
