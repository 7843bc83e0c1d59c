#include "service/embedding_reply.h"

#include <math.h>

#include "service/embedding_client.h"

#define MOST_WIDTH 16384
#define QUOTED_CHARACTERS 200

/* 0 unless all are numbers. */
static double length_of(const json_t *numbers)
{
    double squares = 0;
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        const json_t *number = json_array_get(numbers, i);
        if (!json_is_number(number))
            return 0;
        squares += json_number_value(number) * json_number_value(number);
    }
    return sqrt(squares);
}

static float *unit_vector(const json_t *numbers)
{
    double length = length_of(numbers);
    float *vector = g_new(float, json_array_size(numbers));
    for (size_t i = 0; i < json_array_size(numbers); i++)
        vector[i] = (float)(json_number_value(json_array_get(numbers, i)) / length);
    return vector;
}

/* Fills lists[count] by each entry's `index`. */
static bool put_in_order(const json_t *data, size_t count, const json_t **lists)
{
    for (size_t i = 0; i < count; i++) {
        const json_t *entry = json_array_get(data, i), *index = json_object_get(entry, "index");
        size_t place = index ? (size_t)json_integer_value(index) : i;
        if (place >= count || lists[place])
            return false;
        lists[place] = json_object_get(entry, "embedding");
        if (!json_array_size(lists[place]) || json_array_size(lists[place]) > MOST_WIDTH)
            return false;
    }
    return json_array_size(data) == count;
}

bool embedding_reply_read(const json_t *reply, size_t count, float **vectors, size_t *width, GError **error)
{
    const json_t *lists[EMBEDDING_BATCH] = {0};
    if (!put_in_order(json_object_get(reply, "data"), count, lists))
        return FAIL(error, ERROR_UNPROCESSABLE,
                    "the embedding server's reply does not hold one embedding for each text; embedder.url "
                    "must be an OpenAI-compatible /v1/embeddings");
    size_t expected = *width ? *width : json_array_size(lists[0]);
    for (size_t i = 0; i < count; i++) {
        if (json_array_size(lists[i]) != expected)
            return FAIL(error, ERROR_UNAVAILABLE, "the embedding server gave %zu numbers where %zu were due",
                        json_array_size(lists[i]), expected);
        if (!isnormal(length_of(lists[i])))
            return FAIL(error, ERROR_UNPROCESSABLE,
                        "the embedding server gave an embedding that is zero, or not numbers");
    }
    for (size_t i = 0; i < count; i++)
        vectors[i] = unit_vector(lists[i]);
    *width = expected;
    return true;
}

/* OpenAI, llama.cpp and Ollama have {"error": {"message"}}; TEI has either part alone. */
static char *quote_cause(const json_t *reply, const char *key)
{
    const json_t *cause = json_object_get(reply, "error") ? json_object_get(reply, "error") : reply;
    const char *message =
        json_string_value(json_is_object(cause) ? json_object_get(cause, "message") : cause);
    if (!message)
        return g_strdup("");
    g_autoptr(GString) text = g_string_new(message);
    if (key)
        g_string_replace(text, key, "[key]", 0);
    g_autofree char *start =
        g_utf8_substring(text->str, 0, MIN(QUOTED_CHARACTERS, g_utf8_strlen(text->str, -1)));
    return g_strconcat(": ", start, NULL);
}

bool embedding_reply_fail(long status, const json_t *reply, const char *key, GError **error)
{
    if (status == 401 || status == 403) /* such a reply may quote a part of the key */
        return FAIL(error, ERROR_UNAVAILABLE, "the embedding server answered %ld: check embedder.key",
                    status);
    bool blames_text = status == 400 || status == 413 || status == 422 || status == 424 || status == 500 ||
                       status == 502 ||
                       status == 504; /* from a proxy, when a text kills or stalls its server */
    g_autofree char *cause = quote_cause(reply, key);
    return FAIL(error, blames_text ? ERROR_UNPROCESSABLE : ERROR_UNAVAILABLE,
                "the embedding server answered %ld%s", status, cause);
}
