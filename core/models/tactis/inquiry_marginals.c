/* Each series' unknowns are cut into spans of the horizon's length, as in training. A span depends on that
 * series alone, and its window on the series' cohort, so a marginal is the same whatever else is asked. */
#include <stdlib.h>

#include "core/base/memory.h"
#include "core/base/order.h"
#include "core/models/tactis/inquiry.h"

typedef struct {
    Span span;
    size_t cohort;
    Run run;
} Piece;

/* Spans ahead start after the newest point, those behind end before the oldest, and those of gaps tile all
 * time, so that series can share them. [first, end) are the series' unknowns of this one's side. */
static Span span_of(const Inquiry *inquiry, size_t unknown, size_t first, size_t end)
{
    const Question *question = inquiry->question;
    int64_t width = window_places(inquiry->panel, inquiry->tactis->design.horizon);
    Side side = inquiry->sides[unknown];
    int64_t base = side == SIDE_BEFORE  ? inquiry->places[first]
                   : side == SIDE_AFTER ? inquiry->places[end - 1] + 1
                                        : 0;
    Readings seen = readings_of(inquiry->panel, question->unknowns[unknown].track, question->until);
    if (seen.places && seen.count > 0 && side != SIDE_BOTH)
        base = side == SIDE_BEFORE ? seen.places[seen.count - 1] + 1 : seen.places[0];
    int64_t from = base + floor_divide(inquiry->places[unknown] - base, width) * width;
    return (Span){from, from + width - 1, side};
}

static size_t cut_pieces(const Inquiry *inquiry, Piece *pieces)
{
    const Question *question = inquiry->question;
    size_t count = 0, most = window_span_tokens(&inquiry->tactis->design);
    for (size_t first = 0, end = 0; first < question->count; first = end) {
        const Track *track = question->unknowns[first].track;
        while (end < question->count && question->unknowns[end].track == track &&
               inquiry->sides[end] == inquiry->sides[first])
            end++;
        size_t rank = inquiry->ranks[track - inquiry->panel->tracks];
        for (size_t u = first; u < end;) {
            Piece *piece = &pieces[count++];
            *piece = (Piece){span_of(inquiry, u, first, end), rank / inquiry->tactis->cohort, {u, 0, rank}};
            for (; u < end && inquiry->places[u] <= piece->span.to && piece->run.count < most; u++)
                piece->run.count++;
        }
    }
    return count;
}

static int compare_windows(const Piece *a, const Piece *b)
{
    int by_span = COMPARE(a->span.from, b->span.from) ?: COMPARE(a->span.side, b->span.side);
    return COMPARE(a->cohort, b->cohort) ?: by_span;
}

static int compare_pieces(const void *left, const void *right)
{
    const Piece *a = left, *b = right;
    return compare_windows(a, b) ?: COMPARE(a->run.rank, b->run.rank);
}

/* On irregular times the tokens of one series would change the codes of the next, so none share a window. */
static size_t count_sharing(const Inquiry *inquiry, const Piece *pieces, size_t left)
{
    size_t count = 1;
    while (count < left && !inquiry->tactis->design.irregular && compare_windows(pieces, pieces + count) == 0)
        count++;
    return count;
}

static bool answer_window(const Inquiry *inquiry, const Piece *pieces, size_t count, GError **error)
{
    const Tactis *tactis = inquiry->tactis;
    g_autofree Run *runs = g_new(Run, count);
    for (size_t p = 0; p < count; p++)
        runs[p] = pieces[p].run;
    size_t from = pieces->cohort * tactis->cohort, to = MIN(from + tactis->cohort, inquiry->target_count);
    g_auto(Sitting) sitting = {0};
    if (!sitting_start(&sitting, inquiry, pieces->span, runs, count, from, to, error))
        return false;
    size_t hidden = sitting.scene.tokens.hidden_count;
    g_autofree size_t *unknowns = TRY_NEW(size_t, hidden, error);
    g_autofree float *quantiles = unknowns ? TRY_NEW(float, (hidden * MARGINAL_KNOTS), error) : NULL;
    TactisQuery query = {marginal_levels, MARGINAL_KNOTS, .quantiles = quantiles};
    if (!quantiles ||
        (hidden > 0 && !tactis_network_infer(&tactis->network, &sitting.scene.tokens, &query, error)))
        return false;
    sitting_list_unknowns(&sitting, inquiry, unknowns);
    for (size_t h = 0; h < hidden; h++)
        inquiry->answer->marginals[unknowns[h]] =
            tactis_widening_apply(&tactis->widening, &sitting.scene.marks[h], quantiles + h * MARGINAL_KNOTS);
    return true;
}

static bool check_work(const Inquiry *inquiry, const Piece *pieces, size_t count, GError **error)
{
    size_t windows = 0, series = MIN(inquiry->tactis->cohort, inquiry->target_count);
    for (size_t p = 0; p < count; p += count_sharing(inquiry, pieces + p, count - p))
        windows++;
    double each = inquiry_encoding_seconds(inquiry, series, window_span_tokens(&inquiry->tactis->design));
    size_t most = MAX((size_t)(INQUIRY_MOST_SECONDS / each), 1);
    return windows <= most || FAIL(error, ERROR_UNPROCESSABLE,
                                   "this takes %zu passes of the network, and the limit is %zu; ask for a "
                                   "shorter range, or for fewer "
                                   "series with item=, field= or limit=",
                                   windows, most);
}

bool inquiry_find_marginals(const Inquiry *inquiry, GError **error)
{
    g_autofree Piece *pieces = TRY_NEW(Piece, inquiry->question->count, error);
    if (!pieces)
        return false;
    for (size_t u = 0; u < inquiry->question->count; u++)
        for (size_t k = 0; k < MARGINAL_KNOTS; k++)
            inquiry->answer->marginals[u].knots[k] = NAN;
    size_t count = cut_pieces(inquiry, pieces);
    qsort(pieces, count, sizeof *pieces, compare_pieces);
    if (!check_work(inquiry, pieces, count, error))
        return false;
    for (size_t p = 0, sharing; p < count; p += sharing) {
        sharing = count_sharing(inquiry, pieces + p, count - p);
        if (!answer_window(inquiry, pieces + p, sharing, error))
            return false;
    }
    return true;
}
