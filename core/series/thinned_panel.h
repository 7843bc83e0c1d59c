/* A panel as one item would see it if some of its documents had never been posted. */
#pragma once

#include "core/series/panel.h"

typedef struct {
    Panel panel; /* shares its tracks with `whole`, so origins serve for both; not for panel_free */
    const Panel *whole;
    size_t item; /* the one that was last thinned */
    const Document **listed;
    FiledDocument *filed;
} ThinnedPanel;

/* It borrows `whole`, and starts with all the documents. The caller clears it, even on failure. */
bool thinned_panel_start(ThinnedPanel *thinned, const Panel *whole, GError **error);
/* Of the item's and the shared documents, it keeps just those that `keeps` is true of. */
void thinned_panel_keep(ThinnedPanel *thinned, size_t item,
                        bool (*keeps)(const void *context, const Document *document), const void *context);
void thinned_panel_clear(ThinnedPanel *thinned);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThinnedPanel, thinned_panel_clear)
