#include "core/compose/auto/explanation.h"

#include <string.h>

#include "core/base/memory.h"
#include "core/compose/auto/contest.h"

/* The members' forecasts, and what each says of its own. */
typedef struct {
    const Auto *model;
    const Explanation *explanation;
    double *means;     /* [members][count][horizon] */
    Account *accounts; /* [members][count] */
} Hearing;

/* A member's links go into the blend's graph, so that it is found in one place whatever the kind. */
static bool hear_member(const Hearing *hearing, size_t m, json_t *members, GError **error)
{
    const Fitted *member = &hearing->model->members[m];
    Explanation own = *hearing->explanation;
    Account *accounts = hearing->accounts + m * own.count;
    double *means = hearing->means + m * own.count * own.horizon;
    for (size_t o = 0; o < own.count; o++)
        accounts[o] = (Account){means + o * own.horizon,
                                json_pack("{ss sn sn}", "kind", member->kind->name, "weight", "point")};
    own.accounts = accounts;
    own.whole = json_pack("{ss sf}", "kind", member->kind->name, "weight",
                          (double)blend_weights(&hearing->model->blend, TRACK_UNKNOWN)[m]);
    json_array_append_new(members, own.whole);
    size_t links = own.links->len;
    if (!model_predict(member, own.panel, own.origins, own.count, NULL, (Points){own.horizon, means, NULL},
                       error) ||
        !model_explain(member, &own, error))
        return false;
    if (json_object_del(own.whole, "graph") == 0 || own.links->len > links) {
        explain_has_graph(hearing->explanation);
        explain_in_words(hearing->explanation, "The graph is that of its member %s.", member->kind->name);
    }
    return true;
}

/* What leads from the members' weighted[steps] mean to the forecast. */
static void explain_adjustments(const Hearing *hearing, size_t position, const double *weighted)
{
    const Explanation *explanation = hearing->explanation;
    const Auto *model = hearing->model;
    const double *own[MOST_CANDIDATES];
    for (size_t m = 0; m < model->blend.members; m++)
        own[m] = hearing->accounts[m * explanation->count + position].point;
    g_autofree double *blended = g_new(double, explanation->horizon);
    blend_apply(&model->blend, &explanation->origins[position], own, explanation->horizon, blended, NULL);
    /* Where the blend declined, the usual course is all that leads away from the last value. */
    if (isnan(blended[0]))
        memcpy(blended, weighted, explanation->steps * sizeof *blended);
    explain_difference(explanation, position, "restraint", blended, weighted);
    if (steadying_acts(&model->steadying))
        explain_difference(explanation, position, "usual course", explanation->accounts[position].point,
                           blended);
}

/* Members that declined the series are left out, and the others share their weight. */
static void explain_blend(const Hearing *hearing, size_t position)
{
    const Explanation *explanation = hearing->explanation;
    const Blend *blend = &hearing->model->blend;
    const float *weights = blend_weights(blend, explanation->origins[position].track->id);
    const Account *accounts = hearing->accounts + position;
    size_t steps = explanation->steps;
    double total = 0, last = explain_last_value(explanation, position);
    for (size_t m = 0; m < blend->members; m++)
        total += isnan(accounts[m * explanation->count].point[0]) ? 0 : weights[m];

    g_autofree double *pull = g_new(double, steps), *weighted = g_new0(double, steps);
    for (size_t step = 0; step < steps && total == 0; step++)
        weighted[step] = last;
    json_t *members = json_array();
    for (size_t m = 0; m < blend->members; m++) {
        Account account = accounts[m * explanation->count];
        if (isnan(account.point[0]))
            continue;
        double weight = weights[m] / total;
        for (size_t step = 0; step < steps; step++) {
            pull[step] = weight * (account.point[step] - last);
            weighted[step] += weight * account.point[step];
        }
        explain_part(explanation, position, hearing->model->members[m].kind->name, pull);
        explain_shares(account.entry);
        json_object_set_new(account.entry, "weight", json_real(weight));
        json_object_set_new(account.entry, "point", numbers_to_json(account.point, steps));
        json_array_append(members, account.entry);
    }
    explain_adjustments(hearing, position, weighted);
    json_object_set_new(explanation->accounts[position].entry, "members", members);
}

static void name_members(const Auto *model, const Explanation *explanation)
{
    const float *weights = blend_weights(&model->blend, TRACK_UNKNOWN);
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t m = 0; m < model->blend.members; m++)
        g_string_append_printf(list, "%s%s %.0f%%", m ? ", " : "", model->members[m].kind->name,
                               100 * weights[m]);
    explain_in_words(explanation, "Over all series the weights are: %s.", list->str);
}

bool auto_explain(const void *state, const Explanation *explanation, GError **error)
{
    const Auto *model = state;
    size_t count = model->blend.members * explanation->count;
    g_autofree double *means = TRY_NEW(double, (count * explanation->horizon), error);
    g_autofree Account *accounts = TRY_NEW(Account, count, error);
    if (!means || !accounts)
        return false;
    Hearing hearing = {model, explanation, means, accounts};
    json_t *members = json_array();
    json_object_set_new(explanation->whole, "members", members);
    name_members(model, explanation);
    bool heard = true;
    for (size_t m = 0; m < model->blend.members && heard; m++)
        heard = hear_member(&hearing, m, members, error);
    for (size_t o = 0; o < explanation->count && heard; o++)
        explain_blend(&hearing, o);
    for (size_t k = 0; k < count; k++)
        json_decref(accounts[k].entry);
    return heard;
}
