"""A reason reads as a sentence after its status, and its advice fits."""

import pytest
from archives import zip_of
from support import digest, gnu_list, sumsight, verify, write

pytestmark = pytest.mark.text_only

WORKBOOK = zip_of({"xl/workbook.xml": "<a/>"})


@pytest.mark.parametrize(
    "name, content, ending",
    [
        ("checksums.csv", "file,md5\na,1\n", "the digest has 1 digit where md5 has 32; ask for this list again"),
        ("checksums.csv", "name,owner\nfoo,bar\n", "or set it aside with --ignore-sidecar"),
        ("SHA256SUMS", WORKBOOK, "with no sheets; save the list in it as CSV or plain text"),
        ("checksums.json", "[" * 300 + f'"{digest("1")}"' + "]" * 300, "the limit of 256 levels"),
    ],
)
def test_only_a_damaged_list_is_to_be_asked_for_again(name, content, ending):
    assert verify(write("d", {"a": "1", name: content}), code=2).files[name]["reason"].endswith(ending)


def test_an_archive_that_is_only_ambiguous_is_not_called_broken():
    files = {"x.zip": zip_of({"a": "1"}) + zip_of({"b": "2"})}
    reason = verify(write("d", files | {"SHA256SUMS": gnu_list(files)}), "--deep", code=2).files["x.zip"]["reason"]
    assert reason.endswith("so it was made this way") and "broken" not in reason


def test_a_file_that_a_copy_lacks():
    result = sumsight("compare", write("disk", {"a": "1", "b": "2"}), write("copy", {"a": "1"}), code=1)
    assert "missing   b: the source, disk, has it, and the copy does not" in result.out


def test_a_value_for_a_flag():
    assert "--quiet takes no value" in sumsight("verify", "--quiet=1", code=2).err
