#include "api/data.h"

#include <errno.h>

#include "api/server/exchange.h"
#include "api/server/reply.h"
#include "storage/select.h"

#define LONGEST_CHARSET 40

typedef struct {
    Request *request;
    const DatasetRecord *dataset; /* NULL if there is none yet */
    const char *const *params;    /* those that are meant for the table; NULL for all */
    GPtrArray *joined;
} Posting;

static const char *joined_parameter(void *context, const char *name)
{
    Posting *posting = context;
    const char *const *values = request_params(posting->request, name);
    if (!values || (posting->params && !g_strv_contains(posting->params, name)))
        return NULL;
    char *joined = g_strjoinv(",", (char **)values);
    g_ptr_array_add(posting->joined, joined);
    return joined;
}

static Snapshot *newest_point(void *context, const char *item, const char *field, GError **error)
{
    const Posting *posting = context;
    SeriesRange range = {item, field, TIME_LATEST, TIME_LATEST, .at_least = 1};
    return store_snapshot(request_storage(posting->request), posting->dataset->name,
                          &(Selection){.ranges = &range, .count = 1}, error);
}

static FieldType field_type(void *context, const char *field)
{
    const Posting *posting = context;
    return store_field_type(request_storage(posting->request), posting->dataset->name, field);
}

static void release_body(void *context)
{
    const Posting *posting = context;
    g_clear_pointer(&posting->request->body, g_bytes_unref);
}

char *data_charset(const Request *request)
{
    static const char key[] = "charset=";
    const char *type = request_header(request, "Content-Type"), *at = type ? strcasestr(type, key) : NULL;
    if (!at)
        return NULL;
    at += strlen(key);
    at += strspn(at, "\" ");
    /* Without slashes, since iconv takes //IGNORE as leave to drop what it cannot read. */
    size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.:");
    g_autofree char *name = g_ascii_strdown(at, (gssize)MIN(length, LONGEST_CHARSET));
    return g_strv_contains(NAMES("", "utf-8", "utf8", "utf-8-sig"), name) ? NULL : g_steal_pointer(&name);
}

/* Without a `part`, it reads the request's body and uses it up. */
static Table *read_bytes(Request *request, GBytes *part, const char *charset, TableKind kind,
                         const DatasetRecord *dataset, const char *const *params, GError **error)
{
    g_autoptr(GPtrArray) joined = g_ptr_array_new_with_free_func(g_free);
    TableRequest table = {.kind = kind,
                          .charset = charset,
                          .max_size = request_body_limit(request),
                          .parameter = joined_parameter,
                          .release_body = part ? NULL : release_body,
                          .context = &(Posting){request, dataset, params, joined}};
    table.body = g_bytes_get_data(part ? part : request_body(request), &table.size);
    if (dataset) {
        table.timeline = dataset->state.timeline;
        table.has_times = dataset->has_times;
        table.memory = dataset->reading;
        table.newest = newest_point;
        table.field_type = field_type;
        table.has_categories = dataset->has_categories;
    }
    return table_read(&table, error);
}

Table *data_read_part(Request *request, GBytes *part, TableKind kind, const DatasetRecord *dataset,
                      const char *const *params, GError **error)
{
    return read_bytes(request, part, NULL, kind, dataset, params, error);
}

static Table *read_body(Request *request, TableKind kind, const DatasetRecord *dataset, GError **error)
{
    g_autofree char *charset = data_charset(request);
    return read_bytes(request, NULL, charset, kind, dataset, NULL, error);
}

Table *data_read_lone_table(Request *request, GError **error)
{
    return read_body(request, TABLE_POINTS, NULL, error);
}

Table *data_read_table(Request *request, TableKind kind, GError **error)
{
    g_autoptr(GError) failure = NULL;
    g_autoptr(DatasetRecord) dataset =
        store_dataset(request_storage(request), request_name(request), &failure);
    if (!dataset && !g_error_matches(failure, FORECASTD_ERROR, ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return NULL;
    }
    return read_body(request, kind, dataset, error);
}

bool data_read_span(Request *request, const Timeline *timeline, Filter *filter, GError **error)
{
    if (!request_time(request, "from", timeline, &filter->from, error) ||
        !request_time(request, "to", timeline, &filter->to, error))
        return false;
    return filter->from <= filter->to || FAIL(error, ERROR_INVALID, "from is later than to: swap them");
}

static bool read_filter(Request *request, const char *name, Filter *filter, GError **error)
{
    *filter = FILTER_ALL;
    filter->items = request_params(request, "item");
    filter->names = request_params(request, name);
    DatasetState state;
    /* Without a dataset, times have no meaning; storage will say that there is none. */
    if (!store_dataset_state(request_storage(request), request_name(request), &state))
        return true;
    return data_read_span(request, &state.timeline, filter, error);
}

bool data_read_listing(Request *request, const char *name, Listing *listing, GError **error)
{
    *listing = (Listing){.limit = DEFAULT_PAGE, .after = request_param(request, "after")};
    return read_filter(request, name, &listing->filter, error) &&
           request_size(request, "limit", 1, LARGEST_PAGE, &listing->limit, error) &&
           format_parse(request_param(request, "format"), &listing->format, error);
}

bool data_reply_listing(Request *request, const Listing *listing, GBytes *body)
{
    return body && reply_bytes(request, 200, format_content_type(listing->format), body);
}

bool data_cursor_number(const char **cursor, int64_t *number)
{
    char *end;
    errno = 0;
    *number = g_ascii_strtoll(*cursor, &end, 10);
    if (errno || end == *cursor || *end != ':')
        return false;
    *cursor = end + 1;
    return true;
}

bool data_refuse_cursor(GError **error)
{
    return FAIL(error, ERROR_INVALID,
                "after is not a place in this list: take it from the Link header of the "
                "page before, or use from= to start at a time");
}

bool data_delete(Request *request, const char *name, Deleter *deleter, GError **error)
{
    Filter filter;
    bool all = false;
    if (!read_filter(request, name, &filter, error) || !request_flag(request, "all", &all, error))
        return false;
    bool filtered =
        filter.items || filter.names || request_param(request, "from") || request_param(request, "to");
    if (!filtered && !all)
        return FAIL(
            error, ERROR_INVALID,
            "this would delete everything: give a filter such as item= or %s=, or confirm with all=true",
            name);
    size_t deleted;
    return deleter(request_storage(request), request_name(request), &filter, &deleted, error) &&
           reply_json(request, 200, json_pack("{sI}", "deleted", (json_int_t)deleted));
}
