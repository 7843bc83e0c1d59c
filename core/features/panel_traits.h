/* The attributes that tell a panel's items apart. */
#pragma once

#include "core/features/traits.h"
#include "core/series/panel.h"

static inline void traits_learn_of_panel(Traits *traits, const Panel *panel)
{
    g_autofree AttributeRow *rows = g_new(AttributeRow, panel->item_count);
    for (size_t i = 0; i < panel->item_count; i++)
        rows[i] = panel->items[i].attributes;
    traits_learn(traits, rows, panel->item_count, NULL);
}
