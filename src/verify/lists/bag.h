/* BagIt bags: which folders are bags, and what they declare beyond their manifests. */
#ifndef SUMSIGHT_VERIFY_LISTS_BAG_H
#define SUMSIGHT_VERIFY_LISTS_BAG_H

#include "../state.h"

bool bag_is_list_name(const char *name);
/* Whether it is a list, or one of the two files that describe the bag. */
bool bag_is_tag_name(const char *name);
/* The bagit.txt that makes a file one of a bag's lists; NULL if it is not one. */
struct node *bag_declaration_for(const struct node *list);
/* Unlocked. Reads the tag files of a scanned folder, if it is a bag. */
void bag_open(struct run *run, struct node *folder);
/* Unlocked. Adds what one tag file says. */
bool bag_read_tag_file(struct run *run, const struct node *node, struct bag_facts *facts, struct error *err);
/* Locked. Once its lists are read: makes an error of a payload manifest that lacks a file which another has.
 */
void bag_check_manifests(struct run *run, struct node *folder);
/* Locked. Once the payload is judged: makes bag-info.txt a mismatch if nothing explains a difference. */
void bag_check_oxum(struct run *run, struct node *folder);

#endif
