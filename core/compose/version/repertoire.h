/* What a training's documents spoke of, where that was only a few subjects. A model that saw nothing but
 * storm warnings cannot tell a storm from a document, so one that is unlike them all is kept from it.
 * A zeroed one admits all. Private to core/compose. */
#pragma once

#include "core/base/archive.h"
#include "core/series/snapshot.h"

typedef struct {
    size_t count;   /* 0 if the subjects were so many that a new one is no surprise */
    float *centres; /* [count][width], of unit length */
} Subjects;

typedef struct {
    size_t width;
    Subjects own, shared; /* of the documents with an item, and without */
} Repertoire;

void repertoire_learn(Repertoire *repertoire, const Snapshot *snapshot);
/* `width` is that of the document's embedding. One of another width, or none, is admitted. */
bool repertoire_admits(const Repertoire *repertoire, const Document *document, size_t width);
/* Sets `screened` to a shallow copy of the documents, for g_free, in which those that are not admitted have
 * no embedding. Leaves it NULL if all are. */
bool repertoire_screen(const Repertoire *repertoire, const Snapshot *snapshot, Document **screened,
                       GError **error);
void repertoire_transfer(Archive *archive, Repertoire *repertoire);
void repertoire_clear(Repertoire *repertoire);
