/* What an LSTM and a GRU do at a step between their matrix products. */
#pragma once

#include "core/tensor/wide_vector.h"

#define LOG2_OF_E 1.44269504F

/* 1 / (1 + 2^x) */
INLINE Vector falling_step(Vector x)
{
    return 1 / (1 + power_of_two(-larger(splat(-60), -x)));
}

INLINE Vector sigmoid_of(Vector x)
{
    return falling_step(x * -LOG2_OF_E);
}

INLINE Vector tanh_of(Vector x)
{
    return 1 - 2 * falling_step(x * (2 * LOG2_OF_E));
}

INLINE Vector load_gate(const CellStep *step, size_t sample, size_t gate, size_t column, size_t count)
{
    return load(step->gates + (4 * sample + gate) * step->units + column, count);
}

INLINE void store_gates(const CellStep *step, size_t sample, size_t column, size_t count,
                        const Vector gates[4])
{
    UNROLL (4)
        for (size_t gate = 0; gate < 4; gate++)
            store(step->gates + (4 * sample + gate) * step->units + column, count, gates[gate]);
}

INLINE void lstm_remember(const CellStep *step, size_t column, size_t count)
{
    for (size_t s = 0, at = column; s < step->samples; s++, at += step->units) {
        Vector input = sigmoid_of(load_gate(step, s, 0, column, count));
        Vector forget = sigmoid_of(load_gate(step, s, 1, column, count));
        Vector fresh = tanh_of(load_gate(step, s, 2, column, count));
        Vector output = sigmoid_of(load_gate(step, s, 3, column, count));
        store_gates(step, s, column, count, (Vector[]){input, forget, fresh, output});
        store(step->memory + at, count, forget * load(step->before + at, count) + input * fresh);
    }
}

INLINE void lstm_show(const CellStep *step, size_t column, size_t count)
{
    for (size_t s = 0, at = column; s < step->samples; s++, at += step->units)
        store(step->state + at, count,
              load_gate(step, s, 3, column, count) * tanh_of(load(step->memory + at, count)));
}

/* Two loops, as one would be too long a chain for the processor to overlap samples. */
TARGET static void lstm_forward(CellStep step)
{
    FOR_STRIPS(step.units, lstm_remember, &step);
    FOR_STRIPS(step.units, lstm_show, &step);
}

INLINE void lstm_strip_backward(const CellStep *step, CellGradients d, size_t column, size_t count)
{
    for (size_t s = 0, at = column; s < step->samples; s++, at += step->units) {
        Vector input = load_gate(step, s, 0, column, count), forget = load_gate(step, s, 1, column, count);
        Vector fresh = load_gate(step, s, 2, column, count), output = load_gate(step, s, 3, column, count);
        Vector shown = tanh_of(load(step->memory + at, count));
        Vector dshown = (load(d.output + at, count) + load(d.state + at, count)) * output;
        Vector dmemory = load(d.memory + at, count) + dshown * (1 - shown * shown);
        Vector dkept = dmemory * forget, dfresh = dmemory * input;
        store_gates(step, s, column, count,
                    (Vector[]){dfresh * fresh * (1 - input),
                               dkept * load(step->before + at, count) * (1 - forget),
                               dfresh * (1 - fresh * fresh), dshown * shown * (1 - output)});
        store(d.memory + at, count, dkept);
        store(d.state + at, count, (Vector){0});
    }
}

TARGET static void lstm_backward(CellStep step, CellGradients gradients)
{
    FOR_STRIPS(step.units, lstm_strip_backward, &step, gradients);
}

/* A GRU's fourth gate is what the state proposes for the new one, before the reset gate scales it. */
INLINE void gru_open(const CellStep *step, size_t column, size_t count)
{
    for (size_t s = 0; s < step->samples; s++) {
        Vector reset = sigmoid_of(load_gate(step, s, 1, column, count));
        Vector update = sigmoid_of(load_gate(step, s, 2, column, count));
        Vector proposal = load_gate(step, s, 3, column, count);
        store_gates(
            step, s, column, count,
            (Vector[]){load_gate(step, s, 0, column, count) + reset * proposal, reset, update, proposal});
    }
}

INLINE void gru_update(const CellStep *step, size_t column, size_t count)
{
    for (size_t s = 0, at = column; s < step->samples; s++, at += step->units) {
        Vector fresh = tanh_of(load_gate(step, s, 0, column, count));
        store(step->gates + 4 * s * step->units + column, count, fresh);
        store(step->state + at, count,
              fresh + load_gate(step, s, 2, column, count) * (load(step->before + at, count) - fresh));
    }
}

TARGET static void gru_forward(CellStep step)
{
    FOR_STRIPS(step.units, gru_open, &step);
    FOR_STRIPS(step.units, gru_update, &step);
}

INLINE void gru_strip_backward(const CellStep *step, CellGradients d, size_t column, size_t count)
{
    for (size_t s = 0, at = column; s < step->samples; s++, at += step->units) {
        Vector fresh = load_gate(step, s, 0, column, count), reset = load_gate(step, s, 1, column, count);
        Vector update = load_gate(step, s, 2, column, count), proposal = load_gate(step, s, 3, column, count);
        Vector dstate = load(d.output + at, count) + load(d.state + at, count), dkept = dstate * update;
        Vector dfresh = (dstate - dkept) * (1 - fresh * fresh), dproposal = dfresh * reset;
        store_gates(step, s, column, count,
                    (Vector[]){dfresh, dproposal * proposal * (1 - reset),
                               dkept * (load(step->before + at, count) - fresh) * (1 - update), dproposal});
        store(d.state + at, count, dkept);
    }
}

TARGET static void gru_backward(CellStep step, CellGradients gradients)
{
    FOR_STRIPS(step.units, gru_strip_backward, &step, gradients);
}
