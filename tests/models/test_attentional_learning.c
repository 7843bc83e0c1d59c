/* What the copula learns from levels whose Gaussian law is known. */
#include "core/base/statistics.h"
#include "core/models/tactis/attentional.h"
#include "core/models/tactis/attentional_score.h"
#include "core/tensor/training.h"
#include "tests/support/check.h"

enum { WIDTH = 4, MOST_TOKENS = 512, PATHS = 1000 };

/* Random walks whose steps share one factor. The first step of each is seen, and so may the last be. */
typedef struct {
    size_t series, steps, bag, windows;
    bool bridge;
    double (*loading)(size_t series);
    Weights weights;
    Attentional copula;
    size_t step_codes; /* a parameter: each step's code */
} World;

typedef struct {
    Tokens tokens;
    uint32_t rows[MOST_TOKENS], steps[MOST_TOKENS], hidden[MOST_TOKENS];
    uint8_t roles[MOST_TOKENS];
    float positions[MOST_TOKENS];
} Batch;

static size_t hidden_steps(const World *world)
{
    return world->steps - 1 - world->bridge;
}

static void lay_out(Batch *batch, const World *world, size_t windows, size_t series)
{
    batch->tokens = (Tokens){.windows = windows,
                             .series = series,
                             .steps = world->steps,
                             .rows = batch->rows,
                             .roles = batch->roles,
                             .positions = batch->positions,
                             .hidden = batch->hidden};
    for (size_t token = 0; token < tokens_count(&batch->tokens); token++) {
        size_t t = token % world->steps;
        batch->rows[token / world->steps] = token / world->steps % series;
        batch->positions[token] = (float)(batch->steps[token] = t);
        batch->roles[token] = t > 0 && t <= hidden_steps(world) ? TOKEN_HIDDEN : TOKEN_SEEN;
        if (batch->roles[token] == TOKEN_HIDDEN)
            batch->hidden[batch->tokens.hidden_count++] = token;
    }
}

static void draw_window(const World *world, Random *random, uint32_t *rows, float *levels)
{
    double factors[MOST_TOKENS], walk[MOST_TOKENS] = {0}, last = (double)world->steps - 1;
    for (size_t t = 1; t < world->steps; t++)
        factors[t] = random_normal(random);
    for (size_t s = 0; s < world->bag; s++, levels += world->steps) {
        size_t stratum = world->series / world->bag;
        rows[s] = s * stratum + random_below(random, stratum);
        double loading = world->loading(rows[s]);
        for (size_t t = 1; t < world->steps; t++)
            walk[t] =
                walk[t - 1] + loading * factors[t] + sqrt(1 - loading * loading) * random_normal(random);
        levels[0] = levels[world->steps - 1] = 0.5F;
        for (size_t t = 1; t <= hidden_steps(world); t++) {
            double pull = world->bridge ? (double)t / last : 0;
            levels[t] =
                (float)normal_cdf((walk[t] - pull * walk[world->steps - 1]) / sqrt((double)t * (1 - pull)));
        }
    }
}

static Tensor *shard_loss(const void *context, Tape *tape, Shard shard)
{
    static Batch batch; /* the pass borrows it, and there is no crew */
    const World *world = context;
    lay_out(&batch, world, world->windows, world->bag);
    size_t count = tokens_count(&batch.tokens);
    Tensor *levels = tape_input(tape, (Shape){1, count, 1});
    for (size_t w = 0; !tape_is_measuring(tape) && w < world->windows; w++)
        draw_window(world, &shard.random, batch.rows + w * world->bag,
                    levels->value + w * world->bag * world->steps);
    Tensor *codes = op_gather(tape, tape_parameter(tape, world->step_codes), batch.steps, count);
    return attentional_loss(tape, &world->copula, &batch.tokens, codes, levels,
                            1 / (float)batch.tokens.hidden_count);
}

/* Gives the normal scores of draws for all the series: [series][hidden steps][PATHS]. */
static float *learn_and_draw(World *world, bool guided, size_t steps)
{
    AttentionalShape shape = {1, 2, 4, 10, 1, 16, 0, guided, world->series};
    world->copula = attentional_declare(&world->weights, shape, WIDTH);
    world->step_codes =
        weights_add(&world->weights, (Parameter){.shape = {1, world->steps, WIDTH}, .spread = 1, .pace = 1});
    assert_succeeds(weights_draw(&world->weights, 1, &error));
    Training training = {.weights = &world->weights,
                         .loss = shard_loss,
                         .context = world,
                         .steps = steps,
                         .rate = 0.01,
                         .seed = 1};
    TrainingResult result;
    assert_succeeds(training_run(&training, &result, &error));

    Batch batch;
    lay_out(&batch, world, 1, world->series);
    float codes[MOST_TOKENS][WIDTH], levels[MOST_TOKENS];
    for (size_t token = 0; token < tokens_count(&batch.tokens); token++) {
        memcpy(codes[token], weights_values(&world->weights, world->step_codes) + batch.steps[token] * WIDTH,
               sizeof *codes);
        levels[token] = 0.5F;
    }
    Draws draws = {PATHS, 2, NULL, g_new(float, batch.tokens.hidden_count *PATHS)};
    assert_succeeds(
        attentional_sample(&world->copula, &world->weights, &batch.tokens, *codes, levels, draws, &error));
    weights_clear(&world->weights);
    for (size_t n = 0; n < batch.tokens.hidden_count * PATHS; n++)
        draws.levels[n] = fast_normal_score(draws.levels[n]);
    return draws.levels;
}

static double moment(const float *scores, size_t a, size_t b)
{
    return kernel_dot(scores + a * PATHS, scores + b * PATHS, PATHS) / PATHS;
}

static double correlation(const float *scores, size_t a, size_t b)
{
    return moment(scores, a, b) / sqrt(moment(scores, a, a) * moment(scores, b, b));
}

static double pair_and_loner(size_t series)
{
    return series < 2 ? sqrt(0.8) : 0;
}

static void the_papers_copula_learns_a_strong_correlation(void **state G_GNUC_UNUSED)
{
    World world = {.series = 2, .steps = 2, .bag = 2, .windows = 16, .loading = pair_and_loner};
    g_autofree float *scores = learn_and_draw(&world, false, 500);
    assert_between(correlation(scores, 0, 1), 0.68, 0.85);
}

static void check_walks(bool bridge)
{
    enum { HIDDEN = 24 };
    World world = {.series = 3,
                   .steps = HIDDEN + 1 + bridge,
                   .bag = 3,
                   .windows = 1,
                   .bridge = bridge,
                   .loading = pair_and_loner};
    g_autofree float *scores = learn_and_draw(&world, true, 300);
    for (size_t j = 0; j < HIDDEN; j++) {
        assert_near(sqrt(moment(scores, j, j)), 1, 0.1);
        assert_near(correlation(scores, j, HIDDEN + j), 0.8, 0.08);
        assert_near(correlation(scores, j, 2 * HIDDEN + j), 0, 0.15);
        for (size_t i = 0; i < j; i++) {
            double closing = bridge ? (double)(HIDDEN - j) / (double)(HIDDEN - i) : 1;
            double expected = sqrt((double)(i + 1) / (double)(j + 1) * closing);
            /* Between neighbours, a small miss is a rough path. */
            assert_near(correlation(scores, i, j), expected, i + 1 == j ? 0.3 * (1 - expected) : 0.15);
        }
    }
}

static void the_guide_learns_walks_and_bridges(void **state G_GNUC_UNUSED)
{
    check_walks(false);
    check_walks(true);
}

static double weak_to_strong(size_t series)
{
    return 0.3 + 0.05 * (double)(series % 11);
}

static void a_factor_learnt_on_bags_gives_the_spread_of_the_total(void **state G_GNUC_UNUSED)
{
    enum { SERIES = 100, HIDDEN = 2 };
    World world = {.series = SERIES, .steps = HIDDEN + 1, .bag = 10, .windows = 4, .loading = weak_to_strong};
    g_autofree float *scores = learn_and_draw(&world, true, 300);
    double variance = 0, expected = 0;
    for (size_t a = 0; a < SERIES; a++)
        for (size_t b = 0; b < SERIES; b++) {
            variance += moment(scores, a * HIDDEN + 1, b * HIDDEN + 1);
            expected += a == b ? 1 : weak_to_strong(a) * weak_to_strong(b);
        }
    assert_near(sqrt(variance / expected), 1, 0.1);
}

static void the_fast_normal_score_inverts_the_distribution(void **state G_GNUC_UNUSED)
{
    for (int hundredths = -630; hundredths <= 630; hundredths++)
        assert_near(fast_normal_score(normal_cdf(hundredths / 100.0)), hundredths / 100.0, 1e-5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_papers_copula_learns_a_strong_correlation),
        cmocka_unit_test(the_guide_learns_walks_and_bridges),
        cmocka_unit_test(a_factor_learnt_on_bags_gives_the_spread_of_the_total),
        cmocka_unit_test(the_fast_normal_score_inverts_the_distribution),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
