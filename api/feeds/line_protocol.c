#include "api/feeds/line_protocol.h"

#include <math.h>

#include "api/feeds/telegraf_counters.h"
#include "api/formats/decimal.h"
#include "api/formats/output.h"
#include "core/base/account.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BILLION INT64_C(1000000000)

/* What ends a word, unless it has a backslash before it. */
enum { ENDS_WORD = 1, ENDS_KEY = 2, ESCAPES = 4 };
static const uint8_t roles[256] = {
    [' '] = ENDS_WORD, [','] = ENDS_WORD, ['\n'] = ENDS_WORD, ['='] = ENDS_KEY, ['\\'] = ESCAPES};

typedef struct {
    LabelText key;
    double value; /* NaN for a string */
} Pair;

typedef struct {
    const char *at, *end;
    int64_t unit, now;
    FeedBatch *batch;

    /* The line that is being read. Its words still have their escapes. */
    LabelText measurement;
    ItemLabel tags[FEED_MOST_LABELS];
    size_t tag_count;
    LabelText tag_text;  /* all of them, from the first comma */
    LabelText item_tags; /* the `tag_text` that gave the batch its item; without text if none did */
    bool has_same_tags;  /* as that, so that they were not read again */
    Output pairs;        /* of Pair */
    bool has_escapes;
    int64_t time;
    GStringChunk *unescaped;
} Lines;

bool line_protocol_unit(const char *precision, int64_t *nanoseconds, GError **error)
{
    static const struct {
        const char *name;
        int64_t nanoseconds;
    } units[] = {{"", 1},         {"n", 1},       {"ns", 1},           {"u", 1000},          {"us", 1000},
                 {"ms", 1000000}, {"s", BILLION}, {"m", 60 * BILLION}, {"h", 3600 * BILLION}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        *nanoseconds = units[i].nanoseconds;
        if (g_str_equal(precision ? precision : "", units[i].name))
            return true;
    }
    return FAIL(error, ERROR_INVALID, "precision must be one of ns, us, ms, s, m and h, not \"%s\"",
                precision);
}

static bool take(Lines *lines, char character)
{
    bool found = lines->at < lines->end && *lines->at == character;
    lines->at += found;
    return found;
}

static void skip_blanks(Lines *lines)
{
    while (take(lines, ' ') || take(lines, '\t') || take(lines, '\r'))
        continue;
}

static bool at_line_end(const Lines *lines)
{
    return lines->at == lines->end || *lines->at == '\n';
}

/* Any other backslash stands for itself, as in a Windows path. */
static bool is_escape(const char *at, const char *end)
{
    return at[0] == '\\' && at + 1 < end && (at[1] == ' ' || at[1] == ',' || at[1] == '=');
}

static LabelText read_word(Lines *lines, unsigned enders)
{
    const char *start = lines->at, *at = start;
    for (;; at++) {
        while (at < lines->end && !(roles[(uint8_t)*at] & (enders | ESCAPES)))
            at++;
        if (at == lines->end || *at != '\\')
            break;
        lines->has_escapes = true;
        at += is_escape(at, lines->end);
    }
    lines->at = at;
    return (LabelText){start, at - start};
}

/* A value or a time, without the carriage return of a line from Windows. */
static LabelText read_number(Lines *lines)
{
    LabelText word = read_word(lines, ENDS_WORD);
    word.length -= label_text_ends_in(word, "\r");
    return word;
}

/* Neighbouring lines often have the same tags. */
static bool skip_same_tags(Lines *lines)
{
    LabelText last = lines->item_tags;
    bool same = last.text && (size_t)(lines->end - lines->at) > last.length &&
                lines->at[last.length] == ' ' && memcmp(lines->at, last.text, last.length) == 0;
    lines->at += same ? last.length : 0;
    return same;
}

static const char *read_tags(Lines *lines)
{
    const char *start = lines->at;
    lines->has_same_tags = skip_same_tags(lines);
    while (take(lines, ',')) {
        if (lines->tag_count == FEED_MOST_LABELS)
            return "it has more than " G_STRINGIFY(FEED_MOST_LABELS) " tags";
        ItemLabel tag = {.name = read_word(lines, ENDS_WORD | ENDS_KEY)};
        if (tag.name.length == 0 || !take(lines, '='))
            return "a tag is not of the form name=value";
        tag.value = read_word(lines, ENDS_WORD);
        lines->tags[lines->tag_count] = tag;
        lines->tag_count += tag.value.length > 0;
    }
    lines->tag_text = (LabelText){start, lines->at - start};
    return NULL;
}

/* It may span lines. If it is never closed, the reader stays where it was. */
static const char *skip_string(Lines *lines)
{
    for (const char *at = lines->at; at < lines->end; at++) {
        if (*at == '"') {
            lines->at = at + 1;
            return NULL;
        }
        at += *at == '\\' && at + 1 < lines->end;
    }
    return "a string has no closing quote";
}

static bool is_any(LabelText word, const char *const *words)
{
    for (; *words; words++)
        if (word.length == strlen(*words) && g_ascii_strncasecmp(word.text, *words, word.length) == 0)
            return true;
    return false;
}

static bool is_integer(LabelText word)
{
    size_t i = word.length > 1 && word.text[0] == '-';
    while (i < word.length && g_ascii_isdigit(word.text[i]))
        i++;
    return i > 0 && i == word.length;
}

static bool parse_value(LabelText word, double *value)
{
    LabelText digits = {word.text, word.length - 1};
    if (label_text_ends_in(word, "i") || label_text_ends_in(word, "u"))
        return is_integer(digits) && decimal_parse(digits.text, digits.length, value);
    if (decimal_parse(word.text, word.length, value))
        return true;
    bool is_true = is_any(word, (const char *const[]){"t", "true", NULL});
    bool is_boolean = is_true || is_any(word, (const char *const[]){"f", "false", NULL});
    *value = is_boolean ? (double)is_true : NAN;
    return is_boolean || is_any(word, (const char *const[]){"nan", "inf", "+inf", "-inf", NULL});
}

static const char *read_pairs(Lines *lines)
{
    do {
        Pair pair = {read_word(lines, ENDS_WORD | ENDS_KEY), NAN};
        if (pair.key.length == 0 || !take(lines, '='))
            return "a field is missing, or is not of the form name=value";
        if (pair.key.length + lines->measurement.length >= FEED_LONGEST_FIELD)
            return "a measurement and a key take more than " G_STRINGIFY(FEED_LONGEST_FIELD) " bytes";
        const char *fault = NULL;
        if (take(lines, '"'))
            fault = skip_string(lines);
        else if (!parse_value(read_number(lines), &pair.value))
            fault = "a value is not a number, a boolean or a string in quotes";
        if (fault)
            return fault;
        output_bytes(&lines->pairs, &pair, sizeof pair);
    } while (take(lines, ','));
    return lines->pairs.failed ? "it has too many fields" : NULL;
}

/* In microseconds. A time that overflows comes to one that is out of range as well. */
static int64_t time_of(LabelText digits, int64_t unit)
{
    int64_t count = 0;
    if (digits.text[0] == '-')
        return TIME_EARLIEST;
    for (size_t i = 0; i < digits.length; i++)
        if (__builtin_mul_overflow(count, 10, &count) ||
            __builtin_add_overflow(count, digits.text[i] - '0', &count))
            return TIME_LATEST;
    return __builtin_mul_overflow(count, unit, &count) ? TIME_LATEST : count / 1000;
}

static const char *read_time(Lines *lines)
{
    skip_blanks(lines);
    lines->time = lines->now;
    if (at_line_end(lines))
        return NULL;
    LabelText word = read_number(lines);
    skip_blanks(lines);
    if (!is_integer(word) || !at_line_end(lines))
        return "what follows the fields is not one whole number, as a time must be";
    lines->time = time_of(word, lines->unit);
    return feed_batch_check_time(lines->batch, lines->time);
}

/* A word too long to be taken is left as it is, and is refused later. */
static LabelText unescape(Lines *lines, LabelText word)
{
    if (!lines->has_escapes || word.length > (size_t)2 * FEED_LONGEST_LABELS ||
        !memchr(word.text, '\\', word.length))
        return word;
    char *text = g_string_chunk_insert_len(lines->unescaped, word.text, (gssize)word.length);
    size_t length = 0;
    for (const char *at = word.text, *end = at + word.length; at < end; at++) {
        at += is_escape(at, end);
        text[length++] = *at;
    }
    return (LabelText){text, length};
}

/* As Telegraf names a field for Prometheus, so that both of its outputs give the same. */
static LabelText name_field(LabelText measurement, LabelText key, bool is_type, char name[FEED_LONGEST_FIELD])
{
    if (label_text_is(measurement, "prometheus"))
        return key;
    if (is_type || label_text_is(key, "value"))
        return measurement;
    char *end = mempcpy(name, measurement.text, measurement.length);
    *end++ = '_';
    memcpy(end, key.text, key.length);
    return (LabelText){name, measurement.length + 1 + key.length};
}

static const char *set_item(Lines *lines)
{
    for (size_t i = 0; lines->has_escapes && i < lines->tag_count; i++)
        lines->tags[i] =
            (ItemLabel){unescape(lines, lines->tags[i].name), unescape(lines, lines->tags[i].value)};
    const char *fault = feed_batch_set_item(lines->batch, lines->tags, lines->tag_count);
    lines->item_tags = fault ? (LabelText){0} : lines->tag_text;
    return fault;
}

static const char *add_line(Lines *lines)
{
    const char *fault = lines->has_same_tags ? NULL : set_item(lines);
    LabelText measurement = unescape(lines, lines->measurement);
    const Pair *pairs = (const Pair *)lines->pairs.data;
    size_t count = lines->pairs.length / sizeof(Pair);
    for (size_t i = 0; !fault && i < count; i++) {
        if (!isfinite(pairs[i].value)) {
            feed_batch_skip(lines->batch);
            continue;
        }
        char name[FEED_LONGEST_FIELD];
        LabelText key = unescape(lines, pairs[i].key);
        FedKind declared = count == 1 ? telegraf_declared_kind(key) : 0;
        LabelText field = name_field(measurement, key, declared, name);
        fault = feed_batch_set_field(lines->batch, field,
                                     declared ? declared : telegraf_field_kind(measurement, key, field));
        /* Keys that give the same field differ in their length or their first letter. */
        if (!fault && !feed_batch_claim(lines->batch, key.length << 8 | (uint8_t)key.text[0]))
            fault = "another measurement or key with these tags gives a field of the same name; rename one";
        if (!fault)
            feed_batch_add(lines->batch, lines->time, pairs[i].value);
    }
    return fault;
}

/* NULL, or what is wrong with it. */
static const char *read_line(Lines *lines)
{
    if (lines->has_escapes)
        g_string_chunk_clear(lines->unescaped);
    lines->has_escapes = false;
    lines->tag_count = lines->pairs.length = 0;
    lines->measurement = read_word(lines, ENDS_WORD);
    const char *fault = lines->measurement.length ? read_tags(lines) : "it has no measurement";
    skip_blanks(lines);
    fault = fault ? fault : read_pairs(lines);
    fault = fault ? fault : read_time(lines);
    return fault ? fault : add_line(lines);
}

void line_protocol_read(const char *text, size_t size, int64_t unit_nanoseconds, int64_t now,
                        FeedBatch *batch)
{
    Lines lines = {.at = text,
                   .end = text + size,
                   .unit = unit_nanoseconds,
                   .now = now,
                   .batch = batch,
                   .unescaped = g_string_chunk_new(256)};
    if (size >= strlen(BYTE_ORDER_MARK) && memcmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        lines.at += strlen(BYTE_ORDER_MARK);
    for (size_t number = 1; lines.at < lines.end && account_check(NULL); number++) {
        skip_blanks(&lines);
        const char *fault = at_line_end(&lines) || *lines.at == '#' ? NULL : read_line(&lines);
        if (fault)
            feed_batch_refuse(batch, "line %zu: %s", number, fault);
        const char *newline = memchr(lines.at, '\n', lines.end - lines.at);
        lines.at = newline ? newline + 1 : lines.end;
    }
    output_clear(&lines.pairs);
    g_string_chunk_free(lines.unescaped);
}
