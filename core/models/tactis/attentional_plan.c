#include "core/models/tactis/attentional_plan.h"

static size_t groups_per_window(const Tokens *tokens, size_t series)
{
    return (tokens->series + series - 1) / series;
}

static PlanGroup *group_of(const Plan *plan, const Tokens *tokens, size_t series, size_t token)
{
    size_t row = token / tokens->steps;
    return &plan->groups[row / tokens->series * groups_per_window(tokens, series) + row % tokens->series / series];
}

static void fill(Plan *plan, const Tokens *tokens, size_t series, bool with_seen)
{
    for (size_t g = 0; g < plan->group_count; g++)
        plan->groups[g] = (PlanGroup){0};
    for (size_t i = 0; i < tokens->hidden_count; i++)
        group_of(plan, tokens, series, tokens->hidden[i])->targets++;
    size_t targets = 0, slots = 0, size = tokens_per_window(tokens);
    for (size_t g = 0; g < plan->group_count; g++) {
        PlanGroup *group = &plan->groups[g];
        size_t count = group->targets;
        *group = (PlanGroup){.first_target = targets, .first_slot = slots};
        for (size_t token = g * size; with_seen && count > 0 && token < (g + 1) * size; token++)
            if (tokens->roles[token] == TOKEN_SEEN)
                plan->slots[slots + group->seen++] = token;
        targets += count;
        slots += group->seen + count;
    }
    plan->slot_count = slots;
    for (size_t i = 0; i < tokens->hidden_count; i++) {
        PlanGroup *group = group_of(plan, tokens, series, tokens->hidden[i]);
        plan->slots[group->first_slot + group->seen + group->targets] = tokens->hidden[i];
        plan->targets[group->first_target + group->targets++] = tokens->hidden[i];
    }
}

Plan plan_make(Tape *tape, const Tokens *tokens, bool guided)
{
    size_t series = guided ? MIN(PLAN_GROUP_SERIES, tokens->series) : tokens->series;
    Plan plan = {.group_count = tokens->windows * groups_per_window(tokens, series),
                 .target_count = tokens->hidden_count,
                 .slot_count = guided ? tokens->hidden_count : tokens_count(tokens)};
    plan.most_slots = MIN(series * tokens->steps, plan.slot_count);
    plan.groups = TAPE_NEW(tape, PlanGroup, plan.group_count);
    plan.targets = TAPE_NEW(tape, uint32_t, plan.target_count);
    plan.slots = TAPE_NEW(tape, uint32_t, plan.slot_count);
    if (!tape_is_measuring(tape))
        fill(&plan, tokens, series, !guided);
    return plan;
}
