#include "storage/attributes.h"

#include "api/data.h"
#include "api/dry_run.h"
#include "api/endpoints.h"
#include "api/formats/listing.h"
#include "api/server/reply.h"

static bool write_attributes(Request *request, GError **error)
{
    g_autoptr(Table) table = data_read_table(request, TABLE_ATTRIBUTES, error);
    if (!table || !store_write_attributes(request_storage(request), request_name(request), table->snapshot,
                                          table->memory, error))
        return false;
    json_int_t count = (json_int_t)table->snapshot->attribute_count;
    return reply_json(request, 200, json_pack("{sI sO}", "attributes", count, "read_as", table->read_as));
}

static bool post_attributes(Request *request, GError **error)
{
    return dry_run_or_post(request, TABLE_ATTRIBUTES, write_attributes, error);
}

static bool get_attributes(Request *request, GError **error)
{
    Listing listing;
    if (!data_read_listing(request, "name", &listing, error))
        return false;
    bool more;
    g_autoptr(Snapshot) page =
        store_list_attributes(request_storage(request), request_name(request), &listing.filter, listing.after,
                              listing.limit, &more, error);
    if (!page)
        return false;
    if (more)
        reply_next_page(request, "after", "%s", page->attributes[page->attribute_count - 1].item);
    return data_reply_listing(request, &listing, listing_attributes(page, listing.format, error));
}

static bool delete_attributes(Request *request, GError **error)
{
    return data_delete(request, "name", store_delete_attributes, error);
}

const Endpoint attributes_post_endpoint = {.handle = post_attributes,
                                           .lane = LANE_WRITE,
                                           .params = NAMES("dry_run", "decimal", "units"),
                                           .repeatable = NAMES("item", "columns", "categories", "missing")};
const Endpoint attributes_get_endpoint = {.handle = get_attributes,
                                          .lane = LANE_READ,
                                          .params = NAMES("limit", "after", "format"),
                                          .repeatable = NAMES("item", "name")};
const Endpoint attributes_delete_endpoint = {.handle = delete_attributes,
                                             .lane = LANE_WRITE,
                                             .params = NAMES("all"),
                                             .repeatable = NAMES("item", "name")};
