/* The learnt graph of waveform: its form, and whether it finds and uses links that are there. */
#include "core/models/waveform/graph.h"
#include "core/tensor/training.h"
#include "tests/support/check.h"

enum {
    SERIES = 12,
    LEADERS = 4,
    LENGTH = 3000,
    HELD_OUT = 500,
    LOOKBACK = 16,
    HORIZON = 4,
    DELAY = 4,
    SAMPLES = 4
};

static WaveShape small_shape(size_t series, WaveGraphKind graph)
{
    return (WaveShape){.series = series,
                       .bands = 1,
                       .inputs = {LOOKBACK},
                       .outputs = {HORIZON},
                       .features = 1,
                       .layers = 1,
                       .channels = 8,
                       .skip_channels = 32,
                       .head_channels = 32,
                       .branches = 2,
                       .kernels = {2, 3},
                       .graph = graph,
                       .hops = 1,
                       .neighbours = 3,
                       .node_width = 4};
}

static void draw(WaveNetwork *network, WaveShape shape)
{
    wave_network_declare(network, shape);
    assert_succeeds(wave_network_draw(network, 1, &error));
}

static WaveEdge *settled_edges(WaveNetwork *network, size_t *count)
{
    assert_succeeds(wave_network_settle(network, &error));
    return wave_network_edges(network, count);
}

static void the_strongest_are_kept_and_ties_go_to_the_earliest(void **state G_GNUC_UNUSED)
{
    const float scores[] = {1, -5, 2, NAN, 1, 0, 2, 1};
    float best[6];
    uint32_t indices[6];
    wave_keep_strongest(scores, G_N_ELEMENTS(scores), 3, best, indices);
    assert_memory_equal(indices, ((uint32_t[]){2, 6, 0}), 3 * sizeof *indices);
    wave_keep_strongest(scores, G_N_ELEMENTS(scores), 6, best, indices);
    assert_memory_equal(best, ((float[]){2, 2, 1, 1, 1, 0}), sizeof best);
}

static double plain_code(const WaveNetwork *network, size_t side, size_t series, size_t i)
{
    size_t width = network->shape.node_width;
    const Weights *weights = &network->weights;
    double sum = weights_values(weights, network->graph.maps[side].bias)[i];
    for (size_t j = 0; j < width; j++)
        sum += weights_values(weights, network->graph.embeddings[side])[series * width + j] *
               weights_values(weights, network->graph.maps[side].weight)[j * width + i];
    return tanh(3 * sum);
}

static double plain_weight(const WaveNetwork *network, size_t to, size_t from)
{
    double score = 0;
    for (size_t i = 0; i < network->shape.node_width; i++)
        score += plain_code(network, 0, to, i) * plain_code(network, 1, from, i) -
                 plain_code(network, 1, to, i) * plain_code(network, 0, from, i);
    return fmax(0, tanh(3 * score));
}

static void embeddings_give_each_series_its_strongest_one_way_edges(void **state G_GNUC_UNUSED)
{
    static const size_t sizes[] = {1, 2, 4, 61};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(sizes); i++) {
        size_t series = sizes[i / 2], count;
        WaveShape shape = small_shape(series, WAVE_GRAPH_EMBEDDED);
        shape.released_start = i % 2;
        g_auto(WaveNetwork) network;
        draw(&network, shape);
        g_autofree WaveEdge *edges = settled_edges(&network, &count);
        g_autofree float *weights = g_new0(float, series *series);
        for (size_t e = 0; e < count; e++) {
            assert_near(edges[e].weight, plain_weight(&network, edges[e].to, edges[e].from), 2e-5);
            weights[edges[e].to * series + edges[e].from] = edges[e].weight;
            assert_near(weights[edges[e].from * series + edges[e].to], 0, 0);
        }
        for (size_t to = 0; to < series; to++) {
            size_t kept = 0;
            double weakest = 1, left_out = 0;
            for (size_t from = 0; from < series; from++) {
                float weight = weights[to * series + from];
                kept += weight > 0;
                weakest = fmin(weakest, weight > 0 ? weight : 1);
                left_out = fmax(left_out, weight > 0 ? 0 : plain_weight(&network, to, from));
            }
            assert_true(kept <= shape.neighbours);
            assert_between(left_out, 0, (kept == shape.neighbours ? weakest : 0) + 2e-5);
        }
    }
}

typedef struct {
    float values[SERIES][LENGTH];
    const WaveNetwork *network;
} World;

/* Each series after the leaders repeats one of them, DELAY steps later and with noise. */
static World *world_new(double memory)
{
    World *world = g_new0(World, 1);
    Random random = {5};
    for (size_t v = 0; v < SERIES; v++)
        for (size_t t = DELAY; t < LENGTH; t++)
            world->values[v][t] =
                (float)(v < LEADERS ? memory * world->values[v][t - 1] + 0.7 * random_normal(&random)
                                    : world->values[v % LEADERS][t - DELAY] + 0.2 * random_normal(&random));
    return world;
}

static void assert_true_links(WaveNetwork *network, double least_weight)
{
    size_t count, found = 0;
    g_autofree WaveEdge *edges = settled_edges(network, &count);
    for (size_t e = 0; e < count; e++)
        if (edges[e].to >= LEADERS && edges[e].from == edges[e].to % LEADERS)
            found += edges[e].weight > least_weight;
        else
            assert_between(edges[e].weight, 0, least_weight / 2);
    assert_int_equal(found, SERIES - LEADERS);
}

static void seeding_sees_through_trends_seasons_scales_and_gaps(void **state G_GNUC_UNUSED)
{
    g_autofree World *world = world_new(1);
    Random random = {6};
    for (size_t v = 0; v < SERIES; v++)
        for (size_t t = 0; t < LENGTH; t++) {
            double shared = 0.05 * (double)t + 3 * sin(2 * M_PI * (double)(t + v) / 12);
            bool missing = random_below(&random, 50) == 0 || t / 100 == 7;
            world->values[v][t] =
                missing ? NAN : (float)((world->values[v][t] + shared) * pow(-100, (double)v - 6));
        }
    g_auto(WaveNetwork) network;
    draw(&network, small_shape(SERIES, WAVE_GRAPH_SEEDED));
    assert_succeeds(wave_network_seed(&network, world->values[0], LENGTH, 24, &error));
    assert_true_links(&network, 0.5);
}

static void seeding_finds_nothing_in_too_little(void **state G_GNUC_UNUSED)
{
    enum { LONGEST = 40 };
    static const float fillings[] = {0, 7, NAN, INFINITY};
    float values[3 * LONGEST];
    for (size_t series = 1; series <= 3; series++)
        for (size_t length = 1; length <= LONGEST; length++) {
            for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
                values[i] = fillings[length % G_N_ELEMENTS(fillings)];
            g_auto(WaveNetwork) network;
            draw(&network, small_shape(series, WAVE_GRAPH_SEEDED));
            assert_succeeds(wave_network_seed(&network, values, length, 96, &error));
            size_t count;
            g_free(settled_edges(&network, &count));
            assert_int_equal(count, 0);
        }
}

/* Held out, only the followers count. */
static Tensor *world_loss(const void *context, Tape *tape, Shard shard)
{
    const World *world = context;
    Tensor *past = tape_input(tape, (Shape){SAMPLES, SERIES, LOOKBACK}), *predicted;
    Tensor *future = tape_input(tape, (Shape){SAMPLES, SERIES, HORIZON}),
           *counted = tape_input(tape, future->shape);
    for (size_t sample = 0; past->value && sample < SAMPLES; sample++) {
        size_t start = shard.held_out ? LENGTH - HELD_OUT : 0,
               end = shard.held_out ? LENGTH : LENGTH - HELD_OUT;
        start += random_below(&shard.random, end - start - LOOKBACK - HORIZON);
        for (size_t v = 0, row = sample * SERIES; v < SERIES; v++, row++) {
            memcpy(past->value + row * LOOKBACK, &world->values[v][start], LOOKBACK * sizeof(float));
            memcpy(future->value + row * HORIZON, &world->values[v][start + LOOKBACK],
                   HORIZON * sizeof(float));
            for (size_t h = 0; h < HORIZON; h++)
                counted->value[row * HORIZON + h] = !shard.held_out || v >= LEADERS;
        }
    }
    wave_network_apply(world->network, tape, &past, &predicted);
    return op_squared_error(tape, predicted, future, counted);
}

static double trained_loss(World *world, WaveNetwork *network, WaveGraphKind graph)
{
    draw(network, small_shape(SERIES, graph));
    assert_succeeds(wave_network_seed(network, world->values[0], LENGTH, LOOKBACK, &error));
    world->network = network;
    Training training = {.weights = &network->weights,
                         .loss = world_loss,
                         .context = world,
                         .held_out_shards = 8,
                         .steps = 300,
                         .rate = 1e-2};
    TrainingResult result;
    assert_succeeds(training_run(&training, &result, &error));
    return result.loss;
}

static void following_its_leader_lowers_the_error_of_a_series(void **state G_GNUC_UNUSED)
{
    g_autofree World *world = world_new(0.7);
    g_auto(WaveNetwork) alone, linked;
    double without = trained_loss(world, &alone, WAVE_GRAPH_NONE);
    assert_between(trained_loss(world, &linked, WAVE_GRAPH_SEEDED), 0, without / 4);
    assert_true_links(&linked, 0.5);
}

static Tensor *follow(const World *world, Tape *tape, Dense map, const float *spreads, size_t start)
{
    Tensor *history = tape_input(tape, (Shape){1, 2, LOOKBACK});
    for (size_t v = 0; history->value && v < 2; v++) {
        const float *window = &world->values[v][start];
        for (size_t t = 0; t < LOOKBACK; t++)
            history->value[v * LOOKBACK + t] =
                (window[t] - kernel_sum(window, LOOKBACK) / LOOKBACK) / spreads[v];
    }
    return wave_network_follow(world->network, tape, map, (WaveWindows){history, spreads, true});
}

/* The map repeats the newest value, so past the delay the follower repeats its leader's. */
static void an_exact_echo_is_forecast_exactly_as_far_as_its_delay(void **state G_GNUC_UNUSED)
{
    enum { LAG = HORIZON - 1, START = 100, NEXT = START + LOOKBACK };
    g_autofree World *world = world_new(0.7);
    for (size_t t = LAG; t < LENGTH; t++)
        world->values[1][t] = 5 - 2 * world->values[0][t - LAG];
    g_auto(WaveNetwork) network;
    wave_network_declare(&network, small_shape(2, WAVE_GRAPH_SEEDED));
    Dense map = dense_declare(&network.weights, LOOKBACK, HORIZON, DENSE_INNER, 0, 0);
    assert_succeeds(wave_network_draw(&network, 1, &error));
    assert_succeeds(wave_network_seed(&network, world->values[0], LENGTH, LOOKBACK, &error));
    assert_int_equal(network.graph.lags[1], LAG);
    for (size_t h = 0; h < HORIZON; h++)
        weights_values(&network.weights, map.weight)[(LOOKBACK - 1) * HORIZON + h] = 1;
    weights_values(&network.weights, network.graph.gains)[1] =
        -2 / tanhf(weights_values(&network.weights, network.graph.scores)[1]);
    world->network = &network;
    const float spreads[] = {0.5F, 3};
    g_auto(Tape) tape;
    tape_init(&tape, &network.weights);
    tape_start(&tape, NULL);
    follow(world, &tape, map, spreads, START);
    assert_succeeds(tape_reserve(&tape, &error));
    tape_start(&tape, network.weights.block.data);
    const float *forecast = follow(world, &tape, map, spreads, START)->value + HORIZON;
    float centre = kernel_sum(&world->values[1][START], LOOKBACK) / LOOKBACK;
    for (size_t h = 0; h < HORIZON; h++)
        assert_near(centre + spreads[1] * forecast[h], world->values[1][NEXT + MIN(h, LAG - 1)], 1e-4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_strongest_are_kept_and_ties_go_to_the_earliest),
        cmocka_unit_test(embeddings_give_each_series_its_strongest_one_way_edges),
        cmocka_unit_test(seeding_sees_through_trends_seasons_scales_and_gaps),
        cmocka_unit_test(seeding_finds_nothing_in_too_little),
        cmocka_unit_test(following_its_leader_lowers_the_error_of_a_series),
        cmocka_unit_test(an_exact_echo_is_forecast_exactly_as_far_as_its_delay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
