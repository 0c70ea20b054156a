"""`rushlight run` behaves as `python` does, which is the oracle for most of these tests."""

import os
import py_compile
import signal
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

PYTHON = [sys.executable]
RUSHLIGHT = [sys.executable, "-m", "rushlight"]
CONSOLE_SCRIPT = [str(Path(sys.executable).with_name("rushlight"))]

DESCRIBE = """\
import sys
print(sys.argv, sys.path, sorted(globals()), sep="\\n")
print(__name__, __doc__, __package__, globals().get("__file__"), __spec__ and __spec__.name)
print(getattr(__loader__, "__name__", type(__loader__).__name__), type(__builtins__))
print(vars(sys.modules["__main__"]) is globals())
"""

FAILING = """\
def inner():
    raise KeyError("first")

def outer():
    try:
        inner()
    except KeyError as error:
        raise ValueError("second") from error

print("before")
outer()
"""


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def run(*command, stdin=""):
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


def as_under_python(*words, flags=(), stdin=""):
    """Check that the status and both outputs equal Python's, and return them."""
    expected = run(*PYTHON, *flags, *words, stdin=stdin)
    assert run(*PYTHON, *flags, "-m", "rushlight", "run", *words, stdin=stdin) == expected
    return expected


@pytest.fixture(
    params=[
        ["job.py"],
        ["./app/../job.py"],
        ["--", "job.py"],
        ["app/job.py"],
        ["link.py"],
        ["job.pyc"],
        ["app"],
        ["."],
        ["app.zip"],
        ["-m", "job"],
        ["-mjob"],
        ["-m", "app"],
        ["-m", "app.job"],
    ],
    ids=" ".join,
)
def program(request):
    """Each way to name a program: call it with the source, and get the command's words."""

    def place(source):
        for path in ["job.py", "__main__.py", "app/job.py", "app/__main__.py"]:
            write(path, source)
        write("app/__init__.py", "")
        Path("link.py").symlink_to("app/job.py")
        py_compile.compile("job.py", "job.pyc")
        with zipfile.ZipFile("app.zip", "w") as archive:
            archive.writestr("__main__.py", source)
        return request.param

    return place


def test_the_program_sees_what_it_would_under_python(program):
    status, output, _ = as_under_python(*program(DESCRIBE), "-h", "--", "two words", "", "-m")
    assert status == 0
    assert "'-h', '--', 'two words', '', '-m']" in output


def test_a_traceback_has_no_launcher_frames(program):
    status, _, errors = as_under_python(*program(FAILING))
    assert status == 1
    assert errors.endswith("ValueError: second\n")


def test_code_from_an_argument_or_standard_input():
    assert as_under_python("-c", DESCRIBE, "a")[1].startswith("['-c', 'a']")
    assert as_under_python("-", "a", stdin=DESCRIBE)[1].startswith("['-', 'a']")


@pytest.mark.parametrize("words", [["app/job.py"], ["app"], ["-m", "site", "--user-base"]])
@pytest.mark.parametrize("flag", ["-P", "-I"])
def test_safe_path_is_respected(flag, words):
    write("app/job.py", DESCRIBE)
    write("app/__main__.py", DESCRIBE)
    assert as_under_python(*words, flags=[flag])[1]


@pytest.mark.parametrize("source", [DESCRIBE, FAILING], ids=["describe", "fail"])
@pytest.mark.parametrize("words", [["app/job.py", "x"], ["-m", "app.job", "x"]], ids=" ".join)
def test_the_console_script_does_the_same(words, source):
    write("app/job.py", source)
    assert run(*CONSOLE_SCRIPT, "run", *words) == run(*PYTHON, *words)


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("", 0),
        ("import sys; sys.exit()", 0),
        ("import sys; sys.exit(7)", 7),
        ("import sys; sys.exit('a reason')", 1),
        ("import os; os._exit(9)", 9),
        ("def broken(:", 1),
        ("raise GeneratorExit", 1),
        ("import atexit; atexit.register(print, 'bye'); raise KeyboardInterrupt", -signal.SIGINT),
        ("import os, time; os.kill(os.getpid(), 15); time.sleep(60)", -signal.SIGTERM),
    ],
)
def test_exit_status(source, status):
    write("job.py", source)
    assert as_under_python("job.py")[0] == status


def test_ctrl_c_ends_the_process_by_its_signal():
    write(
        "job.py",
        "import signal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a background job ignores it
        "signal.raise_signal(signal.SIGINT)\n",
    )
    status, _, errors = as_under_python("job.py")
    assert status == -signal.SIGINT
    assert errors.endswith("KeyboardInterrupt\n")


def test_the_programs_excepthook_gets_only_its_own_frames():
    hook = (
        "import sys, traceback\n"
        "sys.excepthook = lambda kind, error, frames: print(\n"
        "    [[frame.name for frame in traceback.extract_tb(tb)]\n"
        "     for tb in (frames, error.__traceback__, sys.last_traceback)])\n"
    )
    write("job.py", hook + FAILING)
    assert str([["<module>", "outer"]] * 3) in as_under_python("job.py")[1]


def test_output_comes_before_the_traceback_in_a_shared_pipe():
    write("job.py", FAILING)
    command = [*RUSHLIGHT, "run", "job.py"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.stdout.startswith("before\nTraceback")


@pytest.mark.parametrize("words", [["job.py"], ["-m", "job"]], ids=" ".join)
def test_classes_in_main_can_be_pickled_until_the_very_end(words):
    write(
        "job.py",
        "import atexit, pickle, sys\n"
        "class Point: pass\n"
        "def check():\n"
        "    print(type(pickle.loads(pickle.dumps(Point()))) is Point, Point, sys.argv)\n"
        "check()\n"
        "atexit.register(check)\n",
    )
    assert as_under_python(*words)[1].count("True <class '__main__.Point'>") == 2


def test_the_scripts_encoding_is_honoured_and_no_future_import_leaks_in():
    source = "# coding: latin-1\ndef f(x: int): pass\nprint(ascii('é'), f.__annotations__)\n"
    Path("job.py").write_bytes(source.encode("latin-1"))
    assert as_under_python("job.py")[1] == "'\\xe9' {'x': <class 'int'>}\n"


def test_a_script_imports_its_neighbours_and_reads_standard_input():
    write("app/helper.py", "shout = str.upper")
    write("app/job.py", "import helper; print(helper.shout(input()))")
    assert as_under_python("app/job.py", stdin="hello\n")[1] == "HELLO\n"


def test_a_missing_program_is_reported_as_python_reports_it():
    os.mkdir("empty")
    assert "No module named absent" in as_under_python("-m", "absent")[2]
    assert "can't find '__main__'" in as_under_python("empty")[2]
    status, _, errors = run(*RUSHLIGHT, "run", "absent.py")
    expected_status, _, expected = run(*PYTHON, "absent.py")
    assert (status, errors.partition(": ")[2]) == (expected_status, expected.partition(": ")[2])


@pytest.mark.parametrize(
    ("words", "problem"),
    [
        ([], "a command is required"),
        (["walk"], "unknown command 'walk'"),
        (["run"], "run needs a script"),
        (["run", "-m"], "-m needs an argument"),
        (["run", "-u", "job.py"], "unknown option '-u'"),
    ],
)
def test_a_bad_command_line_is_refused(words, problem):
    status, output, errors = run(*RUSHLIGHT, *words)
    assert (status, output) == (2, "")
    assert errors.startswith("usage:")
    assert problem in errors


def test_help_and_version():
    status, output, _ = run(*RUSHLIGHT, "--help")
    assert status == 0
    assert "rushlight run SCRIPT" in output
    assert run(*RUSHLIGHT, "--version") == (0, f"rushlight {metadata.version('rushlight')}\n", "")
