/* The likeliest documents are left out one by one. The others are left out in runs: a run that changes
 * nothing is done with, and one that does is halved down to its largest mover. */
#include "core/compose/explanation/document_movers.h"

#include "core/base/memory.h"
#include "core/base/order.h"

/* Of the forecast's size: what single-precision sums may differ by. */
#define ROUNDING 1e-7

typedef struct {
    const Document *document;
    double attention;
    int64_t distance; /* in steps, from what it is about to the forecast */
} Suspect;

/* Suspects that are left out together. */
typedef struct {
    size_t first, end;
    double size;
} SuspectRun;

typedef struct {
    const MoverSearch *search;
    DocumentMovers *found;
    Suspect *suspects;    /* [found->seen] the likeliest first */
    const Document *base; /* of those, the first in the snapshot's array */
    bool *hidden;         /* by position in that array, from `base` on */
    Marginal *marginals;  /* [steps] */
    GArray *open;         /* of SuspectRun: those that move the forecast */
    size_t tries;
    Outlook outlook; /* of the last try */
} Hunt;

static void hunt_clear(Hunt *hunt)
{
    outlook_clear(&hunt->outlook);
    g_free(hunt->suspects);
    g_free(hunt->hidden);
    g_free(hunt->marginals);
    g_array_unref(hunt->open);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Hunt, hunt_clear)

static void mover_clear(void *mover)
{
    g_free(((DocumentMover *)mover)->without);
}

void document_movers_clear(DocumentMovers *found)
{
    g_free(found->with);
    g_free(found->without);
    g_clear_pointer(&found->movers, g_array_unref);
}

static int compare_suspects(const void *left, const void *right)
{
    const Suspect *a = left, *b = right;
    double first = fmax(a->attention, 0), second = fmax(b->attention, 0);
    return COMPARE(second, first) ?: COMPARE(a->distance, b->distance) ?: COMPARE(b->document, a->document);
}

static void add_suspects(Hunt *hunt, const Document *const *documents, size_t count, GHashTable *attention)
{
    const Origin *origin = hunt->search->origin;
    for (size_t d = 0; d < count && documents[d]->time <= origin->issued; d++) {
        int64_t ahead = grid_index_of_moment(&origin->track->grid, documents[d]->about) - origin->index;
        const double *weight = g_hash_table_lookup(attention, documents[d]);
        hunt->suspects[hunt->found->seen++] =
            (Suspect){documents[d], weight ? *weight : NAN,
                      ahead > 0 ? MAX(ahead - (int64_t)hunt->search->steps, 0) : -ahead};
    }
}

/* The summed weights, by document. */
static GHashTable *index_attention(const MoverSearch *search)
{
    GHashTable *weights = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t a = 0; a < search->attention->len; a++) {
        const DocumentAttention *given = &g_array_index(search->attention, DocumentAttention, a);
        if (given->track != search->origin->track)
            continue;
        if (!g_hash_table_contains(weights, given->document))
            g_hash_table_insert(weights, (void *)given->document, g_new0(double, 1));
        *(double *)g_hash_table_lookup(weights, given->document) += given->weight;
    }
    return weights;
}

static bool line_up(Hunt *hunt, GError **error)
{
    const Panel *panel = hunt->search->thinned->whole;
    const PanelItem *item = &panel->items[hunt->search->origin->track->item];
    hunt->suspects = TRY_NEW(Suspect, item->document_count + panel->document_count, error);
    if (!hunt->suspects)
        return false;
    g_autoptr(GHashTable) attention = index_attention(hunt->search);
    add_suspects(hunt, item->documents, item->document_count, attention);
    add_suspects(hunt, panel->documents, panel->document_count, attention);
    size_t seen = hunt->found->seen;
    qsort(hunt->suspects, seen, sizeof *hunt->suspects, compare_suspects);
    const Document *last = hunt->base = seen ? hunt->suspects[0].document : NULL;
    for (size_t s = 0; s < seen; s++) {
        hunt->base = MIN(hunt->base, hunt->suspects[s].document);
        last = MAX(last, hunt->suspects[s].document);
    }
    hunt->hidden = TRY_NEW(bool, seen ? (size_t)(last - hunt->base) + 1 : 0, error);
    return hunt->hidden != NULL;
}

static bool is_shown(const void *context, const Document *document)
{
    const Hunt *hunt = context;
    return document->time <= hunt->search->origin->issued && !hunt->hidden[document - hunt->base];
}

static bool forecast_without(Hunt *hunt, size_t first, size_t end, double *mean, GError **error)
{
    const MoverSearch *search = hunt->search;
    for (size_t s = 0; s < hunt->found->seen; s++)
        hunt->hidden[hunt->suspects[s].document - hunt->base] = s >= first && s < end;
    thinned_panel_keep(search->thinned, search->origin->track->item, is_shown, hunt);
    Outlook *outlook = &hunt->outlook;
    if (!(hunt->tries > 0 ? outlook_ask_again(outlook, error)
                          : outlook_start(outlook, search->version, &search->thinned->panel, search->origin,
                                          1, NULL, error)))
        return false;
    outlook_marginals(outlook, 0, search->steps, hunt->marginals);
    for (size_t step = 0; step < search->steps; step++)
        mean[step] = marginal_mean(&hunt->marginals[step]);
    hunt->tries++;
    return true;
}

static double size_of_effect(const Hunt *hunt, const double *without)
{
    double moved = 0, whole = 0;
    for (size_t step = 0; step < hunt->search->steps; step++) {
        moved += fabs(hunt->found->with[step] - without[step]);
        whole += fabs(hunt->found->with[step]);
    }
    return moved > ROUNDING * fmin(whole, hunt->search->origin->track->scale) ? moved : 0;
}

/* Sets the run's size. A single document that moves the forecast is recorded. */
static bool try_run(Hunt *hunt, SuspectRun *run, GError **error)
{
    g_autofree double *without = TRY_NEW(double, hunt->search->steps, error);
    if (!without || !forecast_without(hunt, run->first, run->end, without, error))
        return false;
    run->size = size_of_effect(hunt, without);
    if (run->size > 0 && run->end - run->first == 1) {
        const Suspect *suspect = &hunt->suspects[run->first];
        DocumentMover mover = {suspect->document, suspect->attention, run->size, g_steal_pointer(&without)};
        g_array_append_val(hunt->found->movers, mover);
    }
    return true;
}

static void keep_open(Hunt *hunt, SuspectRun run)
{
    if (run.size > 0 && run.end - run.first > 1)
        g_array_append_val(hunt->open, run);
}

static bool narrow_down(Hunt *hunt, SuspectRun run, GError **error)
{
    while (run.size > 0 && run.end - run.first > 1) {
        size_t middle = run.first + (run.end - run.first) / 2;
        SuspectRun early = {run.first, middle, 0}, late = {middle, run.end, 0};
        if (!try_run(hunt, &early, error) || !try_run(hunt, &late, error))
            return false;
        keep_open(hunt, early.size < late.size ? early : late);
        run = early.size < late.size ? late : early;
    }
    return true;
}

static int compare_runs(const void *left, const void *right)
{
    const SuspectRun *a = left, *b = right;
    return COMPARE(a->size, b->size);
}

static int compare_movers(const void *left, const void *right)
{
    const DocumentMover *a = left, *b = right;
    return COMPARE(b->size, a->size);
}

static bool pursue(Hunt *hunt, GError **error)
{
    size_t seen = hunt->found->seen, tries = hunt->search->tries;
    size_t singles = seen <= tries ? seen : tries / 4;
    for (size_t s = 0; s < singles; s++)
        if (!try_run(hunt, &(SuspectRun){s, s + 1, 0}, error))
            return false;
    /* Runs double in length, as their documents grow less likely to matter. */
    for (size_t first = singles; first < seen; first = 2 * first + 1) {
        SuspectRun run = {first, MIN(2 * first + 1, seen), 0};
        if (!try_run(hunt, &run, error))
            return false;
        keep_open(hunt, run);
    }
    while (hunt->open->len > 0 && hunt->tries < tries) {
        g_array_sort(hunt->open, compare_runs);
        SuspectRun largest = g_array_index(hunt->open, SuspectRun, hunt->open->len - 1);
        g_array_set_size(hunt->open, hunt->open->len - 1);
        if (!narrow_down(hunt, largest, error))
            return false;
    }
    hunt->found->complete = hunt->open->len == 0;
    g_array_sort(hunt->found->movers, compare_movers);
    return true;
}

bool document_movers_find(DocumentMovers *found, const MoverSearch *search, GError **error)
{
    *found = (DocumentMovers){TRY_NEW(double, search->steps, error), TRY_NEW(double, search->steps, error),
                              .movers = g_array_new(false, false, sizeof(DocumentMover))};
    g_array_set_clear_func(found->movers, mover_clear);
    g_auto(Hunt) hunt = {search, found, .marginals = TRY_NEW(Marginal, search->steps, error),
                         .open = g_array_new(false, false, sizeof(SuspectRun))};
    return found->with && found->without && hunt.marginals && line_up(&hunt, error) &&
           forecast_without(&hunt, 0, 0, found->with, error) &&
           forecast_without(&hunt, 0, found->seen, found->without, error) && pursue(&hunt, error);
}
