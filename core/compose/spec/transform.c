#include "core/compose/spec/transform.h"

#include "core/base/text_hash.h"
#include "core/compose/json_values.h"

#define FEWEST_TELLING_FALLS 10

static const char *const transform_names[] = {[false] = "none", [true] = "rate", NULL};

bool transform_check(const json_t *json, GError **error)
{
    size_t position;
    if (json_is_string(json))
        return value_choice(json, "transform", transform_names, &position, error);
    const char *field;
    json_t *value;
    json_object_foreach ((json_t *)json, field, value) {
        g_autofree char *key = g_strdup_printf("the transform of \"%s\"", field);
        if (!value_choice(value, key, transform_names, &position, error))
            return false;
    }
    return json_is_object(json) ||
           FAIL(error, ERROR_INVALID,
                "transform must be \"none\", \"rate\", or an object such as {\"requests\": \"rate\"}");
}

static bool says_rate(const json_t *choice)
{
    return g_str_equal(json_string_value(choice), transform_names[true]);
}

typedef struct {
    size_t rises, falls;
} Moves;

static gboolean wanders(void *field G_GNUC_UNUSED, void *value, void *data G_GNUC_UNUSED)
{
    const Moves *moves = value;
    return moves->falls >= FEWEST_TELLING_FALLS && 2 * moves->falls > moves->rises;
}

GHashTable *transform_find_counters(const Snapshot *snapshot)
{
    GHashTable *counters = g_hash_table_new_full(string_hash, g_str_equal, NULL, g_free);
    for (const Series *series = snapshot->series; series < snapshot->series + snapshot->series_count;
         series++) {
        if (!snapshot_is_counter(snapshot, series->field))
            continue;
        if (!g_hash_table_contains(counters, series->field))
            g_hash_table_insert(counters, series->field, g_new0(Moves, 1));
        Moves *moves = g_hash_table_lookup(counters, series->field);
        /* A counter that seldom moves falls to 0 about as often as it rises. */
        for (size_t k = 1; k < series->count; k++) {
            moves->rises += series->values[k] > series->values[k - 1];
            moves->falls += series->values[k] < series->values[k - 1] && series->values[k] != 0;
        }
    }
    g_hash_table_foreach_remove(counters, wanders, NULL);
    return counters;
}

bool transform_is_rate(const Spec *spec, GHashTable *counters, const char *field, bool is_target)
{
    const json_t *own = json_object_get(spec->transform, field);
    if (own)
        return says_rate(own);
    bool is_counter = g_hash_table_contains(counters, field);
    if (json_is_string(spec->transform))
        return says_rate(spec->transform) && (is_target || is_counter);
    return is_counter;
}

static bool check_fields(const Spec *spec, const Layout *layout, GError **error)
{
    g_autoptr(GHashTable) channels = layout_index_channels(layout);
    const char *field;
    json_t *value;
    json_object_foreach (spec->transform, field, value) {
        size_t channel = layout_channel(channels, field);
        if (channel == SIZE_MAX)
            return FAIL(error, ERROR_UNPROCESSABLE,
                        "transform names the field \"%s\", which is no target or covariate of the model",
                        field);
        if (says_rate(value) && layout_category(layout, channel))
            return FAIL(error, ERROR_UNPROCESSABLE,
                        "transform names the field \"%s\", which holds categories and so has no rate", field);
    }
    return true;
}

bool transform_resolve(const Spec *spec, GHashTable *counters, Layout *layout, GError **error)
{
    if (!check_fields(spec, layout, error))
        return false;
    for (size_t c = 0; c < layout->channel_count; c++) {
        if (layout_category(layout, c) ||
            !transform_is_rate(spec, counters, layout->channels[c], c < layout->target_count))
            continue;
        if (layout->grid.folds && layout->aggregate == AGGREGATE_SUM)
            return FAIL(
                error, ERROR_UNPROCESSABLE,
                "the field \"%s\" is read as a rate, and a sum of rates would depend on how often it is "
                "read; set aggregate to mean, which times the step's length is the increase",
                layout->channels[c]);
        layout->rates = layout->rates ? layout->rates : g_new0(bool, layout->channel_count);
        layout->rates[c] = true;
    }
    return true;
}

json_t *transform_describe(const Layout *layout)
{
    bool all_are_rates = layout->channel_count == layout->target_count;
    for (size_t c = 0; c < layout->channel_count; c++)
        all_are_rates &= layout_is_rate(layout, c);
    if (all_are_rates || !layout->rates)
        return json_string(transform_names[all_are_rates]);
    json_t *fields = json_object();
    for (size_t c = 0; c < layout->channel_count; c++)
        json_object_set_new(fields, layout->channels[c],
                            json_string(transform_names[layout_is_rate(layout, c)]));
    return fields;
}
