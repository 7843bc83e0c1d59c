#include "core/compose/forecast/choice.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/base/text_hash.h"
#include "core/compose/forecast/newcomers.h"

typedef struct {
    ForecastRequest *request;
    Where where;                /* the query's */
    GHashTable *items, *fields; /* sets of the names asked for, in which each that is met gets a value */
    size_t matched, admitted;   /* series that those name, and that `where` then leaves */
} Choice;

static void choice_clear(Choice *choice)
{
    where_clear(&choice->where);
    g_clear_pointer(&choice->items, g_hash_table_unref);
    g_clear_pointer(&choice->fields, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Choice, choice_clear)

/* NULL for no filter. */
static GHashTable *filter_new(const char *const *names)
{
    GHashTable *filter = names ? g_hash_table_new(string_hash, g_str_equal) : NULL;
    for (; names && *names; names++)
        g_hash_table_insert(filter, (char *)*names, NULL);
    return filter;
}

static bool filter_admits(GHashTable *filter, char *name)
{
    if (!filter || !g_hash_table_contains(filter, name))
        return !filter;
    g_hash_table_insert(filter, name, name);
    return true;
}

/* The first name that was not met; NULL if all were. */
static const char *filter_unmet(GHashTable *filter, const char *const *names)
{
    while (names && *names && g_hash_table_lookup(filter, *names))
        names++;
    return names ? *names : NULL;
}

static void consider(Choice *choice, Wanted wanted)
{
    ForecastRequest *request = choice->request;
    const ForecastQuery *query = request->query;
    const CatalogEntry *entry = wanted.entry;
    AttributeRow row = forecast_attributes(query, entry->item);
    if (!where_admits(&request->version->where, row) || !filter_admits(choice->items, entry->item) ||
        !filter_admits(choice->fields, entry->field))
        return;
    choice->matched++;
    if (!where_admits(&choice->where, row))
        return;
    choice->admitted++;
    bool left_out = query->has_as_of ? entry->first > query->as_of
                                     : forecast_totals_series(query) &&
                                           forecast_has_ended(request->version, entry->first, entry->last,
                                                              entry->count, request->present);
    wanted.by = query->by ? attribute_find(row, query->by) : NULL;
    if (!left_out)
        request->wanted[request->wanted_count++] = wanted;
}

static const char *why_no_item(const ForecastRequest *request, const char *item)
{
    const Version *version = request->version;
    AttributeRow row = forecast_attributes(request->query, item);
    if (!where_admits(&version->where, row))
        return "; it covers only the items whose attributes match the where of its spec";
    if (request->query->imputes)
        return "";
    if (row.count == 0)
        return "; post its points, or its attributes to have it forecast from the items like it";
    return version->likeness.targets
               ? ", and no item that still reports to forecast it from"
               : "; to have it forecast from the items like it, post their attributes too and train again";
}

static bool check_choice(const Choice *choice, GError **error)
{
    const ForecastQuery *query = choice->request->query;
    const char *item = filter_unmet(choice->items, query->items),
               *field = filter_unmet(choice->fields, query->fields);
    if (item)
        return FAIL(error, ERROR_NOT_FOUND, "the model has no target series with the item \"%s\"%s", item,
                    why_no_item(choice->request, item));
    if (field)
        return FAIL(error, ERROR_NOT_FOUND, "the model has no target series with the field \"%s\"", field);
    if (choice->matched > 0 && choice->admitted == 0)
        return FAIL(error, ERROR_NOT_FOUND, "where: %s",
                    query->items
                        ? "none of the items named has all of these attributes"
                        : "none of the model's items has all of these attributes; one without points is "
                          "forecast only if item= names it");
    if (choice->request->wanted_count > 0)
        return true;
    return FAIL(error, ERROR_UNPROCESSABLE, "there is nothing to forecast: %s",
                !choice->matched   ? "the dataset no longer has points of the model's targets"
                : query->has_as_of ? "as_of is before the first point"
                                   : "every series of this total has ended; give as_of");
}

static int compare_by_name(const void *left, const void *right)
{
    const CatalogEntry *a = ((const Wanted *)left)->entry, *b = ((const Wanted *)right)->entry;
    return series_name_compare(a->item, a->field, b->item, b->field);
}

static int compare_by_total(const void *left, const void *right)
{
    const Wanted *a = left, *b = right;
    return attribute_compare(a->by, b->by) ?: COMPARE(a->channel, b->channel) ?: compare_by_name(a, b);
}

static bool share_entry(const Wanted *a, const Wanted *b, unsigned sum)
{
    return (sum & SUM_ITEMS ? attribute_compare(a->by, b->by) == 0
                            : strcmp(a->entry->item, b->entry->item) == 0) &&
           ((sum & SUM_FIELDS) || a->channel == b->channel);
}

static void number_groups(ForecastRequest *request)
{
    const ForecastQuery *query = request->query;
    Wanted *wanted = request->wanted;
    if ((query->sum & SUM_ITEMS) || request->blank_count)
        qsort(wanted, request->wanted_count, sizeof *wanted,
              query->sum & SUM_ITEMS ? compare_by_total : compare_by_name);
    for (size_t w = 1; w < request->wanted_count; w++)
        wanted[w].group = wanted[w - 1].group + !share_entry(&wanted[w - 1], &wanted[w], query->sum);
}

bool forecast_choose_series(ForecastRequest *request, const Catalog *catalog, GHashTable *channels,
                            GError **error)
{
    const ForecastQuery *query = request->query;
    g_auto(Choice) choice = {request, .items = filter_new(query->items), .fields = filter_new(query->fields)};
    if (!where_read(&choice.where, query->where, query->attributes, error) ||
        (query->by && !where_check_name("by", query->by, query->attributes, error)) ||
        !newcomers_list(request, catalog, channels, error) ||
        !(request->wanted = TRY_NEW(Wanted, catalog->count + request->blank_count, error)))
        return false;
    for (size_t e = 0; e < catalog->count + request->blank_count; e++) {
        bool is_new = e >= catalog->count;
        const CatalogEntry *entry = is_new ? &request->blanks[e - catalog->count] : &catalog->entries[e];
        size_t channel = layout_channel(channels, entry->field);
        if (channel < request->version->layout.target_count)
            consider(&choice, (Wanted){entry, channel, .is_new = is_new});
    }
    if (!check_choice(&choice, error))
        return false;
    number_groups(request);
    return true;
}
