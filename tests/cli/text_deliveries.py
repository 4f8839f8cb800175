"""Many small deliveries in one folder, so that one run of the program judges them all."""

from layouts import File
from support import verify, write

SOUND, DAMAGED, ABSENT = (
    File(name, "".join(f"{name} {line * line}\n" for line in range(count)).encode())
    for name, count in (("north.dat", 130), ("south.dat", 9), ("west.dat", 40))
)
THREE = (SOUND, DAMAGED, ABSENT)
VERDICTS = {SOUND.path: "match", DAMAGED.path: "mismatch", ABSENT.path: "missing"}
ON_DISK = {SOUND.path: SOUND.body, DAMAGED.path: b"S" + DAMAGED.body[1:]}


def each(template, files=THREE):
    return "".join(template.format(f=file) for file in files)


class Run:
    """Deliveries by name, each in its own subfolder."""

    def __init__(self, deliveries, *options):
        for name, files in deliveries.items():
            write(f"d/{name}", files)
        self.result = verify("d", *options)

    def files(self, name):
        prefix = f"{name}/"
        return {path.removeprefix(prefix): row for path, row in self.result.files.items() if path.startswith(prefix)}

    def statuses(self, name):
        return {path: row["status"] for path, row in self.files(name).items()}

    def unused(self, name):
        notices = self.result.records[-1]["notices"]
        return [
            notice["text"]
            for notice in notices
            if notice["kind"] == "unused" and any(path.startswith(f"{name}/") for path in notice["paths"])
        ]

    def expect(self, expected):
        wrong = {name: self.statuses(name) for name, verdicts in expected.items() if self.statuses(name) != verdicts}
        assert not wrong, wrong
