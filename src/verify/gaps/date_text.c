/* Spelling another date as a name spells its own. */
#include "date_forms.h"

static void write_month_name(struct span example, int month, struct buffer *out)
{
    const char *name = month_name(month);
    for (size_t i = 0; name[i] && (example.length > 3 || i < 3); i++) {
        bool is_upper = example.at[MIN(i, 1)] <= 'Z';
        buffer_char(out, (char)(is_upper ? char_to_lower(name[i]) - 'a' + 'A' : char_to_lower(name[i])));
    }
}

/* They lie as far into their day or hour as the example's do. */
static void write_seconds(struct span example, int64_t time, enum time_unit unit, struct buffer *out)
{
    int64_t seconds = 0;
    span_number(example, &seconds);
    time += seconds - calendar_floor(seconds, MAX(unit, UNIT_DAY));
    buffer_format(out, "%lld", (long long)time);
}

static int value_for(char letter, int64_t time)
{
    bool is_of_week = letter == 'G' || letter == 'V'; /* which belongs to the year of its Thursday */
    struct tm date = calendar_date(is_of_week ? calendar_floor(time, UNIT_WEEK) + 3 * DAY_SECONDS : time);
    const int values[VALUE_COUNT] = { date.tm_year + 1900,  date.tm_mon + 1,  date.tm_mday,
                                      date.tm_hour,         date.tm_min,      0,
                                      date.tm_yday / 7 + 1, date.tm_yday + 1, date.tm_mon / 3 + 1 };
    return letter == 'y' ? values[YEAR] % 100 : values[date_code_of(letter)->value];
}

void date_write(const char *name, const struct date_reading *reading, int64_t time, struct date_style style,
                struct buffer *out)
{
    size_t at = reading->start;
    for (const struct date_part *part = reading->parts; part < reading->parts + reading->count; part++) {
        const struct date_code *code = date_code_of(part->code);
        struct span own = { name + part->start, part->end - part->start };
        buffer_add(out, name + at, part->start - at);
        at = part->end;
        bool is_unpadded = part->start < reading->date_end ? style.is_unpadded && code->unit <= UNIT_HOUR
                                                           : style.has_short_hour && part->code == 'H';
        if (part->code == 's')
            write_seconds(own, time, style.unit, out);
        else if (code->unit <= style.unit && part->code == 'b')
            write_month_name(own, value_for('m', time), out);
        else if (code->unit <= style.unit)
            buffer_format(out, "%0*d", is_unpadded ? 1 : code->digits, value_for(part->code, time));
        else if (style.keeps_finer)
            buffer_add(out, own.at, own.length);
        else if (!out->length || out->data[out->length - 1] != '*')
            buffer_char(out, '*');
    }
}

void date_describe(const char *name, const struct date_reading *reading, struct buffer *out)
{
    size_t at = reading->start;
    for (const struct date_part *part = reading->parts; part < reading->parts + reading->count; part++) {
        buffer_add(out, name + at, part->start - at);
        buffer_text(out, date_code_of(part->code)->description);
        at = part->end;
    }
}
