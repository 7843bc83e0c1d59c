/* The copula's invariants, on random weights and on windows with every kind of token. */
#include "core/base/statistics.h"
#include "core/models/tactis/attentional_bins.h"
#include "core/models/tactis/attentional_parts.h"
#include "tests/support/check.h"

enum { WIDTH = 4, MOST_TOKENS = 128, BINS = 5, ROWS = 3 };

typedef struct {
    size_t layers, head_width, windows, series, steps;
    bool guided, none_seen;
} Case;

/* Those of 18 series have two guided groups, and several tiles of targets. */
static const Case cases[] = {
    {1, 3, 2, 3, 5, false, false}, {4, 2, 1, 2, 4, false, true}, {2, 9, 1, 18, 4, false, false},
    {1, 3, 2, 3, 5, true, false},  {2, 2, 1, 2, 4, true, true},  {1, 9, 1, 18, 4, true, false},
};

/* The codes and levels are parameters, so that they get gradients. */
typedef struct {
    Weights weights;
    Attentional copula;
    size_t codes, levels;
    uint8_t roles[MOST_TOKENS];
    float positions[MOST_TOKENS];
    uint32_t rows[MOST_TOKENS], hidden[MOST_TOKENS];
    Tokens tokens;
    Floats gradients;
    Tape tape;
} Rig;

static float *levels_of(const Rig *rig)
{
    return weights_values(&rig->weights, rig->levels);
}

static Tensor *loss_of(Rig *rig)
{
    Tape *tape = &rig->tape;
    tape_start_learning(tape, rig->weights.block.data, rig->gradients.data, (Random){5});
    return attentional_loss(tape, &rig->copula, &rig->tokens, tape_parameter(tape, rig->codes),
                            tape_parameter(tape, rig->levels), 0.5F);
}

static const float *logits_of(Rig *rig, Prepared *prepared)
{
    Tape *tape = &rig->tape;
    tape_start(tape, rig->weights.block.data);
    Tensor *levels = tape_parameter(tape, rig->levels);
    *prepared =
        attentional_prepare(tape, &rig->copula, &rig->tokens, tape_parameter(tape, rig->codes), levels);
    return attentional_logits(tape, &rig->copula, prepared, levels)->value;
}

/* The papers' copula gets a random order, and a guided one the tokens' own. */
static void draw_tokens(Rig *rig, const Case *of)
{
    static const uint8_t roles[] = {TOKEN_HIDDEN,  TOKEN_HIDDEN,  TOKEN_HIDDEN, TOKEN_HIDDEN,
                                    TOKEN_MISSING, TOKEN_PADDING, TOKEN_SEEN,   TOKEN_SEEN};
    Random random = {3};
    size_t count = 0, window_start = 0;
    for (size_t token = 0; token < tokens_count(&rig->tokens); token++) {
        rig->rows[token] = token % ROWS;
        rig->roles[token] = roles[random_below(&random, of->none_seen ? 6 : 8)];
        rig->positions[token] = (float)((double)(token % of->steps) + 0.5 * random_uniform(&random));
        if (token % tokens_per_window(&rig->tokens) == 0)
            window_start = count;
        if (rig->roles[token] != TOKEN_HIDDEN)
            continue;
        size_t place = of->guided ? count : window_start + random_below(&random, count - window_start + 1);
        rig->hidden[count++] = rig->hidden[place];
        rig->hidden[place] = token;
    }
    rig->tokens.rows = rig->rows;
    rig->tokens.roles = rig->roles;
    rig->tokens.positions = rig->positions;
    rig->tokens.hidden = rig->hidden;
    rig->tokens.hidden_count = count;
}

static void rig_init(Rig *rig, const Case *of)
{
    size_t count = of->windows * of->series * of->steps;
    *rig = (Rig){
        .tokens = {.windows = of->windows, .series = of->series, .steps = of->steps, .hidden_count = count}};
    AttentionalShape shape = {of->layers, 2, of->head_width, BINS, 1, 6, 0.1, of->guided, ROWS};
    rig->copula = attentional_declare(&rig->weights, shape, WIDTH);
    for (size_t p = 0; p < rig->weights.count; p++)
        rig->weights.parameters[p].spread = 0.5F;
    rig->codes = weights_add(&rig->weights, (Parameter){.shape = {1, count, WIDTH}, .spread = 1});
    rig->levels =
        weights_add(&rig->weights, (Parameter){.shape = {1, count, 1}, .centre = 0.5F, .spread = 0.45F});
    assert_succeeds(weights_draw(&rig->weights, 1, &error));
    assert_succeeds(floats_take(&rig->gradients, rig->weights.size, &error));
    tape_init(&rig->tape, &rig->weights);
    loss_of(rig);
    assert_succeeds(tape_reserve(&rig->tape, &error));
    draw_tokens(rig, of);
}

static void rig_clear(Rig *rig)
{
    tape_clear(&rig->tape);
    floats_clear(&rig->gradients);
    weights_clear(&rig->weights);
}

static void each_case(void (*check)(Rig *rig))
{
    for (size_t c = 0; c < G_N_ELEMENTS(cases); c++) {
        Rig rig;
        rig_init(&rig, &cases[c]);
        check(&rig);
        rig_clear(&rig);
    }
}

static float *draw(const Rig *rig, size_t paths, Crew *crew)
{
    Draws draws = {paths, 9, crew, g_new(float, rig->tokens.hidden_count *paths)};
    assert_succeeds(attentional_sample(&rig->copula, &rig->weights, &rig->tokens,
                                       weights_values(&rig->weights, rig->codes), levels_of(rig), draws,
                                       &error));
    return draws.levels;
}

/* The loss jumps at a bin's edge and bends at a ReLU, so a step that crosses one is tried smaller, and to
 * either side alone. */
static void check_gradients(Rig *rig)
{
    Tensor *loss = loss_of(rig);
    double middle = loss->value[0];
    tape_backward(&rig->tape, loss);
    for (size_t i = 0; i < rig->weights.size; i++) {
        float *value = &rig->weights.block.data[i], kept = *value, gradient = rig->gradients.data[i];
        double miss = INFINITY, tolerance = 0.004 + 0.01 * fabsf(gradient);
        for (int halvings = 7; halvings <= 13 && !(miss < tolerance); halvings++) {
            float step = ldexpf(1, -halvings);
            *value = kept + step;
            double above = loss_of(rig)->value[0];
            *value = kept - step;
            double right = (above - middle) / step - gradient,
                   left = (middle - loss_of(rig)->value[0]) / step - gradient;
            miss = fmin(fabs(left + right) / 2, fmin(fabs(left), fabs(right)));
        }
        *value = kept;
        assert_between(miss, 0, tolerance);
    }
}

static void gradients_match_finite_differences(void **state G_GNUC_UNUSED)
{
    each_case(check_gradients);
}

static void check_causality(Rig *rig)
{
    Prepared prepared;
    size_t count = rig->tokens.hidden_count;
    g_autofree float *before = g_memdup2(logits_of(rig, &prepared), count * BINS * sizeof(float));
    size_t moved = 0;
    for (size_t j = 0; j < count; j++) {
        float *level = &levels_of(rig)[rig->hidden[j]], kept = *level;
        *level = 1 - kept;
        const float *after = logits_of(rig, &prepared);
        assert_memory_equal(after, before, (j + 1) * BINS * sizeof(float));
        moved += j + 1 < count && after[(j + 1) * BINS] != before[(j + 1) * BINS];
        *level = kept;
    }
    assert_between(moved, count - 2, count - 1);
}

static void logits_depend_only_on_earlier_levels(void **state G_GNUC_UNUSED)
{
    each_case(check_causality);
}

/* The probability below a value. NULL logits are zeros. */
static double share_below(const Bins *bins, const float *logits, double value)
{
    double level = bins->normal ? normal_cdf(value) : value, below = 0, total = 0;
    for (size_t b = 0; b < BINS; b++) {
        double height = logits ? exp((double)logits[b]) : 1;
        below += height * (CLAMP(level, bins->below[b], bins->below[b + 1]) - bins->below[b]);
        total += height * (bins->below[b + 1] - bins->below[b]);
    }
    return below / total;
}

/* The training pass must take each drawn level back to the uniform number that it was drawn from. */
static void check_replay(Rig *rig)
{
    enum { PATHS = 18 };
    g_autofree float *levels = draw(rig, PATHS, NULL);
    for (size_t path = 0; path < PATHS; path++) {
        for (size_t i = 0; i < rig->tokens.hidden_count; i++)
            levels_of(rig)[rig->hidden[i]] = levels[i * PATHS + path];
        Prepared prepared;
        const float *logits = logits_of(rig, &prepared);
        Bins bins = bins_make(&rig->tape, BINS, rig->copula.shape.guided);
        Random stream = random_stream(9, path);
        for (size_t g = 0, i = 0; g < prepared.roster.group_count; g++)
            for (size_t n = 0; n < prepared.roster.groups[g].targets; n++, i++)
                assert_near(share_below(&bins, n > 0 ? logits + i * BINS : NULL, prepared.outcomes->value[i]),
                            random_uniform(&stream), 5e-4);
    }
}

static void the_sampler_draws_from_the_trained_density(void **state G_GNUC_UNUSED)
{
    each_case(check_replay);
}

static void the_density_integrates_to_one(void **state G_GNUC_UNUSED)
{
    enum { POINTS = 20000 };
    for (int guided = 0; guided < 2; guided++) {
        Rig rig;
        rig_init(&rig, &(Case){1, 2, 1, 2, 2, guided, true});
        rig.copula.shape.dropout = 0;
        rig.tokens.hidden_count = 4;
        for (size_t token = 0; token < 4; token++)
            rig.roles[rig.hidden[token] = token] = TOKEN_HIDDEN;
        Random random = {2};
        double mean = 0;
        for (size_t n = 0; n < POINTS; n++) {
            for (size_t token = 0; token < 4; token++)
                levels_of(&rig)[token] = (float)random_uniform(&random);
            mean += exp(-2.0 * loss_of(&rig)->value[0]) / POINTS;
        }
        assert_near(mean, 1, 0.04);
        rig_clear(&rig);
    }
}

static void check_extremes(Rig *rig)
{
    for (size_t token = 0; token < tokens_count(&rig->tokens); token++)
        levels_of(rig)[token] = token % 3 > 0;
    Tensor *loss = loss_of(rig);
    tape_backward(&rig->tape, loss);
    assert_true(isfinite(loss->value[0]) && kernel_all_finite(rig->gradients.data, rig->weights.size));
    for (size_t i = 0; i < rig->weights.parameters[rig->codes].offset; i++)
        rig->weights.block.data[i] *= 30;
    g_autofree float *levels = draw(rig, 3, NULL);
    for (size_t n = 0; n < 3 * rig->tokens.hidden_count; n++)
        assert_true(levels[n] > 0 && levels[n] < 1);
}

static void levels_of_0_and_1_and_huge_weights_are_safe(void **state G_GNUC_UNUSED)
{
    each_case(check_extremes);
}

static void check_lone_target(Rig *rig)
{
    for (size_t count = 0; count < 2; count++) {
        rig->tokens.hidden_count = count;
        Tensor *loss = loss_of(rig);
        assert_near(loss->value[0], 0, 1e-6);
        tape_backward(&rig->tape, loss);
        for (size_t i = 0; i < rig->weights.size; i++)
            assert_near(rig->gradients.data[i], 0, 1e-5);
    }
    g_autofree float *level = draw(rig, 1, NULL);
    Random stream = random_stream(9, 0);
    assert_near(*level, random_uniform(&stream), 1e-5);
}

static void the_first_target_is_uniform(void **state G_GNUC_UNUSED)
{
    each_case(check_lone_target);
}

static void check_paths(Rig *rig)
{
    enum { FEW = 19, MANY = 70 };
    Crew *crew = crew_new(2, NULL);
    g_autofree float *few = draw(rig, FEW, NULL), *many = draw(rig, MANY, crew);
    crew_free(crew);
    for (size_t i = 0; i < rig->tokens.hidden_count; i++)
        assert_memory_equal(few + i * FEW, many + i * MANY, FEW * sizeof(float));
}

static void a_path_depends_on_neither_their_number_nor_the_threads(void **state G_GNUC_UNUSED)
{
    each_case(check_paths);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(logits_depend_only_on_earlier_levels),
        cmocka_unit_test(the_sampler_draws_from_the_trained_density),
        cmocka_unit_test(the_density_integrates_to_one),
        cmocka_unit_test(levels_of_0_and_1_and_huge_weights_are_safe),
        cmocka_unit_test(the_first_target_is_uniform),
        cmocka_unit_test(a_path_depends_on_neither_their_number_nor_the_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
