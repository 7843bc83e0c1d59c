#include "core/evaluate/inquiry.h"

#include "core/base/memory.h"
#include "core/base/order.h"

typedef struct {
    Question question;
    Answer answer;
    GError *error;
} Exchange;

typedef struct {
    const Fitted *model;
    const Panel *panel;
    Exchange *exchanges;
    size_t count;
} Session;

/* Lays the origins' unknowns out in this order, so that those of one question are adjacent. */
static bool lay_unknowns(Inquiry *inquiry, const Origin *origins, const Ranked *order, size_t count,
                         const Asking *asking, GError **error)
{
    size_t total = 0, most = 0;
    for (const Ranked *ranked = order; ranked < order + count; ranked++) {
        size_t places = asking->places(asking->context, ranked->position, NULL);
        inquiry->slices[ranked->position] = (Slice){total, places};
        total += places;
        most = MAX(most, places);
    }
    g_autofree int64_t *places = TRY_NEW(int64_t, most, error);
    inquiry->unknowns = TRY_NEW(Unknown, total, error);
    inquiry->marginals = TRY_NEW(Marginal, total, error);
    inquiry->scores = asking->paths ? TRY_NEW(float, (total * asking->paths), error) : NULL;
    if (!places || !inquiry->unknowns || !inquiry->marginals || (asking->paths && !inquiry->scores))
        return false;
    for (size_t o = 0; o < count; o++) {
        asking->places(asking->context, o, places);
        for (size_t k = 0; k < inquiry->slices[o].count; k++)
            inquiry->unknowns[inquiry->slices[o].first + k] = (Unknown){origins[o].track, places[k]};
    }
    return true;
}

static void gather_questions(Session *session, const Inquiry *inquiry, const Ranked *order, size_t count,
                             Question common)
{
    Exchange *open = NULL;
    for (const Ranked *ranked = order; ranked < order + count; ranked++) {
        Slice slice = inquiry->slices[ranked->position];
        if (slice.count == 0)
            continue;
        if (!open || open->question.until != ranked->key) {
            open = &session->exchanges[session->count++];
            open->question = common;
            open->question.unknowns = inquiry->unknowns + slice.first;
            open->question.until = ranked->key;
            open->answer.marginals = inquiry->marginals + slice.first;
            open->answer.scores = inquiry->scores ? inquiry->scores + slice.first * inquiry->paths : NULL;
        }
        open->question.count += slice.count;
    }
}

static void ask(void *context, size_t index)
{
    const Session *session = context;
    Exchange *exchange = &session->exchanges[index];
    session->model->kind->infer(session->model->state, session->panel, &exchange->question, &exchange->answer,
                                &exchange->error);
}

bool inquiry_run(Inquiry *inquiry, const Fitted *model, const Panel *panel, const Origin *origins,
                 size_t count, const Asking *asking, Crew *crew, GError **error)
{
    *inquiry = (Inquiry){.slices = TRY_NEW(Slice, count, error), .paths = asking->paths};
    g_autofree Ranked *order = order_by_key(count, asking->until, asking->context, error);
    g_autofree Exchange *exchanges = TRY_NEW(Exchange, count, error);
    if (!inquiry->slices || !order || !exchanges ||
        !lay_unknowns(inquiry, origins, order, count, asking, error))
        return false;
    Session session = {model, panel, .exchanges = exchanges};
    gather_questions(&session, inquiry, order, count,
                     (Question){.paths = asking->paths, .seed = asking->seed, .crew = crew});
    crew_run(crew, session.count, ask, &session);
    bool succeeded = true;
    for (const Exchange *exchange = exchanges; exchange < exchanges + session.count; exchange++) {
        if (exchange->error)
            g_propagate_error(succeeded ? error : NULL, exchange->error);
        succeeded &= !exchange->error;
        inquiry->groups = MAX(inquiry->groups, exchange->answer.groups);
    }
    return succeeded;
}

void inquiry_clear(Inquiry *inquiry)
{
    g_free(inquiry->slices);
    g_free(inquiry->unknowns);
    g_free(inquiry->marginals);
    g_free(inquiry->scores);
    *inquiry = (Inquiry){0};
}

size_t places_after(const Origin *origin, size_t steps, int64_t *out)
{
    for (size_t step = 0; out && step < steps; step++)
        out[step] = origin->index + 1 + (int64_t)step;
    return steps;
}
