/* The columns of rows.c in words. */
#include "core/features/calendar_features.h"
#include "core/features/covariate_features.h"
#include "core/models/boosted/rows.h"

/* Takes `name`. */
static void name_columns(GPtrArray *names, size_t count, char *name)
{
    for (size_t k = 0; k < count; k++)
        g_ptr_array_add(names, g_strdup(name));
    g_free(name);
}

static void name_covariate(GPtrArray *names, size_t count, const Layout *layout, size_t channel)
{
    name_columns(names, count, g_strdup(layout->channels[MIN(channel, layout->channel_count - 1)]));
}

GPtrArray *design_name_columns(const Design *design, const Layout *layout)
{
    static const char *const own[DESIGN_OWN_WIDTH] = {"steps ahead", "which field it is",
                                                      "size and slope of the starting forecast",
                                                      "size and slope of the starting forecast"};
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    lags_name_columns(design->lags, names);
    for (size_t k = 0; k < DESIGN_OWN_WIDTH; k++)
        g_ptr_array_add(names, g_strdup(own[k]));
    for (size_t k = 0; k < design->calendar; k++)
        g_ptr_array_add(names, g_strdup(calendar_name(&layout->grid, k)));
    for (size_t c = 0; c < design->covariates; c++)
        name_covariate(names, COVARIATE_WIDTH, layout, layout->target_count + c);
    for (size_t k = 0; k < design->ahead_count; k++)
        name_covariate(names, 1, layout, design->ahead[k].source.channel);
    for (size_t c = 0; c < peers_trait_count(&design->peers); c++) {
        const Trait *trait = &design->peers.traits.columns[c];
        name_columns(names, 1, g_strdup_printf("attribute %s", trait->name));
        name_columns(names, trait->category_count ? PEERS_WIDTH : 0,
                     g_strdup_printf("items with the same %s", trait->name));
    }
    name_columns(names, design->peers.traits.count > 0,
                 g_strdup("usual course of the series and of items like it"));
    name_columns(names, design->sees_documents, g_strdup("number of documents"));
    name_columns(names, design->sees_documents ? DESIGN_DOCUMENT_WIDTH - 1 : 0,
                 g_strdup("documents in these circumstances"));
    return names;
}
