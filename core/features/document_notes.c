#include "core/features/document_notes.h"

#include "core/base/memory.h"

enum { MOST_PAGES = 8 };

/* What one reader has read. */
typedef struct {
    DocumentReader reader;
    bool *is_read; /* [documents] */
    float *values; /* [documents][reader.size] */
} Page;

struct DocumentNotes {
    size_t documents, page_count;
    Page pages[MOST_PAGES];
};

DocumentNotes *document_notes_new(const Panel *panel)
{
    DocumentNotes notes = {.documents = panel->shelf.count};
    for (size_t i = 0; i < panel->item_count; i++)
        notes.documents += panel->items[i].shelf.count;
    return notes.documents ? g_memdup2(&notes, sizeof notes) : NULL;
}

void document_notes_free(DocumentNotes *notes)
{
    for (size_t p = 0; notes && p < notes->page_count; p++) {
        g_free(notes->pages[p].is_read);
        g_free(notes->pages[p].values);
    }
    g_free(notes);
}

/* NULL if there can be none. */
static Page *page_of(DocumentNotes *notes, const DocumentReader *reader)
{
    if (!notes || !reader->agrees)
        return NULL;
    Page *page = notes->pages;
    for (; page < notes->pages + notes->page_count; page++)
        if (page->reader.read == reader->read && reader->agrees(reader->context, page->reader.context))
            return page;
    if (notes->page_count == MOST_PAGES)
        return NULL;
    g_autofree bool *is_read = TRY_NEW(bool, notes->documents, NULL);
    float *values = is_read ? TRY_NEW(float, (notes->documents * reader->size), NULL) : NULL;
    if (!values)
        return NULL;
    notes->page_count++;
    *page = (Page){*reader, g_steal_pointer(&is_read), values};
    return page;
}

/* [reader->size] on the page or, without one, in `spare`. */
static const float *read_once(Page *page, const DocumentReader *reader, const FiledDocument *filed,
                              float *spare)
{
    if (!page) {
        reader->read(reader->context, filed->document->embedding, spare);
        return spare;
    }
    float *noted = page->values + filed->number * reader->size;
    if (!page->is_read[filed->number]) {
        reader->read(reader->context, filed->document->embedding, noted);
        page->is_read[filed->number] = true;
    }
    return noted;
}

void document_notes_sum(DocumentNotes *notes, const DocumentReader *reader, DocumentShelf shelf, float *sums)
{
    Page *page = page_of(notes, reader);
    size_t size = reader->size;
    for (size_t d = 0; d < shelf.count && size > 0; d++) {
        float *sum = sums + d * size;
        const float *own = read_once(page, reader, &shelf.entries[d], sum);
        bool follows = d > 0 && shelf.entries[d - 1].step == shelf.entries[d].step;
        for (size_t k = 0; k < size; k++)
            sum[k] = follows ? own[k] + (sum - size)[k] : own[k];
    }
}
