#include "api/formats/embedding_cell.h"

#include <math.h>

#include "api/formats/decimal.h"

static bool is_separator(char character)
{
    return character == ',' || g_ascii_isspace(character);
}

static bool parse_list(Cell cell, Output *floats)
{
    const char *at = cell.text + 1, *end = cell.text + cell.length - 1;
    if (*end != ']')
        return false;
    for (size_t commas = 0; at < end && floats->length <= EMBEDDING_MAX_WIDTH * sizeof(float);) {
        double value;
        if (is_separator(*at)) {
            commas += *at++ == ',';
            if (commas > floats->length / sizeof(float))
                return false;
        } else if ((at = decimal_take(at, end, &value)) && (at == end || is_separator(*at))) {
            output_bytes(floats, &(float){(float)value}, sizeof(float));
        } else {
            return false;
        }
    }
    return true;
}

/* GLib would skip a character that does not belong. */
static bool parse_base64(Cell cell, Output *floats)
{
    size_t length = cell.length;
    while (length && cell.length - length < 2 && cell.text[length - 1] == '=')
        length--;
    unsigned char strays = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)cell.text[i];
        /* Without a branch, so that it is vectorised. The slash stands just before the digits. */
        strays |= ((unsigned char)((byte | ' ') - 'a') > 'z' - 'a') &
                  ((unsigned char)(byte - '/') > '9' - '/') & (byte != '+');
    }
    if (strays)
        return false;
    guchar *room = (guchar *)output_reserve(floats, cell.length);
    int state = 0;
    unsigned saved = 0;
    if (room)
        floats->length = g_base64_decode_step(cell.text, cell.length, room, &state, &saved);
    return cell.length % 4 == 0 && floats->length % sizeof(float) == 0;
}

const char *embedding_cell_parse(Cell cell, Output *floats)
{
    floats->length = 0;
    if (cell.type == CELL_VECTOR)
        output_bytes(floats, cell.text, cell.length);
    else if (cell.type != CELL_TEXT || !(cell.text[0] == '[' ? parse_list : parse_base64)(cell, floats))
        return "is not an embedding; give a list of numbers, or little-endian float32 in padded base64";
    if (floats->failed || floats->length > EMBEDDING_MAX_WIDTH * sizeof(float))
        return "is too long; an embedding may have at most " G_STRINGIFY(EMBEDDING_MAX_WIDTH) " numbers";
    for (size_t i = 0; i < floats->length / sizeof(float); i++)
        if (!isfinite(((const float *)floats->data)[i]))
            return "holds a number that is not a finite float32; mend it";
    return NULL;
}
