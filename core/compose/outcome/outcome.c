#include "core/compose/outcome/outcome.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/base/order.h"

void outcome_member_clear(OutcomeMember *member)
{
    if (member->model && member->learner->clear)
        member->learner->clear(member->model);
    g_clear_pointer(&member->model, g_free);
}

void outcome_free(Outcome *outcome)
{
    if (!outcome)
        return;
    labelling_clear(&outcome->labelling);
    g_strfreev(outcome->fields);
    g_strfreev(outcome->items);
    for (size_t m = 0; m < outcome->member_count; m++)
        outcome_member_clear(&outcome->members[m]);
    g_free(outcome);
}

static void transfer_labelling(Archive *archive, Labelling *labelling)
{
    archive_string(archive, &labelling->name);
    size_t classes = labelling->class_count = archive_strings(archive, &labelling->classes);
    archive_bool(archive, &labelling->numeric);
    archive_bool(archive, &labelling->never_negative);
    ARCHIVE_VALUE(archive, labelling->centre);
    ARCHIVE_VALUE(archive, labelling->scale);
    archive_require(archive, labelling->name && classes != 1 && classes <= OUTCOME_MOST_CLASSES);
}

static void transfer_member(Archive *archive, OutcomeMember *member, size_t fields, size_t width)
{
    g_autofree char *name = archive->loading ? NULL : g_strdup(member->learner->name);
    archive_string(archive, &name);
    for (const LearnerRow *row = outcome_learners; row->learner && !member->model; row++)
        if (g_strcmp0(row->learner->name, name) == 0)
            *member = (OutcomeMember){row->learner, g_malloc0(row->learner->model_size)};
    if (member->model)
        member->learner->transfer(archive, member->model, fields, width);
    archive_require(archive, member->model != NULL);
}

void outcome_transfer(Archive *archive, Outcome *outcome)
{
    transfer_labelling(archive, &outcome->labelling);
    size_t fields = archive_strings(archive, &outcome->fields);
    size_t width = outcome_width(outcome->labelling.class_count);
    outcome->item_count = archive_strings(archive, &outcome->items);
    archive_size(archive, &outcome->member_count, OUTCOME_MOST_LEARNERS);
    for (size_t m = 0; m < outcome->member_count && archive_ok(archive); m++) {
        transfer_member(archive, &outcome->members[m], fields, width);
        ARCHIVE_VALUE(archive, outcome->stack.weights[m]);
    }
    for (size_t k = 0; k < width && archive_ok(archive); k++)
        ARCHIVE_VALUE(archive, outcome->stack.biases[k]);
    if (outcome->labelling.class_count == 0)
        outcome_errors_transfer(archive, &outcome->errors);
}

bool outcome_trained_on(const Outcome *outcome, const char *item)
{
    return bsearch(&item, outcome->items, outcome->item_count, sizeof item, order_strings) != NULL;
}

Cases *outcome_cases(const Outcome *outcome, const Snapshot *snapshot, const char *const *items,
                     GError **error)
{
    return cases_new(snapshot, items, (const char *const *)outcome->fields, outcome->labelling.name, error);
}

double *outcome_outputs(const Outcome *outcome, const Cases *cases, Crew *crew, GError **error)
{
    StackInputs inputs = {outcome->member_count, cases->count, .classes = outcome->labelling.class_count};
    size_t width = outcome_width(inputs.classes), size = cases->count * width;
    g_autofree float *own = TRY_NEW(float, inputs.members *size, error);
    g_autofree double *outputs = TRY_NEW(double, size, error);
    if (!own || !outputs)
        return NULL;
    for (size_t m = 0; m < inputs.members && size > 0; m++) {
        const OutcomeMember *member = &outcome->members[m];
        inputs.outputs[m] = own + m * size;
        if (!member->learner->predict(member->model, cases, crew, own + m * size, error))
            return NULL;
    }
    for (size_t c = 0; c < cases->count; c++)
        outcome_stack_apply(&outcome->stack, &inputs, c, outputs + c * width);
    return g_steal_pointer(&outputs);
}
