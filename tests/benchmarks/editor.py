"""How quickly the language server answers, and how much memory it takes. For Linux.

python tests/benchmarks/editor.py WORKSPACE [FOLDER]

WORKSPACE is a large folder of MATLAB, and FOLDER holds files that compile, by default programs/parallel.
Neither is changed.
"""

import json
import os
import queue
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

MATILE = os.environ.get("MATILE", str(Path(__file__).resolve().parents[2] / "target/release/matile"))
PROGRAMS = Path(__file__).resolve().parent / "programs/parallel"
Message = dict[str, Any]

FILTER = """function y = filter{0}(x)
taps = ones(6, 6) / 6;
for k = 2:6
    taps(k, :) = taps(k - 1, :) * {0};
end
y = taps * x;
if sum(y) > 100
    y = y / norm(y);
end
end
"""


class Server:
    """A session with one open file."""

    def __init__(self, folder: Path) -> None:
        start = time.perf_counter()
        self.process = subprocess.Popen([MATILE, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.inbox: queue.Queue[Message] = queue.Queue()
        self.answers: dict[int, Message] = {}
        self.count = 0
        self.document: Message = {}
        threading.Thread(target=self.read, daemon=True).start()
        self.request("initialize", capabilities={}, rootUri=folder.as_uri())
        self.startup = since(start)
        self.send(method="initialized", params={})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()

    def read(self) -> None:
        assert self.process.stdout
        while header := self.process.stdout.readline():
            self.process.stdout.readline()
            self.inbox.put(json.loads(self.process.stdout.read(int(header.split()[1]))))

    def send(self, **message: object) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait(self, is_wanted: Callable[[Message], bool]) -> Message:
        while True:
            message = self.inbox.get(timeout=120)
            if "method" not in message:
                self.answers[message["id"]] = message
            if is_wanted(message):
                return message

    def begin(self, method: str, **params: object) -> int:
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        return self.count

    def answer(self, number: int) -> Any:
        if number not in self.answers:
            self.wait(lambda _: number in self.answers)
        return self.answers.pop(number)["result"]

    def request(self, method: str, **params: object) -> Any:
        return self.answer(self.begin(method, **params))

    def open(self, path: Path, text: str) -> None:
        self.document = {"uri": path.as_uri(), "version": 0}
        self.send(
            method="textDocument/didOpen",
            params={"textDocument": {**self.document, "languageId": "matlab", "text": text}},
        )

    def replace_line(self, line: int, text: str) -> None:
        self.document["version"] += 1
        whole = {"start": {"line": line, "character": 0}, "end": {"line": line, "character": 10**6}}
        self.send(
            method="textDocument/didChange",
            params={"textDocument": self.document, "contentChanges": [{"range": whole, "text": text}]},
        )

    def diagnostics(self) -> list[Message]:
        published = self.wait(lambda message: self.document.items() <= message.get("params", {}).items())
        return list(published["params"]["diagnostics"])

    def megabytes(self, kind: str = "VmRSS") -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split(f"{kind}:")[1].split()[0]) / 1024


def since(start: float) -> float:
    return 1000 * (time.perf_counter() - start)


def p95(times: list[float]) -> str:
    return f"{sorted(times)[int(0.95 * (len(times) - 1))]:.1f} ms"


def starting(workspace: Path) -> str:
    times = []
    for _ in range(40):
        with Server(workspace) as server:
            times.append(server.startup)
    return f"start of the process to `initialize` answered: p95 {p95(times)}"


def typing(folder: Path) -> str:
    """Each edit is new to the server, and every other one is a size bug."""
    count = 182
    calls = "".join(f"x = filter{number}(x);\n" for number in range(count))
    text = f"function chain()\nx = rand(6, 1);\n{calls}disp(x);\nend\n" + "".join(map(FILTER.format, range(count)))
    line = text.splitlines().index(f"function y = filter{count // 2}(x)") + 5
    times = []
    with Server(folder) as server:
        server.open(folder / "chain.m", text)
        server.diagnostics()
        for edit in range(400):
            start = time.perf_counter()
            server.replace_line(line, f"y = {edit} * taps * x" + "'" * (edit % 2) + ";")
            codes = [found["code"] for found in server.diagnostics()]
            times.append(since(start))
            assert codes == ["size-mismatch"] * (edit % 2), codes
        return f"edit to diagnostics, {len(text.splitlines())} lines: p95 {p95(times)}, peak {server.megabytes('VmHWM'):.0f} MB"


def editable(server: Server, program: Path) -> Callable[[int], Message]:
    """Opens the program. The result makes an edit that changes its code, and gives a place to hover."""
    lines = program.read_text().splitlines()
    line = next(number for number, text in enumerate(lines) if re.match(r"\s*\w+ = ", text))
    server.open(program, "\n".join(lines))

    def edit(number: int) -> Message:
        server.replace_line(line, f"fprintf('%d', {number}); {lines[line].lstrip()}")
        return {"line": line, "character": len(f"fprintf('%d', {number}); ")}

    return edit


def hovers_until(server: Server, place: Message, is_over: Callable[[], bool]) -> list[float]:
    times = []
    while not is_over():
        start = time.perf_counter()
        assert server.request("textDocument/hover", textDocument=server.document, position=place)
        times.append(since(start))
        time.sleep(0.005)
    return times


def compiling(program: Path) -> tuple[float, dict[str, list[float]]]:
    """The median time to lenses, and the times of other answers while the server compiles."""
    lenses = []
    times: dict[str, list[float]] = defaultdict(list)
    with Server(program.parent) as server:
        edit = editable(server, program)
        for number in range(5):
            start = time.perf_counter()
            edit(number)
            assert server.request("textDocument/codeLens", textDocument=server.document)
            lenses.append(since(start))
        for number in range(5, 15):
            start = time.perf_counter()
            place = edit(number)
            server.diagnostics()
            times["diagnostics after an edit that cancels advice"].append(since(start))
            asked = server.begin("textDocument/codeLens", textDocument=server.document)
            times["hover during a schedule"] += hovers_until(server, place, lambda: asked in server.answers)  # noqa: B023
            advice = server.begin("workspace/executeCommand", command="matile.advice")
            end = time.perf_counter() + 0.05 * (number - 4)
            is_over = lambda: advice in server.answers or time.perf_counter() > end  # noqa: B023
            times["hover during advice"] += hovers_until(server, place, is_over)
        search = server.begin("workspace/executeCommand", command="matile.optimisePlacement", workDoneToken="search")
        server.wait(lambda message: message.get("method") == "$/progress")
        end = time.perf_counter() + 3
        times["hover during a search"] = hovers_until(
            server, place, lambda: search in server.answers or time.perf_counter() > end
        )
    return sorted(lenses)[2], times


def opening(workspace: Path, files: list[Path]) -> str:
    """A new server for each of the 10 largest files, and for 40 others of all sizes."""
    times = []
    for path in files[-10:] + files[: -10 : len(files) // 40 + 1]:
        text = path.read_text(errors="replace")
        with Server(workspace) as server:
            start = time.perf_counter()
            server.open(path, text)
            server.diagnostics()
            times.append((since(start), path.name))
    (median, _), (worst, name) = sorted(times)[len(times) // 2], max(times)
    return f"opening a file among {len(files)}: median {median:.0f} ms, worst {worst:.0f} ms ({name})"


def enduring(workspace: Path, files: list[Path]) -> str:
    """Each edit brings a new name, and is followed by the requests that an editor makes."""
    path = files[len(files) * 95 // 100]
    lines = path.read_text(errors="replace").splitlines()
    line = next(number for number in range(len(lines) // 2, len(lines)) if re.match(r"\s*\w+ *= .*;$", lines[number]))
    whole = {"start": {"line": 0, "character": 0}, "end": {"line": len(lines), "character": 0}}
    sizes = []
    with Server(workspace) as server:
        server.open(path, "\n".join(lines))
        for edit in range(1, 10_001):
            server.replace_line(line, f"{lines[line]} name{edit} = zeros({edit}, 2);")
            server.diagnostics()
            if edit % 10 == 0:
                server.request("textDocument/codeLens", textDocument=server.document)
                server.request("textDocument/inlayHint", textDocument=server.document, range=whole)
            if edit in (1000, 5000, 10_000):
                sizes.append(f"{server.megabytes():.0f} MB after {edit}")
        return f"editing {len(lines)} lines there: {', '.join(sizes)} edits; peak {server.megabytes('VmHWM'):.0f} MB"


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    workspace = Path(sys.argv[1]).resolve()
    programs = Path(sys.argv[2]).resolve() if sys.argv[2:] else PROGRAMS
    files = sorted(filter(Path.is_file, workspace.rglob("*.m")), key=lambda path: (path.stat().st_size, path))
    print(starting(workspace))
    with tempfile.TemporaryDirectory() as folder:
        print(typing(Path(folder)))
    results = {program.stem: compiling(program) for program in sorted(programs.glob("*.m"))}
    print("edit to lenses, median:", ", ".join(f"{name} {result[0]:.0f} ms" for name, result in results.items()))
    for kind in next(iter(results.values()))[1]:
        times = [each for _, all_times in results.values() for each in all_times[kind]]
        print(f"{kind}: p95 {p95(times)}, worst {max(times):.1f} ms of {len(times)}")
    print(opening(workspace, files))
    print(enduring(workspace, files))


if __name__ == "__main__":
    main()
