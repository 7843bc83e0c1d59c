#include "core/models/ets/mixture.h"

#include <string.h>

#include "core/models/ets/cycle.h"
#include "core/models/ets/estimate.h"

#define FORM_COUNT ((size_t)ERROR_FORMS * TREND_FORMS * SEASON_FORMS)
/* Akaike's weights have 2 here. They judge one step ahead, and are too sure of themselves for longer
 * horizons. */
#define TEMPERATURE 4
#define LEAST_WEIGHT 0.02

typedef struct {
    const Menu *menu;
    Stretch series; /* framed */
    size_t present;
    bool is_positive;
    Mixture *mixture;
    double scores[FORM_COUNT]; /* AICc; infinite for a form that was not fitted */
    Estimate estimates[FORM_COUNT];
} Contest;

static Form form_numbered(const Mixture *mixture, size_t number, size_t period)
{
    Form form = {number % ERROR_FORMS, number / ERROR_FORMS % TREND_FORMS, number / ERROR_FORMS / TREND_FORMS,
                 1, NULL};
    if (form.season != SEASON_NONE) {
        form.period = period;
        form.indices = mixture->indices + (form.season == SEASON_MULTIPLIED ? period : 0);
    }
    return form;
}

static double corrected_aic(const Form *form, double deviance, size_t present)
{
    double freedom = (double)form_freedom(form), spare = fmax((double)present - freedom - 1, 1);
    return deviance + 2 * freedom + 2 * freedom * (freedom + 1) / spare;
}

static bool is_allowed(const Contest *contest, const Form *form)
{
    const Menu *menu = contest->menu;
    if (!(menu->errors >> form->error & menu->trends >> form->trend & menu->seasons >> form->season & 1))
        return false;
    if (!contest->is_positive && (form->error == ERROR_MULTIPLIED || form->season == SEASON_MULTIPLIED))
        return false;
    if (form->season != SEASON_NONE && form->period < 2)
        return false;
    bool is_simplest = form->trend == TREND_NONE && form->season == SEASON_NONE;
    return is_simplest || contest->present > form_freedom(form) + 1;
}

static void enter_forms(Contest *contest, size_t period)
{
    for (size_t number = 0; number < FORM_COUNT; number++) {
        Form form = form_numbered(contest->mixture, number, period);
        contest->scores[number] = INFINITY;
        if (!is_allowed(contest, &form))
            continue;
        bool has_twin = form.error == ERROR_MULTIPLIED && isfinite(contest->scores[number - 1]);
        contest->estimates[number] =
            estimate_form(&form, contest->series, has_twin ? &contest->estimates[number - 1] : NULL);
        contest->scores[number] = corrected_aic(&form, contest->estimates[number].deviance, contest->present);
    }
}

/* The AICc of ETS(A,N,A) with this period. */
static double score_period(const Contest *contest, size_t period)
{
    Form form = {ERROR_ADDED, TREND_NONE, SEASON_ADDED, period, contest->mixture->indices};
    cycle_estimate(contest->series, period, false, CYCLE_EARLIEST, contest->mixture->indices);
    return corrected_aic(&form, estimate_form(&form, contest->series, NULL).deviance, contest->present);
}

/* 1 if the series is too short for any. */
static size_t choose_period(const Contest *contest)
{
    const Menu *menu = contest->menu;
    size_t best = 1;
    double least = INFINITY;
    for (const size_t *period = menu->periods; period < menu->periods + menu->period_count; period++) {
        if (!cycle_is_possible(contest->series, *period))
            continue;
        double score = menu->period_count > 1 ? score_period(contest, *period) : 0;
        if (score < least) {
            least = score;
            best = *period;
        }
    }
    return best;
}

/* The best form numbered below `end`. */
static size_t find_best(const Contest *contest, size_t end)
{
    size_t best = 0;
    for (size_t number = 1; number < end; number++)
        best = contest->scores[number] < contest->scores[best] ? number : best;
    return best;
}

static bool choose_members(Contest *contest)
{
    const size_t without_ratios = (size_t)ERROR_FORMS * TREND_FORMS * SEASON_MULTIPLIED;
    size_t count = contest->menu->members, best = find_best(contest, FORM_COUNT);
    double least = contest->scores[best];
    bool has_reserve = false;
    for (size_t k = 0; k < count; k++) {
        best = find_best(contest, FORM_COUNT);
        double weight = exp((least - contest->scores[best]) / TEMPERATURE);
        if (!(weight >= LEAST_WEIGHT) || (k > 0 && k + 1 == count && !has_reserve)) {
            /* One member should be able to go on alone if the series later falls to zero. */
            best = find_best(contest, without_ratios);
            if (has_reserve || !isfinite(contest->scores[best]))
                break;
            weight = fmax(exp((least - contest->scores[best]) / TEMPERATURE), 1e-9);
        }
        Member *member = &contest->mixture->members[k];
        *member = (Member){.weight = weight, .form = (double)best};
        memcpy(member->params, contest->estimates[best].params, sizeof member->params);
        has_reserve |= best < without_ratios;
        contest->scores[best] = INFINITY;
    }
    return isfinite(least);
}

bool mixture_fit(const Menu *menu, Stretch series, Mixture *mixture)
{
    if (values_present(series) == 0)
        return false;
    bool keep_ratios = (menu->errors >> ERROR_MULTIPLIED | menu->seasons >> SEASON_MULTIPLIED) & 1;
    *mixture = (Mixture){.frame = frame_choose(series, keep_ratios), .first = (double)series.first};
    g_autofree double *framed = frame_apply(&mixture->frame, series);
    Contest contest = {menu, stretch_with(series, framed), .mixture = mixture};
    contest.present = values_present(contest.series);
    contest.is_positive = mixture->frame.offset == 0 && values_are_positive(series);
    size_t period = choose_period(&contest);
    mixture->period = (double)period;
    if (period > 1)
        cycle_estimate(contest.series, period, false, CYCLE_EARLIEST, mixture->indices);
    if (period > 1 && contest.is_positive)
        cycle_estimate(contest.series, period, true, CYCLE_EARLIEST, mixture->indices + period);
    enter_forms(&contest, period);
    return choose_members(&contest);
}

void mixture_forecast(const Mixture *mixture, size_t longest_period, Stretch recent, size_t steps,
                      double *mean)
{
    g_autofree double *framed = frame_apply(&mixture->frame, recent);
    recent.values = framed;
    size_t skipped = stored_count(mixture->first - (double)recent.first, recent.count - 1);
    recent =
        (Stretch){framed + skipped, recent.count - skipped, recent.first + (int64_t)skipped, recent.grid};
    bool is_from_start = (double)recent.first == mixture->first, is_positive = values_are_positive(recent);
    size_t period = stored_count(mixture->period, longest_period);
    double total = 0;
    memset(mean, 0, steps * sizeof *mean);
    for (const Member *member = mixture->members; member < mixture->members + MIXTURE_MEMBERS; member++) {
        Form form = form_numbered(mixture, stored_count(member->form, FORM_COUNT - 1), period);
        if (!(member->weight > 0) || form.period == 0 || (form.season == SEASON_MULTIPLIED && !is_positive))
            continue;
        recursion_forecast(&form, member->params, recent, is_from_start, member->weight, steps, mean);
        total += member->weight;
    }
    for (size_t step = 0; step < steps; step++)
        mean[step] = total > 0 ? mean[step] / total : NAN;
    frame_undo(&mixture->frame, mean, steps);
}

void mixture_label(const Mixture *mixture, char label[LOCAL_LABEL_SIZE])
{
    static const char *const errors[] = {"A", "M"}, *const trends[] = {"N", "A", "Ad"},
                             *const seasons[] = {"N", "A", "M"};
    Form form = form_numbered(mixture, stored_count(mixture->members[0].form, FORM_COUNT - 1), 0);
    g_snprintf(label, LOCAL_LABEL_SIZE, "ETS(%s,%s,%s)", errors[form.error], trends[form.trend],
               seasons[form.season]);
}
