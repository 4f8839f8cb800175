/* AWS Signature Version 4, for requests with no body. libcurl 7.88's own signer leaves out a header that S3
 * requires, and does not sort the query. */
#ifndef SUMSIGHT_STORE_S3_SIGN_H
#define SUMSIGHT_STORE_S3_SIGN_H

#include "../http/client.h"
#include "settings.h"

/* Signs the method, the URL as it is spelled, and the Host and x-amz- headers, whose names are in lower case.
 */
void s3_sign(struct http_request *request, const struct s3_credentials *credentials, const char *region,
             int64_t now);

#endif
