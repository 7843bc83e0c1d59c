#include "api/formats/forecast_chart.h"

#include <inttypes.h>
#include <math.h>

#include "api/formats/chart_plot.h"

/* In pixels. */
#define WIDTH 880
#define MARGIN 24
#define GUTTER 28
#define HEADER_HEIGHT 66
#define NAME_HEIGHT 26
#define NOTE_HEIGHT 22
#define LETTER_WIDTH 7.0

#define MOST_STACKED 3
#define MOST_BANDS_NAMED 4
#define HORIZONS_SHOWN 3
#define LEAST_HISTORY 42

/* It brings its own background, so it reads on any page, whichever scheme the browser prefers. */
static const char style[] =
    "<style>\n"
    "text{font:12px system-ui,-apple-system,'Segoe UI',Helvetica,Arial,sans-serif;fill:#59636e}\n"
    "path{fill:none;stroke-linejoin:round;stroke-linecap:round}\n"
    ".page{fill:#fff}.title,.name{fill:#1f2328;font-weight:600}.title{font-size:17px}.name{font-size:13px}\n"
    ".value{text-anchor:end}.time{text-anchor:middle}.grid{stroke:#e6e9ed}.tick,.origin{stroke:#9aa4af}\n"
    ".actual{stroke:#30363d;stroke-width:1.4}.line{stroke:#0b62d6;stroke-width:1.8}.band{fill:#0b62d6}\n"
    ".threshold{stroke:#d1242f}.origin,.threshold{stroke-dasharray:3 4}\n"
    "@media(prefers-color-scheme:dark){.page{fill:#0d1117}text{fill:#9198a1}.title,.name{fill:#f0f6fc}\n"
    ".grid{stroke:#232932}.tick,.origin{stroke:#5b6570}.actual{stroke:#d1d9e0}.line{stroke:#a5d6ff}\n"
    ".band{fill:#6cb2ff}.threshold{stroke:#ff7b72}}\n"
    "</style>\n";

typedef struct {
    Output output;
    const Forecast *forecast;
    const ForecastQuery *query;
    const ForecastSource *source;
    bool chooses_history;
} Chart;

/* At most `most` characters. XML has no way to write control characters. */
static void write_text(Output *output, const char *text, size_t most)
{
    g_autoptr(GString) shown = g_string_new(NULL);
    for (size_t count = 0; *text && count < most; text = g_utf8_next_char(text), count++) {
        gunichar character = g_utf8_get_char(text);
        bool is_text = !g_unichar_iscntrl(character) && character != 0xFFFE && character != 0xFFFF;
        g_string_append_unichar(shown, is_text ? character : ' ');
    }
    g_autofree char *escaped = g_markup_escape_text(shown->str, -1);
    output_text(output, escaped);
    output_text(output, *text ? "…" : "");
}

static char *entry_name(const ForecastEntry *entry, const ForecastQuery *query)
{
    GString *name = g_string_new(entry->field ? entry->field : "all fields");
    g_string_append(name, entry->is_rate ? " per second" : "");
    if (query->by && entry->category)
        g_string_append_printf(name, " · %s: %s", query->by, entry->category);
    else if (query->by && !isnan(entry->number))
        g_string_append_printf(name, " · %s: %.15g", query->by, entry->number);
    else if (query->by)
        g_string_append_printf(name, " · no %s", query->by);
    else if (!entry->item || *entry->item)
        g_string_append_printf(name, " · %s", entry->item ? entry->item : "all items");
    g_string_append(name, query->sum & SUM_TIME ? " · total over time" : "");
    g_string_append(name, entry->ended ? " (ended)" : "");
    return g_string_free(name, false);
}

/* The legend is laid out from the right. Returns where this key starts. */
static double write_key(Output *output, double right, const char *class, double opacity, const char *label)
{
    double left = right - 22 - LETTER_WIDTH * (double)g_utf8_strlen(label, -1);
    output_printf(
        output, "<path class=\"%s\" opacity=\"%.2f\" d=\"M%.1f %s\"/><text x=\"%.1f\" y=\"55\">%s</text>\n",
        class, opacity, left, g_str_equal(class, "band") ? "46h16v10h-16Z" : "51h16", left + 22, label);
    return left - 12;
}

static char *band_name(const ForecastQuery *query, size_t band)
{
    double low = query->levels[band], high = query->levels[query->level_count - 1 - band];
    return fabs(low + high - 1) < 1e-9 ? g_strdup_printf("%g%%", 100 * (high - low))
                                       : g_strdup_printf("p%g–p%g", 100 * low, 100 * high);
}

static void write_legend(Chart *chart)
{
    const ForecastQuery *query = chart->query;
    double right = WIDTH - MARGIN;
    for (size_t band = 0; band < MIN(chart_band_count(query), MOST_BANDS_NAMED); band++) {
        g_autofree char *name = band_name(query, band);
        right = write_key(&chart->output, right, "band",
                          1 - pow(1 - chart_band_opacity(query), (double)band + 1), name);
    }
    size_t level = chart_line_level(query);
    g_autofree char *line = level == SIZE_MAX             ? g_strdup("mean")
                            : query->levels[level] == 0.5 ? g_strdup("median")
                                                          : quantile_column_name(query->levels[level]);
    write_key(&chart->output, write_key(&chart->output, right, "line", 1, line), "actual", 1, "actual");
}

static void write_header(Chart *chart, double height)
{
    Output *output = &chart->output;
    const ForecastSource *source = chart->source;
    const Timeline *timeline = &chart->forecast->timeline;
    g_autofree char *title = g_strconcat(chart->query->imputes ? "Imputed values" : "Forecast",
                                         source->model ? " of " : NULL, source->model, NULL);
    output_printf(output,
                  "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d "
                  "%.0f\" role=\"img\">\n<title>%s</title>\n%s"
                  "<rect class=\"page\" width=\"100%%\" height=\"100%%\" rx=\"8\"/>\n"
                  "<text class=\"title\" x=\"%d\" y=\"34\">%s</text>\n<text x=\"%d\" y=\"55\">%s",
                  WIDTH, height, WIDTH, height, title, style, MARGIN, title, MARGIN, source->kind);
    if (source->model)
        output_printf(output, " · version %" PRId64, source->version);
    if (!timeline->counts_steps)
        output_printf(output, " · %s · %s", chart->forecast->frequency, timeline_zone_name(timeline));
    output_text(output, "</text>\n");
    write_legend(chart);
}

static ForecastWindow window_of(const Chart *chart, const ForecastEntry *entry)
{
    ForecastWindow window = forecast_window(entry, chart->source->range);
    size_t suited = MAX(HORIZONS_SHOWN * entry->steps, LEAST_HISTORY);
    if (chart->chooses_history && window.history_end - window.history_first > suited)
        window.history_first = window.history_end - suited;
    return window;
}

static void write_entry(Chart *chart, const ForecastEntry *entry, ChartPlot plot)
{
    g_autofree char *name = entry_name(entry, chart->query);
    output_text(&chart->output, "<g><title>");
    write_text(&chart->output, name, SIZE_MAX);
    output_printf(&chart->output, "</title><text class=\"name\" x=\"%.0f\" y=\"%.0f\">", plot.left,
                  plot.top - 12);
    write_text(&chart->output, name, (size_t)(plot.width / (LETTER_WIDTH + 1)));
    output_text(&chart->output, "</text>\n");
    plot.entry = entry;
    plot.window = window_of(chart, entry);
    chart_plot_write(&chart->output, &plot);
    output_text(&chart->output, "</g>\n");
}

/* NULL if the picture has every series. */
static char *page_note(const Forecast *forecast, const ForecastQuery *query)
{
    if (forecast->count == 0)
        return g_strdup("There is no series to show.");
    if (!forecast->more)
        return NULL;
    return g_strdup_printf(
        "There are more series: choose among them with item= and field=, or see the next with offset=%zu.",
        query->offset + query->limit);
}

GBytes *forecast_chart(const Forecast *forecast, const ForecastQuery *query, const ForecastSource *source,
                       bool chooses_history, GError **error)
{
    Chart chart = {.forecast = forecast, query, source, chooses_history};
    size_t columns = forecast->count > MOST_STACKED ? 2 : 1, rows = (forecast->count + columns - 1) / columns;
    ChartPlot plot = {forecast, query, .width = (WIDTH - 2 * MARGIN + GUTTER) / (double)columns - GUTTER,
                      .height = forecast->count == 1 ? 300 : 176};
    double row_height = NAME_HEIGHT + plot.height + 6, bottom = HEADER_HEIGHT + (double)rows * row_height + 8;
    g_autofree char *note = page_note(forecast, query);
    write_header(&chart, bottom + (note ? NOTE_HEIGHT : 0));
    for (size_t e = 0; e < forecast->count; e++) {
        size_t row = e / columns;
        plot.left = MARGIN + (double)(e % columns) * (plot.width + GUTTER);
        plot.top = HEADER_HEIGHT + (double)row * row_height + NAME_HEIGHT + 6;
        write_entry(&chart, &forecast->entries[e], plot);
    }
    if (note)
        output_printf(&chart.output, "<text x=\"%d\" y=\"%.0f\">%s</text>\n", MARGIN, bottom + 6, note);
    output_text(&chart.output, "</svg>\n");
    return output_finish(&chart.output, error);
}
