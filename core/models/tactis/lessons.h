/* The windows of training: bags of series at random places, under masks of every kind that a request can
 * bring, so that one model forecasts, fills gaps and backcasts. */
#pragma once

#include "core/models/model.h"
#include "core/models/tactis/scene.h"

enum { LESSONS_MOST_BAG = 64 };

/* Immutable once started. */
typedef struct {
    const WindowDesign *design;
    const Panel *panel;
    size_t cohort;         /* a bag is drawn from this many neighbouring series */
    size_t count;          /* of targets */
    const Track **targets; /* [count] */
    int64_t *splits;       /* [count] the first held-out place */
    size_t *totals[2]; /* [count] running totals of the places that a span can start at: fitted, held out */
} Lessons;

bool lessons_start(Lessons *lessons, const WindowDesign *design, const FitTask *task, size_t cohort,
                   GError **error);
void lessons_clear(Lessons *lessons);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Lessons, lessons_clear)

static inline size_t lessons_size(const Lessons *lessons, bool held_out)
{
    return lessons->count ? lessons->totals[held_out][lessons->count - 1] : 0;
}

/* Chooses a window's span and 1 to `most` slots, and returns how many. That part must not be empty. */
size_t lessons_pick(const Lessons *lessons, bool held_out, Random *random, Slot *slots, size_t most,
                    Span *span);
/* Adds such a window to the scene, with its slots in slots[scene->size.series]. */
void lessons_draw(const Lessons *lessons, bool held_out, Random *random, Slot *slots, Scene *scene);
