"""The command as a process: pipes, signals, terminals and what it imports."""

import os
import signal
import subprocess
import sys
from pathlib import Path
lazy import resource

import pytest

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs pipes, signals and terminals")

COMMAND = [sys.executable, "-m", "pac_size"]
LONG_SWEEP = "--space vc --vc 1:300000 --bound best"


def start_cli(arguments, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.Popen([*COMMAND, *arguments.split()], **streams)


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@requires_posix
def test_closed_pipe_exits_without_message():
    with start_cli(LONG_SWEEP) as process:
        assert process.stdout.readline().startswith(b"space,")
        process.stdout.close()
        assert (process.wait(30), process.stderr.read()) == (0, b"")


@requires_posix
def test_sigint_exits_130_without_message():
    with start_cli(
        LONG_SWEEP, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=30)
        assert (process.returncode, stderr) == (130, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", ["--space test", "--help"])
def test_full_disk_is_reported(arguments):
    with open("/dev/full", "w") as full, start_cli(arguments, stdout=full) as process:
        assert (
            process.stderr.read() == b"Error: cannot write the results: No space left on device.\n"
        )
        assert process.wait() == 1


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_stdin_table_is_read_with_non_unicode_output_encoding(encoding):
    environment = {**os.environ, "PYTHONIOENCODING": encoding}
    arguments = "--space terms --data - --target y --explain"
    with start_cli(arguments, stdin=subprocess.PIPE, env=environment) as process:
        text, stderr = process.communicate("年齢,y\nx,a\nz,b\n".encode())
    assert process.returncode == 0, stderr
    assert b"The file has 2 rows" in text
    assert b"standard input: 2 rows" in stderr


@requires_posix
def test_better_bound_note_is_printed_only_at_terminal():
    def get_stderr(arguments, is_terminal):
        controller_fd, terminal_fd = os.openpty()
        with start_cli(
            arguments, stdout=terminal_fd if is_terminal else subprocess.DEVNULL
        ) as process:
            text = process.stderr.read()
        os.close(controller_fd)
        os.close(terminal_fd)
        return text

    assert b"--bound best proves a smaller size" in get_stderr("--space vc --vc 3", True)
    assert get_stderr("--space vc --vc 3", False) == b""
    assert get_stderr("--space vc --vc 3 --bound blog", True) == b""


@requires_posix
def test_long_sweep_shows_progress_at_terminal():
    controller_fd, terminal_fd = os.openpty()
    with start_cli(LONG_SWEEP, stdout=subprocess.DEVNULL, stderr=terminal_fd) as process:
        os.close(terminal_fd)
        output = b""
        while b"%" not in output:
            output += os.read(controller_fd, 1000)
        process.kill()
    os.close(controller_fd)
    assert b"Solving" in output


def test_solve_command_imports_no_heavy_library():
    result = run_python(
        "import sys; from pac_size.cli.command import run_command\n"
        "run_command('--space kterm --k 3 --card 2x2,3x4,5x3,10'.split(), standalone_mode=False)\n"
        "print({'mpmath', 'tabulate', 'pac_size.readers', 'pac_size.tables', 'matplotlib'}"
        " & set(sys.modules))"
    )
    assert result.stdout.endswith("\nset()\n")


def test_api_does_not_import_click():
    assert run_python("import sys, pac_size; print('click' in sys.modules)").stdout == "False\n"


@pytest.mark.parametrize(
    ("module_name", "option", "extra"),
    [
        ("python_calamine", "--data=book.xlsx", "data"),
        ("matplotlib", "--plot=unwritten.png", "plot"),
    ],
)
def test_missing_extra_gives_install_command(module_name, option, extra, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("book.xlsx").write_bytes(b"PK\x03\x04")
    result = run_python(
        f"import sys; sys.modules[{module_name!r}] = None\n"
        f"from pac_size.cli.command import run_command; run_command(['--space=test', {option!r}])"
    )
    assert (result.returncode, result.stdout) == (2, "")
    assert f'pip install ".[{extra}]"' in result.stderr


def test_plot_ignores_uninstalled_backend(tmp_path):
    for name in ("module://matplotlib_inline.backend_inline", "inline"):
        with start_cli(
            f"--space test --plot {tmp_path}/p.png", env={**os.environ, "MPLBACKEND": name}
        ) as process:
            assert b"Traceback" not in process.communicate()[1]
        assert process.returncode == 0


@requires_posix
def test_short_write_is_reported_when_unbuffered(tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    environment = {**os.environ, "PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    with (tmp_path / "rows").open("w") as file:
        arguments = "--space test --format table"
        with start_cli(
            arguments, stdout=file, env=environment, preexec_fn=limit_file_size
        ) as process:
            assert b"cannot write the results" in process.stderr.read()
    assert process.returncode == 1


@requires_posix
def test_results_are_printed_when_stderr_is_closed():
    with start_cli("--space test --delta 95%", preexec_fn=lambda: os.close(2)) as process:
        assert process.stdout.read().count(b"\n") == 6
    assert process.returncode == 0


@requires_posix
def test_failed_plot_preserves_existing_file(tmp_path):
    (tmp_path / "plot.png").write_text("old")
    result = run_python(
        "import resource, matplotlib.font_manager; from pac_size.cli.command import run_command\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))\n"
        f"run_command(['--space=test', '--plot={tmp_path}/plot.png'])"
    )
    assert "cannot write it" in result.stderr
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@requires_posix
def test_sigterm_removes_temporary_copy_of_data(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with start_cli("--correct ok --data -", stdin=subprocess.PIPE, env=environment) as process:
        process.stdin.write(b"1\n" * 500_000)  # More than a pipe holds, so the copy has begun.
        assert list(tmp_path.iterdir())
        process.terminate()
        process.communicate(timeout=30)
    assert (process.returncode, list(tmp_path.iterdir())) == (143, [])


def test_closed_pipe_exits_without_message_on_windows():
    result = run_python(
        "import errno, io, sys; from pac_size.cli.command import run_command\n"
        "class Closed(io.StringIO):\n"
        "    def write(self, text): raise OSError(errno.EINVAL, 'Invalid argument')\n"
        "    def fileno(self): return 1\n"
        "sys.stdout = Closed(); run_command(['--space=test'])"
    )
    assert (result.returncode, result.stderr) == (0, "")


@requires_posix
def test_require_exits_3_when_pipe_is_closed():
    with start_cli("--space test --require 90% --samples 1000 --errors 0:900") as process:
        process.stdout.close()
        assert process.wait(30) == 3
