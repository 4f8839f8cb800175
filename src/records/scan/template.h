/* The kernel of a line scan, written once. A block of 64 bytes becomes a mask for each byte of interest, with
 * bit 0 for its first byte. The file that includes this supplies:
 *
 *   TARGET, INLINE     attributes
 *   match(at, byte)    the mask of a byte in the block at `at`
 *   prefix_xor(mask)   bit i is the parity of bits 0 to i */

#define count_bits(mask) __builtin_popcountll(mask)

/* The fields of a line_scan that change with each block, in a form that stays in registers. */
struct carried {
    int64_t line_ends, filled_lines, inner_lines;
    uint64_t after_line_end, at_field_start, after_quote; /* 0 or 1 */
    uint64_t in_quotes;                                   /* all bits or none */
};

INLINE struct carried load_carried(const struct line_scan *scan)
{
    return (struct carried){ scan->line_ends,           scan->filled_lines,   scan->inner_lines,
                             scan->after_line_end,      scan->at_field_start, scan->after_quote,
                             -(uint64_t)scan->in_quotes };
}

INLINE void store_carried(struct line_scan *scan, struct carried state, size_t blocks)
{
    scan->offset += (int64_t)(blocks * SCAN_BLOCK);
    scan->line_ends = state.line_ends;
    scan->filled_lines = state.filled_lines;
    scan->inner_lines = state.inner_lines;
    scan->after_line_end = state.after_line_end;
    scan->at_field_start = state.at_field_start;
    scan->after_quote = state.after_quote;
    scan->in_quotes = state.in_quotes;
}

INLINE char other_line_end(char line_end)
{
    return line_end == '\n' ? '\r' : '\n';
}

/* Returns the bytes that begin a line which is not empty. */
INLINE uint64_t count_lines(struct carried *state, uint64_t line_ends, uint64_t ends)
{
    uint64_t starts = (ends << 1 | state->after_line_end) & ~ends;
    state->line_ends += count_bits(line_ends);
    state->filled_lines += count_bits(starts);
    state->after_line_end = ends >> 63;
    return starts;
}

INLINE bool ends_at_field_start(const struct line_scan *scan, const char *at, size_t length)
{
    while (length && at[length - 1] == ' ')
        length--;
    if (!length)
        return scan->at_field_start;
    return at[length - 1] == scan->delimiter || at[length - 1] == '\n' || at[length - 1] == '\r';
}

/* Each of the scan_ functions returns how many blocks it took. */
INLINE size_t scan_unquoted(struct line_scan *scan, const char *start, size_t blocks, bool stops_at_quote)
{
    struct carried state = load_carried(scan);
    const char line_end = scan->line_end, other_end = other_line_end(line_end);
    size_t done = 0;
    for (const char *at = start; done < blocks && !(stops_at_quote && match(at, '"'));
         done++, at += SCAN_BLOCK) {
        uint64_t line_ends = match(at, line_end);
        count_lines(&state, line_ends, line_ends | match(at, other_end));
    }
    if (stops_at_quote)
        state.at_field_start = ends_at_field_start(scan, start, done * SCAN_BLOCK);
    store_carried(scan, state, done);
    return done;
}

/* The bytes at which a quote would open a field. Adding a bit to a run of spaces carries it past them. */
INLINE uint64_t find_field_starts(uint64_t separators, uint64_t spaces, uint64_t *at_field_start)
{
    uint64_t starts = separators << 1 | *at_field_start, sum;
    *at_field_start = __builtin_add_overflow(spaces, starts & spaces, &sum) | separators >> 63;
    return starts | (sum ^ spaces);
}

/* Takes escaped quotes out of the mask. False if that needs more than a look at the byte before. */
INLINE bool drop_escaped(uint64_t *quotes, uint64_t backslashes, bool has_escapes)
{
    uint64_t escaped = *quotes & backslashes << 1;
    *quotes &= ~escaped;
    return !(backslashes >> 63) && !(escaped & (has_escapes ? backslashes << 2 : UINT64_MAX));
}

/* For what a CSV writer writes: a quote opens only directly after a separator or another quote. */
INLINE size_t scan_well_quoted(struct line_scan *scan, const char *start, size_t blocks,
                               bool stops_at_inner_end)
{
    struct carried state = load_carried(scan);
    const char line_end = scan->line_end, other_end = other_line_end(line_end), delimiter = scan->delimiter;
    uint64_t may_open = state.at_field_start | state.after_quote;
    const char *at = start;
    for (const char *end = start + blocks * SCAN_BLOCK; at < end; at += SCAN_BLOCK) {
        uint64_t line_ends = match(at, line_end), ends = line_ends | match(at, other_end),
                 quotes = match(at, '"');
        uint64_t inside = prefix_xor(quotes) ^ state.in_quotes, marks = ends | quotes | match(at, delimiter);
        uint64_t misplaced = quotes & inside & ~(marks * 2 + may_open);
        if (__builtin_expect(misplaced || match(at, '\\') || (stops_at_inner_end && (ends & inside)), 0))
            break;
        uint64_t starts = count_lines(&state, line_ends, ends);
        if (!stops_at_inner_end)
            state.inner_lines += count_bits(starts & (inside ^ quotes));
        may_open = marks >> 63;
        state.in_quotes = (uint64_t)((int64_t)inside >> 63);
    }
    size_t length = (size_t)(at - start);
    state.at_field_start = ends_at_field_start(scan, start, length);
    state.after_quote = length ? at[-1] == '"' && !state.in_quotes : state.after_quote;
    store_carried(scan, state, length / SCAN_BLOCK);
    return length / SCAN_BLOCK;
}

/* Also follows spaces before a quote, escapes, and blocks whose quotes are all data. */
INLINE size_t scan_quoted(struct line_scan *scan, const char *at, size_t blocks)
{
    struct carried state = load_carried(scan);
    const char line_end = scan->line_end, other_end = other_line_end(line_end), delimiter = scan->delimiter;
    const uint64_t stops_at_inner_end = scan->first_inner_end ? 0 : UINT64_MAX;
    size_t done = 0;
    for (; done < blocks; done++, at += SCAN_BLOCK) {
        uint64_t line_ends = match(at, line_end), ends = line_ends | match(at, other_end);
        uint64_t quotes = match(at, '"'), backslashes = match(at, '\\'),
                 at_field_start = state.at_field_start;
        uint64_t field_starts =
            find_field_starts(ends | match(at, delimiter), match(at, ' '), &at_field_start);
        if (backslashes && !drop_escaped(&quotes, backslashes, scan->has_escapes))
            break;
        uint64_t inside = prefix_xor(quotes) ^ state.in_quotes, closing = quotes & ~inside;
        uint64_t misplaced = quotes & inside & ~(field_starts | closing << 1 | state.after_quote);
        if (misplaced | (ends & inside & stops_at_inner_end)) {
            if (state.in_quotes || (quotes & (field_starts | state.after_quote)))
                break;
            quotes = inside = closing = 0; /* as in 5" disk */
        }
        state.inner_lines += count_bits(count_lines(&state, line_ends, ends) & (inside ^ quotes));
        state.at_field_start = at_field_start;
        state.after_quote = closing >> 63;
        state.in_quotes = -(inside >> 63);
    }
    store_carried(scan, state, done);
    return done;
}

/* Each loop takes over where a faster one stops. There is no way back within a call: where what stops a loop
 * is frequent, the mispredictions would cost more. */
TARGET static void scan_blocks(struct line_scan *scan, const char *at, size_t blocks)
{
    if (!scan->delimiter) {
        scan_unquoted(scan, at, blocks, false);
        return;
    }
    size_t done = scan->in_quotes || scan->after_quote ? 0 : scan_unquoted(scan, at, blocks, true);
    if (done < blocks && !scan->after_backslash)
        done += scan->first_inner_end ? scan_well_quoted(scan, at + done * SCAN_BLOCK, blocks - done, false)
                                      : scan_well_quoted(scan, at + done * SCAN_BLOCK, blocks - done, true);
    while (done < blocks) {
        if (!scan->after_backslash)
            done += scan_quoted(scan, at + done * SCAN_BLOCK, blocks - done);
        if (done < blocks)
            line_scan_bytes(scan, (struct span){ at + done++ * SCAN_BLOCK, SCAN_BLOCK });
    }
}
