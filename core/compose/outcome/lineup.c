#include "core/compose/outcome/lineup.h"

#include "core/compose/spec/resolve.h"

#define DEFAULT_FOLDS 5

OutcomeFamily lineup_family(const Spec *spec)
{
    return isnan(spec->params[OUTCOME_FEATURES]) ? FAMILY_BLEND
                                                 : (OutcomeFamily)spec->params[OUTCOME_FEATURES];
}

size_t lineup_folds(const Spec *spec, size_t cases)
{
    size_t folds = isnan(spec->params[OUTCOME_FOLDS]) ? DEFAULT_FOLDS : (size_t)spec->params[OUTCOME_FOLDS];
    return MIN(folds, MAX(cases, 2));
}

/* 0 if it is not to run. A spec that hurries makes do with the first learner. */
static double share_of(const Spec *spec, const LearnerRow *row)
{
    OutcomeFamily family = lineup_family(spec);
    if (family == FAMILY_BLEND)
        return spec->hurries && row != outcome_learners ? 0 : row->share;
    return row->family != family ? 0 : row->share > 0 ? row->share : 1;
}

Lineup lineup_plan(const Spec *spec, OutcomeShape shape)
{
    Lineup lineup = {0};
    shape.params = spec->params;
    shape.folds = lineup_folds(spec, shape.cases);
    double seconds = resolve_fit_seconds(spec, shape.points), shares = 0;
    for (const LearnerRow *row = outcome_learners; row->learner; row++)
        shares += share_of(spec, row);
    for (const LearnerRow *row = outcome_learners; row->learner; row++) {
        double share = share_of(spec, row), left = fmax(seconds - lineup.cost.seconds, 0.01);
        if (share == 0)
            continue;
        shape.seconds = left * fmin(share / shares, 1);
        shares -= share;
        FitCost cost = row->learner->cost(&shape);
        bool affordable = lineup.count == 0 || cost.seconds <= 1.1 * left;
        lineup.entries[lineup.count++] = (LineupEntry){row->learner, shape, cost, affordable};
        if (affordable)
            lineup.cost = (FitCost){fmax(lineup.cost.bytes, cost.bytes), lineup.cost.seconds + cost.seconds};
    }
    return lineup;
}
