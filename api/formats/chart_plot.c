#include "api/formats/chart_plot.h"

#include <math.h>

#include "api/formats/chart_axis.h"
#include "api/formats/decimal.h"

/* In pixels. */
#define DIGIT_WIDTH 7.0
#define TIME_LABELS_HEIGHT 38
#define TIME_TICK_SPACING 72
#define VALUE_TICK_SPACING 36
#define SIDE_ROOM 6
#define BAR_WIDTH 7.0

typedef struct {
    Output *output;
    const ChartPlot *plot;
    const ForecastEntry *entry;
    ValueAxis values;
    int64_t first, last; /* the times at the ends */
    double left, right, top, bottom;
} Canvas;

/* Steps that follow each other, and the actual that they fan out from, if `anchor` is not NaN. */
typedef struct {
    size_t first, end;
    int64_t anchor_time;
    double anchor;
} Stretch;

size_t chart_line_level(const ForecastQuery *query)
{
    for (size_t level = 0; level < query->level_count; level++)
        if (query->levels[level] == 0.5 || query->level_count == 1)
            return level;
    return SIZE_MAX;
}

static const double *level_values(const ForecastEntry *entry, size_t level)
{
    return level == SIZE_MAX ? entry->mean : entry->quantiles + level * entry->steps;
}

static double x_of(const Canvas *canvas, int64_t time)
{
    double share = (double)(time - canvas->first) / (double)(canvas->last - canvas->first);
    return canvas->left + SIDE_ROOM + share * (canvas->right - canvas->left - 2 * SIDE_ROOM);
}

static double y_of(const Canvas *canvas, double value)
{
    double share = (value - canvas->values.low) / (canvas->values.high - canvas->values.low);
    return canvas->bottom - fmin(fmax(share, 0), 1) * (canvas->bottom - canvas->top);
}

static void take_in(double span[2], const double *values, size_t first, size_t end)
{
    for (size_t k = first; k < end; k++) {
        span[0] = fmin(span[0], values[k]);
        span[1] = fmax(span[1], values[k]);
    }
}

static void fit_values(Canvas *canvas)
{
    const ForecastQuery *query = canvas->plot->query;
    ForecastWindow window = canvas->plot->window;
    double span[2] = {fmin(query->above, query->below), fmax(query->above, query->below)};
    take_in(span, canvas->entry->history_values, window.history_first, window.history_end);
    take_in(span, level_values(canvas->entry, chart_line_level(query)), window.first, window.end);
    for (size_t level = 0; level < query->level_count; level++)
        take_in(span, level_values(canvas->entry, level), window.first, window.end);
    int parts = (int)((canvas->bottom - canvas->top) / VALUE_TICK_SPACING);
    value_axis_make(&canvas->values, isnan(span[0]) ? 0 : span[0], isnan(span[1]) ? 0 : span[1],
                    CLAMP(parts, 4, 8));
    size_t widest = 4;
    for (size_t t = 0; t < canvas->values.count; t++)
        widest = MAX(widest, strlen(canvas->values.labels[t]));
    canvas->left += (double)(widest + 1) * DIGIT_WIDTH;
}

static void fit_times(Canvas *canvas)
{
    const ForecastEntry *entry = canvas->entry;
    ForecastWindow window = canvas->plot->window;
    canvas->first = TIME_LATEST;
    canvas->last = TIME_EARLIEST;
    if (window.history_first < window.history_end) {
        canvas->first = entry->history_times[window.history_first];
        canvas->last = entry->history_times[window.history_end - 1];
    }
    if (window.first < window.end) {
        canvas->first = MIN(canvas->first, entry->times[window.first]);
        canvas->last = MAX(canvas->last, entry->times[window.end - 1]);
    }
    if (canvas->first < canvas->last)
        return;
    Period step = {PERIOD_STEPS, 1};
    period_parse(canvas->plot->forecast->frequency, &step, NULL);
    canvas->first -= (int64_t)period_length(step);
    canvas->last += (int64_t)period_length(step);
}

static void write_axes(const Canvas *canvas)
{
    for (size_t t = 0; t < canvas->values.count; t++) {
        double y = y_of(canvas, canvas->values.ticks[t]);
        output_printf(canvas->output,
                      "<path class=\"grid\" d=\"M%.1f %.1fH%.1f\"/><text class=\"value\" x=\"%.1f\" "
                      "y=\"%.1f\">%s</text>\n",
                      canvas->left, y, canvas->right, canvas->left - DIGIT_WIDTH, y + 4,
                      canvas->values.labels[t]);
    }
    TimeTick ticks[AXIS_MAX_TICKS];
    int parts = MAX((int)((canvas->right - canvas->left) / TIME_TICK_SPACING), 1);
    size_t count =
        time_axis_make(ticks, &canvas->plot->forecast->timeline, canvas->first, canvas->last, parts);
    for (const TimeTick *tick = ticks; tick < ticks + count; tick++) {
        double x = x_of(canvas, tick->time);
        output_printf(
            canvas->output,
            "<path class=\"tick\" d=\"M%.1f %.1fv4\"/><text class=\"time\" x=\"%.1f\" y=\"%.1f\">%s</text>\n",
            x, canvas->bottom, x, canvas->bottom + 17, tick->label);
        if (*tick->context)
            output_printf(canvas->output, "<text class=\"time\" x=\"%.1f\" y=\"%.1f\">%s</text>\n",
                          fmin(x, canvas->right - (double)strlen(tick->context)), canvas->bottom + 31,
                          tick->context);
    }
}

/* To a tenth of a pixel. With printf, this would be most of a chart's cost. */
static void write_coordinate(Output *output, char lead, double pixels)
{
    char text[DECIMAL_TEXT_SIZE];
    output_char(output, lead);
    output_bytes(output, text, decimal_write_rounded(pixels, 1, 1, text));
}

/* "h0" shows a lone point as a dot. */
static void write_point(const Canvas *canvas, bool starts, int64_t time, double value)
{
    write_coordinate(canvas->output, starts ? 'M' : 'L', x_of(canvas, time));
    write_coordinate(canvas->output, ' ', y_of(canvas, value));
    output_text(canvas->output, starts ? "h0" : "");
}

/* Of the points in one column of pixels only the extremes show, so only they are written. */
static void write_actuals(const Canvas *canvas)
{
    const int64_t *times = canvas->entry->history_times;
    const double *values = canvas->entry->history_values;
    size_t first = canvas->plot->window.history_first, end = canvas->plot->window.history_end;
    output_text(canvas->output, "<path class=\"actual\" d=\"");
    bool starts = true;
    for (size_t k = first; k < end;) {
        size_t least = k, most = k;
        for (double column = floor(x_of(canvas, times[k])); k < end && x_of(canvas, times[k]) < column + 1;
             k++) {
            least = isnan(values[least]) || values[k] < values[least] ? k : least;
            most = isnan(values[most]) || values[k] > values[most] ? k : most;
        }
        if (!isnan(values[least]))
            write_point(canvas, starts, times[MIN(least, most)], values[MIN(least, most)]);
        if (least != most)
            write_point(canvas, false, times[MAX(least, most)], values[MAX(least, most)]);
        starts = isnan(values[least]);
    }
    output_text(canvas->output, "\"/>\n");
}

static void write_along(const Canvas *canvas, Stretch stretch, const double *values)
{
    if (!isnan(stretch.anchor))
        write_point(canvas, true, stretch.anchor_time, stretch.anchor);
    for (size_t k = stretch.first; k < stretch.end; k++)
        write_point(canvas, k == stretch.first && isnan(stretch.anchor), canvas->entry->times[k], values[k]);
}

/* A lone step has no width, so it gets a bar. */
static void write_band(const Canvas *canvas, Stretch stretch, const double *low, const double *high)
{
    const int64_t *times = canvas->entry->times;
    output_printf(canvas->output, "<path class=\"band\" opacity=\"%.3f\" d=\"",
                  chart_band_opacity(canvas->plot->query));
    if (stretch.end - stretch.first == 1) {
        output_printf(canvas->output, "M%.1f %.1fh%.1fV%.1fh%.1f",
                      x_of(canvas, times[stretch.first]) - BAR_WIDTH / 2, y_of(canvas, high[stretch.first]),
                      BAR_WIDTH, y_of(canvas, low[stretch.first]), -BAR_WIDTH);
    } else {
        write_along(canvas, stretch, high);
        for (size_t k = stretch.end; k-- > stretch.first;)
            write_point(canvas, false, times[k], low[k]);
    }
    output_text(canvas->output, "Z\"/>\n");
}

static void write_fan(const Canvas *canvas, Stretch stretch)
{
    const ForecastQuery *query = canvas->plot->query;
    const ForecastEntry *entry = canvas->entry;
    for (size_t band = 0; band < chart_band_count(query); band++)
        write_band(canvas, stretch, level_values(entry, band),
                   level_values(entry, query->level_count - 1 - band));
    const double *line = level_values(entry, chart_line_level(query));
    output_text(canvas->output, "<path class=\"line\" d=\"");
    write_along(canvas, stretch, line);
    output_text(canvas->output, "\"/>\n");
    if (stretch.end - stretch.first == 1)
        output_printf(canvas->output, "<circle class=\"band\" cx=\"%.1f\" cy=\"%.1f\" r=\"2.5\"/>\n",
                      x_of(canvas, entry->times[stretch.first]), y_of(canvas, line[stretch.first]));
}

static void write_forecast(const Canvas *canvas)
{
    ForecastWindow window = canvas->plot->window;
    Stretch stretch = {window.first, window.end, .anchor = NAN};
    if (window.history_first < window.history_end) {
        stretch.anchor_time = canvas->entry->history_times[window.history_end - 1];
        stretch.anchor = canvas->entry->history_values[window.history_end - 1];
        output_printf(canvas->output, "<path class=\"origin\" d=\"M%.1f %.1fV%.1f\"/>\n",
                      x_of(canvas, stretch.anchor_time), canvas->top, canvas->bottom);
    }
    write_fan(canvas, stretch);
}

/* Each gap is a fan of its own. */
static void write_imputed(const Canvas *canvas)
{
    const int64_t *times = canvas->entry->times;
    Period step = {0};
    period_parse(canvas->plot->forecast->frequency, &step, NULL);
    for (size_t first = canvas->plot->window.first, end; first < canvas->plot->window.end; first = end) {
        for (end = first + 1; end < canvas->plot->window.end; end++)
            if ((double)(times[end] - times[end - 1]) > 1.5 * period_length(step))
                break;
        write_fan(canvas, (Stretch){first, end, .anchor = NAN});
    }
}

static void write_threshold(const Canvas *canvas, double value)
{
    if (!isnan(value))
        output_printf(canvas->output, "<path class=\"threshold\" d=\"M%.1f %.1fH%.1f\"/>\n", canvas->left,
                      y_of(canvas, value), canvas->right);
}

void chart_plot_write(Output *output, const ChartPlot *plot)
{
    ForecastWindow window = plot->window;
    if (window.first == window.end && window.history_first == window.history_end) {
        output_printf(output, "<text class=\"time\" x=\"%.1f\" y=\"%.1f\">Nothing in this range</text>\n",
                      plot->left + plot->width / 2, plot->top + plot->height / 2);
        return;
    }
    Canvas canvas = {output,
                     plot,
                     plot->entry,
                     .left = plot->left,
                     .right = plot->left + plot->width,
                     .top = plot->top,
                     .bottom = plot->top + plot->height - TIME_LABELS_HEIGHT};
    fit_values(&canvas);
    fit_times(&canvas);
    write_axes(&canvas);
    if (plot->query->imputes)
        write_imputed(&canvas);
    else if (window.first < window.end)
        write_forecast(&canvas);
    write_actuals(&canvas);
    write_threshold(&canvas, plot->query->above);
    write_threshold(&canvas, plot->query->below);
}
