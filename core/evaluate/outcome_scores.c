#include "core/evaluate/outcome_scores.h"

#include <float.h>
#include <string.h>

#include "core/base/statistics.h"

double outcome_auroc(const double *scores, size_t stride, const double *labels, double positive, size_t count)
{
    g_autofree double *sorted = g_new(double, count + 1);
    size_t positives = 0, others = count;
    for (size_t c = 0; c < count; c++)
        sorted[labels[c] == positive ? positives++ : --others] = scores[c * stride];
    if (positives == 0 || positives == count)
        return NAN;
    sort_doubles(sorted, positives);
    sort_doubles(sorted + positives, count - positives);
    double wins = 0;
    for (size_t p = 0, below = positives, through = positives; p < positives; p++) {
        while (below < count && sorted[below] < sorted[p])
            below++;
        while (through < count && sorted[through] <= sorted[p])
            through++;
        wins += (double)(below + through - 2 * positives) / 2;
    }
    return wins / (double)positives / (double)(count - positives);
}

void outcome_probabilities(const double *outputs, size_t classes, double *probabilities)
{
    if (classes == 2) {
        probabilities[0] = 1 / (1 + exp(outputs[0]));
        probabilities[1] = 1 / (1 + exp(-outputs[0]));
    } else {
        softmax(outputs, classes, probabilities);
    }
}

double outcome_loss(const double *outputs, size_t classes, double label)
{
    if (!classes)
        return (outputs[0] - label) * (outputs[0] - label);
    double probabilities[OUTCOME_MOST_CLASSES] = {0};
    outcome_probabilities(outputs, classes, probabilities);
    return -log(fmax(probabilities[(size_t)label], DBL_MIN));
}

void outcome_constant(const double *labels, size_t count, size_t classes, double *outputs)
{
    double tally[OUTCOME_MOST_CLASSES] = {0};
    for (size_t c = 0; c < count; c++)
        tally[classes ? (size_t)labels[c] : 0] += classes ? 1 : labels[c];
    for (size_t k = 0; k < classes; k++)
        tally[k] = log(fmax(tally[k], 0.5));
    if (classes > 2)
        memcpy(outputs, tally, classes * sizeof *outputs);
    else
        outputs[0] = classes ? tally[1] - tally[0] : tally[0] / (double)count;
}

/* Of three or more classes, the mean over those that occur of each one's against the rest. */
static double mean_auroc(const double *probabilities, const double *labels, size_t count, size_t classes)
{
    double sum = 0, terms = 0;
    for (size_t k = classes == 2; k < classes; k++) {
        double area = outcome_auroc(probabilities + k, classes, labels, (double)k, count);
        sum += isnan(area) ? 0 : area;
        terms += !isnan(area);
    }
    return sum / terms;
}

static json_t *class_scores(const double *outputs, const double *labels, size_t count, size_t classes)
{
    g_autofree double *probabilities = g_new0(double, (count + 1) * classes);
    double loss = 0, brier = 0, right = 0, cases = (double)count;
    for (size_t c = 0; c < count; c++) {
        const double *own = outputs + c * outcome_width(classes);
        double *row = probabilities + c * classes;
        outcome_probabilities(own, classes, row);
        size_t likeliest = 0;
        for (size_t k = 0; k < classes; k++) {
            likeliest = row[k] > row[likeliest] ? k : likeliest;
            brier += pow(row[k] - (labels[c] == (double)k), 2) / (classes == 2 ? 2 : 1);
        }
        loss += outcome_loss(own, classes, labels[c]);
        right += labels[c] == (double)likeliest;
    }
    return json_pack("{so? so? so? so?}", "auroc",
                     json_real(mean_auroc(probabilities, labels, count, classes)), "log_loss",
                     json_real(loss / cases), "brier", json_real(brier / cases), "accuracy",
                     json_real(right / cases));
}

json_t *outcome_scores(const double *outputs, const double *labels, size_t count, size_t classes,
                       double scale)
{
    if (classes)
        return class_scores(outputs, labels, count, classes);
    double absolute = 0, squares = 0;
    for (size_t c = 0; c < count; c++) {
        absolute += fabs(outputs[c] - labels[c]) / (double)count;
        squares += outcome_loss(&outputs[c], 0, labels[c]) / (double)count;
    }
    return json_pack("{so? so?}", "mae", json_real(scale * absolute), "rmse",
                     json_real(scale * sqrt(squares)));
}
