/* Which embeddings a version was trained on. Those of another embedder mean nothing to it, whatever their
 * width. An embedder is named as in a Snapshot. */
#pragma once

#include "core/compose/version.h"

typedef struct {
    const char *embedder;
    size_t width, count, waiting;
} EmbeddingsSeen;

static inline EmbeddingsSeen embeddings_seen_in(const Snapshot *snapshot)
{
    return (EmbeddingsSeen){snapshot->embedder, snapshot->embedding_width, snapshot->document_count,
                            snapshot->documents_waiting};
}

/* Whether enough documents were waiting to train again for. Under a steady stream a few always are. */
static inline bool embeddings_seen_fall_short(EmbeddingsSeen seen)
{
    return seen.waiting > seen.count / 50;
}

/* Adds `embedder` and `documents_waiting`, where there are any. */
void embeddings_seen_report(EmbeddingsSeen seen, json_t *report);
/* For a new version, before it is shared. It goes into the report too. */
void version_note_embeddings(Version *version, EmbeddingsSeen seen);

/* A width of 0 is an unknown one. True for any if training saw no documents. */
bool version_takes_embeddings(const Version *version, const char *embedder, size_t width);
/* As embeddings_seen_fall_short, when it was trained. */
bool version_missed_documents(const Version *version);
bool version_saw_embedded_text(const Version *version);
