#include "core/models/waveform/pass.h"

#include <string.h>

#include "core/base/integers.h"
#include "core/models/waveform/synthesis.h"

enum { MOST_DRAWS = 16 };
/* In a series' standard units. A larger error pulls no harder than this one (Huber's loss). */
#define ROBUST_ERROR 1.0F

#define CONTEXT_DROPOUT 0.3F
/* A level or a spread beyond any that training saw must not be extrapolated far. */
#define MOST_HINT 3
/* In standard units. Keeps a flat window from blowing up the cycles that are told beside it. */
#define CALM_SPREAD 0.5

typedef struct {
    Tensor *history;                /* [samples, nodes, lookback] */
    Tensor *bands[WAVE_MOST_BANDS]; /* its coefficients; NULL past the last band */
    Tensor *context;                /* NULL without a context layer */
    uint32_t *nodes, *phases;       /* of each row */
    float *spreads;                 /* of each row, in standard units */
    double *values;                 /* scratch, as are the next */
    float *coefficients;
} Inputs;

static size_t span_of(Window window)
{
    return window.lookback + window.horizon;
}

static Inputs take_inputs(WavePass *pass, Tape *tape)
{
    const Cohort *cohort = pass->cohort;
    Window window = cohort->design.window;
    size_t rows = pass->count * cohort->count;
    Inputs inputs = {.history = tape_input(tape, (Shape){pass->count, cohort->count, window.lookback})};
    for (size_t band = 0; band <= cohort->past.levels; band++)
        inputs.bands[band] = tape_input(tape, (Shape){pass->count, cohort->count, cohort->past.sizes[band]});
    if (cohort->design.context)
        inputs.context = tape_input(tape, (Shape){1, rows, context_width(window)});
    inputs.nodes = TAPE_NEW(tape, uint32_t, rows);
    inputs.phases = TAPE_NEW(tape, uint32_t, rows);
    inputs.spreads = tape_take(tape, rows);
    inputs.values = TAPE_NEW(tape, double, window.lookback);
    inputs.coefficients = tape_take(tape, cohort->past.total + cohort->past.scratch);
    pass->frames = TAPE_NEW(tape, Frame, rows);
    pass->courses = tape_take(tape, rows * span_of(window));
    return inputs;
}

/* The window, less the series' usual course. */
static void read_history(WavePass *pass, const Inputs *inputs, size_t row)
{
    const Cohort *cohort = pass->cohort;
    Window window = cohort->design.window;
    size_t node = row % cohort->count;
    const Track *track = pass->tracks[node];
    int64_t index = pass->indices[row / cohort->count], first = index + 1 - (int64_t)window.lookback;
    float *course = pass->courses + row * span_of(window);
    cycles_read(&cohort->cycles, node, first, span_of(window), course);
    track_copy(track, first, window.lookback, inputs->values);

    for (size_t t = 0; track && t < window.lookback; t++)
        inputs->values[t] -= track->scale * course[t];
    pass->frames[row] = window_of_values(window, pass->panel, track, inputs->values,
                                         inputs->history->value + row * window.lookback);
    inputs->spreads[row] =
        track && !isnan(pass->frames[row].centre) ? (float)(pass->frames[row].scale / track->scale) : 0;
    inputs->nodes[row] = (uint32_t)node;
    inputs->phases[row] = cohort->cycles.count ? (uint32_t)season_phase(index, cohort->cycles.seasons[0]) : 0;
}

static void split_into_bands(const Wavelet *wavelet, const Inputs *inputs, size_t row)
{
    wavelet_forward(wavelet, inputs->history->value + row * wavelet->length, inputs->coefficients,
                    inputs->coefficients + wavelet->total);
    for (size_t band = 0; band < WAVE_MOST_BANDS && inputs->bands[band]; band++)
        memcpy(inputs->bands[band]->value + row * wavelet->sizes[band],
               inputs->coefficients + wavelet->offsets[band], wavelet->sizes[band] * sizeof(float));
}

/* What normalising took from the window, the window itself, and the cycles over it and the horizon. */
static void read_context(const WavePass *pass, const Inputs *inputs, size_t row)
{
    Window window = pass->cohort->design.window;
    float *out = inputs->context->value + row * context_width(window);
    const Track *track = pass->tracks[row % pass->cohort->count];
    Frame frame = pass->frames[row];
    memset(out, 0, context_width(window) * sizeof *out);
    if (isnan(frame.centre))
        return;
    double scale = frame.scale / track->scale, level = (frame.centre - track->centre) / track->scale;
    out[0] = (float)CLAMP(log(scale) + 1, -MOST_HINT, MOST_HINT);
    out[1] = (float)CLAMP(level, -MOST_HINT, MOST_HINT);
    memcpy(out + 2, inputs->history->value + row * window.lookback, window.lookback * sizeof *out);
    kernel_add_scaled(out + 2 + window.lookback, pass->courses + row * span_of(window),
                      (float)(1 / hypot(scale, CALM_SPREAD)), span_of(window));
}

/* The vectors of the series and of the phase turn each hidden unit up or down. */
static Tensor *apply_context(const Cohort *cohort, Tape *tape, const Inputs *inputs)
{
    const ContextLayer *layer = &cohort->context;
    size_t rows = inputs->context->shape.middle;
    Tensor *series = op_gather(tape, tape_parameter(tape, layer->series_vectors), inputs->nodes, rows);
    Tensor *phases = op_gather(tape, tape_parameter(tape, layer->phase_vectors), inputs->phases, rows);
    Tensor *hidden = dense_apply_relu(tape, layer->input, inputs->context, CONTEXT_DROPOUT);
    hidden = op_add(tape, hidden, op_gate(tape, hidden, op_add(tape, series, phases), GATE_BY_MIDDLE));
    return dense_apply(tape, layer->output, hidden);
}

Tensor *wave_pass_forecast(WavePass *pass, Tape *tape)
{
    const Cohort *cohort = pass->cohort;
    Inputs inputs = take_inputs(pass, tape);
    for (size_t row = 0; !tape_is_measuring(tape) && row < pass->count * cohort->count; row++) {
        read_history(pass, &inputs, row);
        split_into_bands(&cohort->past, &inputs, row);
        if (inputs.context)
            read_context(pass, &inputs, row);
    }
    Tensor *bands[WAVE_MOST_BANDS];
    wave_network_apply(&cohort->network, tape, inputs.bands, bands);
    Tensor *forecast = op_synthesise(tape, &cohort->future, bands);
    WaveWindows windows = {inputs.history, inputs.spreads, cohort->design.window.normalised};
    if (!cohort->design.released)
        forecast =
            op_add(tape, forecast, wave_network_follow(&cohort->network, tape, cohort->direct, windows));
    return inputs.context ? op_add(tape, forecast, apply_context(cohort, tape, &inputs)) : forecast;
}

static const float *future_course(const WavePass *pass, size_t row)
{
    Window window = pass->cohort->design.window;
    return pass->courses + row * span_of(window) + window.lookback;
}

void wave_pass_read(const WavePass *pass, const Tensor *forecast, size_t row, double *mean)
{
    size_t horizon = forecast->shape.inner;
    const float *course = future_course(pass, row);
    double scale = pass->tracks[row % pass->cohort->count]->scale;
    Frame frame = pass->frames[row];
    for (size_t h = 0; h < horizon; h++)
        mean[h] = frame.centre + frame.scale * forecast->value[row * horizon + h] + scale * course[h];
}

/* A step of a random target, from one of `parts` equal parts of its stretch. Long stretches are drawn more
 * often, and gaps are avoided. */
static int64_t draw_index(const Stretches *pool, size_t part, size_t parts, Random *random)
{
    for (size_t draw = 1;; draw++) {
        const Stretch *stretch = &pool->stretches[random_below(random, pool->count)];
        size_t size = (size_t)(stretch->span.end - stretch->span.first);
        int64_t index = stretch->span.first + (int64_t)((part * size + random_below(random, size)) / parts);
        if (draw == MOST_DRAWS || (random_below(random, (size_t)pool->longest) < size &&
                                   !isnan(stretch->track->values[index - stretch->track->first])))
            return index;
    }
}

/* `scratch` holds a horizon. */
static void read_future(const WaveLessons *lessons, const WavePass *pass, bool held_out, size_t row,
                        double *scratch, float *values, float *weights)
{
    const Cohort *cohort = pass->cohort;
    Window window = cohort->design.window;
    int64_t index = pass->indices[row / cohort->count];
    Track rest = *pass->tracks[row % cohort->count];
    const float *course = future_course(pass, row);
    track_copy(&rest, index + 1, window.horizon, scratch);

    for (size_t h = 0; h < window.horizon; h++)
        scratch[h] -= rest.scale * course[h];
    rest.values = scratch;
    rest.first = index + 1;
    rest.length = window.horizon;
    int64_t split = lessons->splits[rest.id];
    Span allowed = held_out ? (Span){split, INT64_MAX} : (Span){INT64_MIN, split};
    window_future(window, &rest, index, panel_is_target(pass->panel, &rest) ? allowed : (Span){0},
                  pass->frames[row], values, weights);
}

/* With these weights the squared error has the gradient of Huber's loss. */
VECTORISED static void soften(float *restrict weights, const float *forecast, const float *future,
                              size_t count)
{

    for (size_t i = 0; i < count; i++) {
        float error = sqrtf(weights[i]) * fabsf(forecast[i] - future[i]);
        weights[i] *= ROBUST_ERROR / (error > ROBUST_ERROR ? error : ROBUST_ERROR);
    }
}

Tensor *wave_lessons_loss(const void *context, Tape *tape, Shard shard)
{
    const WaveLessons *lessons = context;
    const WaveDesign *design = &lessons->cohort->design;
    WavePass pass = {lessons->cohort, lessons->panel, lessons->tracks, .count = design->samples};
    bool measuring = tape_is_measuring(tape);
    size_t parts = shard.held_out ? lessons->held_out_shards * pass.count : 1,
           horizon = design->window.horizon;
    for (size_t sample = 0; !measuring && sample < pass.count; sample++)
        pass.indices[sample] = draw_index(shard.held_out ? &lessons->held_out : &lessons->fitted,
                                          (shard.number * pass.count + sample) % parts, parts, &shard.random);
    Tensor *forecast = wave_pass_forecast(&pass, tape);
    Tensor *future = tape_input(tape, forecast->shape), *weight = tape_input(tape, forecast->shape);
    double *scratch = TAPE_NEW(tape, double, horizon);
    for (size_t row = 0; !measuring && row < pass.count * lessons->cohort->count; row++)
        read_future(lessons, &pass, shard.held_out, row, scratch, future->value + row * horizon,
                    weight->value + row * horizon);
    if (!measuring && !design->released)
        soften(weight->value, forecast->value, future->value, shape_size(forecast->shape));
    return op_squared_error(tape, forecast, future, weight);
}
