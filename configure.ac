AC_INIT([sumsight], [0.1.0])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_SRCDIR([src/cli/main.c])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_SYS_LARGEFILE
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

PKG_CHECK_MODULES([ENGINE], [libcrypto >= 3 libmagic libutf8proc zlib libzstd liblzma jansson expat libxxhash
                             libarchive libsodium librhash libisal sqlite3 yaml-0.1])
PKG_CHECK_MODULES([CURSES], [ncursesw])
AC_SEARCH_LIBS([BZ2_bzDecompress], [bz2], [], [AC_MSG_ERROR([libbz2 is needed (Debian: libbz2-dev)])])
AC_SEARCH_LIBS([log10], [m])

dnl libcurl is loaded only for the servers that need it, so it is not linked.
AC_CHECK_HEADER([curl/curl.h], [], [AC_MSG_ERROR([libcurl is needed (Debian: libcurl4-openssl-dev)])])
AC_SEARCH_LIBS([dlopen], [dl])

dnl Only the tests need these.
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_NOTICE([without cmocka, make check cannot run])])
PKG_CHECK_MODULES([FUSE], [fuse3], [], [AC_MSG_NOTICE([without fuse3, make check cannot run])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

dnl _FORTIFY_SOURCE needs an optimiser, clashes with a level that the user set, and blinds the sanitizers.
AS_CASE(["$CPPFLAGS $CFLAGS"], [*_FORTIFY_SOURCE*|*-fsanitize*|*-O0*], [],
        [*-O*], [AC_SUBST([FORTIFY], ["-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2"])])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
