#include "core/models/ets/mixture.h"

#include <string.h>

#include "core/base/statistics.h"
#include "core/models/ets/estimate.h"
#include "core/models/local/cycle.h"
#include "core/models/local/stretch.h"

#define FORM_COUNT ((size_t)ERROR_FORMS * TREND_FORMS * SEASON_FORMS)
/* Akaike's weights have 2 here. They judge one step ahead, and are too sure of themselves for longer
 * horizons. */
#define TEMPERATURE 8
#define LEAST_WEIGHT 0.02

typedef struct {
    const Menu *menu;
    Stretch series; /* framed */
    size_t present;
    bool is_positive;
    double scores[FORM_COUNT]; /* AICc; infinite for a form that was not fitted */
    Estimate estimates[FORM_COUNT];
} Contest;

/* The first season in each form, or NULL where the series does not allow it. */
typedef struct {
    size_t period;
    double *indices[SEASON_FORMS];
} Seasons;

static void seasons_clear(Seasons *seasons)
{
    for (size_t season = 0; season < SEASON_FORMS; season++)
        g_free(seasons->indices[season]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Seasons, seasons_clear)

/* `wanted` is a mask of forms. */
static Seasons seasons_estimate(Stretch series, size_t period, unsigned wanted, CycleEnd end)
{
    Seasons seasons = {.period = period};
    if (!cycle_is_possible(series, period))
        return seasons;
    for (SeasonForm season = SEASON_ADDED; season < SEASON_FORMS; season++) {
        bool ratios = season == SEASON_MULTIPLIED;
        if (!(wanted >> season & 1) || (ratios && !values_are_positive(series)))
            continue;
        seasons.indices[season] = g_new(double, period);
        cycle_estimate(series, period, ratios, end, seasons.indices[season]);
    }
    return seasons;
}

static Form form_numbered(size_t number)
{
    return (Form){number % ERROR_FORMS, number / ERROR_FORMS % TREND_FORMS,
                  number / ERROR_FORMS / TREND_FORMS, 1, NULL};
}

static Form member_form(const Member *member)
{
    return form_numbered(stored_count(member->form, FORM_COUNT - 1));
}

/* False if the form has a season that is not among these. */
static bool form_take_season(Form *form, const Seasons *seasons)
{
    if (form->season == SEASON_NONE)
        return true;
    form->period = seasons->period;
    form->indices = seasons->indices[form->season];
    return form->indices != NULL;
}

static double corrected_aic(const Form *form, double deviance, size_t present)
{
    double freedom = form_freedom(form), spare = fmax((double)present - freedom - 1, 1);
    return deviance + 2 * freedom + 2 * freedom * (freedom + 1) / spare;
}

static bool is_allowed(const Contest *contest, const Form *form)
{
    const Menu *menu = contest->menu;
    if (!(menu->errors >> form->error & menu->trends >> form->trend & menu->seasons >> form->season & 1))
        return false;
    if (!contest->is_positive && (form->error == ERROR_MULTIPLIED || form->season == SEASON_MULTIPLIED))
        return false;

    bool is_simplest = form->trend == TREND_NONE && form->season == SEASON_NONE;
    return is_simplest || (double)contest->present > form_freedom(form) + 1;
}

static void enter_forms(Contest *contest, size_t period)
{
    g_auto(Seasons) seasons =
        seasons_estimate(contest->series, period, contest->menu->seasons, CYCLE_EARLIEST);
    for (size_t number = 0; number < FORM_COUNT; number++) {
        Form form = form_numbered(number);
        contest->scores[number] = INFINITY;
        if (!form_take_season(&form, &seasons) || !is_allowed(contest, &form))
            continue;
        bool has_twin = form.error == ERROR_MULTIPLIED && isfinite(contest->scores[number - 1]);
        contest->estimates[number] =
            estimate_form(&form, contest->series, has_twin ? &contest->estimates[number - 1] : NULL);
        contest->scores[number] = corrected_aic(&form, contest->estimates[number].deviance, contest->present);
    }
}

/* The AIC of ETS(A,N,A) with this period, less a constant. Each index costs in full here, or a multiple of
 * the true period would win by fitting noise. */
static double score_period(const Contest *contest, size_t period)
{
    g_auto(Seasons) seasons = seasons_estimate(contest->series, period, 1U << SEASON_ADDED, CYCLE_EARLIEST);
    Form form = {ERROR_ADDED, TREND_NONE, SEASON_ADDED, period, seasons.indices[SEASON_ADDED]};
    return estimate_form(&form, contest->series, NULL).deviance + 2 * (double)period;
}

/* 1 if the series is too short for any. */
static size_t choose_period(const Contest *contest)
{
    const Menu *menu = contest->menu;
    size_t best = 1;
    double least = INFINITY;
    for (size_t k = 0; k < menu->period_count; k++) {
        if (!cycle_is_possible(contest->series, menu->periods[k]))
            continue;
        double score = menu->period_count > 1 ? score_period(contest, menu->periods[k]) : 0;
        if (score < least) {
            least = score;
            best = menu->periods[k];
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

static bool choose_members(Contest *contest, Member *members)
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
        Member *member = &members[k];
        *member = (Member){.weight = weight, .form = (double)best};
        memcpy(member->params, contest->estimates[best].params, sizeof member->params);
        has_reserve |= best < without_ratios;
        contest->scores[best] = INFINITY;
    }
    return isfinite(least);
}

bool mixture_fit(const Menu *menu, Stretch series, Mixture *mixture)
{
    if (count_present(series.values, series.count) == 0)
        return false;
    bool keep_ratios = (menu->errors >> ERROR_MULTIPLIED | menu->seasons >> SEASON_MULTIPLIED) & 1;
    *mixture = (Mixture){.frame = frame_choose(series, keep_ratios), .first = (double)series.first};
    g_autofree double *framed = frame_apply(&mixture->frame, series);
    Contest contest = {.menu = menu, .series = stretch_with(series, framed)};
    contest.present = count_present(contest.series.values, contest.series.count);
    contest.is_positive = mixture->frame.offset == 0 && values_are_positive(series);
    size_t period = choose_period(&contest);
    mixture->period = (double)period;
    enter_forms(&contest, period);
    return choose_members(&contest, mixture->members);
}

static unsigned seasons_used(const Mixture *mixture)
{
    unsigned used = 0;
    for (const Member *member = mixture->members; member < mixture->members + MIXTURE_MEMBERS; member++)
        used |= 1U << member_form(member).season;
    return used;
}

void mixture_forecast(const Mixture *mixture, Stretch recent, size_t steps, double *mean)
{
    g_autofree double *framed = frame_apply(&mixture->frame, recent);
    size_t skipped = stored_count(mixture->first - (double)recent.first, recent.count - 1);
    recent =
        (Stretch){framed + skipped, recent.count - skipped, recent.first + (int64_t)skipped, recent.grid};
    bool is_from_start = (double)recent.first == mixture->first;
    /* What is left of the first season by the last step goes into the forecasts, so it should be the latest
     * shape. */
    g_auto(Seasons) seasons = seasons_estimate(recent, stored_count(mixture->period, MODEL_MAX_LOOKBACK),
                                               seasons_used(mixture), CYCLE_LATEST);
    double total = 0;
    memset(mean, 0, steps * sizeof *mean);
    for (const Member *member = mixture->members; member < mixture->members + MIXTURE_MEMBERS; member++) {
        Form form = member_form(member);
        if (!(member->weight > 0) || !form_take_season(&form, &seasons))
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
    Form form = member_form(mixture->members);
    g_snprintf(label, LOCAL_LABEL_SIZE, "ETS(%s,%s,%s)", errors[form.error], trends[form.trend],
               seasons[form.season]);
}
