#include "core/models/outcome/table_loss.h"

#include "core/models/outcome/learner.h"

#define LEAST_CURVATURE 1e-6F

static float log_sum_exp(const float *margins, size_t count)
{
    float top = margins[0], sum = 0;
    for (size_t k = 1; k < count; k++)
        top = MAX(top, margins[k]);
    for (size_t k = 0; k < count; k++)
        sum += expf(margins[k] - top);
    return top + logf(sum);
}

static void squared_slopes(const float *margins, size_t outputs, float label, float *gradients,
                           float *curvatures)
{
    (void)outputs;
    *gradients = *margins - label;
    *curvatures = 1;
}

static void class_slopes(const float *margins, size_t outputs, float label, float *gradients,
                         float *curvatures)
{
    float total = outputs > 1 ? log_sum_exp(margins, outputs) : 0;
    for (size_t o = 0; o < outputs; o++) {
        float chance = outputs > 1 ? expf(margins[o] - total) : 1 / (1 + expf(-margins[o]));
        gradients[o] = chance - table_target(label, o, outputs);
        curvatures[o] = MAX(chance * (1 - chance), LEAST_CURVATURE);
    }
}

TableSlopes table_slopes(size_t classes)
{
    return classes ? class_slopes : squared_slopes;
}

void table_prior(size_t classes, const Examples *examples, float *margins)
{
    size_t outputs = outcome_width(classes);
    double count = (double)examples->count;
    for (size_t o = 0; o < outputs; o++) {
        double sum = 0;
        for (size_t r = 0; r < examples->count; r++)
            sum += table_target(examples->targets[r], o, outputs);
        margins[o] =
            (float)(classes ? log((sum + 0.5) / (classes == 2 ? count - sum + 0.5 : count)) : sum / count);
    }
}

double table_loss(size_t classes, const Examples *examples, const float *margins)
{
    double sum = 0;
    for (size_t r = 0; r < examples->count; r++, margins += outcome_width(classes)) {
        float label = examples->targets[r];
        if (classes == 0)
            sum += (*margins - label) * (*margins - label) / 2;
        else if (classes == 2)
            sum += log_sum_exp((const float[]){0, *margins}, 2) - label * *margins;
        else
            sum += log_sum_exp(margins, classes) - margins[(size_t)label];
    }
    return sum;
}
