/* Checks modstep.h against the golden vectors on standard input. It runs natively. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "modstep.h"

enum { WORDS_MAX = 16, LINE_BYTES_MAX = 256 };

/* Gives false for an operation that the header does not have. */
static bool compute(const char *operation, const char *stream, const int64_t *n, int64_t *result) {
    dice d = dice_for((uint64_t)n[0], stream, (uint64_t)n[2]);
    d.index = (uint64_t)n[3];
#define CASE(name, value)                                                                                              \
    if (strcmp(operation, name) == 0) {                                                                                \
        *result = (int64_t)(value);                                                                                    \
        return true;                                                                                                   \
    }
    CASE("fx.from_int", fx_from_int(n[0]))
    CASE("fx.add", fx_add(n[0], n[1]))
    CASE("fx.sub", fx_sub(n[0], n[1]))
    CASE("fx.neg", fx_neg(n[0]))
    CASE("fx.abs", fx_abs(n[0]))
    CASE("fx.mul", fx_mul(n[0], n[1]))
    CASE("fx.div", fx_div(n[0], n[1]))
    CASE("fx.mul_div", fx_mul_div(n[0], n[1], n[2]))
    CASE("fx.sqrt", fx_sqrt(n[0]))
    CASE("dice.next_u64", dice_next(&d))
    CASE("dice.unit", dice_unit(&d))
    CASE("dice.chance", dice_chance(&d, n[4]))
    CASE("dice.below", dice_below(&d, (uint64_t)n[4]))
    CASE("dice.range", dice_range(&d, n[4], n[5]))
    CASE("dice.between", dice_between(&d, n[4], n[5]))
    return false;
}

int main(void) {
    char line[LINE_BYTES_MAX];
    int checked = 0;
    for (int number = 1; fgets(line, sizeof line, stdin) != NULL; number++) {
        const char *operation = strtok(line, " \r\n");
        const char *stream = "";
        int64_t numbers[WORDS_MAX] = {0};
        int count = 0;
        for (char *word = strtok(NULL, " \r\n"); word != NULL && count < WORDS_MAX; word = strtok(NULL, " \r\n")) {
            numbers[count++] = (int64_t)strtoull(word, NULL, 0);
            if (word[0] == '"') {
                word[strlen(word) - 1] = '\0';
                stream = word + 1;
            }
        }
        int64_t result = 0;
        if (count > 0 && compute(operation, stream, numbers, &result)) {
            if (result != numbers[count - 1]) {
                printf("line %d: %s gives %#llx\n", number, operation, (unsigned long long)result);
                return 1;
            }
            checked++;
        }
    }
    printf("%d golden vectors pass in C\n", checked);
    return checked == 0;
}
