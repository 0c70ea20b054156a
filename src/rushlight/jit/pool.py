"""One pool of native worker threads, written in the kernel language.

The caller of a parallel loop publishes a job and works on it too. Each thread starts on its own
share of the iterations, which keeps the same data in the same core's cache from call to call, and
then helps with the others'. The caller waits only for workers that have joined, so a sleeping or
descheduled worker never delays it. A second caller that finds the pool busy works alone.
"""

from __future__ import annotations

import ctypes
import threading
from functools import cache

from ..forking import at_fork
from . import loader
from .builder import Builder, Function, active
from .control import PARALLEL_WORK, POOL_SYMBOL, Variable, loop, repeat_while, when
from .memory import Pointer
from .threads import MOST_THREADS, default_count
from .values import Value, constant, emit, int64, intrinsic

# The shared state is an array of int64. Words that different threads write are a cache line apart.
_LINE = 16
_ENTRY, _THREADS = 0, 1
_BUSY = _LINE
# The epoch is odd while a job is open.
_EPOCH, _TASK, _CAPTURES, _COUNT, _GRAIN, _SHARES = range(2 * _LINE, 2 * _LINE + 6)
_JOINED = 3 * _LINE
# Then a line for each thread.
_FIRST_THREAD = 4 * _LINE
_NEXT, _ASLEEP, _WAKER = range(3)

# Polls before an idle worker sleeps: about a millisecond, which spans the Python between the
# kernels of a training step. It yields its core now and then, since BLAS's threads may want it.
_POLLS = 12_000
_POLLS_A_YIELD = 64
# A worker's stack, in bytes, unless `threading.stack_size` asks for more.
_STACK = 8 << 20

_state = loader.immortal((ctypes.c_int64 * (_FIRST_THREAD + MOST_THREADS * _LINE))())
_threads = 0  # zero until chosen or first asked for
_workers = 0


def _shared() -> Pointer:
    return Pointer(emit(f"ptrtoint ptr {active().address_of(POOL_SYMBOL)} to i64", int64), int64)


def _line_of(thread: Value) -> Pointer:
    return _shared().at(_FIRST_THREAD + thread * _LINE)


def _pause(polls: Variable) -> None:
    builder = active()
    polls.set(polls.get() + 1)
    if builder.target.may_use("sse2"):
        builder.call("llvm.x86.sse2.pause", "void")
    with when(polls.get() % _POLLS_A_YIELD == 0):
        builder.call("SwitchToThread" if builder.target.is_windows else "sched_yield", "i32")


def _work(thread: Value) -> None:
    builder, state = active(), _shared()
    count, grain, shares = state[_COUNT], state[_GRAIN], state[_SHARES]
    task = builder.let(f"inttoptr i64 {state[_TASK].ref} to ptr")
    captures = builder.let(f"inttoptr i64 {state[_CAPTURES].ref} to ptr")
    for distance in loop(shares):
        share = (thread + distance) % shares
        line, end = _line_of(share), count * (share + 1) // shares
        start = Variable(line.atomic("add", _NEXT, grain))
        with repeat_while(lambda: start.get() < end):  # noqa: B023
            stop = intrinsic("smin", start.get() + grain, end)
            builder.do(f"call void {task}(ptr {captures}, i64 {start.get().ref}, i64 {stop.ref})")
            start.set(line.atomic("add", _NEXT, grain))


def _run(count: Value, work: Value) -> None:
    builder, state = active(), _shared()
    taken = state.atomic("xchg", _BUSY, 1) != 0
    with when(taken):
        builder.do(f"call void %task(ptr %captures, i64 0, i64 {count.ref})")
    with when(~taken):
        worthwhile = intrinsic("smin", count, work // (PARALLEL_WORK // 2))
        shares = intrinsic("smin", state.atomic_get(_THREADS), worthwhile)
        state[_TASK] = emit("ptrtoint ptr %task to i64", int64)
        state[_CAPTURES] = emit("ptrtoint ptr %captures to i64", int64)
        state[_COUNT], state[_SHARES] = count, shares
        state[_GRAIN] = intrinsic("smax", count // (shares * 16), 1)
        for share in loop(shares):
            _line_of(share)[_NEXT] = count * share // shares
        state.atomic("add", _EPOCH, 1)
        for thread in loop(1, shares):
            line = _line_of(thread)
            with when(line.atomic_get(_ASLEEP) != 0):
                line.atomic("xchg", _ASLEEP, 0)
                builder.call("PyThread_release_lock", "void", line[_WAKER].argument)
        _work(constant(0, int64))
        state.atomic("add", _EPOCH, 1)
        polls = Variable(0)
        with repeat_while(lambda: state.atomic_get(_JOINED) != 0):
            _pause(polls)
        state.atomic("xchg", _BUSY, 0)


def _serve(thread: Value) -> None:
    state, line = _shared(), _line_of(thread)
    served, polls = Variable(0), Variable(_POLLS)
    with repeat_while(lambda: constant(1, int64) != 0):
        epoch = state.atomic_get(_EPOCH)
        with when((epoch & 1 == 1) & (epoch != served.get())):
            served.set(epoch)
            state.atomic("add", _JOINED, 1)
            # The job's fields hold still only if it is still open now that we have joined.
            with when(state.atomic_get(_EPOCH) == epoch), when(thread < state[_SHARES]):
                _work(thread)
                polls.set(0)
            state.atomic("add", _JOINED, -1)
        _pause(polls)
        with when(polls.get() > _POLLS):
            line.atomic("xchg", _ASLEEP, 1)
            active().call("PyThread_acquire_lock", "i32", line[_WAKER].argument, ("i32", "1"))
            polls.set(0)


def imports() -> dict[str, int]:
    """The symbols that parallel kernels link against."""
    return {POOL_SYMBOL: ctypes.addressof(_state)}


def _trace(builder: Builder) -> None:
    builder.imports |= imports()
    with builder.scope(Function("void @run(ptr %task, ptr %captures, i64 %count, i64 %work)")):
        _run(Value("%count", int64), Value("%work", int64))
        builder.do("ret void")
    with builder.scope(Function("void @serve(i64 %thread)")):
        _serve(Value("%thread", int64))
        builder.do("ret void")


@cache
def entry_points() -> list[int]:
    """The addresses of what a caller runs, and of what a worker runs."""
    return loader.load("the thread pool", _trace, ["run", "serve"])


def _spawn(thread: int) -> bool:
    word = ctypes.c_ssize_t
    api = ctypes.pythonapi
    waker = ctypes.PYFUNCTYPE(word)(("PyThread_allocate_lock", api))()
    if not waker:
        return False
    ctypes.PYFUNCTYPE(ctypes.c_int, word, ctypes.c_int)(("PyThread_acquire_lock", api))(waker, 1)
    _state[_FIRST_THREAD + thread * _LINE + _WAKER] = waker
    start_thread = ctypes.PYFUNCTYPE(ctypes.c_long, word, word)(("PyThread_start_new_thread", api))
    serve, chosen = entry_points()[1], threading.stack_size()
    threading.stack_size(max(chosen, _STACK))
    try:
        return bool(start_thread(serve, thread) != -1)
    finally:
        threading.stack_size(chosen)


def start() -> None:
    """Make sure that the chosen number of workers exists, or as many as the system allows."""
    global _workers
    with loader.LOCK:
        while _workers < thread_count() - 1 and _spawn(_workers + 1):
            _workers += 1
        _state[_THREADS] = min(thread_count(), _workers + 1)
        _state[_ENTRY] = entry_points()[0] if _state[_THREADS] > 1 else 0


def thread_count() -> int:
    global _threads
    _threads = _threads or default_count()
    return _threads


def set_thread_count(count: int) -> None:
    global _threads
    _threads = min(count, MOST_THREADS)
    if _state[_THREADS]:
        start()


def _restart_in_child() -> None:
    global _workers
    was_started, _workers = _state[_THREADS], 0
    ctypes.memset(_state, 0, ctypes.sizeof(_state))
    if was_started:
        start()


at_fork(after_in_child=_restart_in_child)
