/* Which embeddings a version was trained on. Those of another embedder mean nothing to it, whatever their
 * width. An embedder is named as in a Snapshot. */
#pragma once

#include "core/compose/version.h"

typedef struct {
    const char *embedder;
    size_t width, waiting;
} EmbeddingsSeen;

static inline EmbeddingsSeen embeddings_seen_in(const Snapshot *snapshot)
{
    return (EmbeddingsSeen){snapshot->embedder, snapshot->embedding_width, snapshot->documents_waiting};
}

/* Adds `embedder` and `documents_waiting`, where there are any. */
void embeddings_seen_report(EmbeddingsSeen seen, json_t *report);
/* For a new version, before it is shared. It goes into the report too. */
void version_note_embeddings(Version *version, EmbeddingsSeen seen);

/* A width of 0 is an unknown one. True for any if training saw no documents. */
bool version_takes_embeddings(const Version *version, const char *embedder, size_t width);
/* How many documents were waiting for their embeddings when it was trained. */
size_t version_documents_missed(const Version *version);
bool version_saw_embedded_text(const Version *version);
