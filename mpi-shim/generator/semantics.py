"""What each MPI function means to the shim.

A row names the leading parameters ("_" skips one, "..." all up to the last few) and gives C to run
around the call. There `call` is the struct pts_call, `rc` the result, and `mode` says whether the
function blocks or gives a request. A row covers the function's large-count form too. A function
without a row is timed, unless LOCAL matches it.
"""

import re
from typing import Dict, NamedTuple, Optional

LOCAL = re.compile(r"""
    (Type|Group|Info|Op|Errhandler|Error|Add_error|Remove_error|Keyval|Attr|Status|Aint|Get)_\w+
  | Address | Initialized | Finalized | Query_thread | Is_thread_main | Test_cancelled
  | Pack_size | Pack_external_size | Buffer_attach | Register_datarep | Grequest_\w+
  | \w+_(keyval|attr|errhandler) | (Comm|Win)_[gs]et_name | (Comm|Win|File|Session)_get_\w+
  | Comm_(rank|size|compare|group|remote_group|remote_size|test_inter) | Win_shared_query
  | Cart_(coords|get|map|rank|shift) | Cartdim_get | Dims_create | Topo_test
  | Graph_(get|map) | Graphdims_get | (Dist_g|G)raph_neighbors(_count)?
""", re.VERBOSE)
# These match LOCAL, but reach another process or the file system.
NOT_LOCAL = {"Get_accumulate", "File_get_size", "File_get_position_shared"}


class Shortcut(NamedTuple):
    """See core/quick.h. Its C has `caller` and `quick`."""
    record: str  # The type of `quick`.
    enter: str  # False if the call needs the general wrapper.
    leave: str  # It returns, unless the call is a poll that must end in the general way.
    before: str = ""
    kept: str = ""  # Declares what that ending needs of `before`.


class Meaning(NamedTuple):
    parameters: str = ""
    success: str = ""  # After a call that succeeded.
    before: str = ""
    after: str = ""  # After any call.
    kind: str = "TIMED"
    prepare: str = ""  # Before the call is entered.
    hot: bool = False  # Worth having entry and exit inline.
    shortcut: Optional[Shortcut] = None
    awaits: str = "UNKNOWN"  # An enum pts_awaits; `before` shows the agent what it names.


TABLE: Dict[str, Meaning] = {}


def row(names: str, meaning: Meaning) -> None:
    TABLE.update(dict.fromkeys(names.split(), meaning))


def meaning_of(name: str) -> Meaning:
    name = name[:-2] if name.endswith("_c") else name
    local = LOCAL.fullmatch(name) and name not in NOT_LOCAL
    return TABLE.get(name, Meaning(kind="LOCAL" if local else "TIMED"))


def polling(meaning: Meaning, succeeded: str) -> Meaning:
    """A poll, with the condition under which it found something."""
    return meaning._replace(kind="POLL", hot=True, awaits="NOTHING", shortcut=Shortcut(
        "struct pts_quick_poll", "pts_quick_enter_poll(&quick, caller)",
        f"if (PTS_LIKELY(rc == MPI_SUCCESS) && PTS_LIKELY(!({succeeded})) && "
        "pts_quick_leave_failed_poll(&quick)) return MPI_SUCCESS;", meaning.before))


def awaiting(meaning: Meaning, awaits: str, show: str) -> Meaning:
    return meaning._replace(awaits=awaits, before=f"{meaning.before} {show}")


def meeting(meaning: Meaning, handle: str = "PTS_HANDLE(comm)") -> Meaning:
    """A blocking call that every member must enter."""
    return awaiting(meaning, "COLLECTIVE", f"pts_await_comm(call.shared, {handle});")


# Start and end

row("Init Init_thread", Meaning("", "pts_initialized(&call);", kind="LANDMARK",
                                prepare="pts_prepare_init();"))
row("Session_init", Meaning("... session", "pts_session_started(&call, *session);",
                            kind="LANDMARK", prepare="pts_prepare_init();"))
row("Finalize Session_finalize", Meaning(before="pts_finalizing(&call);", kind="LANDMARK"))
row("Pcontrol", Meaning("level", kind="LOCAL", prepare="pts_prepare_pcontrol(level);"))
row("Comm_create_errhandler Win_create_errhandler File_create_errhandler Errhandler_create "
    "Session_create_errhandler",
    Meaning("handler", before="handler = pts_relay_for(handler);", kind="LOCAL"))

# Point to point

STATUS = "MPI_Status own_status; status = pts_status_or(status, &own_status);"
TO = "PTS_ENVELOPE(comm, dest, tag)"
FROM = "PTS_ENVELOPE(comm, source, source_tag)"
AWAIT_SOURCE = "pts_await(&call, PTS_HANDLE(comm), source); " + STATUS
CHANNEL = "pts_await_channel(call.shared, comm, tag);"
MATCHED = "struct pts_matched matched = pts_matched_before(message);"
SEND = Meaning("_ count type dest tag comm", f"pts_send(&call, {TO}, count, type, mode);", hot=True)


def habitual(meaning: Meaning, op: str, rank: str, leave: str, before: str = "") -> Meaning:
    arguments = f"PTS_OP_{op}, comm, {rank}, type"
    return awaiting(meaning._replace(
        before=f"pts_habit_note(&call, {arguments}); {meaning.before}",
        shortcut=Shortcut("struct pts_habit *", f"pts_habit_enter(&quick, caller, {arguments})",
                          leave + " return rc;",
                          f"pts_await_channel(quick->shared, comm, tag); {before}")), op, CHANNEL)


def receiving(parameters: str, action: str, before: str = AWAIT_SOURCE) -> Meaning:
    return Meaning(parameters, before=before, after=f"if (pts_took_message(rc)) {action}", hot=True)


row("Send Bsend Rsend Ssend",
    habitual(SEND._replace(before="pts_await(&call, PTS_HANDLE(comm), dest);"),
             "SEND", "dest", "pts_habit_leave_send(quick, rc, tag, count);"))
row("Isend Ibsend Irsend Issend Send_init Bsend_init Rsend_init Ssend_init", SEND)
row("Psend_init", Meaning("_ partitions count type dest tag comm",
                          f"pts_send(&call, {TO}, partitions * count, type, mode);"))
row("Recv", habitual(
    receiving("_ _ type source tag comm status", "pts_receive(&call, comm, source, status);"),
    "RECEIVE", "source", "pts_habit_leave_receive(quick, rc, status);", STATUS))
row("Irecv Recv_init",
    Meaning("_ _ _ source source_tag comm", f"pts_post(&call, {FROM}, mode);", hot=True))
row("Precv_init", Meaning("_ _ _ _ source source_tag comm", f"pts_post(&call, {FROM}, mode);"))
for form, leading, room in (
        ("", "_ count type dest tag _ rcount rtype source source_tag comm", "rcount, rtype"),
        ("_replace", "_ count type dest tag source source_tag comm", "count, type")):
    row("Sendrecv" + form, awaiting(
        receiving(leading + " status", f"pts_exchange(&call, {TO}, count, type, status);"),
        "EXCHANGE",
        f"pts_await_channel(call.shared, comm, source_tag); pts_await_departure(&call, {TO});"))
    row("Isendrecv" + form, Meaning(
        leading + " request", f"pts_start_exchange(&call, {TO}, count, type, {FROM}, "
        f"source == MPI_PROC_NULL ? 0 : pts_bytes({room}), *request);"))
row("Start", Meaning("request", "pts_start(&call, 1, request);", hot=True))
row("Startall", Meaning("count requests", "pts_start(&call, count, requests);"))

PROBE = awaiting(Meaning("source tag comm status", "pts_probe(&call, comm, status);", AWAIT_SOURCE),
                 "RECEIVE", CHANNEL)
row("Probe", PROBE)
row("Mprobe", PROBE._replace(parameters="source tag comm message status",
                             success="pts_match(&call, comm, *message, status);"))
row("Iprobe", polling(Meaning("_ _ comm flag status", "if (*flag) pts_probe(&call, comm, status);",
                              STATUS), "*flag"))
row("Improbe", polling(Meaning("_ _ comm flag message status",
                               "if (*flag) pts_match(&call, comm, *message, status);", STATUS),
                       "*flag"))
row("Mrecv", receiving("... message status", "pts_receive_matched(&call, matched, status);",
                       MATCHED + STATUS))
row("Imrecv",
    Meaning("... message request", "pts_post_matched(&call, matched, *request);", MATCHED))

# Completion


def completing(parameters: str, action: str, succeeded: Optional[str] = None) -> Meaning:
    """A wait; or with the condition under which it found something, a test."""
    count = "count" if parameters.startswith("count") else "1"
    meaning = Meaning(
        parameters,
        before="struct pts_waiting waiting[1]; "
               f"status = pts_waiting_begin(&call, waiting, {count}, requests, status);",
        after=(f"if (rc != MPI_SUCCESS || {succeeded}) " if succeeded else "")
        + f"{action} pts_waiting_end(&call, waiting);",
        hot=True)
    if not succeeded:
        return meaning
    meaning = polling(meaning, succeeded)
    assert meaning.shortcut
    return meaning._replace(shortcut=meaning.shortcut._replace(
        enter=f"pts_waiting_is_usual({count}, requests) && {meaning.shortcut.enter}",
        before=meaning.before.replace("&call", "NULL"), kept="struct pts_waiting *waiting"))


ONLY = "pts_completed_only(&call, waiting, rc);"
ANY = "pts_completed_one(&call, waiting, rc, index);"
ALL = "pts_completed_all(&call, waiting, rc);"
SOME = "pts_completed_some(&call, waiting, rc, done, indices);"
REQUESTS = "pts_await_requests(call.shared, waiting);"
row("Wait", awaiting(completing("requests status", ONLY), "ONE",
                     "pts_await_request(call.shared, waiting);"))
row("Test", completing("requests flag status", ONLY, "*flag"))
row("Waitany", awaiting(completing("count requests index status", ANY), "ANY", REQUESTS))
row("Testany", completing("count requests index flag status", ANY, "*flag"))
row("Waitall", awaiting(completing("count requests status", ALL), "ALL", REQUESTS))
row("Testall", completing("count requests flag status", ALL, "*flag"))
row("Waitsome", awaiting(completing("count requests done indices status", SOME), "ANY", REQUESTS))
row("Testsome", completing("count requests done indices status", SOME, "*done > 0"))
row("Request_free", Meaning(
    "request", "pts_freed_request(&call, waiting);",
    "struct pts_waiting waiting[1]; pts_waiting_begin(&call, waiting, 1, request, NULL);"))
row("Cancel", Meaning("request", before="if (request) pts_request_cancel(PTS_HANDLE(*request));"))
FLAGGED = polling(Meaning("... flag", "if (*flag) pts_call_mark(&call);"), "*flag")
row("Win_test Parrived", FLAGGED)
row("Request_get_status", FLAGGED._replace(parameters="_ flag"))

# Collectives

FREQUENT_COLLECTIVES = {"Allreduce", "Barrier", "Bcast", "Reduce"}
ONE_BUFFER = ".send = PTS_EQUAL(count, type)"
SEND_BLOCKS = {
    "": ("sendbuf scount stype", ".sendbuf = sendbuf, .send = PTS_EQUAL(scount, stype)"),
    "v": ("sendbuf scount _ stype", ".sendbuf = sendbuf, .send = PTS_VARIED(scount, stype)"),
    "w": ("sendbuf scount _ stype", ".sendbuf = sendbuf, .send = PTS_MIXED(scount, stype)"),
}
RECV_BLOCKS = {
    "": ("recvbuf rcount rtype", ".recvbuf = recvbuf, .recv = PTS_EQUAL(rcount, rtype)"),
    "v": ("recvbuf rcount _ rtype", ".recvbuf = recvbuf, .recv = PTS_VARIED(rcount, rtype)"),
    "w": ("recvbuf rcount _ rtype", ".recvbuf = recvbuf, .recv = PTS_MIXED(rcount, rtype)"),
}


def collective(name: str, pattern: str, parameters: str, fields: str) -> None:
    """Adds the blocking, non-blocking and persistent forms."""
    root = ".root = root, " if "root" in parameters else ""
    arguments = f"&(struct pts_collective){{ .comm = comm, {root}{fields} }}"
    meaning = Meaning(parameters + " comm", f"pts_collective(&call, {pattern}, {arguments}, mode);")
    row(f"I{name.lower()} {name}_init", meaning)
    if not name.startswith("Neighbor"):
        meaning = meeting(meaning)
    row(name, meaning._replace(hot=name in FREQUENT_COLLECTIVES))


def two_buffers(name: str, send: str, recv: str, root: str = "") -> None:
    collective(name, "pts_" + name.lower().rstrip("vw"),
               f"{SEND_BLOCKS[send][0]} {RECV_BLOCKS[recv][0]} {root}",
               f"{SEND_BLOCKS[send][1]}, {RECV_BLOCKS[recv][1]}")


collective("Barrier", "NULL", "", "")
collective("Bcast", "pts_bcast", "_ count type root", ONE_BUFFER)
collective("Reduce", "pts_reduce", "_ _ count type _ root", ONE_BUFFER)
collective("Allreduce", "pts_allreduce", "_ _ count type _", ONE_BUFFER)
collective("Scan", "pts_allreduce", "_ _ count type _", ONE_BUFFER)
collective("Exscan", "pts_exscan", "_ _ count type _", ONE_BUFFER)
collective("Reduce_scatter_block", "pts_reduce_scatter", "_ _ count type _", ONE_BUFFER)
collective("Reduce_scatter", "pts_reduce_scatter", "_ _ counts type _",
           ".send = PTS_VARIED(counts, type)")
for form in ("", "v"):
    two_buffers("Gather" + form, "", form, "root")
    two_buffers("Scatter" + form, form, "", "root")
    two_buffers("Allgather" + form, "", form)
    two_buffers("Neighbor_allgather" + form, "", form)
for form in ("", "v", "w"):
    two_buffers("Alltoall" + form, form, form)
    two_buffers("Neighbor_alltoall" + form, form, form)

# Communicators, windows and files

PARENT = "pts_together(&call, pts_comm_of(&call, comm), mode)"


def by_members(tag: str) -> str:
    return f"pts_together(&call, pts_comm_add_by_members(*made, {tag}), mode);"


def twin(handle: str) -> str:
    return f"pts_comm_add_twin({PARENT}, comm, {handle}(*made));"


def freeing(handle: str) -> Meaning:
    return Meaning(
        "object", "pts_together(&call, freed, mode);",
        f"uint64_t handle = object ? {handle}(*object) : 0; "
        "struct pts_comm *freed = pts_comm_begin_free(handle);",
        "pts_comm_end_free(freed, handle, rc == MPI_SUCCESS);")


row("Comm_dup Comm_dup_with_info Comm_create Comm_split Comm_split_type Intercomm_merge "
    "Cart_create Cart_sub Graph_create Dist_graph_create Dist_graph_create_adjacent",
    meeting(Meaning("comm ... made", f"pts_comm_add_child({PARENT}, *made);")))
row("Comm_idup Comm_idup_with_info", Meaning("comm ... made _", twin("PTS_HANDLE")))
row("Comm_create_group", Meaning("... tag made", by_members("tag")))
row("Intercomm_create", Meaning("... made", by_members("0")))  # Only the leaders use the tag.
row("Comm_create_from_group Intercomm_create_from_groups",
    Meaning("... tag _ _ made", by_members("pts_hash_text(0, tag)")))
row("Comm_accept Comm_connect Comm_join", Meaning("... made", "pts_comm_add_by_members(*made, 0);"))
row("Comm_spawn Comm_spawn_multiple", Meaning("... made _", "pts_comm_add_by_members(*made, 0);"))
row("Win_create Win_create_dynamic", meeting(Meaning("... comm made", twin("PTS_HANDLE"))))
row("Win_allocate Win_allocate_shared", meeting(Meaning("... comm _ made", twin("PTS_HANDLE"))))
row("File_open", meeting(Meaning("comm ... made", twin("PTS_OTHER_HANDLE"))))
row("Comm_free Comm_disconnect Win_free", meeting(freeing("PTS_HANDLE"), "handle"))
row("File_close", meeting(freeing("PTS_OTHER_HANDLE"), "handle"))

# One-sided

ACCESS = "_ count type target _ _ _"
PUT = "pts_access(&call, PTS_OP_PUT, win, target, count, type, mode);"
row("Put Rput", Meaning(ACCESS + " win", PUT))
row("Accumulate Raccumulate", Meaning(ACCESS + " _ win", PUT))
row("Get Rget", Meaning(ACCESS + " win", PUT.replace("PUT", "GET")))
row("Get_accumulate Rget_accumulate", Meaning(
    "_ _ _ _ _ _ target _ count type op win",
    "pts_fetch_and_update(&call, win, target, count, type, op == MPI_NO_OP, mode);"))
row("Fetch_and_op", Meaning(
    "_ _ type target _ op win",
    "pts_fetch_and_update(&call, win, target, 1, type, op == MPI_NO_OP, mode);"))
row("Compare_and_swap", Meaning(
    "_ _ _ type target _ win", "pts_fetch_and_update(&call, win, target, 1, type, false, mode);"))
row("Win_fence",
    meeting(Meaning("_ win", "pts_together(&call, pts_comm_find(&call, PTS_HANDLE(win)), mode);"),
            "PTS_HANDLE(win)"))
AWAIT_TARGET = "pts_await(&call, PTS_HANDLE(win), target);"
row("Win_lock", Meaning("_ target _ win", before=AWAIT_TARGET))
row("Win_unlock Win_flush Win_flush_local", Meaning("target win", before=AWAIT_TARGET))

# MPI-IO


def file_access(op: str, size: str = "pts_bytes(count, type)") -> str:
    return f"pts_file_access(&call, PTS_OP_{op}, file, {size}, mode);"


READ = Meaning("file ... status", file_access("READ", "pts_status_bytes(status)"), STATUS)
for form in ("", "_at", "_all", "_at_all", "_shared", "_ordered"):
    row(f"File_write{form} File_iwrite{form}",
        Meaning("file ... count type _", file_access("WRITE")))
    row(f"File_write{form}_begin", Meaning("file ... count type", file_access("WRITE")))
    row(f"File_iread{form}", Meaning("file ... count type _", file_access("READ")))
    row(f"File_read{form} File_read{form}_end", READ)
row("File_set_size File_preallocate File_set_view File_set_atomicity File_sync File_seek_shared",
    Meaning("file", "pts_together(&call, pts_comm_find(&call, PTS_OTHER_HANDLE(file)), mode);"))
