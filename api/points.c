#include "storage/points.h"

#include "api/data.h"
#include "api/dry_run.h"
#include "api/endpoints.h"
#include "api/formats/listing.h"
#include "api/server/reply.h"

static bool write_points(Request *request, GError **error)
{
    g_autoptr(Table) table = data_read_table(request, TABLE_POINTS, error);
    if (!table || !store_write_points(request_storage(request), request_name(request), table->snapshot,
                                      table->memory, error))
        return false;
    json_int_t count = (json_int_t)snapshot_point_count(table->snapshot);
    return reply_json(request, 200, json_pack("{sI sO}", "points", count, "read_as", table->read_as));
}

static bool post_points(Request *request, GError **error)
{
    return dry_run_or_post(request, TABLE_POINTS, write_points, error);
}

/* A cursor is TIME:LENGTH:ITEMFIELD, where LENGTH is that of the item. */
static void link_next_page(Request *request, const Snapshot *page)
{
    const Series *last = &page->series[page->series_count - 1];
    reply_next_page(request, "after", "%" G_GINT64_FORMAT ":%zu:%s%s", last->times[last->count - 1],
                    strlen(last->item), last->item, last->field);
}

/* Returns the item, which the key borrows. */
static char *read_cursor(const char *cursor, PointKey *key)
{
    int64_t length;
    if (!data_cursor_number(&cursor, &key->time) || !data_cursor_number(&cursor, &length) ||
        (uint64_t)length > strlen(cursor))
        return NULL;
    char *item = g_strndup(cursor, length);
    key->item = item;
    key->field = cursor + length;
    return item;
}

static bool get_points(Request *request, GError **error)
{
    Listing listing;
    if (!data_read_listing(request, "field", &listing, error))
        return false;
    PointKey after;
    g_autofree char *item = listing.after ? read_cursor(listing.after, &after) : NULL;
    if (listing.after && !item)
        return data_refuse_cursor(error);
    bool more;
    g_autoptr(Snapshot) page =
        store_list_points(request_storage(request), request_name(request), &listing.filter,
                          item ? &after : NULL, listing.limit, &more, error);
    if (!page)
        return false;
    if (more)
        link_next_page(request, page);
    return data_reply_listing(request, &listing, listing_points(page, listing.format, error));
}

static bool delete_points(Request *request, GError **error)
{
    return data_delete(request, "field", store_delete_points, error);
}

const Endpoint points_post_endpoint = {.handle = post_points,
                                       .lane = LANE_WRITE,
                                       .params = NAMES("dry_run", POINTS_PARAMS),
                                       .repeatable = NAMES(POINTS_REPEATABLE)};
const Endpoint points_get_endpoint = {.handle = get_points,
                                      .lane = LANE_READ,
                                      .params = NAMES("from", "to", "limit", "after", "format"),
                                      .repeatable = NAMES("item", "field")};
const Endpoint points_delete_endpoint = {.handle = delete_points,
                                         .lane = LANE_WRITE,
                                         .params = NAMES("from", "to", "all"),
                                         .repeatable = NAMES("item", "field")};
