/* A mock of /v1/embeddings on a free loopback port. A vector's first number tells whether the text has
 * "surge", and its entries come in reverse order. Like llama.cpp, it fails a whole batch with 500 for one
 * text that is too long, and likewise for one that has "poison"; one that has "crash" kills it for
 * three calls. A test may set the members at any time. */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

#define MOCK_KEY "sk-mock-secret"
#define MOCK_LONGEST_TEXT 500

typedef struct {
    atomic_uint status;       /* to answer everything with, quoting the key; 0 while it is healthy */
    atomic_size_t width;      /* at least 2 */
    atomic_bool ragged;       /* the first vector of several is too long */
    atomic_bool hangs;        /* answers nothing meanwhile */
    atomic_bool asks_to_wait; /* with `status`, sends a Retry-After of an hour */
    atomic_bool swapped;      /* for another model, whose vectors point the other way */
    atomic_uint dead_for;     /* this many more calls are hung up on */
    atomic_size_t calls, texts /* but for the probe */, largest_batch, calls_with_key;
    char *url;
    struct MHD_Daemon *daemon;
} MockEmbedder;

MockEmbedder *mock_embedder_start(void);
void mock_embedder_stop(MockEmbedder *mock);
