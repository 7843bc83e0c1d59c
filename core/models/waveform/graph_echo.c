/* The linear path along a seeded graph. The bands' weights serve all series alike, so they learn only slowly
 * that one link takes 8 steps and the next 40, or turns its leader upside down. Here each edge has its own
 * delay and a signed gain: a series is its leaders' echo plus a rest, and the map forecasts only the rest. */
#include <string.h>

#include "core/models/waveform/graph.h"

#define MOST_RATIO 20.0F /* of a leader's spread to its follower's */
enum { HISTORY, AHEAD, EDGES, GAINS };

typedef struct {
    const WaveGraph *graph;
    WaveWindows windows;
} Setting;

/* One edge in one sample. */
typedef struct {
    size_t leader; /* its row */
    size_t choice; /* among all candidates */
    size_t lag;
    float
        units; /* turn the leader's numbers into the follower's; negative for the past, which is taken away */
    float level; /* of the part of the leader that the follower's window echoes, if windows are centred */
} Echo;

static const float *past_of(const Tensor *self, size_t row)
{
    return self->inputs[HISTORY]->value + row * self->inputs[HISTORY]->shape.inner;
}

/* The oldest value stands for those before the window. */
static Echo echo_of(const Tensor *self, size_t row, size_t edge)
{
    const Setting *setting = self->detail;
    const WaveGraph *graph = setting->graph;
    size_t series = row % self->shape.middle, source = wave_edge_sources(self->inputs[EDGES])[edge];
    Echo echo = {.leader = row - series + source, .choice = series * graph->choices};
    while (graph->candidates[echo.choice] != source)
        echo.choice++;
    size_t lookback = self->inputs[HISTORY]->shape.inner;
    echo.lag = MIN(graph->lags[echo.choice], lookback);
    const float *spreads = setting->windows.spreads, *past = past_of(self, echo.leader);
    echo.units = spreads[row] > 0 ? MIN(spreads[echo.leader] / spreads[row], MOST_RATIO) : 0;
    echo.units *= self->inputs[AHEAD] ? 1 : -1;
    if (setting->windows.centred)
        echo.level = (kernel_sum(past, lookback - echo.lag) + (float)echo.lag * past[0]) / (float)lookback;
    return echo;
}

/* An echo is two runs: a constant and the window for the past, the window and its forecast for the future. */
typedef struct {
    const float *early, *late; /* `early` is NULL for the constant */
    size_t cut;
    float constant;
} Runs;

static Runs runs_of(const Tensor *self, Echo echo)
{
    const Tensor *ahead = self->inputs[AHEAD];
    const float *past = past_of(self, echo.leader);
    if (!ahead)
        return (Runs){NULL, past, echo.lag, past[0]};
    return (Runs){past + self->inputs[HISTORY]->shape.inner - echo.lag,
                  ahead->value + echo.leader * ahead->shape.inner, MIN(echo.lag, ahead->shape.inner), 0};
}

VECTORISED static void add_echo(float *out, size_t length, Runs runs, float level, float factor)
{
    for (size_t t = 0; t < runs.cut; t++)
        out[t] += factor * ((runs.early ? runs.early[t] : runs.constant) - level);
    for (size_t t = runs.cut; t < length; t++)
        out[t] += factor * (runs.late[t - runs.cut] - level);
}

static float dot_with_echo(const float *dy, size_t length, Runs runs, float level)
{
    float early =
        runs.early ? kernel_dot(dy, runs.early, runs.cut) : runs.constant * kernel_sum(dy, runs.cut);
    return early + kernel_dot(dy + runs.cut, runs.late, length - runs.cut) - level * kernel_sum(dy, length);
}

static void edge_forward(Tensor *self, size_t row, size_t edge)
{
    Echo echo = echo_of(self, row, edge);
    float factor = self->inputs[EDGES]->value[edge] * self->inputs[GAINS]->value[echo.choice] * echo.units;
    add_echo(self->value + row * self->shape.inner, self->shape.inner, runs_of(self, echo), echo.level,
             factor);
}

static void edge_backward(Tensor *self, size_t row, size_t edge)
{
    Echo echo = echo_of(self, row, edge);
    Runs runs = runs_of(self, echo);
    size_t length = self->shape.inner;
    const float *dy = self->gradient + row * length;
    float weight = self->inputs[EDGES]->value[edge], gain = self->inputs[GAINS]->value[echo.choice];
    float slope = echo.units * dot_with_echo(dy, length, runs, echo.level);
    tensor_gradient(self->inputs[EDGES])[edge] += slope * gain;
    tensor_gradient(self->inputs[GAINS])[echo.choice] += slope * weight;
    if (self->inputs[AHEAD] && self->inputs[AHEAD]->gradient)
        kernel_add_scaled(tensor_gradient(self->inputs[AHEAD]) + echo.leader * length, dy + runs.cut,
                          weight * gain * echo.units, length - runs.cut);
}

static void visit_edges(Tensor *self, void (*visit)(Tensor *self, size_t row, size_t edge))
{
    const Tensor *edges = self->inputs[EDGES];
    size_t series = edges->shape.middle, kept = edges->shape.inner;
    for (size_t row = 0; row < self->shape.outer * series; row++)
        for (size_t edge = row % series * kept, end = edge + kept; edge < end && edges->value[edge] > 0;
             edge++)
            visit(self, row, edge);
}

static void forward(Tensor *self)
{
    size_t bytes = shape_size(self->shape) * sizeof(float);
    if (self->inputs[AHEAD])
        memset(self->value, 0, bytes);
    else
        memcpy(self->value, self->inputs[HISTORY]->value, bytes);
    visit_edges(self, edge_forward);
}

static void backward(Tensor *self)
{
    visit_edges(self, edge_backward);
}

/* With the map's forecast `ahead`, gives the echo's future. Without, gives the history less the echo. */
static Tensor *op_echo(Tape *tape, const Setting *setting, Tensor *const inputs[4])
{
    static const Op op = {forward, backward};
    Shape shape = inputs[inputs[AHEAD] ? AHEAD : HISTORY]->shape;
    Tensor echo = {
        .shape = shape, .op = &op, .inputs = {inputs[0], inputs[1], inputs[2], inputs[3]}, .detail = setting};
    return tape_charge(tape, 4 * (double)shape_size(shape) * (double)inputs[EDGES]->shape.inner,
                       tape_apply(tape, echo));
}

Tensor *wave_network_follow(const WaveNetwork *network, Tape *tape, Dense map, WaveWindows windows)
{
    Tensor *history = windows.history, *ahead = dense_apply(tape, map, history);
    if (network->graph.choices == 0)
        return ahead;
    g_assert(!history->needs_gradient && history->shape.middle == network->shape.series);
    Setting *setting = TAPE_NEW(tape, Setting, 1);
    if (setting)
        *setting = (Setting){&network->graph, windows};
    Tensor *edges = wave_graph_edges(network, tape), *gains = tape_parameter(tape, network->graph.gains);
    Tensor *rest = op_echo(tape, setting, (Tensor *[]){history, NULL, edges, gains});
    Tensor *echo = op_echo(tape, setting, (Tensor *[]){history, ahead, edges, gains});
    return op_add(tape, dense_apply(tape, map, rest), echo);
}
