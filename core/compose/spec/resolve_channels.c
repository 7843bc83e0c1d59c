/* Which fields are targets, past covariates and known covariates. */
#include <math.h>
#include <string.h>

#include "core/compose/spec/resolve.h"

#include "core/base/order.h"
#include "core/base/text_hash.h"

#define FIELDS_TO_LIST 8
/* A field of numbers with points at fewer of its steps than this would leave gaps in most horizons. */
#define DENSE_SHARE 0.9

enum { IN_SHARED_ITEM = 1, IN_OTHER_ITEM = 2, NAMED = 4, OF_CATEGORIES = 8, FED = 16 };

/* The dataset's fields, in order, and flags for each. */
typedef struct {
    GPtrArray *names;
    GHashTable *flags;
    bool has_other_items;
} Fields;

static void fields_clear(Fields *fields)
{
    g_ptr_array_unref(fields->names);
    g_hash_table_unref(fields->flags);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fields, fields_clear)

static unsigned fields_flags(const Fields *fields, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(fields->flags, name));
}

static void fields_mark(Fields *fields, char *name, unsigned flag)
{
    if (g_hash_table_insert(fields->flags, name, GUINT_TO_POINTER(fields_flags(fields, name) | flag)))
        g_ptr_array_add(fields->names, name);
}

static Fields fields_of(const Catalog *catalog)
{
    Fields fields = {g_ptr_array_new(), g_hash_table_new(string_hash, g_str_equal), false};
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        unsigned type = catalog_categories(catalog, entry->field) ? OF_CATEGORIES : 0;
        bool is_fed = catalog->fed_fields && g_hash_table_contains(catalog->fed_fields, entry->field);
        fields_mark(&fields, entry->field,
                    type | (is_fed ? FED : 0) | (*entry->item ? IN_OTHER_ITEM : IN_SHARED_ITEM));
        fields.has_other_items |= *entry->item && !type;
    }
    g_ptr_array_sort(fields.names, order_strings);
    return fields;
}

static bool mark_named(Fields *fields, char **names, const char *key, const Spec *spec, GError **error)
{
    for (; names && *names; names++) {
        bool is_target = strcmp(key, "targets") == 0;
        if (is_target && (fields_flags(fields, *names) & OF_CATEGORIES))
            return FAIL(error, ERROR_UNPROCESSABLE,
                        "targets names the field \"%s\", which holds categories, and only numbers can be "
                        "forecast; name it in known or past",
                        *names);
        if (fields_flags(fields, *names)) {
            fields_mark(fields, *names, NAMED);
            continue;
        }
        g_autoptr(GString) known = g_string_new(NULL);
        for (size_t f = 0; f < MIN(fields->names->len, FIELDS_TO_LIST); f++)
            g_string_append_printf(known, "%s\"%s\"", f ? ", " : "", (char *)fields->names->pdata[f]);
        g_string_append(known, fields->names->len > FIELDS_TO_LIST ? " and more" : "");
        if (!is_target && !spec->where.count)
            g_string_append_printf(
                known, "; a column of text is kept only if it is posted with categories=%s", *names);
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "%s names the field \"%s\", of which the dataset %s has no points%s%s; it has %s", key,
                    *names, spec->dataset, spec->where.count ? " among the items of where" : "",
                    spec->train_until ? " up to train_until" : "", known->str);
    }
    return true;
}

/* Adds the stated names, or else the fields that take this role by default. A metric without labels is in the
 * shared item by chance, and not because it bears on the others. */
static void add_channels(GPtrArray *channels, const Fields *fields, char **stated, bool covariates)
{
    for (char **name = stated; name && *name; name++)
        g_ptr_array_add(channels, g_strdup(*name));
    for (size_t f = 0; f < fields->names->len && !stated; f++) {
        unsigned flags = fields_flags(fields, fields->names->pdata[f]);
        bool is_covariate =
            (flags & OF_CATEGORIES) || (fields->has_other_items && !(flags & (IN_OTHER_ITEM | FED)));
        if (!(flags & NAMED) && is_covariate == covariates)
            g_ptr_array_add(channels, g_strdup(fields->names->pdata[f]));
    }
}

bool resolve_channels(const Spec *spec, const Catalog *catalog, Layout *layout, GError **error)
{
    if (catalog->count == 0)
        return FAIL(error, ERROR_UNPROCESSABLE, "the dataset %s has no points%s; post some first",
                    spec->dataset, spec->train_until ? " up to train_until" : "");
    g_auto(Fields) fields = fields_of(catalog);
    if (!mark_named(&fields, spec->targets, "targets", spec, error) ||
        !mark_named(&fields, spec->past, "past", spec, error) ||
        !mark_named(&fields, spec->known, "known", spec, error))
        return false;
    GPtrArray *channels = g_ptr_array_new();
    add_channels(channels, &fields, spec->targets, false);
    layout->target_count = channels->len;
    add_channels(channels, &fields, spec->past, true);
    for (; spec->known && spec->known[layout->known_count]; layout->known_count++)
        g_ptr_array_add(channels, g_strdup(spec->known[layout->known_count]));
    layout->channel_count = channels->len;
    g_ptr_array_add(channels, NULL);
    layout->channels = (char **)g_ptr_array_free(channels, false);
    return layout->target_count > 0 ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "every field is a covariate, so nothing is left to forecast; name the targets");
}

bool resolve_train_until(const Spec *spec, const Timeline *timeline, int64_t *until, GError **error)
{
    if (!spec->train_until || timeline_parse(timeline, spec->train_until, until, error))
        return true;
    g_prefix_error(error, "train_until: ");
    return false;
}

/* `train_until` counts, since the training's snapshot no longer shows where the targets end, and must give
 * the roles that the catalog gave. */
static bool find_targets_end(const Spec *spec, const Catalog *catalog, const Layout *layout, int64_t *end,
                             GError **error)
{
    *end = TIME_EARLIEST;
    if (!resolve_train_until(spec, &catalog->timeline, end, error))
        return false;
    g_autoptr(GHashTable) channels = layout_index_channels(layout);
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++)
        if (layout_channel(channels, entry->field) < layout->target_count)
            *end = MAX(*end, entry->last);
    return true;
}

/* Whether points up to `last` cover that many steps after `end`. A guessed frequency gets some leeway. */
static bool covers(const Grid *grid, Period frequency, int64_t end, int64_t last, size_t steps)
{
    if (!grid)
        return (double)(last - end) > 0.95 * ((double)steps - 0.5) * period_length(frequency);
    int64_t (*step_of)(const Grid *, int64_t) = grid->folds ? layout_last_step : grid_index;
    return step_of(grid, last) - step_of(grid, end) >= (int64_t)steps;
}

/* The mean number of points in a series of the first target. */
static double usual_points(const Catalog *catalog, const Layout *layout)
{
    size_t points = 0, series = 0;
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        bool is_target = strcmp(entry->field, layout->channels[0]) == 0;
        points += is_target ? entry->count : 0;
        series += is_target;
    }
    return (double)points / (double)MAX(series, 1);
}

/* A calendar of holidays has no point at the end of most horizons, so any point ahead shows that it is known.
 */
static bool is_calendar(const Catalog *catalog, const CatalogEntry *entry, Period frequency, double usual)
{
    double steps = (double)(entry->last - entry->first) / period_length(frequency);
    return catalog_categories(catalog, entry->field) && 2 * (double)entry->count < fmin(steps, usual);
}

/* As one posted on weekdays only, or by the month. It passes until the grid is known. */
static bool is_sparse(const Spec *spec, const Catalog *catalog, const CatalogEntry *entry, const Grid *grid)
{
    if (!grid || spec->irregular || catalog_categories(catalog, entry->field))
        return false;
    return (double)entry->count <
           DENSE_SHARE * (double)(grid_index(grid, entry->last) - grid_index(grid, entry->first));
}

bool resolve_known(const Spec *spec, const Catalog *catalog, const Grid *grid, Period frequency,
                   Layout *layout, GError **error)
{
    int64_t end;
    Lengths lengths;
    if (spec->known || spec->past)
        return true;
    if (!find_targets_end(spec, catalog, layout, &end, error) ||
        !resolve_lengths(spec, grid ? grid : &(Grid){catalog->timeline, .period = frequency}, &lengths,
                         error))
        return false;
    /* A covariate of categories may have a series for each item, and most of them decide. */
    g_autoptr(GHashTable) channels = layout_index_channels(layout);
    g_autofree int64_t *votes = g_new0(int64_t, layout->channel_count);
    double usual = usual_points(catalog, layout);
    for (const CatalogEntry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        size_t channel = layout_channel(channels, entry->field);
        if (channel == SIZE_MAX || channel < layout->target_count)
            continue;
        if (is_calendar(catalog, entry, frequency, usual))
            votes[channel] += entry->last > end;
        else if (is_sparse(spec, catalog, entry, grid))
            votes[channel]--;
        else
            votes[channel] += covers(grid, frequency, end, entry->last, lengths.horizon) ? 1 : -1;
    }
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    size_t next = layout->target_count;
    for (size_t c = next; c < layout->channel_count; c++) {
        if (votes[c] > 0)
            g_ptr_array_add(known, layout->channels[c]);
        else
            layout->channels[next++] = layout->channels[c];
    }
    for (; layout->known_count < known->len; layout->known_count++)
        layout->channels[next++] = known->pdata[layout->known_count];
    return true;
}
