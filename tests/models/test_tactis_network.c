#include "core/models/tactis/network.h"

#include "core/tensor/training.h"
#include "tests/support/check.h"

enum { WINDOWS = 2, SERIES = 2, STEPS = 5, PER_WINDOW = SERIES * STEPS, TOKENS = WINDOWS * PER_WINDOW };
enum { FEATURES = 2, LEVELS = 3, PATHS = 4 };

static const double levels[LEVELS] = {0.1, 0.5, 0.9};

typedef struct {
    TactisNetwork network;
    TactisStage stage;
    Tokens tokens;
    uint32_t rows[WINDOWS * SERIES], hidden[TOKENS];
    uint8_t roles[TOKENS];
    float positions[TOKENS], inputs[TOKENS][FEATURES], values[TOKENS];
    Tape tape;
    Floats gradients;
} Rig;

static TactisShape small_shape(bool joint)
{
    return (TactisShape){
        .joint = joint,
        .encoder = {.rows = 3,
                    .embedding = 2,
                    .features = FEATURES,
                    .input_layers = 1,
                    .layers = 1,
                    .heads = 2,
                    .head_width = 3,
                    .feed_width = 4},
        .flow = {.layers = 2, .units = 3, .mlp_layers = 1, .mlp_width = 5},
        .copula = {.layers = 1, .heads = 2, .head_width = 3, .bins = 3, .mlp_layers = 1, .mlp_width = 5}};
}

enum { FORMS = 4 };

static TactisShape shape_of_form(size_t form)
{
    TactisShape shape = small_shape(form % 2);
    shape.copula.guided = form / 2;
    return shape;
}

/* The last two steps are hidden, and one token is missing. */
static void make_tokens(Rig *rig)
{
    Random random = {7};
    size_t hidden = 0;
    for (uint32_t i = 0; i < TOKENS; i++) {
        TokenRole role = i % STEPS >= STEPS - 2 ? TOKEN_HIDDEN : TOKEN_SEEN;
        rig->roles[i] = role = i == 1 ? TOKEN_MISSING : role;
        rig->rows[i / STEPS] = i / STEPS % 3;
        rig->positions[i] = (float)(i % STEPS);
        rig->values[i] = role == TOKEN_MISSING ? 0 : (float)random_normal(&random);
        rig->inputs[i][0] = role == TOKEN_SEEN ? rig->values[i] : 0;
        rig->inputs[i][1] = role == TOKEN_SEEN;
        if (role == TOKEN_HIDDEN)
            rig->hidden[hidden++] = i;
    }
    rig->tokens = (Tokens){WINDOWS,     SERIES,     STEPS,          FEATURES,           rig->rows,
                           NULL,        rig->roles, rig->positions, &rig->inputs[0][0], rig->values,
                           rig->hidden, hidden};
}

static Tensor *shard_loss(const void *context, Tape *tape, Shard shard G_GNUC_UNUSED)
{
    const Rig *rig = context;
    return tactis_network_loss(tape, &rig->network, rig->stage, &rig->tokens, 0.125F);
}

static Tensor *loss_of(Rig *rig, uint64_t dropout_seed)
{
    tape_start_learning(&rig->tape, rig->network.weights.block.data, rig->gradients.data,
                        (Random){dropout_seed});
    return shard_loss(rig, &rig->tape, (Shard){0});
}

/* The weights are shaken, so that no part starts too small to have a measurable gradient. */
static void rig_init(Rig *rig, TactisShape shape, TactisStage stage)
{
    *rig = (Rig){.stage = stage};
    make_tokens(rig);
    tactis_network_declare(&rig->network, shape);
    tactis_network_enter(&rig->network, stage);
    Weights *weights = &rig->network.weights;
    for (size_t p = 0; p < weights->count; p++)
        weights->parameters[p].spread = MAX(weights->parameters[p].spread, 0.4F);
    assert_succeeds(weights_draw(weights, 3, &error));
    assert_succeeds(floats_take(&rig->gradients, weights->size, &error));
    tape_init(&rig->tape, weights);
    loss_of(rig, 0);
    assert_succeeds(tape_reserve(&rig->tape, &error));
}

static void rig_clear(Rig *rig)
{
    tape_clear(&rig->tape);
    floats_clear(&rig->gradients);
    tactis_network_clear(&rig->network);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rig, rig_clear)

static double central_difference(Rig *rig, float *value, float step)
{
    float kept = *value;
    *value = kept + step;
    double above = loss_of(rig, 0)->value[0];
    *value = kept - step;
    double below = loss_of(rig, 0)->value[0];
    *value = kept;
    return (above - below) / (2 * step);
}

/* A step may cross a ReLU's kink or the edge of a bin, in which case a shorter one is tried. */
static bool matches_a_difference(Rig *rig, size_t i)
{
    double gradient = rig->gradients.data[i];
    for (int halvings = 7; halvings <= 12; halvings++) {
        double expected = central_difference(rig, &rig->network.weights.block.data[i], ldexpf(1, -halvings));
        if (fabs(gradient - expected) < 5e-5 + 0.01 * fabs(expected) + ldexp(3e-7, halvings))
            return true;
    }
    return false;
}

/* Of the many hundred weights, a few lie so near a kink that any step short of it drowns in rounding. */
enum { MOST_MISSES = 3 };

static void check_gradients(TactisShape shape, TactisStage stage)
{
    g_auto(Rig) rig;
    rig_init(&rig, shape, stage);
    tape_backward(&rig.tape, loss_of(&rig, 0));
    const Weights *weights = &rig.network.weights;
    double size = 0;
    size_t misses = 0;
    for (size_t p = 0; p < weights->count; p++) {
        const Parameter *parameter = &weights->parameters[p];
        for (size_t i = 0; !parameter->frozen && i < shape_size(parameter->shape); i++) {
            if (!matches_a_difference(&rig, parameter->offset + i) && ++misses > MOST_MISSES)
                fail_msg("stage %d: element %zu of parameter %zu has a wrong gradient", stage, i, p);
            size = hypot(size, rig.gradients.data[parameter->offset + i]);
        }
    }
    assert_true(size > 0.1);
}

static void gradients_match_finite_differences(void **state G_GNUC_UNUSED)
{
    check_gradients(small_shape(false), TACTIS_MARGINALS);
    for (size_t form = 0; form < FORMS; form++)
        check_gradients(shape_of_form(form), shape_of_form(form).joint ? TACTIS_BOTH : TACTIS_COPULA);
    TactisShape joint = small_shape(true);
    joint.encoder.full = true;
    joint.copula.layers = 2;
    joint.encoder.dropout = joint.copula.dropout = 0.1;
    check_gradients(joint, TACTIS_BOTH);
}

static void the_joint_loss_is_the_sum_of_the_stages(void **state G_GNUC_UNUSED)
{
    double losses[TACTIS_BOTH + 1];
    for (TactisStage stage = TACTIS_MARGINALS; stage <= TACTIS_BOTH; stage++) {
        g_auto(Rig) rig;
        rig_init(&rig, small_shape(true), stage);
        losses[stage] = loss_of(&rig, 0)->value[0];
    }
    assert_near(losses[TACTIS_BOTH], losses[TACTIS_MARGINALS] + losses[TACTIS_COPULA], 1e-5);
}

static void each_stage_leaves_the_other_weights_bit_for_bit(void **state G_GNUC_UNUSED)
{
    for (TactisStage stage = TACTIS_MARGINALS; stage <= TACTIS_COPULA; stage++) {
        g_auto(Rig) rig;
        rig_init(&rig, small_shape(false), stage);
        Weights *weights = &rig.network.weights;
        size_t split = weights->parameters[rig.network.marginal_parameters].offset * sizeof(float);
        size_t size = weights->size * sizeof(float);
        g_autofree char *before = g_memdup2(weights->block.data, size);
        double first_loss = loss_of(&rig, 0)->value[0];
        Training training = {
            .weights = weights, .loss = shard_loss, .context = &rig, .steps = 60, .rate = 0.01};
        assert_succeeds(training_run(&training, &(TrainingResult){0}, &error));
        assert_true(loss_of(&rig, 0)->value[0] < first_loss - 0.1);
        const char *after = (const char *)weights->block.data;
        assert_int_equal(memcmp(before, after, split) == 0, stage == TACTIS_COPULA);
        assert_int_equal(memcmp(before + split, after + split, size - split) == 0, stage == TACTIS_MARGINALS);
    }
}

/* The joint form has no other encoder whose dropout could change the loss. */
static void the_frozen_encoder_drops_nothing(void **state G_GNUC_UNUSED)
{
    TactisShape shape = small_shape(true);
    shape.encoder.dropout = 0.5;
    for (TactisStage stage = TACTIS_MARGINALS; stage <= TACTIS_COPULA; stage++) {
        g_auto(Rig) rig;
        rig_init(&rig, shape, stage);
        float loss = loss_of(&rig, 1)->value[0];
        assert_int_equal(loss_of(&rig, 2)->value[0] == loss, stage == TACTIS_COPULA);
    }
}

typedef struct {
    float quantiles[PER_WINDOW][LEVELS], draws[PER_WINDOW][PATHS];
} Answer;

/* About the first window. */
static bool ask(const TactisNetwork *network, Tokens tokens, Answer *answer, GError **error)
{
    *answer = (Answer){0};
    tokens.windows = 1;
    tokens.hidden_count /= WINDOWS;
    TactisQuery query = {
        levels, LEVELS, &answer->quantiles[0][0], {.paths = PATHS, .levels = &answer->draws[0][0]}};
    return tactis_network_infer(network, &tokens, &query, error);
}

static void a_hidden_value_reaches_no_answer(void **state G_GNUC_UNUSED)
{
    for (size_t form = 0; form < FORMS; form++) {
        g_auto(Rig) rig;
        rig_init(&rig, shape_of_form(form), TACTIS_BOTH);
        Answer before, after;
        assert_succeeds(ask(&rig.network, rig.tokens, &before, &error));
        for (size_t i = 0; i < rig.tokens.hidden_count; i++)
            rig.values[rig.hidden[i]] += 5;
        assert_succeeds(ask(&rig.network, rig.tokens, &after, &error));
        assert_memory_equal(&before, &after, sizeof before);
        rig.inputs[0][0] += 1;
        assert_succeeds(ask(&rig.network, rig.tokens, &after, &error));
        assert_memory_not_equal(before.quantiles, after.quantiles, sizeof before.quantiles);
    }
}

/* The density at a quantile is the rise of the level over that of the quantile. */
static void quantiles_and_loss_describe_one_distribution(void **state G_GNUC_UNUSED)
{
    g_auto(Rig) rig;
    rig_init(&rig, small_shape(false), TACTIS_MARGINALS);
    float quantiles[TOKENS][3];
    TactisQuery query = {(double[]){0.69, 0.7, 0.71}, 3, &quantiles[0][0], {0}};
    assert_succeeds(tactis_network_infer(&rig.network, &rig.tokens, &query, &error));
    double expected = 0;
    for (size_t i = 0; i < rig.tokens.hidden_count; i++) {
        rig.values[rig.hidden[i]] = quantiles[i][1];
        expected -= 0.125 * log(0.02 / (quantiles[i][2] - quantiles[i][0]));
    }
    assert_near(loss_of(&rig, 0)->value[0], expected, 2e-3);
}

/* Their levels round to 0 and 1, the ends of the copula's bins. */
static void outliers_give_finite_losses_and_bounded_gradients(void **state G_GNUC_UNUSED)
{
    for (size_t form = 0; form < 2 * FORMS; form++) {
        TactisShape shape = shape_of_form(form / 2);
        shape.flow.layers = 1 + form % 2;
        g_auto(Rig) rig;
        rig_init(&rig, shape, TACTIS_BOTH);
        rig.values[rig.hidden[1]] = rig.values[0] = rig.inputs[0][0] = 1e3F;
        rig.values[rig.hidden[6]] = -1e3F;
        Tensor *loss = loss_of(&rig, 0);
        assert_between(loss->value[0], 10, 2e3);
        tape_backward(&rig.tape, loss);
        for (size_t i = 0; i < rig.network.weights.size; i++)
            assert_near(rig.gradients.data[i], 0, 50);
    }
}

static void nothing_hidden_costs_nothing(void **state G_GNUC_UNUSED)
{
    for (size_t form = 0; form < FORMS; form++) {
        g_auto(Rig) rig;
        rig_init(&rig, shape_of_form(form), TACTIS_BOTH);
        tape_backward(&rig.tape, loss_of(&rig, 0));
        memset(rig.roles, TOKEN_SEEN, sizeof rig.roles);
        rig.tokens.hidden_count = 0;
        Tensor *loss = loss_of(&rig, 0);
        assert_near(loss->value[0], 0, 0);
        tape_backward(&rig.tape, loss);
        for (size_t i = 0; i < rig.network.weights.size; i++)
            assert_near(rig.gradients.data[i], 0, 0);
    }
}

static void inputs_that_overflow_are_refused(void **state G_GNUC_UNUSED)
{
    g_auto(Rig) rig;
    rig_init(&rig, small_shape(false), TACTIS_BOTH);
    rig.inputs[0][0] = 3e38F;
    assert_fails(ask(&rig.network, rig.tokens, &(Answer){0}, &error), ERROR_UNPROCESSABLE, "too far");
}

/* Whether the bytes load. What loads is asked a question, if it takes the rig's tokens. */
static bool load_and_ask(const Rig *rig, const uint8_t *bytes, size_t size, Answer *answer)
{
    Archive archive = archive_for_loading(bytes, size);
    TactisNetwork network;
    tactis_network_transfer(&archive, &network, NULL);
    const EncoderShape *encoder = &network.shape.encoder;
    if (archive_ok(&archive) && encoder->features == FEATURES && encoder->rows >= SERIES)
        ask(&network, rig->tokens, answer, NULL);
    tactis_network_clear(&network);
    return archive_ok(&archive);
}

static void saved_bytes_load_whole_or_not_at_all(void **state G_GNUC_UNUSED)
{
    for (size_t form = 0; form < FORMS; form++) {
        g_auto(Rig) rig;
        rig_init(&rig, shape_of_form(form), TACTIS_BOTH);
        Archive archive = archive_for_saving();
        tactis_network_transfer(&archive, &rig.network, NULL);
        size_t size;
        g_autofree uint8_t *bytes = g_bytes_unref_to_data(archive_finish(&archive), &size);
        Answer expected, answer;
        assert_succeeds(ask(&rig.network, rig.tokens, &expected, &error));
        assert_true(load_and_ask(&rig, bytes, size, &answer));
        assert_memory_equal(&answer, &expected, sizeof answer);

        for (size_t cut = 0; cut < size; cut += 61)
            assert_false(load_and_ask(&rig, bytes, cut, &answer));
        size_t shape_bits = 8 * (size - rig.network.weights.size * sizeof(float)), refused = 0;
        for (size_t bit = 0; bit < shape_bits; bit++) {
            bytes[bit / 8] ^= 1 << bit % 8;
            refused += !load_and_ask(&rig, bytes, size, &answer);
            bytes[bit / 8] ^= 1 << bit % 8;
        }
        assert_true(refused > shape_bits * 3 / 4);
        memcpy(bytes + size - sizeof(float), &(float){NAN}, sizeof(float));
        assert_false(load_and_ask(&rig, bytes, size, &answer));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(the_joint_loss_is_the_sum_of_the_stages),
        cmocka_unit_test(each_stage_leaves_the_other_weights_bit_for_bit),
        cmocka_unit_test(the_frozen_encoder_drops_nothing),
        cmocka_unit_test(a_hidden_value_reaches_no_answer),
        cmocka_unit_test(quantiles_and_loss_describe_one_distribution),
        cmocka_unit_test(outliers_give_finite_losses_and_bounded_gradients),
        cmocka_unit_test(nothing_hidden_costs_nothing),
        cmocka_unit_test(inputs_that_overflow_are_refused),
        cmocka_unit_test(saved_bytes_load_whole_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
