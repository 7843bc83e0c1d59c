/* The fuzz targets. Each takes any bytes, and aborts if the product breaks a promise on them. fuzzer.c hands
 * them to libFuzzer, and test_seeds.c replays their seeds. For one thread. */
#pragma once

#include <jansson.h>

#include "core/base/random.h"
#include "core/series/snapshot.h"

typedef struct {
    const char *name;
    /* True if the product accepted the input, or some of it. */
    bool (*run)(const char *data, size_t size);
    /* Adds the GBytes of seeds that are made rather than written down. May be NULL. */
    void (*make_seeds)(GPtrArray *seeds);
    /* Changes an input in place, where it knows better than libFuzzer how to. May be NULL. */
    void (*mutate)(uint8_t *data, size_t size, Random *random);
} FuzzTarget;

extern const FuzzTarget fuzz_tables, fuzz_times, fuzz_feeds, fuzz_specs, fuzz_models;
extern const FuzzTarget *const fuzz_targets[]; /* NULL-terminated */

/* Of GBytes: those that the target makes, and those of any seeds/NAME.txt. In that file a line "----" ends
 * each input, and \xNN stands for a byte. */
GPtrArray *fuzz_seeds(const FuzzTarget *target);

/* Takes the text up to `separator`, or all of it, off the front of an input. The copy has that exact size, so
 * that ASan sees a read past its end. */
GBytes *fuzz_take(const char **data, size_t *size, char separator);
/* The same as a string for g_free, cut short where it stops being UTF-8. */
char *fuzz_take_text(const char **data, size_t *size, char separator);

/* Reads a query string with a parameter of each type. */
void fuzz_query(const Timeline *timeline, const char *query);

/* Requires an error with a message exactly if the call failed. Clears it, and returns `succeeded`. */
bool fuzz_outcome(bool succeeded, GError **error);
void fuzz_check_series(const Series *series, const Timeline *timeline);
/* Requires what snapshot.h promises. */
void fuzz_check_snapshot(const Snapshot *snapshot);
/* Requires that it is JSON, and drops the reference. */
void fuzz_check_json(GBytes *text);
