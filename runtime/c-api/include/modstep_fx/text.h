/* Numbers as decimal text. */

#ifndef MODSTEP_FX_TEXT_H
#define MODSTEP_FX_TEXT_H

#include "arithmetic.h"

/* No number has a digit other than zero beyond this many places. */
#define FX_PLACES_MAX 32
/* Room for any number that is printed, with its NUL. */
#define FX_TEXT_BYTES 48

typedef enum { FX_PARSED, FX_MALFORMED, FX_OUT_OF_RANGE } fx_parse_result;

/* Writes the digits of a whole number, and gives their end. */
static inline char *fxi_write_whole(char *text, uint64_t whole) {
    char *end = text + 1;
    for (uint64_t rest = whole / 10; rest != 0; rest /= 10) {
        end++;
    }
    for (char *digit = end; digit != text; whole /= 10) {
        *--digit = (char)('0' + whole % 10);
    }
    return end;
}

/* Rounds to a number of places from 0 to FX_PLACES_MAX, with ties to even. It gives `text`. */
static inline char *fx_print_places(fx a, int places, char text[FX_TEXT_BYTES]) {
    uint64_t whole = fxi_magnitude(a) >> 32;
    uint64_t fraction = fxi_magnitude(a) & UINT32_MAX;
    uint64_t last_digit = whole;
    uint64_t digits[FX_PLACES_MAX] = {0};
    places = (int)fx_clamp(places, 0, FX_PLACES_MAX);
    for (int place = 0; place < places; place++) {
        last_digit = fraction * 10 >> 32;
        digits[place] = last_digit;
        fraction = fraction * 10 & UINT32_MAX;
    }
    uint64_t carry = fraction + last_digit % 2 > (uint64_t)FX_HALF ? 1 : 0;
    for (int place = places - 1; place >= 0; place--) {
        uint64_t digit = digits[place] + carry;
        digits[place] = digit % 10;
        carry = digit / 10;
    }
    text[0] = '-';
    char *end = fxi_write_whole(a < 0 ? text + 1 : text, whole + carry);
    for (int place = 0; place < places; place++) {
        if (place == 0) {
            *end++ = '.';
        }
        *end++ = (char)('0' + digits[place]);
    }
    *end = '\0';
    return text;
}

/* Writes the shortest decimal that parses back to the same bits, as a command's arguments need. It gives `text`. */
static inline char *fx_print(fx a, char text[FX_TEXT_BYTES]) {
    int64_t fraction = (int64_t)(fxi_magnitude(a) & UINT32_MAX);
    int places = 0;
    for (int64_t delta = 1; 2 * fraction >= delta && 2 * (FX_ONE - fraction) >= delta; delta *= 10) {
        fraction = fx_frac(fraction * 10);
        places++;
    }
    return fx_print_places(a, places, text);
}

static inline bool fxi_is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/* Passes over a sign, and says whether it was a minus. */
static inline bool fxi_read_sign(const char **text) {
    bool is_minus = **text == '-';
    if (is_minus || **text == '+') {
        (*text)++;
    }
    return is_minus;
}

/* Passes over digits with single underscores between them, and counts them. Their value stops growing at a size that
 * no text reaches. */
static inline int64_t fxi_read_digits(const char **text, int64_t *value) {
    int64_t count = 0;
    for (*value = 0;; count++) {
        const char *digit = count > 0 && **text == '_' ? *text + 1 : *text;
        if (!fxi_is_digit(*digit)) {
            return count;
        }
        *value = *value < INT64_MAX / 100 ? *value * 10 + (*digit - '0') : *value;
        *text = digit + 1;
    }
}

/* The bits of the digits from `text` to `end`, of which `whole_digits` are before the point. */
static inline fx_parse_result fxi_round_digits(const char *text, const char *end, int64_t whole_digits,
                                               fxi_wide *bits) {
    /* Half of FX_DELTA has 33 places, so later digits can only break a tie. */
    enum { WHOLE_PLACES = 10, PLACES = 33 };
    uint64_t digits[WHOLE_PLACES + PLACES] = {0};
    bool has_more = false;
    for (int64_t position = WHOLE_PLACES - whole_digits; text != end; text++) {
        if (!fxi_is_digit(*text)) {
            continue;
        }
        if (position >= WHOLE_PLACES + PLACES) {
            has_more = has_more || *text != '0';
        } else if (position >= 0) {
            digits[position] = (uint64_t)(*text - '0');
        } else if (*text != '0') {
            return FX_OUT_OF_RANGE;
        }
        position++;
    }
    /* Long multiplication by 2^33 carries the number of half steps out of the fraction. */
    uint64_t halves = 0;
    for (int position = WHOLE_PLACES + PLACES - 1; position >= WHOLE_PLACES; position--) {
        uint64_t product = (digits[position] << 33) + halves;
        has_more = has_more || product % 10 != 0;
        halves = product / 10;
    }
    uint64_t whole = 0;
    for (int position = 0; position < WHOLE_PLACES; position++) {
        whole = whole * 10 + digits[position];
    }
    bool rounds_up = halves % 2 == 1 && (has_more || halves % 4 == 3);
    *bits = fxi_add(fxi_up_32((int64_t)whole), fxi_join(0, halves / 2 + (rounds_up ? 1U : 0U)));
    return FX_PARSED;
}

/* Reads the nearest value to a text such as "-1_000.5" or "1e-3", with ties to even. */
static inline fx_parse_result fx_parse(const char *text, fx *number) {
    int64_t unused = 0;
    int64_t exponent = 0;
    bool is_negative = fxi_read_sign(&text);
    const char *start = text;
    int64_t whole_digits = fxi_read_digits(&text, &unused);
    bool is_well_formed = whole_digits > 0;
    if (*text == '.') {
        text++;
        is_well_formed = fxi_read_digits(&text, &unused) > 0 || is_well_formed;
    }
    const char *end = text;
    if (*text == 'e' || *text == 'E') {
        text++;
        bool shrinks = fxi_read_sign(&text);
        is_well_formed = fxi_read_digits(&text, &exponent) > 0 && is_well_formed;
        exponent = shrinks ? -exponent : exponent;
    }
    if (!is_well_formed || *text != '\0') {
        return FX_MALFORMED;
    }
    fxi_wide bits = fxi_widen(0);
    if (fxi_round_digits(start, end, whole_digits + exponent, &bits) != FX_PARSED) {
        return FX_OUT_OF_RANGE;
    }
    return fxi_store(is_negative ? fxi_neg(bits) : bits, number) ? FX_PARSED : FX_OUT_OF_RANGE;
}

#endif
