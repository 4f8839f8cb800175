#include "input.h"

#include "sumsight/survey.h"

bool input_open(struct input *input, struct run *run, struct folder_cache *cache, const struct node *node,
                struct error *err)
{
    const struct supplier *supplier = run->options.supplier;
    *input = (struct input){ 0 };
    if (supplier)
        input->stream = supplier->open(supplier->context, node);
    else if (file_open(&input->file, run->tree, cache, node, err))
        input->stream = &input->file.stream;
    return input->stream;
}

void input_close(struct input *input, struct run *run)
{
    const struct supplier *supplier = run->options.supplier;
    if (input->stream && supplier)
        supplier->close(supplier->context, input->stream);
    file_close(&input->file);
}
