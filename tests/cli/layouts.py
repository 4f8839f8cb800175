"""Every way of listing files that sumsight reads, as a function from files to checksum files."""

import base64
import hashlib
import json
import uuid
import zlib
from dataclasses import dataclass
from xml.sax.saxutils import escape

LAYOUTS = {}
SIGNATURE = "-----BEGIN PGP SIGNATURE-----\n\nbm90IGEgcmVhbCBzaWduYXR1cmU=\n-----END PGP SIGNATURE-----\n"


@dataclass
class File:
    path: str
    body: bytes

    def __getattr__(self, algorithm):
        return hashlib.new(algorithm, self.body).hexdigest()

    def b64(self, algorithm):
        return base64.b64encode(hashlib.new(algorithm, self.body).digest()).decode()

    @property
    def size(self):
        return len(self.body)

    @property
    def name(self):
        return self.path.split("/")[-1]

    @property
    def dos(self):
        return self.path.replace("/", "\\")

    @property
    def crc32(self):
        return f"{zlib.crc32(self.body):08X}"

    @property
    def cksum(self):
        """POSIX's CRC is zlib's with every bit order reversed, over the content and then its length."""
        mirror = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
        data = self.body + self.size.to_bytes(8, "little").rstrip(b"\0")
        return int(f"{zlib.crc32(data.translate(mirror), 0xFFFFFFFF):032b}"[::-1], 2)

    @property
    def bsdsum(self):
        value = 0
        for byte in self.body:
            value = (value // 2 + value % 2 * 0x8000 + byte) % 0x10000
        return value

    def reflected_crc(self, polynomial, width):
        value = ones = (1 << width) - 1
        for byte in self.body:
            value ^= byte
            for _ in range(8):
                value = value >> 1 ^ (polynomial if value & 1 else 0)
        return base64.b64encode((value ^ ones).to_bytes(width // 8, "big")).decode()

    def etag(self, part_bytes):
        parts = [self.body[at : at + part_bytes] for at in range(0, max(self.size, 1), part_bytes)]
        return hashlib.md5(b"".join(hashlib.md5(part).digest() for part in parts)).hexdigest() + f"-{len(parts)}"


def spaced(digits, size):
    return " ".join(digits[at : at + size] for at in range(0, len(digits), size))


def listing(key, name, line, head="", tail="", end="\n", encoding="utf-8"):
    def layout(files):
        return {name: (head + "".join(line(f) + "\n" for f in files) + tail).replace("\n", end).encode(encoding)}

    LAYOUTS[key] = layout


def beside(key, suffix, text):
    LAYOUTS[key] = lambda files: {f.path + suffix: text(f).encode() for f in files}


def document(key, name, make):
    LAYOUTS[key] = lambda files: {name: json.dumps(make(files), indent=1).encode()}


def gnu(f):
    return f"{f.sha256}  {f.path}"


listing("gnu", "SHA256SUMS", gnu)
listing("gnu-star", "md5sum.txt", lambda f: f"{f.md5} *{f.path}")
listing("gnu-crlf", "SHA256SUMS.txt", gnu, end="\r\n")
listing("gnu-cr", "SHA256SUMS", gnu, end="\r")
listing("gnu-zero", "SHA256SUMS", gnu, end="\0")
listing("gnu-bom", "checksums.sha256", gnu, "\ufeff")
listing("gnu-utf16le", "all.sha256", gnu, "\ufeff", end="\r\n", encoding="utf-16-le")
listing("gnu-utf16be", "all.sha256", gnu, "\ufeff", encoding="utf-16-be")
listing("gnu-titled", "checksums.txt", gnu, f"Week 12 export\n--------\n\n; night run\n# {'0' * 64}  old.csv\n", "\n\n")
listing("gnu-one-blank", "all.sha256", lambda f: f"{f.sha256} {f.path}")
listing("gnu-tab", "all.sha256", lambda f: f"{f.sha256}\t{f.path}")
listing("gnu-padded", "sha256-checksums.txt", lambda f: f"   {gnu(f)} ")
listing("gnu-backslashes", "all.md5", lambda f: f"{f.md5} *{f.dos}", end="\r\n")
listing("gnu-dot-slash", "md5checksums.txt", lambda f: f"{f.md5}  ./{f.path}")
listing("gnu-build-folder", "SHA256SUMS", lambda f: f"{f.sha256}  target/{f.path}")
listing("gnu-absolute", "SHA256SUMS", lambda f: f"{f.sha256}  /srv/out/{f.path}")
listing("gnu-lists-itself", "SHA256SUMS", gnu, gnu(File("SHA256SUMS", b"")) + "\n")
listing("gnu-blake2b", "B2SUMS", lambda f: f"{f.blake2b}  {f.path}")
listing("gnu-sha512", "SHA512SUMS", lambda f: f"{f.sha512}  {f.path}")
listing("gnu-sha3", "all.sha3-256", lambda f: f"{f.sha3_256}  {f.path}")
listing("gnu-sha3-unnamed", "CHECKSUMS", lambda f: f"{f.sha3_256}  {f.path}")
listing("gnu-odd-name", "export-0412.log", gnu)
listing("name-first", "checksum.txt", lambda f: f"{f.path} {f.sha256}")
listing("bsd", "CHECKSUM.SHA512", lambda f: f"SHA512 ({f.path}) = {f.sha512}")
listing("openssl", "index.sha256", lambda f: f"SHA2-256({f.path})= {f.sha256}")
listing("sfv", "all.sfv", lambda f: f"{f.path} {f.crc32}", "; made on a Friday\n;\n", end="\r\n")
listing("cksum", "all.cksum", lambda f: f"{f.cksum} {f.size} {f.path}")
listing("sum", "CHECKSUMS", lambda f: f"{f.bsdsum:05} {-(-f.size // 1024):5} {f.path}")
listing(
    "hashdeep",
    "known.txt",
    lambda f: f"{f.size},{f.md5},{f.sha256},./{f.path}",
    "%%%% HASHDEEP-1.0\n%%%% size,md5,sha256,filename\n## Invoked from: /srv\n##\n",
)
listing(
    "hashdeep-absolute",
    "in.hashdeep",
    lambda f: f"{f.size},{f.sha1},/srv/in/{f.path}",
    "%%%% HASHDEEP-1.0\n%%%% size,sha1,filename\n",
)
listing(
    "powershell-table",
    "hashes.txt",
    lambda f: f"SHA256          {f.sha256.upper()}       E:\\drop\\{f.dos}    ",
    f"\ufeff\nAlgorithm       {'Hash':71}Path\n---------       {'----':71}----\n",
    "\n\n",
    end="\r\n",
    encoding="utf-16-le",
)
listing(
    "powershell-list",
    "checksums.txt",
    lambda f: f"\nAlgorithm : SHA256\nHash      : {f.sha256.upper()}\nPath      : E:\\drop\\{f.dos}",
    end="\r\n",
)
listing(
    "powershell-csv",
    "hashes.csv",
    lambda f: f'"MD5","{f.md5.upper()}","E:\\Out Box\\{f.dos}"',
    '#TYPE Microsoft.Powershell.Utility.FileHash\n"Algorithm","Hash","Path"\n',
    end="\r\n",
)
listing(
    "clear-signed",
    "Release-7-CHECKSUM",
    lambda f: f"# {f.path}: {f.size} bytes\nSHA256 ({f.path}) = {f.sha256}",
    "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA512\n\n",
    SIGNATURE,
)
listing(
    "stanzas",
    "feed_2026-05-06.txt",
    lambda f: f"\nData-File: {f.path}\nMD5-Digest: {f.md5}\nFile-Size: {f.size}",
    "Datafeed-Manifest-Version: 1.0\nLookup-Files: 0\n",
)
listing("csv", "manifest.csv", lambda f: f'"{f.path}",12,{f.size},{f.md5}', "filename,column_count,size,md5\n")
listing(
    "csv-spreadsheet",
    "packing_slip.csv",
    lambda f: f'"{f.path}";{f.size};{f.sha256}',
    "\ufeffShipment 4;;\n;;\nFile Name;Size (bytes);SHA-256\n",
    end="\r\n",
)
listing("csv-no-header", "manifest.csv", lambda f: f'{f.sha1},"{f.path}"')
listing("csv-etag", "manifest.csv", lambda f: f'"{f.path}",{f.size},"""{f.md5}"""', "Key,Size,ETag\n")
listing("csv-etag-one-part", "manifest.csv", lambda f: f'"{f.path}",{f.etag(1 << 23)}', "Key,ETag\n")
listing("csv-crc32c", "manifest.csv", lambda f: f'"{f.path}",{f.reflected_crc(0x82F63B78, 32)}', "Key,ChecksumCRC32C\n")
listing(
    "csv-crc64nvme",
    "manifest.csv",
    lambda f: f'"{f.path}",{f.reflected_crc(0x9A6C9329AC4BC9B5, 64)}',
    "Key,ChecksumCRC64NVME\n",
)
listing("tsv", "uploads.tsv", lambda f: f"{f.size}\t{f.md5}\t{f.path}", "BYTES\tMD5SUM\tPATH\n")
listing("jsonl", "manifest.jsonl", lambda f: json.dumps({"path": f.path, "meta": {"sha1": f.sha1}}))
listing(
    "mhl",
    "card.mhl",
    lambda f: f"<hash><file>{escape(f.path)}</file>\n<size>{f.size}</size><md5>{f.md5}</md5></hash>",
    '<?xml version="1.0" encoding="UTF-8"?>\n<hashlist version="1.1">\n',
    "</hashlist>\n",
)
listing(
    "sentinel-safe",
    "manifest.safe",
    lambda f: (
        f'<dataObject ID="o"><byteStream mimeType="text/plain" size="{f.size}">'
        f'<fileLocation locatorType="URL" href="./{escape(f.path)}"/>'
        f'<checksum checksumName="MD5">{f.md5}</checksum></byteStream></dataObject>'
    ),
    '<?xml version="1.0"?>\n<xfdu:XFDU xmlns:xfdu="urn:ccsds:schema:xfdu:1"><dataObjectSection>\n',
    "</dataObjectSection></xfdu:XFDU>\n",
)

beside("bare", ".sha256", lambda f: f.sha256 + "\n")
beside("bare-base64-md5", ".md5", lambda f: f.b64("md5") + "\n")
beside("bare-base64-sha256", ".sha256", lambda f: f.b64("sha256"))
beside("bare-upper", ".MD5", lambda f: f.md5.upper() + "\r\n")
beside("bare-doubled", ".sha256.txt", lambda f: f.sha256)
beside("own-line", ".CHECKSUM", lambda f: f"{f.sha256}  {f.name}")
beside("own-line-sum", ".SHA256SUM", lambda f: f"{f.sha256}  {f.name}\n")
beside("own-openssl", ".md5", lambda f: f"MD5({f.name})= {f.md5}\n")
beside("from-pipe", ".md5", lambda f: f"{f.md5}  -\n")
beside("from-stdin", ".sha256", lambda f: f"SHA2-256(stdin)= {f.sha256}\n")
beside(
    "certutil",
    ".sha256",
    lambda f: f"SHA256 hash of {f.name}:\r\n{f.sha256}\r\nCertUtil: -hashfile command completed successfully.\r\n",
)
beside(
    "gpg-print-md",
    ".sha512",
    lambda f: f"{f.name}: {spaced(f.sha512.upper()[:64], 8)}\n        {spaced(f.sha512.upper()[64:], 8)}\n",
)
beside(
    "gpg-print-md-below", ".sha512", lambda f: f"{f.name}: \n{spaced(f.sha512[:72], 8)}\n{spaced(f.sha512[72:], 8)}\n"
)

document(
    "datapackage",
    "datapackage.json",
    lambda files: {
        "name": "set",
        "resources": [
            {"name": f"r{n}", "path": f.path, "bytes": f.size, "hash": f"sha256:{f.sha256}" if n % 2 else f.md5}
            for n, f in enumerate(files)
        ],
    },
)
document(
    "json-vendor",
    "manifest.json",
    lambda files: {"run": 3, "files": [{"filename": f.path, "size": f.size, "sha256": f.sha256} for f in files]},
)
document(
    "json-bucket",
    "manifest.json",
    lambda files: [{"name": f.path, "size": str(f.size), "md5Hash": f.b64("md5")} for f in files],
)
document("json-map", "checksums.json", lambda files: {f.path: f.sha256 for f in files})
document(
    "json-nested",
    "order.json",
    lambda files: {"a": {"b": [{"path": f.path, "hashes": [{"type": "SHA-1", "value": f.sha1}]} for f in files]}},
)
document(
    "stac",
    "tile-17.json",
    lambda files: {
        "type": "Feature",
        "stac_version": "1.0.0",
        "assets": {
            f"band{n}": {"href": f"./{f.path}", "file:size": f.size, "file:checksum": f"1220{f.sha256}"}
            for n, f in enumerate(files)
        },
    },
)

LAYOUTS["gnu-upper-unterminated"] = lambda files: {
    "SHA1SUMS": "\n".join(f"{f.sha1.upper()}  {f.path}" for f in files).encode()
}
LAYOUTS["gnu-mixed"] = lambda files: {
    "CHECKSUMS": "".join(
        f"{getattr(f, ['md5', 'sha512', 'sha1', 'sha224', 'sha384'][n % 5])}  {f.path}\n" for n, f in enumerate(files)
    ).encode()
}
LAYOUTS["gnu-signed"] = lambda files: {**LAYOUTS["gnu"](files), "SHA256SUMS.asc": SIGNATURE.encode()}
LAYOUTS["maven"] = lambda files: {
    f"{f.path}.{end}": text.encode()
    for f in files
    for end, text in (("sha1", f.sha1), ("md5", f.md5), ("asc", SIGNATURE))
}
LAYOUTS["debian-release"] = lambda files: {
    "Release.gpg": SIGNATURE.encode(),
    "Release": "".join(
        ["Suite: stable\nMD5Sum:\n", *(f" {f.md5} {f.size:9} {f.path}\n" for f in files)]
        + ["SHA256:\n", *(f" {f.sha256} {f.size:9} {f.path}\n" for f in files)]
    ).encode(),
}


def gdc_id(number):
    return str(uuid.UUID(int=number << 100 | 0xABCDEF))
