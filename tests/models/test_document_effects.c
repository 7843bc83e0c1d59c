/* Effects that are planted in made-up texts must be found, and none where there are none. */
#include "core/compose/explanation.h"
#include "core/compose/in_memory.h"
#include "core/compose/version/parts.h"
#include "core/features/hashed_text.h"
#include "core/models/effects/adjusted.h"
#include "tests/support/explanations.h"
#include "tests/support/made_up.h"

enum { VOCABULARY = 400 };

/* Documents of random words. Some hold a keyword, which moves the series. */
typedef struct {
    size_t items, steps, horizon;
    double rate;     /* documents to a step */
    double keywords; /* the share of them that hold one */
    bool is_shared;
    int64_t notice;       /* how long before its step a document is published */
    double each, keyword; /* the effects of any document, and of a keyword */
    int64_t from, to;     /* the lags at which they act, inclusive */
    bool alternates;      /* every other item moves the opposite way */
    double drift;         /* the steps of a walk, beside noise of 1 */
    size_t season;
} World;

static void add_text(Snapshot *snapshot, const World *world, Random *random, size_t item, int64_t step,
                     const char *keyword)
{
    g_autoptr(GString) text = g_string_new(keyword);
    for (size_t w = 0; w < 5; w++) {
        Random word = {(uint64_t)(VOCABULARY * pow(random_uniform(random), 2))};
        g_string_append_c(text, ' ');
        for (size_t letter = 0; letter < 5; letter++)
            g_string_append_c(text, (char)('a' + random_below(&word, 26)));
    }
    g_autofree char *name = world->is_shared ? NULL : g_strdup_printf("%02zu", item);
    add_document(snapshot, name, step - world->notice, step, 0);
    Document *document = &snapshot->documents[snapshot->document_count - 1];
    document->embedding = g_renew(float, document->embedding, HASHED_TEXT_WIDTH);
    hashed_text_embed(text->str, document->embedding);
    snapshot->embedding_width = HASHED_TEXT_WIDTH;
}

/* Adds the documents, and their effects to values[items][length]. */
static void publish(Snapshot *snapshot, const World *world, Random *random, size_t length, double *values)
{
    for (int64_t step = 0; step < (int64_t)length; step++)
        for (size_t owner = 0; owner < (world->is_shared ? 1 : world->items); owner++)
            for (size_t count = (size_t)(world->rate + random_uniform(random)); count > 0; count--) {
                bool has_keyword = random_uniform(random) < world->keywords;
                add_text(snapshot, world, random, owner, step, has_keyword ? "strike" : "");
                double effect = world->each + (has_keyword ? world->keyword : 0);
                for (size_t item = owner; item < (world->is_shared ? world->items : owner + 1); item++)
                    for (int64_t t = MAX(step + world->from, 0);
                         t <= MIN(step + world->to, (int64_t)length - 1); t++)
                        values[item * length + (size_t)t] += world->alternates && item % 2 ? -effect : effect;
            }
}

/* Its series run on for a quarter more than `steps`. */
static Snapshot *make_world(const World *world, uint64_t seed)
{
    Random random = {seed};
    size_t length = world->steps + world->steps / 4;
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    g_autofree double *values = g_new0(double, (world->items * length));
    publish(snapshot, world, &random, length, values);
    for (size_t item = 0; item < world->items; item++) {
        g_autofree double *wave =
            make_wave(&random, length, 100, MAX(world->season, 1), world->season ? 5 : 0, 1);
        g_autofree double *walk = make_walk(&random, length);
        for (size_t t = 0; t < length; t++)
            wave[t] += world->drift * walk[t] + values[item * length + t];
        g_autofree char *name = g_strdup_printf("%02zu", item);
        add_series(snapshot, name, "y", 0, 1, wave, length);
    }
    return snapshot;
}

static Version *train_early(const World *world, Snapshot *snapshot, const char *kind, bool documents)
{
    size_t length = snapshot->series->count;
    for (size_t s = 0; s < snapshot->series_count; s++)
        snapshot->series[s].count = world->steps;
    g_autofree char *keys = g_strdup_printf("'kind': '%s', 'horizon': %zu, 'documents': %s", kind,
                                            world->horizon, documents ? "true" : "false");
    Version *version = train_on(keys, snapshot);
    for (size_t s = 0; s < snapshot->series_count; s++)
        snapshot->series[s].count = length;
    return version;
}

/* The root of the mean squared error at the steps after training, of `step` steps ahead. */
static double later_error(const World *world, const Version *version, const Snapshot *snapshot, size_t step)
{
    int64_t end = (int64_t)snapshot->series->count;
    g_autoptr(Panel) panel = version_lay_out(version, snapshot, end - 1, NULL);
    g_autoptr(GArray) origins = g_array_new(false, false, sizeof(Origin));
    for (size_t t = 0; t < panel->track_count; t++)
        for (int64_t index = (int64_t)world->steps; index + (int64_t)world->horizon < end; index++)
            g_array_append_vals(origins, (Origin[]){origin_at(panel, &panel->tracks[t], index)}, 1);
    g_autofree double *mean = g_new(double, (origins->len * world->horizon));
    assert_true(model_predict(&version->main.model, panel, (Origin *)origins->data, origins->len, NULL,
                              (Points){world->horizon, mean, NULL}, NULL));
    double sum = 0;
    for (size_t o = 0; o < origins->len; o++) {
        const Origin *origin = &g_array_index(origins, Origin, o);
        sum += pow(mean[o * world->horizon + step - 1] - origin->track->values[origin->index + (int64_t)step],
                   2);
    }
    return sqrt(sum / origins->len);
}

static void test_planted_effects_are_found(void **state)
{
    (void)state;
    /* The noise alone leaves 1, and with a drift of 0.2 about 1.1. */
    static const struct {
        const char *name;
        World world;
        double most;
    } rows[] = {
        {"headlines", {1, 600, 1, 1, 0.2, true, .keyword = 8, .from = 1, .to = 1}, 1.2},
        {"a delay",
         {1, 600, 7, 1, 0.2, true, .keyword = 5, .from = 5, .to = 6, .drift = 0.2, .season = 7},
         1.5},
        {"a lasting shift", {1, 800, 1, 1, 0.2, true, .each = -1, .keyword = 5, .from = 1, .to = 9999}, 1.7},
        {"long events", {2, 800, 12, 0.04, .notice = 50, .each = 5, .from = -2, .to = 3, .drift = 0.2}, 1.3},
        {"one in a crowd", {1, 500, 1, 20, 0.01, true, .keyword = -6, .from = 1, .to = 1}, 1.3},
        {"short series", {12, 120, 1, 0.2, 0.3, .keyword = 4, .from = 1, .to = 2, .drift = 0.2}, 1.4},
        {"opposite items",
         {4, 400, 1, 1, 0.2, true, .keyword = 4, .from = 1, .to = 1, .alternates = true},
         1.3},
    };
    for (size_t r = 0; r < G_N_ELEMENTS(rows); r++) {
        const World *world = &rows[r].world;
        g_autoptr(Snapshot) snapshot = make_world(world, r);
        g_autoptr(Version) with = train_early(world, snapshot, "linear", true);
        g_autoptr(Version) without = train_early(world, snapshot, "linear", false);
        double error = later_error(world, with, snapshot, 1),
               blind = later_error(world, without, snapshot, 1);
        if (error > rows[r].most || blind < 1.15 * rows[r].most)
            fail_msg("%s: an error of %.2f, and %.2f without documents", rows[r].name, error, blind);
    }
}

static void test_an_effect_may_be_a_share_of_the_season(void **state)
{
    (void)state;
    World world = {1, 600, 1, 1, 0.2, true, .keyword = 60, .from = 1, .to = 1};
    g_autoptr(Snapshot) snapshot = make_world(&world, 1);
    for (size_t t = 0; t < snapshot->series->count; t++)
        snapshot->series->values[t] *= 1 + 0.4 * sin(2 * G_PI * (double)t / 7);
    g_autoptr(Version) version = train_early(&world, snapshot, "linear", true);
    /* The best effect of one size would leave 60 * 0.4 * 0.4 / sqrt(2), or 6.8. */
    assert_between(later_error(&world, version, snapshot, 1), 0.8, 3);
}

static void test_documents_act_beside_a_covariate_and_across_gaps(void **state)
{
    (void)state;
    enum { LENGTH = 500 };
    World world = {1, 400, 1, 1, 0.2, true, .keyword = 8, .from = 1, .to = 1};
    g_autoptr(Snapshot) full = make_world(&world, 6);
    g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
    Random random = {7};
    double y[LENGTH], sale[LENGTH + 1];
    for (size_t t = 0; t < LENGTH; t++) {
        sale[t] = random_uniform(&random) < 0.3;
        y[t] = t % 50 < 40 && random_uniform(&random) < 0.2 ? NAN : full->series->values[t] + 20 * sale[t];
    }
    sale[LENGTH] = 1;
    add_series(snapshot, "", "sale", 0, 1, sale, LENGTH + 1);
    add_series(snapshot, "", "y", 0, 1, y, LENGTH);
    snapshot->documents = g_steal_pointer(&full->documents);
    snapshot->document_count = full->document_count - 1;
    snapshot->embedding_width = full->embedding_width;
    full->document_count = 0;
    g_free(snapshot->documents[snapshot->document_count].embedding);
    g_autoptr(Version) version = train_on("'kind': 'theta', 'horizon': 1, 'known': 'sale'", snapshot);
    add_text(snapshot, &world, &random, 0, LENGTH - 1, "strike");
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    assert_near(quantile_at(forecast->entries, 1, 0), 128, 1.5);
}

static void test_noise_gets_few_terms(void **state)
{
    (void)state;
    size_t fooled = 0;
    for (uint64_t seed = 0; seed < 12; seed++) {
        World world = {1, 400, 1, seed % 2 ? 3 : 0.3, 0.2, true, .drift = 0.3};
        g_autoptr(Snapshot) snapshot = make_world(&world, seed);
        g_autoptr(Version) version = train_early(&world, snapshot, "seasonal_naive", false);
        g_autoptr(Panel) panel = version_lay_out(version, snapshot, 499, NULL);
        FitTask task = {{.series = 1, .steps = 500, .documents = snapshot->document_count, .horizon = 1},
                        panel,
                        .splits = (int64_t[]){500}};
        g_auto(DocumentEffects) effects = {0};
        assert_true(document_effects_fit(&effects, NULL, &task, NULL));
        fooled += effects.count > 0;
    }
    assert_in_range(fooled, 0, 2);
}

static double mean_at(const Version *version, const Snapshot *snapshot, size_t step)
{
    g_autoptr(Forecast) forecast = forecast_all(version, snapshot);
    return quantile_at(forecast->entries, 1, step);
}

static void test_no_document_is_usual_for_news_and_telling_for_events(void **state)
{
    (void)state;
    for (int64_t notice = 0; notice <= 10; notice += 10) {
        World world = {1, 600, 5, 0.5, .is_shared = true, .notice = notice, .each = 8};
        world.from = world.to = notice == 0;
        g_autoptr(Snapshot) snapshot = make_world(&world, 1);
        g_autoptr(Version) version = train_early(&world, snapshot, "theta", true);
        /* No document is about the steps after the last value. */
        assert_near(mean_at(version, snapshot, 4), notice ? 100 : 104, 0.8);
    }
}

static void assert_survives_saving(const World *world, Version *version, const Snapshot *snapshot)
{
    const Fitted *model = &version->main.model;
    Archive saving = archive_for_saving();
    model->kind->transfer(&saving, model->state);
    g_autoptr(GBytes) bytes = archive_finish(&saving);
    Archive loading = archive_for_loading(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    Fitted loaded = {model->kind, g_malloc0(model->kind->model_size)};
    loaded.kind->transfer(&loading, loaded.state);
    assert_true(archive_ok(&loading));
    double error = later_error(world, version, snapshot, 1);
    model_clear(&version->main.model);
    version->main.model = loaded;
    assert_near(later_error(world, version, snapshot, 1), error, 0);
}

/* At the first step; NaN if there is no such part. */
static double explained_part(const Version *version, const Snapshot *snapshot, const char *name)
{
    ForecastQuery query = usual_query();
    g_autoptr(Catalog) catalog = in_memory_catalog(snapshot, NULL);
    g_autoptr(ForecastRequest) request =
        forecast_select(version, catalog, (int64_t)snapshot->series->count - 1, &query, NULL);
    bool more;
    json_auto_t *explanation = explanation_compute(request, snapshot, &more, NULL);
    json_t *entry = nth(explanation, "explanations", 0), *parts = json_object_get(entry, "parts");
    assert_parts_add_up(entry);
    double effect = NAN;
    for (size_t k = 0; k < json_array_size(parts); k++)
        if (strcmp(text_of(json_array_get(parts, k), "name"), name) == 0)
            effect = number_at(json_array_get(parts, k), "values", 0);
    return effect;
}

static void test_effects_are_saved_and_explained(void **state)
{
    (void)state;
    World world = {1, 400, 2, 1, 0.2, true, .keyword = 8, .from = 1, .to = 1};
    g_autoptr(Snapshot) snapshot = make_world(&world, 2);
    g_autoptr(Version) version = train_early(&world, snapshot, "boosted", true);
    double before = mean_at(version, snapshot, 0);
    int64_t last = (int64_t)snapshot->series->count - 1;
    add_text(snapshot, &world, &(Random){3}, 0, last, "strike");
    assert_near(mean_at(version, snapshot, 0) - before, 8, 1.5);

    assert_survives_saving(&world, version, snapshot);
    assert_between(explained_part(version, snapshot, "documents"), 5, 18);
}

static void test_trees_learn_when_an_event_matters(void **state)
{
    (void)state;
    World world = {1, 1200, 1, 1, 0.25, true, .notice = 3, .keyword = 10, .season = 7};
    g_autoptr(Snapshot) snapshot = make_world(&world, 3);
    world.keyword = 0;
    g_autoptr(Snapshot) quiet = make_world(&world, 3);
    double *values = snapshot->series->values;
    /* Three times the effect on two days of the week. The best of one size leaves about 4. */
    for (size_t t = 0; t < snapshot->series->count; t++)
        values[t] += t % 7 == 2 || t % 7 == 3 ? 2 * (values[t] - quiet->series->values[t]) : 0;
    g_autoptr(Version) linear = train_early(&world, snapshot, "linear", true);
    g_autoptr(Version) boosted = train_early(&world, snapshot, "boosted", true);
    assert_between(later_error(&world, linear, snapshot, 1), 3.5, 6);
    assert_between(later_error(&world, boosted, snapshot, 1), 0.8, 2.8);
    assert_survives_saving(&world, boosted, snapshot);

    /* The next step, 1500, is one of those days. */
    double before = mean_at(boosted, snapshot, 0);
    add_text(snapshot, &(World){.is_shared = true, .notice = 1}, &(Random){3}, 0, 1500, "strike");
    assert_near(mean_at(boosted, snapshot, 0) - before, 30, 6);
    assert_between(explained_part(boosted, snapshot, "documents in these circumstances"), 4, 18);
}

static void test_a_late_report_changes_no_earlier_origin(void **state)
{
    (void)state;
    World world = {1, 400, 1, 1, 0.2, true, .keyword = 8, .from = 1, .to = 1, .drift = 0.5};
    g_autoptr(Snapshot) snapshot = make_world(&world, 4);
    g_autoptr(Version) version = train_early(&world, snapshot, "linear", true);
    double means[2][2];
    for (size_t round = 0; round < 2; round++) {
        g_autoptr(Panel) panel = version_lay_out(version, snapshot, 499, NULL);
        Origin origins[] = {origin_at(panel, panel->tracks, 498), origin_at(panel, panel->tracks, 499)};
        assert_true(model_predict(&version->main.model, panel, origins, 2, NULL,
                                  (Points){1, means[round], NULL}, NULL));
        add_text(snapshot, &(World){.is_shared = true, .notice = -2}, &(Random){5}, 0, 497, "strike");
    }
    assert_near(means[1][0], means[0][0], 0);
    assert_true(fabs(means[1][1] - means[0][1]) > 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_planted_effects_are_found),
        cmocka_unit_test(test_an_effect_may_be_a_share_of_the_season),
        cmocka_unit_test(test_documents_act_beside_a_covariate_and_across_gaps),
        cmocka_unit_test(test_noise_gets_few_terms),
        cmocka_unit_test(test_no_document_is_usual_for_news_and_telling_for_events),
        cmocka_unit_test(test_effects_are_saved_and_explained),
        cmocka_unit_test(test_trees_learn_when_an_event_matters),
        cmocka_unit_test(test_a_late_report_changes_no_earlier_origin),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
