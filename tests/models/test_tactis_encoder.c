#include "core/models/tactis/encoder.h"

#include <string.h>

#include "tests/support/check.h"

enum { WINDOWS = 2, SERIES = 3, STEPS = 6, FEATURES = 2, TOKENS = WINDOWS * SERIES * STEPS };
enum { HEADS = 2, HEAD_WIDTH = 3, WIDTH = HEADS * HEAD_WIDTH, EMBEDDING = 3 };

typedef struct {
    Weights weights;
    Encoder encoder;
    Floats gradients;
    Tape tape;
    Tokens tokens;
    uint32_t rows[WINDOWS * SERIES];
    uint8_t roles[TOKENS];
    float positions[TOKENS], inputs[TOKENS * FEATURES];
} Rig;

static Tensor *loss_of(Rig *rig)
{
    Tape *tape = &rig->tape;
    tape_start_learning(tape, rig->weights.block.data, rig->gradients.data, (Random){5});
    Tensor *codes = encoder_apply(tape, &rig->encoder, &rig->tokens);
    Tensor *target = tape_input(tape, codes->shape), *weight = tape_input(tape, codes->shape);
    Random random = {3};
    for (size_t i = 0; !tape_is_measuring(tape) && i < shape_size(codes->shape); i++) {
        target->value[i] = (float)random_normal(&random);
        weight->value[i] = 1;
    }
    return op_squared_error(tape, codes, target, weight);
}

/* The first window lies on a grid, and the second does not. */
static void rig_init(Rig *rig, bool full)
{
    *rig = (Rig){.rows = {3, 0, 1, 1, 2, 3}};
    rig->encoder = encoder_declare(&rig->weights, (EncoderShape){4, EMBEDDING, FEATURES, 2, full, 2, HEADS,
                                                                 HEAD_WIDTH, 5, .dropout = 0.1});
    for (size_t p = 0; p < rig->weights.count; p++)
        rig->weights.parameters[p].spread += 0.2F;
    assert_succeeds(weights_draw(&rig->weights, 1, &error));
    assert_succeeds(floats_take(&rig->gradients, rig->weights.size, &error));
    Random random = {2};
    for (size_t i = 0; i < TOKENS; i++) {
        rig->roles[i] = i % 7 == 3 ? TOKEN_PADDING : i % 3;
        rig->positions[i] = (float)(i % STEPS) + (i < TOKENS / 2 ? 0 : (float)random_uniform(&random));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(rig->inputs); i++)
        rig->inputs[i] = (float)random_normal(&random);
    rig->tokens = (Tokens){WINDOWS,
                           SERIES,
                           STEPS,
                           FEATURES,
                           rig->rows,
                           .roles = rig->roles,
                           .positions = rig->positions,
                           .inputs = rig->inputs};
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

static void encode(Rig *rig, float codes[TOKENS][WIDTH])
{
    tape_start(&rig->tape, rig->weights.block.data);
    const Tensor *result = encoder_apply(&rig->tape, &rig->encoder, &rig->tokens);
    memcpy(codes, result->value, shape_size(result->shape) * sizeof(float));
}

/* The papers' formulas, a token at a time. */

static void plain_dense(const Rig *rig, Dense dense, bool relu, const double *x, double *y)
{
    Shape shape = rig->weights.parameters[dense.weight].shape;
    for (size_t j = 0; j < shape.inner; j++) {
        double sum = weights_values(&rig->weights, dense.bias)[j];
        for (size_t i = 0; i < shape.middle; i++)
            sum += x[i] * weights_values(&rig->weights, dense.weight)[i * shape.inner + j];
        y[j] = relu ? fmax(sum, 0) : sum;
    }
}

static void plain_norm(const Rig *rig, Norm norm, double *x, const double *branch)
{
    double mean = 0, square = 0;
    for (size_t i = 0; i < WIDTH; i++) {
        x[i] += branch[i];
        mean += x[i] / WIDTH;
        square += x[i] * x[i] / WIDTH;
    }
    for (size_t i = 0; i < WIDTH; i++)
        x[i] =
            (x[i] - mean) / sqrt(square - mean * mean + 1e-5) * weights_values(&rig->weights, norm.gain)[i] +
            weights_values(&rig->weights, norm.shift)[i];
}

static void plain_input(const Rig *rig, size_t token, double *x)
{
    double in[FEATURES + EMBEDDING] = {0}, hidden[WIDTH] = {0};
    const float *row =
        weights_values(&rig->weights, rig->encoder.embeddings) + (size_t)rig->rows[token / STEPS] * EMBEDDING;
    for (size_t i = 0; i < FEATURES + EMBEDDING; i++)
        in[i] = i < FEATURES ? rig->inputs[token * FEATURES + i] : row[i - FEATURES];
    plain_dense(rig, rig->encoder.inputs[0], true, in, hidden);
    plain_dense(rig, rig->encoder.inputs[1], true, hidden, x);
    for (size_t i = 0; i < WIDTH; i++) {
        double angle = rig->positions[token] / pow(10000, (double)(i - i % 2) / WIDTH);
        x[i] = x[i] * sqrt(WIDTH) + (i % 2 ? cos(angle) : sin(angle));
    }
}

static bool attends(const Rig *rig, size_t block, size_t query, size_t key)
{
    if (rig->roles[key] == TOKEN_PADDING || query / STEPS / SERIES != key / STEPS / SERIES)
        return false;
    return rig->encoder.shape.full ||
           (block % 2 ? query % STEPS == key % STEPS : query / STEPS == key / STEPS);
}

static void plain_attention(const Rig *rig, size_t block, double projected[][3][WIDTH], size_t query,
                            double *out)
{
    for (size_t i = 0; i < WIDTH; i++) {
        double sum = 0, total = 0;
        for (size_t key = 0, head = i - i % HEAD_WIDTH; key < TOKENS; key++) {
            double score = 0;
            for (size_t k = head; k < head + HEAD_WIDTH; k++)
                score += projected[query][0][k] * projected[key][1][k];
            double weight = attends(rig, block, query, key) ? exp(score / sqrt(HEAD_WIDTH)) : 0;
            total += weight;
            sum += weight * projected[key][2][i];
        }
        out[i] = sum / total;
    }
}

static void plain_block(const Rig *rig, size_t number, double x[TOKENS][WIDTH])
{
    const EncoderBlock *block = &rig->encoder.blocks[number];
    double projected[TOKENS][3][WIDTH] = {0}, inner[WIDTH] = {0}, branch[WIDTH] = {0};
    for (size_t token = 0; token < TOKENS; token++)
        plain_dense(rig, block->project, false, x[token], (double *)projected[token]);
    for (size_t token = 0; token < TOKENS; token++) {
        plain_attention(rig, number, projected, token, inner);
        plain_dense(rig, block->merge, false, inner, branch);
        plain_norm(rig, block->attended, x[token], branch);
        plain_dense(rig, block->feed_in, true, x[token], inner);
        plain_dense(rig, block->feed_out, false, inner, branch);
        plain_norm(rig, block->fed, x[token], branch);
    }
}

static void codes_match_the_plain_formulas(void **state G_GNUC_UNUSED)
{
    for (int full = 0; full < 2; full++) {
        Rig rig;
        rig_init(&rig, full);
        float codes[TOKENS][WIDTH];
        double expected[TOKENS][WIDTH] = {0};
        encode(&rig, codes);
        for (size_t token = 0; token < TOKENS; token++)
            plain_input(&rig, token, expected[token]);
        for (size_t block = 0; block < (full ? 2 : 4); block++)
            plain_block(&rig, block, expected);
        for (size_t token = 0; token < TOKENS; token++)
            for (size_t i = 0; i < WIDTH; i++)
                assert_near(codes[token][i], expected[token][i], 1e-4);
        rig_clear(&rig);
    }
}

static double slope(Rig *rig, float *value, double centre, float step)
{
    float kept = *value;
    *value = kept + step;
    double moved = loss_of(rig)->value[0];
    *value = kept;
    return (moved - centre) / step;
}

/* A step may cross the kink of a ReLU on one side, so the nearer one-sided slope counts. A float loss rounds
 * those badly, so a central difference over a longer step counts too. */
static void check_gradient(Rig *rig, size_t parameter)
{
    const float step = 0x1p-10F, *gradient = rig->gradients.data + rig->weights.parameters[parameter].offset;
    float *values = weights_values(&rig->weights, parameter);
    double error = 0, size = 0, centre = loss_of(rig)->value[0];
    for (size_t i = 0; i < shape_size(rig->weights.parameters[parameter].shape); i++) {
        double above = slope(rig, &values[i], centre, step), below = slope(rig, &values[i], centre, -step);
        double central =
            (slope(rig, &values[i], centre, 8 * step) + slope(rig, &values[i], centre, -8 * step)) / 2;
        double one_sided = fmin(fabs(gradient[i] - above), fabs(gradient[i] - below));
        error = hypot(error, fmin(one_sided, fabs(gradient[i] - central)));
        size = hypot(size, above);
    }
    if (!(error < 0.03 * size + 1e-3))
        fail_msg("the gradient of parameter %zu is off by %g in %g", parameter, error, size);
}

static void gradients_match_finite_differences(void **state G_GNUC_UNUSED)
{
    for (int full = 0; full < 2; full++) {
        Rig rig;
        rig_init(&rig, full);
        tape_backward(&rig.tape, loss_of(&rig));
        for (size_t p = 0; p < rig.weights.count; p++)
            check_gradient(&rig, p);
        rig_clear(&rig);
    }
}

static void a_series_of_padding_changes_nothing(void **state G_GNUC_UNUSED)
{
    enum { REAL = (SERIES - 1) * STEPS };
    for (int full = 0; full < 2; full++) {
        Rig rig;
        rig_init(&rig, full);
        float padded[TOKENS][WIDTH], alone[TOKENS][WIDTH];
        memset(rig.roles + REAL, TOKEN_PADDING, STEPS);
        rig.inputs[(size_t)REAL * FEATURES] = 1e6F;
        encode(&rig, padded);
        assert_true(kernel_all_finite((float *)padded, (size_t)TOKENS * WIDTH));
        rig.tokens.windows = 1;
        rig.tokens.series--;
        encode(&rig, alone);
        for (size_t token = 0; token < REAL; token++)
            for (size_t i = 0; rig.roles[token] != TOKEN_PADDING && i < WIDTH; i++)
                assert_near(padded[token][i], alone[token][i], 1e-5);
        rig_clear(&rig);
    }
}

static void codes_follow_their_series_in_any_order(void **state G_GNUC_UNUSED)
{
    static const size_t order[WINDOWS * SERIES] = {5, 3, 4, 1, 0, 2};
    for (int full = 0; full < 2; full++) {
        Rig rig;
        rig_init(&rig, full);
        float before[TOKENS][WIDTH], after[TOKENS][WIDTH];
        encode(&rig, before);
        Rig was = rig;
        for (size_t token = 0; token < TOKENS; token++) {
            size_t from = order[token / STEPS] * STEPS + token % STEPS;
            rig.rows[token / STEPS] = was.rows[from / STEPS];
            rig.roles[token] = was.roles[from];
            rig.positions[token] = was.positions[from];
            memcpy(rig.inputs + token * FEATURES, was.inputs + from * FEATURES, FEATURES * sizeof(float));
        }
        encode(&rig, after);
        for (size_t token = 0; token < TOKENS; token++)
            for (size_t i = 0; i < WIDTH; i++)
                assert_near(after[token][i], before[order[token / STEPS] * STEPS + token % STEPS][i], 1e-4);
        rig_clear(&rig);
    }
}

static void hidden_codes_are_those_among_all(void **state G_GNUC_UNUSED)
{
    static const uint32_t hidden[] = {7, 1, 22, 34};
    Rig rig;
    rig_init(&rig, false);
    float all[TOKENS][WIDTH];
    encode(&rig, all);
    rig.tokens.hidden = hidden;
    rig.tokens.hidden_count = G_N_ELEMENTS(hidden);
    const Tensor *some = encoder_apply_hidden(&rig.tape, &rig.encoder, &rig.tokens);
    assert_int_equal(some->shape.middle, G_N_ELEMENTS(hidden));
    for (size_t i = 0; i < shape_size(some->shape); i++)
        assert_near(some->value[i], all[hidden[i / WIDTH]][i % WIDTH], 1e-5);
    rig_clear(&rig);
}

static void a_forward_pass_needs_a_few_codes_a_token(void **state G_GNUC_UNUSED)
{
    for (int full = 0; full < 2; full++) {
        Weights weights = {0};
        Encoder encoder =
            encoder_declare(&weights, (EncoderShape){1024, 5, FEATURES, 2, full, ENCODER_MOST_LAYERS, 1, 16,
                                                     16, .dropout = 0.1});
        Tokens tokens = {1, 1024, 64, .features = FEATURES};
        g_auto(Tape) tape;
        tape_init(&tape, &weights);
        tape_start(&tape, NULL);
        size_t codes = shape_size(encoder_apply(&tape, &encoder, &tokens)->shape);
        assert_int_equal(tape.used, codes);
        assert_in_range(tape.capacity, codes, (full ? 14 : 8) * codes);
        weights_clear(&weights);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(codes_match_the_plain_formulas),
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(a_series_of_padding_changes_nothing),
        cmocka_unit_test(codes_follow_their_series_in_any_order),
        cmocka_unit_test(hidden_codes_are_those_among_all),
        cmocka_unit_test(a_forward_pass_needs_a_few_codes_a_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
