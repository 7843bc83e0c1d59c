#include "api/formats/number_unit.h"

#define LONGEST_UNIT 8

/* Listed, since other letters beside a number change its size or make it a code, as in 5 M€ or SKU 12. */
static const char currency_codes[] =
    " USD EUR GBP JPY CHF CNY RMB CAD AUD NZD SEK NOK DKK ISK PLN CZK HUF RON BGN RSD UAH RUB TRY ILS AED SAR"
    " QAR KWD BHD OMR JOD EGP MAD TND DZD NGN GHS KES TZS UGX ETB XOF XAF ZAR INR PKR BDT LKR NPR KZT UZS GEL"
    " HKD TWD KRW SGD MYR THB IDR PHP VND BRL MXN ARS CLP COP PEN UYU BOB PYG CRC DOP GTQ BTC ETH ";
static const char local_signs[] =
    " US$ $US R$ C$ CA$ A$ AU$ NZ$ HK$ S$ MX$ NT$ CN¥ JP¥ kr kr. Kr Kr. zł Kč Ft lei"
    " Fr. TL Rs Rs. Rp RM руб руб. грн лв. 元 円 원 ";

bool amount_unit_is_percent(Cell unit)
{
    gunichar first = unit.length ? g_utf8_get_char(unit.text) : 0;
    return first == '%' || first == 0xff05 || first == 0x66a || first == 0x2030;
}

static bool is_listed(const char *list, Cell unit)
{
    char word[LONGEST_UNIT + 2] = " ";
    if (unit.length > LONGEST_UNIT)
        return false;
    *(char *)mempcpy(word + 1, unit.text, unit.length) = ' ';
    return memmem(list, strlen(list), word, unit.length + 2);
}

/* `touches` says that the digits follow at once, as in the product code PEN12. */
static bool is_unit(Cell unit, bool touches)
{
    if (g_utf8_next_char(unit.text) == unit.text + unit.length &&
        (amount_unit_is_percent(unit) ||
         g_unichar_type(g_utf8_get_char(unit.text)) == G_UNICODE_CURRENCY_SYMBOL))
        return true;
    if (touches && g_ascii_isupper(unit.text[unit.length - 1]))
        return false;
    return (unit.length == 3 && is_listed(currency_codes, unit)) || is_listed(local_signs, unit);
}

static bool is_minus(gunichar character)
{
    return character == '-' || character == 0x2212 || character == 0x2013 || character == 0xff0d;
}

/* Spreadsheets put direction marks around amounts in scripts that run from the right. */
static bool is_space(gunichar character)
{
    return character == ' ' ||
           (character > 127 && (g_unichar_isspace(character) || character == 0x200e || character == 0x200f));
}

static bool is_unit_part(gunichar character)
{
    return !is_minus(character) && !is_space(character) && character != '+' && character != '(' &&
           character != ')';
}

typedef struct {
    size_t minuses, pluses, opened, closed;
} Signs;

/* Reads what stands on one side of the digits. */
static bool read_side(const char *at, const char *end, bool is_before, Amount *amount, Signs *signs)
{
    while (at < end) {
        const char *start = at;
        while (at < end && is_unit_part(g_utf8_get_char(at)))
            at = g_utf8_next_char(at);
        if (at > start) {
            Cell unit = {.text = start, .length = (size_t)(at - start), .type = CELL_TEXT};
            if (amount->unit.length || !is_unit(unit, is_before && at == end))
                return false;
            amount->unit = unit;
            continue;
        }
        if (*at == (is_before ? ')' : '(') || (*at == '+' && !is_before))
            return false;
        signs->minuses += is_minus(g_utf8_get_char(at));
        signs->pluses += *at == '+';
        signs->opened += *at == '(';
        signs->closed += *at == ')';
        at = g_utf8_next_char(at);
    }
    return true;
}

bool amount_split(Cell cell, Amount *amount)
{
    const char *end = cell.text + cell.length, *first = cell.text, *last = end;
    while (first < end && !g_ascii_isdigit(*first))
        first++;
    /* A plain word, as in every cell of a column of names. */
    if (first == end && cell.length && g_ascii_isalpha(*cell.text) && g_ascii_isalpha(end[-1]))
        return false;
    while (last > first && !g_ascii_isdigit(last[-1]))
        last--;
    /* The point of $.50 belongs to the number, and that of Rs.50 does not. */
    if (first < end && first > cell.text && (first[-1] == '.' || first[-1] == ',') &&
        (first - 1 == cell.text || !g_unichar_isalpha(g_utf8_get_char(g_utf8_prev_char(first - 1)))))
        first--;
    *amount = (Amount){.digits = {.text = first, .length = (size_t)(last - first), .type = CELL_TEXT},
                       .unit = {.text = "", .type = CELL_TEXT}};
    Signs signs = {0};
    if (!read_side(cell.text, first, true, amount, &signs) || !read_side(last, end, false, amount, &signs))
        return false;
    if (first == end && (!signs.minuses || !amount->unit.length || amount_unit_is_percent(amount->unit)))
        return false;
    amount->is_negative = first < end && (signs.minuses || signs.opened);
    return signs.opened == signs.closed && signs.minuses + signs.pluses + signs.opened <= 1;
}
