/* Failures of fchmod are not reported: FAT and some SMB mounts have no modes, and elsewhere the file stays
 * private to its creator. */
#include "access.h"

#include "sumsight/os.h"

#include <unistd.h>

/* If the file's group changes, a user may move between "group" and "others", so both get only the rights that
 * both had. */
static mode_t for_any_group(mode_t mode)
{
    mode_t common = mode & mode >> 3 & S_IRWXO;
    return (mode & ~(mode_t)(S_ISGID | S_IRWXG | S_IRWXO)) | common << 3 | common;
}

/* Returns the mode that is safe with the owner and group that could be set. */
static mode_t set_owner(int fd, const struct stat *status, bool *has_group)
{
    bool has_owner = !fchown(fd, status->st_uid, status->st_gid);
    struct stat now;
    *has_group = has_owner || !fchown(fd, (uid_t)-1, status->st_gid) ||
                 (!fstat(fd, &now) && now.st_gid == status->st_gid);
    mode_t mode = status->st_mode & (has_owner ? 07777 : 03777);
    return *has_group ? mode : for_any_group(mode);
}

void access_set(int fd, const struct stat *status)
{
    os_remove_acl(fd);
    fchmod(fd, set_owner(fd, status, &(bool){ false }));
}

void access_copy(int fd, const char *path, const struct stat *status)
{
    bool has_group;
    mode_t mode = set_owner(fd, status, &has_group);
    os_remove_acl(fd); /* one inherited from the folder */
    /* With an ACL the group's bits are its mask, which may allow more than the group had. */
    if (!has_group || !os_copy_acl(path, fd))
        mode = for_any_group(mode);
    fchmod(fd, mode);
}

bool access_narrow(int fd, struct stat *status, bool is_new, int input_fd, const struct stat *input)
{
    const struct stat before = *status;
    mode_t allowed = os_has_acl(input_fd) ? for_any_group(input->st_mode) : input->st_mode;
    bool is_public = for_any_group(allowed) & S_IROTH;
    if (is_public && !is_new)
        return false;
    /* The group can change only while it has no rights that an earlier input granted to it alone. */
    if (is_new && !is_public && allowed & S_IRGRP && status->st_mode & S_IROTH)
        status->st_gid = input->st_gid;
    if (status->st_gid != input->st_gid)
        allowed = for_any_group(allowed);
    if (!is_public && status->st_uid != input->st_uid)
        status->st_uid = geteuid();
    /* A class that may read keeps its execute bit, which discloses nothing. */
    status->st_mode &= ~(mode_t)(S_IRWXG | S_IRWXO) | (allowed & 0066) | (allowed & 0044) >> 2;
    bool has_acl = os_has_acl(fd);
    if (status->st_mode == before.st_mode && status->st_uid == before.st_uid &&
        status->st_gid == before.st_gid && (is_public || !has_acl))
        return false;
    if (has_acl)
        status->st_mode = for_any_group(status->st_mode);
    return true;
}
