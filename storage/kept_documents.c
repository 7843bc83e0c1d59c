/* A row has one slot, by its number. Rows are numbered as they are posted, so a new document takes the place
 * of an old one, and those of one lookback seldom meet. */
#include "storage/kept_documents.h"

#include <pthread.h>
#include <string.h>

enum { SLOTS = 1 << 17, BYTES_BESIDE_VECTOR = 200 };
#define IDLE_MICROSECONDS (10 * G_TIME_SPAN_MINUTE)

/* A Document.box. It never changes, and outlives its slot while a snapshot refers to it. */
typedef struct {
    KeptDocumentKey key;
    Document document;
    float embedding[]; /* [key.width], and then the id and the item */
} KeptDocument;

struct KeptDocuments {
    pthread_mutex_t lock;
    size_t bytes, most_bytes;
    bool was_asked; /* since `expiry` was set */
    int64_t expiry;
    KeptDocument *slots[SLOTS];
};

static size_t bytes_of(size_t width)
{
    return BYTES_BESIDE_VECTOR + width * sizeof(float);
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

static KeptDocument *box_document(KeptDocumentKey key, const Document *document)
{
    size_t vector = key.width * sizeof(float), id = text_size(document->id), item = text_size(document->item);
    KeptDocument *box = g_atomic_rc_box_alloc(sizeof *box + vector + id + item);
    char *names = (char *)(box->embedding + key.width);
    box->key = key;
    box->document = (Document){id ? memcpy(names, document->id, id) : NULL,
                               item ? memcpy(names + id, document->item, item) : NULL,
                               document->time,
                               document->about,
                               .embedding = memcpy(box->embedding, document->embedding, vector),
                               .box = box};
    return box;
}

static void forget(KeptDocuments *kept, size_t slot)
{
    KeptDocument *old = g_steal_pointer(&kept->slots[slot]);
    if (!old)
        return;
    kept->bytes -= bytes_of(old->key.width);
    g_atomic_rc_box_release(old);
}

static void forget_all(KeptDocuments *kept)
{
    for (size_t slot = 0; slot < SLOTS && kept->bytes > 0; slot++)
        forget(kept, slot);
}

KeptDocuments *kept_documents_new(size_t most_bytes)
{
    KeptDocuments *kept = g_new0(KeptDocuments, 1);
    kept->most_bytes = most_bytes;
    pthread_mutex_init(&kept->lock, NULL);
    return kept;
}

void kept_documents_free(KeptDocuments *kept)
{
    forget_all(kept);
    pthread_mutex_destroy(&kept->lock);
    g_free(kept);
}

void kept_documents_expire(KeptDocuments *kept)
{
    int64_t now = g_get_monotonic_time();
    pthread_mutex_lock(&kept->lock);
    if (kept->was_asked)
        kept->expiry = now + IDLE_MICROSECONDS;
    else if (now >= kept->expiry)
        forget_all(kept);
    kept->was_asked = false;
    pthread_mutex_unlock(&kept->lock);
}

bool kept_documents_can_hold(const KeptDocuments *kept, size_t count, size_t width)
{
    return count <= MIN(SLOTS, kept->most_bytes / bytes_of(width));
}

bool kept_documents_get(KeptDocuments *kept, KeptDocumentKey key, Document *out)
{
    pthread_mutex_lock(&kept->lock);
    kept->was_asked = true;
    KeptDocument *found = kept->slots[(size_t)key.row % SLOTS];
    bool is_kept = found && found->key.row == key.row && found->key.digest == key.digest &&
                   found->key.embedder == key.embedder && found->key.width == key.width;
    if (is_kept)
        *out = g_atomic_rc_box_acquire(found)->document;
    pthread_mutex_unlock(&kept->lock);
    return is_kept;
}

void kept_documents_put(KeptDocuments *kept, KeptDocumentKey key, const Document *document)
{
    KeptDocument *fresh = box_document(key, document);
    size_t slot = (size_t)key.row % SLOTS;
    pthread_mutex_lock(&kept->lock);
    forget(kept, slot);
    /* Those that are still in use come back with the next forecast. */
    if (kept->bytes + bytes_of(key.width) > kept->most_bytes)
        forget_all(kept);
    kept->bytes += bytes_of(key.width);
    kept->slots[slot] = fresh;
    pthread_mutex_unlock(&kept->lock);
}
