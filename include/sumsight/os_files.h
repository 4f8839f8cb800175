/* What Linux does better than POSIX for files that must outlive a crash. Any thread may call these. */
#ifndef SUMSIGHT_OS_FILES_H
#define SUMSIGHT_OS_FILES_H

/* renameat that gives EEXIST rather than replace. Unlike with os_rename_new, the file never has both names,
 * so its absence from the old place proves the move. Where the file system cannot refuse by itself, as on
 * NFS, the new name is looked at just before. */
int os_move_new(int from_folder, const char *from, int to_folder, const char *to);
/* Starts writing a file's dirty pages without waiting, so that a later fsync has less to do. */
void os_start_writeback(int fd);

#endif
