#include "core/models/tactis/lessons.h"

#include "core/base/memory.h"
#include "core/base/order.h"

/* Shares of the windows. The rest are forecasts. */
#define GAPS 0.25
#define BACKCASTS 0.08
/* A series is now and then shown as a stranger, to train the row that new series get. */
#define STRANGERS 0.03
/* An imputation may lack the known covariates, and its bands must then widen. */
#define UNINFORMED 0.04
/* Points that a fitted span leaves before it. */
#define LEAST_HISTORY 4

static size_t first_start(const Lessons *lessons, size_t fitted)
{
    return MIN(MAX(MIN(lessons->design->context / 2, fitted / 4), LEAST_HISTORY), MAX(fitted / 2, 1));
}

/* The readings that a span can start at are [*first, *first + the count returned). */
static size_t starts(const Lessons *lessons, size_t target, bool held_out, size_t *first)
{
    Readings readings = readings_of(lessons->panel, lessons->targets[target], INT64_MAX);
    size_t fitted = readings_count_until(&readings, lessons->splits[target] - 1);
    *first = held_out ? fitted : MIN(first_start(lessons, fitted), fitted);
    size_t count = (held_out ? readings.count : fitted) - *first;
    /* Spans that run off the end would overweigh the first steps. */
    return count - MIN(lessons->design->horizon - 1, count - (count + 3) / 4);
}

bool lessons_start(Lessons *lessons, const WindowDesign *design, const FitTask *task, size_t cohort,
                   GError **error)
{
    const Panel *panel = task->panel;
    *lessons = (Lessons){design, panel, .cohort = cohort};
    if (!(lessons->targets = TRY_NEW(const Track *, panel->track_count, error)) ||
        !(lessons->splits = TRY_NEW(int64_t, panel->track_count, error)) ||
        !(lessons->totals[0] = TRY_NEW(size_t, panel->track_count, error)) ||
        !(lessons->totals[1] = TRY_NEW(size_t, panel->track_count, error)))
        return false;
    for (size_t t = 0; t < panel->track_count; t++) {
        const Track *track = &panel->tracks[t];
        if (!panel_is_target(panel, track))
            continue;
        size_t target = lessons->count, first;
        lessons->targets[target] = track;
        lessons->splits[target] = track_step_start(panel, track, task->splits[t]);
        for (size_t part = 0; part < 2; part++)
            lessons->totals[part][target] =
                lessons_size(lessons, part) + starts(lessons, target, part, &first);
        lessons->count++;
    }
    return true;
}

void lessons_clear(Lessons *lessons)
{
    g_free(lessons->targets);
    g_free(lessons->splits);
    g_free(lessons->totals[0]);
    g_free(lessons->totals[1]);
}

typedef struct {
    const Lessons *lessons;
    bool held_out;
    Random *random;
    Span span;
    Hole hole;       /* the one that most of the bag shares */
    double unmasked; /* the share of the other series that are seen throughout the span */
    int64_t until;
} Draw;

static bool happens(const Draw *draw, double chance)
{
    return random_uniform(draw->random) < chance;
}

static int64_t some_steps(const Draw *draw, size_t most)
{
    return (int64_t)random_below(draw->random, (size_t)window_places(draw->lessons->panel, most));
}

/* Picks a series, by how many spans it offers, and the span's start. */
static size_t draw_lead(Draw *draw)
{
    const Lessons *lessons = draw->lessons;
    const size_t *totals = lessons->totals[draw->held_out];
    size_t pick = random_below(draw->random, lessons_size(lessons, draw->held_out)), first;
    size_t lead = COUNT_LEADING(k, lessons->count - 1, totals[k] <= pick);
    starts(lessons, lead, draw->held_out, &first);
    Readings readings = readings_of(lessons->panel, lessons->targets[lead], INT64_MAX);
    size_t start = first + pick - (lead ? totals[lead - 1] : 0);
    draw->span.from = readings_place(&readings, start);
    /* A request's span starts at no point in particular, or just after the newest. */
    if (lessons->design->irregular && start > 0)
        draw->span.from =
            readings_place(&readings, start - 1) + 1 + (happens(draw, 0.5) ? some_steps(draw, 1) : 0);
    draw->span.to = draw->span.from + window_places(lessons->panel, lessons->design->horizon) - 1;
    return lead;
}

/* A gap may be all of the span, a part of it, longer than it, or riddled with seen points. */
static Hole draw_gap(const Draw *draw)
{
    size_t horizon = draw->lessons->design->horizon;
    Hole hole = {draw->span.from, draw->span.to, 0, random_next(draw->random)};
    double kind = random_uniform(draw->random);
    if (kind < 0.45) {
        int64_t a = some_steps(draw, horizon), b = some_steps(draw, horizon);
        hole.to = hole.from + MAX(a, b);
        hole.from += MIN(a, b);
    } else if (kind < 0.65) {
        hole.from -= some_steps(draw, WINDOW_FURTHEST * horizon);
        hole.to += some_steps(draw, WINDOW_FURTHEST * horizon);
    } else if (kind < 0.8) {
        hole.revealed = 0.8 * random_uniform(draw->random);
    }
    return hole;
}

static void draw_mask(Draw *draw)
{
    const WindowDesign *design = draw->lessons->design;
    double kind = random_uniform(draw->random);
    int64_t beyond = happens(draw, 0.06) ? some_steps(draw, WINDOW_FURTHEST * design->horizon) : 0;
    draw->until = INT64_MAX;
    draw->unmasked = happens(draw, kind < GAPS ? 0.5 : 0.1) ? random_uniform(draw->random) : 0;
    if (kind < GAPS) {
        draw->span.side = SIDE_BOTH;
        draw->hole = draw_gap(draw);
        /* As when a gap is recent, or a request supplies a future value. */
        if (happens(draw, 0.3))
            draw->until = draw->hole.to + window_places(draw->lessons->panel, 1) +
                          some_steps(draw, design->context / 2);
    } else if (kind < GAPS + BACKCASTS) {
        draw->span.side = SIDE_AFTER;
        draw->hole = (Hole){INT64_MIN, .to = draw->span.to + beyond};
    } else {
        draw->span.side = SIDE_BEFORE;
        draw->hole = (Hole){draw->span.from - beyond, .to = INT64_MAX};
    }
}

static Slot make_slot(const Draw *draw, size_t target, bool leads)
{
    const Lessons *lessons = draw->lessons;
    const Track *track = lessons->targets[target];
    int64_t split = lessons->splits[target];
    Slot slot = {
        track,
        !draw->held_out && happens(draw, STRANGERS) ? lessons->panel->track_count : track->id,
        readings_of(lessons->panel, track, draw->held_out ? draw->until : MIN(draw->until, split - 1)),
        draw->hole,
        .covariates_until = draw->span.side == SIDE_BEFORE ? draw->span.from - 1 : draw->until,
        .known_until = !draw->held_out && happens(draw, UNINFORMED) ? draw->span.from - 1 : INT64_MAX,
        .scored_from = draw->held_out ? split : INT64_MIN};
    if (leads)
        return slot;
    if (happens(draw, draw->unmasked))
        slot.hole =
            draw->span.side == SIDE_BEFORE
                ? (Hole){draw->span.from + some_steps(draw, 2 * lessons->design->horizon), .to = INT64_MAX}
                : NO_HOLE;
    else if (draw->span.side == SIDE_BOTH && happens(draw, 0.2))
        slot.hole = draw_gap(draw);
    return slot;
}

static bool has_points_near(const Draw *draw, size_t target)
{
    const Lessons *lessons = draw->lessons;
    Readings readings = readings_of(lessons->panel, lessons->targets[target], INT64_MAX);
    return readings_place(&readings, 0) <= draw->span.to &&
           readings_place(&readings, readings.count - 1) >= draw->span.from;
}

static bool holds(const Slot *slots, size_t count, const Track *track)
{
    while (count > 0 && slots[count - 1].track != track)
        count--;
    return count > 0;
}

/* Neighbours, such as the fields of one item, are likelier to be related, so some bags are runs of them. The
 * others mix cohorts, between which the copula must learn too. */
static size_t fill_bag(const Draw *draw, size_t lead, Slot *slots, size_t bag)
{
    const Lessons *lessons = draw->lessons;
    bool neighbours = lessons->count <= bag || happens(draw, 0.3), roams = !neighbours && happens(draw, 0.3);
    size_t first = roams ? 0 : lead - lead % lessons->cohort, count = 0;
    size_t size = roams ? lessons->count : MIN(lessons->cohort, lessons->count - first);
    slots[count++] = make_slot(draw, lead, true);
    for (size_t attempt = 1; count < bag && attempt < (neighbours ? MIN(size, 4 * bag) : 4 * bag);
         attempt++) {
        size_t other =
            first + (neighbours ? (lead - first + attempt) % size : random_below(draw->random, size));
        if (!holds(slots, count, lessons->targets[other]) && has_points_near(draw, other))
            slots[count++] = make_slot(draw, other, false);
    }
    return count;
}

static void shuffle_slots(Random *random, Slot *slots, size_t count)
{
    for (; count > 1; count--) {
        size_t other = random_below(random, count);
        Slot slot = slots[other];
        slots[other] = slots[count - 1];
        slots[count - 1] = slot;
    }
}

size_t lessons_pick(const Lessons *lessons, bool held_out, Random *random, Slot *slots, size_t most,
                    Span *span)
{
    Draw draw = {lessons, held_out, .random = random};
    size_t lead = draw_lead(&draw);
    draw_mask(&draw);
    size_t count = fill_bag(&draw, lead, slots, most);
    /* On irregular times a request's other series have no tokens where they are not seen. */
    if (lessons->design->irregular && happens(&draw, 0.3))
        for (size_t s = 1; s < count; s++)
            slots[s].scored_from = INT64_MAX;
    shuffle_slots(random, slots, count);
    *span = draw.span;
    return count;
}

void lessons_draw(const Lessons *lessons, bool held_out, Random *random, Slot *slots, Scene *scene)
{
    Span span;
    size_t count = lessons_pick(lessons, held_out, random, slots, scene->size.series, &span);
    scene_add(scene, span, slots, count);
}
