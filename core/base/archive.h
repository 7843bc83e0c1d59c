/* Binary form of models. One function describes a structure for both saving and loading, so the two cannot
 * disagree: each call writes its argument when saving and fills it when loading.
 *
 * Numbers are little-endian; sizes take 8 bytes. A failure sticks: later calls load zeros and NULLs, so a
 * caller checks archive_ok before it uses what it loaded, and at the end. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* The format that is saved. */
#define ARCHIVE_FORMAT 3

/* The sizes that the parts of one model share. Each part stores its own copy, and indexes the others' arrays
 * by it. */
typedef struct {
    size_t horizon, channels, targets, known;
} SharedSizes;

typedef struct {
    bool loading, failed;
    bool in_transit; /* to another process of this release: it also holds what only a refit reads */
    uint32_t
        format; /* of the bytes: a field that a later format added is transferred only from that one on */
    uint8_t *bytes;
    size_t position, size;
    const SharedSizes *shared; /* set by the whole while its parts are loaded; otherwise NULL */
} Archive;

Archive archive_for_saving(void);
/* Ends saving. NULL if memory ran out. */
GBytes *archive_finish(Archive *archive);
/* Borrows `bytes`, which are taken to be of ARCHIVE_FORMAT until `format` is set. */
Archive archive_for_loading(const void *bytes, size_t size);

static inline bool archive_ok(const Archive *archive)
{
    return !archive->failed;
}

/* Fails the archive unless what was loaded makes sense. Returns archive_ok. */
bool archive_require(Archive *archive, bool condition);
/* The same for a condition on `archive->shared`, which holds where there are none. */
#define ARCHIVE_REQUIRE_SHARED(archive, condition) \
    archive_require((archive), !(archive)->shared || (condition))

/* Whether a loaded time or index is small enough to add and subtract. Any real one is. */
static inline bool archive_time_fits(int64_t time)
{
    return time >= -(INT64_C(1) << 60) && time <= INT64_C(1) << 60;
}

void archive_raw(Archive *archive, void *data, size_t size);
/* For a number of fixed width, or a fixed array of them. Not for structs, bools, enums or pointers. */
#define ARCHIVE_VALUE(archive, value) archive_raw((archive), &(value), sizeof(value))

/* Loading passes over this many bytes. */
void archive_skip(Archive *archive, size_t size);

void archive_bool(Archive *archive, bool *value);
/* Loading fails on a value above `most`. */
void archive_size(Archive *archive, size_t *value, size_t most);
/* The same, and on 0. */
void archive_positive(Archive *archive, size_t *value, size_t most);
#define ARCHIVE_ENUM(archive, value, last) \
    do { \
        size_t number_ = (value); \
        archive_size((archive), &number_, (last)); \
        if ((archive)->loading) \
            (value) = number_; \
    } while (0)
/* Loading fails on 0, on a value above `most`, and on any but the shared horizon. */
void archive_horizon(Archive *archive, size_t *horizon, size_t most);
/* The number of things that follow: loading fails if the bytes left could not hold that many. */
void archive_count(Archive *archive, size_t *count);

/* Loading allocates, for g_free. A string may be NULL. */
void archive_string(Archive *archive, char **text);
/* A NULL-terminated list. Loading fills a NULL one, for g_strfreev. The first saves NULL as an empty list,
 * and returns how many there are. */
size_t archive_strings(Archive *archive, char ***texts);
void archive_strings_or_none(Archive *archive, char ***texts);
void archive_array(Archive *archive, void *pointer_to_array, size_t count, size_t element_size);
#define ARCHIVE_ARRAY(archive, array, count) archive_array((archive), &(array), (count), sizeof *(array))
/* An object or an array, and bytes that are not empty. Either may be NULL, and must be before loading. */
void archive_json(Archive *archive, json_t **json);
void archive_bytes(Archive *archive, GBytes **bytes);
