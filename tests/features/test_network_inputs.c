#include "core/features/origin_pool.h"
#include "core/features/step_tokens.h"
#include "tests/models/mixer_world.h"
#include "tests/support/check.h"

static void assert_floats(const float *values, const float *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_near(values[i], expected[i], 1e-5);
}

static void windows_fill_the_past_and_mask_the_future(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    world_init(&world, 2, 1);
    world_add_series(&world, "", 0, (double[]){2, NAN, NAN, 8, NAN, 100, NAN, 40, 50}, 9);
    world_lay(&world, 0);
    Track *track = &world.panel->tracks[0];
    track->centre = 0;
    track->scale = 2;
    Window window = {.lookback = 6, .horizon = 4};
    Origin origin = origin_at(world.panel, track, 4);
    double scratch[6];
    float values[6], weights[4];
    window_history(window, world.panel, &origin, 0, scratch, values);
    assert_floats(values, (float[]){2.5F, 1, 2, 3, 4, 4}, 6);
    assert_true(isnan(window_history(window, world.panel, &origin, 1, scratch, values).centre));
    assert_floats(values, (float[6]){0}, 6);

    window.normalised = true;
    Frame frame = window_history(window, world.panel, &origin, 0, scratch, values);
    assert_near(frame.centre, 5, 1e-9);
    assert_near(frame.scale, sqrt(29.0 / 6), 1e-2);
    assert_near(frame.centre + frame.scale * values[2], 4, 1e-5);

    window_future(window, track, 4, (Span){0, 8}, (Frame){30, 4}, values, weights);
    assert_floats(values, (float[]){17.5F, 0, 2.5F, 0}, 4);
    assert_floats(weights, (float[]){4, 0, 4, 0}, 4);
}

static void a_spike_leaves_windows_and_losses_in_range(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    world_init(&world, 1, 1);
    world_add_series(&world, "early", 0, (double[]){1e9, 4, 6, 4, 6, 4, 6, 4}, 8);
    world_add_series(&world, "late", 0, (double[]){4, 6, 4, 6, 4, 6, 1e9, 4}, 8);
    world_lay(&world, 2);
    Window raw = {.lookback = 2, .horizon = 1};
    double scratch[2];
    float values[2], weight;
    for (size_t t = 0; t < 2; t++) {
        Origin origin = origin_at(world.panel, &world.panel->tracks[t], 6);
        Frame frame = window_history(raw, world.panel, &origin, 0, scratch, values);
        assert_floats(values, (float[]){-1, 1}, 2);
        window_future(raw, origin.track, 6, (Span){0, 8}, frame, values, &weight);
        assert_near(values[0], -1, 1e-5);
        assert_between(weight, 0, 9);
    }
    window_future(raw, &world.panel->tracks[1], 5, (Span){0, 8}, (Frame){5, 1}, values, &weight);
    assert_near(weight * values[0] * values[0], 400, 1e-3);
}

static void pools_hold_the_origins_on_either_side_of_the_split(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    world_init(&world, 1, 1);
    world_add_series(&world, "a", 0, (double[30]){0}, 30);
    world_add_series(&world, "b", 0, (double[13]){0}, 13);
    world_add_document(&world, 1, 1, (float[]){1}, 1);
    world_add_document(&world, 10, 10, (float[]){1}, 1);
    world_add_document(&world, 15, 28, (float[]){1}, 1);
    world_lay(&world, 5);
    OriginPool fitted, held_out;
    assert_succeeds(origin_pool_of_fitted(&fitted, world.panel, world.splits, 6, &error));
    assert_succeeds(origin_pool_of_held_out(&held_out, world.panel, world.splits, &error));
    assert_int_equal(fitted.size, 19 + 5);
    assert_int_equal(held_out.size, 5 + 5);
    Random random = {0};
    for (size_t k = 0; k < fitted.size; k++)
        assert_int_equal(origin_pool_draw(&fitted, k, fitted.size, &random).index, k < 19 ? 5 + k : k - 17);
    for (size_t k = 0; k < held_out.size; k++)
        assert_int_equal(origin_pool_draw(&held_out, k, held_out.size, &random).index,
                         k < 5 ? 24 + k : k + 2);

    const int64_t moves[][2] = {{6, 6}, {10, 10}, {14, 10}, {17, 17}};
    for (size_t k = 0; k < G_N_ELEMENTS(moves); k++) {
        Origin origin = origin_at(world.panel, world.panel->tracks, moves[k][0]);
        assert_int_equal(origin_pool_at_arrival(&fitted, origin, 6, 2).index, moves[k][1]);
    }
    origin_pool_clear(&fitted);
    origin_pool_clear(&held_out);
}

enum { WIDTH = 40, DOCUMENTS = 300, COMPONENTS = 2, TOKEN = COMPONENTS + TIMING_FEATURES };

/* Document t has a sign along one direction, under noise, a large constant and an arbitrary length. */
static void make_two_topics(World *world, EmbeddingBasis *basis)
{
    world_init(world, 1, 1);
    world_add_series(world, "", 0, (double[DOCUMENTS]){0}, DOCUMENTS);
    Random random = {0};
    for (int64_t t = 0; t < DOCUMENTS; t++) {
        float embedding[WIDTH];
        for (int64_t i = 0; i < WIDTH; i++)
            embedding[i] =
                (float)((double)(t + 1) * (3 + ((t + i) % 2 ? 1 : -1) + 0.1 * random_normal(&random)));
        world_add_document(world, t, t == 70 ? 101 : t, embedding, WIDTH);
    }
    world_lay(world, 0);
    *basis = (EmbeddingBasis){0};
    assert_succeeds(embedding_basis_fit(basis, world->panel, COMPONENTS, 0, &error));
}

static void the_first_component_is_the_direction_of_most_variance(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    EmbeddingBasis basis;
    make_two_topics(&world, &basis);
    float first[COMPONENTS], out[COMPONENTS];
    embedding_basis_project(&basis, world.snapshot->documents[0].embedding, first);
    /* All the variance v is in one of two components, which is scaled by sqrt(2 / (v + v / 2)). */
    double size = copysign(sqrt(4.0 / 3), first[0]);
    for (size_t d = 0; d < DOCUMENTS; d++) {
        embedding_basis_project(&basis, world.snapshot->documents[d].embedding, out);
        assert_near(out[0], d % 2 ? -size : size, 0.1);
        assert_near(out[1], 0, 0.2);
    }
    embedding_basis_project(&basis, (float[WIDTH]){0}, out);
    assert_floats(out, (float[COMPONENTS]){0}, COMPONENTS);
    embedding_basis_clear(&basis);
}

static void tokens_tell_age_and_distance_nearest_first(void **state G_GNUC_UNUSED)
{
    g_auto(World) world;
    EmbeddingBasis basis;
    make_two_topics(&world, &basis);
    float tokens[DOCUMENT_TOKENS_MOST][TOKEN];
    Origin origin = origin_at(world.panel, world.panel->tracks, 100);
    assert_int_equal(document_tokens(&basis, world.panel, &origin, 50, tokens[0]), DOCUMENT_TOKENS_MOST);
    const float announced[TIMING_FEATURES] = {[4] = 1, [2 * DISTANCE_CLASSES] = 1};
    const float fresh[TIMING_FEATURES] = {[0] = 1, [DISTANCE_CLASSES] = 1};
    assert_floats(tokens[0] + COMPONENTS, announced, TIMING_FEATURES);
    assert_floats(tokens[1] + COMPONENTS, fresh, TIMING_FEATURES);
    world.panel->embedding_width--;
    assert_int_equal(document_tokens(&basis, world.panel, &origin, 50, tokens[0]), 0);
    embedding_basis_clear(&basis);
}

static void copy_embedding(const void *context G_GNUC_UNUSED, const float *embedding, float *out)
{
    *out = *embedding;
}

static void step_tokens_hold_all_that_is_published_about_the_nearest_steps(void **state G_GNUC_UNUSED)
{
    enum { CROWD = 100, NOW = 40 };
    g_auto(World) world;
    world_init(&world, 1, 1);
    world_add_series(&world, "", 0, (double[2 * NOW]){0}, (size_t)2 * NOW);
    world_add_document(&world, 0, NOW + 3, (float[]){-1}, 1);
    for (int64_t t = 1; t <= NOW; t++)
        for (size_t d = 0; d < CROWD; d++)
            world_add_document(&world, t, t, (float[]){d == 0 || t < NOW}, 1);
    world_add_document(&world, NOW + 1, NOW, (float[]){5}, 1);
    world_add_document(&world, NOW + 1, NOW + 1, (float[]){5}, 1);
    world_lay(&world, 0);
    g_auto(DocumentSteps) sums = {0};
    assert_succeeds(document_steps_start(
        &sums, &(DocumentReader){.width = 1, .size = 1, .read = copy_embedding}, world.panel, NULL, &error));
    Origin origin = origin_at(world.panel, world.panel->tracks, NOW);
    NewsSteps near = news_steps_near(world.panel, &origin, (Window){.lookback = 30, .horizon = 4});
    assert_int_equal(near.count, DOCUMENT_TOKENS_MOST);
    float scratch[2], tokens[DOCUMENT_TOKENS_MOST][1 + TIMING_FEATURES + 2];
    step_tokens(&sums, &origin, &near, scratch, tokens[0]);
    /* The oldest of a crowd counts, like ones are capped, and thousands since do not bury an announcement. */
    assert_near(tokens[0][0], 1 / sqrt(CROWD), 1e-6);
    assert_near(tokens[0][1 + TIMING_FEATURES], log(CROWD) / 2, 1e-6);
    assert_near(tokens[1][0], 2, 1e-6);
    assert_near(tokens[2][0], -1, 0);
    assert_int_equal(near.steps[DOCUMENT_TOKENS_MOST - 1].documents.entries->step, NOW - 14);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(windows_fill_the_past_and_mask_the_future),
        cmocka_unit_test(a_spike_leaves_windows_and_losses_in_range),
        cmocka_unit_test(pools_hold_the_origins_on_either_side_of_the_split),
        cmocka_unit_test(the_first_component_is_the_direction_of_most_variance),
        cmocka_unit_test(tokens_tell_age_and_distance_nearest_first),
        cmocka_unit_test(step_tokens_hold_all_that_is_published_about_the_nearest_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
