/* POSIX access control lists, which Linux keeps in an extended attribute. Elsewhere no file has one. */
#include "sumsight/os.h"

#ifdef __linux__
#include <errno.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <sys/xattr.h>

#define ACL_ATTRIBUTE "system.posix_acl_access"

bool os_has_acl(int fd)
{
    return fgetxattr(fd, ACL_ATTRIBUTE, NULL, 0) > 0;
}

bool os_copy_acl(const char *path, int fd)
{
    char *acl = xmalloc(XATTR_SIZE_MAX);
    ssize_t length = lgetxattr(path, ACL_ATTRIBUTE, acl, XATTR_SIZE_MAX);
    bool copied = length < 0 ? errno == ENODATA || errno == ENOTSUP
                             : !fsetxattr(fd, ACL_ATTRIBUTE, acl, (size_t)length, 0);
    free(acl);
    return copied;
}

void os_remove_acl(int fd)
{
    fremovexattr(fd, ACL_ATTRIBUTE);
}
#else
bool os_has_acl(int fd)
{
    (void)fd;
    return false;
}

bool os_copy_acl(const char *path, int fd)
{
    (void)path, (void)fd;
    return true;
}

void os_remove_acl(int fd)
{
    (void)fd;
}
#endif
