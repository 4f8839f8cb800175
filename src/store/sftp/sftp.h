/* What listing and reading over SFTP share. */
#ifndef SUMSIGHT_STORE_SFTP_H
#define SUMSIGHT_STORE_SFTP_H

#include "connection.h"

/* Sets *real, which the caller frees, to the path without links. */
bool sftp_real_path(struct sftp_connection *connection, const char *path, char **real, struct error *err);
/* Of what the path leads to. On failure the kind is NODE_ABSENT if there is no such file, else NODE_FAULTY.
 */
bool sftp_attributes(struct sftp_connection *connection, const char *path, struct store_entry *entry,
                     struct error *err);
/* `top` is the real path of the root, and `path` is below it. */
bool sftp_list_folder(struct sftp_connection *connection, const char *top, const char *path,
                      struct server_listing *listing, struct error *err);

#endif
