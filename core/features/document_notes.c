#include "core/features/document_notes.h"

#include "core/base/memory.h"

enum { MOST_PAGES = 8 };

/* The addresses between which a panel's documents lie, all in one array. */
typedef struct {
    uintptr_t first, end;
} DocumentRange;

struct DocumentPage {
    DocumentReader reader;
    DocumentRange range;
    bool *is_read; /* [documents] */
    float *values; /* [documents][reader.size] */
};

struct DocumentNotes {
    DocumentRange range;
    size_t page_count;
    DocumentPage pages[MOST_PAGES];
};

static _Thread_local DocumentNotes *open_notes;

static void cover(DocumentRange *range, const Document *const *documents, size_t count)
{
    if (count == 0)
        return;
    uintptr_t first = (uintptr_t)documents[0], end = (uintptr_t)(documents[count - 1] + 1);
    *range = (DocumentRange){range->end ? MIN(range->first, first) : first, MAX(range->end, end)};
}

DocumentNotes *document_notes_open(const Panel *panel)
{
    g_assert(!open_notes);
    open_notes = g_new0(DocumentNotes, 1);
    cover(&open_notes->range, panel->documents, panel->document_count);
    for (const PanelItem *item = panel->items; item < panel->items + panel->item_count; item++)
        cover(&open_notes->range, item->documents, item->document_count);
    return open_notes;
}

void document_notes_close(DocumentNotes *notes)
{
    if (!notes)
        return;
    for (size_t p = 0; p < notes->page_count; p++) {
        g_free(notes->pages[p].is_read);
        g_free(notes->pages[p].values);
    }
    g_free(notes);
    open_notes = NULL;
}

DocumentPage *document_notes_page(const DocumentReader *reader)
{
    DocumentNotes *notes = open_notes;
    if (!notes || !reader->agrees)
        return NULL;
    DocumentPage *page = notes->pages;
    for (; page < notes->pages + notes->page_count; page++)
        if (page->reader.read == reader->read && reader->agrees(reader->context, page->reader.context))
            return page;
    size_t count = (notes->range.end - notes->range.first) / sizeof(Document);
    if (notes->page_count == MOST_PAGES)
        return NULL;
    g_autofree bool *is_read = TRY_NEW(bool, count, NULL);
    float *values = is_read ? TRY_NEW(float, (count * reader->size), NULL) : NULL;
    if (!values)
        return NULL;
    notes->page_count++;
    *page = (DocumentPage){*reader, notes->range, g_steal_pointer(&is_read), values};
    return page;
}

/* [reader->size] on the page or, where that has no place for the document, in `spare`. */
static const float *read_once(DocumentPage *page, const DocumentReader *reader, const Document *document,
                              float *spare)
{
    uintptr_t address = (uintptr_t)document;
    if (!page || address < page->range.first || address >= page->range.end) {
        reader->read(reader->context, document->embedding, spare);
        return spare;
    }
    size_t position = (address - page->range.first) / sizeof *document;
    float *noted = page->values + position * reader->size;
    if (!page->is_read[position]) {
        reader->read(reader->context, document->embedding, noted);
        page->is_read[position] = true;
    }
    return noted;
}

void document_page_sum(DocumentPage *page, const DocumentReader *reader, DocumentShelf shelf, float *sums)
{
    size_t size = reader->size;
    for (size_t d = 0; d < shelf.count && size > 0; d++) {
        float *sum = sums + d * size;
        const float *own = read_once(page, reader, shelf.entries[d].document, sum);
        bool follows = d > 0 && shelf.entries[d - 1].step == shelf.entries[d].step;
        for (size_t k = 0; k < size; k++)
            sum[k] = follows ? own[k] + (sum - size)[k] : own[k];
    }
}
