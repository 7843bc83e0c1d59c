/* GET /v1/datasets/{dataset}/features: the window summaries of each item, as a table. */
#include "api/data.h"
#include "api/endpoints.h"
#include "api/formats/rows.h"
#include "api/server/reply.h"
#include "core/features/summaries.h"
#include "service/items.h"

/* The columns are chosen on the same sample whatever the page, so that all pages have the same. */
#define SAMPLED_ITEMS 250
#define MOST_CELLS 4000000

typedef struct {
    char **fields;
    Summaries summaries;
} FeatureColumns;

static void feature_columns_clear(FeatureColumns *columns)
{
    g_strfreev(columns->fields);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FeatureColumns, feature_columns_clear)

static Cases *cases_of(const ItemPage *page, const FeatureColumns *columns, GError **error)
{
    return cases_new(page->snapshot, (const char *const *)page->items, (const char *const *)columns->fields,
                     "", error);
}

static bool choose_columns(Request *request, FeatureColumns *columns, GError **error)
{
    g_auto(ItemPage) sample = {0};
    if (!item_page_sample(&sample, request_storage(request), request_name(request), SAMPLED_ITEMS, error))
        return false;
    if (!sample.items[0])
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "features are a row for each item, and the dataset %s has no named item; post a table with "
            "an item column",
            request_name(request));
    columns->fields = cases_fields(sample.snapshot, (const char *const *)sample.items, "", error);
    g_autoptr(Cases) cases = columns->fields ? cases_of(&sample, columns, error) : NULL;
    if (cases)
        columns->summaries = summaries_choose(cases);
    return cases != NULL;
}

static bool read_windows(const char *list, Summaries *summaries, GError **error)
{
    g_auto(GStrv) texts = g_strsplit(list, ",", -1);
    summaries->window_count = g_strv_length(texts);
    bool valid = summaries->window_count >= 1 && summaries->window_count <= SUMMARY_MOST_WINDOWS;
    for (size_t w = 0; valid && texts[w]; w++) {
        Period period;
        valid = period_parse(texts[w], &period, NULL) && period.count > 0 &&
                (period.unit == PERIOD_STEPS) == summaries->counts_steps && period_length(period) < 1e18;
        summaries->lengths[w] = valid ? (int64_t)period_length(period) : 0;
        valid = valid && (w == 0 || summaries->lengths[w] < summaries->lengths[w - 1]);
    }
    return valid ||
           FAIL(error, ERROR_INVALID, "windows must be 1 to %d lengths, the longest first, such as %s",
                SUMMARY_MOST_WINDOWS, summaries->counts_steps ? "48,24,6" : "2d,24h,6h");
}

static void tell_windows(Request *request, const Summaries *summaries)
{
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t w = 0; w < summaries->window_count; w++) {
        char text[PERIOD_TEXT_SIZE];
        Period period = {summaries->counts_steps ? PERIOD_STEPS : PERIOD_MICROSECONDS, summaries->lengths[w]};
        g_string_append_printf(list, "%s%s", w ? "," : "", period_format(period, text));
    }
    reply_header(request, "Forecastd-Windows", "%s", list->str);
}

static Rows begin_table(const FeatureColumns *columns, Format format)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, g_free, true);
    g_ptr_array_add(names, g_strdup("item"));
    for (char **field = columns->fields; *field; field++)
        for (size_t k = 0; k < summaries_width(&columns->summaries); k++)
            g_ptr_array_add(names, summaries_short_name(&columns->summaries, *field, k));
    return rows_begin(format, NULL, (const char *const *)names->pdata);
}

static GBytes *write_table(const FeatureColumns *columns, const Cases *cases, Format format, GError **error)
{
    Rows rows = begin_table(columns, format);
    bool sound = true;
    for (const Case *item = cases->cases; sound && item < cases->cases + cases->count; item++) {
        rows_text(&rows, item->item);
        for (size_t f = 0; sound && f < cases->field_count; f++) {
            double values[SUMMARY_MOST_COLUMNS];
            sound = summaries_compute(&columns->summaries, &item->charts[f], item->end, values, error);
            for (size_t k = 0; sound && k < summaries_width(&columns->summaries); k++)
                rows_number(&rows, values[k], output_rounded);
        }
    }
    g_autoptr(GBytes) body = rows_finish(&rows, sound ? error : NULL);
    return sound ? g_steal_pointer(&body) : NULL;
}

static bool get_features(Request *request, GError **error)
{
    ItemQuery query = {request_params(request, "item"), request_param(request, "after"),
                       .limit = DEFAULT_PAGE, .where = request_params(request, "where")};
    const char *windows = request_param(request, "windows");
    Format format;
    g_auto(FeatureColumns) columns = {0};
    if (!format_parse(request_param(request, "format"), &format, error) ||
        !request_size(request, "limit", 1, DEFAULT_PAGE, &query.limit, error) ||
        !choose_columns(request, &columns, error) ||
        (windows && !read_windows(windows, &columns.summaries, error)))
        return false;
    size_t width = 1 + g_strv_length(columns.fields) * summaries_width(&columns.summaries);
    query.limit = MIN(query.limit, MOST_CELLS / width + 1);
    g_auto(ItemPage) page = {0};
    if (!item_page_read(&page, request_storage(request), request_name(request), &query, error))
        return false;
    g_autoptr(Cases) cases = cases_of(&page, &columns, error);
    GBytes *body = cases ? write_table(&columns, cases, format, error) : NULL;
    if (!body)
        return false;
    if (page.more)
        reply_next_page(request, "after", "%s", page.items[cases->count - 1]);
    tell_windows(request, &columns.summaries);
    return reply_bytes(request, 200, format_content_type(format), body);
}

const Endpoint features_get_endpoint = {
    .handle = get_features,
    .lane = LANE_BULK,
    .params = NAMES("windows", "format", "after", "limit"),
    .repeatable = NAMES("item", "where"),
};
