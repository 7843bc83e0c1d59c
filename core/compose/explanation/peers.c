#include "core/compose/explanation/peers.h"

#include "core/base/memory.h"
#include "core/models/explanation.h"

static json_t *peers_to_json(const PeerForecasts *peers, const Mixture *mixture)
{
    json_t *items = json_array();
    for (size_t p = 0; p < mixture->count; p++)
        json_array_append_new(items, json_pack("{ss sf}", "item",
                                               peers->scope.wanted[mixture->positions[p]]->entry->item,
                                               "weight", mixture->weights[p]));
    return items;
}

/* The weights of the attributes that count, and that the item has. */
static json_t *weights_to_json(const ForecastRequest *request, const Wanted *wanted)
{
    const Likeness *likeness = &request->version->likeness;
    const double *weights = likeness_weights(likeness, wanted->channel);
    AttributeRow row = forecast_attributes(request->query, wanted->entry->item);
    json_t *object = json_object();
    for (size_t t = 0; t < likeness->traits.count; t++)
        if (weights[t] > 0 && attribute_find(row, likeness->traits.columns[t].name))
            json_object_set_new(object, likeness->traits.columns[t].name, json_real(weights[t]));
    return object;
}

/* Turns mean[steps] into the movement around its level. */
static void add_parts(json_t *entry, double *mean, size_t steps)
{
    Explanation explanation = {
        .accounts = &(Account){mean, entry}, .count = 1, .horizon = steps, .steps = steps};
    double level = 0;
    for (size_t step = 0; step < steps; step++)
        level += mean[step] / (double)steps;
    for (size_t step = 0; step < steps; step++)
        mean[step] -= level;
    explain_level(&explanation, 0, level);
    explain_part(&explanation, 0, SIMILAR_ITEMS, mean);
    explain_shares(entry);
}

bool explanation_add_peers(json_t *entry, const PeerForecasts *peers, const Newcomer *newcomer,
                           const int64_t *places, size_t steps, GError **error)
{
    g_auto(Mixture) mixture = {0};
    g_autofree double *mean = TRY_NEW(double, steps, error);
    if (!mean || !mixture_start(&mixture, peers, newcomer, places, steps, error))
        return false;
    for (size_t step = 0; step < steps; step++)
        mean[step] = mixture_mean(&mixture, step);
    json_t *weights = weights_to_json(&peers->request, &newcomer->wanted);
    const char *note =
        json_object_size(weights)
            ? "This item has no points, so its forecast is the mixture of those of the items most like it."
            : "This item has no points, and none of its attributes tells of an item's level, so its "
              "forecast is the mixture of those of other items, whatever their attributes.";
    json_object_update_new(entry, json_pack("{so ss ss so so}", "mean", numbers_to_json(mean, steps),
                                            "fallback", SIMILAR_ITEMS, "note", note, SIMILAR_ITEMS,
                                            peers_to_json(peers, &mixture), "attribute_weights", weights));
    add_parts(entry, mean, steps);
    return true;
}
