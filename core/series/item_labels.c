#include "core/series/item_labels.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/order.h"

static int compare_labels(const void *left, const void *right)
{
    LabelText a = ((const ItemLabel *)left)->name, b = ((const ItemLabel *)right)->name;
    return memcmp(a.text, b.text, MIN(a.length, b.length)) ?: COMPARE(a.length, b.length);
}

static bool ascend(const ItemLabel *labels, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (compare_labels(&labels[i - 1], &labels[i]) >= 0)
            return false;
    return true;
}

static char *write_escaped(char *to, LabelText from, char after)
{
    for (size_t i = 0; i < from.length; i++) {
        if (from.text[i] == '\\' || from.text[i] == ',' || from.text[i] == '=')
            *to++ = '\\';
        *to++ = from.text[i];
    }
    *to++ = after;
    return to;
}

bool item_labels_spell(ItemLabel *labels, size_t count, GString *item)
{
    if (!ascend(labels, count)) {
        qsort(labels, count, sizeof *labels, compare_labels);
        if (!ascend(labels, count))
            return false;
    }
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += 2 * (labels[i].name.length + labels[i].value.length + 1);
    char *end = g_string_set_size(item, most)->str;
    for (size_t i = 0; i < count; i++)
        end = write_escaped(write_escaped(end, labels[i].name, '='), labels[i].value, ',');
    g_string_truncate(item, count ? end - item->str - 1 : 0);
    return true;
}

static const char *read_until(const char *from, char end, GString *text)
{
    g_string_truncate(text, 0);
    for (; *from && *from != end; from++) {
        from += from[0] == '\\' && from[1];
        g_string_append_c(text, *from);
    }
    return *from ? from + 1 : from;
}

bool item_labels_next(const char **rest, GString *name, GString *value)
{
    if (!**rest)
        return false;
    *rest = read_until(read_until(*rest, '=', name), ',', value);
    return true;
}
