#ifndef SUMSIGHT_STORE_FOLDER_H
#define SUMSIGHT_STORE_FOLDER_H

#include "sumsight/store.h"

struct store *folder_store_open(const char *path, const struct store_options *options, struct error *err);

#endif
