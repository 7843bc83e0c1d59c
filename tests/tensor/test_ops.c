#include "core/tensor/sequence.h"
#include "core/tensor/transpose.h"

#include "tests/support/check.h"

/* Inputs that get no gradient. */
static Tensor *constant(Tape *tape, Shape shape, uint64_t seed)
{
    Tensor *tensor = tape_input(tape, shape);
    Random random = {seed};
    for (size_t i = 0; !tape_is_measuring(tape) && i < shape_size(shape); i++)
        tensor->value[i] = (float)(2 * random_uniform(&random));
    return tensor;
}

static Tensor *dense(Tape *tape, Tensor *in, unsigned mode)
{
    return op_dense(tape, &in[0], &in[1], &in[2], mode);
}

static Tensor *dense_relu(Tape *tape, Tensor *in, unsigned mode)
{
    return op_dense_relu(tape, &in[0], &in[1], &in[2], mode, 0.3F);
}

static Tensor *residual(Tape *tape, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    return op_residual(tape, &in[0], &in[1], 0.4F);
}

static Tensor *add(Tape *tape, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    return op_add(tape, &in[0], &in[1]);
}

static Tensor *dropout(Tape *tape, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    return op_dropout(tape, &in[0], 0.4F);
}

static Tensor *gather(Tape *tape, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    static const uint32_t rows[] = {2, 0, 2};
    return op_gather(tape, &in[0], rows, G_N_ELEMENTS(rows));
}

static Tensor *norm_rows(Tape *tape, Tensor *in, unsigned bare)
{
    return bare ? op_norm_rows(tape, &in[0], NULL, NULL, NULL)
                : op_norm_rows(tape, &in[0], &in[1], &in[2], &in[3]);
}

static Tensor *front(Tape *tape, Tensor *in, unsigned count)
{
    return op_front(tape, &in[0], count);
}

static Tensor *gate(Tape *tape, Tensor *in, unsigned mode)
{
    return op_gate(tape, &in[0], &in[1], mode);
}

static Tensor *layer_norm(Tape *tape, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    return op_layer_norm(tape, &in[0], &in[1], &in[2]);
}

static Tensor *unit_softmax(Tape *tape, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    return op_unit_softmax(tape, &in[0]);
}

/* Sample s has s tokens. */
static Tensor *attend(Tape *tape, Tensor *in, unsigned most)
{
    Tensor *counts = tape_input(tape, (Shape){1, 1, most + 1});
    for (size_t s = 0; !tape_is_measuring(tape) && s <= most; s++)
        counts->value[s] = (float)s;
    return op_attend(tape, &in[0], constant(tape, (Shape){most + 1, most, in[0].shape.inner}, 3), counts);
}

/* Twenty tokens in one sequence or in several, with some ignored. Sequences of 4 are skipped unless they have
 * a marked token. */
static Tensor *self_attention(Tape *tape, Tensor *in, unsigned length)
{
    static const uint8_t marks[20] = {[1] = 1, [3] = 1, [5] = 1, [7] = 1, [9] = 1, [12] = 1};
    Sequences sequences = {
        length,          length == 5 ? 2 : 1, marks, .ignored_mark = 1, .skips_unneeded = length == 4,
        .needed_mark = 1};
    return op_self_attention(tape, op_add(tape, &in[0], &in[0]), sequences, 2, 0.2F);
}

static Tensor *concat(Tape *tape, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    return op_concat(tape, &in[0], &in[1]);
}

static Tensor *repeat(Tape *tape, Tensor *in, unsigned count)
{
    return op_repeat(tape, &in[0], count);
}

static Tensor *steps(Tape *tape, Tensor *in, unsigned first)
{
    return op_steps(tape, &in[0], first, 2);
}

static Tensor *to_steps(Tape *tape, Tensor *in, unsigned patch)
{
    return op_to_steps(tape, &in[0], (SignalCut){.channels = 2, .first = 1, .steps = 3, .patch = patch});
}

static Tensor *to_signals(Tape *tape, Tensor *in, unsigned reference)
{
    return op_to_signals(
        tape, &in[0],
        (SequenceCut){3, .first = 1, .count = 2, .reference = reference, .negated = reference > 0});
}

static Tensor *reshape(Tape *tape, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    return op_reshape(tape, &in[0], (Shape){1, 1, shape_size(in[0].shape)});
}

static Tensor *attend_steps(Tape *tape, Tensor *in, unsigned values)
{
    return op_attend_steps(tape, &in[0], &in[1], &in[values]);
}

static Tensor *convolution(Tape *tape, Tensor *in, unsigned dilation)
{
    return op_causal_convolution(tape, &in[0], &in[1], &in[2], dilation);
}

/* Sample s is of class s. */
static Tensor *cross_entropy(Tape *tape, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    Tensor *classes = tape_input(tape, (Shape){1, 1, in[0].shape.middle});
    for (size_t s = 0; !tape_is_measuring(tape) && s < classes->shape.inner; s++)
        classes->value[s] = (float)s;
    return op_cross_entropy(tape, &in[0], classes);
}

static Tensor *recur(Tape *tape, Tensor *in, unsigned cell)
{
    return op_recur(tape, cell, &in[0], (RecurrentWeights){&in[1], &in[2], &in[3]},
                    tape->weights->count > 4 ? &in[4] : NULL);
}

static Tensor *identity(Tape *tape G_GNUC_UNUSED, Tensor *in, unsigned mode G_GNUC_UNUSED)
{
    return &in[0];
}

typedef struct {
    const char *name;
    Tensor *(*build)(Tape *tape, Tensor *inputs, unsigned mode);
    unsigned mode;
    Shape inputs[OP_MAX_INPUTS];
} Case;

/* Every case ends in op_squared_error. The dense cases of 200 rows span two bands. */
static const Case cases[] = {
    {"squared error", identity, 0, {{2, 3, 7}}},
    {"dense", dense, DENSE_INNER, {{2, 3, 19}, {1, 19, 5}, {1, 1, 5}}},
    {"dense of many rows", dense, DENSE_INNER, {{1, 384, 2}, {1, 2, 3}, {1, 1, 3}}},
    {"dense from outer", dense, DENSE_FROM_OUTER, {{3, 2, 100}, {1, 3, 4}, {1, 1, 4}}},
    {"dense to outer", dense, DENSE_TO_OUTER, {{2, 100, 4}, {1, 3, 4}, {1, 1, 3}}},
    {"dense relu", dense_relu, DENSE_INNER, {{2, 100, 3}, {1, 3, 2}, {1, 1, 2}}},
    {"dense relu from outer", dense_relu, DENSE_FROM_OUTER, {{3, 2, 5}, {1, 3, 18}, {1, 1, 18}}},
    {"residual", residual, 0, {{2, 3, 7}, {2, 3, 7}}},
    {"add", add, 0, {{2, 3, 7}, {2, 3, 7}}},
    {"dropout", dropout, 0, {{2, 3, 7}}},
    {"gather", gather, 0, {{1, 4, 19}}},
    {"norm rows", norm_rows, false, {{2, 9, 19}, {2, 9, 19}, {1, 1, 19}, {1, 1, 19}}},
    {"bare norm rows", norm_rows, true, {{1, 5, 16}}},
    {"front", front, 2, {{3, 2, 5}}},
    {"gate by outer", gate, GATE_BY_OUTER, {{2, 3, 19}, {1, 2, 19}}},
    {"gate by middle", gate, GATE_BY_MIDDLE, {{2, 3, 19}, {1, 3, 19}}},
    {"layer norm", layer_norm, 0, {{3, 2, 19}, {3, 1, 19}, {3, 1, 19}}},
    {"unit softmax", unit_softmax, 0, {{1, 3, 19}}},
    {"self-attention", self_attention, 20, {{1, 20, 18}}},
    {"self-attention that skips", self_attention, 4, {{1, 20, 18}}},
    {"interleaved self-attention", self_attention, 5, {{1, 20, 18}}},
    {"attend", attend, 3, {{1, 1, 6}}},
    {"concat", concat, 0, {{2, 3, 5}, {2, 3, 2}}},
    {"repeat", repeat, 3, {{1, 2, 5}}},
    {"steps", steps, 1, {{4, 2, 5}}},
    {"to steps", to_steps, 2, {{3, 2, 5}}},
    {"to signals", to_signals, 2, {{4, 3, 2}}},
    {"reshape", reshape, 0, {{2, 3, 5}}},
    {"attend steps", attend_steps, 2, {{3, 2, 5}, {4, 2, 5}, {4, 2, 18}}},
    {"attend steps with one query", attend_steps, 1, {{1, 1, 5}, {4, 3, 5}}},
    {"convolution", convolution, 2, {{6, 2, 3}, {3, 3, 2}, {1, 1, 2}}},
    {"convolution longer than its input", convolution, 2, {{3, 2, 3}, {3, 3, 5}, {1, 1, 5}}},
    {"cross-entropy", cross_entropy, 0, {{2, 3, 4}}},
    {"logistic loss", cross_entropy, 0, {{3, 2, 1}}},
    {"LSTM", recur, RECURRENT_LSTM, {{4, 3, 2}, {1, 2, 20}, {1, 5, 20}, {1, 1, 20}, {1, 3, 5}}},
    {"GRU", recur, RECURRENT_GRU, {{4, 3, 2}, {1, 2, 15}, {1, 5, 15}, {1, 1, 20}, {1, 3, 5}}},
    {"LSTM of many rows", recur, RECURRENT_LSTM, {{12, 17, 1}, {1, 1, 8}, {1, 2, 8}, {1, 1, 8}}},
    {"GRU of many rows", recur, RECURRENT_GRU, {{12, 17, 1}, {1, 1, 6}, {1, 2, 6}, {1, 1, 8}}},
};

typedef struct {
    const Case *of;
    Weights weights;
    Floats gradients;
    Tape tape;
} Rig;

/* The op runs twice on the same inputs, so that it both starts their gradients and adds to them. */
static Tensor *loss_of(Rig *rig)
{
    Tape *tape = &rig->tape;
    tape_start_learning(tape, rig->weights.block.data, rig->gradients.data, (Random){5});
    Tensor *once = rig->of->build(tape, tape_parameter(tape, 0), rig->of->mode);
    Tensor *both =
        op_residual(tape, once, rig->of->build(tape, tape_parameter(tape, 0), rig->of->mode), 0.2F);
    return op_squared_error(tape, both, constant(tape, both->shape, 1), constant(tape, both->shape, 2));
}

static void rig_init(Rig *rig, const Case *of)
{
    *rig = (Rig){.of = of};
    for (size_t i = 0; i < OP_MAX_INPUTS && of->inputs[i].inner; i++)
        weights_add(&rig->weights, (Parameter){.shape = of->inputs[i], .spread = 1});
    assert_succeeds(weights_draw(&rig->weights, 1, &error));
    assert_succeeds(floats_take(&rig->gradients, rig->weights.size, &error));
    tape_init(&rig->tape, &rig->weights);
    loss_of(rig);
    assert_succeeds(tape_reserve(&rig->tape, &error));
}

static void rig_clear(Rig *rig)
{
    tape_clear(&rig->tape);
    floats_clear(&rig->gradients);
    weights_clear(&rig->weights);
}

static double central_difference(Rig *rig, float *value)
{
    const float step = 0x1p-8F, kept = *value;
    *value = kept + step;
    double above = loss_of(rig)->value[0];
    *value = kept - step;
    double below = loss_of(rig)->value[0];
    *value = kept;
    return (above - below) / (2 * step);
}

static void check_gradients(const Case *of)
{
    Rig rig;
    rig_init(&rig, of);
    for (size_t i = 0; i < rig.weights.size; i++)
        rig.gradients.data[i] = NAN;
    tape_backward(&rig.tape, loss_of(&rig));
    for (size_t p = 0; p < rig.weights.count; p++) {
        double error = 0, size = 0;
        size_t offset = rig.weights.parameters[p].offset;
        for (size_t i = offset; i < offset + shape_size(of->inputs[p]); i++) {
            double expected = central_difference(&rig, &rig.weights.block.data[i]);
            error = hypot(error, rig.gradients.data[i] - expected);
            size = hypot(size, expected);
        }
        /* A step that crosses a ReLU's kink is off by up to half of that element's slope. The last term is
         * the rounding of a float loss, over the step. */
        if (!(error < (of->build == dense_relu || of->build == convolution ? 0.02 : 0.005) * size + 2e-4))
            fail_msg("%s: the gradient of input %zu is off by %g in %g", of->name, p, error, size);
    }
    rig_clear(&rig);
}

static void gradients_match_finite_differences(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        check_gradients(&cases[i]);
}

static void assert_gives(Case of, const float *inputs, const float *expected, size_t count)
{
    Rig rig;
    rig_init(&rig, &of);
    for (size_t p = 0; p < rig.weights.count; p++)
        for (size_t i = 0; i < shape_size(of.inputs[p]); i++)
            weights_values(&rig.weights, p)[i] = *inputs++;
    tape_start(&rig.tape, rig.weights.block.data);
    const Tensor *result = of.build(&rig.tape, tape_parameter(&rig.tape, 0), of.mode);
    assert_int_equal(shape_size(result->shape), count);
    for (size_t i = 0; i < count; i++)
        assert_near(result->value[i], expected[i], 1e-3);
    rig_clear(&rig);
}

static void values_match_those_worked_by_hand(void **state G_GNUC_UNUSED)
{
    const float affine[] = {1, 2, 3, 4, /* weight */ 1, 10, -1, 0, /* bias */ 0.5F, -20};
    Case of = {"", dense, DENSE_INNER, {{1, 2, 2}, {1, 2, 2}, {1, 1, 2}}};
    assert_gives(of, affine, (float[]){-0.5F, -10, -0.5F, 10}, 4);
    of.build = dense_relu;
    assert_gives(of, affine, (float[]){0, 0, 0, 10}, 4);
    of = (Case){"", dense, DENSE_TO_OUTER, {{1, 2, 2}, {1, 2, 2}, {1, 1, 2}}};
    assert_gives(of, affine, (float[]){21.5F, 43.5F, -21, -23}, 4);
    of = (Case){"", dense, DENSE_FROM_OUTER, {{2, 1, 2}, {1, 2, 2}, {1, 1, 2}}};
    assert_gives(of, affine, (float[]){-1.5F, -10, -1.5F, 0}, 4);
    of = (Case){"", layer_norm, 0, {{2, 2, 1}, {2, 1, 1}, {2, 1, 1}}};
    assert_gives(of, (float[]){0, 70, 20, 10, /* gain */ 1, 2, /* shift */ 0, 5}, (float[]){-1, 1, 7, 3}, 4);
    of = (Case){"", norm_rows, false, {{1, 2, 2}, {1, 2, 2}, {1, 1, 2}, {1, 1, 2}}};
    assert_gives(of, (float[]){0, 7, 2, 3, /* branch */ 1, 1, 4, 0, /* gain */ 1, 2, /* shift */ 0, 5},
                 (float[]){-1, 7, 1, 3}, 4);
    of = (Case){"", gather, 0, {{1, 3, 2}}};
    assert_gives(of, (float[]){1, 2, 3, 4, 5, 6}, (float[]){5, 6, 1, 2, 5, 6}, 6);
    of = (Case){"", unit_softmax, 0, {{1, 2, 2}}};
    assert_gives(of, (float[]){0, logf(3), 1e9F, -1e9F}, (float[]){0.5F, 1.5F, 2, 0}, 4);
}

static void values_of_sequences_match_those_worked_by_hand(void **state G_GNUC_UNUSED)
{
    const float counting[] = {1, 2, 3, 4, 5, 6};
    assert_gives((Case){"", concat, 0, {{2, 1, 2}, {2, 1, 1}}}, counting, (float[]){1, 2, 5, 3, 4, 6}, 6);
    assert_gives((Case){"", repeat, 2, {{1, 2, 1}}}, counting, (float[]){1, 2, 1, 2}, 4);
    assert_gives((Case){"", steps, 1, {{3, 2, 1}}}, counting, (float[]){3, 4, 5, 6}, 4);
    assert_gives((Case){"", to_steps, 1, {{2, 1, 3}}}, counting, (float[]){2, 5, 3, 6, 2, 5}, 6);
    assert_gives((Case){"", to_signals, 2, {{3, 1, 2}}}, counting, (float[]){-1, -3, -1, -3, 0, 0}, 6);
    assert_gives((Case){"", convolution, 2, {{4, 1, 1}, {2, 1, 1}, {1, 1, 1}}},
                 (float[]){1, 2, 3, 4, /* weight */ 1, 10, /* bias */ -1.5F},
                 (float[]){0, 0.5F, 11.5F, 22.5F}, 4);
    assert_gives((Case){"", attend_steps, 2, {{1, 1, 4}, {2, 1, 4}, {2, 1, 1}}},
                 (float[]){2, 0, 0, 0, /* keys */ 0, 1, 1, 1, logf(3), 0, 0, 0, /* values */ 4, 8},
                 (float[]){7}, 1);
    assert_gives((Case){"", cross_entropy, 0, {{1, 2, 2}}}, (float[]){0, logf(3), 500, 0},
                 (float[]){(logf(4) + 500) / 2}, 1);
    assert_gives((Case){"", cross_entropy, 0, {{1, 2, 1}}}, (float[]){logf(3), -500},
                 (float[]){(logf(4) + 500) / 2}, 1);
}

static void dropout_is_unbiased_and_independent(void **state G_GNUC_UNUSED)
{
    enum { COUNT = 200000 };
    Tape tape = {.learning = true};
    Dropout mask = tape_dropout(&tape, 0.75F), other = tape_dropout(&tape, 0.75F);
    double mean = 0, with_next = 0, with_next_row = 0, with_other = 0;
    for (uint32_t i = 0; i < COUNT; i++) {
        double factor = (double)dropout_factor(mask, i) / COUNT;
        mean += factor;
        with_next += factor * dropout_factor(mask, i + 1);
        with_next_row += factor * dropout_factor(mask, i + 64);
        with_other += factor * dropout_factor(other, i);
    }
    assert_near(mean, 1, 0.015);
    assert_near(with_next, 1, 0.035);
    assert_near(with_next_row, 1, 0.035);
    assert_near(with_other, 1, 0.035);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(values_match_those_worked_by_hand),
        cmocka_unit_test(values_of_sequences_match_those_worked_by_hand),
        cmocka_unit_test(dropout_is_unbiased_and_independent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
