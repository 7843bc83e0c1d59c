#include "core/models/outcome/case_steps.h"

#include "core/base/statistics.h"
#include "core/tensor/kernels.h"

enum { SAMPLED_CASES = 1024, SAMPLED_POINTS = 4 };
#define COVERED_SHARE 0.9 /* of the cases, whose whole span the steps cover */
#define NO_VALUE INT16_MIN
#define VALUE_UNIT 4096.0
#define KNEE 1.5
#define FARTHEST 6.0
#define FADING 6.0F /* the logarithm of a value's freshness falls this far over all the steps */

static double time_between(int64_t earlier, int64_t later)
{
    return (double)((uint64_t)later - (uint64_t)earlier);
}

/* The time from the case's first point to its end, and the least between two points of one field. */
static void measure_case(const FieldChoice *choice, const Case *of, double *span, double *gap)
{
    *span = 0;
    *gap = INFINITY;
    for (size_t f = 0; f < choice->count; f++) {
        Chart chart = case_chart_in_span(of, choice->fields[f]);
        if (chart.count)
            *span = fmax(*span, time_between(chart.times[0], of->end));
        for (size_t k = 1; k < chart.count; k++)
            *gap = fmin(*gap, time_between(chart.times[k - 1], chart.times[k]));
    }
}

bool case_steps_choose(CaseSteps *plan, const Cases *cases, size_t most_steps, GError **error)
{
    if (!field_choice_make(&plan->choice, cases, CASE_MOST_FIELDS, error))
        return false;
    double spans[SAMPLED_CASES], gaps[SAMPLED_CASES];
    size_t sampled = MIN(cases->count, SAMPLED_CASES), span_count = 0, gap_count = 0;
    for (size_t k = 0; k < sampled; k++) {
        measure_case(&plan->choice, &cases->cases[k * cases->count / sampled], &spans[span_count],
                     &gaps[gap_count]);
        span_count += spans[span_count] > 0;
        gap_count += isfinite(gaps[gap_count]) != 0;
    }
    sort_doubles(gaps, gap_count);
    double span = span_count ? quantile_of(spans, span_count, COVERED_SHARE) : 0;
    double gap = gap_count ? fmax(gaps[gap_count / 2], 1) : 1, points = round(span / gap) + 1;
    double together = ceil(points / (double)most_steps);
    plan->length = together * gap;
    plan->slack = gap / 2;
    plan->steps = (size_t)fmin(ceil(points / together), (double)most_steps);
    return true;
}

void case_steps_transfer(Archive *archive, CaseSteps *plan, size_t fields)
{
    field_choice_transfer(archive, &plan->choice, fields);
    archive_size(archive, &plan->steps, CASE_MOST_STEPS);
    ARCHIVE_VALUE(archive, plan->length);
    ARCHIVE_VALUE(archive, plan->slack);
    archive_require(archive, plan->choice.count > 0 && plan->choice.count <= CASE_MOST_FIELDS &&
                                 plan->steps > 0 && plan->length >= 1 && plan->slack >= 0);
}

/* As a normal distribution's deviation, from the nearest quantile that differs from the median. */
static double spread_toward(const double *sorted, size_t count, double side)
{
    static const double reaches[] = {0.4, 0.49, 0.5}, scores[] = {1.28, 2.33, 3};
    for (size_t i = 0; i < G_N_ELEMENTS(reaches); i++) {
        double distance = fabs(sorted_quantile(sorted, count, 0.5 + side * reaches[i]) - sorted[count / 2]);
        if (isnormal(distance))
            return distance / scores[i];
    }
    return 0;
}

static FieldScale scale_of(double *values, size_t count)
{
    if (count == 0)
        return (FieldScale){0};
    sort_doubles(values, count);
    double below = spread_toward(values, count, -1), above = spread_toward(values, count, 1);
    double either = below + above > 0 ? fmax(below, above) : fmax(fabs(values[0]), 1);
    return (FieldScale){values[count / 2], below > 0 ? below : either, above > 0 ? above : either};
}

void case_steps_learn(const CaseSteps *plan, const Cases *cases, const size_t *positions, size_t count,
                      FieldScale *scales)
{
    double values[SAMPLED_CASES * SAMPLED_POINTS];
    for (size_t f = 0; f < plan->choice.count; f++) {
        Random random = {f};
        size_t found = 0;
        for (size_t k = 0; k < count && found + SAMPLED_POINTS <= G_N_ELEMENTS(values); k++) {
            const Chart *chart = &cases->cases[positions[k]].charts[plan->choice.fields[f]];
            for (size_t i = 0; i < MIN(chart->count, SAMPLED_POINTS); i++)
                values[found++] =
                    chart->values[chart->count > SAMPLED_POINTS ? random_below(&random, chart->count) : i];
        }
        scales[f] = scale_of(values, found);
    }
}

/* Linear near the centre and logarithmic far from it. */
static StepValue scaled(FieldScale scale, double value)
{
    double score = (value - scale.centre) / (value < scale.centre ? scale.below : scale.above);
    return (StepValue)lrint(VALUE_UNIT * fmin(fmax(KNEE * asinh(score / KNEE), -FARTHEST), FARTHEST));
}

static void lay_chart(const CaseSteps *plan, FieldScale scale, const Chart *chart, int64_t end,
                      StepValue *out)
{
    double sums[CASE_MOST_STEPS] = {0}, counts[CASE_MOST_STEPS] = {0}, last = (double)plan->steps - 1;
    for (size_t k = chart->count; k-- > 0 && scale.above > 0;) {
        double back = floor((time_between(chart->times[k], end) + plan->slack) / plan->length);
        if (back > last && counts[0] > 0)
            break;
        size_t t = (size_t)fmax(last - back, 0);
        sums[t] += chart->values[k];
        counts[t]++;
    }
    for (size_t t = 0; t < plan->steps; t++)
        out[t * plan->choice.count] =
            counts[t] > 0 ? scaled(scale, sums[t] / counts[t]) : (StepValue)NO_VALUE;
}

void case_steps_lay(const CaseSteps *plan, const FieldScale *scales, const Case *of, StepValue *out)
{
    for (size_t f = 0; f < plan->choice.count; f++)
        lay_chart(plan, scales[f], &of->charts[plan->choice.fields[f]], of->end, out + f);
}

static Dropout mask_of(float share, Random *random)
{
    return (Dropout){share > 0 ? (uint32_t)random_next(random) : 0, (uint32_t)(share * 0x1p32), 1};
}

VECTORISED void case_steps_expand(const CaseSteps *plan, const StepValue *values, Hiding hiding, float *out,
                                  size_t stride)
{
    size_t fields = plan->choice.count;
    Dropout of_fields = mask_of(hiding.fields, hiding.random),
            of_points = mask_of(hiding.points, hiding.random);
    float shown[CASE_MOST_FIELDS], held[CASE_MOST_FIELDS] = {0}, fresh[CASE_MOST_FIELDS] = {0};
    float fading = expf(-FADING / (float)plan->steps);
    for (size_t f = 0; f < fields; f++)
        shown[f] = dropout_factor(of_fields, f);
    for (size_t t = 0; t < plan->steps; t++, values += fields, out += stride) {
#pragma omp simd
        for (size_t f = 0; f < fields; f++) {
            float seen = (values[f] == NO_VALUE ? 0 : shown[f]) * dropout_factor(of_points, t * fields + f);
            held[f] += seen * ((float)values[f] / (float)VALUE_UNIT - held[f]);
            fresh[f] = seen + (1 - seen) * fading * fresh[f];
            out[STEP_VALUE * fields + f] = held[f];
            out[STEP_DISTANCE * fields + f] = fabsf(held[f]);
            out[STEP_SEEN * fields + f] = seen;
            out[STEP_FRESH * fields + f] = fresh[f];
        }
        out[STEP_BLOCKS * fields] = (float)(t + 1) / (float)plan->steps;
    }
}
