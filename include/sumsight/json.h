/* Writing JSON into a buffer. Members go into an object that the caller has opened. */
#ifndef SUMSIGHT_JSON_H
#define SUMSIGHT_JSON_H

#include "sumsight/base.h"

void json_add_string(struct buffer *out, const char *text);
/* Starts a member, with a comma unless it is its object's first. */
void json_add_key(struct buffer *out, const char *key);

/* These three leave out a NULL or negative value. */
void json_add_member(struct buffer *out, const char *key, const char *text);
void json_add_count(struct buffer *out, const char *key, int64_t count);
/* A name that is not UTF-8 is written with U+FFFD, and exactly under KEY_base64. */
void json_add_path(struct buffer *out, const char *key, const char *path);

#endif
