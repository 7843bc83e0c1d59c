#include "core/evaluate/vigil.h"

#include <glib.h>
#include <stdlib.h>

#include "core/base/order.h"

/* Any number of series at one time count for no more than this many, since they share shocks. */
#define MOST_WITNESSES 3.0
/* The errors of successive steps overlap more, the longer their lead: each is worth lead to this power. */
#define OVERLAP (-0.75)
/* Of outcomes at a time that others have spoken for already. */
#define LATE_WORTH 0.1
/* History that is posted at once is most likely there to be forecast with `as_of`, by this very version. */
#define LEAST_ARRIVALS 3
#define LEAST_STEPS 16
#define CALM_WAITS 8
#define MOST_DOUBLINGS 20
#define OVERCAUTIOUS 0.6
/* The mean error under a true 80% band, in its units: the same for normal and for Laplace errors. */
#define BANDED_PROMISE 0.62
#define BANDED_TOLERANCE 1.4
/* Plain errors also rise in a busy season, or as a series grows. */
#define PLAIN_TOLERANCE 2

/* A version that was trained soon after a change has calibrated its bands on the change itself. Errors far
 * below their promise show that, and that a training could now do better. */
bool vigil_is_unsettled(const Vigil *vigil)
{
    return vigil_is_drifting(vigil) || (vigil->calls > 0 && live_error_ratio(&vigil->banded) < OVERCAUTIOUS);
}

Vigil vigil_succeed(const Vigil *earlier)
{
    return (Vigil){.calls = vigil_is_unsettled(earlier) ? earlier->calls : 0};
}

static int compare_outcomes(const void *left, const void *right)
{
    const BandOutcome *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->lead, b->lead);
}

/* A band without width has no scale to stretch or to measure in. Returns how many are left. */
static size_t keep_telling(BandOutcome *outcomes, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (outcomes[i].high > outcomes[i].low && isfinite(outcomes[i].actual))
            outcomes[kept++] = outcomes[i];
    return kept;
}

/* How many independent errors these outcomes of one time, sorted by lead, are worth. */
static double worth_of(const BandOutcome *outcomes, size_t count)
{
    double leads = 0, mean_lead = 0;
    for (size_t i = 0; i < count; i++) {
        leads += i == 0 || outcomes[i].lead != outcomes[i - 1].lead;
        mean_lead += (double)outcomes[i].lead / (double)count;
    }
    double series = (double)count / leads;
    return series / (1 + (series - 1) / MOST_WITNESSES) * pow(mean_lead, OVERLAP);
}

static void add_errors(Vigil *vigil, const BandOutcome *outcomes, size_t count, double worth)
{
    double banded = 0, plain = 0, known = 0;
    for (const BandOutcome *outcome = outcomes; outcome < outcomes + count; outcome++) {
        banded += fmin(band_outcome_ratio(outcome) / BANDED_PROMISE, LIVE_ERROR_LARGEST);
        if (outcome->usual > 0) {
            plain += fmin(fabs(outcome->actual - outcome->median) / outcome->usual, LIVE_ERROR_LARGEST);
            known++;
        }
    }
    live_error_add(&vigil->banded, banded / (double)count, worth, BANDED_TOLERANCE);
    if (known > 0)
        live_error_add(&vigil->plain, plain / known, worth * known / (double)count, PLAIN_TOLERANCE);
}

static void observe_step(Vigil *vigil, const BandOutcome *outcomes, size_t count)
{
    bool is_late = vigil->longest_lead && outcomes->time <= vigil->newest;
    double share = is_late ? LATE_WORTH : 1, worth = share * worth_of(outcomes, count);
    coverage_tally_add(&vigil->coverage.pooled, outcomes, count, worth);
    add_errors(vigil, outcomes, count, worth);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t group = widening_group(outcomes[first].lead);
        while (end < count && widening_group(outcomes[end].lead) == group)
            end++;
        coverage_tally_add(&vigil->coverage.groups[group], outcomes + first, end - first,
                           share * worth_of(outcomes + first, end - first));
    }
    vigil->newest = is_late ? vigil->newest : outcomes->time;
    vigil->steps += !is_late;
    vigil->longest_lead = MAX(vigil->longest_lead, outcomes[count - 1].lead);
}

/* Each call in a row waits for twice as many new steps. So trainings that do not help grow rare, and one that
 * came too early to learn the change is followed by one that has more to learn from. */
static uint64_t steps_to_wait(const Vigil *vigil)
{
    return MAX(vigil->longest_lead, LEAST_STEPS) << MIN(vigil->calls, MOST_DOUBLINGS);
}

bool vigil_is_overdue(const Vigil *vigil)
{
    return vigil_is_unsettled(vigil) && vigil->steps >= steps_to_wait(vigil);
}

static bool calls_for_training(Vigil *vigil)
{
    if (!vigil_is_unsettled(vigil) && vigil->steps > CALM_WAITS * steps_to_wait(vigil))
        vigil->calls = 0;
    if (!vigil_is_overdue(vigil) || vigil->arrivals < LEAST_ARRIVALS)
        return false;
    vigil->calls++;
    vigil->steps = vigil->arrivals = 0;
    return true;
}

bool vigil_observe(Vigil *vigil, BandOutcome *outcomes, size_t count)
{
    count = keep_telling(outcomes, count);
    if (count == 0)
        return false;
    qsort(outcomes, count, sizeof *outcomes, compare_outcomes);
    uint64_t steps = vigil->steps;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && outcomes[end].time == outcomes[first].time)
            end++;
        observe_step(vigil, outcomes + first, end - first);
    }
    vigil->arrivals += vigil->steps > steps;
    return calls_for_training(vigil);
}
