#include "core/series/thinned_panel.h"

#include "core/base/memory.h"

typedef struct {
    bool (*keeps)(const void *context, const Document *document);
    const void *context;
    const Document **listed; /* the next free place, as is `filed` */
    FiledDocument *filed;
} Sieve;

bool thinned_panel_start(ThinnedPanel *thinned, const Panel *whole, GError **error)
{
    size_t most = 0;
    for (size_t i = 0; i < whole->item_count; i++)
        most = MAX(most, whole->items[i].document_count);
    most += whole->document_count;
    *thinned = (ThinnedPanel){*whole, whole, .listed = TRY_NEW(const Document *, most, error),
                              .filed = TRY_NEW(FiledDocument, most, error)};
    thinned->panel.items = g_memdup2(whole->items, whole->item_count * sizeof *whole->items);
    return thinned->listed && thinned->filed;
}

static void sift(Sieve *sieve, const Document ***documents, size_t *count, DocumentShelf *shelf)
{
    size_t listed = 0, filed = 0;
    for (size_t d = 0; d < *count; d++) {
        if (sieve->keeps(sieve->context, (*documents)[d]))
            sieve->listed[listed++] = (*documents)[d];
        if (sieve->keeps(sieve->context, shelf->entries[d].document))
            sieve->filed[filed++] = shelf->entries[d];
    }
    *documents = sieve->listed;
    *count = listed;
    *shelf = (DocumentShelf){sieve->filed, filed};
    sieve->listed += listed;
    sieve->filed += filed;
}

void thinned_panel_keep(ThinnedPanel *thinned, size_t item,
                        bool (*keeps)(const void *context, const Document *document), const void *context)
{
    Panel *panel = &thinned->panel;
    PanelItem *items = panel->items;
    *panel = *thinned->whole;
    items[thinned->item] = panel->items[thinned->item];
    panel->items = items;
    thinned->item = item;
    Sieve sieve = {keeps, context, thinned->listed, thinned->filed};
    sift(&sieve, &items[item].documents, &items[item].document_count, &items[item].shelf);
    sift(&sieve, &panel->documents, &panel->document_count, &panel->shelf);
}

void thinned_panel_clear(ThinnedPanel *thinned)
{
    g_free(thinned->panel.items);
    g_free(thinned->listed);
    g_free(thinned->filed);
}
