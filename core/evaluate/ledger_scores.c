#include "core/evaluate/ledger_scores.h"

#include "core/base/statistics.h"

#define ROUNDING 1e-12 /* an actual this near a band's edge, relative to its size, is on it */
#define MOST_SEVERITY 1000

void ledger_tally_add(LedgerTally *tally, const LedgerEntry *entry)
{
    scores_add(&tally->scores, &entry->forecast, entry->actual, entry->scale);
    tally->excess += entry->forecast.knots[MARGINAL_MEDIAN] - entry->actual;
    tally->replayed += entry->replayed;
}

void ledger_tally_merge(LedgerTally *tally, const LedgerTally *other)
{
    Scores *to = &tally->scores;
    const Scores *from = &other->scores;
    to->count += from->count;
    to->covered += from->covered;
    to->absolute += from->absolute;
    to->squared += from->squared;
    to->pinball += from->pinball;
    to->size += from->size;
    to->scaled += from->scaled;
    to->scaled_count += from->scaled_count;
    tally->excess += other->excess;
    tally->replayed += other->replayed;
}

LedgerScores ledger_tally_scores(const LedgerTally *tally)
{
    const Scores *sums = &tally->scores;
    return (LedgerScores){.mae = sums->absolute / sums->count,
                          .mase = sums->scaled / sums->scaled_count,
                          .wql = sums->size > 0 ? sums->pinball / sums->size : NAN,
                          .bias = tally->excess / sums->count,
                          .coverage = sums->covered / sums->count};
}

static double promised(const json_t *report, const char *name)
{
    const json_t *score = json_object_get(json_object_get(report, "model"), name);
    return json_is_number(score) ? json_number_value(score) : NAN;
}

LedgerScores ledger_promised_scores(const json_t *report)
{
    return (LedgerScores){promised(report, "mae"), promised(report, "mase"), promised(report, "wql"), NAN,
                          promised(report, "coverage")};
}

json_t *ledger_tally_to_json(const LedgerTally *tally)
{
    LedgerScores scores = ledger_tally_scores(tally);
    return json_pack("{sI sI so so so so so}", "points", (json_int_t)tally->scores.count, "replayed",
                     (json_int_t)tally->replayed, "mae", score_to_json(scores.mae), "mase",
                     score_to_json(scores.mase), "wql", score_to_json(scores.wql), "bias",
                     score_to_json(scores.bias), "coverage", score_to_json(scores.coverage));
}

double ledger_band_score(double level)
{
    return normal_score((1 + level) / 2);
}

LedgerVerdict ledger_judge(const LedgerEntry *entry, double score)
{
    const Marginal *forecast = &entry->forecast;
    Bounds bounds = {forecast->knots[0], forecast->knots[MARGINAL_KNOTS - 1]};
    LedgerVerdict verdict = {marginal_quantile(forecast, bounds, -score), forecast->knots[MARGINAL_MEDIAN],
                             .high = marginal_quantile(forecast, bounds, score)};
    double miss = fabs(entry->actual - verdict.median), rounding = ROUNDING * (miss + fabs(verdict.median));
    double reach = fabs((entry->actual > verdict.median ? verdict.high : verdict.low) - verdict.median);
    /* A band of no width, as of a count that is nearly always 0, is measured by the series' usual change. */
    if (miss - reach > rounding)
        verdict.severity =
            fmin(1 + (miss - reach) / (reach > rounding ? reach : entry->scale), MOST_SEVERITY);
    else
        verdict.severity = reach > 0 ? fmin(miss / reach, 1) : 0;
    return verdict;
}
