/* The calendar: twelve months of the usual lengths, and no leap years. */

#ifndef MODSTEP_FX_CALENDAR_H
#define MODSTEP_FX_CALENDAR_H

#include "text.h"

/* Room for any date that is printed, with its NUL. */
#define DATE_TEXT_BYTES 32

typedef struct {
    int64_t year;
    /* These two count from 1. */
    int64_t month;
    int64_t day;
    /* This counts from 0. */
    int64_t day_of_year;
} date_parts;

/* Day 0 is 1 January of year 1, and so is every day before it. */
static inline date_parts date_from_day(int64_t day_number) {
    static const int64_t FIRST_DAYS[12] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334};
    int64_t day = day_number < 0 ? 0 : day_number;
    int month = 11;
    while (month > 0 && day % 365 < FIRST_DAYS[month]) {
        month--;
    }
    date_parts parts = {day / 365 + 1, month + 1, day % 365 - FIRST_DAYS[month] + 1, day % 365};
    return parts;
}

/* Writes a date as "1 March 11". It gives `text`. */
static inline char *date_print(int64_t day_number, char text[DATE_TEXT_BYTES]) {
    static const char *const MONTHS[12] = {
        " January ", " February ", " March ",     " April ",   " May ",      " June ",
        " July ",    " August ",   " September ", " October ", " November ", " December ",
    };
    date_parts parts = date_from_day(day_number);
    char *end = fxi_write_whole(text, (uint64_t)parts.day);
    for (const char *letter = MONTHS[parts.month - 1]; *letter != '\0'; letter++) {
        *end++ = *letter;
    }
    *fxi_write_whole(end, (uint64_t)parts.year) = '\0';
    return text;
}

#endif
