#include "core/models/tactis/attentional_roster.h"

#include "core/base/integers.h"

static size_t groups_per_window(const Tokens *tokens, size_t series)
{
    return ceil_divide(tokens->series, series);
}

static RosterGroup *group_of(const Roster *roster, const Tokens *tokens, size_t series, size_t token)
{
    size_t row = token / tokens->steps;
    return &roster->groups[row / tokens->series * groups_per_window(tokens, series) +
                           row % tokens->series / series];
}

static void fill(Roster *roster, const Tokens *tokens, size_t series, bool with_seen)
{
    for (size_t g = 0; g < roster->group_count; g++)
        roster->groups[g] = (RosterGroup){0};
    for (size_t i = 0; i < tokens->hidden_count; i++)
        group_of(roster, tokens, series, tokens->hidden[i])->targets++;
    size_t targets = 0, slots = 0, size = tokens_per_window(tokens);
    for (size_t g = 0; g < roster->group_count; g++) {
        RosterGroup *group = &roster->groups[g];
        size_t count = group->targets;
        *group = (RosterGroup){.first_target = targets, .first_slot = slots};
        for (size_t token = g * size; with_seen && count > 0 && token < (g + 1) * size; token++)
            if (tokens->roles[token] == TOKEN_SEEN)
                roster->slots[slots + group->seen++] = token;
        targets += count;
        slots += group->seen + count;
    }
    roster->slot_count = slots;
    for (size_t i = 0; i < tokens->hidden_count; i++) {
        RosterGroup *group = group_of(roster, tokens, series, tokens->hidden[i]);
        roster->slots[group->first_slot + group->seen + group->targets] = tokens->hidden[i];
        roster->targets[group->first_target + group->targets++] = tokens->hidden[i];
    }
}

Roster roster_make(Tape *tape, const Tokens *tokens, bool guided)
{
    size_t series = guided ? MIN(ROSTER_GROUP_SERIES, tokens->series) : tokens->series;
    Roster roster = {.group_count = tokens->windows * groups_per_window(tokens, series),
                     .target_count = tokens->hidden_count,
                     .slot_count = guided ? tokens->hidden_count : tokens_count(tokens)};
    roster.most_slots = MIN(series * tokens->steps, roster.slot_count);
    roster.groups = TAPE_NEW(tape, RosterGroup, roster.group_count);
    roster.targets = TAPE_NEW(tape, uint32_t, roster.target_count);
    roster.slots = TAPE_NEW(tape, uint32_t, roster.slot_count);
    if (!tape_is_measuring(tape))
        fill(&roster, tokens, series, !guided);
    return roster;
}
