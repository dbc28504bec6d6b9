"""gdb's unwinder and frame filter. The first steps generated frames, and the second names all that is in them."""
# mypy: allow-subclassing-any

import itertools
from typing import Any, Callable, Dict, Iterable, Iterator, List, NamedTuple, Optional, Set, Tuple

import gdb
import gdb.unwinder
from gdb.FrameDecorator import FrameDecorator
from jitstack_library import MachineFrame, ManagedFrame, Target

Place = Tuple[int, int]


def read_register(frame: Any, name: str) -> int:
    value = frame.read_register(name)
    return 0 if value.is_optimized_out else int(value) % 2**64


def place_of(target: Target, frame: Any) -> Place:
    return read_register(frame, target.pc_name), read_register(frame, target.sp_name)


class Walk:
    """The machine frames from one frame outward."""

    def __init__(self, target: Target, frames: List[MachineFrame]) -> None:
        self.target, self.frames = target, frames
        self.depths = {(frame["registers"][target.pc_name], frame["registers"][target.sp_name]): depth
                       for depth, frame in enumerate(frames)}


class Walks:
    """The walks of one stop, found by any of their frames."""

    def __init__(self, target: Target) -> None:
        self.target = target
        self._by_thread: Dict[int, List[Walk]] = {}

    def through(self, frame: Any) -> Walk:
        """`frame` is one of the selected thread's."""
        tid, place = gdb.selected_thread().ptid[1], place_of(self.target, frame)
        walks = self._by_thread.setdefault(tid, [])
        for walk in walks:
            if place in walk.depths:
                return walk
        walks.append(Walk(self.target, self.target.machine_frames(tid, lambda name: read_register(frame, name))))
        return walks[-1]

    def generated_return_addresses(self) -> Set[int]:
        return {frame["registers"][self.target.pc_name] for walks in self._by_thread.values() for walk in walks
                for frame in walk.frames[1:] if frame["start"]}


class FrameId(NamedTuple):
    sp: Any
    pc: Any


class Unwinder(gdb.unwinder.Unwinder):
    def __init__(self, walk_through: Callable[[Any], Optional[Walk]]) -> None:
        super().__init__("jitstack")
        self._walk_through = walk_through

    def __call__(self, pending: Any) -> Any:
        walk = self._walk_through(pending)
        if not walk:
            return None
        depth = walk.depths[place_of(walk.target, pending)]
        if not walk.frames[depth]["start"]:
            return None
        caller = walk.frames[depth + 1]["registers"] if depth + 1 < len(walk.frames) else {}
        word = pending.read_register(walk.target.sp_name).type
        # The generated symbols give a frame the same id, which gdb relies on while it steps.
        info = pending.create_unwind_info(FrameId(gdb.Value(walk.frames[depth]["end"]).cast(word),
                                                  gdb.Value(walk.frames[depth]["start"]).cast(word)))
        for name, value in caller.items():
            info.add_saved_register(name, gdb.Value(value).cast(word))
        return info


class ManagedDecorator(FrameDecorator):
    def __init__(self, base: Any, frame: ManagedFrame, has_address: bool) -> None:
        super().__init__(base)
        self._frame, self._has_address = frame, has_address
        self.prefix = ""

    def function(self) -> str:
        return self.prefix + self._frame["name"] + self._frame["remark"]

    def address(self) -> Any:
        return super().address() if self._has_address else None

    def filename(self) -> Optional[str]:
        return self._frame["file"] or None

    def line(self) -> Optional[int]:
        return self._frame["line"] or None

    def frame_args(self) -> None:
        return None

    def frame_locals(self) -> None:
        return None


class NativeDecorator(FrameDecorator):
    """For a function without debug information, gdb is given a pc to look up, which may be past a last call."""

    def function(self) -> Any:
        name = super().function()
        return name - 1 if isinstance(name, int) and name and self.inferior_frame().level() else name


def numbered(decorators: Iterable[Any]) -> Iterator[Any]:
    """gdb numbers only the first of those that share one of its frames, and tools take lines without for noise."""
    last = None
    for decorator in decorators:
        level = decorator.inferior_frame().level()
        if level == last and isinstance(decorator, ManagedDecorator):
            decorator.prefix = f"#{level:<2} "
        last = level
        yield decorator


def in_generated_frame(frames: List[ManagedFrame], group: List[Any]) -> Iterator[Any]:
    """The group has a frame of gdb's for each inlined function that it knows of. The outermost ones are the same."""
    top = group[0].inferior_frame()
    if frames[0]["is_inlined"] and top.level() == 0 and top.function():
        # At an inlined call's first instruction, gdb holds that the call has yet to be stepped into.
        frames = frames[-len(group):]
    for i, frame in enumerate(frames):
        yield ManagedDecorator(group[max(0, i + len(group) - len(frames))], frame, i == 0)


def mix(walk: Walk, decorators: Iterable[Any]) -> Iterator[Any]:
    previous, done = None, 0
    for place, same_place in itertools.groupby(decorators, lambda each: place_of(walk.target, each.inferior_frame())):
        group, depth = list(same_place), walk.depths.get(place, -1)
        before: List[ManagedFrame] = []
        inside: List[ManagedFrame] = []
        if depth >= done and group[-1].inferior_frame().type() != gdb.TAILCALL_FRAME:
            before = [frame for machine in walk.frames[done:depth] for frame in machine["frames"]]
            own, is_generated, done = walk.frames[depth]["frames"], walk.frames[depth]["start"], depth + 1
            inside = list(itertools.dropwhile(lambda frame: frame["is_c_function"], own)) if is_generated else []
            before += own[:len(own) - len(inside)]
        yield from (ManagedDecorator(previous or group[0], frame, False) for frame in before)
        yield from in_generated_frame(inside, group) if inside else map(NativeDecorator, group)
        previous = group[-1]
    # What lies beyond the last frame that gdb could unwind.
    if previous:
        yield from (ManagedDecorator(previous, frame, False)
                    for machine in walk.frames[done:] for frame in machine["frames"])


class FrameFilter:
    def __init__(self, get_walks: Callable[[], Optional[Walks]]) -> None:
        self.name, self.priority, self.enabled = "jitstack", 100, True
        self._get_walks = get_walks

    def filter(self, decorators: Iterator[Any]) -> Iterator[Any]:
        walks = self._get_walks()
        return numbered(mix(walks.through(gdb.newest_frame()), decorators)) if walks else decorators
