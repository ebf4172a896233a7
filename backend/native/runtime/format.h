/* ---- MATLAB's sprintf ----
 * The template is reused until the operands run out, and output stops at the first conversion that has none left. */

enum { MT_WIDEST = 4096, MT_ABSENT = -1, MT_STARRED = -2 };

typedef struct {
    int is_left, is_signed, is_spaced, is_zeroed, is_alternative;
    int width, precision, letter;
} mt_conversion;

/* The rest of a template, as UTF-16 units. */
typedef struct {
    const double *next, *end;
} mt_template;

/* Takes the next character if it is one of `choices`. */
MT_ROUTINE int mt_accept(mt_template *rest, const char *choices) {
    const int is_choice = rest->next < rest->end && *rest->next > 0 && *rest->next < 128 && strchr(choices, (int)*rest->next);
    return is_choice ? (int)*rest->next++ : 0;
}

MT_ROUTINE int mt_count(mt_template *rest) {
    if (mt_accept(rest, "*")) return MT_STARRED;
    int count = MT_ABSENT;
    for (int digit; (digit = mt_accept(rest, "0123456789"));) count = (int)mt_least(10 * mt_most(count, 0) + digit - '0', MT_WIDEST);
    return count;
}

/* The character that the escape after a backslash stands for. */
MT_ROUTINE int mt_escaped(mt_template *rest) {
    const char *const names = "ntrabfv\\";
    const int name = mt_accept(rest, names);
    if (name) return "\n\t\r\a\b\f\v\\"[strchr(names, name) - names];
    const int is_hexadecimal = mt_accept(rest, "x");
    int code = 0, count = 0;
    for (int digit; count < (is_hexadecimal ? 4 : 3) && (digit = mt_accept(rest, is_hexadecimal ? "0123456789abcdefABCDEF" : "01234567")); count++)
        code = code * (is_hexadecimal ? 16 : 8) + (digit <= '9' ? digit - '0' : (digit | 32) - 'a' + 10);
    return count ? code : '\\';
}

/* Its letter is 0 if it is not valid. */
MT_ROUTINE mt_conversion mt_parse_conversion(mt_template *rest) {
    mt_conversion it = {0};
    for (int flag; (flag = mt_accept(rest, "-+ 0#"));)
        *(flag == '-' ? &it.is_left : flag == '+' ? &it.is_signed : flag == ' ' ? &it.is_spaced : flag == '0' ? &it.is_zeroed : &it.is_alternative) = 1;
    it.width = mt_count(rest);
    it.precision = MT_ABSENT;
    if (mt_accept(rest, ".") && (it.precision = mt_count(rest)) == MT_ABSENT) it.precision = 0;
    while (mt_accept(rest, "lh")) continue;
    it.letter = mt_accept(rest, "diuoxXfFeEgGcs");
    return it;
}

MT_ROUTINE void mt_repeat(mt_buffer *out, int character, int64_t count) {
    if (count > 0) memset(mt_append(out, (size_t)count), character, (size_t)count);
}

MT_ROUTINE void mt_put(mt_buffer *out, const char *text) { memcpy(mt_append(out, strlen(text)), text, strlen(text)); }

MT_ROUTINE void mt_put_characters(mt_buffer *out, const mt_conversion *it, const double *codes, size_t count) {
    if (!it->is_left) mt_repeat(out, ' ', it->width - (int64_t)count);
    for (size_t at = 0; at < count; at++) mt_encode(out, codes[at]);
    if (it->is_left) mt_repeat(out, ' ', it->width - (int64_t)count);
}

/* A value that does not suit its conversion switches that to %e. */
MT_ROUTINE void mt_put_number(mt_buffer *out, const mt_conversion *it, double value) {
    const int letter = it->letter, is_real = strchr("fFeEgG", letter) != NULL, is_whole = value == floor(value);
    const int is_natural = is_whole && value >= 0 && value < 0x1p64, digits = it->precision < 0 ? 6 : it->precision;
    const int least = (int)mt_most(it->precision, 1);
    const double size = fabs(value);
    const char *sign = isnan(value) ? "" : value < 0 || (signbit(value) && is_real) ? "-" : it->is_signed ? "+" : it->is_spaced ? " " : "";
    char body[MT_WIDEST + 400], form[] = "%#.*g";
    if (!isfinite(value)) {
        strcpy(body, isnan(value) ? "NaN" : "Inf");
    } else if ((letter == 'c' || letter == 's') && is_natural && value <= 0x10ffff) {
        mt_put_characters(out, it, &value, 1);
        return;
    } else if (letter == 'd' || letter == 'i' ? is_whole && size < 0x1p63 : is_natural && strchr("uoxX", letter)) {
        const unsigned long long whole = (unsigned long long)size;
        snprintf(body, sizeof body, letter == 'o' ? "%.*llo" : letter == 'x' ? "%.*llx" : letter == 'X' ? "%.*llX" : "%.*llu", least, whole);
        if (it->is_alternative && letter == 'o' && body[0] != '0') sign = "0";
        if (it->is_alternative && (letter | 32) == 'x' && whole > 0) sign = letter == 'x' ? "0x" : "0X";
    } else {
        form[4] = (char)(is_real ? letter : 'e');
        form[1] = it->is_alternative ? '#' : '-';
        snprintf(body, sizeof body, form, digits, size);
    }
    const int64_t missing = it->width - (int64_t)(strlen(sign) + strlen(body));
    const int pads_with_zeros = !it->is_left && it->is_zeroed && isfinite(value);
    if (!it->is_left && !pads_with_zeros) mt_repeat(out, ' ', missing);
    mt_put(out, sign);
    if (pads_with_zeros) mt_repeat(out, '0', missing);
    mt_put(out, body);
    if (it->is_left) mt_repeat(out, ' ', missing);
}

/* The next single value; an empty text gives none. */
MT_ROUTINE const double *mt_take_single(void) {
    if (mt_waiting_count() > 0) return mt_take(1);
    if (mt_waiting()) mt_take(0);
    return NULL;
}

MT_ROUTINE double mt_take_count(void) {
    const double *count = mt_take_single();
    return count && !isnan(*count) ? fmax(fmin(*count, MT_WIDEST), -MT_WIDEST) : 0;
}

MT_ROUTINE void mt_convert(mt_buffer *out, mt_conversion it) {
    if (it.width == MT_STARRED) {
        const double width = mt_take_count();
        it.is_left |= width < 0;
        it.width = (int)fabs(width);
    }
    if (it.precision == MT_STARRED) it.precision = (int)fmax(mt_take_count(), 0);
    if (it.letter == 's' && mt_waiting() && mt_waiting()->is_text) {
        const size_t count = mt_waiting_count();
        mt_put_characters(out, &it, mt_take(count), it.precision >= 0 && (size_t)it.precision < count ? (size_t)it.precision : count);
        return;
    }
    const double *value = mt_take_single();
    if (value) mt_put_number(out, &it, *value);
    else mt_repeat(out, ' ', it.width);
}

/* One pass over the template. Gives 1 if it converted something and came to the end. */
MT_ROUTINE int mt_format_once(mt_buffer *out, mt_template rest, int has_operands) {
    int has_conversion = 0;
    while (rest.next < rest.end) {
        if (mt_accept(&rest, "\\")) {
            mt_encode(out, mt_escaped(&rest));
        } else if (!mt_accept(&rest, "%")) {
            mt_encode(out, *rest.next++);
        } else if (mt_accept(&rest, "%")) {
            mt_encode(out, '%');
        } else {
            const mt_conversion it = mt_parse_conversion(&rest);
            if (!it.letter) break;
            if (!has_operands) mt_repeat(out, ' ', it.width);
            else if (mt_waiting()) mt_convert(out, it);
            else return 0;
            has_conversion = 1;
        }
    }
    return has_conversion;
}

/* Formats the operands that wait, the first being the template. A zero follows the text's last byte. */
MT_ROUTINE mt_buffer *mt_formatted(void) {
    mt_buffer *out = &mt_pushed[mt_thread].text;
    out->used = 0;
    if (mt_waiting() && mt_waiting()->is_text) {
        const size_t length = mt_waiting_count();
        const double *start = mt_take(length);
        const int has_operands = mt_waiting() != NULL;
        while (mt_format_once(out, (mt_template){start, start + length}, has_operands) && mt_waiting()) continue;
    }
    mt_drop_operands();
    *(char *)mt_append(out, 1) = 0;
    out->used--;
    return out;
}

/* The host writes to the streams 1 and 2. */
static void mt_write(int stream, const char *text, size_t length);

MT_ROUTINE void mt_print(int stream) {
    const mt_buffer *text = mt_formatted();
    mt_write(stream, text->bytes, text->used);
}

MT_ROUTINE int64_t mt_format(void) {
    const mt_buffer *text = mt_formatted();
    for (const char *next = text->bytes, *end = next + text->used; next < end;) mt_append_units(&mt_answer, mt_decode(&next, end));
    return mt_answered();
}

MT_STOPS void mt_raise(int site) {
    mt_buffer *text = mt_formatted();
    while (text->used > 0 && strchr(" \t\n\v\f\r", text->bytes[text->used - 1])) text->bytes[--text->used] = 0;
    mt_fail(site, text->bytes);
}

/* The source line of each place where the program may stop. Site 0 has none. */
typedef struct {
    const char *path;
    int line;
    const char *text, *callers;
} mt_site;

static mt_site mt_site_of(int site);

/* Writes a fault's message, cut to fit. It allocates nothing, as memory may be what ran out. */
MT_ROUTINE void mt_describe(const mt_fault *fault, char *out, size_t room) {
    const struct {
        const char *mark;
        double value;
    } holes[] = {{"{0}", fault->left}, {"{0+1}", fault->left + 1}, {"{1}", fault->right}};
    size_t used = 0;
    for (const char *next = fault->message; *next && used + 32 < room;) {
        int hole = fault->is_check ? 0 : 3;
        while (hole < 3 && strncmp(next, holes[hole].mark, strlen(holes[hole].mark))) hole++;
        if (hole == 3) {
            out[used++] = *next++;
            continue;
        }
        const double value = holes[hole].value + 0;
        const char *name = isnan(value) ? "NaN" : value > 0 ? "Inf" : "-Inf";
        if (isfinite(value)) used += (size_t)sprintf(out + used, value == floor(value) && fabs(value) < 0x1p63 ? "%.0f" : "%g", value);
        else used += (size_t)sprintf(out + used, "%s", name);
        next += strlen(holes[hole].mark);
    }
    out[used] = 0;
}
