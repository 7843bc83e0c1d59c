/* Joint draws. Unknowns that lie close in time are drawn in one window, unless that would be too large or too
 * slow; then its series are drawn in groups. */
#include <stdlib.h>

#include "core/base/integers.h"
#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/models/tactis/inquiry.h"
#include "core/models/tactis/strata.h"

enum {
    LONG_SPAN = 128,   /* steps; unknowns that adjoin join a stretch up to this, or two horizons */
    LONG_CHAIN = 1024, /* steps; a series' own adjoining unknowns stay together up to this, or the horizon */
    NEAR_STEPS = 2,    /* unknowns adjoin if they are no further apart */
    MOST_TOKENS = 150000,
    MOST_FULL_TOKENS = 4096,
};
/* Long chains are cut shorter to come under the first, and series are split into groups for the second. */
#define BRISK_SECONDS 2.0
#define PATIENT_SECONDS 20.0

/* A stretch of time, and the unknowns in it. */
typedef struct {
    Span span;
    size_t first_run, run_count, longest_run;
} Stretch;

typedef struct {
    const Inquiry *inquiry;
    size_t chain; /* the most steps in one */
    size_t stretch_count;
    Stretch *stretches; /* in order of time */
    Run *runs;          /* by stretch, then rank */
    size_t group;       /* the most series in a window */
} Schedule;

static void schedule_clear(Schedule *schedule)
{
    g_free(schedule->stretches);
    g_free(schedule->runs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Schedule, schedule_clear)

typedef struct {
    int64_t place;
    int64_t chain; /* the first place of the adjoining unknowns of its series */
    size_t unknown, rank, stretch;
} Entry;

static int compare_places(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return COMPARE(a->place, b->place);
}

static int compare_chains(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return COMPARE(a->chain, b->chain) ?: compare_places(a, b);
}

static int compare_entries(const void *left, const void *right)
{
    const Entry *a = left, *b = right;
    return COMPARE(a->stretch, b->stretch) ?: COMPARE(a->rank, b->rank) ?: compare_places(a, b);
}

/* A cut inside a chain would make a path jump, and a total over its steps too sure. The entries are in the
 * question's order. */
static void link_chains(const Inquiry *inquiry, size_t steps, Entry *entries, size_t count)
{
    int64_t near = window_places(inquiry->panel, NEAR_STEPS);
    int64_t longest = window_places(inquiry->panel, MAX(inquiry->tactis->design.horizon + NEAR_STEPS, steps));
    for (Entry *entry = entries; entry < entries + count; entry++) {
        bool adjoins = entry > entries && entry->rank == entry[-1].rank &&
                       entry->place - entry[-1].place <= near && entry->place - entry[-1].chain < longest;
        entry->chain = adjoins ? entry[-1].chain : entry->place;
    }
}

static void cut_stretches(Schedule *schedule, Entry *entries, size_t count)
{
    const Inquiry *inquiry = schedule->inquiry;
    size_t horizon = inquiry->tactis->design.horizon;
    int64_t usual = window_places(inquiry->panel, horizon), near = window_places(inquiry->panel, NEAR_STEPS);
    int64_t longest = window_places(inquiry->panel, MAX(2 * horizon, LONG_SPAN));
    Span *span = NULL;
    for (Entry *entry = entries; entry < entries + count; entry++) {
        Side side = inquiry->sides[entry->unknown];
        if (!span || entry->chain - span->from >= (entry->chain - span->to <= near ? longest : usual)) {
            span = &schedule->stretches[schedule->stretch_count++].span;
            *span = (Span){entry->place, entry->place, side};
        }
        span->to = MAX(span->to, entry->place);
        span->side = side == span->side ? side : SIDE_BOTH;
        entry->stretch = schedule->stretch_count - 1;
    }
    for (Stretch *stretch = schedule->stretches; stretch < schedule->stretches + schedule->stretch_count;
         stretch++) {
        int64_t lacking = MAX(usual - (stretch->span.to - stretch->span.from + 1), 0);
        if (stretch->span.side == SIDE_AFTER)
            stretch->span.from -= lacking;
        else
            stretch->span.to += lacking;
    }
}

static void cut_runs(Schedule *schedule, const Entry *entries, size_t count)
{
    size_t runs = 0;
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        Stretch *stretch = &schedule->stretches[entry->stretch];
        if (stretch->run_count == 0 || entry->rank != entry[-1].rank) {
            stretch->first_run = stretch->run_count++ ? stretch->first_run : runs;
            schedule->runs[runs++] = (Run){entry->unknown, 0, entry->rank};
        }
        size_t length = ++schedule->runs[runs - 1].count;
        stretch->longest_run = MAX(stretch->longest_run, length);
    }
}

static bool schedule_start(Schedule *schedule, GError **error)
{
    const Inquiry *inquiry = schedule->inquiry;
    size_t count = inquiry->question->count;
    g_autofree Entry *entries = TRY_NEW(Entry, count, error);
    if (!entries || !(schedule->stretches = TRY_NEW(Stretch, count, error)) ||
        !(schedule->runs = TRY_NEW(Run, count, error)))
        return false;
    for (size_t u = 0; u < count; u++)
        entries[u] =
            (Entry){inquiry->places[u], .unknown = u,
                    .rank = inquiry->ranks[inquiry->question->unknowns[u].track - inquiry->panel->tracks]};
    link_chains(inquiry, schedule->chain, entries, count);
    qsort(entries, count, sizeof *entries, compare_chains);
    cut_stretches(schedule, entries, count);
    qsort(entries, count, sizeof *entries, compare_entries);
    cut_runs(schedule, entries, count);
    return true;
}

static size_t span_tokens(const Schedule *schedule, const Stretch *stretch)
{
    bool irregular = schedule->inquiry->tactis->design.irregular;
    return irregular ? stretch->longest_run : (size_t)(stretch->span.to - stretch->span.from + 1);
}

static size_t series_that_fit(const Schedule *schedule, const Stretch *stretch)
{
    const Tactis *tactis = schedule->inquiry->tactis;
    size_t room = tactis->network.shape.encoder.full ? MOST_FULL_TOKENS : MOST_TOKENS;
    return room / (tactis->design.context + span_tokens(schedule, stretch));
}

static size_t group_count(const Schedule *schedule, const Stretch *stretch)
{
    size_t most = CLAMP(series_that_fit(schedule, stretch), 1, schedule->group);
    return ceil_divide(stretch->run_count, most);
}

/* Series that are not asked about still inform the draws, where they are few. */
static size_t onlookers(const Schedule *schedule, const Stretch *stretch)
{
    const Inquiry *inquiry = schedule->inquiry;
    size_t most = MIN(inquiry->tactis->cohort, series_that_fit(schedule, stretch));
    return group_count(schedule, stretch) == 1 && inquiry->target_count <= most ? inquiry->target_count : 0;
}

static double schedule_seconds(const Schedule *schedule)
{
    const Inquiry *inquiry = schedule->inquiry;
    const Tactis *tactis = inquiry->tactis;
    double seconds = 0;
    for (const Stretch *stretch = schedule->stretches;
         stretch < schedule->stretches + schedule->stretch_count; stretch++) {
        size_t groups = group_count(schedule, stretch), asked = ceil_divide(stretch->run_count, groups);
        size_t series = MAX(asked, onlookers(schedule, stretch));
        seconds += (double)groups *
                   (2 * inquiry_encoding_seconds(inquiry, series, span_tokens(schedule, stretch)) +
                    attentional_sample_seconds(&tactis->network.shape.copula, series * tactis->design.context,
                                               asked * stretch->longest_run, inquiry->question->paths));
    }
    return seconds;
}

static bool has_long_run(const Schedule *schedule)
{
    size_t most = MAX(window_span_tokens(&schedule->inquiry->tactis->design), LONG_SPAN);
    for (size_t s = 0; s < schedule->stretch_count; s++)
        if (schedule->stretches[s].longest_run > most)
            return true;
    return false;
}

static bool choose_chain(Schedule *schedule, const Inquiry *inquiry, GError **error)
{
    for (size_t chain = LONG_CHAIN;; chain /= 2) {
        schedule_clear(schedule);
        *schedule = (Schedule){inquiry, chain, .group = inquiry->target_count};
        if (!schedule_start(schedule, error))
            return false;
        if (chain <= LONG_SPAN || !has_long_run(schedule) || schedule_seconds(schedule) <= BRISK_SECONDS)
            return true;
    }
}

static bool choose_group(Schedule *schedule, GError **error)
{
    const Inquiry *inquiry = schedule->inquiry;
    while (schedule->group > inquiry->tactis->bag && schedule_seconds(schedule) > PATIENT_SECONDS)
        schedule->group = (schedule->group + 1) / 2;
    double share = INQUIRY_MOST_SECONDS / schedule_seconds(schedule);
    return share >= 1 ||
           FAIL(error, ERROR_UNPROCESSABLE,
                "%zu joint samples of %zu values take too long, and the limit is about %.0f samples; ask for "
                "fewer, or for fewer series or steps",
                inquiry->question->paths, inquiry->question->count,
                floor(share * (double)inquiry->question->paths));
}

static bool draw_group(const Inquiry *inquiry, Span span, const Run *runs, size_t count, size_t others,
                       GError **error)
{
    const Question *question = inquiry->question;
    g_auto(Sitting) sitting = {0};
    if (!sitting_start(&sitting, inquiry, span, runs, count, 0, others, error))
        return false;
    size_t hidden = sitting.scene.tokens.hidden_count, paths = question->paths;
    if (hidden == 0)
        return true;
    g_autofree size_t *unknowns = TRY_NEW(size_t, hidden, error);
    g_autofree float *levels = unknowns ? TRY_NEW(float, (hidden * paths), error) : NULL;
    TactisQuery query = {.draws = {paths, random_stream(question->seed, inquiry->answer->groups++).state,
                                   question->crew, levels}};
    g_auto(Strata) strata = {0};
    if (!levels || !strata_start(&strata, paths, error) ||
        !tactis_network_infer(&inquiry->tactis->network, &sitting.scene.tokens, &query, error))
        return false;
    sitting_list_unknowns(&sitting, inquiry, unknowns);
    for (size_t h = 0; h < hidden; h++)
        strata_score(&strata, levels + h * paths, inquiry->answer->scores + unknowns[h] * paths);
    return true;
}

bool inquiry_draw(const Inquiry *inquiry, GError **error)
{
    g_auto(Schedule) schedule = {0};
    if (!choose_chain(&schedule, inquiry, error) || !choose_group(&schedule, error))
        return false;
    for (const Stretch *stretch = schedule.stretches; stretch < schedule.stretches + schedule.stretch_count;
         stretch++) {
        size_t groups = group_count(&schedule, stretch);
        for (size_t g = 0; g < groups; g++) {
            size_t from = g * stretch->run_count / groups, to = (g + 1) * stretch->run_count / groups;
            if (!draw_group(inquiry, stretch->span, schedule.runs + stretch->first_run + from, to - from,
                            onlookers(&schedule, stretch), error))
                return false;
        }
    }
    return true;
}
