#include "core/compose/forecast/newcomers.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/random.h"
#include "core/base/text_hash.h"

/* A peer this much further than the nearest has a thousandth of its weight. */
#define FURTHEST 7
#define MOST_NEWCOMERS 1000

static bool has_target(const Version *version, const Catalog *catalog, const char *item)
{
    for (char **field = version->targets; *field; field++)
        if (catalog_find(catalog, item, *field))
            return true;
    return false;
}

bool forecast_names_new_item(const Version *version, const Catalog *catalog, const ForecastQuery *query)
{
    for (const char *const *item = query->items; item && *item && !query->imputes; item++)
        if (!has_target(version, catalog, *item))
            return true;
    return false;
}

static bool can_stand_in(const ForecastRequest *request, const CatalogEntry *entry)
{
    return *entry->item && entry->first <= request->until &&
           !forecast_has_ended(request->version, entry->first, entry->last, entry->count, request->present) &&
           where_admits(&request->version->where, forecast_attributes(request->query, entry->item));
}

bool newcomers_list(ForecastRequest *request, const Catalog *catalog, GHashTable *channels, GError **error)
{
    const Version *version = request->version;
    const ForecastQuery *query = request->query;
    size_t targets = version->likeness.targets;
    if (targets == 0 || !forecast_names_new_item(version, catalog, query))
        return true;
    g_autofree bool *is_reported = TRY_NEW(bool, targets, error);
    request->blanks = TRY_NEW(CatalogEntry, (g_strv_length((char **)query->items) * targets), error);
    if (!is_reported || !request->blanks)
        return false;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        size_t channel = layout_channel(channels, entry->field);
        if (channel < targets && !is_reported[channel])
            is_reported[channel] = can_stand_in(request, entry);
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(string_hash, g_str_equal);
    for (char **item = (char **)query->items; *item; item++) {
        if (!**item || !g_hash_table_add(seen, *item) || has_target(version, catalog, *item) ||
            forecast_attributes(query, *item).count == 0)
            continue;
        for (size_t channel = 0; channel < targets; channel++)
            if (is_reported[channel])
                request->blanks[request->blank_count++] =
                    (CatalogEntry){*item, version->targets[channel], request->until, request->until, 0};
    }
    return true;
}

typedef struct {
    const CatalogEntry *entry;
    double distance;
    uint64_t lot; /* settles ties, since neighbours by name are often alike in other ways too */
} Candidate;

static bool is_nearer(Candidate a, Candidate b)
{
    return a.distance != b.distance ? a.distance < b.distance : a.lot < b.lot;
}

/* Fills nearest[MOST_PEERS], the nearest first, and returns how many. */
static size_t find_nearest(const ForecastRequest *request, const Catalog *catalog, const Wanted *wanted,
                           Candidate *nearest)
{
    AttributeRow own = forecast_attributes(request->query, wanted->entry->item);
    size_t count = 0;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        if (strcmp(entry->field, wanted->entry->field) != 0 || !can_stand_in(request, entry))
            continue;
        AttributeRow other = forecast_attributes(request->query, entry->item);
        Candidate next = {entry, likeness_distance(&request->version->likeness, wanted->channel, own, other),
                          random_stream(0, g_str_hash(entry->item)).state};
        if (count == MOST_PEERS && !is_nearer(next, nearest[count - 1]))
            continue;
        size_t place = count < MOST_PEERS ? count++ : count - 1;
        for (; place > 0 && is_nearer(next, nearest[place - 1]); place--)
            nearest[place] = nearest[place - 1];
        nearest[place] = next;
    }
    return count;
}

/* `listed` is the set of the entries that are in the request's peers. */
static void add_newcomer(ForecastRequest *request, const Catalog *catalog, const Wanted *wanted,
                         GHashTable *listed)
{
    Candidate nearest[MOST_PEERS];
    size_t count = find_nearest(request, catalog, wanted, nearest);
    Newcomer *newcomer = &request->newcomers[request->newcomer_count++];
    newcomer->wanted = *wanted;
    for (size_t p = 0; p < count && nearest[p].distance - nearest[0].distance < FURTHEST; p++) {
        newcomer->peers[newcomer->count] = nearest[p].entry;
        newcomer->weights[newcomer->count++] = exp(nearest[0].distance - nearest[p].distance);
        if (g_hash_table_add(listed, (void *)nearest[p].entry))
            request->peers[request->peer_count++] = (Wanted){nearest[p].entry, .channel = wanted->channel};
    }
}

bool newcomers_find_peers(ForecastRequest *request, const Catalog *catalog, GError **error)
{
    size_t count = 0, kept = 0;
    for (size_t w = 0; w < request->wanted_count; w++)
        count += request->wanted[w].is_new;
    if (count == 0)
        return true;
    if (count > MOST_NEWCOMERS)
        return FAIL(
            error, ERROR_UNPROCESSABLE,
            "at most %d series of items without points can be forecast at once; name fewer items or fields",
            MOST_NEWCOMERS);
    request->newcomers = TRY_NEW(Newcomer, count, error);
    request->peers = TRY_NEW(Wanted, (count * MOST_PEERS), error);
    if (!request->newcomers || !request->peers)
        return false;
    g_autoptr(GHashTable) listed = g_hash_table_new(NULL, NULL);
    for (size_t w = 0; w < request->wanted_count; w++) {
        if (request->wanted[w].is_new)
            add_newcomer(request, catalog, &request->wanted[w], listed);
        else
            request->wanted[kept++] = request->wanted[w];
    }
    request->wanted_count = kept;
    return true;
}
