#include "core/compose/explanation/graph.h"

#include "core/base/order.h"

#define MOST_LINKS 5000

static int strongest_first(const void *left, const void *right)
{
    const Link *a = left, *b = right;
    return COMPARE(b->weight, a->weight);
}

static json_t *series_to_json(const Version *version, size_t id, bool shared)
{
    const KnownSeries *series = &version->series[id];
    return json_pack("{ss ss ss*}", "item", shared ? "" : series->item, "field",
                     version->layout.channels[series->channel], "category",
                     layout_category(&version->layout, series->channel));
}

/* The entries' arrays `informed_by`, borrowed, by Track.id. */
static GHashTable *start_informants(const Explanation *explanation)
{
    GHashTable *informants = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t o = 0; o < explanation->count; o++) {
        if (!explanation->accounts[o].point)
            continue;
        json_t *array = json_array();
        json_object_set_new(explanation->accounts[o].entry, "informed_by", array);
        g_hash_table_insert(informants, (void *)&explanation->origins[o].track->id, array);
    }
    return informants;
}

void explanation_add_graph(const Explanation *explanation, const Version *version)
{
    GArray *links = explanation->links;
    if (links->len == 0 && !json_object_get(explanation->whole, "graph"))
        return;
    explain_in_words(explanation, "%s",
                     links->len
                         ? "A link of the graph means that one series' past is used to forecast another."
                         : "It found no series whose past helps to forecast another.");
    g_array_sort(links, strongest_first);
    g_autoptr(GHashTable) informants = start_informants(explanation);
    json_t *graph = json_array();
    size_t count = 0;
    for (size_t k = 0; k < links->len; k++) {
        Link link = g_array_index(links, Link, k);
        if (link.from >= version->series_count || link.to >= version->series_count)
            continue;
        if (count++ < MOST_LINKS)
            json_array_append_new(graph, json_pack("{so so sf}", "from",
                                                   series_to_json(version, link.from, link.from_shared), "to",
                                                   series_to_json(version, link.to, link.to_shared), "weight",
                                                   link.weight));
        json_t *own = g_hash_table_lookup(informants, &link.to);
        if (!own)
            continue;
        json_t *informant = series_to_json(version, link.from, link.from_shared);
        json_object_set_new(informant, "weight", json_real(link.weight));
        json_array_append_new(own, informant);
    }
    json_object_set_new(explanation->whole, "graph", graph);
    if (count > MOST_LINKS)
        json_object_set_new(explanation->whole, "links_left_out",
                            json_integer((json_int_t)(count - MOST_LINKS)));
}
