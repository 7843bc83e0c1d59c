#include "core/models/tactis/attentional_guide.h"

#include <string.h>

#include "core/base/statistics.h"
#include "core/models/tactis/attentional_score.h"

#define LEAST_TAIL 1e-6     /* of a level: a float holds little more next to 1 */
#define MOST_SETTING 7.0    /* a loading of 550 */
#define LEAST_DISTANCE 1e-3 /* in steps */
#define ACROSS_SEEN 4.0     /* on the walk's clock, from one side of a seen token to the other */
#define NO_TARGET UINT32_MAX

/* Where each kind of setting starts. */
enum {
    WINDOW_LOADINGS = 0,
    TIME_LOADINGS = WINDOW_LOADINGS + GUIDE_WINDOW_FACTORS,
    STEP_LOADINGS = TIME_LOADINGS + GUIDE_TIME_STATES,
    TIME_RATES = STEP_LOADINGS + GUIDE_STEP_FACTORS,
};
enum { ALONG_TIME, ACROSS_SERIES, OVER_WINDOW, FILTERS };

/* Added to the settings. Loadings of exactly 0 would get no gradient. */
static const double starts[GUIDE_SETTINGS] = {[WINDOW_LOADINGS] = 0.1, [TIME_LOADINGS] = 0.4, 0.1, 0.1, 0.1,
                                              [STEP_LOADINGS] = 0.2,   [TIME_RATES] = 0,      -2,  -1,  -4};

typedef struct {
    double score, scale;           /* the window's factors are taken out of score * scale */
    double elapsed[2];             /* since the series' last target: on the walk's clock, and in steps */
    double slopes[GUIDE_SETTINGS]; /* of each loading or decay in its setting */
} Target;

typedef struct {
    Tokens tokens;
    const uint32_t *numbers; /* [hidden_count] of the targets' tokens */
    uint32_t *target_of;     /* [tokens] */
    Target *targets;
    Kalman filters[FILTERS];
} Guide;

/* Chains the targets among `count` tokens that lie `stride` apart. Returns the new length of the order. */
static size_t chain(const Guide *guide, const Kalman *filter, size_t length, size_t first, size_t count,
                    size_t stride)
{
    size_t start = length;
    for (size_t n = 0; n < count; n++) {
        uint32_t target = guide->target_of[first + n * stride];
        if (target == NO_TARGET)
            continue;
        filter->steps[target].opens = length == start;
        filter->order[length++] = target;
    }
    return length;
}

/* Between seen values at `left` and `right`, either of which may be infinitely far, two points of a random
 * walk correlate as exp(-distance) on this clock. So one rate fits every horizon, gap and backcast. */
static double walk_clock(double position, double left, double right)
{
    double behind = isinf(left) ? 1 : fmax(position - left, LEAST_DISTANCE);
    double ahead = isinf(right) ? 1 : fmax(right - position, LEAST_DISTANCE);
    return log(behind / ahead) / 2;
}

static void time_series(const Guide *guide, size_t first)
{
    const uint8_t *roles = guide->tokens.roles + first;
    const float *positions = guide->tokens.positions + first;
    size_t steps = guide->tokens.steps, next_seen = 0;
    double left = -INFINITY, last_clock = NAN, last_position = 0;
    for (size_t t = 0; t < steps; t++) {
        if (roles[t] == TOKEN_SEEN) {
            left = positions[t];
            last_clock = NAN;
        }
        if (guide->target_of[first + t] == NO_TARGET)
            continue;
        while (next_seen < steps && (next_seen <= t || roles[next_seen] != TOKEN_SEEN))
            next_seen++;
        if (isinf(left) && next_seen == steps)
            left = positions[t] - 1;
        double clock = walk_clock(positions[t], left, next_seen < steps ? positions[next_seen] : INFINITY);
        double *elapsed = guide->targets[guide->target_of[first + t]].elapsed;
        elapsed[0] = isnan(last_clock) ? ACROSS_SEEN : fabs(clock - last_clock);
        elapsed[1] = fabs(positions[t] - last_position);
        last_clock = clock;
        last_position = positions[t];
    }
}

static void arrange(const Guide *guide)
{
    const Tokens *tokens = &guide->tokens;
    size_t size = tokens_per_window(tokens), lengths[FILTERS] = {0};
    memset(guide->target_of, 0xff, tokens_count(tokens) * sizeof(uint32_t));
    for (size_t i = 0; i < tokens->hidden_count; i++)
        guide->target_of[guide->numbers[i]] = i;
    for (size_t first = 0; first < tokens_count(tokens); first += size) {
        for (size_t start = first; start < first + size; start += tokens->steps) {
            lengths[ALONG_TIME] =
                chain(guide, &guide->filters[ALONG_TIME], lengths[ALONG_TIME], start, tokens->steps, 1);
            time_series(guide, start);
        }
        for (size_t t = 0; t < tokens->steps; t++)
            lengths[ACROSS_SERIES] = chain(guide, &guide->filters[ACROSS_SERIES], lengths[ACROSS_SERIES],
                                           first + t, tokens->series, tokens->steps);
        lengths[OVER_WINDOW] =
            chain(guide, &guide->filters[OVER_WINDOW], lengths[OVER_WINDOW], first, size, 1);
    }
}

/* A loading is the sinh of its setting, so that correlations next to 1 are within easy reach. Half of the
 * states along time decay on each clock. */
static void read_settings(Target *target, const float *settings, double *meanings)
{
    for (size_t k = 0; k < GUIDE_SETTINGS; k++) {
        double setting = starts[k] + settings[k];
        bool inside = fabs(setting) < MOST_SETTING;
        double grown = exp(inside ? setting : copysign(MOST_SETTING, setting)), slope;
        if (k < TIME_RATES) {
            meanings[k] = (grown - 1 / grown) / 2;
            slope = grown - meanings[k];
        } else {
            double lost = grown * target->elapsed[(k - TIME_RATES) * 2 / GUIDE_TIME_STATES];
            meanings[k] = exp(-lost);
            slope = -lost * meanings[k];
        }
        target->slopes[k] = inside ? slope : 0;
    }
}

static KalmanStep *step_of(const Guide *guide, size_t filter, size_t target)
{
    return &guide->filters[filter].steps[target];
}

/* The window's loadings pass through the first two filters beside the score, as further channels. */
static void load_target(const Guide *guide, size_t i, const float *settings, float level)
{
    static const KalmanInput lasting = {.decay = {1, 1, 1, 1, 1, 1, 1, 1}};
    Target *target = &guide->targets[i];
    double meanings[GUIDE_SETTINGS];
    read_settings(target, settings, meanings);
    for (size_t f = 0; f < FILTERS; f++)
        step_of(guide, f, i)->input = lasting;
    KalmanInput *time = &step_of(guide, ALONG_TIME, i)->input;
    memcpy(time->loading, meanings + TIME_LOADINGS, GUIDE_TIME_STATES * sizeof(double));
    memcpy(time->decay, meanings + TIME_RATES, GUIDE_TIME_STATES * sizeof(double));
    memcpy(time->values + 1, meanings + WINDOW_LOADINGS, GUIDE_WINDOW_FACTORS * sizeof(double));
    memcpy(step_of(guide, ACROSS_SERIES, i)->input.loading, meanings + STEP_LOADINGS,
           GUIDE_STEP_FACTORS * sizeof(double));
    target->score = fast_normal_score(CLAMP(level, LEAST_TAIL, 1 - LEAST_TAIL));
    target->scale = sqrt(1 + dot_product(time->values + 1, time->values + 1, GUIDE_WINDOW_FACTORS));
    time->values[0] = target->score * target->scale;
}

static void guide_forward(Tensor *self)
{
    const Guide *guide = self->detail;
    size_t count = guide->tokens.hidden_count;
    arrange(guide);
    for (size_t i = 0; i < count; i++)
        load_target(guide, i, self->inputs[0]->value + i * GUIDE_SETTINGS,
                    self->inputs[1]->value[guide->numbers[i]]);
    kalman_whiten(&guide->filters[ALONG_TIME]);
    for (size_t i = 0; i < count; i++)
        memcpy(step_of(guide, ACROSS_SERIES, i)->input.values, step_of(guide, ALONG_TIME, i)->white,
               KALMAN_CHANNELS * sizeof(double));
    kalman_whiten(&guide->filters[ACROSS_SERIES]);
    for (size_t i = 0; i < count; i++) {
        const double *white = step_of(guide, ACROSS_SERIES, i)->white;
        KalmanInput *window = &step_of(guide, OVER_WINDOW, i)->input;
        window->values[0] = white[0];
        memcpy(window->loading, white + 1, GUIDE_WINDOW_FACTORS * sizeof(double));
    }
    kalman_whiten(&guide->filters[OVER_WINDOW]);
    for (size_t i = 0; i < count; i++) {
        const Target *target = &guide->targets[i];
        double residual = step_of(guide, OVER_WINDOW, i)->white[0];
        double cost = (residual * residual - target->score * target->score) / 2 - log(target->scale);
        for (size_t f = 0; f < FILTERS; f++)
            cost += step_of(guide, f, i)->cost;
        self->value[i] = (float)residual;
        self->value[count + i] = (float)cost;
    }
}

/* Adds to the gradient of the target's settings, unless that is NULL, and returns that of its score. */
static double target_backward(const Guide *guide, size_t i, float *settings)
{
    const Target *target = &guide->targets[i];
    const KalmanStep *time = step_of(guide, ALONG_TIME, i);
    double pulls[GUIDE_SETTINGS];
    double scale_pull = time->gradient.values[0] * target->score - time->cost_gradient / target->scale;
    for (size_t k = 0; k < GUIDE_WINDOW_FACTORS; k++)
        pulls[WINDOW_LOADINGS + k] =
            time->gradient.values[1 + k] + scale_pull * time->input.values[1 + k] / target->scale;
    memcpy(pulls + TIME_LOADINGS, time->gradient.loading, GUIDE_TIME_STATES * sizeof(double));
    memcpy(pulls + TIME_RATES, time->gradient.decay, GUIDE_TIME_STATES * sizeof(double));
    memcpy(pulls + STEP_LOADINGS, step_of(guide, ACROSS_SERIES, i)->gradient.loading,
           GUIDE_STEP_FACTORS * sizeof(double));
    for (size_t k = 0; settings && k < GUIDE_SETTINGS; k++)
        settings[i * GUIDE_SETTINGS + k] += (float)(pulls[k] * target->slopes[k]);
    return time->gradient.values[0] * target->scale - time->cost_gradient * target->score;
}

static void guide_backward(Tensor *self)
{
    const Guide *guide = self->detail;
    size_t count = guide->tokens.hidden_count;
    for (size_t i = 0; i < count; i++) {
        for (size_t f = 0; f < FILTERS; f++)
            step_of(guide, f, i)->cost_gradient = self->gradient[count + i];
        KalmanStep *window = step_of(guide, OVER_WINDOW, i);
        memset(window->white_gradient, 0, sizeof window->white_gradient);
        window->white_gradient[0] = self->gradient[i] + window->cost_gradient * window->white[0];
    }
    kalman_backward(&guide->filters[OVER_WINDOW]);
    for (size_t i = 0; i < count; i++) {
        const KalmanInput *window = &step_of(guide, OVER_WINDOW, i)->gradient;
        double *white = step_of(guide, ACROSS_SERIES, i)->white_gradient;
        white[0] = window->values[0];
        memcpy(white + 1, window->loading, GUIDE_WINDOW_FACTORS * sizeof(double));
    }
    kalman_backward(&guide->filters[ACROSS_SERIES]);
    for (size_t i = 0; i < count; i++)
        memcpy(step_of(guide, ALONG_TIME, i)->white_gradient,
               step_of(guide, ACROSS_SERIES, i)->gradient.values, KALMAN_CHANNELS * sizeof(double));
    kalman_backward(&guide->filters[ALONG_TIME]);
    float *settings = tensor_gradient(self->inputs[0]), *levels = tensor_gradient(self->inputs[1]);
    for (size_t i = 0; i < count; i++) {
        double pull = target_backward(guide, i, settings);
        float level = self->inputs[1]->value[guide->numbers[i]];
        if (levels && level > LEAST_TAIL && level < 1 - LEAST_TAIL)
            levels[guide->numbers[i]] += (float)(pull / normal_density(guide->targets[i].score));
    }
}

Tensor *op_guide(Tape *tape, const Tokens *tokens, const uint32_t *targets, Tensor *settings, Tensor *levels)
{
    static const Op op = {guide_forward, guide_backward};
    const double multiplications_per_target = 8000; /* that would take as long */
    size_t count = tokens->hidden_count;
    Guide guide = {.tokens = *tokens, .numbers = targets};
    guide.target_of = TAPE_NEW(tape, uint32_t, tokens_count(tokens));
    guide.targets = TAPE_NEW(tape, Target, count);
    for (size_t f = 0; f < FILTERS; f++) {
        guide.filters[f] =
            (Kalman){.steps = TAPE_NEW(tape, KalmanStep, count), .count = count, .unit = f != OVER_WINDOW};
        guide.filters[f].order = TAPE_NEW(tape, uint32_t, count);
    }
    Guide *kept = TAPE_NEW(tape, Guide, 1);
    if (kept)
        *kept = guide;
    tape->multiplications += multiplications_per_target * (double)count;
    return tape_apply(
        tape, (Tensor){.shape = {2, count, 1}, .op = &op, .inputs = {settings, levels}, .detail = kept});
}

void guide_colour(const Tensor *guide, float *residuals)
{
    const Guide *parts = guide->detail;
    for (size_t f = FILTERS; f-- > 0;)
        kalman_colour(&parts->filters[f], residuals);
    for (size_t n = 0; n < parts->tokens.hidden_count * KALMAN_PATHS; n++)
        residuals[n] = (float)normal_cdf(residuals[n] / parts->targets[n / KALMAN_PATHS].scale);
}
