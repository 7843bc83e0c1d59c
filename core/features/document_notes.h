/* What has been read from a panel's documents. While notes are open on a thread, each document is read once
 * in each way, however many members of a blend and forecasts of an explanation ask. They are only a saving:
 * without them, or without the memory for them, documents are read every time. */
#pragma once

#include "core/features/document_steps.h"

/* What one reader has read. */
typedef struct DocumentPage DocumentPage;

typedef struct DocumentNotes DocumentNotes;

/* The panel's documents must not change meanwhile. A thread has one set of notes open at most. */
DocumentNotes *document_notes_open(const Panel *panel);
void document_notes_close(DocumentNotes *notes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DocumentNotes, document_notes_close)

/* The reader's page in this thread's open notes. NULL if there can be none. */
DocumentPage *document_notes_page(const DocumentReader *reader);
/* Fills sums[shelf.count][reader->size] with the sum of each document and those before it in its step. `page`
 * may be NULL, and the shelf another panel's. */
void document_page_sum(DocumentPage *page, const DocumentReader *reader, DocumentShelf shelf, float *sums);
