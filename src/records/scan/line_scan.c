#include "line_scan.h"

#include "sumsight/digest.h"

#include <string.h>

struct line_scan line_scan_start(int64_t offset, char delimiter, char line_end)
{
    return (struct line_scan){ .offset = offset,
                               .delimiter = delimiter,
                               .line_end = line_end,
                               .after_line_end = true,
                               .at_field_start = true };
}

static void follow_quotes(struct line_scan *scan, char c, bool is_separator)
{
    bool is_quote = c == '"';
    if (scan->after_quote && scan->after_backslash && !is_quote && !is_separator) {
        scan->has_escapes = scan->in_quotes = true;
        scan->after_backslash = false;
    }
    if (!scan->in_quotes) {
        scan->in_quotes = is_quote && (scan->at_field_start || scan->after_quote);
        scan->after_quote = scan->after_backslash = false;
    } else if (is_quote && !(scan->after_backslash && scan->has_escapes)) {
        scan->in_quotes = false;
        scan->after_quote = true;
    } else {
        scan->after_quote = false;
        scan->after_backslash = c == '\\' && !scan->after_backslash;
    }
    scan->at_field_start = is_separator || (c == ' ' && scan->at_field_start);
}

void line_scan_bytes(struct line_scan *saved, struct span bytes)
{
    struct line_scan scan = *saved;
    for (size_t i = 0; i < bytes.length; i++, scan.offset++) {
        char c = bytes.at[i];
        bool is_end = c == '\n' || c == '\r', starts_line = scan.after_line_end && !is_end;
        scan.line_ends += c == scan.line_end;
        scan.filled_lines += starts_line;
        scan.inner_lines += starts_line && scan.in_quotes;
        scan.after_line_end = is_end;
        if (is_end && scan.in_quotes && !scan.first_inner_end)
            scan.first_inner_end = scan.offset;
        if (scan.delimiter)
            follow_quotes(&scan, c, is_end || c == scan.delimiter);
    }
    *saved = scan;
}

static const struct scan_kernel *current_kernel(void)
{
    static const struct scan_kernel *const kernels[] = {
#ifdef __x86_64__
        &avx512_scan_kernel,
        &avx2_scan_kernel,
#endif
        &portable_scan_kernel,
    };
    for (size_t i = 0; i < COUNT(kernels); i++)
        if (strcmp(kernels[i]->name, kernel_name()) == 0 && kernels[i]->runs_here())
            return kernels[i];
    return &portable_scan_kernel;
}

void line_scan_add(struct line_scan *scan, struct span bytes)
{
    size_t blocks = bytes.length / SCAN_BLOCK;
    if (blocks)
        current_kernel()->run(scan, bytes.at, blocks);
    if (bytes.length % SCAN_BLOCK)
        line_scan_bytes(scan, span_from(bytes, blocks * SCAN_BLOCK));
}
