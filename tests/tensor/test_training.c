#include "core/tensor/training.h"

#include <float.h>
#include <malloc.h>
#include <sys/mman.h>

#include "core/tensor/layers.h"
#include "tests/support/check.h"

enum { INPUTS = 3, SAMPLES = 8, STEPS = 800 };
static const float slopes[INPUTS] = {1, -2, 0.5F};

/* A linear regression with noise of variance 0.01. */
typedef struct {
    Weights weights;
    Dense layer;
    float held_out_share; /* of the true slopes */
    size_t poisoned_shard, outlying_shard, signalled_shard;
    WorkSignal signal_to_raise;
    atomic_size_t shards;
    atomic_int signal;
    double done;
} Problem;

static Tensor *loss(const void *context, Tape *tape, Shard shard)
{
    Problem *problem = (Problem *)context;
    Tensor *x = tape_input(tape, (Shape){1, SAMPLES, INPUTS});
    Tensor *y = tape_input(tape, (Shape){1, SAMPLES, 1}), *weight = tape_input(tape, y->shape);
    for (size_t s = 0; !tape_is_measuring(tape) && s < SAMPLES; s++) {
        weight->value[s] = 1;
        y->value[s] = (float)(0.1 * random_normal(&shard.random));
        for (size_t i = 0; i < INPUTS; i++) {
            x->value[s * INPUTS + i] = (float)random_normal(&shard.random);
            y->value[s] +=
                (shard.held_out ? problem->held_out_share : 1) * slopes[i] * x->value[s * INPUTS + i];
        }
    }
    if (!tape_is_measuring(tape) && !shard.held_out) {
        size_t number = ++problem->shards;
        if (number == problem->poisoned_shard)
            x->value[0] = INFINITY;
        if (number == problem->outlying_shard)
            y->value[0] = 1e12F;
        if (number == problem->signalled_shard)
            problem->signal = problem->signal_to_raise;
    }
    return op_squared_error(tape, dense_apply(tape, problem->layer, x), y, weight);
}

static void note_progress(void *context, double done, double held_out_loss G_GNUC_UNUSED)
{
    Problem *problem = context;
    assert_between(done, problem->done, 1);
    problem->done = done;
}

static Training training_of(Problem *problem, size_t held_out_shards, Crew *crew)
{
    problem->layer = dense_declare(&problem->weights, INPUTS, 1, DENSE_INNER, 0, 0);
    assert_succeeds(weights_draw(&problem->weights, 0, &error));
    return (Training){.weights = &problem->weights,
                      .loss = loss,
                      .context = problem,
                      .held_out_shards = held_out_shards,
                      .steps = STEPS,
                      .rate = 0.05,
                      .work = {crew, .signal = &problem->signal, note_progress, .context = problem}};
}

static TrainingResult run(Training training)
{
    TrainingResult result;
    assert_succeeds(training_run(&training, &result, &error));
    return result;
}

static void assert_slopes_and_clear(Problem *problem, double share, double tolerance)
{
    for (size_t i = 0; i < INPUTS; i++)
        assert_near(weights_values(&problem->weights, problem->layer.weight)[i], share * slopes[i],
                    tolerance);
    weights_clear(&problem->weights);
}

static void learns_the_same_on_any_number_of_threads(void **state G_GNUC_UNUSED)
{
    Crew *crew = crew_new(2, NULL);
    Problem alone = {.held_out_share = 1}, helped = {.held_out_share = 1};
    TrainingResult result = run(training_of(&alone, 50, NULL));
    assert_near(result.loss, 0.01, 0.003);
    assert_near(run(training_of(&helped, 50, crew)).loss, result.loss, 0);
    assert_memory_equal(alone.weights.block.data, helped.weights.block.data,
                        alone.weights.size * sizeof(float));
    assert_slopes_and_clear(&alone, 1, 0.02);
    weights_clear(&helped.weights);
    crew_free(crew);
    volatile float smallest = FLT_MIN;
    assert_true(smallest / 2 > 0); /* denormals are back */
}

static void stops_early_with_the_best_weights(void **state G_GNUC_UNUSED)
{
    Problem problem = {.held_out_share = 0}, patient = {.held_out_share = 0};
    TrainingResult result = run(training_of(&problem, 5, NULL));
    assert_int_equal(result.best_step, 0);
    assert_in_range(result.steps, 1, STEPS / 4);
    assert_slopes_and_clear(&problem, 0, 0);
    Training training = training_of(&patient, 5, NULL);
    training.least_steps = STEPS / 2;
    assert_int_equal(run(training).steps, STEPS / 2);
    weights_clear(&patient.weights);
}

static void recovers_from_a_loss_that_is_not_finite(void **state G_GNUC_UNUSED)
{
    Problem problem = {.poisoned_shard = 100};
    assert_int_equal(run(training_of(&problem, 0, NULL)).steps, STEPS);
    assert_near(problem.done, 1, 0);
    assert_slopes_and_clear(&problem, 1, 0.02);
}

static void clipping_survives_an_outlier(void **state G_GNUC_UNUSED)
{
    Problem clipped = {.outlying_shard = 5}, plain = {.outlying_shard = 5};
    Training training = training_of(&clipped, 0, NULL);
    training.clip = 1;
    run(training);
    assert_slopes_and_clear(&clipped, 1, 0.02);
    run(training_of(&plain, 0, NULL));
    assert_true(fabsf(weights_values(&plain.weights, plain.layer.weight)[1] - slopes[1]) > 0.2F);
    weights_clear(&plain.weights);
}

/* A restart this late would go back to the weights of the last check: the starting ones. */
static void clipping_skips_a_batch_that_is_not_finite(void **state G_GNUC_UNUSED)
{
    Problem problem = {.poisoned_shard = 200 * ADAM_SHARDS,
                       .signalled_shard = 205 * ADAM_SHARDS,
                       .signal_to_raise = WORK_OUT_OF_TIME};
    Training training = training_of(&problem, 0, NULL);
    training.steps = 100000;
    training.clip = 1;
    run(training);
    assert_slopes_and_clear(&problem, 1, 0.1);
}

static void leaves_frozen_weights_alone(void **state G_GNUC_UNUSED)
{
    Problem problem = {0};
    Training training = training_of(&problem, 0, NULL);
    problem.weights.parameters[problem.layer.bias].frozen = true;
    problem.weights.parameters[problem.layer.bias].decay = 1;
    *weights_values(&problem.weights, problem.layer.bias) = 0.1F;
    run(training);
    assert_near(*weights_values(&problem.weights, problem.layer.bias), 0.1F, 0);
    assert_slopes_and_clear(&problem, 1, 0.05);
}

static void progress_may_be_absolute(void **state G_GNUC_UNUSED)
{
    Problem relative = {.held_out_share = 1}, absolute = {.held_out_share = 1};
    Training training = training_of(&absolute, 5, NULL);
    training.least_progress = 100;
    assert_true(run(training).steps < run(training_of(&relative, 5, NULL)).steps);
    weights_clear(&relative.weights);
    weights_clear(&absolute.weights);
}

static void keeps_its_best_when_time_runs_out(void **state G_GNUC_UNUSED)
{
    Problem problem = {.signalled_shard = 205 * ADAM_SHARDS, .signal_to_raise = WORK_OUT_OF_TIME};
    assert_int_equal(run(training_of(&problem, 0, NULL)).best_step, 205);
    assert_slopes_and_clear(&problem, 1, 0.1);
}

static void fails_at_once_when_cancelled(void **state G_GNUC_UNUSED)
{
    Problem problem = {.signalled_shard = 1, .signal_to_raise = WORK_CANCELLED};
    Training training = training_of(&problem, 5, NULL);
    TrainingResult result;
    assert_fails(training_run(&training, &result, &error), ERROR_CANCELLED, "cancelled");
    assert_int_equal(problem.shards, ADAM_SHARDS);
    weights_clear(&problem.weights);
}

/* The registry counts a model by its saved size, and a job's memory is lent again when it ends. */
static void huge_pages_are_only_for_scratch_and_go_with_it(void **state G_GNUC_UNUSED)
{
    enum { MEGABYTE = (1 << 20) / sizeof(float) };
    Weights weights = {0};
    weights_add(&weights, (Parameter){.shape = {1, 1, MEGABYTE}});
    assert_succeeds(weights_draw(&weights, 1, &error));
    assert_between((double)malloc_usable_size(weights.block.block) / sizeof(float) / MEGABYTE, 1, 1.1);
    weights_clear(&weights);

    for (size_t count = MEGABYTE; count <= 5 * (size_t)MEGABYTE; count += MEGABYTE - 1) {
        Floats scratch;
        assert_succeeds(floats_take_scratch(&scratch, count, &error));
        float *data = scratch.data;
        assert_true(data[0] == 0 && data[count - 1] == 0);
        assert_int_equal(msync(data, count * sizeof *data, MS_ASYNC), 0);
        floats_clear(&scratch);
        assert_int_equal(msync(data, 1, MS_ASYNC), -1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(learns_the_same_on_any_number_of_threads),
        cmocka_unit_test(stops_early_with_the_best_weights),
        cmocka_unit_test(recovers_from_a_loss_that_is_not_finite),
        cmocka_unit_test(clipping_survives_an_outlier),
        cmocka_unit_test(clipping_skips_a_batch_that_is_not_finite),
        cmocka_unit_test(leaves_frozen_weights_alone),
        cmocka_unit_test(progress_may_be_absolute),
        cmocka_unit_test(keeps_its_best_when_time_runs_out),
        cmocka_unit_test(fails_at_once_when_cancelled),
        cmocka_unit_test(huge_pages_are_only_for_scratch_and_go_with_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
