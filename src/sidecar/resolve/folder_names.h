/* What a folder's name says of the files in it. */
#ifndef SUMSIGHT_SIDECAR_FOLDER_NAMES_H
#define SUMSIGHT_SIDECAR_FOLDER_NAMES_H

#include "sumsight/sidecar_placement.h"

/* Folders that only say that data is in them, and so do not tell one file from another of the same name. */
#define DATA_FOLDER_NAMES \
    "data files raw rawdata raw_data payload content objects download downloads fastq fastqs reads"

enum folder_trait {
    FOLDER_SIDE = 1,      /* md5, metadata */
    FOLDER_DATA = 2,      /* one of DATA_FOLDER_NAMES */
    FOLDER_STALE = 4,     /* old, backup */
    FOLDER_DATED = 8,     /* one of a series of deliveries: 2031-01-05, jan, v2, latest */
    FOLDER_NUMBERED = 16, /* it has a digit, as the folders of samples do */
    FOLDER_HIDDEN = 32,   /* a program's own, which may hold lists or copies but no delivered data */
};

unsigned folder_traits(const char *name);
/* Whether a file's name repeats the folder's name or date, as K1_R1.fq does for K1. */
bool folder_name_recurs_in(const char *folder, struct span file_name);
/* Likewise for the last word of its name, as for Sample_K1. */
bool folder_id_recurs_in(const char *folder, struct span file_name);

#endif
