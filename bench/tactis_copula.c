/* Whether TACTiS recovers a known copula: an equal mixture of two Clayton copulas, whose scatter is an X,
 * over chi-squared margins of 5 and 10 degrees of freedom. Prints lines of tab-separated cells: the form, the
 * figure, its value, and the least and the most that pass. */
#include <stdio.h>

#include "core/base/statistics.h"
#include "core/models/tactis/network.h"
#include "core/tensor/blas.h"
#include "core/tensor/training.h"

enum { PAIRS = 100000, SHARD_PAIRS = 64, HELD_OUT_SHARDS = 320, SAMPLES = 20000, BINS = 20 };
enum { FITTED_PAIRS = PAIRS - HELD_OUT_SHARDS * SHARD_PAIRS };
#define BEST_COPULA_LOSS (-1.03) /* with that many bins */

static const int freedoms[2] = {5, 10};

typedef struct {
    TactisNetwork network;
    TactisStage stage;
    float (*pairs)[2]; /* [PAIRS], standardised */
} Study;

static double chi_squared_level(double x, int freedom)
{
    double half = MAX(x, 0) / 2, order = freedom % 2 ? 0.5 : 1;
    double level = freedom % 2 ? erf(sqrt(half)) : -expm1(-half);
    double term = pow(half, order) * exp(-half) / tgamma(order + 1);
    for (int i = 1; i <= (freedom - 1) / 2; i++) {
        level -= term;
        term *= half / (order + i);
    }
    return level;
}

static double standard_level(double standardised, int freedom)
{
    return chi_squared_level(freedom + standardised * sqrt(2.0 * freedom), freedom);
}

static float standard_quantile(double level, int freedom)
{
    double low = -3, high = 20;
    while (high - low > 1e-5)
        *(standard_level((low + high) / 2, freedom) < level ? &low : &high) = (low + high) / 2;
    return (float)low;
}

static void draw_pairs(float (*pairs)[2])
{
    Random random = {1};
    for (size_t i = 0; i < PAIRS; i++) {
        double theta = random_below(&random, 2) ? 14.75 : -0.85;
        double u = random_uniform(&random), w = random_uniform(&random);
        double v = pow(1 + pow(u, -theta) * (pow(w, -theta / (1 + theta)) - 1), -1 / theta);
        pairs[i][0] = standard_quantile(u, freedoms[0]);
        pairs[i][1] = standard_quantile(v, freedoms[1]);
    }
}

/* Windows of two hidden tokens, which only their embeddings tell apart. */
typedef struct {
    Tokens tokens;
    uint32_t rows[2 * SHARD_PAIRS], hidden[2 * SHARD_PAIRS];
    uint8_t roles[2 * SHARD_PAIRS];
    float zeros[2 * SHARD_PAIRS], values[SHARD_PAIRS][2];
} Batch;

static void batch_init(Batch *batch, size_t windows)
{
    *batch = (Batch){.tokens = {windows, 2, 1, 1, batch->rows, NULL, batch->roles, batch->zeros, batch->zeros,
                                &batch->values[0][0], batch->hidden, 2 * windows}};
    for (uint32_t i = 0; i < 2 * windows; i++) {
        batch->rows[i] = i % 2;
        batch->hidden[i] = i;
        batch->roles[i] = TOKEN_HIDDEN;
    }
}

static void batch_reverse(Batch *batch, size_t window)
{
    batch->hidden[2 * window] ^= 1;
    batch->hidden[2 * window + 1] ^= 1;
}

static Tensor *shard_loss(const void *context, Tape *tape, Shard shard)
{
    const Study *study = context;
    Batch measured, *batch = (Batch *)tape_take(tape, sizeof(Batch) / sizeof(float));
    batch = batch ? batch : &measured;
    batch_init(batch, SHARD_PAIRS);
    for (size_t w = 0; w < SHARD_PAIRS; w++) {
        size_t pair = shard.held_out ? FITTED_PAIRS + shard.number * SHARD_PAIRS + w
                                     : random_below(&shard.random, FITTED_PAIRS);
        batch->values[w][0] = study->pairs[pair][0];
        batch->values[w][1] = study->pairs[pair][1];
        if (study->network.shape.joint && random_below(&shard.random, 2))
            batch_reverse(batch, w);
    }
    return tactis_network_loss(tape, &study->network, study->stage, &batch->tokens, 1.0F / SHARD_PAIRS);
}

static bool train(Study *study, TactisStage stage, size_t steps, double *loss, GError **error)
{
    study->stage = stage;
    tactis_network_enter(&study->network, stage);
    Training training = {.weights = &study->network.weights,
                         .loss = shard_loss,
                         .context = study,
                         .held_out_shards = HELD_OUT_SHARDS,
                         .steps = steps,
                         .least_steps = steps,
                         .rate = 3e-3,
                         .clip = 1000};
    TrainingResult result;
    bool trained = training_run(&training, &result, error);
    *loss = result.loss;
    return trained;
}

/* Half of the joint form's samples come in each order. */
static bool draw_levels(const TactisNetwork *network, double levels[2][SAMPLES], GError **error)
{
    enum { HALF = SAMPLES / 2 };
    static float drawn[2][HALF];
    Batch batch;
    batch_init(&batch, 1);
    for (size_t half = 0; half < 2; half++) {
        TactisQuery query = {.draws = {.paths = HALF, .seed = half, .levels = &drawn[0][0]}};
        if (!tactis_network_infer(network, &batch.tokens, &query, error))
            return false;
        for (size_t i = 0; i < 2; i++)
            for (size_t k = 0; k < HALF; k++)
                levels[batch.hidden[i]][half * HALF + k] = drawn[i][k];
        if (network->shape.joint)
            batch_reverse(&batch, 0);
    }
    return true;
}

static void show(const TactisNetwork *network, const char *figure, double value, double least, double most)
{
    printf("%s%s\t%s\t%.4f\t%.4f\t%.4f\n", network->shape.joint ? "joint" : "two stages",
           network->shape.copula.guided ? ", guided" : "", figure, value, least, most);
}

static void show_copula(const TactisNetwork *network, double levels[2][SAMPLES])
{
    static const struct {
        const char *name;
        double u, v, truth;
    } points[] = {{"C(0.1, 0.1)", 0.1, 0.1, 0.0477},
                  {"C(0.5, 0.5)", 0.5, 0.5, 0.2756},
                  {"C(0.25, 0.75)", 0.25, 0.75, 0.1548}};
    for (size_t p = 0; p < G_N_ELEMENTS(points); p++) {
        double below = 0;
        for (size_t k = 0; k < SAMPLES; k++)
            below += levels[0][k] <= points[p].u && levels[1][k] <= points[p].v;
        show(network, points[p].name, below / SAMPLES, points[p].truth - 0.015, points[p].truth + 0.015);
    }
}

static double distance_from_uniform(const double *sorted)
{
    double most = 0;
    for (size_t k = 0; k < SAMPLES; k++)
        most = fmax(most, fabs(sorted[k] - ((double)k + 0.5) / SAMPLES));
    return most + 0.5 / SAMPLES;
}

/* Overwrites the levels. */
static bool show_margin(const TactisNetwork *network, size_t variable, double *levels, GError **error)
{
    static float quantiles[2][SAMPLES];
    sort_doubles(levels, SAMPLES);
    show(network, variable ? "Kolmogorov distance of v" : "Kolmogorov distance of u",
         distance_from_uniform(levels), 0, 0.03);
    Batch batch;
    batch_init(&batch, 1);
    TactisQuery query = {.levels = levels, .level_count = SAMPLES, .quantiles = &quantiles[0][0]};
    if (!tactis_network_infer(network, &batch.tokens, &query, error))
        return false;
    for (size_t k = 0; k < SAMPLES; k++)
        levels[k] = standard_level(quantiles[variable][k], freedoms[variable]);
    show(network, variable ? "Kolmogorov distance of y" : "Kolmogorov distance of x",
         distance_from_uniform(levels), 0, 0.03);
    return true;
}

static bool fit(Study *study, double *copula_loss, GError **error)
{
    if (!weights_draw(&study->network.weights, 0, error))
        return false;
    if (study->network.shape.joint)
        return train(study, TACTIS_BOTH, 6000, copula_loss, error) &&
               train(study, TACTIS_COPULA, 0, copula_loss, error);
    return train(study, TACTIS_MARGINALS, 1500, copula_loss, error) &&
           train(study, TACTIS_COPULA, 4500, copula_loss, error);
}

static bool study_form(Study *study, bool joint, bool guided, GError **error)
{
    TactisShape shape = {.joint = joint,
                         .encoder = {.rows = 2,
                                     .embedding = 5,
                                     .features = 1,
                                     .input_layers = 1,
                                     .layers = 1,
                                     .heads = 1,
                                     .head_width = 16,
                                     .feed_width = 16,
                                     .full = true},
                         .flow = {.layers = 2, .units = 8, .mlp_layers = 1, .mlp_width = 32},
                         .copula = {.layers = 1,
                                    .heads = 3,
                                    .head_width = 8,
                                    .bins = BINS,
                                    .mlp_layers = 2,
                                    .mlp_width = 48,
                                    .guided = guided}};
    TactisNetwork *network = &study->network;
    tactis_network_declare(network, shape);
    static double levels[2][SAMPLES];
    double loss;
    bool done = fit(study, &loss, error) && draw_levels(network, levels, error);
    if (done) {
        show(network, "held-out copula loss", loss, BEST_COPULA_LOSS - 0.15, BEST_COPULA_LOSS + 0.15);
        show_copula(network, levels);
        done = show_margin(network, 0, levels[0], error) && show_margin(network, 1, levels[1], error);
    }
    tactis_network_clear(network);
    return done;
}

int main(void)
{
    static float pairs[PAIRS][2];
    draw_pairs(pairs);
    Study study = {.pairs = pairs};
    g_autoptr(GError) error = NULL;
    if (blas_start(&error) && study_form(&study, false, true, &error) &&
        study_form(&study, false, false, &error) && study_form(&study, true, false, &error))
        return 0;
    fprintf(stderr, "%s\n", error->message);
    return 1;
}
