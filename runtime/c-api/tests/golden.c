/* Checks modstep_fx.h against every golden vector on standard input. It compiles as C and as C++. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "modstep_fx.h"

enum { OPERANDS_MAX = 8, LINE_BYTES = 256 };

/* One call. The operand that is a text, if there is one, also takes a place among the numbers. */
typedef struct {
    const char *operation;
    int64_t numbers[OPERANDS_MAX];
    const char *text;
} vector;

static vector read_call(char *line) {
    vector call = {strtok(line, " "), {0}, ""};
    int count = 0;
    for (char *word = strtok(NULL, " "); word != NULL && count < OPERANDS_MAX; word = strtok(NULL, " ")) {
        call.numbers[count++] = (int64_t)strtoull(word, NULL, 0);
        if (word[0] == '"') {
            word[strlen(word) - 1] = '\0';
            call.text = word + 1;
        }
    }
    return call;
}

static void write_bits(char *result, uint64_t bits) { snprintf(result, LINE_BYTES, "0x%" PRIx64, bits); }

static void write_checked(char *result, const char *failure, const fx *number) {
    if (failure == NULL) {
        write_bits(result, (uint64_t)*number);
    } else {
        snprintf(result, LINE_BYTES, "%s", failure);
    }
}

/* It leaves `result` alone if it does not know the operation. */
static void evaluate(const vector *call, char *result) {
    static const char *const PARSE_FAILURES[] = {NULL, "malformed", "out_of_range"};
    const int64_t *n = call->numbers;
    dice d = dice_for((uint64_t)n[0], call->text, (uint64_t)n[2]);
    d.index = (uint64_t)n[3];
    date_parts date = date_from_day(n[0]);
    char text[FX_TEXT_BYTES];
    fx number = 0;
#define CASE(name, statement)                                                                                          \
    if (strcmp(call->operation, name) == 0) {                                                                          \
        statement;                                                                                                     \
        return;                                                                                                        \
    }
#define BITS(name, value) CASE(name, write_bits(result, (uint64_t)(value)))
#define CHECKED(name, fits) CASE(name, write_checked(result, (fits) ? NULL : "none", &number))
#define TEXT(name, value) CASE(name, snprintf(result, LINE_BYTES, "\"%s\"", value))
    BITS("fx.from_int", fx_from_int(n[0]))
    BITS("fx.to_int", fx_to_int(n[0]))
    BITS("fx.neg", fx_neg(n[0]))
    BITS("fx.wrapping_neg", fx_wrapping_neg(n[0]))
    BITS("fx.abs", fx_abs(n[0]))
    BITS("fx.signum", fx_signum(n[0]))
    BITS("fx.floor", fx_floor(n[0]))
    BITS("fx.ceil", fx_ceil(n[0]))
    BITS("fx.round", fx_round(n[0]))
    BITS("fx.frac", fx_frac(n[0]))
    BITS("fx.sqrt", fx_sqrt(n[0]))
    BITS("fx.exp", fx_exp(n[0]))
    BITS("fx.ln", fx_ln(n[0]))
    BITS("fx.sin", fx_sin(n[0]))
    BITS("fx.cos", fx_cos(n[0]))
    BITS("fx.add", fx_add(n[0], n[1]))
    BITS("fx.sub", fx_sub(n[0], n[1]))
    BITS("fx.mul", fx_mul(n[0], n[1]))
    BITS("fx.div", fx_div(n[0], n[1]))
    BITS("fx.rem", fx_rem(n[0], n[1]))
    BITS("fx.mul_int", fx_mul_int(n[0], n[1]))
    BITS("fx.div_int", fx_div_int(n[0], n[1]))
    BITS("fx.wrapping_add", fx_wrapping_add(n[0], n[1]))
    BITS("fx.wrapping_sub", fx_wrapping_sub(n[0], n[1]))
    BITS("fx.wrapping_mul", fx_wrapping_mul(n[0], n[1]))
    BITS("fx.wrapping_div", fx_wrapping_div(n[0], n[1]))
    BITS("fx.hypot", fx_hypot(n[0], n[1]))
    BITS("fx.pow", fx_pow(n[0], n[1]))
    BITS("fx.atan2", fx_atan2(n[0], n[1]))
    BITS("fx.mul_div", fx_mul_div(n[0], n[1], n[2]))
    BITS("fx.lerp", fx_lerp(n[0], n[1], n[2]))
    BITS("fx.clamp", fx_clamp(n[0], n[1], n[2]))
    CHECKED("fx.checked_add", fx_checked_add(n[0], n[1], &number))
    CHECKED("fx.checked_sub", fx_checked_sub(n[0], n[1], &number))
    CHECKED("fx.checked_mul", fx_checked_mul(n[0], n[1], &number))
    CHECKED("fx.checked_div", fx_checked_div(n[0], n[1], &number))
    CHECKED("fx.checked_rem", fx_checked_rem(n[0], n[1], &number))
    CHECKED("fx.checked_neg", fx_checked_neg(n[0], &number))
    BITS("fx.sum", fx_sum(n, 3))
    CASE("fx.parse", write_checked(result, PARSE_FAILURES[fx_parse(call->text, &number)], &number))
    TEXT("fx.print", fx_print(n[0], text))
    TEXT("fx.print_places", fx_print_places(n[0], (int)n[1], text))
    BITS("dice.key", dice_key((uint64_t)n[0], (uint64_t)n[1], call->text))
    BITS("dice.within", dice_fold((uint64_t)n[0], (uint64_t)n[1]))
    BITS("dice.next_u64", dice_next(&d))
    BITS("dice.unit", dice_unit(&d))
    BITS("dice.chance", dice_chance(&d, n[4]))
    BITS("dice.below", dice_below(&d, (uint64_t)n[4]))
    BITS("dice.range", dice_range(&d, n[4], n[5]))
    BITS("dice.between", dice_between(&d, n[4], n[5]))
    TEXT("date.print", date_print(n[0], text))
    CASE("date.parts", snprintf(result, LINE_BYTES, "%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64, date.year,
                                date.month, date.day, date.day_of_year))
}

int main(void) {
    char line[LINE_BYTES];
    int checked = 0;
    for (int number = 1; fgets(line, sizeof line, stdin) != NULL; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        if (line[0] == '\0' || line[0] == '#') {
            continue;
        }
        char *equals = strstr(line, " = ");
        if (equals == NULL || line[0] == ' ') {
            printf("line %d is not a vector\n", number);
            return 1;
        }
        *equals = '\0';
        char result[LINE_BYTES] = "nothing, since the operation is unknown";
        vector call = read_call(line);
        evaluate(&call, result);
        if (strcmp(result, equals + 3) != 0) {
            printf("line %d: %s gives %s\n", number, call.operation, result);
            return 1;
        }
        checked++;
    }
    printf("%d golden vectors pass\n", checked);
    return checked == 0;
}
