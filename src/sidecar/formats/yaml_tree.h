/* Turning libyaml's events into the tree that JSON gives. */
#ifndef SUMSIGHT_SIDECAR_YAML_TREE_H
#define SUMSIGHT_SIDECAR_YAML_TREE_H

#include "named.h"

#include <yaml.h>

struct yaml_builder {
    struct parse *parse;
    yaml_parser_t parser;
    struct map anchors; /* name -> struct yaml_node, within one document */
    VECTOR(json_t *) anchored;
    struct arena arena;
    int64_t values; /* with each alias counted as what it stands for */

    bool needs_yaml;     /* it has braces or anchors, which the line grammar cannot read */
    bool has_list_lines; /* a scalar holds a name and a digest, as a line of sha256sum does */

    /* Unless fault.text is empty, why the last document could not be read. */
    struct error fault;
    uint32_t fault_line;
    bool is_past_limit;
};

void yaml_builder_open(struct yaml_builder *builder, struct parse *parse);
void yaml_builder_close(struct yaml_builder *builder);
/* The next document, which the caller frees. NULL at the end, and on a fault. */
json_t *yaml_builder_next(struct yaml_builder *builder);

#endif
