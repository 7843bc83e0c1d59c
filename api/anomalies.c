/* GET /v1/models/{model}/anomalies */
#include "api/accuracy.h"
#include "api/data.h"
#include "api/endpoints.h"
#include "api/formats/rows.h"
#include "api/server/reply.h"

#define DEFAULT_LIMIT 1000
/* The widest band that the ledger's quantiles give. */
#define HIGHEST_LEVEL 0.998

/* A step of a series, in the order of a scan. A cursor is TIME:SERIES: */
typedef struct {
    int64_t time, series;
} Place;

typedef struct {
    double level, band, least_severity;
    size_t room;
    Place judged, listed;
    bool more;
    Rows rows;
} Search;

static void write_anomaly(Rows *rows, const LedgerEntry *entry, LedgerVerdict verdict)
{
    rows_text(rows, entry->item);
    rows_text(rows, entry->field);
    rows_time(rows, entry->time);
    rows_number(rows, entry->actual, output_exact);
    rows_number(rows, verdict.median, output_rounded);
    rows_number(rows, verdict.low, output_rounded);
    rows_number(rows, verdict.high, output_rounded);
    rows_text(rows, entry->actual > verdict.median ? "above" : "below");
    rows_number(rows, verdict.severity, output_rounded);
    output_integer(rows_cell(rows), (int64_t)entry->lead);
    output_integer(rows_cell(rows), entry->version);
    output_text(rows_cell(rows), entry->replayed ? "true" : "false");
}

/* An actual is judged by the latest forecast of it, which comes first. */
static bool consider(const LedgerEntry *entry, void *context)
{
    Search *search = context;
    if (entry->time == search->judged.time && entry->series <= search->judged.series)
        return true;
    search->judged = (Place){entry->time, entry->series};
    LedgerVerdict verdict = ledger_judge(entry, search->band);
    if (verdict.severity <= 1 || verdict.severity < search->least_severity)
        return true;
    search->more = search->room == 0;
    if (search->more)
        return false;
    search->room--;
    search->listed = search->judged;
    write_anomaly(&search->rows, entry, verdict);
    return true;
}

static bool read_search(Request *request, Search *search, GError **error)
{
    *search = (Search){.level = ANOMALY_LEVEL, .room = DEFAULT_LIMIT, .judged.time = TIME_LATEST};
    if (!request_number(request, "level", &search->level, error) ||
        !request_number(request, "min_severity", &search->least_severity, error) ||
        !request_size(request, "limit", 1, LARGEST_PAGE, &search->room, error))
        return false;
    if (search->level < 0.5 || search->level > HIGHEST_LEVEL)
        return FAIL(error, ERROR_INVALID,
                    "level is the share of actuals that the band should hold, from 0.5 to %g; to list fewer, "
                    "raise min_severity",
                    HIGHEST_LEVEL);
    search->band = ledger_band_score(search->level);
    const char *after = request_param(request, "after");
    return !after ||
           (data_cursor_number(&after, &search->judged.time) &&
            data_cursor_number(&after, &search->judged.series)) ||
           data_refuse_cursor(error);
}

static GBytes *wrap(Request *request, const LedgerView *view, const char *note, double level, GBytes *rows,
                    GError **error)
{
    g_auto(Output) text = {0};
    output_printf(&text, "{\"model\":\"%s\",\"level\":", request_name(request));
    output_exact(&text, level);
    output_printf(&text, ",\"up_to_date\":%s,\"note\":", view->up_to_date ? "true" : "false");
    if (note)
        output_json_string(&text, note);
    else
        output_text(&text, "null");
    output_text(&text, ",\"anomalies\":");
    output_bytes(&text, g_bytes_get_data(rows, NULL), g_bytes_get_size(rows));
    output_text(&text, "}\n");
    return output_finish(&text, error);
}

static bool get_anomalies(Request *request, GError **error)
{
    g_auto(LedgerView) view = {0};
    Filter filter;
    Search search;
    Format format;
    if (!accuracy_read_scope(request, &view, &filter, error) || !read_search(request, &search, error) ||
        !format_parse(request_param(request, "format"), &format, error))
        return false;
    filter.to = MIN(filter.to, search.judged.time);
    search.rows = rows_begin(format, &view.timeline,
                             NAMES("item", "field", "time", "actual", "median", "low", "high", "direction",
                                   "severity", "lead", "version", "replayed"));
    bool ok = store_ledger_scan(request_storage(request), view.model_id, &filter, consider, &search, error);
    g_autoptr(GBytes) rows = rows_finish(&search.rows, ok ? error : NULL);
    if (!ok || !rows)
        return false;
    if (search.more)
        reply_next_page(request, "after", "%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT ":", search.listed.time,
                        search.listed.series);
    g_autofree char *note = accuracy_note(&view);
    json_auto_t *warnings = json_pack("[s*]", format == FORMAT_JSON ? NULL : note);
    reply_warnings(request, warnings);
    GBytes *body =
        format == FORMAT_JSON ? wrap(request, &view, note, search.level, rows, error) : g_bytes_ref(rows);
    return body && reply_bytes(request, 200, format_content_type(format), body);
}

const Endpoint anomalies_get_endpoint = {
    .handle = get_anomalies,
    .lane = LANE_READ,
    .params = NAMES("from", "to", "level", "min_severity", "limit", "after", "format"),
    .repeatable = NAMES("item", "field")};
