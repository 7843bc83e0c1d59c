#include "core/compose/plan.h"

#include "core/base/memory.h"
#include "core/compose/outcome/training.h"
#include "core/compose/spec/resolve.h"
#include "core/compose/training/document_proof.h"
#include "core/series/indicators.h"

#define BYTES_PER_SERIES 600
#define BYTES_PER_DOCUMENT 150
#define BYTES_PER_ATTRIBUTE 130
#define LEAST_BUDGET_SECONDS 1
#define SECONDS_PER_POINT 1e-7

static bool select_series(const Spec *spec, const Catalog *catalog, const Layout *layout,
                          GHashTable *channels, Selection *selection, GError **error)
{
    int64_t until = TIME_LATEST;
    if (!resolve_train_until(spec, &catalog->timeline, &until, error))
        return false;
    selection->ranges = TRY_NEW(SeriesRange, catalog->count, error);
    if (!selection->ranges)
        return false;
    bool has_target = false;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        size_t channel = layout_channel(channels, entry->field);
        int64_t to = layout_is_known(layout, channel) ? TIME_LATEST : until;
        if (channel == SIZE_MAX || entry->first > to)
            continue;
        selection->ranges[selection->count++] =
            (SeriesRange){entry->item, entry->field, TIME_EARLIEST, to, 0};
        has_target |= channel < layout->target_count;
    }
    /* Training cuts the documents itself, once it knows the grid and so the issue lag. */
    selection->documents = spec->documents && (spec->kind->uses & USES_DOCUMENTS);
    selection->attributes = true; /* with any kind, a new item is forecast from those like it */
    selection->documents_from = TIME_EARLIEST;
    selection->documents_to = TIME_LATEST;
    return has_target || FAIL(error, ERROR_UNPROCESSABLE,
                              "train_until is before the first point of the dataset %s", spec->dataset);
}

/* The stated frequency, or else the mean spacing of the longest target. */
static Period guess_frequency(const Spec *spec, const Catalog *catalog, const Layout *layout)
{
    if (spec->frequency.count)
        return spec->frequency;
    g_autoptr(GHashTable) channels = layout_index_channels(layout);
    Period spacing = {catalog->timeline.counts_steps ? PERIOD_STEPS : PERIOD_DAYS, 1};
    size_t longest = 1;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        if (entry->count <= longest || layout_channel(channels, entry->field) >= layout->target_count)
            continue;
        longest = entry->count;
        spacing.unit = catalog->timeline.counts_steps ? PERIOD_STEPS : PERIOD_MICROSECONDS;
        spacing.count = MAX((entry->last - entry->first) / (int64_t)(entry->count - 1), 1);
    }
    return spacing;
}

/* The most channels that the field comes to. */
static size_t channels_of(const Catalog *catalog, const char *field)
{
    return CLAMP(catalog_categories(catalog, field), 1, INDICATORS_MOST + 1);
}

/* Only the points tell whether a feed's field is a counter. */
static bool may_become_rates(const Spec *spec, const Catalog *catalog, const char *field)
{
    return spec->transform || (catalog->fed_fields && g_hash_table_contains(catalog->fed_fields, field));
}

/* Fills the shape's counts, and adds what the data itself takes to the plan. */
static void measure(const Spec *spec, const Catalog *catalog, const Layout *layout, GHashTable *channels,
                    Period frequency, FitShape *shape, Plan *plan)
{
    const char *item = NULL;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        size_t channel = layout_channel(channels, entry->field);
        if (channel == SIZE_MAX)
            continue;
        double span = (double)(entry->last - entry->first) / period_length(frequency) + 1;
        double steps = fmin(span, (double)track_longest(entry->count));
        /* Judging a retrained version lays the data out a second time. */
        plan->bytes += 16 * (double)entry->count +
                       (BYTES_PER_SERIES + 2 * 8 * steps) * (double)channels_of(catalog, entry->field);
        if (may_become_rates(spec, catalog, entry->field))
            plan->bytes += 2 * 8 * (double)entry->count;
        plan->seconds += SECONDS_PER_POINT * (double)entry->count;
        if (channel >= layout->target_count)
            continue;
        shape->series++;
        shape->steps += (size_t)steps;
        shape->items += g_strcmp0(item, entry->item) != 0;
        item = entry->item;
    }
    for (size_t c = 0; c < layout->channel_count; c++) {
        shape->channels += channels_of(catalog, layout->channels[c]);
        shape->known += layout_is_known(layout, c) ? channels_of(catalog, layout->channels[c]) : 0;
    }
    shape->targets = layout->target_count;
    size_t attributes = plan->selection->attributes ? catalog->attributes : 0;
    shape->attributes = (size_t)ceil((double)attributes / (double)MAX(shape->items, 1));
    plan->bytes += (double)attributes * BYTES_PER_ATTRIBUTE;
    shape->documents = plan->selection->documents ? catalog->embedded_documents : 0;
    shape->embedding_width = shape->documents ? catalog->embedding_width : 0;
    plan->bytes += (double)shape->documents * (BYTES_PER_DOCUMENT + 4 * (double)shape->embedding_width);
}

/* Backtests and calibration work on bounded samples. */
static double evaluation_bytes(const FitShape *shape)
{
    double steps = (double)shape_origins(shape) * (double)shape->horizon;
    return fmin(8e6 + 200 * steps + 2000 * (double)shape->series, 48e6);
}

Plan *plan_new(const Spec *spec, const Catalog *catalog, GError **error)
{
    if (spec->task != SPEC_FORECAST)
        return outcome_plan(spec, catalog, error);
    g_auto(Layout) layout = {0};
    if (!resolve_channels(spec, catalog, &layout, error))
        return NULL;
    Period frequency = guess_frequency(spec, catalog, &layout);
    if (!resolve_known(spec, catalog, NULL, frequency, &layout, error))
        return NULL;
    g_autoptr(GHashTable) channels = layout_index_channels(&layout);
    g_autoptr(Plan) plan = g_new0(Plan, 1);
    plan->selection = g_new0(Selection, 1);
    Lengths lengths;
    if (!resolve_lengths(spec, &(Grid){catalog->timeline, .period = frequency}, &lengths, error) ||
        !select_series(spec, catalog, &layout, channels, plan->selection, error))
        return NULL;

    FitShape shape = {.irregular = spec->irregular,
                      .horizon = lengths.horizon,
                      .lookback = lengths.lookback,
                      .params = spec->params};
    measure(spec, catalog, &layout, channels, frequency, &shape, plan);
    shape.seconds = resolve_fit_seconds(spec, shape.steps);
    FitCost cost = document_proof_cost(spec->kind, &shape);
    plan->data_bytes = plan->bytes;
    plan->bytes += cost.bytes + evaluation_bytes(&shape);
    plan->seconds += cost.seconds;
    return g_steal_pointer(&plan);
}

Plan *plan_within(Spec *spec, const Catalog *catalog, double bytes, GError **error)
{
    for (;; spec->halvings++) {
        Plan *plan = plan_new(spec, catalog, error);
        if (!plan || plan->bytes <= bytes ||
            ldexp(spec->budget_seconds, -spec->halvings - 1) < LEAST_BUDGET_SECONDS)
            return plan;
        plan_free(plan);
    }
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    selection_free(plan->selection);
    g_free(plan);
}
