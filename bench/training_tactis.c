/* TACTiS-2 in its paper's FRED-MD configuration: training in one stage, or forecasts, each of 100 joint
 * samples of all series. tactis_torch.py is its peer. */
#include "bench/training.h"
#include "core/base/statistics.h"
#include "core/models/marginal.h"
#include "core/models/tactis/network.h"

enum { SERIES = 107, LENGTH = 728, HISTORY = 12, HORIZON = 12, STEPS = HISTORY + HORIZON, FEATURES = 2 };
enum { BAG = 20, PATHS = 100, CELLS = SERIES * HORIZON };

static const TactisShape shape = {
    .encoder = {.rows = SERIES,
                .embedding = 5,
                .features = FEATURES,
                .input_layers = 2,
                .layers = 2,
                .heads = 1,
                .head_width = 16,
                .feed_width = 16},
    .flow = {.layers = 2, .units = 8, .mlp_layers = 2, .mlp_width = 48},
    .copula = {.layers = 1, .heads = 3, .head_width = 8, .bins = 20, .mlp_layers = 2, .mlp_width = 48}};

typedef struct {
    TactisNetwork network;
    TactisStage stage;
    float walks[SERIES][LENGTH];
} Problem;

enum { MOST_SERIES = MAX(SERIES, SHARD_SAMPLES *BAG), MOST_TOKENS = MOST_SERIES * STEPS };

typedef struct {
    Tokens tokens;
    uint32_t rows[MOST_SERIES], hidden[MOST_SERIES * HORIZON];
    uint8_t roles[MOST_TOKENS];
    float positions[MOST_TOKENS], inputs[MOST_TOKENS][FEATURES], values[MOST_TOKENS];
    float means[MOST_SERIES], deviations[MOST_SERIES];
} Windows;

static void fill_series(Windows *windows, size_t s, const float *walk)
{
    float mean = kernel_sum(walk, HISTORY) / HISTORY, squares = 0;
    for (size_t t = 0; t < HISTORY; t++)
        squares += (walk[t] - mean) * (walk[t] - mean);
    windows->means[s] = mean;
    windows->deviations[s] = sqrtf(squares / (HISTORY - 1));
    for (size_t t = 0, token = s * STEPS; t < STEPS; t++, token++) {
        windows->values[token] = (walk[t] - mean) / windows->deviations[s];
        windows->positions[token] = (float)t;
        windows->roles[token] = t < HISTORY ? TOKEN_SEEN : TOKEN_HIDDEN;
        windows->inputs[token][0] = t < HISTORY ? windows->values[token] : 0;
        windows->inputs[token][1] = t < HISTORY ? 1 : 0;
        if (t >= HISTORY)
            windows->hidden[s * HORIZON + t - HISTORY] = token;
    }
}

static Tokens sizes_of(size_t windows, size_t series)
{
    return (Tokens){windows, series, STEPS, FEATURES, .hidden_count = windows * series * HORIZON};
}

/* Each window has its own start and its own bag of series. */
static void draw_windows(Windows *windows, Tokens tokens, const Problem *problem, Random *random)
{
    uint32_t order[SERIES];
    for (size_t s = 0; s < SERIES; s++)
        order[s] = s;
    for (size_t w = 0; w < tokens.windows; w++) {
        size_t start = random_below(random, LENGTH - STEPS + 1);
        for (size_t s = 0; s < tokens.series; s++) {
            size_t pick = s + random_below(random, SERIES - s), row = order[pick];
            order[pick] = order[s];
            windows->rows[w * tokens.series + s] = order[s] = row;
            fill_series(windows, w * tokens.series + s, problem->walks[row] + start);
        }
    }
    tokens.rows = windows->rows;
    tokens.roles = windows->roles;
    tokens.positions = windows->positions;
    tokens.inputs = (const float *)windows->inputs;
    tokens.values = windows->values;
    tokens.hidden = windows->hidden;
    windows->tokens = tokens;
}

static Tensor *loss(const void *context, Tape *tape, Shard shard)
{
    const Problem *problem = context;
    Tokens sizes = sizes_of(SHARD_SAMPLES, BAG);
    Windows *windows = (Windows *)tape_take(tape, sizeof(Windows) / sizeof(float));
    if (windows)
        draw_windows(windows, sizes, problem, &shard.random);
    return tactis_network_loss(tape, &problem->network, problem->stage, windows ? &windows->tokens : &sizes,
                               1 / (float)sizes.hidden_count);
}

static bool time_stage(Timing *timing, Problem *problem, GError **error)
{
    problem->stage = task_is(timing, "stage", "copula") ? TACTIS_COPULA : TACTIS_MARGINALS;
    tactis_network_enter(&problem->network, problem->stage);
    Training training = {
        .weights = &problem->network.weights, .loss = loss, .context = problem, .clip = 1000};
    return time_training(timing, training, error);
}

typedef struct {
    Windows windows;
    float quantiles[CELLS][MARGINAL_KNOTS], levels[CELLS][PATHS];
    double samples[CELLS][PATHS];
} Sampling;

static bool sample(Sampling *sampling, const Problem *problem, Crew *crew, Random *random, GError **error)
{
    const Windows *windows = &sampling->windows;
    draw_windows(&sampling->windows, sizes_of(1, SERIES), problem, random);
    TactisQuery query = {marginal_levels,
                         MARGINAL_KNOTS,
                         (float *)sampling->quantiles,
                         {PATHS, random_next(random), crew, (float *)sampling->levels}};
    if (!tactis_network_infer(&problem->network, &windows->tokens, &query, error))
        return false;
    for (size_t cell = 0; cell < CELLS; cell++) {
        Marginal marginal = {0};
        for (size_t k = 0; k < MARGINAL_KNOTS; k++)
            marginal.knots[k] = windows->means[cell / HORIZON] +
                                windows->deviations[cell / HORIZON] * sampling->quantiles[cell][k];
        float scores[PATHS];
        for (size_t path = 0; path < PATHS; path++)
            scores[path] = (float)normal_score(sampling->levels[cell][path]);
        marginal_quantiles(&marginal, (Bounds){-INFINITY, INFINITY}, scores, PATHS, sampling->samples[cell]);
    }
    return true;
}

static bool time_sampling(Timing *timing, const Problem *problem, GError **error)
{
    static Sampling sampling;
    Random random = {1};
    size_t forecasts = 0;
    gint64 start = g_get_monotonic_time();
    for (; seconds_since(start) < timing->seconds; forecasts++)
        if (!sample(&sampling, problem, timing->crew, &random, error))
            return false;
    timing->speed = (double)forecasts / seconds_since(start);
    return true;
}

bool time_tactis(Timing *timing, GError **error)
{
    static Problem problem;
    Random random = {0};
    for (size_t s = 0; s < SERIES; s++)
        for (size_t t = 1; t < LENGTH; t++)
            problem.walks[s][t] = problem.walks[s][t - 1] + (float)random_normal(&random);
    tactis_network_declare(&problem.network, shape);
    bool timed = weights_draw(&problem.network.weights, 0, error) &&
                 (task_is(timing, "stage", "sample") ? time_sampling(timing, &problem, error)
                                                     : time_stage(timing, &problem, error));
    tactis_network_clear(&problem.network);
    return timed;
}
