#include "api/dry_run.h"

#include "api/data.h"
#include "api/formats/listing.h"
#include "api/server/reply.h"
#include "api/summary.h"
#include "storage/rehearsal.h"

#define SHOWN_SERIES 20
#define SHOWN_ROWS 5
#define SHOWN_ATTRIBUTES 50

static GBytes *list_first(const Snapshot *table, TableKind kind, GError **error)
{
    Series series[SHOWN_SERIES];
    Snapshot first = *table;
    first.series = series;
    first.series_count = MIN(table->series_count, SHOWN_SERIES);
    first.document_count = MIN(table->document_count, SHOWN_ROWS);
    first.attribute_count = MIN(table->attribute_count, SHOWN_ATTRIBUTES);
    for (size_t i = 0; i < first.series_count; i++) {
        series[i] = table->series[i];
        series[i].count = MIN(series[i].count, SHOWN_ROWS);
    }
    return (kind == TABLE_POINTS      ? listing_points
            : kind == TABLE_DOCUMENTS ? listing_documents
                                      : listing_attributes)(&first, FORMAT_JSON, error);
}

static json_t *count_rows(const Snapshot *table, TableKind kind)
{
    if (kind == TABLE_DOCUMENTS)
        return json_pack("{sI}", "documents", (json_int_t)table->document_count);
    if (kind == TABLE_ATTRIBUTES)
        return json_pack("{sI}", "attributes", (json_int_t)table->attribute_count);
    return json_pack("{sI sI so}", "points", (json_int_t)snapshot_point_count(table), "series",
                     (json_int_t)table->series_count, "frequency", summary_frequency(table));
}

static bool answer(Request *request, TableKind kind, GError **error)
{
    g_autoptr(Table) table = data_read_table(request, kind, error);
    if (!table ||
        !store_rehearse_post(request_storage(request), request_name(request), table->snapshot, error))
        return false;
    g_autoptr(GBytes) first = list_first(table->snapshot, kind, error);
    if (!first)
        return false;
    json_t *reply = count_rows(table->snapshot, kind);
    json_object_set_new(reply, "dry_run", json_true());
    json_object_set(reply, "read_as", table->read_as);
    const char *text = g_bytes_get_data(first, NULL);
    json_t *preview = json_loadb(text, g_bytes_get_size(first), 0, NULL);
    json_object_set_new(reply, "preview", preview);
    return reply_json(request, 200, reply);
}

bool dry_run_or_post(Request *request, TableKind kind, Handler post, GError **error)
{
    bool is_dry = false;
    if (!request_flag(request, "dry_run", &is_dry, error))
        return false;
    return is_dry ? answer(request, kind, error) : post(request, error);
}
