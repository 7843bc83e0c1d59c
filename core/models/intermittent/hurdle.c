#include "core/models/intermittent/hurdle.h"

#include "core/base/statistics.h"

/* In logs: what a series unlike any in training can be moved by. */
#define LARGEST_CORRECTION 3
#define LARGEST_INPUT 8

/* The positions of the inputs, which saved models depend on. */
enum {
    ONE,
    DISTANCE,
    ODDS,
    SHARED_ODDS,
    OWN_ODDS,
    SHARED_AMOUNT,
    OWN_AMOUNT,
    SILENCE,
    SILENCE_FAR,
    YOUTH,
    YOUTH_FAR,
    FEW_SALES,
    COUNT_SIZE,
    SPREAD,
    ODDS_FAR,
    NEXT_ODDS,
    RECENT_ODDS,
    RECENT_ODDS_FAR = RECENT_ODDS + HISTORY_RATES,
    RECENT_AMOUNT = RECENT_ODDS_FAR + HISTORY_RATES,
    RECENT_AMOUNT_FAR = RECENT_AMOUNT + HISTORY_RATES,
    INPUTS = RECENT_AMOUNT_FAR + HISTORY_RATES,
};
_Static_assert(INPUTS == REGRESSION_WIDTH, "every weight has an input");

const Hurdle hurdle_prior = {
    .chance = {[RECENT_ODDS + 1] = 0.15, [RECENT_ODDS + 2] = 0.4, [RECENT_ODDS + 3] = 0.4},
    .amount = {[RECENT_AMOUNT + 1] = 0.15, [RECENT_AMOUNT + 2] = 0.4, [RECENT_AMOUNT + 3] = 0.4},
};

static double logit(double chance)
{
    return log(chance / (1 - chance));
}

static double within(double value, double limit)
{
    return CLAMP(value, -limit, limit);
}

void hurdle_case(const History *history, int64_t index, size_t horizon, HurdleCase *out)
{
    Usual shared = history_usual(history, index, 0);
    Usual usual = history_usual(history, index, history->settings->season_count);
    double ahead = (double)(index - history->first) - (double)history->count + 1;
    double distance = fmin(log(ahead) / log((double)MAX(horizon, 8)), 1) * 2 - 1;
    double gain = CLAMP(history->spread, 1e-14, 1), *inputs = out->inputs;
    out->log_odds = logit(usual.chance);
    out->amount = history->amount * usual.factor;
    out->spread = history->spread;
    out->gain = gain;

    inputs[ONE] = 1;
    inputs[DISTANCE] = distance;
    inputs[ODDS] = logit(history->chance);
    inputs[SHARED_ODDS] = logit(shared.chance) - inputs[ODDS];
    inputs[OWN_ODDS] = out->log_odds - inputs[SHARED_ODDS] - inputs[ODDS];
    inputs[SHARED_AMOUNT] = within(log(shared.factor) / gain, LARGEST_INPUT);
    inputs[OWN_AMOUNT] = within(log(usual.factor / shared.factor) / gain, LARGEST_INPUT);
    inputs[SILENCE] = log1p(history->since_last * history->sales / history->since_first);
    inputs[YOUTH] =
        log((history->present + 1 / history->chance) / (history->since_first + 1 / history->chance));
    inputs[FEW_SALES] = 2 / sqrt(history->sales);
    inputs[COUNT_SIZE] = history->whole ? fmin(log(history->amount), 4) : 0;
    inputs[SPREAD] = log(fmax(history->spread, 0.1) / 0.7);
    inputs[SILENCE_FAR] = inputs[SILENCE] * distance;
    inputs[YOUTH_FAR] = inputs[YOUTH] * distance;
    inputs[ODDS_FAR] = inputs[ODDS] * distance;
    inputs[NEXT_ODDS] = history->log_odds[0] / ahead;
    for (size_t r = 0; r < HISTORY_RATES; r++) {
        inputs[RECENT_ODDS + r] = history->log_odds[r];
        inputs[RECENT_ODDS_FAR + r] = history->log_odds[r] * distance;
        inputs[RECENT_AMOUNT + r] = within(history->log_amounts[r] / gain, LARGEST_INPUT);
        inputs[RECENT_AMOUNT_FAR + r] = inputs[RECENT_AMOUNT + r] * distance;
    }
}

double hurdle_amount_factor(const Hurdle *hurdle, const HurdleCase *step)
{
    return exp(within(step->gain * dot_product(hurdle->amount, step->inputs, INPUTS), LARGEST_CORRECTION));
}

Demand hurdle_demand(const Hurdle *hurdle, const History *history, int64_t index, size_t horizon)
{
    HurdleCase step;
    hurdle_case(history, index, horizon, &step);
    double log_odds = step.log_odds + dot_product(hurdle->chance, step.inputs, INPUTS);
    double amount = fmax(step.amount * hurdle_amount_factor(hurdle, &step), history->floor);
    double widening = exp(within(dot_product(hurdle->variance, step.inputs, INPUTS), LARGEST_CORRECTION) / 2);
    return (Demand){history->steady ? 1 : 1 / (1 + exp(-log_odds)), history->floor + amount,
                    amount * step.spread * widening, history->whole};
}
