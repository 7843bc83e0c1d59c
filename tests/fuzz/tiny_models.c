#include "tests/fuzz/tiny_models.h"

#include "core/compose/kinds.h"
#include "tests/support/outcomes.h"

#define LENGTH 96
#define START (19723 * DAY)

static const struct {
    const char *kind, *params;
} shrunk[] = {
    {"boosted", "'rounds': 2, 'depth': 2"},
    {"tsmixer", "'steps': 2, 'hidden': 2, 'blocks': 1"},
    {"air", "'steps': 2, 'members': 1, 'codes': 2, 'hidden': 2, 'blocks': 1"},
    {"seq2seq", "'steps': 2, 'hidden': 2"},
    {"tactis", "'steps': 2, 'layers': 1, 'heads': 1, 'head_width': 4, 'flow_layers': 1, 'flow_units': 2, "
               "'mlp_width': 4, 'bins': 4"},
    {"waveform",
     "'steps': 2, 'layers': 1, 'levels': 1, 'channels': 4, 'skip_channels': 2, 'head_channels': 2"},
};

/* What changes the layout. */
static const struct {
    const char *kind, *keys;
} variants[] = {
    {"tactis", "'frequency': 'irregular'"},
    {"theta", "'frequency': '12h', 'issue_lag': '1h', 'min': 0, 'max': 200"},
    {"seasonal_naive", "'transform': 'rate', 'where': {'region': 'north'}, 'absent': 'zero'"},
};

static const char *const outcome_specs[] = {
    "'task': 'classify', 'params': {'features': 'windows', 'folds': 2}",
    "'task': 'regress', 'params': {'features': 'heuristics', 'folds': 2}",
    "'task': 'classify', 'params': {'features': 'encoder', 'folds': 2}",
    "'task': 'regress', 'params': {'features': 'stepwise', 'folds': 2}",
};

/* Two items with a season, covariates and documents that move them, a gap, and an item that has no points. */
static Snapshot *make_shop(Timeline timeline, int64_t first, int64_t step, bool is_sparse)
{
    Random random = {3};
    Snapshot *snapshot = snapshot_new(timeline);
    g_autofree double *news = make_wave(&random, LENGTH, 0, 1, 0, 1);
    for (size_t t = 0; t < LENGTH; t += 2)
        add_document(snapshot, NULL, first + (int64_t)t * step, first + (int64_t)t * step, (float)news[t]);
    for (size_t i = 0; i < 2; i++) {
        const char *item = i ? "b" : "a";
        g_autofree double *y = make_wave(&random, LENGTH, 50, 6, 10, 1), *past = make_walk(&random, LENGTH),
                          *known = make_wave(&random, LENGTH + 4, 0, 1, 0, 1);
        for (size_t t = 0; t < LENGTH; t++)
            y[t] += 5 * known[t] + (t % 2 ? 20 * news[t - 1] : 0);
        for (size_t t = 0; is_sparse && t < LENGTH; t++)
            y[t] = fmax(0, round(y[t] / 10) - 5);
        y[LENGTH - 9] = NAN;
        add_series(snapshot, item, "y", first, step, y, LENGTH);
        add_series(snapshot, item, "past", first, step, past, LENGTH);
        add_series(snapshot, item, "known", first, step, known, LENGTH + 4);
        set_attribute(snapshot, item, "region", i ? "north" : "south", 0);
        set_attribute(snapshot, item, "size", NULL, (double)i);
    }
    set_attribute(snapshot, "new", "region", "north", 0);
    return snapshot;
}

const Snapshot *tiny_world(TinyWorld world)
{
    static Snapshot *worlds[WORLD_COUNT];
    if (!worlds[WORLD_HOURS]) {
        Timeline berlin = {0};
        assert_succeeds(timeline_set_zone(&berlin, "Europe/Berlin", &error));
        worlds[WORLD_HOURS] = make_shop(berlin, START, 4 * HOUR, false);
        worlds[WORLD_COUNTS] = make_shop(COUNTS_STEPS, 0, 1, true);
        worlds[WORLD_WARD] = make_ward(24, 2, 1);
    }
    return worlds[world];
}

static GBytes *save(TinyWorld world, const char *keys)
{
    g_autoptr(Version) version = train_on(keys, tiny_world(world));
    g_autoptr(GBytes) bytes = version_save(version, NULL);
    GString *seed = g_string_new_len((char[]){(char)world, 0}, 2);
    g_string_append_len(seed, g_bytes_get_data(bytes, NULL),
                        (gssize)(g_bytes_get_size(bytes) - sizeof(uint32_t)));
    return g_string_free_to_bytes(seed);
}

static GBytes *save_kind(const char *kind, const char *more_keys, TinyWorld world)
{
    const char *params = "";
    for (size_t s = 0; s < G_N_ELEMENTS(shrunk); s++)
        if (strcmp(shrunk[s].kind, kind) == 0)
            params = shrunk[s].params;
    g_autofree char *keys =
        g_strdup_printf("'kind': '%s', 'params': {%s}, 'horizon': 3, 'lookback': 12, 'targets': 'y', "
                        "'budget_seconds': 1, %s",
                        kind, params, more_keys);
    return save(world, keys);
}

GBytes *tiny_model_seed(const char *kind, TinyWorld world)
{
    return save_kind(kind, "'past': 'past', 'known': 'known'", world);
}

void tiny_model_seeds(GPtrArray *seeds)
{
    for (size_t k = 0; k < model_kind_count; k++) {
        g_ptr_array_add(seeds, tiny_model_seed(model_kinds[k]->name, WORLD_HOURS));
        g_ptr_array_add(seeds, tiny_model_seed(model_kinds[k]->name, WORLD_COUNTS));
    }
    for (size_t v = 0; v < G_N_ELEMENTS(variants); v++)
        g_ptr_array_add(seeds, save_kind(variants[v].kind, variants[v].keys, WORLD_HOURS));
    for (size_t s = 0; s < G_N_ELEMENTS(outcome_specs); s++) {
        g_autofree char *keys =
            g_strconcat(outcome_specs[s], ", 'label': 'outcome', 'budget_seconds': 1", NULL);
        g_ptr_array_add(seeds, save(WORLD_WARD, keys));
    }
}
