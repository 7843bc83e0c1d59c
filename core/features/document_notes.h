/* What has been read from a panel's documents. On a panel that has notes, and on its copies, each document is
 * read once in each way, however many members of a blend and forecasts of an explanation ask. They are only a
 * saving: without them, or without the memory for them, documents are read every time. For one thread. */
#pragma once

#include "core/features/document_steps.h"

typedef struct DocumentNotes DocumentNotes;

/* For `panel->notes`. NULL if it has no documents. */
DocumentNotes *document_notes_new(const Panel *panel);
void document_notes_free(DocumentNotes *notes);

/* Fills sums[shelf.count][reader->size] with the sum of each document and those before it in its step.
 * `notes` are those of the shelf's panel, and may be NULL. */
void document_notes_sum(DocumentNotes *notes, const DocumentReader *reader, DocumentShelf shelf, float *sums);
