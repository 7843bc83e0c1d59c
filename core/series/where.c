#include "core/series/where.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/order.h"
#include "core/base/text_hash.h"

enum { MOST_TERMS = 100000, MOST_LISTED = 8 };

static char *number_to_text(double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", number + 0.0);
    return g_strdup(g_ascii_strtod(text, NULL) == number ? text : g_ascii_dtostr(text, sizeof text, number));
}

/* The value as where_read takes it. For g_free. */
static char *attribute_to_text(const Attribute *attribute)
{
    return attribute->category ? g_strdup(attribute->category) : number_to_text(attribute->number);
}

/* Tables store true and false as 1 and 0. */
static double text_to_number(const char *text)
{
    if (g_ascii_strcasecmp(text, "true") == 0 || g_ascii_strcasecmp(text, "false") == 0)
        return g_ascii_tolower(*text) == 't';
    char *end;
    double number = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite(number) ? number : NAN;
}

/* Takes both texts. There must be room. */
static void add_term(Where *where, char *name, char *text)
{
    WhereTerm *term = &where->terms[where->count++];
    term->name = name;
    term->text = text;
    term->number = text_to_number(text);
}

static int compare_terms(const void *left, const void *right)
{
    const WhereTerm *a = left, *b = right;
    return series_name_compare(a->name, a->text, b->name, b->text);
}

static int compare_numbers(const void *left, const void *right, void *terms)
{
    const WhereTerm *a = (WhereTerm *)terms + *(const size_t *)left;
    const WhereTerm *b = (WhereTerm *)terms + *(const size_t *)right;
    return strcmp(a->name, b->name) ?: COMPARE(!!isnan(a->number), !!isnan(b->number)) ?: COMPARE(a->number, b->number);
}

/* Once all terms are there. */
static void sort_terms(Where *where)
{
    if (!where->count)
        return;
    qsort(where->terms, where->count, sizeof *where->terms, compare_terms);
    where->by_number = g_renew(size_t, where->by_number, where->count);
    for (size_t t = 0; t < where->count; t++)
        where->by_number[t] = t;
    g_qsort_with_data(where->by_number, (int)where->count, sizeof(size_t), compare_numbers, where->terms);
}

static char *value_to_text(const json_t *value)
{
    if (json_is_boolean(value))
        return g_strdup(json_is_true(value) ? "true" : "false");
    return json_is_number(value) ? number_to_text(json_number_value(value))
                                 : g_strdup(json_string_value(value));
}

static bool parse_values(Where *where, const char *name, const json_t *values, GError **error)
{
    size_t count = json_is_array(values) ? json_array_size(values) : 1;
    if (count == 0 || where->count + count > MOST_TERMS)
        return FAIL(error, ERROR_INVALID, "where: give \"%s\" from 1 to %d values", name, MOST_TERMS);
    where->terms = g_renew(WhereTerm, where->terms, where->count + count);
    for (size_t k = 0; k < count; k++) {
        char *text = value_to_text(json_is_array(values) ? json_array_get(values, k) : values);
        if (!text)
            return FAIL(error, ERROR_INVALID, "where: \"%s\" must be a string, a number, or a list of them",
                        name);
        add_term(where, g_strdup(name), text);
    }
    return true;
}

bool where_parse(Where *where, const json_t *json, GError **error)
{
    if (!json_is_object(json))
        return FAIL(error, ERROR_INVALID,
                    "where must be an object of attributes and their values, such as {\"region\": "
                    "[\"north\", \"east\"]}");
    const char *name;
    json_t *values;
    json_object_foreach ((json_t *)json, name, values)
        if (!parse_values(where, name, values, error))
            return false;
    sort_terms(where);
    return true;
}

static json_t *term_to_json(const WhereTerm *term)
{
    g_autofree char *spelled = isnan(term->number) ? NULL : number_to_text(term->number);
    if (g_strcmp0(spelled, term->text) != 0)
        return json_string(term->text);
    bool is_whole = term->number == round(term->number) && fabs(term->number) < 0x1p53;
    return is_whole ? json_integer((json_int_t)term->number) : json_real(term->number);
}

json_t *where_to_json(const Where *where)
{
    json_t *object = where->count ? json_object() : NULL;
    for (size_t t = 0; t < where->count; t++) {
        const WhereTerm *term = &where->terms[t];
        if (!json_object_get(object, term->name))
            json_object_set_new(object, term->name, json_array());
        if (t == 0 || compare_terms(term, term - 1) != 0)
            json_array_append_new(json_object_get(object, term->name), term_to_json(term));
    }
    return object;
}

static bool term_holds(const WhereTerm *term, const Attribute *attribute)
{
    return attribute->category ? strcmp(attribute->category, term->text) == 0
                               : attribute->number == term->number;
}

/* Where the terms of this name, or of any before it, end. */
static size_t terms_end(const Where *where, const char *name)
{
    return COUNT_LEADING(k, where->count, strcmp(where->terms[k].name, name) <= 0);
}

/* Of the terms in the order that suits the attribute. */
static const WhereTerm *term_at(const Where *where, size_t k, const Attribute *attribute)
{
    return &where->terms[attribute->category ? k : where->by_number[k]];
}

/* Among the terms of one name, from `first` to `end`: the first that is not below the attribute. */
static size_t seek_value(const Where *where, size_t first, size_t end, const Attribute *attribute)
{
    const char *category = attribute->category;
    return first + COUNT_LEADING(k, end - first,
                                 category ? strcmp(term_at(where, first + k, attribute)->text, category) < 0
                                          : term_at(where, first + k, attribute)->number < attribute->number);
}

/* For g_free: whether each term holds for some item. */
static bool *terms_found(const Where *where, const Snapshot *attributes)
{
    bool *found = g_new0(bool, where->count + 1);
    for (size_t a = 0, missing = where->count; a < attributes->attribute_count && missing; a++) {
        const Attribute *attribute = &attributes->attributes[a];
        size_t end = terms_end(where, attribute->name);
        size_t first = COUNT_LEADING(k, end, strcmp(where->terms[k].name, attribute->name) < 0);
        for (size_t k = seek_value(where, first, end, attribute); k < end; k++) {
            const WhereTerm *term = term_at(where, k, attribute);
            if (!term_holds(term, attribute))
                break;
            missing -= !found[term - where->terms];
            found[term - where->terms] = true;
        }
    }
    return found;
}

/* 0 if no item has the term's attribute, 1 if some have, and 2 if one has its value too. */
static int term_presence(const WhereTerm *term, const Snapshot *attributes)
{
    int presence = 0;
    for (size_t a = 0; a < attributes->attribute_count && presence < 2; a++)
        if (strcmp(attributes->attributes[a].name, term->name) == 0)
            presence = 1 + term_holds(term, &attributes->attributes[a]);
    return presence;
}

/* The first few values of the attribute `name`, or the first few names if that is NULL. For g_free. */
static char *list_examples(const Snapshot *attributes, const char *name)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(string_hash, g_str_equal, g_free, NULL);
    GString *list = g_string_new(NULL);
    for (size_t a = 0; a < attributes->attribute_count && g_hash_table_size(seen) <= MOST_LISTED; a++) {
        const Attribute *attribute = &attributes->attributes[a];
        if (name && strcmp(attribute->name, name) != 0)
            continue;
        char *text = name ? attribute_to_text(attribute) : g_strdup(attribute->name);
        if (!g_hash_table_add(seen, text))
            continue;
        if (g_hash_table_size(seen) > MOST_LISTED)
            g_string_append(list, " and more");
        else
            g_string_append_printf(list, "%s\"%s\"", list->len ? ", " : "", text);
    }
    return g_string_free(list, false);
}

bool where_check_name(const char *key, const char *name, const Snapshot *attributes, GError **error)
{
    if (term_presence(&(WhereTerm){(char *)name, "", NAN}, attributes))
        return true;
    g_autofree char *names = list_examples(attributes, NULL);
    return FAIL(error, ERROR_NOT_FOUND, "%s: no item has the attribute \"%s\"; %s%s", key, name,
                *names ? "there are "
                       : "the dataset has no attributes: post a table of them to its /attributes",
                names);
}

bool where_check(const Where *where, const Snapshot *attributes, GError **error)
{
    g_autofree bool *found = terms_found(where, attributes);
    for (size_t t = 0; t < where->count; t++) {
        const WhereTerm *term = &where->terms[t];
        if (found[t])
            continue;
        if (!where_check_name("where", term->name, attributes, error))
            return false;
        g_autofree char *values = list_examples(attributes, term->name);
        return FAIL(error, ERROR_NOT_FOUND, "where: no item has the value \"%s\" of \"%s\"; there are %s",
                    term->text, term->name, values);
    }
    return true;
}

/* The first colon that leaves an attribute with its value, or else an attribute, or else the first of all. */
static const char *find_divider(const char *text, const Snapshot *attributes)
{
    const char *best = strchr(text, ':');
    int most = 0;
    for (const char *colon = best; colon && most < 2; colon = strchr(colon + 1, ':')) {
        g_autofree char *name = g_strndup(text, colon - text);
        int presence =
            term_presence(&(WhereTerm){name, (char *)colon + 1, text_to_number(colon + 1)}, attributes);
        best = presence > most ? colon : best;
        most = MAX(most, presence);
    }
    return best;
}

bool where_read(Where *where, const char *const *texts, const Snapshot *attributes, GError **error)
{
    if (!texts)
        return true;
    where->terms = g_new(WhereTerm, g_strv_length((char **)texts) + 1);
    for (; *texts; texts++) {
        const char *colon = find_divider(*texts, attributes);
        if (!colon)
            return FAIL(error, ERROR_INVALID,
                        "where must be an attribute, a colon and a value, such as region:north, not \"%s\"",
                        *texts);
        add_term(where, g_strndup(*texts, colon - *texts), g_strdup(colon + 1));
    }
    sort_terms(where);
    return where_check(where, attributes, error);
}

bool where_admits(const Where *where, AttributeRow row)
{
    for (size_t t = 0, end; t < where->count; t = end) {
        const char *name = where->terms[t].name;
        const Attribute *attribute = attribute_find(row, name);
        end = terms_end(where, name);
        size_t k = attribute ? seek_value(where, t, end, attribute) : end;
        if (k == end || !term_holds(term_at(where, k, attribute), attribute))
            return false;
    }
    return true;
}

void where_narrow(const Where *where, const Snapshot *attributes, Catalog *catalog)
{
    size_t kept = 0;
    for (size_t e = 0; e < catalog->count; e++) {
        CatalogEntry entry = catalog->entries[e];
        if (!*entry.item || where_admits(where, snapshot_attributes(attributes, entry.item))) {
            catalog->entries[kept++] = entry;
            continue;
        }
        g_free(entry.item);
        g_free(entry.field);
    }
    catalog->count = kept;
}

void where_copy(Where *copy, const Where *where)
{
    *copy = (Where){.terms = g_new(WhereTerm, where->count + 1)};
    for (size_t t = 0; t < where->count; t++)
        add_term(copy, g_strdup(where->terms[t].name), g_strdup(where->terms[t].text));
    sort_terms(copy);
}

void where_transfer(Archive *archive, Where *where)
{
    archive_count(archive, &where->count);
    if (archive->loading)
        where->terms = g_new0(WhereTerm, where->count);
    for (size_t t = 0; t < where->count && archive_ok(archive); t++) {
        WhereTerm *term = &where->terms[t];
        archive_string(archive, &term->name);
        archive_string(archive, &term->text);
        ARCHIVE_VALUE(archive, term->number);
        archive_require(archive, term->name && term->text && (t == 0 || compare_terms(term - 1, term) <= 0));
    }
    if (archive->loading && archive_ok(archive))
        sort_terms(where);
}

void where_clear(Where *where)
{
    for (size_t t = 0; t < where->count; t++) {
        g_free(where->terms[t].name);
        g_free(where->terms[t].text);
    }
    g_free(where->terms);
    g_free(where->by_number);
    *where = (Where){0};
}
