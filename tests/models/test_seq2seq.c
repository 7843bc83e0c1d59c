/* seq2seq, and what it shares with TSMixer-Ext and tactis: known covariates, the calendar and attributes. */
#include "core/models/seq2seq/seq2seq.h"

#include "core/features/panel_traits.h"
#include "core/models/mixer/mixer.h"
#include "core/models/mixer/pass.h"
#include "core/series/calendar.h"
#include "tests/models/mixer_world.h"
#include "tests/support/made_up.h"
#include "tests/support/outcomes.h"

enum { LENGTH = 300, HORIZON = 4, LOOKBACK = 12, HELD_OUT = 40, ITEMS = 4, SHOPS = 120, SHOP_AGE = 30 };
enum { SALES, VISITS, OFFER, CONSTANT, CHANNELS };

/* Sales rise by 3 with an offer, and follow the visits of a horizon ago. */
static void make_offers(World *world)
{
    Random random = {1};
    world_init(world, CHANNELS, 1);
    world->layout.known_count = 2;
    for (size_t i = 0; i < ITEMS; i++) {
        double values[CHANNELS][LENGTH] = {0};
        for (size_t t = 0; t < LENGTH; t++) {
            values[VISITS][t] = random_normal(&random);
            values[OFFER][t] = random_uniform(&random) < 0.2;
            values[SALES][t] =
                10 * (double)i + 3 * values[OFFER][t] + (t < HORIZON ? 0 : values[VISITS][t - HORIZON]);
        }
        char item[] = {(char)('a' + i), 0};
        for (size_t c = 0; c < CHANNELS; c++)
            world_add_series(world, item, c, values[c], LENGTH);
        set_attribute(world->snapshot, item, "group", i % 2 ? "odd" : "even", 0);
        set_attribute(world->snapshot, item, "size", NULL, (double)i);
    }
    world_lay(world, HELD_OUT);
}

static FitTask offers_task(const World *world)
{
    FitTask task = world_task(world, LOOKBACK, HORIZON);
    task.shape.known = world->layout.known_count;
    task.shape.attributes = 2;
    return task;
}

static double error_on_held_out(const Fitted *model, const World *world)
{
    double sum = 0, mean[HORIZON];
    for (size_t i = 0; i < ITEMS; i++)
        for (int64_t start = LENGTH - HELD_OUT; start < LENGTH; start += HORIZON) {
            Origin origin = origin_at(world->panel, panel_track(world->panel, i, SALES), start - 1);
            assert_succeeds(model->kind->predict(model->state, world->panel, &origin, 1, mean, &error));
            for (size_t h = 0; h < HORIZON; h++)
                sum += pow(mean[h] - origin.track->values[start + h], 2);
        }
    return sum / (ITEMS * HELD_OUT);
}

static void assert_loads_alike(const Fitted *model, const World *world)
{
    Archive saving = archive_for_saving();
    model->kind->transfer(&saving, model->state);
    g_autoptr(GBytes) bytes = archive_finish(&saving);
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    for (size_t missing = 0; missing < size; missing += 1 + (size - missing) / 3) {
        g_auto(Fitted) loaded = {model->kind, g_malloc0(model->kind->model_size)};
        Archive archive = archive_for_loading(data, size - missing);
        model->kind->transfer(&archive, loaded.state);
        assert_int_equal(archive_ok(&archive), missing == 0);
        if (missing == 0)
            assert_near(error_on_held_out(&loaded, world), error_on_held_out(model, world), 0);
    }
}

/* Without the offers the error is at least 1.44, and without the visits at least 1. */
static void check_learns_covariates(const ModelKind *kind, World *world)
{
    world->params[MIXER_STEPS] = 300;
    world->params[MIXER_RATE] = 0.01;
    world->params[MIXER_HIDDEN] = 16;
    world->params[MIXER_NORMALISE] = world->params[MIXER_DROPOUT] = 0;
    FitTask task = offers_task(world);
    task.shape.seconds = 0; /* for no other trials */
    g_auto(Fitted) model = {0};
    assert_succeeds(model_fit(&model, kind, &task, &error));
    assert_between(error_on_held_out(&model, world), 0, 0.7);
    assert_true(model_reads_known(&model, OFFER));
    assert_false(model_reads_known(&model, CONSTANT));
    assert_loads_alike(&model, world);
}

static void each_form_learns_from_known_and_past_covariates(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    make_offers(&world);
    check_learns_covariates(&tsmixer_kind, &world);
    for (SequenceCell cell = SEQUENCE_LSTM; cell <= SEQUENCE_CNN_LSTM; cell++) {
        world.params[SEQ2SEQ_ENCODER] = cell;
        world.params[SEQ2SEQ_ATTENTION] = cell % 2;
        check_learns_covariates(&seq2seq_kind, &world);
    }
}

static double loss_of(const Lessons *lessons, Tape *tape, float *gradients)
{
    tape_start_learning(tape, lessons->network->weights.block.data, gradients, (Random){3});
    Tensor *loss = lessons_loss(lessons, tape, (Shard){.random = {4}});
    if (tape_is_measuring(tape))
        return NAN;
    double value = loss->value[0];
    tape_backward(tape, loss);
    return value;
}

/* For each parameter, along its own gradient. */
static void check_gradients(const Lessons *lessons)
{
    const Weights *weights = &lessons->network->weights;
    g_autofree float *gradients = g_new0(float, 2 * weights->size);
    g_autofree float *start = g_memdup2(weights->block.data, weights->size * sizeof(float));
    g_auto(Tape) tape;
    tape_init(&tape, weights);
    loss_of(lessons, &tape, gradients);
    assert_succeeds(tape_reserve(&tape, &error));
    loss_of(lessons, &tape, gradients);
    for (const Parameter *p = weights->parameters; p < weights->parameters + weights->count; p++) {
        size_t end = p->offset + shape_size(p->shape);
        double norm = 0, losses[2], step = 4e-4;
        for (size_t i = p->offset; i < end; i++)
            norm = hypot(norm, gradients[i]);
        for (size_t side = 0; side < 2; side++) {
            for (size_t i = p->offset; i < end; i++)
                weights->block.data[i] += (float)((side ? step : -step) * gradients[i] / fmax(norm, 1e-30));
            losses[side] = loss_of(lessons, &tape, gradients + weights->size);
            memcpy(weights->block.data, start, weights->size * sizeof(float));
        }
        assert_near((losses[1] - losses[0]) / (2 * step), norm, 2e-3 + 0.03 * norm);
    }
}

static void gradients_match_finite_differences(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    make_offers(&world);
    g_auto(Traits) traits = {0};
    traits_learn_of_panel(&traits, world.panel);
    g_autofree KnownScale *scales = known_scales_measure(world.panel, world.splits);
    OriginPool pool;
    assert_succeeds(origin_pool_of_fitted(&pool, world.panel, world.splits, LOOKBACK, &error));
    for (size_t form = 0; form <= 8; form++) {
        Network network;
        network_declare(&network, (Design){CHANNELS,
                                           1,
                                           {35, HORIZON, true},
                                           .blocks = form == 8,
                                           .hidden = 5,
                                           .known = 2,
                                           .traits = &traits,
                                           .calendar = true,
                                           .seasons = {3, 3},
                                           .recurrent = form < 8,
                                           .attends = form % 2,
                                           .cell = form / 2 % 4});
        assert_succeeds(network_draw(&network, form, &error));
        /* The outputs start at zero, which would hide every gradient behind them. */
        Random random = {form};
        for (size_t i = 0; i < network.weights.size; i++)
            network.weights.block.data[i] += 0.1F * (float)random_normal(&random);
        check_gradients(&(Lessons){&network, .scales = scales, .splits = world.splits, .fitted = &pool});
        weights_clear(&network.weights);
    }
    origin_pool_clear(&pool);
}

/* Walks that drift by 1 a step, up or down by their format. */
static Snapshot *make_shops(void)
{
    Random random = {2};
    Snapshot *snapshot = snapshot_new(COUNTS_STEPS);
    for (size_t i = 0; i < SHOPS; i++) {
        g_autofree char *item = g_strdup_printf("s%03zu", i);
        g_autofree double *values = make_walk(&random, SHOP_AGE);
        for (size_t t = 0; t < SHOP_AGE; t++)
            values[t] = 3 * values[t] + (i % 2 ? 1 : -1) * (double)t;
        add_series(snapshot, item, "y", 0, 1, values, SHOP_AGE);
        set_attribute(snapshot, item, "format", i % 2 ? "rising" : "falling", 0);
    }
    return snapshot;
}

/* The mean move that is forecast for shops whose short history shows no drift. */
static double new_shop_forecast(const Version *version, const char *format)
{
    enum { NEW_SHOPS = 12, AGE = 6 };
    Random random = {7};
    double sum = 0;
    for (size_t i = 0; i < NEW_SHOPS; i++) {
        g_autoptr(Snapshot) snapshot = snapshot_new(COUNTS_STEPS);
        g_autofree double *values = make_walk(&random, AGE);
        for (size_t t = 0; t < AGE; t++)
            values[t] *= 3;
        add_series(snapshot, "new", "y", SHOP_AGE - AGE, 1, values, AGE);
        if (format)
            set_attribute(snapshot, "new", "format", format, 0);
        ForecastQuery query = usual_query();
        g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
        assert_null(forecast->entries[0].fallback);
        sum += quantile_at(&forecast->entries[0], 1, HORIZON - 1) - values[AGE - 1];
    }
    return sum / NEW_SHOPS;
}

static void an_unseen_category_falls_between_the_seen(void **state G_GNUC_UNUSED)
{
    g_autoptr(Snapshot) snapshot = make_shops();
    const char *kinds[] = {"seq2seq", "tsmixer", "tactis"};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
        g_autofree char *keys = g_strdup_printf(
            "'kind': '%s', 'horizon': %d, 'lookback': 6, 'params': {'steps': 150, 'learning_rate': 0.01, %s}",
            kinds[k], HORIZON, k < 2 ? "'normalise': true, 'dropout': 0" : "'bag': 4, 'training': 'joint'");
        g_autoptr(Version) trained = train_on(keys, snapshot);
        g_autoptr(GBytes) bytes = version_save(trained, NULL);
        g_autoptr(Version) version = version_load(bytes, NULL);
        double low = new_shop_forecast(version, "falling"), high = new_shop_forecast(version, "rising");
        assert_near(high, new_shop_forecast(trained, "rising"), 0);
        assert_between(high - low, 2, 12); /* truly 8 */
        assert_between(new_shop_forecast(version, "unheard of"), low, high);
        assert_near(new_shop_forecast(version, NULL), new_shop_forecast(version, "unheard of"), 0);
    }
}

/* One step of the lookback cannot tell which weekday comes next. */
static void tsmixer_takes_the_calendar_where_it_helps(void **state G_GNUC_UNUSED)
{
    for (int weekend = 0; weekend <= 5; weekend += 5) {
        Random random = {5};
        double values[LENGTH];
        for (size_t t = 0; t < LENGTH; t++)
            values[t] = 0.3 * random_normal(&random) + (t % 7 == 2 ? weekend : 0);
        g_autoptr(Snapshot) snapshot = snapshot_new((Timeline){0});
        add_series(snapshot, "", "y", 0, DAY, values, LENGTH);
        g_autoptr(Version) version = train_on("'kind': 'tsmixer', 'horizon': 7, 'lookback': 1, 'params': "
                                              "{'steps': 100, 'normalise': false, 'dropout': 0}",
                                              snapshot);
        ForecastQuery query = usual_query();
        g_autoptr(Forecast) forecast = forecast_from(version, snapshot, &query);
        for (size_t h = 0; h < 7; h++)
            assert_near(forecast->entries[0].mean[h], (LENGTH + h) % 7 == 2 ? weekend : 0, 0.5);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_learns_from_known_and_past_covariates),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(an_unseen_category_falls_between_the_seen),
        cmocka_unit_test(tsmixer_takes_the_calendar_where_it_helps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
