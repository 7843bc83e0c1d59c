#include "core/models/tactis/inquiry.h"

#include "core/base/memory.h"
#include "core/models/wild_values.h"

/* Seconds on one modest core. */
#define PER_WEIGHT 5e-11
#define PER_SCORE 1.5e-9

static void inquiry_clear(Inquiry *inquiry)
{
    g_free(inquiry->targets);
    g_free(inquiry->ranks);
    g_free(inquiry->places);
    g_free(inquiry->sides);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inquiry, inquiry_clear)

/* A forecast reads the series that go on only as far back as one that trails by a horizon needs them. What a
 * request happens to read beyond that must not count. */
static bool outlasts(const Inquiry *inquiry, const Slot *slot, Span span)
{
    int64_t until = inquiry->question->until;
    return until != INT64_MAX && span.to + 1 < until &&
           readings_count_until(&slot->readings, span.from - 1) < slot->readings.count;
}

static size_t fill_slots(Slot *slots, const Inquiry *inquiry, Span span, const Run *runs, const Run *end,
                         size_t from, size_t to)
{
    size_t count = 0;
    while (runs < end || from < to) {
        bool is_asked = runs < end && (from == to || runs->rank <= from);
        size_t rank = is_asked ? runs->rank : from;
        Slot *slot = &slots[count++];
        *slot = tactis_slot(inquiry->tactis, inquiry->panel, inquiry->targets[rank], span,
                            inquiry->question->until);
        from += from < to && rank == from;
        if (is_asked) {
            slot->asked = inquiry->places + runs->first;
            slot->asked_count = runs++->count;
        } else if (outlasts(inquiry, slot, span)) {
            count--;
        }
    }
    return count;
}

bool sitting_start(Sitting *sitting, const Inquiry *inquiry, Span span, const Run *runs, size_t run_count,
                   size_t from, size_t to, GError **error)
{
    const Tactis *tactis = inquiry->tactis;
    if (!(sitting->slots = TRY_NEW(Slot, run_count + to - from, error)))
        return false;
    size_t count = fill_slots(sitting->slots, inquiry, span, runs, runs + run_count, from, to);
    size_t tokens =
        tactis->design.irregular ? window_span_tokens(&tactis->design) : (size_t)(span.to - span.from + 1);
    for (size_t r = 0; r < run_count; r++)
        tokens = MAX(tokens, runs[r].count);
    sitting->scene = (Scene){&tactis->design, &tactis->frames, inquiry->panel, .size = {1, count, tokens}};
    if (!(sitting->memory = TRY_NEW(char, scene_measure(&sitting->scene), error)))
        return false;
    scene_start(&sitting->scene, sitting->memory);
    scene_add(&sitting->scene, span, sitting->slots, count);
    return true;
}

void sitting_clear(Sitting *sitting)
{
    g_free(sitting->slots);
    g_free(sitting->memory);
}

void sitting_list_unknowns(const Sitting *sitting, const Inquiry *inquiry, size_t *unknowns)
{
    const Mark *marks = sitting->scene.marks;
    for (size_t h = 0; h < sitting->scene.tokens.hidden_count; h++)
        unknowns[h] = h > 0 && marks[h].slot == marks[h - 1].slot
                          ? unknowns[h - 1] + 1
                          : (size_t)(marks[h].slot->asked - inquiry->places);
}

double inquiry_encoding_seconds(const Inquiry *inquiry, size_t series, size_t span_tokens)
{
    const EncoderShape *shape = &inquiry->tactis->network.shape.encoder;
    double steps = (double)(inquiry->tactis->design.context + span_tokens), tokens = steps * (double)series;
    double width = (double)encoder_width(shape), layers = (double)shape->layers;
    double weights = width * width * (2 + 6 * layers * (shape->full ? 1 : 2));
    double scores = layers * (double)shape->heads * (shape->full ? tokens : steps + (double)series);
    return tokens * (weights * PER_WEIGHT + scores * PER_SCORE);
}

static void find_sides(const Inquiry *inquiry)
{
    const Question *question = inquiry->question;
    Readings seen = {0};
    for (size_t u = 0; u < question->count; u++) {
        const Unknown *unknown = &question->unknowns[u];
        if (u == 0 || unknown->track != unknown[-1].track)
            seen = readings_of(inquiry->panel, unknown->track, question->until);
        while (seen.count > 0 && isnan(seen.values[seen.count - 1]))
            seen.count--;
        size_t before = readings_count_until(&seen, unknown->place);
        inquiry->places[u] = unknown->place;
        inquiry->sides[u] = before == seen.count ? SIDE_BEFORE : before == 0 ? SIDE_AFTER : SIDE_BOTH;
    }
}

static void void_after_wild_values(const Tactis *tactis, const Question *question, Answer *answer)
{
    bool wild = false;
    for (size_t u = 0; u < question->count; u++) {
        const Track *track = question->unknowns[u].track;
        int64_t last_seen = MIN(question->until, track_end(track) - 1);
        if (u == 0 || track != question->unknowns[u - 1].track)
            wild = wild_values_precede(track, last_seen, tactis->design.lookback);
        for (size_t k = 0;
             wild && question->unknowns[u].place > last_seen && k < G_N_ELEMENTS(answer->marginals->knots);
             k++)
            answer->marginals[u].knots[k] = NAN;
    }
}

bool tactis_infer(const Tactis *tactis, const Panel *panel, const Question *question, Answer *answer,
                  GError **error)
{
    g_auto(Inquiry) inquiry = {tactis, panel, question, .answer = answer};
    if (!(inquiry.targets = TRY_NEW(const Track *, panel->track_count, error)) ||
        !(inquiry.ranks = TRY_NEW(size_t, panel->track_count, error)) ||
        !(inquiry.places = TRY_NEW(int64_t, question->count, error)) ||
        !(inquiry.sides = TRY_NEW(Side, question->count, error)))
        return false;
    for (size_t t = 0; t < panel->track_count; t++) {
        inquiry.ranks[t] = inquiry.target_count;
        if (panel_is_target(panel, &panel->tracks[t]))
            inquiry.targets[inquiry.target_count++] = &panel->tracks[t];
    }
    find_sides(&inquiry);
    answer->groups = 0;
    /* The draws come first, since they are the likelier to be refused. */
    if ((question->paths > 0 && !inquiry_draw(&inquiry, error)) || !inquiry_find_marginals(&inquiry, error))
        return false;
    if (!panel->layout->irregular)
        void_after_wild_values(tactis, question, answer);
    return true;
}
