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
/* Starts to list a folder. `top` is the real path of the root, and must outlive it; `path` is below that.
 * With `is_pipelined`, further names are asked for before the last have come. */
struct sftp_folder *sftp_folder_open(struct sftp_connection *connection, const char *top, const char *path,
                                     bool is_pipelined) NEVER_NULL;
/* Waits for the entries, and frees the folder. The caller frees the listing either way. */
bool sftp_folder_finish(struct sftp_folder *folder, struct server_listing *listing, struct error *err);

#endif
