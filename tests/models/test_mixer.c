#include "core/models/mixer/mixer.h"

#include "core/base/random.h"
#include "core/models/effects/adjusted.h"
#include "core/models/mixer/fitted.h"
#include "tests/models/mixer_world.h"
#include "tests/support/made_up.h"

enum { LENGTH = 400, HORIZON = 4, LOOKBACK = 16, HELD_OUT = 60 };

static Fitted fit(const ModelKind *kind, FitTask task)
{
    Fitted model = {0};
    assert_succeeds(model_fit(&model, kind, &task, &error));
    return model;
}

static void forecast(const Fitted *model, const World *world, size_t track, int64_t index, double *mean)
{
    Origin origin = origin_at(world->panel, &world->panel->tracks[track], index);
    assert_succeeds(model->kind->predict(model->state, world->panel, &origin, 1, mean, &error));
}

/* Over every HORIZON-th origin that leads into the last `steps` steps. */
static double squared_error(const Fitted *model, const World *world, size_t track, size_t steps)
{
    const Track *of = &world->panel->tracks[track];
    double sum = 0, count = 0, mean[HORIZON];
    for (size_t start = of->length - steps; start + HORIZON <= of->length; start += HORIZON) {
        forecast(model, world, track, of->first + (int64_t)start - 1, mean);
        for (size_t h = 0; h < HORIZON; h++)
            if (!isnan(of->values[start + h])) {
                sum += pow(mean[h] - of->values[start + h], 2);
                count++;
            }
    }
    return sum / count;
}

static GBytes *save(const Fitted *model)
{
    Archive archive = archive_for_saving();
    model->kind->transfer(&archive, model->state);
    return archive_finish(&archive);
}

static bool load(Fitted *model, const ModelKind *kind, const void *bytes, size_t size)
{
    *model = (Fitted){kind, g_malloc0(kind->model_size)};
    Archive archive = archive_for_loading(bytes, size);
    kind->transfer(&archive, model->state);
    return archive_ok(&archive);
}

static void assert_same_model(const Fitted *a, const Fitted *b)
{
    g_autoptr(GBytes) left = save(a), right = save(b);
    assert_true(g_bytes_equal(left, right));
}

static void add_wave(World *world, const char *item, size_t channel, double level, double height, double gaps)
{
    double values[LENGTH];
    Random random = {world->snapshot->series_count};
    for (size_t t = 0; t < LENGTH; t++)
        values[t] =
            random_uniform(&random) < gaps ? NAN : level + height * sin((double)(t + channel) * M_PI / 6);
    world_add_series(world, item, channel, values, LENGTH);
}

/* The target repeats, a horizon later, the source that the newest document names. */
static void make_routing_world(World *world, uint64_t seed, size_t regimes)
{
    enum { SOURCES = 5, WIDTH = 12 };
    size_t length = regimes * HORIZON;
    Random random = {seed};
    g_autofree double *values = g_new(double, (SOURCES + 1) * length);
    for (size_t i = 0; i < (SOURCES + 1) * length; i++)
        values[i] = random_normal(&random);
    world_init(world, SOURCES + 1, 1);
    for (size_t start = HORIZON; start < length; start += HORIZON) {
        float embedding[WIDTH] = {0};
        size_t source = 1 + random_below(&random, SOURCES);
        embedding[source] = embedding[2 * source] = 1;
        world_add_document(world, (int64_t)start - 1, (int64_t)start - 1, embedding, WIDTH);
        memcpy(values + start, values + source * length + start - HORIZON, HORIZON * sizeof(double));
    }
    for (size_t c = 0; c <= SOURCES; c++)
        world_add_series(world, "", c, values + c * length, length);
    world_lay(world, length / 5);
    world->params[MIXER_NORMALISE] = world->params[MIXER_DROPOUT] = world->params[MIXER_CALENDAR] = 0;
    world->params[AIR_MEMBERS] = 1;
}

static void only_air_follows_the_documents(void **state G_GNUC_UNUSED)
{
    for (uint64_t seed = 0; seed < 2; seed++) {
        g_auto(World) world, unseen;
        make_routing_world(&world, seed, 1500);
        make_routing_world(&unseen, seed + 100, 300);
        FitTask task = world_task(&world, 2 * HORIZON, HORIZON);
        task.seed = seed;
        g_auto(Fitted) air = fit(&air_kind, task), plain = fit(&tsmixer_kind, task);
        assert_between(squared_error(&air, &unseen, 0, 1000), 0, 0.05);
        assert_true(model_reads(&air) & USES_DOCUMENTS);
        /* The mean of the five sources leaves 0.8. */
        assert_between(squared_error(&plain, &unseen, 0, 1000), 0.7, 0.95);
    }
}

/* Five sources need five codes, and two can only halve the choice. */
static void a_quantised_router_learns_as_much_as_its_codes_hold(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    make_routing_world(&world, 0, 1500);
    world.params[MIXER_STEPS] = 600;
    world.params[AIR_CODES] = 16;
    g_auto(Fitted) ample = fit(&air_kind, world_task(&world, 2 * HORIZON, HORIZON)), loaded = {0};
    assert_between(squared_error(&ample, &world, 0, 1000), 0, 0.08);
    g_autoptr(GBytes) bytes = save(&ample);
    assert_true(load(&loaded, &air_kind, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)));
    assert_near(squared_error(&loaded, &world, 0, 100), squared_error(&ample, &world, 0, 100), 0);
    world.params[AIR_CODES] = 2;
    g_auto(Fitted) scant = fit(&air_kind, world_task(&world, 2 * HORIZON, HORIZON));
    assert_between(squared_error(&scant, &world, 0, 1000), 0.5, 0.95);
}

static void attention_goes_to_the_document_that_routes(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    make_routing_world(&world, 0, 300);
    world.params[MIXER_STEPS] = 300;
    world.params[AIR_MEMBERS] = 2;
    g_auto(Fitted) air = fit(&air_kind, world_task(&world, 2 * HORIZON, HORIZON));
    Origin origin = origin_at(world.panel, world.panel->tracks, 100 * HORIZON - 1);
    double point[HORIZON];
    forecast(&air, &world, 0, origin.index, point);
    g_autoptr(GArray) attention = g_array_new(false, false, sizeof(DocumentAttention));
    json_t *keys = json_object();
    Explanation explanation = {world.panel, &origin, &(Account){point, keys}, 1, HORIZON,
                               HORIZON,     keys,    .attention = attention};
    assert_succeeds(air_kind.explain(air.state, &explanation, &error));
    json_decref(keys);
    assert_int_equal(attention->len, 2);
    const DocumentAttention *found = &g_array_index(attention, DocumentAttention, 0);
    assert_int_equal(found[0].document->time, origin.index);
    assert_between(found[0].weight, 0.8, 1);
    assert_between(found[1].weight, 0, 1 - found[0].weight);
}

static void members_differ_and_are_averaged(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    world_init(&world, 1, 1);
    add_wave(&world, "", 0, 0, 1, 0);
    world_lay(&world, 0);
    world.params[MIXER_STEPS] = 30;
    world.params[AIR_MEMBERS] = 2;
    FitTask task = world_task(&world, LOOKBACK, HORIZON);
    g_auto(Fitted) first = fit(&air_kind, task);
    task.previous = first.state;
    g_auto(Fitted) air = fit(&air_kind, task);
    Origin origin = origin_at(world.panel, world.panel->tracks, 100);
    double both[HORIZON], alone[2][HORIZON];
    forecast(&air, &world, 0, origin.index, both);
    for (size_t m = 0; m < 2; m++) {
        Mixer single = {
            .networks = {((const Mixer *)((const Adjusted *)air.state)->plain.state)->networks[m]},
            .members = 1};
        assert_succeeds(mixer_predict(&single, world.panel, &origin, 1, alone[m], &error));
    }
    assert_true(alone[0][0] != alone[1][0]);
    for (size_t h = 0; h < HORIZON; h++)
        assert_near(both[h], (alone[0][h] + alone[1][h]) / 2, 1e-9);
}

/* Two targets around 0, of which the second falls as far as the first rises at an announced event. */
static void make_event_world(World *world, size_t notice)
{
    enum { STEPS = 1200 };
    Random random = {5};
    double values[2][STEPS];
    world_init(world, 2, 2);
    for (size_t t = 0; t < STEPS; t++) {
        bool happens = t >= notice && random_below(&random, 8) == 0, big = random_below(&random, 2);
        if (happens)
            world_add_document(world, (int64_t)(t - notice), (int64_t)t, (float[]){big, !big, 1}, 3);
        for (size_t c = 0; c < 2; c++)
            values[c][t] = 0.3 * random_normal(&random) + (c ? -1 : 1) * (happens ? 2 + 6 * big : 0);
    }
    for (size_t c = 0; c < 2; c++)
        world_add_series(world, "", c, values[c], STEPS);
    world_lay(world, STEPS / 5);
}

static void announced_events_act_at_their_step_and_explain_past_spikes(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    make_event_world(&world, 2 * HORIZON);
    world.params[MIXER_STEPS] = 100;
    world.params[AIR_MEMBERS] = 1;
    g_auto(Fitted) air = fit(&air_kind, world_task(&world, LOOKBACK, HORIZON)), loaded = {0};
    g_autoptr(GBytes) bytes = save(&air);
    assert_true(load(&loaded, &air_kind, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)));
    Origin origins[2] = {origin_at(world.panel, world.panel->tracks, 1000),
                         origin_at(world.panel, world.panel->tracks + 1, 1000)};
    double together[2][HORIZON], alone[HORIZON];
    assert_succeeds(air_kind.predict(air.state, world.panel, origins, 2, together[0], &error));
    for (size_t track = 0; track < 2; track++) {
        /* The noise leaves 0.09, and unforeseen events about 4. */
        assert_between(squared_error(&loaded, &world, track, 240), 0.06, 0.2);
        forecast(&loaded, &world, track, 1000, alone);
        for (size_t h = 0; h < HORIZON; h++)
            assert_near(together[track][h], alone[h], 1e-5);
    }
}

static void air_drops_documents_that_say_nothing(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    world_init(&world, 1, 1);
    Random random = {1};
    double values[LENGTH];
    for (int64_t t = 0; t < LENGTH; t++) {
        values[t] = sin((double)t * M_PI / 6) + 0.5 * random_normal(&random);
        world_add_document(&world, t, t, (float[]){random_normal(&random), random_normal(&random), 1}, 3);
    }
    world_add_series(&world, "", 0, values, LENGTH);
    world_lay(&world, 2 * HELD_OUT);
    world.params[MIXER_STEPS] = 400;
    g_auto(Fitted) air = fit(&air_kind, world_task(&world, LOOKBACK, HORIZON));
    assert_false(model_reads(&air) & USES_DOCUMENTS);
    assert_between(squared_error(&air, &world, 0, HELD_OUT), 0.15, 0.45);
}

static void learns_across_gaps_and_absent_fields_for_new_items_too(void **state G_GNUC_UNUSED)
{
    g_auto(World) world, later;
    world_init(&world, 3, 2);
    for (size_t channel = 0; channel < 3; channel++)
        add_wave(&world, "a", channel, 1e12, 1, 0.05);
    add_wave(&world, "b", 1, 0, 1e-9, 0.05);
    add_wave(&world, "c", 0, 7, 0, 0);
    world_lay(&world, HELD_OUT);
    world_init(&later, 3, 2);
    add_wave(&later, "new", 1, -500, 100, 0);
    world_lay(&later, 0);
    world.params[MIXER_STEPS] = 400;
    const ModelKind *kinds[] = {&tsmixer_kind, &air_kind};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        g_auto(Fitted) model = fit(kinds[k], world_task(&world, 0, HORIZON));
        assert_between(squared_error(&model, &world, 0, HELD_OUT), 0, 0.01);
        assert_between(squared_error(&model, &world, 3, HELD_OUT), 0, 0.01 * 1e-18);
        assert_between(squared_error(&model, &world, 4, HELD_OUT), 0, 1e-4);
        assert_between(squared_error(&model, &later, 0, HELD_OUT), 0, 0.01 * 1e4);
        double mean[HORIZON];
        forecast(&model, &world, 0, 2 * LENGTH, mean);
        assert_true(isnan(mean[0]));
    }
}

static void does_about_as_well_as_the_last_value_on_a_walk(void **state G_GNUC_UNUSED)
{
    enum { STEPS = 3000 };
    g_auto(World) world;
    world_init(&world, 1, 1);
    g_autofree double *walk = make_walk(&(Random){1}, STEPS);
    world_add_series(&world, "", 0, walk, STEPS);
    world_lay(&world, STEPS / 3);
    world.params[MIXER_STEPS] = 100;
    g_auto(Fitted) model = fit(&tsmixer_kind, world_task(&world, 128, HORIZON));
    assert_near(squared_error(&model, &world, 0, STEPS / 2), (1 + HORIZON) / 2.0, 0.5);
}

static void forecasts_together_as_it_does_one_by_one(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    world_init(&world, 2, 2);
    for (size_t t = 0; t < 4; t++)
        add_wave(&world, t < 2 ? "a" : "b", t % 2, (double)t, 1, 0.1);
    world_lay(&world, HELD_OUT);
    world.params[MIXER_STEPS] = 30;
    g_auto(Fitted) model = fit(&tsmixer_kind, world_task(&world, LOOKBACK, HORIZON));
    Origin origins[43];
    double together[G_N_ELEMENTS(origins)][HORIZON], alone[HORIZON];
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++)
        origins[i] = origin_at(world.panel, &world.panel->tracks[i % 4], 100 + (int64_t)(i / 3));
    assert_succeeds(
        tsmixer_kind.predict(model.state, world.panel, origins, G_N_ELEMENTS(origins), together[0], &error));
    for (size_t i = 0; i < G_N_ELEMENTS(origins); i++) {
        forecast(&model, &world, i % 4, origins[i].index, alone);
        for (size_t h = 0; h < HORIZON; h++)
            assert_near(together[i][h], alone[h], 1e-5);
    }
}

static void is_the_same_on_more_threads_and_after_loading(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    make_routing_world(&world, 0, 300);
    world.params[MIXER_STEPS] = 300;
    world.params[MIXER_DROPOUT] = 0.1;
    FitTask task = world_task(&world, 2 * HORIZON, HORIZON);
    g_auto(Fitted) alone = fit(&air_kind, task);
    assert_true(model_reads(&alone) & USES_DOCUMENTS);
    task.work.crew = crew_new(2, NULL);
    g_auto(Fitted) helped = fit(&air_kind, task), loaded = {0};
    crew_free(task.work.crew);
    assert_same_model(&alone, &helped);

    g_autoptr(GBytes) bytes = save(&alone);
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    assert_true(load(&loaded, &air_kind, data, size));
    assert_near(squared_error(&loaded, &world, 0, 100), squared_error(&alone, &world, 0, 100), 0);
    for (size_t cut = 0; cut < size; cut += 1 + cut / 8) {
        g_auto(Fitted) truncated = {0};
        assert_false(load(&truncated, &air_kind, data, cut));
    }
}

/* Held-out steps may pick among the weights that a run passes through, so this run takes a single step. */
static void only_the_refit_learns_from_held_out_steps(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    world_init(&world, 1, 1);
    add_wave(&world, "", 0, 0, 1, 0);
    world_lay(&world, LENGTH / 2);
    world.params[MIXER_STEPS] = world.params[MIXER_NORMALISE] = 1;
    world.params[MIXER_DROPOUT] = 0;
    g_auto(Fitted) before = fit(&tsmixer_kind, world_task(&world, LOOKBACK, HORIZON));
    for (size_t t = LENGTH / 2; t < LENGTH; t++)
        world.snapshot->series[0].values[t] *= 2;
    world_lay(&world, LENGTH / 2);
    g_auto(Fitted) after = fit(&tsmixer_kind, world_task(&world, LOOKBACK, HORIZON));
    assert_same_model(&before, &after);

    world.splits[0] = LENGTH;
    FitTask task = world_task(&world, LOOKBACK, HORIZON);
    task.previous = after.state;
    g_auto(Fitted) refitted = fit(&tsmixer_kind, task);
    assert_true(squared_error(&refitted, &world, 0, HELD_OUT) < squared_error(&after, &world, 0, HELD_OUT));
}

static void fits_short_data_and_refuses_less(void **state G_GNUC_UNUSED)
{
    const double values[] = {5, 7, 5, 7, 5, 7, 5, 7, 5, 7};
    g_auto(World) world, tiny;
    world_init(&world, 1, 1);
    world_add_series(&world, "", 0, values, G_N_ELEMENTS(values));
    world_lay(&world, 0);
    for (size_t lookback = 0; lookback <= 50; lookback += 50) {
        g_auto(Fitted) model = fit(&air_kind, world_task(&world, lookback, 20));
        double mean[20];
        forecast(&model, &world, 0, 9, mean);
        assert_true(mean[0] < mean[1]);
        for (size_t h = 0; h < G_N_ELEMENTS(mean); h++)
            assert_near(mean[h], 6, 2);
    }
    world_init(&tiny, 1, 1);
    world_add_series(&tiny, "", 0, values, 3);
    world_lay(&tiny, 0);
    FitTask task = world_task(&tiny, 0, 1);
    Fitted model = {0};
    assert_fails(model_fit(&model, &tsmixer_kind, &task, &error), ERROR_UNPROCESSABLE, "more history");
}

static void plans_within_the_budget_and_bounded_memory(void **state G_GNUC_UNUSED)
{
    double params[MODEL_MAX_PARAMS];
    for (size_t channels = 1; channels <= 1000; channels *= 10)
        for (size_t seconds = 20; seconds <= 2000; seconds *= 10) {
            FitShape shape = {.items = 1,
                              .channels = channels,
                              .targets = channels,
                              .series = channels,
                              .steps = channels * 30000,
                              .documents = 5000,
                              .embedding_width = 768,
                              .horizon = 96,
                              .params = params_unset(params),
                              .seconds = (double)seconds};
            const FitCost costs[] = {tsmixer_kind.cost(&shape), air_kind.cost(&shape)};
            for (size_t k = 0; k < G_N_ELEMENTS(costs); k++) {
                assert_between(costs[k].seconds, 1, 1.1 * shape.seconds);
                /* The documents' direct effects hold a copy of the targets, which the network must not. */
                assert_between(costs[k].bytes, 1e6,
                               k == 0 ? 100e6 : fmax(100e6, document_effects_cost(&shape).bytes));
            }
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_air_follows_the_documents),
        cmocka_unit_test(a_quantised_router_learns_as_much_as_its_codes_hold),
        cmocka_unit_test(attention_goes_to_the_document_that_routes),
        cmocka_unit_test(members_differ_and_are_averaged),
        cmocka_unit_test(announced_events_act_at_their_step_and_explain_past_spikes),
        cmocka_unit_test(air_drops_documents_that_say_nothing),
        cmocka_unit_test(learns_across_gaps_and_absent_fields_for_new_items_too),
        cmocka_unit_test(does_about_as_well_as_the_last_value_on_a_walk),
        cmocka_unit_test(forecasts_together_as_it_does_one_by_one),
        cmocka_unit_test(is_the_same_on_more_threads_and_after_loading),
        cmocka_unit_test(only_the_refit_learns_from_held_out_steps),
        cmocka_unit_test(fits_short_data_and_refuses_less),
        cmocka_unit_test(plans_within_the_budget_and_bounded_memory),
    };
#ifdef __SANITIZE_THREAD__
    cmocka_set_test_filter("*threads*"); /* the others start none, and would take a minute */
#endif
    return cmocka_run_group_tests(tests, NULL, NULL);
}
