#include "core/base/memory.h"
#include "core/base/text_hash.h"
#include "core/compose/outcome/lineup.h"
#include "core/compose/outcome/training.h"
#include "core/series/indicators.h"

#define BYTES_PER_SERIES 300
#define BYTES_PER_POINT 16
#define BYTES_PER_ATTRIBUTE 200
#define SECONDS_PER_POINT 1e-7
/* The catalog does not count the items that have only attributes, or the classes. */
#define USUAL_ATTRIBUTES 8
#define USUAL_CLASSES 2

/* A field of categories is read as a chart of flags for each of its commonest. */
static size_t flag_charts(const Catalog *catalog, const char *field)
{
    return MIN(catalog_categories(catalog, field), INDICATORS_MOST);
}

static OutcomeShape guess_shape(const Spec *spec, const Catalog *catalog)
{
    OutcomeShape shape = {.classes = spec->task == SPEC_CLASSIFY ? USUAL_CLASSES : 0};
    g_autoptr(GHashTable) fields = g_hash_table_new(string_hash, g_str_equal);
    size_t shared = 0;
    for (size_t e = 0; e < catalog->count; e++) {
        const CatalogEntry *entry = &catalog->entries[e];
        size_t flags = flag_charts(catalog, entry->field), charts = MAX(flags, 1);
        shape.fields += g_hash_table_add(fields, entry->field) ? charts : 0;
        *(*entry->item ? &shape.points : &shared) += charts * entry->count;
        shape.cases += *entry->item && (e == 0 || !g_str_equal(entry->item, entry[-1].item));
    }
    if (shape.cases == 0)
        shape.cases = catalog->attributes / USUAL_ATTRIBUTES + 1;
    shape.points += shared * shape.cases;
    shape.attributes = catalog->attributes / shape.cases;
    return shape;
}

Plan *outcome_plan(const Spec *spec, const Catalog *catalog, GError **error)
{
    if (catalog->attributes == 0)
        return FAIL_NULL(
            error, ERROR_UNPROCESSABLE,
            "the label is an attribute, and the dataset %s has none; post a table with a row for "
            "each item and a column \"%s\" to /v1/datasets/%s/attributes",
            spec->dataset, spec->label, spec->dataset);
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    Selection *selection = plan->selection = g_new0(Selection, 1);
    selection->attributes = true;
    selection->ranges = TRY_NEW(SeriesRange, catalog->count, error);
    if (!selection->ranges)
        return NULL;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        selection->ranges[selection->count++] =
            (SeriesRange){entry->item, entry->field, TIME_EARLIEST, TIME_LATEST, 0};
        size_t point_bytes = BYTES_PER_POINT + flag_charts(catalog, entry->field) * sizeof(double);
        plan->bytes += BYTES_PER_SERIES + (double)(point_bytes * entry->count);
        plan->seconds += SECONDS_PER_POINT * (double)entry->count;
    }
    OutcomeShape shape = guess_shape(spec, catalog);
    FitCost cost = lineup_plan(spec, shape).cost;
    plan->data_bytes = plan->bytes += BYTES_PER_ATTRIBUTE * (double)catalog->attributes;
    plan->bytes += cost.bytes + (double)(shape.cases * shape.fields * sizeof(Chart));
    plan->seconds += cost.seconds;
    return g_steal_pointer(&plan);
}
