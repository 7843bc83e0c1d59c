#include "core/compose/version/repertoire.h"

#include <math.h>
#include <string.h>

#include "core/base/memory.h"
#include "core/tensor/kernels.h"

#define MOST_SUBJECTS 32
/* Cosines. Unrelated texts lie within about 0.12 of 0, and one word in common gives more than AKIN. */
#define SAME_SUBJECT 0.4F
#define AKIN 0.15F
/* The share of documents that stand alone estimates the chance that the next is on a new subject (Good 1953).
 */
#define MOST_LONERS 0.1

static float length_of(const float *vector, size_t width)
{
    return sqrtf(kernel_dot(vector, vector, width));
}

static bool is_shared(const Document *document)
{
    return !document->item || !*document->item;
}

/* The first that is at least so near, or their count. */
static size_t find_subject(const Subjects *subjects, const float *embedding, size_t width, float cosine)
{
    float least = cosine * length_of(embedding, width);
    size_t s = 0;
    while (s < subjects->count && kernel_dot(subjects->centres + s * width, embedding, width) < least)
        s++;
    return s;
}

static void join_subject(float *centre, float *sum, const float *embedding, size_t width)
{
    kernel_add_scaled(sum, embedding, 1 / length_of(embedding, width), width);
    float length = length_of(sum, width);
    for (size_t k = 0; k < width; k++)
        centre[k] = sum[k] / length;
}

static Subjects gather_subjects(const Snapshot *snapshot, bool shared)
{
    size_t width = snapshot->embedding_width, members[MOST_SUBJECTS] = {0}, documents = 0, loners = 0;
    g_autofree float *sums = g_new0(float, (MOST_SUBJECTS * width));
    g_autofree float *centres = g_new0(float, (MOST_SUBJECTS * width));
    Subjects subjects = {0, centres};
    for (size_t d = 0; d < snapshot->document_count; d++) {
        const float *embedding = snapshot->documents[d].embedding;
        if (!embedding || is_shared(&snapshot->documents[d]) != shared ||
            !isnormal(length_of(embedding, width)))
            continue;
        size_t s = find_subject(&subjects, embedding, width, SAME_SUBJECT);
        if (s == MOST_SUBJECTS)
            return (Subjects){0};
        join_subject(centres + s * width, sums + s * width, embedding, width);
        subjects.count = MAX(subjects.count, s + 1);
        members[s]++;
        documents++;
    }
    for (size_t s = 0; s < subjects.count; s++)
        loners += members[s] == 1;
    if ((double)loners > MOST_LONERS * (double)documents)
        return (Subjects){0};
    return (Subjects){subjects.count, g_memdup2(centres, subjects.count * width * sizeof *centres)};
}

void repertoire_learn(Repertoire *repertoire, const Snapshot *snapshot)
{
    *repertoire = (Repertoire){snapshot->embedding_width, gather_subjects(snapshot, false),
                               gather_subjects(snapshot, true)};
}

bool repertoire_admits(const Repertoire *repertoire, const Document *document, size_t width)
{
    const Subjects *subjects = is_shared(document) ? &repertoire->shared : &repertoire->own;
    return subjects->count == 0 || !document->embedding || width != repertoire->width ||
           find_subject(subjects, document->embedding, width, AKIN) < subjects->count;
}

bool repertoire_screen(const Repertoire *repertoire, const Snapshot *snapshot, Document **screened,
                       GError **error)
{
    *screened = NULL;
    for (size_t d = 0; d < snapshot->document_count; d++) {
        if (repertoire_admits(repertoire, &snapshot->documents[d], snapshot->embedding_width))
            continue;
        if (!*screened) {
            *screened = TRY_NEW(Document, snapshot->document_count, error);
            if (!*screened)
                return false;
            memcpy(*screened, snapshot->documents, snapshot->document_count * sizeof(Document));
        }
        (*screened)[d].embedding = NULL;
    }
    return true;
}

static void transfer_subjects(Archive *archive, Subjects *subjects, size_t width)
{
    archive_size(archive, &subjects->count, MOST_SUBJECTS);
    if (subjects->count > 0)
        ARCHIVE_ARRAY(archive, subjects->centres, subjects->count * width);
}

void repertoire_transfer(Archive *archive, Repertoire *repertoire)
{
    archive_size(archive, &repertoire->width, UINT32_MAX);
    transfer_subjects(archive, &repertoire->own, repertoire->width);
    transfer_subjects(archive, &repertoire->shared, repertoire->width);
}

void repertoire_clear(Repertoire *repertoire)
{
    g_free(repertoire->own.centres);
    g_free(repertoire->shared.centres);
    *repertoire = (Repertoire){0};
}
