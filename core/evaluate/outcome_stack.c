#include "core/evaluate/outcome_stack.h"

#include <float.h>
#include <string.h>

#include "core/base/statistics.h"

/* The priors, as 1 over their variances. */
#define ALIKE_PRECISION 25.0 /* of a weight about the mean weight */
#define SUM_PRECISION 2.0    /* of their sum about 1 */
#define BIAS_PRECISION 0.1

enum { MOST_UNKNOWNS = OUTCOME_MOST_LEARNERS + OUTCOME_MOST_CLASSES, NEWTON_STEPS = 30, SWEEPS = 2000 };

/* The negative log posterior around one stack. The unknowns are the weights, then the biases. */
typedef struct {
    const StackInputs *inputs;
    size_t without, width, size;
    double variance; /* of a regression's errors */
    double gradient[MOST_UNKNOWNS];
    double *hessian; /* [size][size] */
} Posterior;

void outcome_stack_apply(const OutcomeStack *stack, const StackInputs *inputs, size_t position, double *out)
{
    size_t width = outcome_width(inputs->classes);
    for (size_t k = 0; k < width; k++) {
        out[k] = stack->biases[k];
        for (size_t m = 0; m < inputs->members; m++)
            out[k] += stack->weights[m] * inputs->outputs[m][position * width + k];
    }
}

/* Multiplies v[width] by the loss's second derivative in the outputs, whose expected values are `means`. */
static void curve(const Posterior *posterior, const double *means, double *v)
{
    double shared = dot_product(means, v, posterior->width);
    for (size_t k = 0; k < posterior->width; k++)
        v[k] = posterior->inputs->classes ? means[k] * (v[k] - shared) : v[k] / posterior->variance;
}

/* Adds that second derivative itself to the biases' block, which with many classes is most of the work. */
static void curve_biases(Posterior *posterior, const double *means)
{
    size_t members = posterior->inputs->members;
    bool classifies = posterior->inputs->classes > 0;
    for (size_t j = 0; j < posterior->width; j++) {
        double *row = posterior->hessian + (members + j) * posterior->size + members, mean = means[j];
        row[j] += classifies ? mean : 1 / posterior->variance;
        for (size_t k = 0; classifies && k < posterior->width; k++)
            row[k] -= mean * means[k];
    }
}

/* Adds to row[size] what by_output[width] comes to for each unknown. */
static void chain(const Posterior *posterior, size_t position, const double *by_output, double *row)
{
    const StackInputs *inputs = posterior->inputs;
    for (size_t k = 0; k < posterior->width; k++) {
        row[inputs->members + k] += by_output[k];
        for (size_t m = 0; m < inputs->members; m++)
            row[m] += by_output[k] * inputs->outputs[m][position * posterior->width + k];
    }
}

/* Fills chances[classes] and slopes[width], and returns the loss. The labels are blurred as if each class had
 * one more case, so that a few items that are told apart perfectly do not give certainty. */
static double class_loss(const StackInputs *inputs, const double *outputs, double label, double *chances,
                         double *slopes)
{
    size_t classes = inputs->classes, first = classes == 2;
    double loss = 0, count = (double)inputs->count;
    outcome_probabilities(outputs, classes, chances);
    for (size_t k = 0; k < classes; k++) {
        double target = (count * (label == (double)k) + 1) / (count + (double)classes);
        loss -= target * log(fmax(chances[k], DBL_MIN));
        if (k >= first)
            slopes[k - first] = chances[k] - target;
    }
    return loss;
}

static double add_case(Posterior *posterior, const OutcomeStack *stack, size_t position)
{
    const StackInputs *inputs = posterior->inputs;
    size_t width = posterior->width, first = inputs->classes == 2;
    double outputs[OUTCOME_MOST_CLASSES] = {0}, chances[OUTCOME_MOST_CLASSES] = {0},
           v[OUTCOME_MOST_CLASSES] = {0};
    double label = inputs->labels[position], loss;
    outcome_stack_apply(stack, inputs, position, outputs);
    if (inputs->classes) {
        loss = class_loss(inputs, outputs, label, chances, v);
    } else {
        v[0] = (outputs[0] - label) / posterior->variance;
        loss = v[0] * (outputs[0] - label) / 2;
    }
    chain(posterior, position, v, posterior->gradient);
    for (size_t m = 0; m < inputs->members; m++) {
        for (size_t k = 0; k < width; k++)
            v[k] = inputs->outputs[m][position * width + k];
        curve(posterior, chances + first, v);
        chain(posterior, position, v, posterior->hessian + m * posterior->size);
    }
    curve_biases(posterior, chances + first);
    return loss;
}

/* Sets the derivatives to the prior's. */
static double start_with_prior(Posterior *posterior, const OutcomeStack *stack)
{
    size_t members = posterior->inputs->members, size = posterior->size;
    memset(posterior->hessian, 0, size * size * sizeof *posterior->hessian);
    double sum = 0;
    for (size_t m = 0; m < members; m++)
        sum += stack->weights[m];
    double value = SUM_PRECISION * (sum - 1) * (sum - 1);
    for (size_t m = 0; m < members; m++) {
        double apart = stack->weights[m] - sum / (double)members;
        value += ALIKE_PRECISION * apart * apart;
        posterior->gradient[m] = ALIKE_PRECISION * apart + SUM_PRECISION * (sum - 1);
        for (size_t n = 0; n < members; n++)
            posterior->hessian[m * size + n] =
                ALIKE_PRECISION * ((m == n) - 1 / (double)members) + SUM_PRECISION;
    }
    for (size_t u = members; u < size; u++) {
        double bias = stack->biases[u - members];
        value += BIAS_PRECISION * bias * bias;
        posterior->gradient[u] = BIAS_PRECISION * bias;
        posterior->hessian[u * size + u] = BIAS_PRECISION;
    }
    return value / 2;
}

static double expand(Posterior *posterior, const OutcomeStack *stack)
{
    double value = start_with_prior(posterior, stack);
    for (size_t c = 0; c < posterior->inputs->count; c++)
        if (posterior->inputs->folds[c] != posterior->without)
            value += add_case(posterior, stack, c);
    size_t members = posterior->inputs->members, size = posterior->size;
    for (size_t m = 0; m < members; m++)
        for (size_t u = members; u < size; u++)
            posterior->hessian[u * size + m] = posterior->hessian[m * size + u];
    return value;
}

/* The Newton step that leaves no weight negative, by coordinate descent. */
static void find_step(const Posterior *posterior, const OutcomeStack *stack, double *step)
{
    size_t size = posterior->size;
    for (size_t sweep = 0, moving = 1; sweep < SWEEPS && moving; sweep++) {
        moving = 0;
        for (size_t u = 0; u < size; u++) {
            const double *row = posterior->hessian + u * size;
            double next = step[u] - (posterior->gradient[u] + dot_product(row, step, size)) / row[u];
            if (u < posterior->inputs->members)
                next = fmax(next, -stack->weights[u]);
            moving += fabs(next - step[u]) > 1e-8;
            step[u] = next;
        }
    }
}

static OutcomeStack moved(const Posterior *posterior, OutcomeStack stack, const double *step, double length)
{
    size_t members = posterior->inputs->members;
    for (size_t m = 0; m < members; m++)
        stack.weights[m] += length * step[m];
    for (size_t k = 0; k < posterior->width; k++)
        stack.biases[k] += length * step[members + k];
    return stack;
}

/* That of the best member. */
static double error_variance(const StackInputs *inputs, size_t without)
{
    double least = 1;
    for (size_t m = 0; m < inputs->members; m++) {
        double squares = 0, count = 0;
        for (size_t c = 0; c < inputs->count; c++) {
            squares += inputs->folds[c] == without ? 0 : pow(inputs->outputs[m][c] - inputs->labels[c], 2);
            count += inputs->folds[c] != without;
        }
        least = fmin(least, squares / count);
    }
    return fmax(least, 1e-8);
}

OutcomeStack outcome_stack_fit(const StackInputs *inputs, size_t without)
{
    size_t width = outcome_width(inputs->classes), size = inputs->members + width;
    g_autofree double *hessian = g_new(double, size *size);
    Posterior posterior = {inputs,
                           without,
                           width,
                           size,
                           inputs->classes ? 1 : error_variance(inputs, without),
                           .hessian = hessian};
    OutcomeStack stack = {0};
    for (size_t m = 0; m < inputs->members; m++)
        stack.weights[m] = 1 / (double)inputs->members;
    double value = expand(&posterior, &stack);
    for (size_t round = 0; round < NEWTON_STEPS; round++) {
        double step[MOST_UNKNOWNS] = {0}, next_value = INFINITY;
        find_step(&posterior, &stack, step);
        if (-dot_product(step, posterior.gradient, size) < 1e-4)
            break;
        OutcomeStack next = stack;
        for (int halvings = 0; halvings < 30 && !(next_value < value); halvings++) {
            next = moved(&posterior, stack, step, ldexp(1, -halvings));
            next_value = expand(&posterior, &next);
        }
        if (!(next_value < value))
            break;
        stack = next;
        value = next_value;
    }
    return stack;
}
