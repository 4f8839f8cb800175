"""Web servers: index pages, checksum files as places, credentials and faults."""

import base64
import gzip
import os
import random
import tempfile
import time
from pathlib import Path

import pytest
from archives import archive_of
from copies import contents, copy
from intake.feeds import Feed
from intake.servers import PASSWORD, USER
from intake.web_servers import KEY, Reply, index_of, page, redirect
from layouts import LAYOUTS
from support import digest, gnu_list, sumsight, tool, verify, write
from test_formats import BAD, GONE, GOOD, on_disk

AWKWARD = ["a b", "100%.csv", "%41", "h#1", "q?x", "p+q", "c:olon", "qu\"o'te", "a&amp;b", "<b>", "naïve", "L" * 90]
FILES = {"a.csv": "first", "sub/b.csv": "second", "empty": ""}
MATCHES = dict.fromkeys(FILES, "match")
BIG = random.Random(2).randbytes(600_000)
SIGNATURE = "s1gned-query"
ONCE = ["--retries", "0"]


def listed(files, folder="d/"):
    return {folder + name: content for name, content in {"SHA256SUMS": gnu_list(files), **files}.items()}


def under(feed, location):
    """The feed's source under another of nginx's locations."""
    return feed.source.replace(f"/{feed.vendor.name}", f"/{location}/{feed.vendor.name}")


def everything_kept(*folders):
    return b"".join(path.read_bytes() for folder in folders for path in Path(folder).rglob("*") if path.is_file())


# Index pages


def test_awkward_names_in_each_of_nginx_s_indexes(feed_from):
    feed = feed_from("nginx")
    files = {f"{name}/{name}": name for name in AWKWARD} | {"z#?.zip": archive_of("x.zip", listed(FILES, ""))}
    feed.publish(files)
    (feed.vendor / "void").mkdir()
    for source in (feed.source, under(feed, "json"), under(feed, "xml") + "/"):
        result = verify(source, *feed.options, code=0)
        assert result.statuses == dict.fromkeys(files, "match") and "is good" in result.conclusion
    assert verify(f"{feed.source}/z%23%3F.zip/", *feed.options, code=0).statuses == MATCHES
    assert verify(f"{feed.source}/z%23%3F.zip", *feed.options, code=0).statuses == {"z#?.zip": "match"}


def test_a_name_that_the_index_hides(feed_from):
    feed = feed_from("nginx")
    feed.publish({".hidden": "h", "a": "a"})
    hidden = verify(feed.source, *feed.options, code=1).files[".hidden"]
    assert hidden["status"] == "missing" and "URL of the checksum file" in hidden["reason"]
    assert verify(f"{feed.source}/SHA256SUMS", *feed.options, code=0).statuses == {".hidden": "match", "a": "match"}


def test_link_loops_end_and_like_folders_do_not(feed_from):
    feed = feed_from("nginx")
    feed.publish({"a": "a", "n/n/n/n/x": "x", "sub/y": "y"})
    for name, target in {"one": ".", "two": ".", "sub/up": "..", "gone": "nothing"}.items():
        (feed.vendor / name).symlink_to(target)
    result = verify(feed.source, *feed.options, code=2)
    errors = dict.fromkeys(["one", "two", "sub/up", "gone"], "error")
    assert result.statuses == dict.fromkeys(["a", "n/n/n/n/x", "sub/y"], "match") | errors
    assert "without end" in result.files["one"]["reason"] and "404" in result.files["gone"]["reason"]


SORTING = '<a href="?C=N;O=D">Name</a> <a href="?C=M;O=A">Last modified</a>'
HEADER = '<html><h1>Drops</h1><a href="phantom.csv">phantom.csv</a><ul><li><a href="old.csv">last year</a></ul></html>'
README = '<p>See <a href="ghost.csv">ghost.csv</a>.<!-- <pre><a href="x">x</a></pre> --><script>"<ul>"</script>'
LINKS = [("a%20b", "a b"), ("./c:&amp;", "c:&amp;"), ("long-name", "long..&gt;"), ("sub/", "sub/")]
ELSEWHERE = ["../", "/", "/other/x", "//127.0.0.1:1/d/x", "mailto:x", "sub/deep/x", "#top", "%2e%2e/", "a%2Fb", "."]


def rows(row):
    return "".join(row.format(link=link, words=words) for link, words in LINKS + [(link, link) for link in ELSEWHERE])


def titled(body, title="Index of /d"):
    return f"<!DOCTYPE html>\n<html>\n <head><title>{title}</title></head>\n<body>{body}</body></html>\n"


ICON_ROW = '<tr><td><a href="{link}"><img src="/i.gif" alt="[ ]"></a><td><a href="{link}">{words}</a><td>1K</tr>\n'
CADDY_ROW = '<tr><td><a href="{link}">\n<svg><title>file</title></svg>\n<span class="name">{words}</span></a></tr>'
PLAIN = "<ul>" + rows('<li><a href="{link}"> {words}</a></li>\n') + "</ul>"
PAGES = {
    "apache": titled(PLAIN),
    "apache-fancy": titled(
        f"{HEADER}<pre>{SORTING}<hr>" + rows('<a href="{link}">{words}</a> 1K\n') + f"</pre>{README}"
    ),
    "apache-own-frame": f"<h1>Downloads</h1><table><tr><th>{SORTING}</tr>{rows(ICON_ROW)}</table><p>Bye",
    "caddy": titled(
        f'<table><a href="?sort=namedirfirst&order=desc"></a>{rows(CADDY_ROW)}</table><script></script>', "d"
    ),
    "caddy-json": "["
    + ",".join(
        f'{{"name":"?","url":"./{link}","is_dir":false}}' for link in ["a%20b", "c:\\u0026", "long-name", "sub/"]
    )
    + "]",
    "python": titled(PLAIN, "Directory listing for /d/"),
    "capitals-and-crlf": "\ufeff" + titled("<UL>" + rows("<LI><A class=x HREF = '{link}'>{words}</A>\r\n") + "</UL>"),
    "absolute-links": titled(PLAIN.replace('"a%20b', '"/d/a%20b?download').replace('"sub/"', '"/%64/sub/"')),
}


def test_the_pages_of_other_servers(web_with):
    files = dict.fromkeys(["a b", "c:&", "long-name", "sub/x"], "1")
    server = web_with({f"d/{name}": body for name, body in files.items()} | {"other/x": "no"}, has_index=True)
    write("local", files)
    for name, text in PAGES.items():
        server.habit = lambda request, _, text=text: page(text) if request.path == "d/" else None
        result = sumsight("compare", "--format", "jsonl", f"{server.url}/d/", "local")
        assert (result.code, result.statuses) == (0, dict.fromkeys(files, "match")), name
    assert set(server.asked()) == {"d", "d/", "d/sub/", "d/old.csv", *(f"d/{name}" for name in files)}


WHOLE = index_of("d/", ["a", "b"])
CADDY_AT_LIMIT = "[" + ",".join(f'{{"url":"./{number}","is_dir":false}}' for number in range(10_000)) + "]"
NO_LISTINGS = {
    "login": (page(titled('<form><ul><li><a href="a">a</a></ul></form>', "Sign in")), "not an index"),
    "blank": (page(""), "not an index"),
    "no-listing": (page(titled("Try again later")), "not an index"),
    "script": (page(titled("<table></table><script src=list.js></script>")), "a script"),
    "pages": (page(WHOLE.replace("</pre>", '<a href="?page=2">next</a></pre>')), "several pages"),
    "short-with-its-length": (page(WHOLE[: WHOLE.index('<a href="b')]), "cut short"),
    "short-with-no-length": (page(WHOLE, framing="close", cut=WHOLE.index('<a href="b')), "cut short"),
    "short-of-its-length": (page(WHOLE, cut=WHOLE.index('<a href="b')), "cut short"),
    "short-chunks": (page(WHOLE, framing="chunks", cut=len(WHOLE) + 4), "cut short"),
    "short-json": (page('[{"name":"a","type":"file","mtime":"x"},'), "cut short"),
    "short-xml": (page('<list><file mtime="x">a</file>'), "cut short"),
    "other-json": (page('[{"error":"log in"}]'), "not an index"),
    "empty-json": (page("[]"), "not an index"),
    "json-leading-out": (page('[{"name":"../a","type":"file","mtime":"x"}]'), "not an index"),
    "other-xml": (page("<Error><Code>AccessDenied</Code></Error>"), "not an index"),
    "caddy-limit": (page(CADDY_AT_LIMIT), "10,000"),
    "no-content": (Reply(204), "204"),
    "forbidden": (Reply(403), "403"),
}


def test_what_is_no_index_is_never_a_shorter_folder(web_with):
    server = web_with({f"{name}/{file}": "1" for name in NO_LISTINGS for file in "ab"}, has_index=True)
    server.habit = lambda request, _: NO_LISTINGS.get(request.path.rstrip("/"), [None])[0]
    write("local", {"a": "1"})
    for name, (_, words) in NO_LISTINGS.items():
        result = sumsight("compare", *ONCE, f"{server.url}/{name}/", "local", code=2)
        assert words in result.out + result.err, name


def test_no_cut_of_a_page_passes_for_the_whole(web_with):
    chance = random.Random(3)
    cuts = {
        f"{name}-{number}/": page(text, framing="close", cut=chance.randrange(len(text.rstrip().encode())))
        for name, text in PAGES.items()
        for number in range(2)
    }
    server = web_with({f"{name}a b": "1" for name in cuts}, has_index=True)
    server.habit = lambda request, _: cuts.get(request.path)
    for name in cuts:
        assert verify(f"{server.url}/{name}", *ONCE, code=2).statuses == {".": "error"}, name


def test_a_stored_index_page_is_no_listing(feed_from):
    feed = feed_from("nginx")
    feed.publish({"a": "a", "new": "new", "index.html": index_of("", ["a"])})
    assert "URL of the checksum file" in verify(feed.source, *feed.options, code=2).files["."]["reason"]


def test_a_login_page_for_every_url_is_no_delivery(web_with):
    server = web_with({})
    server.habit = lambda *_: page(titled("<form></form>", "Sign in"))
    for place in ("d", "d/", "v1.2", "d/a.iso", "d/SHA256SUMS", "d/manifest.csv", "d/x.zip/"):
        for words in (["verify"], ["manifest"], ["copy"]):
            result = sumsight(*words, *ONCE, f"{server.url}/{place}", *["copy"] * (words == ["copy"]))
            assert result.code == 2, (place, words, result.out)


# A checksum file as a place


def test_a_list_in_every_command(feed_from):
    feed = feed_from("nginx")
    files = FILES | {f"odd/{name}": name for name in AWKWARD}
    feed.publish(files)
    write(feed.vendor, {"other": "not named"})
    folder = under(feed, "closed")
    feed.source = f"{folder}/SHA256SUMS"
    assert "URL of the checksum file" in verify(folder, *feed.options, code=2).files["."]["reason"]
    result, local = verify(feed.source, *feed.options, code=0), verify(feed.vendor / "SHA256SUMS", code=0)
    assert (result.files, result.conclusion) == (local.files, local.conclusion) and not result.records[-1]["whole"]
    assert "any other file" in copy(feed.source, "copy", *feed.options, code=0).conclusion
    assert contents("copy") == {name: body for name, body in contents(feed.vendor).items() if name != "other"}
    assert "any other file" in sumsight("compare", feed.source, "copy", *feed.options, code=0).out
    assert sumsight("manifest", feed.source, *feed.options, code=0).out == sumsight("manifest", "copy").out
    assert sumsight("manifest", f"{feed.source}/sub/", *feed.options).out == gnu_list({"b.csv": "second"})
    assert sumsight("diff", feed.source, "copy/SHA256SUMS", *feed.options).code == 0
    assert verify(feed.source, *feed.options, "--expect", digest(gnu_list(files))).statuses == {"SHA256SUMS": "match"}
    assert feed.take(code=0) == dict.fromkeys(files, "new")
    feed.publish({"late": "late"}, files | {"late": "late"})
    assert feed.take(code=0) == dict.fromkeys(files, "known") | {"late": "new"}


@pytest.mark.text_only
def test_every_layout_of_one_list_gives_its_local_verdicts(web_with):
    deliveries = {name: layout([BAD, GONE, *GOOD]) for name, layout in LAYOUTS.items()}
    lists = {name: next(iter(files)) for name, files in deliveries.items() if len(files) == 1}
    data = {**on_disk(*GOOD), BAD.path: b"id\n6\n"}
    files = {f"{name}/{path}": body for name in lists for path, body in (data | deliveries[name]).items()}
    server, places = web_with(files), [f"{name}/{path}" for name, path in lists.items() if "/" not in path]
    write("local", files)
    found = verify(*(f"{server.url}/{place}" for place in places), code=1).statuses
    wanted = verify(*(f"local/{place}" for place in places), code=1).statuses
    for place in places:
        top = f"local/{place.split('/')[0]}"
        wanted = {path.replace(top + "/", f"{server.url}/{place}/"): status for path, status in wanted.items()}
    assert found == wanted and len(places) > 20


def test_what_a_list_names_in_vain(web_with):
    names = ["gone", "shut", "../out", "sub/../../out", "..\\out", "%2e%2e/out", "folder"]
    server = web_with(listed(FILES) | {"out": "1", "d/folder/x": "1"})
    server.files["d/SHA256SUMS"] += gnu_list(dict.fromkeys(names, "1"))
    server.habit = lambda request, _: Reply(403) if request.path == "d/shut" else None
    url = f"{server.url}/d/SHA256SUMS"
    result = verify(url, code=1)
    assert {path for path, status in result.statuses.items() if status == "match"} == set(FILES)
    assert [result.statuses[path] for path in ("gone", "shut", "../out", "folder")] == ["missing", *["error"] * 3]
    assert "403" in result.files["shut"]["reason"] and "outside" in result.files["../out"]["reason"]
    write("local", {"SHA256SUMS": server.files["d/SHA256SUMS"], **FILES})
    compared = sumsight("compare", "--format", "jsonl", url, "local", code=2)
    assert {compared.statuses[path] for path in ("gone", "shut", "../out")} == {"error"}
    assert "gone" in sumsight("manifest", url, code=2).err
    assert not [path for path in server.asked() if not path.startswith("d/") or ".." in path]
    assert "404" in verify(f"{server.url}/d/MD5SUMS", code=2).err


def test_a_damaged_list_is_no_shorter_source(web_with):
    server = web_with(listed(FILES))
    server.files["d/SHA256SUMS"] = server.files["d/SHA256SUMS"][:-40]
    write("local", {"SHA256SUMS": server.files["d/SHA256SUMS"], "a.csv": "first", "sub/b.csv": "second"})
    for words in (["verify"], ["manifest"], ["compare", "local"]):
        sumsight(words[0], f"{server.url}/d/SHA256SUMS", *words[1:], code=2)


def test_lists_of_other_names_and_spellings(web_with):
    files = {
        **listed(FILES),
        "d/about": gnu_list(FILES),
        "d/windows.sha256": gnu_list(FILES).replace("/", "\\").replace("\n", "\r\n").encode("utf-16"),
        "d/built.sha256": gnu_list({f"/build/out/{name}": body for name, body in FILES.items()}),
        "d/prefixed.sha256": gnu_list({f"release/{name}": body for name, body in FILES.items()}),
        "d/sent.csv": "Wer,Was\n" + "".join(f"{name},{digest(body)}\n" for name, body in FILES.items()),
        "g/SHA256SUMS": gnu_list({"e\u0301": "1", "a%20b": "2"}),
        "g/é": "1",
        "g/a b": "2",
        "f/about": gnu_list(FILES),
        "d/a.csv.sha256": digest("first"),
        "e/MD5SUMS": gnu_list({"in/SHA256SUMS": gnu_list(FILES)}, "md5"),
        **listed(FILES, "e/in/"),
    }
    url = web_with(files).url
    for name in ("about", "windows.sha256", "built.sha256", "prefixed.sha256"):
        assert verify(f"{url}/d/{name}", code=0).statuses == MATCHES, name
    assert verify(f"{url}/d/sent.csv", "--columns", "path=Wer,sha256=Was", code=0).statuses == MATCHES
    assert verify(f"{url}/d/a.csv.sha256", code=0).statuses == {"a.csv": "match"}
    assert verify(f"{url}/g/SHA256SUMS", code=0).statuses == {"é": "match", "a b": "match"}
    assert set(copy(f"{url}/f/about", "copy", code=1).statuses.values()) == {"missing"}
    assert set(verify(f"{url}/e/MD5SUMS", code=0).statuses) >= {f"in/{name}" for name in FILES}


def test_a_list_brings_its_signature(web_with, stack):
    home = stack.enter_context(tempfile.TemporaryDirectory())
    stack.callback(tool, "gpgconf", "--homedir", home, "--kill", "all")
    gpg = ["gpg", "--homedir", home, "-q", "--batch", "--passphrase", ""]
    tool(*gpg, "--quick-gen-key", "vendor key", "ed25519")
    write(".", {"keyring": tool(*gpg, "--export")})
    server = web_with(listed(FILES) | {"d/SHA256SUMS.gpg": tool(*gpg, "-b", input=gnu_list(FILES).encode())})
    assert verify(f"{server.url}/d/SHA256SUMS", "--keyring", "keyring", code=0).statuses == MATCHES
    assert verify(f"{server.url}/d/a.csv", "--keyring", "keyring", code=0).statuses == {"a.csv": "match"}
    server.files |= listed(FILES | {"a.csv": "forged"})
    assert "match" not in verify(f"{server.url}/d/SHA256SUMS", "--keyring", "keyring", code=2).statuses.values()


@pytest.fixture
def key(monkeypatch):
    monkeypatch.setenv("SUMSIGHT_HEADER", f"X-API-Key: {KEY}")
    return ["--allow-cleartext"]


def test_a_list_leads_to_another_host_only_if_allowed(web_with, key, tmp_path, private_home):
    other, server = web_with({"x/far.csv": "far"}), web_with({"d/near.csv": "near", "d/own.csv": "own"})
    links = {f"{other.url}/x/far.csv?{SIGNATURE}": "far", f"{server.url}/d/own.csv?{SIGNATURE}": "own"}
    server.files["d/SHA256SUMS"] = gnu_list(links | {"near.csv": "near"})

    def needs_signature(request, _):
        is_signed = request.target.endswith(SIGNATURE) and request.method == "GET"
        return Reply(403, request.target.encode()) if request.path[2:5] in ("far", "own") and not is_signed else None

    other.habit = server.habit = needs_signature
    url, allow = f"{server.url}/d/SHA256SUMS", ["--allow-host", other.url.removeprefix("http://")]
    refused = verify(url, *key, "--allow-host", "127.0.0.1:1", "--allow-host", "127.0.0", code=2)
    assert refused.statuses == {"far.csv": "error", "near.csv": "match", "own.csv": "match"} and not other.requests
    assert "--allow-host 127.0.0.1" in refused.files["far.csv"]["reason"]
    feed = Feed(tmp_path / "feed", source=url, options=key + allow)
    results = [refused, verify(url, *key, *allow, code=0), copy(url, "copy", *key, *allow, code=0), feed.run(code=0)]
    assert feed.delivered() == {"far.csv": b"far", "near.csv": b"near", "own.csv": b"own"}
    assert set(verify("copy", "--no-history", code=0).statuses) == set(feed.delivered())
    other.files.clear()
    results.append(verify(url, *key, *allow, code=1))
    assert results[-1].statuses["far.csv"] == "missing"
    assert not any("x-api-key" in request.headers for request in other.requests)
    assert all(request.headers["x-api-key"] == KEY for request in server.requests)
    seen = b"".join(result.raw + result.err.encode() for result in results) + everything_kept(private_home)
    seen += b"".join(path.read_bytes() for path in feed.folder.glob("ledger*") if path.is_file())
    assert b"far.csv" in seen and SIGNATURE.encode() not in seen and KEY.encode() not in seen


def test_a_damaged_line_does_not_show_its_query(web_with):
    rows = f"path,sha256\na.csv,{digest('first')}\n{digest('b')},http://h/b?{SIGNATURE}\n"
    result = verify(web_with({"checksums.csv": rows, "a.csv": "first"}).url + "/checksums.csv", code=2)
    assert "http://h/b" in result.files["checksums.csv"]["reason"] and SIGNATURE not in result.out


def test_urls_in_a_list_that_are_refused_or_collide(web_with):
    other, server = web_with({"1/p": "1", "2/p": "2", "get": "3"}), web_with({"private": "p"})
    host = other.url.removeprefix("http://")
    odd = [f"{server.url}/private", f"{server.url}/d/../private1", f"{server.url}/d/%2e%2e/private2"]
    server.files["d/SHA256SUMS"] = gnu_list(dict.fromkeys([*odd, f"http://u:{KEY}@{host}/private3"], "p"))
    result = verify(f"{server.url}/d/SHA256SUMS", "--allow-host", host, code=2)
    assert list(result.statuses.values()) == ["error"] * 4 and KEY not in result.out
    assert not other.requests and not [path for path in server.asked() if "private" in path]
    links = {"1/p": "1", "2/p": "2", "get?id=1": "3", "get?id=2": "3"}
    server.files["d/SHA256SUMS"] = gnu_list({f"{other.url}/{link}": body for link, body in links.items()})
    result = verify(f"{server.url}/d/SHA256SUMS", "--allow-host", host, code=2)
    assert result.statuses == {"1/p": "match", "2/p": "match", "get": "error"}


# Single files


@pytest.mark.parametrize("has_index", [False, True])
def test_a_single_file(web_with, tmp_path, has_index):
    files = {"a.iso": BIG, "bad.iso": "bad", "drop.zip": archive_of("x.zip", listed(FILES, "")), "plain.csv": "x,y\n"}
    lists = {"SHA256SUMS": gnu_list({"a.iso": BIG, "absent": ""}), "bad.iso.md5": digest("BAD", "md5")}
    server = web_with({f"d/{name}": body for name, body in (files | lists).items()}, has_index)
    url = f"{server.url}/d"
    assert verify(f"{url}/a.iso", "--expect", digest(BIG), code=0).statuses == {"a.iso": "match"}
    assert server.asked("GET").count("d/a.iso") == 1 and "d/plain.csv" not in server.asked()
    assert verify(f"{url}/a.iso", f"{url}/bad.iso", code=1).statuses == {"a.iso": "match", "bad.iso": "mismatch"}
    assert verify(f"{url}/plain.csv", code=3).statuses == {"plain.csv": "unlisted"}
    assert verify(f"{url}/drop.zip/", code=0).statuses == verify(f"{url}/drop.zip", code=0).statuses == MATCHES
    assert sumsight("manifest", f"{url}/a.iso", code=0).out == gnu_list({"a.iso": BIG})
    assert copy(f"{url}/a.iso", "copy", code=0).statuses == {"a.iso": "match"} and contents("copy") == {"a.iso": BIG}
    assert copy(f"{url}/bad.iso", "other", code=1).statuses == {"bad.iso": "mismatch"}
    assert Feed(tmp_path, source=f"{url}/plain.csv").take("--allow-unlisted", code=0) == {"plain.csv": "new"}
    assert "404" in verify(f"{url}/absent", "--expect", digest(""), code=2).err
    assert "404" in verify(f"{url}/absent.zip/", code=2).files["."]["reason"]


def test_a_url_with_a_query_is_refused_and_never_shown(web_with, tmp_path, private_home):
    server = web_with(listed(FILES))
    write("local", listed(FILES, ""))
    feed = Feed(tmp_path / "feed", source=f"{server.url}/d/SHA256SUMS?{SIGNATURE}")
    results = [feed.run(*feed.notify, code=2)]
    for url in (feed.source, f"{server.url}/d/x.zip/?{SIGNATURE}", f"{server.url}?{SIGNATURE}/x.zip/"):
        commands = [["verify", url], ["manifest", url], ["copy", url, "copy"], ["compare", "local", url]]
        commands += [["diff", url, "local/SHA256SUMS"], ["verify", "local", "--resend", url], ["history", url]]
        results += [sumsight(*words, code=2) for words in commands]
    assert not server.requests and all("--header-file" in result.out + result.err for result in results)
    seen = b"".join(result.raw + result.err.encode() for result in results) + everything_kept(private_home, "feed")
    assert SIGNATURE.encode() not in seen


# Credentials


def test_logins_to_nginx(feed_from, monkeypatch, private_home):
    feed = feed_from("nginx", logs_in=False)
    feed.publish(FILES)
    monkeypatch.delenv("SUMSIGHT_PASSWORD")
    with_user, keyed = feed.source.replace("://", f"://{USER}@"), under(feed, "keyed")
    headers = f"# for the vendor\r\n\r\nx-api-key : {KEY}\r\nX-Other: 1\r\n"
    write(".", {"password": PASSWORD, "wrong": "wrong", "header": "\ufeff" + headers, "wide": headers.encode("utf-16")})

    def refusal(source, *words, **options):
        started, result = time.monotonic(), verify(source, *feed.options, "--retries", "9", *words, code=2, **options)
        assert time.monotonic() - started < 20
        return result.err

    assert "--header-file" in refusal(feed.source) and "no password" in refusal(with_user)
    assert "refuses the login" in refusal(with_user, "--password-file", "wrong")
    assert "header and its key" in refusal(keyed, env={"SUMSIGHT_HEADER": "X-API-Key: wrong"})
    assert "--ca-file" in verify(with_user, "--password-file", "password", code=2).err
    write(private_home, {".netrc": f'default login {USER} password "{PASSWORD}"'})
    assert "asks for a login" in refusal(feed.source)
    write(private_home, {".netrc": f'machine 127.0.0.1 login {USER} password "{PASSWORD}"'})
    for words in ([feed.source], [keyed, "--header-file", "header"], [keyed, "--header-file", "wide"]):
        assert verify(*words, *feed.options, code=0).statuses == MATCHES


def test_a_bad_header_is_not_shown(web_with):
    server = web_with(listed(FILES))
    for text, words in [
        (KEY, "line 1"),
        (f"\nA: 1\nX Y: {KEY}", "line 3"),
        (f"Range: {KEY}", "itself"),
        ("", "no header"),
    ]:
        write(".", {"header": text})
        result = verify(f"{server.url}/d", "--header-file", "header", "--allow-cleartext", code=2)
        assert words in result.err and KEY not in result.err
    assert not server.requests


def test_nothing_secret_goes_in_clear_unless_allowed(web_with, private_home):
    server = web_with(listed(FILES))
    url, secrets = f"{server.url}/d/SHA256SUMS", {"SUMSIGHT_PASSWORD": PASSWORD}
    assert "--allow-cleartext" in verify(url.replace("://", "://u@"), env=secrets, code=2).err
    assert "--allow-cleartext" in verify(url, env={"SUMSIGHT_HEADER": f"K: {KEY}"}, code=2).err
    assert not server.requests
    write(private_home, {".netrc": "machine 127.0.0.1 login u password secret"})
    verify(url, code=0)
    server.habit = lambda request, _: None if "authorization" in request.headers else Reply(401)
    assert "--allow-cleartext" in verify(url, code=2).err
    assert not any("authorization" in request.headers for request in server.requests)
    verify(url, "--allow-cleartext", code=0)
    assert server.requests[-1].headers["authorization"] == "Basic " + base64.b64encode(b"u:secret").decode()


def test_credentials_do_not_follow_a_redirect_to_another_host(web_with, key, tmp_path):
    server, other = web_with(listed(FILES) | {"moved/b": "second"}), web_with({"a": "first"})
    moves = {"d/a.csv": f"{other.url}/a?{SIGNATURE}", "d/sub/b.csv": "/moved/b", "d/empty": f"{other.url}/back"}
    server.files["nothing"] = ""
    server.habit = lambda request, _: redirect(moves[request.path]) if request.path in moves else None
    other.habit = lambda request, _: redirect(f"{server.url}/nothing") if request.path == "back" else None
    url, secrets = f"{server.url}/d/SHA256SUMS".replace("://", "://u@"), {"SUMSIGHT_PASSWORD": PASSWORD}
    feed = Feed(tmp_path, source=url, options=key)
    assert feed.take("--exec", "env >environment", env=secrets, code=0) == dict.fromkeys(FILES, "new")
    assert KEY not in Path("environment").read_text()
    for request in server.requests + other.requests:
        is_own = request.path.startswith(("d/", "moved/"))
        assert [name in request.headers for name in ("authorization", "x-api-key")] == [is_own] * 2
    other.habit = lambda *_: Reply(401)
    result = verify(url, *key, env=secrets, code=2)
    assert result.statuses == {"a.csv": "error", "empty": "error", "sub/b.csv": "match"} and SIGNATURE not in result.out


def test_a_401_stops_the_run(web_with):
    files = {f"f{number}": "1" for number in range(200)}
    server = web_with(listed(files), has_index=True)
    server.habit = lambda request, _: Reply(401) if request.method == "GET" and "/f" in request.path else None
    result = verify(f"{server.url}/d/", code=2)
    assert set(result.statuses.values()) == {"error"} and "asks for a login" in result.files["f7"]["reason"]
    assert len(server.asked("GET")) < 100


# Faults


def once(test, reply):
    """A habit that answers the first request that passes the test with reply(usual)."""
    left = [reply]
    return lambda request, usual: left.pop()(usual) if left and test(request) else None


def gets_big(request):
    return request.method == "GET" and request.path == "d/big"


def changed(reply, **fields):
    return Reply(**vars(reply) | fields)


@pytest.fixture
def big(web_with):
    server = web_with(listed({"big": BIG, "small": "1", "empty": ""}), has_index=True)
    server.place = f"{server.url}/d/"
    return server


def test_retry_after_is_obeyed(big):
    big.habit = once(lambda request: request.path == "d/big", lambda _: Reply(503, headers={"Retry-After": "1"}))
    started = time.monotonic()
    verify(big.place, code=0)
    assert time.monotonic() - started >= 1 and big.asked("HEAD").count("d/small") == 1
    big.habit = lambda *_: Reply(429, headers={"Retry-After": "86400"})
    assert "try again later" in verify(big.place, code=2).files["."]["reason"]


@pytest.mark.parametrize("ignores_ranges", [False, True])
def test_a_body_cut_short_is_resumed(big, ignores_ranges):
    def habit(request, usual):
        if gets_big(request) and "range" not in request.headers:
            return changed(usual, cut=200_000)
        return changed(usual, status=200, body=BIG) if gets_big(request) and ignores_ranges else None

    big.habit = habit
    assert verify(big.place, *ONCE, code=2).statuses["big"] == "error"
    assert verify(big.place, code=0).statuses["big"] == "match"
    assert any(request.headers.get("range", "").startswith("bytes=200000-") for request in big.requests)


@pytest.mark.parametrize("sign", ["If-Match", "ETag", "Last-Modified"])
def test_a_file_replaced_in_mid_read_is_never_pieced_together(big, sign):
    def habit(request, usual):
        is_new = big.files["d/big"] != BIG
        if request.path == "d/big" and sign != "If-Match":
            request.headers.pop("if-match", None)
            usual = big.usual_reply(request)
        if sign == "Last-Modified":
            usual.headers.pop("ETag", None)
            usual.headers["Last-Modified"] = f"Wed, 01 Jan 2020 08:00:0{int(is_new and request.path == 'd/big')} GMT"
        if gets_big(request) and "range" not in request.headers and not is_new:
            big.files["d/big"] = BIG[::-1]
            return changed(usual, cut=200_000)
        return usual

    big.habit = habit
    result = sumsight("manifest", big.place, code=2)
    assert "changed while it was being read" in result.err and " big" not in result.out


def test_servers_that_tell_little(big):
    def no_head(request, _):
        return Reply(405) if request.method == "HEAD" else None

    def no_length_or_ranges(framing):
        return lambda request, _: (
            Reply(200, big.content(request.path), framing=framing) if request.path in big.files else None
        )

    for habit in (no_head, no_length_or_ranges("chunks")):
        big.habit = habit
        assert set(verify(big.place, code=0).statuses.values()) == {"match"}
        assert set(verify(f"{big.place}SHA256SUMS", code=0).statuses.values()) == {"match"}
    big.habit = no_length_or_ranges("close")
    assert "would look whole" in sumsight("manifest", big.place, code=2).err


def test_content_encoding_is_not_undone(web_with):
    packed = gzip.compress(b"text")
    server = web_with(listed({"t.gz": packed, "t.csv": "text"}), has_index=True)
    encoded = Reply(200, packed, {"Content-Encoding": "gzip"})
    server.habit = lambda request, _: encoded if request.path.startswith("d/t.") else None
    result = verify(f"{server.url}/d/", code=2)
    assert result.statuses == {"t.gz": "match", "t.csv": "error"} and "compressed" in result.files["t.csv"]["reason"]
    assert {request.headers["accept-encoding"] for request in server.requests} == {"identity"}


def test_redirects_that_lead_nowhere(web_with):
    moves = {"loop": "/d/loop", "file": f"file://{os.getcwd()}/local", "home": "/"}
    write(".", {"local": "1"})
    server = web_with(listed(dict.fromkeys(moves, "1")), has_index=True)
    server.habit = lambda request, _: redirect(moves[request.path[2:]]) if request.path[2:] in moves else None
    reasons = {path: record["reason"] for path, record in verify(f"{server.url}/d/", code=2).files.items()}
    assert "10 times" in reasons["loop"] and "not a web address" in reasons["file"] and "web page" in reasons["home"]


def test_an_etag_is_no_digest(web_with):
    server = web_with({"d/a": "good"}, has_index=True)
    server.habit = lambda request, usual: changed(usual, body=b"evil") if request.path == "d/a" else None
    write("local", {"a": "good"})
    assert verify(f"{server.url}/d/", code=3).statuses == {"a": "unlisted"}
    sumsight("compare", f"{server.url}/d/", "local", code=1)
