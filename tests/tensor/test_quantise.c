#include "core/tensor/quantise.h"

#include "core/tensor/ops.h"
#include "tests/support/check.h"

enum { ROWS = 5, CODES = 3, WIDTH = 7, CELLS = ROWS * WIDTH };

static Tensor *loss_of(Tape *tape, float *gradients)
{
    tape_start_learning(tape, tape->weights->block.data, gradients, (Random){0});
    Tensor *quantised = op_quantise(tape, tape_parameter(tape, 0), tape_parameter(tape, 1));
    Tensor *ones = tape_input(tape, quantised->shape);
    for (size_t i = 0; !tape_is_measuring(tape) && i < CELLS; i++)
        ones->value[i] = 1;
    return op_squared_error(tape, quantised, ones, ones);
}

static double distance(const float *a, const float *b)
{
    double squares = 0;
    for (size_t i = 0; i < WIDTH; i++)
        squares += pow((double)a[i] - b[i], 2);
    return squares;
}

/* The loss as the paper writes it. What is behind a stopped gradient is read from `fixed`. */
static double surrogate(const Weights *weights, const float *fixed)
{
    const float *x = weights_values(weights, 0), *codes = weights_values(weights, 1);
    const float *fixed_codes = fixed + weights->parameters[1].offset;
    double sum = 0;
    for (size_t row = 0; row < CELLS; row += WIDTH) {
        size_t code = 0;
        for (size_t k = WIDTH; k < (size_t)CODES * WIDTH; k += WIDTH)
            if (distance(fixed + row, fixed_codes + k) < distance(fixed + row, fixed_codes + code))
                code = k;
        for (size_t i = 0; i < WIDTH; i++)
            sum += pow((double)x[row + i] + fixed_codes[code + i] - fixed[row + i] - 1, 2);
        sum += distance(fixed + row, codes + code) + distance(x + row, fixed_codes + code) / 4;
    }
    return sum / CELLS;
}

static void the_gradient_is_that_of_the_straight_through_loss(void **state G_GNUC_UNUSED)
{
    Weights weights = {0};
    weights_add(&weights, (Parameter){.shape = {1, ROWS, WIDTH}, .spread = 1});
    weights_add(&weights, (Parameter){.shape = {1, CODES, WIDTH}, .spread = 1});
    Floats gradients = {0};
    assert_succeeds(weights_draw(&weights, 1, &error));
    assert_succeeds(floats_take(&gradients, weights.size, &error));
    g_auto(Tape) tape;
    tape_init(&tape, &weights);
    loss_of(&tape, gradients.data);
    assert_succeeds(tape_reserve(&tape, &error));
    tape_backward(&tape, loss_of(&tape, gradients.data));
    g_autofree float *fixed = g_memdup2(weights.block.data, weights.size * sizeof *fixed);
    const float step = 0x1p-6F;
    for (const Parameter *p = weights.parameters; p < weights.parameters + weights.count; p++)
        for (size_t i = p->offset; i < p->offset + shape_size(p->shape); i++) {
            weights.block.data[i] = fixed[i] + step;
            double above = surrogate(&weights, fixed);
            weights.block.data[i] = fixed[i] - step;
            assert_near(gradients.data[i], (above - surrogate(&weights, fixed)) / (2 * step), 1e-5);
            weights.block.data[i] = fixed[i];
        }
    floats_clear(&gradients);
    weights_clear(&weights);
}

static void only_unused_codes_move_and_they_go_where_none_is(void **state G_GNUC_UNUSED)
{
    const float rows[] = {0, 0, 0, 5, 0, 9};
    float codes[] = {100, 0, 5};
    codes_seed(codes, 3, 1, rows, 6, false, &(Random){1});
    assert_memory_equal(codes, ((float[]){9, 0, 5}), sizeof codes);
    float fresh[] = {1, 4, 8};
    codes_seed(fresh, 3, 1, rows, 6, true, &(Random){1});
    assert_near(fresh[0] + fresh[1] + fresh[2], 14, 0);
    assert_near(fresh[0] * fresh[1] * fresh[2], 0, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_gradient_is_that_of_the_straight_through_loss),
        cmocka_unit_test(only_unused_codes_move_and_they_go_where_none_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
