/* The recurrent layers against their equations in double, and the encoders' promises. */
#include "core/tensor/sequence.h"
#include "core/tensor/wide.h"

#include "tests/support/check.h"

enum { MOST_UNITS = 70, MOST_SAMPLES = 19 };
enum { X, INPUT_WEIGHT, STATE_WEIGHT, BIAS, START };

static double logistic(double x)
{
    return 1 / (1 + exp(-x));
}

static void step_plainly(const Weights *weights, RecurrentCell cell, const float *x, double *state,
                         double *memory)
{
    Shape in = weights->parameters[INPUT_WEIGHT].shape;
    size_t units = weights->parameters[STATE_WEIGHT].shape.middle, skipped = 4 * units - in.inner;
    double sums[4 * MOST_UNITS] = {0};
    for (size_t j = 0; j < 4 * units; j++)
        sums[j] = weights_values(weights, BIAS)[j];
    for (size_t j = 0; j < in.inner; j++) {
        for (size_t k = 0; k < in.middle; k++)
            sums[j] += (double)x[k] * weights_values(weights, INPUT_WEIGHT)[k * in.inner + j];
        for (size_t k = 0; k < units; k++)
            sums[skipped + j] += state[k] * weights_values(weights, STATE_WEIGHT)[k * in.inner + j];
    }
    for (size_t u = 0; u < units; u++) {
        double a = sums[u], b = sums[units + u], c = sums[2 * units + u], d = sums[3 * units + u];
        if (cell == RECURRENT_LSTM) {
            memory[u] = logistic(b) * memory[u] + logistic(a) * tanh(c);
            state[u] = logistic(d) * tanh(memory[u]);
        } else {
            state[u] = (1 - logistic(c)) * tanh(a + logistic(b) * d) + logistic(c) * state[u];
        }
    }
}

static Tensor *recur(Tape *tape, RecurrentCell cell, bool started)
{
    tape_start(tape, tape->weights->block.data);
    Tensor *in = tape_parameter(tape, 0);
    return op_recur(tape, cell, &in[X], (RecurrentWeights){&in[INPUT_WEIGHT], &in[STATE_WEIGHT], &in[BIAS]},
                    started ? &in[START] : NULL);
}

static void check_layer(RecurrentCell cell, Shape x, size_t units, bool started, float spread)
{
    size_t gates = (cell == RECURRENT_LSTM ? 4 : 3) * units;
    Weights weights = {0};
    weights_add(&weights, (Parameter){x, .spread = spread});
    weights_add(&weights, (Parameter){{1, x.inner, gates}, .spread = 1});
    weights_add(&weights, (Parameter){{1, units, gates}, .spread = 1 / sqrtf((float)units)});
    weights_add(&weights, (Parameter){{1, 1, 4 * units}, .spread = 1});
    weights_add(&weights, (Parameter){{1, x.middle, units}, .spread = started ? 1 : 0});
    assert_succeeds(weights_draw(&weights, units, &error));
    g_auto(Tape) tape;
    tape_init(&tape, &weights);
    recur(&tape, cell, started);
    assert_succeeds(tape_reserve(&tape, &error));
    const float *states = recur(&tape, cell, started)->value;
    for (size_t s = 0; s < x.middle; s++) {
        double state[MOST_UNITS] = {0}, memory[MOST_UNITS] = {0};
        for (size_t u = 0; u < units; u++)
            state[u] = memory[u] = weights_values(&weights, START)[s * units + u];
        for (size_t row = s; row < x.outer * x.middle; row += x.middle) {
            step_plainly(&weights, cell, weights_values(&weights, X) + row * x.inner, state, memory);
            for (size_t u = 0; u < units; u++)
                assert_near(states[row * units + u], state[u], 1e-5 * spread);
        }
    }
    weights_clear(&weights);
}

static void layers_follow_their_equations(void **state G_GNUC_UNUSED)
{
    Random random = {1};
    for (size_t round = 0; round < 40; round++) {
        Shape x = {1 + random_below(&random, 20), 1 + random_below(&random, MOST_SAMPLES),
                   1 + random_below(&random, 9)};
        check_layer(round % 2, x, 1 + random_below(&random, MOST_UNITS), round / 2 % 2, round % 5 ? 1 : 300);
    }
    check_layer(RECURRENT_LSTM, (Shape){3, 100, 2}, 16, true, 1);
}

enum { ROWS = 15, UNITS = 27, SIZE = ROWS * UNITS };

typedef struct {
    float gates[4 * SIZE], before[SIZE], memory[SIZE], state[SIZE], output[SIZE], dstate[SIZE], dmemory[SIZE];
    float weight[4 * UNITS * UNITS], back[4 * UNITS * UNITS];
} Step;

static void step_there_and_back(const WideKernels *kernels, RecurrentCell cell, Step *of)
{
    Random random = {2};
    for (size_t i = 0; i < sizeof *of / sizeof(float); i++)
        ((float *)of)[i] = (float)(random_uniform(&random) - 0.5);
    CellKernels pair = cell == RECURRENT_LSTM ? kernels->lstm : kernels->gru;
    CellStep step = {ROWS, UNITS, of->gates, of->before, of->memory, of->state};
    Matrix weight = matrix_of(of->weight, UNITS, (size_t)4 * UNITS),
           gates = matrix_of(of->gates, ROWS, weight.columns);
    kernels->add_product(gates, matrix_of(of->before, ROWS, UNITS), weight);
    pair.forward(step);
    pair.backward(step, (CellGradients){of->output, of->dstate, of->dmemory});
    kernels->add_product(matrix_of(of->dstate, ROWS, UNITS), gates,
                         kernels->transposed_copy(of->back, weight));
}

static void every_vector_width_gives_the_same(void **state G_GNUC_UNUSED)
{
    static Step best, other;
    for (RecurrentCell cell = RECURRENT_LSTM; cell <= RECURRENT_GRU; cell++)
        for (GemmKernels kernels = GEMM_BLAS; kernels < gemm_best_kernels(); kernels++) {
            step_there_and_back(wide_kernels(), cell, &best);
            step_there_and_back(wide_kernels_of(kernels), cell, &other);
            for (size_t i = 0; i < sizeof best / sizeof(float); i++)
                assert_near(((float *)&other)[i], ((float *)&best)[i], 1e-5);
        }
}

enum { STEPS = 28, WIDTH = 16 };

/* Of one sample that is 0 but at one step. */
static const float *encode_pulse(Tape *tape, const SequenceEncoder *encoder, size_t step, float height)
{
    tape_start(tape, tape->weights->block.data);
    Tensor *x = tape_input(tape, (Shape){STEPS, 1, 1});
    for (size_t t = 0; x->value && t < STEPS; t++)
        x->value[t] = t == step ? height : 0;
    return sequence_encoder_apply(tape, encoder, x, 0)->value;
}

static void encoders_see_every_earlier_step_and_no_later_one(void **state G_GNUC_UNUSED)
{
    for (SequenceCell cell = SEQUENCE_LSTM; cell <= SEQUENCE_CNN_LSTM; cell++) {
        Weights weights = {0};
        SequenceEncoder encoder =
            sequence_encoder_declare(&weights, (SequenceDesign){cell, POOL_LAST, 1, WIDTH, STEPS});
        assert_succeeds(weights_draw(&weights, 1, &error));
        g_auto(Tape) tape;
        tape_init(&tape, &weights);
        encode_pulse(&tape, &encoder, 0, 0);
        assert_succeeds(tape_reserve(&tape, &error));
        g_autofree float *calm =
            g_memdup2(encode_pulse(&tape, &encoder, 0, 0), sizeof(float) * STEPS * WIDTH);
        for (size_t step = 0, last = (size_t)(STEPS - 1) * WIDTH; step < STEPS; step++) {
            const float *states = encode_pulse(&tape, &encoder, step, 1);
            assert_memory_equal(states, calm, step * WIDTH * sizeof(float));
            assert_memory_not_equal(states + last, calm + last, WIDTH * sizeof(float));
        }
        weights_clear(&weights);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(layers_follow_their_equations),
        cmocka_unit_test(every_vector_width_gives_the_same),
        cmocka_unit_test(encoders_see_every_earlier_step_and_no_later_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
