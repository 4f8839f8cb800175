/* The words that mark a file as a checksum file by its name. Headings inside a list use them too. */
#ifndef SUMSIGHT_SIDECAR_FILE_NAME_H
#define SUMSIGHT_SIDECAR_FILE_NAME_H

#include "sumsight/sidecar.h"

/* "md5", "SHA256SUMS", "md5checksums", "b3sum": an algorithm, or one and a word for checksum. */
bool sidecar_word_method(struct span word, struct method *method);

/* Whether a word means "checksums" or names an algorithm. */
bool sidecar_word_means_checksum(struct span word);
/* NAME in .NAME.crc, as Hadoop calls its checksum files; otherwise empty. */
struct span file_name_under_hidden_crc(struct span name);

bool file_name_is_workbook(struct span name);

#endif
